"""This module stores a fact that is stated directly, for `remember`."""

from collections.abc import Sequence

from lorepath.core.errors import InputError
from lorepath.core.model.ids import fresh_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored
from lorepath.core.text.frame import without_own_output
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace


def remember(
    workspace: Workspace,
    text: str,
    *,
    user: bool = False,
    labels: Sequence[str] = (),
    supersedes: str | None = None,
    task: str | None = None,
) -> str:
    text = without_own_output(text).strip()
    if not text:
        raise InputError("There is nothing to remember. Give some text.")
    with workspace.write(register=not user) as writer, workspace.read() as graph:
        older = replaceable(workspace, graph, supersedes) if supersedes else None
        node = Node(
            id=fresh_id(),
            kind=Kind.FACT,
            origin=workspace.origin,
            text=text,
            labels=tuple(labels),
            task=task,
            occurred_at=writer.now,
            links=(Link("supersedes", older.id),) if older else (),
        )
        writer.put(workspace.user if user else workspace.project, [node])
    return node.id


def replaceable(caller: Caller, graph: Graph, prefix: str) -> Stored:
    """Return the node that a fact or a note is to replace. An agent cannot replace what is the person's to say."""
    older = graph.resolve(prefix)
    if caller.origin == "agent" and older.node.tier:
        raise InputError(f"{older.id} is a rule or a preference, which only the user can replace.")
    if caller.origin == "agent" and (older.node.kind, older.node.origin) == (Kind.NOTE, "human"):
        raise InputError(f"{older.id} is the user's own note, which only the user can replace.")
    return older

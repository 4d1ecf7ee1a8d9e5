"""The way in for a reader of the caller's own, such as the agent that runs the MCP prompt: one session a batch.

A batch is named by its last event, so the name holds while the session goes on.
"""

from collections.abc import Sequence

from lorepath.core.errors import InputError
from lorepath.core.model.nodes import Stored
from lorepath.core.model.reports import DistillBatch, DistillReport
from lorepath.llm.distillation import sessions
from lorepath.llm.distillation.proposals import Proposals
from lorepath.llm.distillation.replies import Reply, take_in
from lorepath.llm.distillation.request import request_for
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

_READER = "your agent"
# A host gives its model about 8,000 tokens of a tool's result.
_SHARE_OF_THE_ROOM = 0.35


def next_batch(workspace: Workspace, answered: int | None, reply: Reply) -> DistillBatch:
    """Take in the reply to the batch `answered`, if any, and give the first that is still unread."""
    sessions.check_not_excluded(workspace)
    report = DistillReport(dry_run=False)
    if answered:
        with workspace.read(action="send") as graph:
            request = request_for(workspace, graph, _events_of(workspace, graph, answered), _SHARE_OF_THE_ROOM)
        take_in(workspace, request, reply, Proposals(workspace, _READER, report), report)
    elif reply != Reply():
        raise InputError("Notes and observations need the `batch` that they were seen in.")
    with workspace.read(action="send") as graph:
        due = _due(workspace, graph)
        events: list[Stored] = []
        while due and not events:
            events = sessions.events_after(graph, due.pop(0))
        following = request_for(workspace, graph, events, _SHARE_OF_THE_ROOM) if events else None
    return DistillBatch(
        batch=events[-1].seq if events else None,
        sessions=(tuple(each.node.text for each in following.own_words),) if following else (),
        text=following.text if following else "",
        remaining=len(due),
        **{name: getattr(report, name) for name in ("proposed", "folded", "dropped", "added", "replaced", "confirmed")},
    )


def _due(caller: Caller, graph: Graph) -> list[sessions.Session]:
    due = sessions.unread(graph, sessions.sessions_of(caller, graph))
    # An agent's own session grows with each answer, so it would never be done.
    return sessions.finished(caller, due) if caller.channel == "mcp" else due


def _events_of(caller: Caller, graph: Graph, batch: int) -> Sequence[Stored]:
    thread = last.node.thread if (last := graph.at([batch] if 0 < batch < 1 << 32 else []).get(batch)) else None
    for session in (each for each in sessions.sessions_of(caller, graph) if each.thread.id == thread):
        events = sessions.events_after(graph, session)
        if batch in (names := [each.seq for each in events]):
            return events[: names.index(batch) + 1]
    raise InputError(f"Batch {batch} is not the one that is due. Ask again, with no arguments, for that one.")

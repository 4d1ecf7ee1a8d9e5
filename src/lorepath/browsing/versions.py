"""How far the memory has moved, and the refusal of a write that was decided on before it did."""

from msgspec import Struct

from lorepath.errors import ChangedError
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.store.log import last_seq
from lorepath.workspace import journal
from lorepath.workspace.workspace import Workspace


class Version(Struct, frozen=True):
    """Two numbers that rise: the log's last event, and the time at which a hook last told an agent something."""

    log: int
    told: int


def version(workspace: Workspace) -> Version:
    told = journal.injections(workspace.store.location, workspace.project)
    return Version(workspace.store.ask(last_seq), told[-1]["time"] if told else 0)


def require_unchanged(workspace: Workspace, node_id: str, seen: int) -> None:
    with workspace.read() as graph:
        if _last_touched(graph, node_id) > seen:
            raise ChangedError("This has changed since it was shown, so nothing was done. Look at it again.")


def _last_touched(graph: Graph, node_id: str) -> float:
    """The last event that rewrote it, said something about it or carried its thread on. What is gone counts as now."""
    stored = graph.one(node_id)
    if stored is None:
        return float("inf")
    about = (edge.stated_by.seq for edge in graph.edges([node_id], "in"))
    carried_on = (seq for _, seq in threads.last_times(graph, [node_id]).values())
    return max([stored.seq, *about, *carried_on])

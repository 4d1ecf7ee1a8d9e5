"""The owner's sessions that a model may read, and how far each has been read."""

from typing import NamedTuple

from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller


class Session(NamedTuple):
    """A main thread, with the time at which it last moved."""

    thread: Stored
    time: int

    @property
    def place(self) -> str:
        """The name of the cursor that holds the last event that was read."""
        return f"distilled:{make_id(self.thread.id)}"

    @property
    def vendor(self) -> str:
        return ThreadData.of(self.thread).vendor or ""


def sessions_of(caller: Caller, graph: Graph) -> list[Session]:
    """Return the owner's sessions in this project, the earliest first. A subagent's is told by the one that ran it."""
    own = {
        each.id: each
        for each in graph.of_kind(Kind.THREAD)
        if each.owner == caller.owner and each.scope != caller.user
        if not (each.node.speaker or ThreadData.of(each).parent_thread)
    }
    times = threads.last_times(graph, own)
    return [Session(own[each], times[each][0]) for each in sorted(times, key=times.__getitem__)]


def events_after(graph: Graph, session: Session, last_read: str = "") -> list[Stored]:
    """Return the session's own live events after the one that was last read, or all if its path has left that one."""
    events = threads.live_events(graph, session.thread.id)
    start = next((place + 1 for place, each in enumerate(events) if each.id == last_read), 0)
    return [each for each in events[start:] if not each.node.inherited]

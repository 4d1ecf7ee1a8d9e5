"""The owner's sessions that a model may read, how far each has been read, and whose agent held it."""

from typing import NamedTuple

from lorepath.core.errors import InputError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.store import catalog, threads, versions
from lorepath.store.graph import Graph
from lorepath.workspace import hook_runs
from lorepath.workspace.backlog import Backlog
from lorepath.workspace.caller import Caller

# Not every host says when a session ends. One that goes on after this long is read again from there.
QUIET_MINUTES = 30


class Session(NamedTuple):
    """A main thread, with the time at which it last moved and the first step that no model has read."""

    thread: Stored
    time: int
    first_unread: int

    @property
    def place(self) -> str:
        return place_of(self.thread.id)


def agent_of(caller: Caller, session: Session) -> str | None:
    """Return the host that held the session, if it can be run sealed."""
    vendor, home = ThreadData.of(session.thread).vendor, Home.current()
    writers = {name: host for name, host in hosts().items() if host.reader.replace("_", "-") == vendor}
    # A fork of a host writes the same format, so only the file's place tells them apart.
    path = caller.here.root / (session.thread.node.path or "")
    placed = {name: host for name, host in writers.items() if any(map(path.is_relative_to, host.history(home)))}
    return next((name for name, host in (placed or writers).items() if host.sealed), None)


def check_not_excluded(caller: Caller) -> None:
    if caller.here.project.excluded:
        raise InputError(
            "This project is excluded, so it is not distilled. `lorepath project exclude --undo` ends that."
        )


def place_of(thread: str) -> str:
    """Return the name of the cursor that holds the thread's last event that was read."""
    return f"distilled:{make_id(thread)}"


def sessions_of(caller: Caller, graph: Graph) -> list[Session]:
    """Return the owner's sessions in this project, the earliest first. A subagent's is told by the one that ran it."""
    own = {
        each.id: each
        for each in graph.of_kind(Kind.THREAD)
        if each.owner == caller.owner and each.scope != caller.user
        if not (each.node.speaker or ThreadData.of(each).parent_thread)
    }
    for thread in versions.from_other_machines(graph, own):  # It is distilled there, and its notes come here.
        del own[thread]
    times, read = threads.last_times(graph, own), catalog.cursors_at(graph, map(place_of, own))
    found = []
    for thread in sorted(times, key=times.__getitem__):
        # If the path has left that event, its step is negative, and the session is read from its start.
        last = threads.place_of(graph, read[place].decode()) if (place := place_of(thread)) in read else None
        found.append(Session(own[thread], times[thread][0], last[1] + 1 if last else 0))
    return found


def unread(graph: Graph, sessions: list[Session]) -> list[Session]:
    """Return the sessions in which something has been said that no model has read."""
    return [each for each in sessions if _has_unread_turn(graph, each)]


def _has_unread_turn(graph: Graph, session: Session) -> bool:
    """Return whether there is a turn to send. One that a fork inherited, or that has expired, would be due for ever."""
    thread, first = session.thread.id, session.first_unread
    # The last turn nearly always settles it, so the others are seldom loaded.
    starts = [
        step for last in threads.last_steps(graph, thread, Kind.TURN, 1) if last >= first for step in (last, first)
    ]
    turns = (each for step in starts for each in threads.live_events(graph, thread, (Kind.TURN,), first=step))
    return any(not each.node.inherited for each in turns)


def finished(caller: Caller, sessions: list[Session]) -> list[Session]:
    """Return the sessions that have ended or gone quiet, and that are stored to their end."""
    behind = {each.reading.transcript for each in Backlog(caller.store.location).entries(due_only=False)}
    quiet_since = caller.now() - QUIET_MINUTES * 60_000
    return [
        each
        for each in sessions
        if each.time <= max(quiet_since, hook_runs.ended_at(each.thread.node.ref or ""))
        if not each.thread.node.path or each.thread.node.path not in behind
    ]


def events_after(graph: Graph, session: Session) -> list[Stored]:
    """Return the session's own live events that no model has read."""
    events = threads.live_events(graph, session.thread.id, first=session.first_unread)
    return [each for each in events if not each.node.inherited]

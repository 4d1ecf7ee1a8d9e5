"""The calls of a project's latest sessions, read from the store."""

from collections.abc import Collection

from lorepath.lessons.calls import KINDS, Call, calls_of
from lorepath.model.data import ThreadData
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Node
from lorepath.store import threads
from lorepath.store.graph import Graph

# A hook waits for the deriver, so it looks no further back than this. The longest replayed history has 10,071.
RECENT_CALLS = 12_000


def recent_calls(graph: Graph, projects: Collection[str], since: int = 0) -> tuple[list[list[Call]], dict[str, str]]:
    """Each thread's calls, and each session's owner. Whole threads are taken, the latest first."""
    found = {
        each.id: each for scope in projects for page in graph.pages_of_kind(Kind.THREAD, scope=scope) for each in page
    }
    times = threads.last_times(graph, found)
    read: list[tuple[str, list[Node]]] = []
    owners, room = {}, RECENT_CALLS
    for thread in sorted(times, key=lambda each: (times[each][0], each), reverse=True):
        if room <= 0 or times[thread][0] < since:
            break
        session = ThreadData.of(found[thread]).parent_thread
        nodes = _in_order([each.node for each in threads.events(graph, thread, KINDS)])
        read.append((session or thread, nodes))
        owners[session or thread] = found[thread].node.speaker or found[thread].owner
        room -= sum(each.kind == Kind.TOOL_CALL for each in nodes)
    return calls_of(read), owners


def calls_since(graph: Graph, project: str, seq: int, before: int) -> list[Call]:
    """Those that were stored after this event of the log, each thread's with so many that came before."""
    known = [each.id for page in graph.pages_of_kind(Kind.THREAD, scope=project) for each in page]
    found = []
    for thread in (key for key, (_, latest) in threads.last_times(graph, known).items() if latest > seq):
        stored = threads.events(graph, thread, KINDS)
        new = {each.id for each in stored if each.seq > seq}
        for calls in calls_of([(thread, _in_order([each.node for each in stored]))]) if new else ():
            old = sum(each.nodes[0].id not in new for each in calls)
            found += calls[max(0, old - before) :]
    return found


def _in_order(nodes: list[Node]) -> list[Node]:
    """Corrections are stored after the batch of events that they arose in, and so are put back by their time."""
    ordered = [each for each in nodes if each.kind != Kind.CORRECTION]
    for correction in (each for each in nodes if each.kind == Kind.CORRECTION and each.occurred_at):
        time = correction.occurred_at or 0
        place = next((place for place, each in enumerate(ordered) if (each.occurred_at or 0) > time), len(ordered))
        ordered.insert(place, correction)
    return ordered

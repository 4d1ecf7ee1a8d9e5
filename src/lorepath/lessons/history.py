"""The calls of a project's latest sessions, read from the store."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from lorepath.lessons.calls import KINDS, Call, calls_of
from lorepath.model.data import ThreadData
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Node, Stored
from lorepath.store import threads
from lorepath.store.graph import Graph

# A hook waits for the deriver, so it looks no further back than this. The longest replayed history has 10,071.
RECENT_CALLS = 12_000


class History(NamedTuple):
    """Each thread's calls, kept apart by whose sessions they are."""

    own: list[list[Call]]
    """Those of the store's users."""
    owners: dict[str, str]
    """Which of them each session belongs to."""
    others: dict[str, list[list[Call]]]
    """Those that came with the repository, by their author's name."""


def recent_calls(graph: Graph, projects: Collection[str], since: int = 0) -> History:
    """Return the calls of whole threads, the latest first. Other people's take only the room that is left."""
    found = {
        each.id: each for scope in projects for page in graph.pages_of_kind(Kind.THREAD, scope=scope) for each in page
    }
    times = {key: time for key, (time, _) in threads.last_times(graph, found).items() if time >= since}
    speakers = {each: _speaker_of(each, found) for each in times}
    read: dict[str, list[tuple[str, list[Node]]]] = defaultdict(list)
    owners, room = {}, RECENT_CALLS
    for thread in sorted(times, key=lambda each: (not speakers[each], times[each], each), reverse=True):
        if room <= 0:
            break
        session = ThreadData.of(found[thread]).parent_thread or thread
        nodes = _in_order([each.node for each in threads.events(graph, thread, KINDS)])
        read[speakers[thread]].append((session, nodes))
        owners[session] = found[thread].owner
        room -= sum(each.kind == Kind.TOOL_CALL for each in nodes)
    return History(calls_of(read.pop("", [])), owners, {name: calls_of(read[name]) for name in sorted(read)})


def _speaker_of(thread: str, found: Mapping[str, Stored]) -> str:
    """Return the name on the thread or on the nearest one that started it. The owner's has none."""
    seen = set()
    while thread in found and thread not in seen:
        if speaker := found[thread].node.speaker:
            return speaker
        seen.add(thread)
        thread = ThreadData.of(found[thread]).parent_thread or ""
    return ""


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

"""Named queries over threads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorepath.core.model.kinds import EVENT_KINDS, Kind
from lorepath.core.model.nodes import ABANDONED, Stored
from lorepath.core.model.thread_tree import effective_parents
from lorepath.store.database import Transaction, placeholders, query_in
from lorepath.store.graph import Graph
from lorepath.store.rows import COLUMNS, PAYLOAD_JOIN, WITH_PAYLOAD, Row

_END = 1 << 60
_IN_THREAD = f"SELECT {WITH_PAYLOAD} FROM nodes n {PAYLOAD_JOIN} WHERE n.thread = ?"
_EVENTS = "FROM nodes WHERE ended_at IS NULL AND step IS NOT NULL AND"


class EventPosition(NamedTuple):
    """An event's place in its tree, without its text."""

    id: str
    parent: str | None
    step: int
    kind: str


def place_of(tx: Transaction, event: str) -> tuple[str, int] | None:
    """Return the thread and step of an event."""
    found = tx.db.query(f"SELECT thread, step {_EVENTS} id = ?", (event,))
    return (found[0][0], found[0][1]) if found else None


def fork_point(tx: Transaction, thread: str) -> str | None:
    """Return the event of another thread from which this one carries on."""
    sql = f"SELECT parent {_EVENTS} thread = ? AND kind IN ({placeholders(EVENT_KINDS)}) AND step = 0"
    found = tx.db.query(sql, (thread, *EVENT_KINDS))
    start = found[0][0] if found else None
    place = place_of(tx, start) if start else None
    return start if place and place[0] != thread else None


def head_of(tx: Transaction, thread: str) -> str | None:
    found = tx.db.query("SELECT head FROM threads WHERE id = ?", (thread,))
    return found[0][0] if found else None


def leaf_of(tx: Transaction, thread: str) -> str | None:
    """Return the last event of the live path."""
    found = tx.db.query("SELECT leaf FROM threads WHERE id = ?", (thread,))
    return found[0][0] if found else None


def skeleton(tx: Transaction, thread: str) -> list[EventPosition]:
    """Return every event of a thread, erased ones too, in the order of arrival."""
    sql = f"SELECT id, parent, step, kind {_EVENTS} thread = ? ORDER BY born"
    return [EventPosition(*row) for row in tx.db.query(sql, (thread,))]


def own_links(tx: Transaction, stated: Sequence[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
    """Return a thread's events with their stated parents.

    An event that carries on from another thread is a root here.
    """
    outside = {parent for _, parent in stated if parent} - {event for event, _ in stated}
    elsewhere = {event for (event,) in query_in(tx, f"SELECT id {_EVENTS} id IN ({{}})", outside)}
    return [(event, None if parent in elsewhere else parent) for event, parent in stated]


def parents(tx: Transaction, thread: str) -> dict[str, str | None]:
    """Return the thread as a forest, in the order of arrival, with missing parents and cycles mended."""
    return effective_parents(own_links(tx, [(each.id, each.parent) for each in skeleton(tx, thread)]))


def stated_parent(tx: Transaction, event: str) -> str | None:
    found = tx.db.query(f"SELECT parent {_EVENTS} id = ?", (event,))
    return found[0][0] if found else None


def merges(tx: Transaction, transitions: Iterable[str]) -> dict[str, str]:
    """Return, for each transition that is a merge, the last event of the path that it took in."""
    sql = "SELECT source, target FROM edges WHERE relation = 'references' AND source IN ({})"
    return dict(query_in(tx, sql, transitions))


def events(graph: Graph, thread: str, kinds: Sequence[str] = EVENT_KINDS) -> list[Stored]:
    """Return a thread's events, live and abandoned, in the order of arrival."""
    sql = f"{_IN_THREAD} AND n.kind IN ({placeholders(kinds)}) ORDER BY n.born"
    return graph.admit(graph.db.query(sql, (thread, *kinds)))


def live_events(
    graph: Graph,
    thread: str,
    kinds: Sequence[str] = EVENT_KINDS,
    *,
    first: int = 0,
    last: int | None = None,
    origin: str | None = None,
) -> list[Stored]:
    """Return the events between two steps of the live path, in order."""
    sql = f"{_IN_THREAD} AND n.kind IN ({placeholders(kinds)}) AND n.step BETWEEN ? AND ? AND n.ended_at IS NULL"
    values = [thread, *kinds, first, _END if last is None else last]
    if origin:
        sql += " AND n.origin = ?"
        values.append(origin)
    found = graph.db.query(sql, values)
    return sorted(graph.admit(found), key=lambda each: (each.step or 0, each.seq))


def abandoned_events(graph: Graph, thread: str) -> list[Stored]:
    return live_events(graph, thread, first=ABANDONED, last=ABANDONED)


def last_steps(tx: Transaction, thread: str, kind: str, count: int, last: int | None = None) -> list[int]:
    """Return the steps of the latest live events of a kind, up to step `last`, the latest first."""
    sql = f"SELECT step {_EVENTS} thread = ? AND kind = ? AND step BETWEEN 0 AND ? ORDER BY step DESC LIMIT ?"
    return [step for (step,) in tx.db.query(sql, (thread, kind, _END if last is None else last, count))]


def last_times(tx: Transaction, threads: Iterable[str]) -> dict[str, tuple[int, int]]:
    """Return when each thread's live path last moved: by the evidence's clock, then by the log's order.

    No event happened after it was recorded, whatever its date says.
    """
    sql = (
        "SELECT t.id, CASE WHEN n.occurred_at < n.recorded_at THEN n.occurred_at ELSE n.recorded_at END, n.seq "
        "FROM threads t JOIN nodes n ON n.id = t.leaf WHERE n.ended_at IS NULL AND t.id IN ({})"
    )
    return {thread: (time, seq) for thread, time, seq in query_in(tx, sql, threads)}


def listed(graph: Graph) -> list[Stored]:
    """Return the threads, less the forks and imports that only repeat their originals."""
    found = graph.of_kind(Kind.THREAD)
    # A thread whose events have expired still has its episodes.
    sql = "SELECT DISTINCT thread FROM nodes WHERE thread IN ({}) AND kind = 'episode' AND ended_at IS NULL"
    ids = [each.id for each in found]
    rows = [*query_in(graph, "SELECT id FROM threads WHERE id IN ({})", ids), *query_in(graph, sql, ids)]
    spoken = {thread for (thread,) in rows}
    return [each for each in found if each.id in spoken or not each.node.source]


def event_counts(tx: Transaction, threads: Iterable[str]) -> dict[str, Counter[str]]:
    """Return each thread's count of events by kind, with `prompt` for a person's turns and `branch_point` for forks."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed = list(threads)
    events_of = _EVENTS + " thread IN ({})"
    for thread, kind, origin, count in query_in(
        tx, f"SELECT thread, kind, origin, count(*) {events_of} GROUP BY thread, kind, origin", listed
    ):
        counts[thread]["prompt" if (kind, origin) == (Kind.TURN, "human") else kind] += count
    for (thread,) in query_in(tx, f"SELECT thread {events_of} GROUP BY thread, parent HAVING count(*) > 1", listed):
        counts[thread]["branch_point"] += 1
    return counts


def first_turn(graph: Graph, thread: str) -> Stored | None:
    sql = f"{_IN_THREAD} AND n.kind = 'turn' AND n.step >= 0 AND n.ended_at IS NULL ORDER BY n.step LIMIT 1"
    return next(iter(graph.admit(graph.db.query(sql, (thread,)))), None)


def first_turns(tx: Transaction, scope: str) -> list[Row]:
    """Return the turn that came first in each of a scope's threads."""
    turns = "n.kind = 'turn' AND n.scope = ? AND n.ended_at IS NULL"
    firsts = f"SELECT min(n.born) FROM nodes n WHERE {turns} GROUP BY n.thread"
    sql = f"SELECT {COLUMNS} FROM nodes n WHERE {turns} AND n.born IN ({firsts}) ORDER BY n.born"
    return [Row(*each) for each in tx.db.query(sql, (scope, scope))]


def events_between(graph: Graph, kind: str, start: int, end: int, *, or_undated: bool = False) -> list[Stored]:
    """Return the events of a kind in any thread that happened from `start` until just before `end`."""
    when = "n.occurred_at >= ? AND n.occurred_at < ?" + (" OR n.occurred_at IS NULL" if or_undated else "")
    sql = f"SELECT n.seq FROM nodes n WHERE n.kind = ? AND n.scope = ? AND n.ended_at IS NULL AND ({when})"
    seqs = [seq for scope in graph.view.scopes for (seq,) in graph.db.query(sql, (kind, scope, start, end))]
    return sorted(graph.at(seqs).values(), key=lambda each: each.seq)

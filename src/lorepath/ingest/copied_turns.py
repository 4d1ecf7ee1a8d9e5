"""The turns that one thread took over from another, as a fork or an import does. Each is stored once, in any order.

A copy under the original's ids gives way to the original. A copy under ids of its own is marked as `copied` by its
reader, and is matched by what was said. Until its original is here, it is stored as any other turn is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from msgspec.structs import replace

from lorepath.core.model.data import Data, ThreadData
from lorepath.core.model.kinds import MESSAGE, Kind, has_trait
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.records import SAME_TIME
from lorepath.store import erasure, threads, tombstones
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.writer import Writer

_Exchange = list[Node]
"""A prompt and what followed it."""


def each_once(writer: Writer, project: str, events: Sequence[Node]) -> Iterator[list[Node]]:
    """Yield the events to store, originals first. The caller stores each list before it takes the next."""
    in_order = dict.fromkeys(each.thread or "" for each in events)
    known = writer.current(in_order)
    copiers = {each.thread for each in events if "copied" in each.data}
    copiers.update(key for key, thread in known.items() if ThreadData.of(thread).shared_until)
    copies: dict[str | None, list[Node]] = {key: [] for key in in_order if key in copiers and key in known}
    others: list[Node] = []
    for each in _in_one_thread_each(events):
        copies.get(each.thread, others).append(each)
    yield others
    originals = _Originals(writer, project)
    for thread, read in copies.items():
        own = originals.left_of(known[thread or ""], read)
        originals.note(own)
        yield own


def holding_copies(tx: Transaction, project: str) -> list[str]:
    """Return the ids of the threads with copies whose originals have not been met."""
    rows = [row for row in erasure.rows_in_scopes(tx, [project], [Kind.THREAD]) if row.ended_at is None]
    return [each.id for each in load(tx, rows) if ThreadData.of(each).holds_copies]


def give_way(writer: Writer, project: str, holders: Iterable[str]) -> None:
    """Retire the copies in these threads whose originals have come since."""
    originals = _Originals(writer, project)
    alike = {first.thread for firsts in originals.openings.values() if len(firsts) > 1 for first in firsts}
    for thread in writer.current(holders).values():
        if thread.id not in alike and not ThreadData.of(thread).shared_until:
            continue
        stored = {each.id: each for each in _events_of(writer, thread.id)}
        for each in originals.left_of(thread, list(stored.values())):
            if each.parent != stored[each.id].parent:
                writer.refile(project, each)


def _in_one_thread_each(events: Sequence[Node]) -> Iterator[Node]:
    """Yield the events, less the repeats of an id in other threads.

    Where no file says which is the fork, the thread that went its own way first, or never did, is the original.
    """
    repeats = Counter(each.id for each in events)
    parted_at = {each.thread: each.occurred_at or 0 for each in reversed(events) if repeats[each.id] == 1}
    holders: dict[str, str | None] = {}
    for each in sorted(events, key=lambda each: (each.inherited, parted_at.get(each.thread, 0))):
        holders.setdefault(each.id, each.thread)
    return (each for each in events if each.thread == holders[each.id])


class _Originals:
    """The search for what a copy repeats, among the threads of one project."""

    def __init__(self, writer: Writer, project: str) -> None:
        self._writer, self._project = writer, project
        self._openings: dict[str, list[Node]] | None = None

    @property
    def openings(self) -> dict[str, list[Node]]:
        """The first turn of each thread, by its text."""
        if self._openings is None:
            self._openings = defaultdict(list)
            for each in load(self._writer, threads.first_turns(self._writer, self._project)):
                self._openings[each.node.text].append(each.node)
        return self._openings

    def note(self, events: Sequence[Node]) -> None:
        """Take note of a thread's events that are about to be stored."""
        if self._openings is not None and (first := next((e for e in events if e.kind == Kind.TURN), None)):
            self._openings[first.text].append(first)

    def left_of(self, thread: Node, events: list[Node]) -> list[Node]:
        """Return a thread's events from where it parts from its original, and retire those before that.

        The thread remembers the place, so that the copy stays out when the original has been forgotten.
        """
        before = ThreadData.of(thread)
        last, twin = before.shared_until or ("", "")
        copy = list(takewhile(lambda each: "copied" in each.data or each.kind == Kind.ERASED, events))
        cut = next((place + 1 for place, each in enumerate(events) if each.id == last), 0)
        twins: dict[str, str] = {}
        if _has_copies(copy[cut:]):
            count, twins = self._repeated(copy, twin)
            if count > cut:
                cut, last, twin = count, copy[count - 1].id, next(reversed(twins.values()), twin)
        data: dict[str, object] = {"shared_until": [last, twin]} if last else {}
        if copy and before.holds_copies != _has_copies(copy[cut:]):
            data["holds_copies"] = not before.holds_copies
        self._writer.put(self._project, [replace(thread, data=thread.data | data)], clean=True)
        shared = {each.id for each in events[:cut]}
        self._retire(thread.id, shared, twins)
        shared.add(last)
        return [replace(each, parent=twin or None) if each.parent in shared else each for each in events[cut:]]

    def _repeated(self, copy: list[Node], after: str) -> tuple[int, dict[str, str]]:
        """Return how many of a copy's first events are held elsewhere, and the id of the event that each repeats.

        `after` is the original of what the thread copied earlier, if anything.
        """
        exchanges = _exchanges(copy)
        is_exact = any(Data.of(each).copied == SAME_TIME for each in copy)
        held, has_gaps = self._held(exchanges, after, is_exact)
        count = reached = 0
        twins: dict[str, str] = {}
        for exchange in exchanges:
            reached += len(exchange)
            if original := next((held[mark] for mark in _marks(exchange, is_exact) if mark in held), None):
                same = {(each.kind, each.text): each.id for each in original}
                twins |= {each.id: same.get((each.kind, each.text), original[-1].id) for each in exchange}
                count = reached
        # The marks of what was forgotten hold exact times, and so would not keep this copy of it out.
        if not is_exact and (has_gaps or (not count and self._was_forgotten(copy[0]))):
            count = len(copy)
        return count, twins

    def _held(self, copy: list[_Exchange], after: str, is_exact: bool) -> tuple[dict[object, _Exchange], bool]:
        """Return the exchanges that a copy may repeat, by their marks, and whether any of that was forgotten."""
        held: dict[object, _Exchange] = {}
        related: set[str | None] = {after}
        has_gaps, first = False, copy[0][0]
        for thread in self._candidates([each for exchange in copy for each in exchange], after):
            # One file is one session, unless it is a database. An older reader may have stored it under another key.
            events = [each for each in _events_of(self._writer, thread) if is_exact or each.source != first.source]
            theirs = _exchanges(events)
            marked = {_moment(each): each for each in theirs if each[0].occurred_at}
            # Words alone are trusted only in a thread that begins as the copy does, or goes on from one that does.
            begins_alike = any(mark in _marks(copy[0], False) for each in theirs[:2] for mark in _marks(each, False))
            if not is_exact and (begins_alike or any({each.id, each.parent} & related for each in events)):
                marked |= {_words(each): each for each in theirs}
                related.update(each.id for each in events)
            if any(mark in marked for each in copy for mark in _marks(each, is_exact)):
                held = marked | held
                has_gaps |= any(each.kind == Kind.ERASED for each in events)
        return held, has_gaps

    def _candidates(self, copy: list[Node], after: str) -> list[str]:
        """Return the other threads that begin with something that the copy says, or that hold the event `after`."""
        turns = [*self._writer.current([after]).values()]
        turns += (first for each in copy if each.kind == Kind.TURN for first in self.openings.get(each.text, ()))
        return [key for key in dict.fromkeys(each.thread for each in turns) if key and key != copy[0].thread]

    def _was_forgotten(self, prompt: Node) -> bool:
        """Return whether these words were forgotten, as said at any moment of the prompt's second."""
        if not (prompt.occurred_at and tombstones.salts(self._writer)):
            return False
        moments = (replace(prompt, occurred_at=prompt.occurred_at // 1000 * 1000 + each) for each in range(1000))
        return bool(tombstones.marked_keys(self._writer, (k for e in moments for k in tombstones.wording_keys(e, ()))))

    def _retire(self, thread: str, shared: set[str], twins: dict[str, str]) -> None:
        """Retire stored copies, and what came of them without the person's verdict.

        Each is first tied to its original, so that forgetting that one erases it too.
        """
        writer = self._writer
        rows = rows_where(writer, "thread", [thread], current=True) if shared else []
        derived = load(writer, [row for row in rows if row.step is None and row.source and row.parent in shared])
        reviewed = {each.id for each in derived if each.node.reviewed}
        gone = [each.node for each in load(writer, [row for row in rows if row.id in shared])]
        for each in (one for one in gone if one.id in twins and one.kind != Kind.ERASED):
            writer.refile(self._project, replace(each, links=(Link("derived_from", twins[each.id]),)))
        lapsed = (each.node for each in derived if reviewed.isdisjoint((each.id, each.node.within)))
        writer.retire_ids(each.id for each in (*gone, *lapsed))


def _events_of(writer: Writer, thread: str) -> list[Node]:
    rows = [row for row in rows_where(writer, "thread", [thread], current=True) if row.step is not None]
    return [each.node for each in load(writer, sorted(rows, key=lambda row: row.born))]


def _has_copies(events: Iterable[Node]) -> bool:
    return any("copied" in each.data for each in events)


def _exchanges(events: Iterable[Node]) -> list[_Exchange]:
    found: list[_Exchange] = []
    for each in events:
        if not found or (each.origin == "human" and has_trait(each.kind, MESSAGE)):
            found.append([])
        found[-1].append(each)
    return found


def _marks(exchange: _Exchange, is_exact: bool) -> list[object]:
    """Return what the exchange's original may be known by."""
    return [_moment(exchange)] if is_exact else [_moment(exchange), _words(exchange)]


def _moment(exchange: _Exchange) -> object:
    """Return the prompt with its second, which is as much of the time as some copies keep."""
    return exchange[0].text, (exchange[0].occurred_at or 0) // 1000


def _words(exchange: _Exchange) -> object:
    return exchange[0].text, next((each.text for each in exchange[1:] if each.kind == Kind.TURN), "")

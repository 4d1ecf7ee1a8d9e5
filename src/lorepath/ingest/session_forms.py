"""The merge of a session that its host writes in several forms, such as a log for hooks and a database of its own.

The forms share no ids, and either may lag behind the other. So they are matched by their prompts, and each exchange is
kept once, from the full form where that has it. A turn keeps the id under which it was first stored, and with it the
person's verdicts. An exchange of which something was forgotten is never replaced, since the other form still has that.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import ABANDONED, Link, Node
from lorepath.core.model.thread_tree import effective_parents, live_path
from lorepath.ingest.exchange_pairs import Exchange, is_prompt, paired, words_of
from lorepath.store import threads, tombstones
from lorepath.store.duplicates import retire_thread
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.writer import Writer


def take_over(writer: Writer, project: str, former: str, thread: str) -> None:
    """Move what an earlier release read into the `former` thread. A forgotten session comes back under neither."""
    forgotten = tombstones.marked_keys(writer, [former, thread])
    if thread in forgotten:
        retire_thread(writer, former)
    elif forgotten and not rows_where(writer, "id", [thread]):
        writer.mark_forgotten([thread])
    if forgotten:
        return
    rows = sorted(rows_where(writer, "thread", [former], current=True), key=lambda row: row.born)
    for each in load(writer, [row for row in rows if row.kind not in (Kind.THREAD, Kind.EPISODE)]):
        writer.refile(each.scope, replace(each.node, thread=thread))
    writer.retire([row for row in rows if row.kind in (Kind.THREAD, Kind.EPISODE)])


def merged(writer: Writer, project: str, read: list[Node], *, is_full: bool) -> list[Node]:
    """Return a thread's live path, given all of it as one form has it, and retire what that path replaces."""
    thread, source, own = read[0].thread or "", read[0].source, {each.id for each in read}
    in_thread = rows_where(writer, "thread", [thread], current=True)
    rows = [row for row in in_thread if row.step is not None]
    if not rows and any(row.kind == Kind.THREAD and row.source != source for row in in_thread):
        return []  # Every event of another form was erased, which leaves no stubs.
    if all(row.source == source or (row.id in own and row.kind == Kind.ERASED) for row in rows):
        return read
    stored = {each.id: each.node for each in load(writer, sorted(rows, key=lambda row: row.born))}
    derived = [each.node for each in load(writer, [row for row in in_thread if row.step is None and row.source])]
    judged = {each.parent for each in derived if each.reviewed}
    merge = _Merge(stored, {row.id: (row.id in judged, row.step != ABANDONED) for row in rows}, read, is_full)
    merge.run(_other_path(stored, threads.head_of(writer, thread), merge))
    gone = _retire(writer, project, merge, stored)
    writer.retire_ids(each.id for each in derived if each.parent in gone and not each.reviewed)
    parents = (None, *(each.id for each in merge.path))
    path = [replace(each, parent=parent) for each, parent in zip(merge.path, parents, strict=False)]
    for stub in (each for each in path if _is_erased(each) and stored.get(each.id, each).parent != each.parent):
        writer.refile(project, stub)
    writer.retire(_out_of_order(path, {row.id: row for row in rows}), at=0)
    return path


def _out_of_order(path: list[Node], rows: dict[str, Row]) -> list[Row]:
    """Return the rows that have to be written anew, since a thread is listed and searched in the order of arrival."""
    found = [row for each in path if ((row := rows.get(each.id)) or each).kind != Kind.ERASED]
    births = pairwise(row.born if row else math.inf for row in found)
    first = next((place for place, (before, born) in enumerate(births, 1) if born < before), len(found))
    return [row for row in found[first:] if row]


class _Merge:
    """One form's events, merged into a stored path."""

    def __init__(
        self, stored: dict[str, Node], claims: dict[str, tuple[bool, ...]], read: list[Node], is_full: bool
    ) -> None:
        """Start a merge. Of two stored turns that say the same, the one with the higher of the `claims` stays."""
        self._stored, self._claims, self._is_full, self._source = stored, claims, is_full, read[0].source
        # What a pause hides now may have been read before it.
        self._read = [stored.get(each.id, each) if _is_erased(each) else each for each in read]
        self._own = {each.id for each in read}
        self.prompts = {each.text for each in read if is_prompt(each)}
        self.path: list[Node] = []
        self.replaced: list[tuple[Exchange, Exchange, str]] = []
        """The events that gave way, with those that stand for them and the last event of the path up to there."""

    def is_foreign(self, event: Node) -> bool:
        return event.id not in self._own if _is_erased(event) else event.source != self._source

    def run(self, path: list[Node]) -> None:
        pairs = paired(path, self._read)
        last_stored = max(place for place, (old, _) in enumerate(pairs) if old or not place)
        has_gaps = any(map(_is_erased, path))
        for place, (old, new) in enumerate(pairs):
            if old and not self._was_taken_back(old, new):
                self._choose(old, new)
            elif old or self._is_full or has_gaps or place > last_stored:  # A brief form may keep what was taken back.
                self.path += new

    def _was_taken_back(self, old: Exchange, new: Exchange) -> bool:
        """Return whether this form once had the stored prompt, and has another or none in its place."""
        if not is_prompt(old[0]) or (new and new[0].text == old[0].text):
            return False
        return any(each.source == self._source for each in (old if self._is_full else old[:1]))

    def _choose(self, old: Exchange, new: Exchange) -> None:
        foreign, ids = [each for each in old if self.is_foreign(each)], {each.id for each in old}
        # Only where a session was stored twice can the other copy have stubs too.
        is_forgotten = any(_is_erased(self._stored.get(each.id, each)) for each in new if each.id not in ids)
        if any(map(_is_erased, foreign)) != is_forgotten:
            takes_new = is_forgotten
        else:
            takes_new = self._is_full or not foreign or (foreign == old == old[:1] and old[0].text in self.prompts)
        kept, other = (new, old) if new and takes_new else (old, new)
        self._keep(list(self._under_stored_ids(kept, other)), old + new)

    def _under_stored_ids(self, kept: Exchange, other: Exchange) -> Iterator[Node]:
        turns = [each for each in (self._stored.get(one.id) for one in other) if each and each.kind == Kind.TURN]
        for event in kept:
            twin = next((each for each in turns if (each.origin, each.text) == (event.origin, event.text)), None)
            if twin and event.kind == self._stored.get(event.id, event).kind == Kind.TURN:
                turns.remove(twin)
                known = max(twin, event, key=lambda each: self._claims.get(each.id, ()))
                yield replace(known, ref=event.ref or twin.ref, occurred_at=event.occurred_at or twin.occurred_at)
            else:
                yield event

    def _keep(self, kept: Exchange, others: Exchange) -> None:
        self.path += kept
        ids = {each.id for each in kept}
        if gone := {
            each.id: self._stored[each.id] for each in others if each.id in self._stored and each.id not in ids
        }:
            self.replaced.append((list(gone.values()), kept, self.path[-1].id))


def _other_path(stored: dict[str, Node], head: str | None, merge: _Merge) -> list[Node]:
    """Return the live path or, where an earlier release stored the session twice, the other form's path."""
    parents = effective_parents([(each.id, each.parent) for each in stored.values()])
    ends = (head, *(each for each in reversed(parents) if parents[each] is None))
    live, *others = ([stored[each] for each in live_path(parents, end)] for end in ends)
    if any(map(merge.is_foreign, live)):
        return live
    copies = (path for path in others if all(map(merge.is_foreign, path)))
    return next((path for path in copies if any(_is_erased(e) or e.text in merge.prompts for e in path)), live)


def _retire(writer: Writer, project: str, merge: _Merge, stored: dict[str, Node]) -> set[str]:
    """Retire the replaced events, and return their ids.

    Each is first tied to the events that say the same, so that forgetting one of those erases it too.
    """
    live = {each.id for each in merge.path}
    ends = {each.id: end for gone, _, end in merge.replaced for each in gone if each.id not in live}
    for gone, kept, _ in merge.replaced:
        ties = {each.id: [Link("derived_from", one.id) for one in kept if _say_the_same(each, one)] for each in gone}
        writer.put(project, (replace(each, links=tuple(ties[each.id])) for each in gone if ties[each.id]), clean=True)
    for each in stored.values():  # A branch that was really abandoned stays one.
        if each.parent in ends and each.id not in ends and each.id not in live:
            writer.refile(project, replace(each, parent=ends[each.parent]))
    writer.retire_ids(ends, at=0)  # As of any time, the session is told once.
    return set(ends)


def _say_the_same(one: Node, other: Node) -> bool:
    """Return whether either event's words are in the other's."""
    words = words_of(one), words_of(other)
    return one.kind == other.kind and all(words) and (words[0] in words[1] or words[1] in words[0])


def _is_erased(event: Node) -> bool:
    return event.kind == Kind.ERASED

"""This module gives the verdict on whether later commits took away what an item is about. It starts no process.

It says only what git shows: that a commit removed a name which the item has, or the lines that came of the item.
What was derived from the history is checked against the caller's files, which may be on another branch.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import DAY
from lorepath.core.model.data import CallData, LaterChange, Overwritten, ReasoningData, RemovalData
from lorepath.core.model.found_decisions import OUTDATED
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact
from lorepath.core.model.scopes import project_of
from lorepath.core.text.code_names import is_meant_as_code, possible_names, short_hash, telling_lines, without_comments
from lorepath.core.text.excerpts import one_line
from lorepath.readers import checkout_files
from lorepath.store import file_history, threads
from lorepath.store.graph import Graph

_STATEMENTS = (Kind.DECISION, Kind.COMMIT, Kind.TURN, Kind.PLAN, Kind.NOTE, Kind.FACT, Kind.DIRECTIVE, Kind.SECTION)
# Fewer lines than this go with any small edit.
_FEWEST_LINES, _MOSTLY = 3, 2 / 3
_SUBJECT_CHARS, _MOST_CHANGES = 60, 3
# A longer text is about many things, and is judged by the part of it that a package shows.
_WHOLE_CHARS = 1000
# The work on a statement lies within so many steps of it, and is committed within so long.
_STEPS, _COMMITTED_WITHIN, _FILES = 150, 2 * DAY, 4
# A shorter prompt, such as "yes, go on", starts no new work.
_GO_AHEAD_CHARS = 20
# A decision whose title has one of these shortly before a name wanted that name gone.
_AGAINST = r"(?i)\b(?:remov\w+|delet\w+|drop\w*|replac\w+|renam\w+|from|off|instead of|rather than|over|not?|without)"
# One read marks items many times over, and looks at the files once.
_TEXTS: WeakKeyDictionary[Graph, dict[tuple[str, str], str]] = WeakKeyDictionary()


class Loss(NamedTuple):
    """The lines of an earlier commit that a later one removed or rewrote, or restored after their removal."""

    by: Stored
    lines: Overwritten

    def as_change(self, earlier: Stored, of: int = 0) -> LaterChange:
        """Return what was done to the earlier commit, which has `of` such lines in all if that is given."""
        count, short = self.lines.lines, (earlier.node.ref or "")[:7]
        lines = f"{count} of the {of} lines" if of else f"{count} line{'s' * (count > 1)}"
        if self.lines.restored:
            return _change_by(self.by, f"restored {lines} that {short} removed")
        verb = "deleted" if self.lines.deleted == count else "removed or rewrote"
        return _change_by(self.by, f"{verb} {lines} of {short}")


class _RemovedName(NamedTuple):
    """A name that a commit removed from the project: an identifier, or else a file or a dependency."""

    by: Stored
    change: LaterChange
    is_identifier: bool


def removal_id(commit: str) -> str:
    return make_id(commit, "removal")


def name_id(project: str, name: str) -> str:
    return make_id(project, "removed name", name)


def _change_by(commit: Stored, did: str, name: str = "") -> LaterChange:
    subject = one_line(commit.node.text.partition("\n")[0], _SUBJECT_CHARS)
    return LaterChange(commit.id, commit.node.ref or "", subject, did, name)


def with_changes(item: Item, changes: Iterable[LaterChange]) -> Item:
    details = {key: value for key, value in item.details.items() if key != "later_changes"}
    listed = msgspec.to_builtins(list(changes))
    return replace(item, details=details | ({"later_changes": listed} if listed else {}))


def with_later_changes(graph: Graph, nodes: Sequence[Stored], items: Sequence[Item]) -> list[Item]:
    """Return the items of these nodes, each with the later commits that took away what it is about."""
    judged = list(filter(_is_judged, nodes))
    if not judged or not LaterChanges(graph).has_any:
        return list(items)
    verdicts = LaterChanges(graph).verdicts(judged)
    return [_marked(item, *verdicts[item.id]) if item.id in verdicts else item for item in items]


def _marked(item: Item, changes: list[LaterChange], is_outdated: bool) -> Item:
    """Mark an item. Only a found decision loses its status, which no person gave it."""
    is_outdated = is_outdated and item.status == "accepted" and ReasoningData.of(item).found
    return with_changes(replace(item, status=OUTDATED) if is_outdated else item, changes)


class LaterChanges:
    """What later commits took away, for one read."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._texts = _TEXTS.setdefault(graph, {})
        self._commits: dict[str, Stored | None] = graph.cache.setdefault(LaterChanges, {})

    @property
    def has_any(self) -> bool:
        """Return whether any commit has been read for what it removed."""
        if Kind.REMOVAL not in self._graph.cache:
            self._graph.cache[Kind.REMOVAL] = Kind.REMOVAL in self._graph.tallies()
        return bool(self._graph.cache[Kind.REMOVAL])

    def verdicts(self, nodes: Sequence[Stored]) -> dict[str, tuple[list[LaterChange], bool]]:
        """Return the changes for each node that has any, and whether its very subject is gone."""
        found, named = {}, self._removed_names([(each, _statement_of(each)) for each in nodes])
        for each in nodes:
            node, names = each.node, named.get(each.id, [])
            is_found = node.kind == Kind.DECISION and ReasoningData.of(each).found
            commit = self.commit_of(each) if is_found or node.kind == Kind.COMMIT else None
            lost, is_deleted = self._lost_lines(commit, or_prose=not is_found) if commit else ([], False)
            in_title = [one for one in names if one.change.name in (node.title or "")]
            # An identifier may only have been renamed.
            is_gone = is_deleted or any(not one.is_identifier for one in in_title)
            changes = dict.fromkeys((*(one.change for one in in_title), *lost, *(one.change for one in names)))
            if changes:
                found[each.id] = list(changes)[:_MOST_CHANGES], is_gone
        return found

    def names_in(self, shown: Sequence[tuple[Stored, str]]) -> dict[str, list[LaterChange]]:
        """Return, for each node, the commits that have since removed a name that is in the shown part of it."""
        return {key: [each.change for each in found] for key, found in self._removed_names(shown).items()}

    def losses(self, commit: Stored) -> list[Loss]:
        """Return the later commits that undid some of this one's lines, the one that undid the most first."""
        found = []
        for _, by, data in self._removals([commit.id]):
            found += [Loss(by, each) for each in data.overwritten if each.commit == commit.id]
        return sorted(found, key=lambda each: (-each.lines.lines, each.by.recency))

    def only_deletes(self, commit: Stored) -> bool:
        own = self._own(commit)
        return own.removed > 0 == own.written

    def shows_here(self, loss: Loss) -> bool:
        """Return whether the checkout shows the change too, as another branch or a revert may not."""
        present = _line_hashes(self._text(loss.by.scope, loss.lines.path))
        return present.issuperset(loss.lines.sample) == loss.lines.restored

    def commit_of(self, stored: Stored) -> Stored | None:
        """Return the commit that came of a statement: the next of the files that were edited along with it."""
        if stored.id not in self._commits:
            self._commits[stored.id] = self._commit_of(stored)
        return self._commits[stored.id]

    def _commit_of(self, stored: Stored) -> Stored | None:
        graph, node = self._graph, stored.node
        if node.kind == Kind.COMMIT:
            return stored
        if node.kind in (Kind.DECISION, Kind.NOTE):
            grounds = graph.linked([stored.id], "out", "derived_from").get(stored.id)
            return self.commit_of(grounds[0]) if grounds else None
        edits = _edits_beside(graph, stored)
        edited_at = {artifact(stored.scope, path).id: each for each in edits for path in CallData.of(each).paths}
        known, first_found = graph.get(edited_at), None
        for file in [each for each in edited_at if each in known][:_FILES]:
            at = edited_at[file].node.occurred_at or 0
            if commit := file_history.first_commit_changing(graph, file, at, at + _COMMITTED_WITHIN):
                if not self._own(commit).is_prose:
                    return commit
                first_found = first_found or commit
        return first_found

    def _lost_lines(self, commit: Stored, *, or_prose: bool) -> tuple[list[LaterChange], bool]:
        """Return the change that undid the most of a commit if most is undone, and whether its files were deleted."""
        own, losses = self._own(commit), self.losses(commit)
        written = own.written if or_prose or not own.is_prose else 0  # A choice outlasts the notes that told of it.
        for restored, total in ((True, own.removed if own.removed > own.written else 0), (False, written)):
            alike = [each for each in losses if each.lines.restored == restored]
            is_most = sum(each.lines.lines for each in alike) >= _MOSTLY * total
            if total >= _FEWEST_LINES and is_most and self.shows_here(alike[0]):
                return [alike[0].as_change(commit, total)], alike[0].lines.deleted >= _MOSTLY * total
        return [], False

    def _own(self, commit: Stored) -> RemovalData:
        own = self._graph.one(removal_id(commit.id))
        return RemovalData.of(own) if own else RemovalData()

    def _removed_names(self, texts: Sequence[tuple[Stored, str]]) -> dict[str, list[_RemovedName]]:
        """Return, for each node, the commits that removed one of its names after it was written."""
        said = [(each, text, name) for each, text in texts if _is_judged(each) for name in possible_names(text)]
        wanted = {(project, name) for each, _, name in said if (project := project_of(each.scope))}
        ids = {name_id(*each): each for each in wanted}
        removed: dict[tuple[str | None, str], _RemovedName] = {}
        for target, by, data in sorted(self._removals(ids), key=lambda each: each[1].recency, reverse=True):
            name = ids[target][1]
            path = next((path for path, hashes in data.last_in.items() if short_hash(name) in hashes), "")
            is_file = f"/{path}".endswith(f"/{name}")
            text = self._text(by.scope, path)
            if not (
                text and (is_file or (name in text and name in possible_names(without_comments(text.split("\n")))))
            ):
                change = _change_by(by, f"removed `{name}`", name)
                removed[ids[target]] = _RemovedName(by, change, not (is_file or _is_manifest(path)))
        found = defaultdict(list)
        for each, text, name in said:
            one = removed.get((project_of(each.scope), name))
            if one and _rests_on(each, text, name) and self._is_later(one.by, each):
                found[each.id].append(one)
        return found

    def _is_later(self, commit: Stored, statement: Stored) -> bool:
        """Return whether a commit came after a statement and any confirmation, and is not the work it asked for."""
        confirmations = self._graph.linked([statement.id], "in", "confirms").get(statement.id, [])
        if any((each.node.occurred_at or 0) >= (commit.node.occurred_at or 0) for each in confirmations):
            return False
        waited = (commit.node.occurred_at or 0) - (statement.node.occurred_at or 0)
        own = self.commit_of(statement) if 0 < waited <= _COMMITTED_WITHIN else None
        return waited > 0 and (own is None or own.id != commit.id)

    def _removals(self, targets: Iterable[str]) -> Iterator[tuple[str, Stored, RemovalData]]:
        """Yield each of these commits and names with a commit that removed it, and all that that commit removed."""
        edges = self._graph.edges(targets, "in", ["removes"])
        commits = self._graph.get(edge.stated_by.node.links[0].target for edge in edges)
        for edge in edges:
            if commit := commits.get(edge.stated_by.node.links[0].target):
                yield edge.target, commit, RemovalData.of(edge.stated_by)

    def _text(self, scope: str, path: str) -> str:
        if (scope, path) not in self._texts:
            self._texts[scope, path], root = "", self._graph.view.roots[scope]
            with suppress(OSError, ReadError):
                self._texts[scope, path] = checkout_files.text_of(root, path, errors="replace") if root else ""
        return self._texts[scope, path]


@lru_cache(maxsize=32)
def _line_hashes(text: str) -> frozenset[int]:
    return frozenset(map(short_hash, telling_lines(text.split("\n"))))


def _edits_beside(graph: Graph, event: Stored) -> list[Stored]:
    """Return the edits that an event leads to before the next request, or else those that it reports, nearest first."""
    thread, step = event.node.thread, event.step
    if not thread or step is None or step < 0:
        return []
    first, last = max(0, step - _STEPS), step + _STEPS
    asked = threads.live_events(graph, thread, [Kind.TURN], first=first, last=last, origin="human")
    requests = [each.step or 0 for each in asked if len(each.node.text) > _GO_AHEAD_CHARS]
    # A report is followed by a go-ahead for other work.
    ends = requests if event.node.origin == "human" else [each.step or 0 for each in asked]
    last = next((each for each in ends if each > step), last)
    if after := threads.live_events(graph, thread, [Kind.EDIT], first=step, last=last):
        return after
    first = next((each for each in reversed(requests) if each <= step), first)
    return threads.live_events(graph, thread, [Kind.EDIT], first=first, last=step)[::-1]


def _is_judged(stored: Stored) -> bool:
    return stored.node.kind in _STATEMENTS and stored.node.occurred_at is not None


def _statement_of(stored: Stored) -> str:
    """Return the words in which a name is what a node is about. A decision's reason tells of what came before."""
    node = stored.node
    subject = node.text.partition("\n")[0] if node.kind == Kind.COMMIT else ""
    return f"{node.title or ''}\n{node.text if len(node.text) <= _WHOLE_CHARS else subject}"


def _rests_on(stored: Stored, text: str, name: str) -> bool:
    """Return whether a text relies on a name. A record's files are left to the check of dead references."""
    node = stored.node
    if node.kind == Kind.DECISION:
        is_against = re.search(rf"{_AGAINST}\W+(?:\w+\W+){{0,2}}{re.escape(name)}", node.title or "")
        if is_against or (node.origin == "document" and "." in name):
            return False
    return is_meant_as_code(name, text)


def _is_manifest(path: str) -> bool:
    from lorepath.readers.documents.manifests import is_manifest  # Few reads meet a removed name.

    return is_manifest(path)

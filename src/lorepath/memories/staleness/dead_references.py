"""This module finds rules, records and shared notes that name a file, script or make target which git shows is gone.

This reads the history for whatever is missing, so a plain read asks it about the records that it shows and no rule.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.data import Marks, PersonaData, ReasoningData
from lorepath.core.model.found_decisions import is_unclaimed
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import RULE, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_path
from lorepath.memories.staleness.causes import Cause
from lorepath.memories.staleness.confirmations import NAMES, Confirmations, exports_in
from lorepath.memories.staleness.mentions import Mention, mentions, named_by_note
from lorepath.memories.staleness.record_evidence import stays_inside
from lorepath.memories.staleness.removals import Removals, places_for
from lorepath.readers import checkout_files
from lorepath.readers.documents.markdown import read_document
from lorepath.readers.documents.markup.conversion import as_markdown
from lorepath.readers.git_removals import Removal
from lorepath.store.graph import Graph
from lorepath.store.items import unmarked_items
from lorepath.workspace.projects.folders import folder_at

_IN_FORCE = ("accepted", "unknown")
# Sections with these headings tell of how things were or might have been. Evidence has its own, closer check.
_NOT_THE_PRESENT = re.compile(
    r"context|background|problem|motivation|history|changelog|option|alternative|pros and cons|rejected|migration"
    r"|before|current|previous|evidence|cited lines|invalidated|links",
    re.IGNORECASE,
)
# One read marks items many times over, and asks git once.
_REMOVALS: WeakKeyDictionary[Graph, dict[Path, Removals]] = WeakKeyDictionary()


class DeadReference(NamedTuple):
    """A name that leads nowhere any more, and where it is written."""

    holder: Stored
    path: str
    line: int
    name: str
    commit: str
    """The commit that removed the named thing. It is empty while the removal is uncommitted."""
    cause: Cause


class _PlacedMention(NamedTuple):
    """A mention, with its line counted in its file."""

    holder: Stored
    path: str
    mention: Mention


class DeadReferences:
    """The search for dead references, within one read."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._removals: dict[Path, Removals] = _REMOVALS.setdefault(graph, {})
        self._lines: dict[Path, list[str]] = {}

    @property
    def unexplained(self) -> bool:
        """Return whether something is missing that more history might account for."""
        return any(each.unexplained for each in self._removals.values())

    def everywhere(self, confirmations: Confirmations) -> list[DeadReference]:
        """Return every dead reference that no confirmation has waived, in the order of their files and lines."""
        graph = self._graph
        pages = graph.pages_of_kind(Kind.DECISION, Kind.NOTE, *kinds_with(RULE), origin="document")
        written = (each for page in pages for each in page)
        return self._unwaived([*written, *graph.get(exports_in(graph)).values()], confirmations)

    def mark(self, items: Sequence[Item], confirmations: Confirmations) -> list[Item]:
        """Return the items, each stale if it or the record that it is a part of names what is gone."""
        graph, holders = self._graph, [Marks.of(each).decision or each.id for each in items]
        written = (each for each in graph.get(holders).values() if each.node.kind == Kind.DECISION or each.node.tier)
        causes = defaultdict(list)
        for dead in self._unwaived([each for each in written if self._is_in_a_file(each)], confirmations):
            causes[dead.holder.id].append(dead.cause.text)

        def marked(item: Item, own: list[str]) -> Item:
            cause = "; ".join(filter(None, (Marks.of(item).cause, *own)))
            return replace(item, stale=True, details=item.details | {"cause": cause}) if own else item

        return [marked(item, causes[holder]) for item, holder in zip(items, holders, strict=True)]

    def _is_in_a_file(self, stored: Stored) -> bool:
        return stored.node.origin == "document" or stored.id in exports_in(self._graph)

    def _unwaived(self, holders: Iterable[Stored], confirmations: Confirmations) -> list[DeadReference]:
        found = self.within(holders)
        claims = self._graph.linked({each.holder.id for each in found}, "in", "confirms")

        def is_waived(dead: DeadReference) -> bool:
            own = (ReasoningData.of(each).waives for each in claims.get(dead.holder.id, ()))
            shared = (each.waives for each in confirmations.of(dead.holder))
            return any(dead.cause.shared in each for each in (*own, *shared))

        return sorted((each for each in found if not is_waived(each)), key=lambda each: (each.path, each.line))

    def within(self, holders: Iterable[Stored]) -> list[DeadReference]:
        by_root: dict[Path, list[_PlacedMention]] = defaultdict(list)
        listed = [each for each in holders if not is_unclaimed(each.node)]
        for holder, item in zip(listed, unmarked_items(self._graph, listed), strict=True):
            path = exports_in(self._graph).get(holder.id, holder).node.path
            root = self._graph.view.roots[holder.scope] if item.namespace.project else None
            in_force = item.status in _IN_FORCE or (item.kind != Kind.DECISION and item.status == "active")
            is_own = path and stays_inside(path) and (item.kind != Kind.DECISION or not noise_of_path(path))
            if in_force and path and is_own and root and folder_at(root).is_repository:
                by_root[root] += self._named_by(holder, root, path)
        found = (each for root, named in by_root.items() for each in self._dead(root, named))
        return list({(each.holder.id, each.cause.shared): each for each in reversed(list(found))}.values())[::-1]

    def _named_by(self, holder: Stored, root: Path, path: str) -> Iterator[_PlacedMention]:
        """Yield what a rule or record names. Its file has the last word, so that mending it needs no `ingest`."""
        node, lines = holder.node, self._lines_of(root, path)
        if node.kind == Kind.NOTE:
            for each in named_by_note(node):
                if any(each.name in line for line in lines[(node.start_line or 1) - 1 :]):
                    yield _PlacedMention(holder, path, each._replace(line=node.start_line or 1))
            return
        if node.memory != "reasoning":
            parts = [
                (
                    node.text,
                    f"{(node.title or '').rpartition(' › ')[2]} {PersonaData.of(node).lead}",
                    node.start_line or 1,
                )
            ]
        else:
            sections = read_document("\n".join(lines)).sections if node.kind == Kind.DECISION else ()
            parts = [
                (each.text, " ".join(each.headings[1:]), each.start_line)
                for each in sections
                if not _NOT_THE_PRESENT.search(" ".join(each.headings[1:])) and self._owns_line(holder, each.start_line)
            ]
        for text, heading, start in parts:
            for each in mentions(text, heading):
                written = text.split("\n")[each.line].strip()
                at = [number for number, line in enumerate(lines, 1) if each.name in line and written in line]
                if at:
                    yield _PlacedMention(
                        holder, path, each._replace(line=min(at, key=lambda one: abs(one - start - each.line)))
                    )

    def _owns_line(self, decision: Stored, line: int) -> bool:
        """Return whether a line is this decision's. In a log of many, each has only its stored passages."""
        key = DeadReferences, decision.node.source
        if key not in self._graph.cache:
            self._graph.cache[key] = self._graph.from_sources([key[1]]) if key[1] else []
        beside: list[Stored] = self._graph.cache[key]
        if sum(each.node.kind == Kind.DECISION for each in beside) <= 1:
            return True
        own = (each.node for each in beside if decision.id in (each.id, each.node.within))
        return any((each.start_line or 0) <= line <= (each.end_line or 0) for each in own)

    def _lines_of(self, root: Path, path: str) -> list[str]:
        if (file := root / path) not in self._lines:
            self._lines[file] = []
            with suppress(ReadError, OSError, RuntimeError):
                self._lines[file] = as_markdown(path, checkout_files.text_of(root, path)).split("\n")
        return self._lines[file]

    def _dead(self, root: Path, named: list[_PlacedMention]) -> Iterator[DeadReference]:
        removals = self._removals.setdefault(root, Removals(root))
        places = [_missing_paths(root, each) for each in named]
        files = removals.of_files({each for found in places for each in found})
        commands = {each.mention[:2] for each in named if each.mention.kind != "file"}
        gone = {each: removals.of_command(*each) for each in sorted(commands)}
        for (holder, path, mention), missing in zip(named, places, strict=True):
            removal = gone.get(mention[:2]) or next((files[each] for each in missing if each in files), None)
            if removal is None:
                continue
            # Paths are often written from a package's folder, or by their last part alone.
            name = posixpath.normpath(mention.name)
            is_exact = removal.new_name and ("/" in name or mention.name.startswith("./"))
            if removal.is_folder and "/" not in mention.name:
                continue  # A name such as `Shop.Web` outlives its folder.
            if mention.kind != "file" or is_exact or not removals.has_ending(name):
                yield DeadReference(holder, path, mention.line, mention.name, removal.commit, _cause(mention, removal))


def _missing_paths(root: Path, named: _PlacedMention) -> list[str]:
    """Return every path that a mention can mean, or none if one of them exists."""
    if named.mention.kind != "file":
        return []
    folders = (posixpath.dirname(named.path), PersonaData.of(named.holder).folder, "")
    places = places_for(named.mention.name, folders)
    return [] if any(checkout_files.exists(root, each) for each in places) else places


def _cause(mention: Mention, removal: Removal) -> Cause:
    name = mention.name if mention.kind == "file" else f"the {mention.kind} {mention.name}"
    fate = f"renamed to {removal.new_name}" if removal.new_name else "removed"
    when = f"in commit {removal.commit[:10]}" if removal.commit else "in the working tree"
    signature = NAMES + name
    return Cause(signature, f"it names {name}, which was {fate} {when}", (), signature)

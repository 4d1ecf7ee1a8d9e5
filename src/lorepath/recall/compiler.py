"""The compiler, which turns a selection into a package whose whole rendered text is within the budget.

The best match gets the room that it needs. The rest is given in three rounds: each section's own share, then
whatever is left by rank, and last more text for the items that were clipped.
"""

from collections import Counter
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import PersonaData, ReasoningData
from lorepath.core.model.ids import make_id
from lorepath.core.model.items import Item, MemoryNamespace, extend
from lorepath.core.model.kinds import Kind
from lorepath.core.model.packages import ContextPackage, ContextPackageItem, RetrievalRecipe
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.excerpts import ELLIPSIS, one_line
from lorepath.core.text.prompts import form_of
from lorepath.core.text.tokens import TokenCounter
from lorepath.memories.reasoning.results import Decision
from lorepath.recall import renderer
from lorepath.recall.selection import Candidate, Selection
from lorepath.search import tuning


class _Offer(Enum):
    """The result of offering a candidate room."""

    ADDED = auto()
    NOT_NEEDED = auto()
    NO_ROOM = auto()


class _Entry(NamedTuple):
    """A candidate as it is rendered, with its cost and the room that it was allowed."""

    candidate: Candidate
    body: str
    text: str
    tokens: int
    allowance: int

    @property
    def clipped(self) -> bool:
        return ELLIPSIS in self.body and self.body != self.candidate.item.text


class _Packer:
    """A packer fills one package's budget from a selection."""

    def __init__(self, selection: Selection, recipe: RetrievalRecipe, count: TokenCounter) -> None:
        self.selection, self.recipe, self.count = selection, recipe, count
        self.entries: dict[str, _Entry] = {}
        self.duplicates: set[str] = set()
        self.ranked = sorted(selection.candidates, key=lambda each: -each.rank)
        # The reasons for the best decision are worth more than one further match, so it starts with more room.
        self._best_decision = next((each for each in self.ranked if isinstance(each.item, Decision)), None)
        # A file's rank is on another scale, as is that of what a cue brought up.
        matches = (each for each in self.ranked if each.item.score and each.item.kind != Kind.ARTIFACT)
        self._best = None if selection.as_notes or selection.first else next(matches, None)
        self._said = Repeats()
        self._spelt_out_by: dict[str | None, str] = {}
        """This holds the id of the first entry with each long path and of each thread, which alone spells it out."""
        worst = selection.omitted + Counter(budget=99, max_items=99, duplicate=99)
        self.room = recipe.max_tokens - count(self._document({}, worst))
        usual = recipe.max_tokens // tuning.FIRST_ROOM_PARTS
        self._first_room = min(max(usual, tuning.FIRST_ROOM_MIN), tuning.FIRST_ROOM_MAX)

    def pack(self) -> None:
        whole = self.room
        for first in (each for each in self.ranked if each.item.id == self.selection.first):
            self._add(first, self.room // 4, squeeze=True)
        if self._best:
            size = max(self._best.size, tuning.WHOLE_TOKENS / self._first_room)
            self._add(self._best._replace(size=size), self.room, squeeze=True)
        for section, share in self.selection.shares.items():
            self._fill(section, int(whole * share), max(1, int(self.recipe.max_items * share)))
        for candidate in self.ranked:
            if self.room < 2 * tuning.LEAST_ROOM:
                break
            self._add(candidate, self.room, squeeze=True)
        if self.selection.grows:
            self._grow()
        # A thread was paid for by its best entry, and is named by the one that is read first.
        read = [each.candidate.item for each in self.arranged()]
        naming = {each.namespace.thread: each.id for each in reversed(read) if each.namespace.thread}
        renamed = {thread for thread, key in naming.items() if self._spelt_out_by[thread] != key}
        self._spelt_out_by.update(naming.items())
        for key, each in self.entries.items():
            if self.selection.first or each.candidate.item.namespace.thread in renamed:
                self.entries[key] = self._entry(each.candidate, each.allowance, each.body)

    def _fill(self, section: str, tokens: int, slots: int) -> None:
        """Give a section's share of the budget to its best candidates.

        For a question, what is far below the best match waits for its turn by rank, unless it leads its section and
        is no found decision.
        """
        reserved = max(self.room - tokens, 0)
        near = tuning.NEAR_THE_BEST * self._best.rank if self._best and form_of(self.recipe.query) == "question" else 0
        for place, candidate in enumerate(each for each in self.ranked if each.section == section):
            if candidate.rank < near and (place or ReasoningData.of(candidate.item).found):
                continue
            offer = self._add(candidate, self.room - reserved, squeeze=False)
            if offer is _Offer.ADDED:
                slots -= 1
            if offer is _Offer.NO_ROOM or slots == 0:
                return

    def _add(self, candidate: Candidate, room: int, *, squeeze: bool) -> _Offer:
        item = candidate.item
        if item.id in self.entries or item.id in self.duplicates:
            return _Offer.NOT_NEEDED
        if len(self.entries) >= self.recipe.max_items:
            return _Offer.NO_ROOM
        wording = f"{PersonaData.of(item).lead} {item.text}"
        if not candidate.unique and self._said.has(wording):
            self.duplicates.add(item.id)
            return _Offer.NOT_NEEDED
        opening = not self.selection.as_notes and all(
            each.candidate.section != candidate.section for each in self.entries.values()
        )
        heading = self.count(renderer.section_heading(candidate.section)) if opening else 0
        room = self._within_cap(item.memory, room) - heading
        entry = self._entry(candidate, int(self._first_room * candidate.size))
        if candidate is self._best_decision and entry.clipped and self.selection.first is None:
            fuller = self._fitted(self._entry(candidate, tuning.BEST_DECISION_SIZE * entry.allowance), room)
            entry = fuller if fuller and fuller.tokens > entry.tokens else entry
        if squeeze and entry.tokens > room:
            entry = self._fitted(entry, room) or entry
        if entry.tokens > room:
            return _Offer.NO_ROOM
        self.entries[item.id] = entry
        self.room -= entry.tokens + heading
        self._said.add(entry.body if candidate.body else wording)
        if renderer.has_long_path(item):
            self._spelt_out_by.setdefault(item.source.path, item.id)
        if item.namespace.thread:
            self._spelt_out_by.setdefault(item.namespace.thread, item.id)
        return _Offer.ADDED

    def _within_cap(self, memory: str, room: int) -> int:
        if memory not in self.selection.caps:
            return room
        used = sum(each.tokens for each in self.entries.values() if each.candidate.item.memory == memory)
        return min(room, self.selection.caps[memory] - used)

    def _entry(self, candidate: Candidate, allowance: int, body: str = "") -> _Entry:
        item, body = candidate.item, body or self.selection.body_of(candidate, allowance, self.count)
        # A lesson may cite the thread's file too, and stands above the entry that names it.
        follows_first = (
            self.selection.first in self.entries and item.id != self.selection.first and item.namespace.thread
        )
        text = renderer.entry(
            item,
            body,
            with_project=self.recipe.all_projects,
            with_thread=not self.selection.as_notes
            and self._spelt_out_by.get(item.namespace.thread, item.id) == item.id,
            known_path=self.selection.common_path if follows_first else None,
            shorten=self.selection.as_notes or self._spelt_out_by.get(item.source.path, item.id) != item.id,
        )
        return _Entry(candidate, body, text, self.count(text), allowance)

    def _fitted(self, entry: _Entry, room: int) -> _Entry | None:
        while entry.tokens > room:
            allowance = min(entry.allowance, self.count(entry.body)) - (entry.tokens - room) - 1
            if allowance < tuning.LEAST_ROOM:
                return None
            entry = self._entry(entry.candidate, allowance)
        return entry

    def _grow(self) -> None:
        clipped = sorted((each for each in self.entries.values() if each.clipped), key=lambda e: -e.candidate.rank)
        for waiting, entry in zip(range(len(clipped), 0, -1), clipped, strict=True):
            extra = min(self.room, 2 * self.room // (waiting + 1) + tuning.LEAST_ROOM)
            if extra >= tuning.LEAST_ROOM and entry.candidate.item.memory not in self.selection.caps:
                larger = self._fitted(self._entry(entry.candidate, entry.allowance + extra), entry.tokens + extra)
                if larger and larger.tokens > entry.tokens:
                    self.entries[entry.candidate.item.id] = larger
                    self.room -= larger.tokens - entry.tokens

    def omitted(self) -> dict[str, int]:
        left = len({each.item.id for each in self.ranked}) - len(self.entries) - len(self.duplicates)
        limit = "max_items" if len(self.entries) >= self.recipe.max_items else "budget"
        counts = self.selection.omitted + Counter(
            {limit: left + self.selection.beyond, "duplicate": len(self.duplicates)}
        )
        return dict(sorted(counts.items()))

    def arranged(self) -> list[_Entry]:
        sections = list(self.selection.shares)
        return sorted(
            self.entries.values(),
            key=lambda each: (
                sections.index(each.candidate.section),
                each.candidate.order,
                -each.candidate.rank,
            ),
        )

    def text(self) -> str:
        omitted = self.omitted()
        if not self.entries and (self.selection.as_notes or "budget" not in omitted):
            return ""
        sections: dict[str, list[str]] = {}
        for each in self.arranged():
            sections.setdefault(each.candidate.section, []).append(each.text)
        return self._document(sections, omitted)

    def _document(self, sections: Mapping[str, list[str]], omitted: Mapping[str, int]) -> str:
        if self.selection.as_notes:
            return renderer.notes([entry for entries in sections.values() for entry in entries], self.selection.notice)
        return renderer.document(sections, omitted, self.selection.unmatched, self.selection.notice)


class Compiled(NamedTuple):
    """A package, with what saving it needs."""

    package: ContextPackage
    rendered: list[str]
    sources: list[list[str]]
    """These hold each item's part of the text, and the ids of the nodes that the part shows."""


def compile_package(
    selection: Selection, recipe: RetrievalRecipe, namespace: MemoryNamespace, count: TokenCounter
) -> Compiled:
    packer = _Packer(selection, recipe, count)
    packer.pack()
    # A caller's counter need not give the whole as the sum of its parts, so the whole has the last word.
    while (tokens := count(text := packer.text())) > recipe.max_tokens and packer.entries:
        del packer.entries[min(reversed(packer.entries), key=lambda each: packer.entries[each].candidate.rank)]
    if tokens > recipe.max_tokens or not text:
        text, tokens = "", 0
    entries = packer.arranged()
    items = tuple(
        extend(
            each.candidate.item,
            ContextPackageItem,
            text=each.body,
            section=each.candidate.section,
            reason=each.candidate.reason,
            tokens=each.tokens,
            clipped=each.clipped,
        )
        for each in entries
    )
    package = assemble(
        make_id(namespace.project, recipe, text), text, tokens, items, packer.omitted(), recipe, namespace
    )
    package = replace(package, unmatched=selection.unmatched)
    return Compiled(package, [each.text for each in entries], [_shown_by(each.candidate.item) for each in entries])


def subject_of(recipe: RetrievalRecipe) -> str:
    return one_line(recipe.query, 80) or recipe.start or recipe.thread or "the project"


def assemble(
    package_id: str,
    text: str,
    tokens: int,
    items: tuple[ContextPackageItem, ...],
    omitted: dict[str, int],
    recipe: RetrievalRecipe,
    namespace: MemoryNamespace,
) -> ContextPackage:
    counts = ", ".join(f"{name.lower()} {count}" for name, count in Counter(each.section for each in items).items())
    return ContextPackage(
        id=package_id,
        text=text,
        tokens=tokens,
        items=items,
        omitted=omitted,
        recipe=recipe,
        namespace=namespace,
        summary=f"For {subject_of(recipe)}: {counts or 'nothing'}",
        labels=tuple(sorted({label for each in items for label in each.labels})),
    )


def _shown_by(item: Item) -> list[str]:
    if not isinstance(item, Decision):
        return [item.id]
    return [item.id, *(each.id for each in item.parts() if each.kind != Kind.EVIDENCE and each.memory == "reasoning")]

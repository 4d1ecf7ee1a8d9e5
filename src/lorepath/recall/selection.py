"""The candidates that a recipe found, before any budget is applied."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from msgspec import structs

from lorepath.core.model.data import PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.notes import NoteData
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.core.text import prompts
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.excerpts import excerpt, from_best_match, one_line
from lorepath.core.text.tokens import TokenCounter
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.reasoning.summaries import summarize
from lorepath.search import tuning
from lorepath.search.wordings import Reworded
from lorepath.store.graph import Graph

Body = Callable[[int, TokenCounter], str]
"""A body gives an item's text within so many tokens."""


class Candidate(NamedTuple):
    """An item that a package may hold."""

    item: Item
    section: str
    reason: str
    rank: float
    """A candidate of higher rank is given room sooner."""
    order: Any = 0
    """This orders the candidates of a section, and rank breaks its ties."""
    body: Body | None = None
    size: float = 1.0
    """The candidate first gets this multiple of the usual room."""
    unique: bool = False
    """A unique candidate stays even if another item says the same, as a repeated "yes" in a thread must."""


@dataclass
class Selection:
    """The candidates for a package, with what is known of those that were passed over."""

    shares: Mapping[str, float]
    """These are the sections in order, each with the part of the budget that it can count on."""
    candidates: list[Candidate] = field(default_factory=list)
    weights: Mapping[str, float] = field(default_factory=dict)
    """Long items are clipped around these terms of the query."""
    omitted: Counter[str] = field(default_factory=Counter)
    beyond: int = 0
    """This many good matches were not fetched, because far fewer could fit."""

    unmatched: tuple[str, ...] = ()
    """Nothing remembered speaks of these telling words of the query."""
    notice: str = ""
    """This line of Lorepath's own follows the items if there are any."""

    as_notes: bool = False
    """If this is set, the items stand under one line, with no sections and no count of what was left out."""
    grows: bool = True
    """If this is set, room that is left over goes to the items that were clipped."""
    caps: Mapping[str, int] = field(default_factory=dict)
    """Each memory may take at most this many tokens."""
    common_path: str | None = None
    first: str | None = None
    """Most items come from the file `common_path`, which only the item with the id `first` spells out."""

    @classmethod
    def joined(cls, parts: Sequence["Selection"]) -> "Selection":
        whole = replace(
            parts[0],
            shares={name: share / len(parts) for part in parts for name, share in part.shares.items()},
        )
        for part in parts[1:]:
            whole.candidates += part.candidates
            whole.omitted += part.omitted
            whole.beyond += part.beyond
            whole.unmatched += part.unmatched
            whole.weights = part.weights or whole.weights
        return whole

    def body_of(self, candidate: Candidate, max_tokens: int, count: TokenCounter) -> str:
        item = candidate.item
        if candidate.body:
            return candidate.body(max_tokens, count)
        if isinstance(item, Decision):
            return summarize(self._context_from_match(item), max_tokens, count, heading=False)
        data = PersonaData.of(item)
        before, after = f"{data.lead}\n" if data.lead else "", ""
        if data.corrected:
            after = f"\n(in reply to: {one_line(data.corrected, 120)})"
        elif item.kind == Kind.ALTERNATIVE and data.reason:
            after = f"\nRejected: {one_line(data.reason, 300)}"
        elif item.kind == Kind.NOTE and item.quote and item.quote not in item.text:
            speaker = NoteData.of(item).quoted_from
            return excerpt(
                f'{item.text}\n({speaker and f"{speaker}: "}"{one_line(item.quote, 400)}")', {}, max_tokens, count
            )
        elif item.quote and item.kind != Kind.NOTE and item.quote != item.text:
            after = f'\n(in their words: "{one_line(item.quote, 200)}")'
        extra = count(before + after) if before or after else 0
        if extra > max_tokens / 2:
            return excerpt(item.text, self.weights, max_tokens, count)
        return before + excerpt(item.text, self.weights, max_tokens - extra, count) + after

    def _context_from_match(self, decision: Decision) -> Decision:
        """Return the decision with its context starting at the best match, since a summary keeps only the start."""
        if not self.weights or decision.reason or not decision.question:
            return decision
        context = from_best_match(decision.question.text, self.weights)
        return structs.replace(decision, question=structs.replace(decision.question, text=context))


class Request:
    """One query, while its package is being gathered. It is `unasked` when it is a prompt that a hook overheard."""

    def __init__(self, graph: Graph, recipe: RetrievalRecipe, now: int, *, unasked: bool) -> None:
        self.graph, self.recipe, self.unasked = graph, recipe, unasked
        self.memories: Sequence[str] = recipe.memories or MEMORIES
        self.text = prompts.request_in(recipe.query)
        self.terms = set(prompts.subject_terms(self.text))
        self.form = prompts.form_of(self.text)
        self.thresholds = (tuning.UNASKED if unasked else tuning.ASKED)[self.form]
        self.ranking = Reworded(graph, self.text, recipe.terms, self.memories, tuning.FOR_PACKAGES, now)
        self.said = Repeats()
        """This holds the texts that the package has so far."""
        self.best_commit = 0.0
        """This is the score of the best commit that the package has so far."""

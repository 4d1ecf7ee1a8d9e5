"""The final ordering of the best hits, which reads their text to reward phrases and to put what is current first."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text.analysis import content_terms, stem
from lorepath.core.text.english import CHANGE_WORDS
from lorepath.search.tuning import RESTATES
from lorepath.store.graph import Graph
from lorepath.store.index_entries import passage_of
from lorepath.store.items import successors

_JUST_ABOVE = 1e-5
_PHRASE_CHARS, _READ_FOR_PHRASES = 4000, 16
_STATEMENT_CHARS = 200
_COMPARED = 40
_LIFTS_AT_MOST = 20_000


class Hit(NamedTuple):
    """A match, with its score and the parts of that score."""

    stored: Stored
    score: float
    parts: dict[str, float]
    passage: int = 0
    """This is the number of the passage that matched, or 0 for the whole node."""
    place: int = 0
    """This is the passage's place in the corpus."""

    @property
    def matches_itself(self) -> bool:
        """A hit that does not match by itself only stands next to a match."""
        return "words" in self.parts or "meaning" in self.parts

    @property
    def coverage(self) -> float:
        """The passage and the one before it have this share of the query, by words or by meaning."""
        return max(self.parts.get("together", 0), self.parts.get("meaning", 0))

    @property
    def text(self) -> str:
        """The text is that of the passage that matched."""
        return passage_of(self.stored.node, self.passage)


def ranked(hits: Collection[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.stored.recency))


def with_phrases(hits: list[Hit], query: str, asked: Collection[str], weight: float) -> list[Hit]:
    pairs = set(pairwise(term for term in content_terms(query[:_PHRASE_CHARS]) if term in asked))
    if not (pairs and weight):
        return hits
    scored = []
    for hit in hits[:_READ_FOR_PHRASES]:
        said = content_terms(f"{hit.stored.node.title or ''} {hit.text[:_PHRASE_CHARS]}")
        if found := min(2, len(pairs.intersection(pairwise(said)))):
            hit = hit._replace(score=round(hit.score * (1 + weight * found), 6), parts={**hit.parts, "phrases": found})
        scored.append(hit)
    return ranked([*scored, *hits[_READ_FOR_PHRASES:]])


def current_first(
    graph: Graph,
    hits: list[Hit],
    asked: Collection[str],
    matches: Callable[[Sequence[str]], list[Hit]],
    overtaking: float,
) -> list[Hit]:
    """Lift each hit's successors to just above it, if they match too. `matches` gives the hits for some ids."""
    by_id = {hit.stored.id: hit for hit in hits}
    replaced_by = _restatements(hits[:_COMPARED], asked)
    frontier, asked_about = list(by_id), set(by_id)
    while frontier:
        found = successors(graph, frontier)
        for old, newer in found.items():
            replaced_by.setdefault(old, []).extend(each.id for each in newer)
        frontier = list({each.id for newer in found.values() for each in newer} - asked_about)
        asked_about.update(frontier)
        by_id |= {hit.stored.id: hit for hit in ranked(matches(frontier))[::-1]} if frontier else {}
    if not replaced_by:
        return hits
    floors = {each: hit.score for each, hit in by_id.items()}
    pending = sorted(replaced_by.keys() & floors.keys())
    for old in islice(pending, _LIFTS_AT_MOST):  # It grows as it goes, along each chain of successors.
        for new in replaced_by.get(old, ()):
            if overtaking * floors[old] <= floors.get(new, 0) <= floors[old]:
                floors[new] = floors[old] + _JUST_ABOVE
                pending.append(new)
    return ranked([hit._replace(score=round(floors[each], 6)) for each, hit in by_id.items()])


def _restatements(hits: Sequence[Hit], asked: Collection[str]) -> dict[str, list[str]]:
    """Return, for each short fact or prompt, the later ones that say it again differently and so replace it.

    With a word of change, such as "now", it is enough to repeat most of its words, or to match the query as fully.
    """
    statements = sorted((hit.stored for hit in hits if _is_statement(hit.stored)), key=_when)
    said = [(each, set(content_terms(each.node.text))) for each in statements]
    found: dict[str, list[str]] = {}
    for (old, was), (new, now) in combinations(said, 2):
        if len(was & now) >= 2 and was != now and old.node.speaker == new.node.speaker:
            overlap = len(was & now) / len(was)
            answers_too = now.issuperset(was.intersection(asked))
            if _change_terms().isdisjoint(now - was):
                restates = answers_too and overlap >= RESTATES and old.node.occurred_at != new.node.occurred_at
            else:
                restates = answers_too or overlap > RESTATES
            if restates:
                found.setdefault(old.id, []).append(new.id)
    return found


def _is_statement(stored: Stored) -> bool:
    node = stored.node
    stated = node.kind in (Kind.FACT, Kind.CORRECTION) or (node.kind == Kind.TURN and node.origin == "human")
    return stated and (stored.step or 0) >= 0 and len(node.text) <= _STATEMENT_CHARS


def _when(stored: Stored) -> tuple[int, int]:
    return stored.node.occurred_at or 0, stored.seq


@cache
def _change_terms() -> frozenset[str]:
    return frozenset(map(stem, CHANGE_WORDS))

"""What the index is to hold of a node. It follows from the node alone, so it can be worked out before a write."""

from functools import cache

from msgspec import Struct

from lorepath.core.model.data import PersonaData
from lorepath.core.model.kinds import LONG, UNSEARCHED, Kind, has_trait
from lorepath.core.model.nodes import Node
from lorepath.core.text.analysis import stem, term_counts
from lorepath.core.text.english import TIME_WORDS
from lorepath.core.text.passages import passages, spans


class Counted(Struct, array_like=True, gc=False):
    """The terms of one passage, and for a turn what ranking asks about it."""

    counts: dict[str, int]
    asks: bool = False
    tells_time: bool = False


def searchable_texts(node: Node) -> list[str]:
    """Return the texts that find a node, one for each passage. A node that is not searched has none."""
    data = PersonaData.of(node)
    if node.implied or has_trait(node.kind, UNSEARCHED) or data.repeats or not (node.text or node.title):
        return []
    if node.tier and node.reviewed:  # An observation that was turned down, or approved as something else.
        return []
    title, quote = (None if each == node.text else each for each in (node.title, node.quote))
    before, after = (title, data.lead), (data.reason, quote, *node.keywords)
    if not (any(before) or any(after)):
        return passages_of(node)
    return ["\n".join(filter(None, (*before, text, *after))) for text in passages_of(node)]


def passages_of(node: Node) -> list[str]:
    return passages(node.text) if has_trait(node.kind, LONG) else [node.text]


def passage_of(node: Node, number: int) -> str:
    """Return one passage, counted from 1, or the whole text if there is no such passage."""
    cuts = spans(node.text) if number and has_trait(node.kind, LONG) else []
    return node.text[slice(*cuts[number - 1])] if 0 < number <= len(cuts) else node.text


def counted_passages(node: Node) -> list[Counted]:
    if node.kind != Kind.TURN:
        return [Counted(term_counts(text)) for text in searchable_texts(node)]
    return list(map(_of_a_turn, searchable_texts(node)))


def _of_a_turn(text: str) -> Counted:
    counts = term_counts(text)
    return Counted(counts, "?" in text or "？" in text, not _time_terms().isdisjoint(counts))


@cache
def _time_terms() -> frozenset[str]:
    return frozenset(map(stem, TIME_WORDS))

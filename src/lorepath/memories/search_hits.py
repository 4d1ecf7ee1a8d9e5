"""This module answers `search` with ranked items, and puts whatever is current ahead of what it replaced."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from lorepath.core.arguments import at_least_one, many, one_of
from lorepath.core.model.items import Item
from lorepath.core.model.packages import Withheld
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.core.text.analysis import plain_words, terms
from lorepath.memories.items import to_items
from lorepath.search.corpus import Mask
from lorepath.search.ranker import Hit, Ranking
from lorepath.search.relevance import records_first
from lorepath.search.wordings import Reworded
from lorepath.store.graph import Graph
from lorepath.store.index_entries import searchable_texts

_QUOTED = re.compile(r'(?<![^\s(])["“„«]([^"“”„«»]+)["”“»](?!\w)')
_GROWTH = 8


def phrases_in(query: str) -> list[list[str]]:
    """Return the words of each quoted phrase. A question has none, since it quotes loosely, as prose does."""
    return [] if query.rstrip().endswith("?") else list(filter(None, map(plain_words, _QUOTED.findall(query))))


def top_with_phrases(graph: Graph, ranking: Ranking, phrases: list[list[str]], k: int) -> list[Hit]:
    """Return the best hits that have the phrases. The index finds the words, and the text confirms their order."""
    among, wanted = _with_all_words(graph, ranking, [word for each in phrases for word in each]), k
    spaced = [f" {' '.join(each)} " for each in phrases]
    while True:
        candidates = ranking.top(wanted, among=among)
        hits = [hit for hit in candidates if _has_phrases(hit, spaced)]
        if len(hits) >= k or len(candidates) < wanted:
            return hits[:k]
        wanted *= _GROWTH


def _with_all_words(graph: Graph, ranking: Ranking, words: list[str]) -> Mask:
    """Mark every passage of the nodes that have all the words, since a phrase may span two passages."""
    corpus, wanted = ranking.corpus, list({term for word in words for term in terms(word)[-1:]})
    postings, nodes = corpus.postings(graph, wanted), corpus.column("seq", np.arange(corpus.size))
    among = np.full(corpus.size, len(postings) == len(wanted))
    for places, _ in postings.values():
        among &= np.isin(nodes, nodes[places])
    return among


def _has_phrases(hit: Hit, phrases: list[str]) -> bool:
    node = hit.stored.node
    texts = [f" {' '.join(plain_words(text))} " for text in (node.text, *searchable_texts(node)[:1])]
    return all(any(phrase in text for text in texts) for phrase in phrases)


def memories_named(names: str | Sequence[str] | None) -> tuple[str, ...]:
    wanted = {one_of("memory", "persona" if each == "identity" else each, MEMORIES) for each in many(names)}
    return tuple(each for each in MEMORIES if not wanted or each in wanted)


def ranked_items(graph: Graph, hits: Sequence[Hit], *, explain: bool = False) -> list[Item]:
    items = to_items(graph, [hit.stored for hit in hits])
    return [
        replace(item, score=hit.score, explanation=hit.parts if explain else None)
        for item, hit in zip(items, hits, strict=True)
    ]


def search(
    graph: Graph,
    query: str,
    k: int,
    memories: Sequence[str],
    now: int,
    *,
    wordings: Sequence[str] = (),
    explain: bool = False,
) -> list[Item]:
    ranking, phrases, k = Reworded(graph, query, wordings, memories, now=now), phrases_in(query), at_least_one("k", k)
    hits = top_with_phrases(graph, ranking, phrases, k) if phrases else ranking.top(k)
    return _with_threads(graph, ranked_items(graph, records_first(hits), explain=explain))


def _with_threads(graph: Graph, items: list[Item]) -> list[Item]:
    """Give each item that was drawn from a transcript the thread of the event that it cites."""
    grounds = graph.linked([each.id for each in items if not each.namespace.thread], "out", "derived_from")

    def with_thread(item: Item) -> Item:
        cited = (each.node.thread for each in grounds.get(item.id, ()) if each.node.path == item.source.path)
        thread = next(filter(None, cited), None)
        return replace(item, namespace=replace(item.namespace, thread=thread)) if thread else item

    return list(map(with_thread, items))


def withheld_from(
    graph: Graph, query: str, memories: Sequence[str], k: int, wordings: Sequence[str] = ()
) -> list[Withheld]:
    """Return the matches that policy keeps back, each with the reason and nothing of its text."""
    if graph.view.gate is None:
        return []
    ranking = Reworded(graph, query, wordings, memories)
    nodes = sorted(
        graph.unchecked(ranking.corpus.column("seq", ranking.withheld()[-k:]).tolist()), key=lambda each: each.id
    )
    reasons = graph.view.gate.refusals(nodes)
    return [Withheld(each.id, each.node.memory, reason) for each, reason in zip(nodes, reasons, strict=True) if reason]

"""Exact phrases: the words that a search puts in quotes must stand so in a hit, in that order and in those forms."""

import re

import numpy as np

from lorepath.search.corpus import Mask
from lorepath.search.ranking import Hit, Ranking
from lorepath.store.graph import Graph
from lorepath.store.searchable import searchable_texts
from lorepath.text.analysis import plain_words, terms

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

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
    """The words of each. A question quotes as prose does, often loosely, and so has none."""
    return [] if query.rstrip().endswith("?") else list(filter(None, map(plain_words, _QUOTED.findall(query))))


def top_with_phrases(graph: Graph, ranking: Ranking, phrases: list[list[str]], k: int) -> list[Hit]:
    """The index knows which nodes have the words, and only their text can tell the order."""
    among, wanted = _having_all(graph, ranking, [word for each in phrases for word in each]), k
    spaced = [f" {' '.join(each)} " for each in phrases]
    while True:
        candidates = ranking.top(wanted, among=among)
        hits = [hit for hit in candidates if _says(hit, spaced)]
        if len(hits) >= k or len(candidates) < wanted:
            return hits[:k]
        wanted *= _GROWTH


def _having_all(graph: Graph, ranking: Ranking, words: list[str]) -> Mask:
    """Every passage of the nodes that have each word, since a phrase may run from one passage into the next."""
    corpus, wanted = ranking.corpus, list({term for word in words for term in terms(word)[-1:]})
    postings, nodes = corpus.postings(graph, wanted), corpus.column("seq", np.arange(corpus.size))
    among = np.full(corpus.size, len(postings) == len(wanted))
    for places, _ in postings.values():
        among &= np.isin(nodes, nodes[places])
    return among


def _says(hit: Hit, phrases: list[str]) -> bool:
    node = hit.stored.node
    texts = [f" {' '.join(plain_words(text))} " for text in (node.text, *searchable_texts(node)[:1])]
    return all(any(phrase in text for text in texts) for phrase in phrases)

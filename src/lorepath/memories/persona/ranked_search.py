"""This module ranks observations for `persona search`: BM25 and any embeddings, times the weight of the tier."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.vocabulary import TIER_WEIGHTS
from lorepath.core.text.analysis import query_terms
from lorepath.search import bm25, tuning
from lorepath.search.corpus import Corpus, Mask, corpus_of
from lorepath.search.embedding_model import can_read
from lorepath.search.ranker import Hit
from lorepath.search.semantic import similarities
from lorepath.search.wordings import fused, trust_in_guesses, wordings_of
from lorepath.store.graph import Graph
from lorepath.store.index import FACET

_WEIGHTS = np.array([1.0, *TIER_WEIGHTS.values()])


class _Match(NamedTuple):
    """How well each observation matches one wording."""

    scores: NDArray[Any]
    parts: dict[str, NDArray[Any]]
    matching: Mask
    full_score: float
    """An observation of average length that has all of the wording scores about this."""


def _match(graph: Graph, corpus: Corpus, query: str) -> _Match:
    asked = list(query_terms(query))
    postings = corpus.postings(graph, asked)
    rarity = {term: bm25.idf(corpus.count, len(postings[term][0]) if term in postings else 1) for term in asked}
    lengths = bm25.relative_lengths(corpus.length.astype(np.float64), corpus.count)
    found = ((rarity[term], places, counts) for term, (places, counts) in postings.items())
    by_words = bm25.scores(found, lengths, tuning.PERSONA_K1, tuning.PERSONA_B)
    weight = _WEIGHTS[corpus.tier]
    parts = {"lexical": by_words * weight}
    scores, matching = parts["lexical"], by_words > 0
    full_score = sum(rarity.values()) or 1.0
    if (cosine := similarities(graph, corpus, query)) is not None:
        covered = by_words / full_score
        # What has no vector yet is taken to be as close in meaning as it is in words.
        cosine = np.where(np.isnan(cosine), tuning.PERSONA_FULL_COSINE * np.minimum(covered, 1), cosine)
        parts["semantic"] = cosine * weight
        by_chance = tuning.PERSONA_WORDS_BY_CHANCE if can_read(query) else 0
        scores = parts["semantic"] + weight * np.maximum(covered - by_chance, 0)
        matching, full_score = matching | (cosine > tuning.PERSONA_RELATED_COSINE), 1.0
    return _Match(scores, parts, matching, full_score)


def search(graph: Graph, query: str, k: int, facet: str | None, terms: Sequence[str] = ()) -> list[Hit]:
    """Return the `k` observations that match the query or its other wordings best, in one facet if that is given."""
    corpus = corpus_of(graph, ["persona"])
    if not corpus.count:
        return []
    scores, parts, matching, full_score = _match(graph, corpus, query)
    if guesses := [_match(graph, corpus, each) for each in wordings_of(terms)]:
        own = scores * matching
        trust = trust_in_guesses(own, float(own.max()) / full_score) * full_score
        scores = fused([own, *(trust * each.matching * each.scores / each.full_score for each in guesses)])
        parts, matching = parts | {"terms": scores - own}, scores > 0
    if facet:
        within = np.zeros(corpus.size, bool)
        for places, _ in corpus.postings(graph, [FACET + facet]).values():
            within[places] = True
        matching &= within
    places = np.flatnonzero(matching)
    # Rounding lets equal scores tie whatever order their terms were added in.
    best = places[corpus.best(places, scores[places].round(10), k)]
    seqs = corpus.column("seq", best).tolist()
    nodes = graph.at(seqs)
    return [
        Hit(nodes[seq], float(scores[place]), {name: float(values[place]) for name, values in parts.items()})
        for seq, place in zip(seqs, best.tolist(), strict=True)
        if seq in nodes
    ]

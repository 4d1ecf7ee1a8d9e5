"""This module ranks observations for `persona search`: BM25 and any embeddings, times the weight of the tier."""

import numpy as np

from lorepath.core.model.vocabulary import TIER_WEIGHTS
from lorepath.core.text.analysis import query_terms
from lorepath.search import bm25, tuning
from lorepath.search.corpus import corpus_of
from lorepath.search.embedding_model import can_read
from lorepath.search.ranker import Hit
from lorepath.search.semantic import similarities
from lorepath.store.graph import Graph
from lorepath.store.index import FACET

_WEIGHTS = np.array([1.0, *TIER_WEIGHTS.values()])


def search(graph: Graph, query: str, k: int, facet: str | None) -> list[Hit]:
    """Return the `k` observations that match best, in one facet if that is given."""
    corpus = corpus_of(graph, ["persona"])
    if not corpus.count:
        return []
    asked = list(query_terms(query))
    postings = corpus.postings(graph, asked)
    rarity = {term: bm25.idf(corpus.count, len(postings[term][0]) if term in postings else 1) for term in asked}
    lengths = bm25.relative_lengths(corpus.length.astype(np.float64), corpus.count)
    found = ((rarity[term], places, counts) for term, (places, counts) in postings.items())
    by_words = bm25.scores(found, lengths, tuning.PERSONA_K1, tuning.PERSONA_B)
    weight = _WEIGHTS[corpus.tier]
    parts = {"lexical": by_words * weight}
    scores, matching = parts["lexical"], by_words > 0
    if (cosine := similarities(graph, corpus, query)) is not None:
        covered = by_words / (sum(rarity.values()) or 1.0)
        # What has no vector yet is taken to be as close in meaning as it is in words.
        cosine = np.where(np.isnan(cosine), tuning.PERSONA_FULL_COSINE * np.minimum(covered, 1), cosine)
        parts["semantic"] = cosine * weight
        by_chance = tuning.PERSONA_WORDS_BY_CHANCE if can_read(query) else 0
        scores = parts["semantic"] + weight * np.maximum(covered - by_chance, 0)
        matching |= cosine > tuning.PERSONA_RELATED_COSINE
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

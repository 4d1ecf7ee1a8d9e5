"""`persona search`: plain BM25 over every observation, times the weight of its tier."""

import numpy as np

from lorepath.model.vocabulary import TIER_WEIGHTS
from lorepath.search.corpus import corpus_of
from lorepath.search.embedding import can_read
from lorepath.search.ranking import Hit, idf
from lorepath.search.semantic import similarities
from lorepath.store.graph import Graph
from lorepath.store.index import FACET
from lorepath.text.analysis import query_terms

K1, B = 1.5, 0.75
# With embeddings, words count only for what they cover of the question beyond this share. A paraphrase shares up to
# that much with some rule by chance. It was set on 104 questions, as docs/benchmarks.md says.
_BY_CHANCE = 0.3
_RELATED_FROM = 0.1
# A guess at the cosine of a question with a rule that has all its words.
_COSINE_OF_A_MATCH = 0.7
_WEIGHTS = np.array([1.0, *TIER_WEIGHTS.values()])


def search(graph: Graph, query: str, k: int, facet: str | None) -> list[Hit]:
    corpus = corpus_of(graph, ["persona"])
    if not corpus.count:
        return []
    length = corpus.length.astype(np.float64)
    saturation = K1 * (1 - B + B * length / max(length.sum() / corpus.count, 1e-9))
    asked = list(query_terms(query))
    postings = corpus.postings(graph, asked)
    bm25 = np.zeros(corpus.size)
    for places, counts in postings.values():
        tf = counts.astype(np.float64)
        bm25[places] += idf(corpus.count, len(places)) * tf * (K1 + 1) / (tf + saturation[places])
    weight = _WEIGHTS[corpus.tier]
    parts = {"lexical": bm25 * weight}
    scores, matching = parts["lexical"], bm25 > 0
    if (cosine := similarities(graph, corpus, query)) is not None:
        ideal = sum(idf(corpus.count, len(postings[term][0]) if term in postings else 1) for term in asked) or 1.0
        # What has no vector yet is taken to be as close in meaning as it is in words.
        cosine = np.where(np.isnan(cosine), _COSINE_OF_A_MATCH * np.minimum(bm25 / ideal, 1), cosine)
        parts["semantic"] = cosine * weight
        by_chance = _BY_CHANCE if can_read(query) else 0
        scores = parts["semantic"] + weight * np.maximum(bm25 / ideal - by_chance, 0)
        matching |= cosine > _RELATED_FROM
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

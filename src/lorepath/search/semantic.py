"""Similarity by meaning, for the memories whose blueprint asks for it. Without vectors, ranking is by words."""

import numpy as np
from numpy.typing import NDArray

from lorepath.errors import ModelError
from lorepath.model.vocabulary import MEMORIES
from lorepath.search.corpus import Corpus, Places, Scores
from lorepath.store import vectors
from lorepath.store.graph import Graph

# Half precision halves the store, and changes a cosine in its fourth decimal.
STORED = np.dtype("<f2")


def similarities(graph: Graph, corpus: Corpus, query: str) -> Scores | None:
    """The cosine of each document with the query, and 0 for one without a vector. None if there are none."""
    wishes = graph.view.embeddings
    if wishes is None or not query.strip() or not vectors.has_any(graph.db):
        return None
    from lorepath.search.embedding import load

    try:
        embedder = load(download=False)
    except ModelError as error:
        wishes.on_failure(error)
        return None
    if (corpus, embedder.name) not in graph.cache:
        graph.cache[corpus, embedder.name] = _matrix(graph, corpus, embedder.name, wishes.memories)
    places, matrix = graph.cache[corpus, embedder.name]
    if not len(places):
        return None
    cosines = np.zeros(corpus.size, np.float32)
    cosines[places] = np.maximum(matrix @ embedder.embed([query])[0], 0).round(4)
    return cosines


def _matrix(graph: Graph, corpus: Corpus, model: str, memories: frozenset[str]) -> tuple[Places, NDArray[np.float32]]:
    places = np.flatnonzero(corpus.visible & np.isin(corpus.memory, [MEMORIES.index(each) for each in memories]))
    place_of = dict(zip(corpus.column("seq", places).tolist(), places.tolist(), strict=True))
    rows = vectors.of_rows(graph.db, model, list(place_of))
    flat = np.frombuffer(b"".join(vector for _, vector in rows), STORED).astype(np.float32)
    return np.array([place_of[seq] for seq, _ in rows], np.intp), flat.reshape(len(rows), -1 if rows else 0)

"""Similarity by meaning, for the memories that ask for it. Without vectors, ranking is by words."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lorepath.core.errors import ModelError
from lorepath.core.model.kinds import TRAFFIC, Kind, kinds_with
from lorepath.core.model.nodes import Node
from lorepath.core.model.noise import noise_of_commit, noise_of_path
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.core.text.prose import sentences
from lorepath.search import embedding_model, tuning
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.scores import Scored, Scorer, Scoring
from lorepath.store import vectors
from lorepath.store.graph import Graph
from lorepath.store.index import KIND_CODES
from lorepath.store.index_entries import searchable_texts

# Half precision halves the store, and changes a cosine in its fourth decimal.
STORED = np.dtype("<f2")
_ROW_BYTES = STORED.itemsize * embedding_model.SIZE
_SENTENCES = 12


class _Matrix(NamedTuple):
    """The vectors of a corpus. A place has its own row, and a rule's is followed by those of its sentences."""

    places: Places
    starts: Places
    rows: Scores


class Fused:
    """A stand-in for a `Scorer` that scores by words and by meaning together, on the scale of words alone.

    Words count by how well they cover the question, since the few that a paraphrase shares mostly match by chance.
    What is waiting for its vector keeps its score by words, so it is not pushed out by what has one.
    """

    def __init__(self, words: Scorer, corpus: Corpus, cosines: Scores, weight: float) -> None:
        self._words = words
        self._embedded = ~np.isnan(cosines)
        self._waiting = ~self._embedded & worth_embedding(corpus, MEMORIES)
        related = np.fmax(cosines - np.float32(tuning.UNRELATED_COSINE), 0)
        self._meaning = related * np.float32(tuning.SCORE_PER_COSINE * weight)
        best = np.zeros(corpus.group_count, np.float32)
        np.maximum.at(best, corpus.group, self._meaning)
        places = np.flatnonzero((words.base > 0) | _lend(corpus, self._meaning, best))
        by_words = words.at(places)
        excess = by_words.scores.max(initial=0) - tuning.WORDS_TRUSTED_FROM
        self._trust = np.clip(excess, 0, tuning.MOST_TRUST_IN_WORDS).astype(np.float32)
        """This share of each score is left to words alone, where the question is asked in a text's own words."""
        self.base = np.zeros(corpus.size, np.float32)
        """The base is the whole score here, since pruning would save little beside the model's work."""
        self.base[places] = np.maximum(self._fused(by_words).scores, np.finfo(np.float32).tiny)

    def at(self, places: Places) -> Scored:
        return self._fused(self._words.at(places))

    def able_to_reach(self, score: float, among: Mask | None) -> Places:
        reached = (self.base > 0) & (self.base >= score)
        return np.flatnonzero(reached if among is None else reached & among)

    def _fused(self, by_words: Scored) -> Scored:
        places, words, parts = by_words
        meaning = self._meaning[places]
        weighed = meaning * parts["prior"] * parts.get("speaker", 1)
        # What is never embedded is taken to be as close in meaning as it is in words.
        both = tuning.WORDS_BESIDE_MEANING * words * np.minimum(words, 1)
        both += np.where(self._embedded[places], weighed, (1 - tuning.WORDS_BESIDE_MEANING) * words)
        scores = np.where(self._waiting[places], words, both + self._trust * (words - both))
        return Scored(places, scores, parts | {"meaning": meaning})


def with_meaning(graph: Graph, corpus: Corpus, query: str, words: Scorer, weight: float) -> Scoring:
    """Return the scorer to rank with: `words` itself, unless there are vectors to add to it."""
    cosines = similarities(graph, corpus, query) if weight and embedding_model.can_read(query) else None
    return words if cosines is None else Fused(words, corpus, cosines, weight)


def worth_embedding(corpus: Corpus, memories: Collection[str]) -> Mask:
    """Mark the prose. Narration and tool traffic are most of a session, and are found by their words."""
    traffic = np.isin(corpus.kind, [KIND_CODES[each] for each in kinds_with(TRAFFIC)])
    return _within(corpus, memories) & ~traffic & ~corpus.narration


def texts_of(node: Node) -> list[str]:
    """Return the texts to embed: each passage and, for a rule, each sentence too, since one may answer alone."""
    if _is_noise(node):
        return []
    texts = searchable_texts(node)
    if not node.tier or len(texts) != 1:
        return [embedding_model.readable(each) for each in texts]
    said = [each for each in sentences(node.text) if len(each) > 15]
    return [*texts, *map(embedding_model.readable, said[:_SENTENCES])]


def similarities(graph: Graph, corpus: Corpus, query: str) -> Scores | None:
    """Return each passage's cosine with the query, which is NaN without a vector, or None if there are no vectors."""
    wishes = graph.view.embeddings
    if wishes is None or not (asked := embedding_model.readable(query)) or not vectors.has_any(graph):
        return None
    if (corpus, _Matrix) not in graph.cache:
        graph.cache[corpus, _Matrix] = _matrix(graph, corpus, wishes.memories)
    places, starts, rows = graph.cache[corpus, _Matrix]
    if not len(places):
        return None
    try:
        embedder = embedding_model.load(download=False)
    except ModelError as error:
        wishes.on_failure(error)
        return None
    each = rows @ embedder.embed([asked])[0]
    whole = each[starts]
    each[starts[np.diff(starts, append=len(each)) > 1]] = -1
    cosines = np.full(corpus.size, np.nan, np.float32)
    cosines[places] = np.maximum((whole + np.maximum.reduceat(each, starts)) / 2, 0).round(4)
    return cosines


def _lend(corpus: Corpus, meaning: Scores, best: Scores) -> Mask:
    """Draw a thread's matches towards its `best`, give a decision its best part's score, and mark what matches."""
    matches: Mask = meaning > 0
    said = matches & (corpus.group > 0) & (corpus.memory == MEMORIES.index("conversation"))
    meaning[said] += tuning.MEANING_FROM_THREAD * (best[corpus.group[said]] - meaning[said])
    decisions = np.flatnonzero((corpus.kind == KIND_CODES[Kind.DECISION]) & corpus.visible)
    groups = corpus.group[decisions]
    # As with words, only the best part is listed too, after its decision, and only if it says more.
    held = np.full(corpus.group_count, -1, np.float32)
    held[groups] = meaning[decisions]
    parts = np.flatnonzero(held[corpus.group] >= 0)
    matches[parts] = (meaning[parts] == best[corpus.group[parts]]) & (meaning[parts] > held[corpus.group[parts]])
    meaning[decisions], matches[decisions] = best[groups] * np.float32(1.001), best[groups] > 0
    return matches


def _within(corpus: Corpus, memories: Collection[str]) -> Mask:
    return corpus.visible & np.isin(corpus.memory, [MEMORIES.index(each) for each in memories])


def _is_noise(node: Node) -> bool:
    if node.kind == Kind.COMMIT:
        return noise_of_commit(node.text) is not None
    return node.kind == Kind.SECTION and noise_of_path(node.path or "") not in (None, "example")


def _matrix(graph: Graph, corpus: Corpus, memories: Collection[str]) -> _Matrix:
    places = np.flatnonzero(_within(corpus, memories))
    seqs, numbers = corpus.column("seq", places).tolist(), corpus.column("passage", places).tolist()
    stored = vectors.of_rows(graph, sorted(set(seqs)))
    blobs = [
        stored.get(seq, b"")[(number - 1) * _ROW_BYTES : number * _ROW_BYTES] if number else stored.get(seq, b"")
        for seq, number in zip(seqs, numbers, strict=True)
    ]
    counts = np.array([len(each) // _ROW_BYTES for each in blobs], np.intp)
    rows = np.frombuffer(b"".join(blobs), STORED).astype(np.float32).reshape(-1, embedding_model.SIZE)
    return _Matrix(places[counts > 0], (np.cumsum(counts) - counts)[counts > 0], rows)

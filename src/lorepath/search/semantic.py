"""Similarity by meaning, for the memories that ask for it. Without vectors, ranking is by words."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lorepath.errors import ModelError
from lorepath.model.kinds import TRAFFIC, Kind, kinds_with
from lorepath.model.nodes import Node
from lorepath.model.noise import noise_of_commit, noise_of_path
from lorepath.model.vocabulary import MEMORIES
from lorepath.search import embedding
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.scores import Scored, Scorer
from lorepath.store import vectors
from lorepath.store.graph import Graph
from lorepath.store.index import KIND_CODES
from lorepath.store.searchable import searchable_texts

# Half precision halves the store, and changes a cosine in its fourth decimal.
STORED = np.dtype("<f2")
_ROW_BYTES = STORED.itemsize * embedding.SIZE
_SENTENCE_END = re.compile(r"\n\s*(?=[-*\d#])|(?<=[.!?。])\s+|\n\n")
_SENTENCES = 12

# These were chosen on the replay's questions, 186 more of their kind and LoCoMo. docs/semantic.md has the figures.
# A cosine of 0.4, which is usual for a paraphrase, is enough for `BEARS_ON`.
_UNRELATED, _PER_COSINE = 0.2, 1.8
_WORDS_SHARE = 0.5
_FROM_THREAD = 0.4
# By words, the best match of a paraphrase seldom scores above the first, and that of a plain question nearly always.
_TRUSTED_FROM, _MOST_TRUST = 0.7, 0.5


class _Matrix(NamedTuple):
    """The vectors of a corpus. A place has its own row, and a rule's is followed by those of its sentences."""

    places: Places
    starts: Places
    rows: Scores


class Fused:
    """Scores by words and by meaning together, on the scale of words alone. It stands in for a `Scorer`.

    Words count by how well they cover the question, since the few that a paraphrase shares mostly match by chance.
    What is waiting for its vector keeps its score by words, so it is not pushed out by what has one.
    """

    def __init__(self, words: Scorer, corpus: Corpus, cosines: Scores, weight: float) -> None:
        self._words = words
        self._embedded = ~np.isnan(cosines)
        self._waiting = ~self._embedded & worth_embedding(corpus, MEMORIES)
        self._meaning = np.fmax(cosines - np.float32(_UNRELATED), 0) * np.float32(_PER_COSINE * weight)
        best = np.zeros(corpus.group_count, np.float32)
        np.maximum.at(best, corpus.group, self._meaning)
        places = np.flatnonzero((words.base > 0) | _lend(corpus, self._meaning, best))
        by_words = words.at(places)
        self._trust = np.clip(by_words.scores.max(initial=0) - _TRUSTED_FROM, 0, _MOST_TRUST).astype(np.float32)
        """The share of each score that is left to words alone, where the question is asked in a text's own words."""
        self.base = np.zeros(corpus.size, np.float32)
        """Here it is the whole score: beside the model's work, pruning would save little."""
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
        both = _WORDS_SHARE * words * np.minimum(words, 1)
        both += np.where(self._embedded[places], weighed, (1 - _WORDS_SHARE) * words)
        scores = np.where(self._waiting[places], words, both + self._trust * (words - both))
        return Scored(places, scores, parts | {"meaning": meaning})


def with_meaning(graph: Graph, corpus: Corpus, query: str, words: Scorer, weight: float) -> Scorer | Fused:
    """The scorer to rank with: `words` itself, unless there are vectors to add to it."""
    cosines = similarities(graph, corpus, query) if weight and embedding.can_read(query) else None
    return words if cosines is None else Fused(words, corpus, cosines, weight)


def worth_embedding(corpus: Corpus, memories: Collection[str]) -> Mask:
    """Prose. Narration and tool traffic are most of a session, and are found by their words."""
    traffic = np.isin(corpus.kind, [KIND_CODES[each] for each in kinds_with(TRAFFIC)])
    return _within(corpus, memories) & ~traffic & ~corpus.narration


def texts_of(node: Node) -> list[str]:
    """What is embedded: each passage and, for a rule, its text as written and each sentence, which may answer alone."""
    if _is_noise(node):
        return []
    texts = searchable_texts(node)
    if not node.tier or len(texts) != 1:
        return [embedding.readable(each) for each in texts]
    sentences = [each for each in _SENTENCE_END.split(node.text) if len(each) > 15]
    return [*texts, *map(embedding.readable, sentences[:_SENTENCES])]


def similarities(graph: Graph, corpus: Corpus, query: str) -> Scores | None:
    """The cosine of each passage with the query, and NaN for one without a vector. None if none has one."""
    wishes = graph.view.embeddings
    if wishes is None or not (asked := embedding.readable(query)) or not vectors.has_any(graph):
        return None
    if (corpus, _Matrix) not in graph.cache:
        graph.cache[corpus, _Matrix] = _matrix(graph, corpus, wishes.memories)
    places, starts, rows = graph.cache[corpus, _Matrix]
    if not len(places):
        return None
    try:
        embedder = embedding.load(download=False)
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
    """Draw a thread's matches towards its `best`, and give a decision that of its parts. Returns what matches."""
    matches: Mask = meaning > 0
    said = matches & (corpus.group > 0) & (corpus.memory == MEMORIES.index("conversation"))
    meaning[said] += _FROM_THREAD * (best[corpus.group[said]] - meaning[said])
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
    rows = np.frombuffer(b"".join(blobs), STORED).astype(np.float32).reshape(-1, embedding.SIZE)
    return _Matrix(places[counts > 0], (np.cumsum(counts) - counts)[counts > 0], rows)

"""Scores for every match of a query, on one scale for all memories: about 1 when every word matches."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lorepath.model.nodes import Stored
from lorepath.model.vocabulary import MEMORIES, TIER_WEIGHTS
from lorepath.search.corpus import Corpus, Mask, Places, Scores, corpus_of
from lorepath.search.tuning import BEARS_ON, DEFAULT, KIND_WEIGHTS, Tuning
from lorepath.store.graph import Graph
from lorepath.store.index import KIND_CODES, OFF_PATH, SPEAKER
from lorepath.text.analysis import query_terms

_TURN, _DECISION = KIND_CODES["turn"], KIND_CODES["decision"]
# A pasted log is not a better query for having a thousand words.
_MAX_TERMS = 256
# A long request is fully matched by its few rarest words; the rest add only this share to the ideal.
_CORE_TERMS, _BEYOND_CORE = 4, 0.3


class Hit(NamedTuple):
    stored: Stored
    score: float
    parts: dict[str, float]


def idf(documents: int, having: int) -> float:
    return math.log(1 + (documents - having + 0.5) / (having + 0.5))


class _Layout:
    """What scoring needs of a corpus, whatever the query."""

    def __init__(self, corpus: Corpus, tuning: Tuning) -> None:
        self.corpus, self.tuning = corpus, tuning
        self.is_turn = corpus.kind == _TURN
        self.off_path = corpus.column("flags") & OFF_PATH != 0
        family = corpus.memory * 2 + self.is_turn
        totals = np.bincount(family, corpus.length, 8) / np.maximum(np.bincount(family, corpus.visible, 8), 1)
        b = np.array([tuning.b, tuning.turn_b] * 4)
        slope, base = (tuning.k1 * b / np.maximum(totals, 1)).astype("f4"), (tuning.k1 * (1 - b)).astype("f4")
        self.saturation: Scores = base[family] + slope[family] * corpus.length
        lengths = np.bincount(corpus.group, corpus.length, corpus.group_count)
        lengths[0] = 0
        self.groups = int(np.count_nonzero(lengths))
        self.group_saturation = tuning.k1 * (0.25 + 0.75 * lengths * self.groups / max(lengths.sum(), 1))

    @cached_property
    def follows(self) -> Mask:
        """Whether each place after the first holds the turn that follows the one before it."""
        group, turn = self.corpus.group, self.is_turn
        follows: Mask = turn[1:] & turn[:-1] & (group[1:] == group[:-1]) & (self.off_path[1:] == self.off_path[:-1])
        return follows

    @cached_property
    def prior(self) -> Scores:
        by_kind = np.ones(256, np.float32)
        by_kind[[KIND_CODES[kind] for kind in KIND_WEIGHTS]] = list(KIND_WEIGHTS.values())
        by_tier = np.array([1.0, *TIER_WEIGHTS.values()], np.float32)
        prior: Scores = by_kind[self.corpus.kind] * by_tier[self.corpus.column("tier")] * self.corpus.visible
        prior[self.off_path] *= self.tuning.abandoned
        return prior

    @cached_property
    def asks(self) -> Scores:
        """What each turn lends to the next: more when it asked something."""
        asked = self.corpus.column("asks")[:-1] != 0
        return np.where(asked, np.float32(self.tuning.to_answer), np.float32(self.tuning.to_next)) * self.follows


class Ranking:
    def __init__(self, graph: Graph, query: str, memories: Sequence[str] = MEMORIES, tuning: Tuning = DEFAULT) -> None:
        self._graph, self._tuning = graph, tuning
        self.corpus = corpus = corpus_of(graph, memories)
        if (corpus, tuning) not in graph.cache:
            graph.cache[corpus, tuning] = _Layout(corpus, tuning)
        self._layout: _Layout = graph.cache[corpus, tuning]
        asked = dict(list(query_terms(query).items())[:_MAX_TERMS])
        self._postings = corpus.postings(graph, [*asked, *(SPEAKER + term for term in asked)])
        self.weights = {term: weight * idf(corpus.count, self._frequency(term)) for term, weight in asked.items()}
        ordered = sorted(self.weights.values(), reverse=True)
        self._ideal = sum(ordered[:_CORE_TERMS]) + _BEYOND_CORE * sum(ordered[_CORE_TERMS:]) or 1.0
        self._own, self._by_group = self._match(asked)
        self._near = self._flow()
        self.places, self.scores = self._combine(asked)

    def top(self, k: int, *, among: Mask | None = None, at_least: float = 0.0) -> list[Hit]:
        """`among` is a mask over the matches, as `of_kind` and `of_memory` give."""
        places, scores = self.places, self.scores
        if among is not None or at_least:
            keep = (scores >= at_least) & (True if among is None else among)
            places, scores = places[keep], scores[keep]
        best = self.corpus.best(places, scores, k)
        seqs = self.corpus.column("seq", places[best]).tolist()
        nodes = self._graph.at(seqs)
        return [
            Hit(nodes[seq], round(float(scores[at]), 6), self._parts(int(places[at])))
            for seq, at in zip(seqs, best.tolist(), strict=True)
            if seq in nodes
        ]

    def withheld(self) -> Places:
        """The documents that would have matched if policy did not deny them."""
        denied = self.corpus.denied
        found = self.corpus.postings(self._graph, list(self.weights), denied) if denied.any() else {}
        return np.unique(np.concatenate([places for places, _ in found.values()])) if found else np.zeros(0, np.intp)

    def clearly_bearing(self) -> Mask:
        return self.scores >= BEARS_ON

    def of_memory(self, memory: str) -> Mask:
        mask: Mask = self.corpus.memory[self.places] == MEMORIES.index(memory)
        return mask

    def of_kind(self, *kinds: str) -> Mask:
        return np.isin(self.corpus.kind[self.places], [KIND_CODES[kind] for kind in kinds])

    def _frequency(self, term: str) -> int:
        """A word that is nowhere counts as a rare one: the query is about something that is missing."""
        return len(self._postings[term][0]) if term in self._postings else min(1, self.corpus.count)

    def _match(self, asked: dict[str, float]) -> tuple[Scores, Scores]:
        corpus, layout, k1 = self.corpus, self._layout, self._tuning.k1
        own, by_group = np.zeros(corpus.size, np.float32), np.zeros(corpus.group_count)
        group_ideal = 0.0
        for term, weight in asked.items():
            having = 1
            if term in self._postings:
                places, counts = self._postings[term]
                own[places] += (
                    self.weights[term] / self._ideal * (k1 + 1) * counts / (counts + layout.saturation[places])
                )
                totals = np.bincount(corpus.group[places], counts, corpus.group_count)
                totals[0] = 0
                having = int(np.count_nonzero(totals))
                by_group += weight * idf(layout.groups, having) * (k1 + 1) * totals / (totals + layout.group_saturation)
            group_ideal += weight * idf(layout.groups, min(having, layout.groups))
        scale = sum(self.weights.values()) / self._ideal / (group_ideal or 1)
        return own, (by_group * scale).astype(np.float32)

    def _flow(self) -> Scores:
        """What each document is lent: by the turns around it, or by the best part of its decision."""
        own, layout, tuning, corpus = self._own, self._layout, self._tuning, self.corpus
        near = np.zeros(corpus.size, np.float32)
        if layout.is_turn.any():
            one = layout.follows
            two = one[1:] & one[:-1]
            near[1:] += own[:-1] * layout.asks
            near[:-1] += own[1:] * one * np.float32(tuning.to_previous)
            near[2:] += own[:-2] * two * np.float32(tuning.two_forward)
            near[:-2] += own[2:] * two * np.float32(tuning.two_back)
        decisions = np.flatnonzero((corpus.kind == _DECISION) & corpus.visible)
        if len(decisions):
            parts = np.flatnonzero((own > 0) & (corpus.memory == 0) & (corpus.group > 0) & (corpus.kind != _DECISION))
            best = np.zeros(corpus.group_count, np.float32)
            np.maximum.at(best, corpus.group[parts], own[parts])
            lent, held = best[corpus.group[decisions]], own[decisions]
            near[decisions] = np.maximum(lent - held, 0) + 0.25 * np.minimum(lent, held) + 1e-4 * (lent > 0)
            # A decision is found through its parts, so only one that says more than it does is listed too.
            spare = (own[parts] < best[corpus.group[parts]]) | (
                own[parts] <= self._own_of(decisions)[corpus.group[parts]]
            )
            near[parts[spare]] = -own[parts[spare]]
        return near

    def _own_of(self, decisions: Places) -> Scores:
        by_group = np.zeros(self.corpus.group_count, np.float32)
        by_group[self.corpus.group[decisions]] = self._own[decisions]
        return by_group

    def _combine(self, asked: dict[str, float]) -> tuple[Places, Scores]:
        corpus, tuning = self.corpus, self._tuning
        total = (self._own + self._near) * self.corpus.visible
        places = np.flatnonzero(total > 0)
        scores, groups = total[places], corpus.group[places]
        blended = (scores + tuning.group * self._by_group[groups]) / (1 + tuning.group)
        scores = np.where(groups > 0, blended, scores) * self._layout.prior[places]
        speakers = [self._postings[SPEAKER + term][0] for term in asked if SPEAKER + term in self._postings]
        if speakers:
            spoke = np.zeros(corpus.size, bool)
            spoke[np.concatenate(speakers)] = True
            scores[spoke[places]] *= tuning.speaker
        return places, scores

    def _parts(self, place: int) -> dict[str, float]:
        parts = {
            "words": self._own[place],
            "neighbours": self._near[place],
            "group": self._by_group[self.corpus.group[place]],
            "prior": self._layout.prior[place],
        }
        return {name: round(float(value), 4) for name, value in parts.items() if value}

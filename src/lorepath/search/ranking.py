"""Scores for every match of a query, on one scale for all memories: about 1 when every word matches.

A document's BM25 score is joined by what its neighbours lend it, by its group's score, and by how much of the
query is found close together. That is then weighed by speaker, date and kind.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.model.vocabulary import MEMORIES
from lorepath.search import ordering
from lorepath.search.corpus import Mask, Places, Scores, corpus_of
from lorepath.search.layout import Layout
from lorepath.search.ordering import Hit
from lorepath.search.query import Query, idf
from lorepath.search.semantic import similarities
from lorepath.search.tuning import BEARS_ON, CORRECTED_BEFORE, DEFAULT, RELATED, Tuning
from lorepath.store.graph import Graph
from lorepath.store.index import KIND_CODES, TIER_CODES

__all__ = ["Hit", "Ranking", "idf"]

# Which of the rarest terms a document has is kept as one bit each.
_TRACKED_TERMS = 12
_TURNS_BEFORE, _TURNS_AFTER = 4, 3
# How many more than were asked for are read, since their wording can still move them up.
_RESERVE = 8


class Ranking:
    def __init__(
        self,
        graph: Graph,
        text: str,
        memories: Sequence[str] = MEMORIES,
        tuning: Tuning = DEFAULT,
        now: int | None = None,
    ) -> None:
        """With `now`, words such as "yesterday" name a date."""
        self._graph, self._text, self._tuning = graph, text, tuning
        self.corpus = corpus = corpus_of(graph, memories)
        if (corpus, tuning) not in graph.cache:
            graph.cache[corpus, tuning] = Layout(corpus, tuning)
        self._layout: Layout = graph.cache[corpus, tuning]
        self._query = Query(graph, corpus, self._layout, text, tuning, now)
        self.weights = self._query.weights
        self._own = np.zeros(corpus.size, np.float32)
        self._has = np.zeros(corpus.size, np.uint16)
        self._match()
        self._meaning = self._add_meaning()
        self._parts: dict[str, NDArray[Any]] = {}
        self.places, self.scores = self._combine(self._with_lent())

    def top(self, k: int, *, among: Mask | None = None, at_least: float = 0.0) -> list[Hit]:
        """`among` is a mask over the matches, as `of_kind` and `of_memory` give."""
        chosen = (
            np.flatnonzero((self.scores >= at_least) & (True if among is None else among))
            if at_least or among is not None
            else None
        )
        best = (
            self.corpus.best(self.places, self.scores, k + _RESERVE)
            if chosen is None
            else chosen[self.corpus.best(self.places[chosen], self.scores[chosen], k + _RESERVE)]
        )
        hits = ordering.with_phrases(self._hits(best), self._text, self._query.asked, self._tuning.phrase)

        def matches(ids: Sequence[str]) -> list[Hit]:
            wanted = np.isin(self.corpus.column("id", self.places), [int(each, 16) for each in ids])
            return self._hits(np.flatnonzero(wanted if among is None else wanted & among))

        return ordering.current_first(self._graph, hits, self._query.asked, matches, self._tuning.overtaking)[:k]

    def withheld(self) -> Places:
        """The documents that would have matched if policy did not deny them."""
        denied = self.corpus.denied
        found = self.corpus.postings(self._graph, list(self.weights), denied) if denied.any() else {}
        return np.unique(np.concatenate([places for places, _ in found.values()])) if found else np.zeros(0, np.intp)

    def clearly_bearing(self) -> Mask:
        corrections = self.corpus.column("tier", self.places) == TIER_CODES["T1"]
        return self.scores >= np.where(corrections, CORRECTED_BEFORE, BEARS_ON)

    def of_memory(self, memory: str) -> Mask:
        mask: Mask = self.corpus.memory[self.places] == MEMORIES.index(memory)
        return mask

    def of_kind(self, *kinds: str) -> Mask:
        return np.isin(self.corpus.kind[self.places], [KIND_CODES[kind] for kind in kinds])

    def _hits(self, positions: Places) -> list[Hit]:
        seqs = self.corpus.column("seq", self.places[positions]).tolist()
        nodes = self._graph.at(seqs)
        parts = {
            "words": self._own[self.places[positions]],
            **{name: each[positions] for name, each in self._parts.items()},
        }
        if self._meaning is not None:
            parts["meaning"] = self._meaning[self.places[positions]]
            parts["words"] = parts["words"] - parts["meaning"]
        rounded = {name: each.astype(np.float64).round(4).tolist() for name, each in parts.items()}
        return [
            Hit(nodes[seq], round(score, 6), {name: values[row] for name, values in rounded.items() if values[row]})
            for row, (seq, score) in enumerate(zip(seqs, self.scores[positions].tolist(), strict=True))
            if seq in nodes
        ]

    def _match(self) -> None:
        query, k1 = self._query, self._tuning.k1
        for bit, term in enumerate(query.found):
            places, counts = query.postings[term]
            self._own[places] += (
                query.weights[term] / query.ideal * (k1 + 1) * counts / (counts + self._layout.saturation(places))
            )
            if bit < _TRACKED_TERMS:
                self._has[places] |= 1 << bit

    def _add_meaning(self) -> Scores | None:
        cosines = similarities(self._graph, self.corpus, self._text) if self._tuning.meaning else None
        if cosines is None:
            return None
        meaning: Scores = np.maximum(cosines - np.float32(RELATED), 0) * np.float32(self._tuning.meaning)
        self._own += meaning
        return meaning

    def _with_lent(self) -> Scores:
        """Each document's own score, with what the turns around it or the parts of its decision lend it."""
        total, layout, tuning = self._own.copy(), self._layout, self._tuning
        matched = np.flatnonzero(self._own > 0)
        turns = matched[layout.is_turn[matched]]
        if len(turns):
            lent = self._own[turns]
            self._lend(total, turns, +1, lent * layout.lent_forward(turns), lent * np.float32(tuning.two_forward))
            self._lend(total, turns, -1, lent * np.float32(tuning.to_previous), lent * np.float32(tuning.two_back))
        if len(layout.decisions):
            self._lend_to_decisions(total, matched)
        return total

    def _lend(self, total: Scores, turns: Places, step: int, to_first: Scores, to_second: Scores) -> None:
        """To the next two turns in one direction, as far as the path goes."""
        continues = self._layout.has_next if step > 0 else self._layout.has_previous
        first = np.flatnonzero(continues[turns])
        neighbours = turns[first] + step
        total[neighbours] += to_first[first]
        second = continues[neighbours]
        total[neighbours[second] + step] += to_second[first[second]]

    def _lend_to_decisions(self, total: Scores, matched: Places) -> None:
        corpus, own, decisions = self.corpus, self._own, self._layout.decisions
        held = np.zeros(corpus.group_count, np.float32)
        held[corpus.group[decisions]] = own[decisions]
        decided = np.zeros(corpus.group_count, bool)
        decided[corpus.group[decisions]] = True
        parts = matched[decided[corpus.group[matched]] & (corpus.kind[matched] != KIND_CODES["decision"])]
        best = np.zeros(corpus.group_count, np.float32)
        np.maximum.at(best, corpus.group[parts], own[parts])
        lent, had = best[corpus.group[decisions]], own[decisions]
        total[decisions] = np.maximum(lent, had) + 0.25 * np.minimum(lent, had) + 1e-4 * (lent > 0)
        tops = parts[own[parts] == best[corpus.group[parts]]]
        has = np.zeros(corpus.group_count, np.uint16)
        np.bitwise_or.at(has, corpus.group[tops], self._has[tops])
        self._has[decisions] |= has[corpus.group[decisions]]
        # A decision is found through its parts, so only the best is listed too, and only if it says more.
        total[parts[(own[parts] < best[corpus.group[parts]]) | (own[parts] <= held[corpus.group[parts]])]] = 0

    def _by_group(self) -> Scores:
        """BM25 of each whole thread, document and decision, brought to the scale of a single text."""
        corpus, layout, query, k1 = self.corpus, self._layout, self._query, self._tuning.k1
        scores, ideal = np.zeros(corpus.group_count), 0.0
        for term, weight in query.asked.items():
            having = min(1, layout.groups)
            if term in query.postings and layout.groups:
                places, counts = query.postings[term]
                totals = np.bincount(corpus.group[places], counts, corpus.group_count)
                totals[0] = 0
                having = int(np.count_nonzero(totals))
                scores += weight * idf(layout.groups, having) * (k1 + 1) * totals / (totals + layout.group_saturation)
            ideal += weight * idf(layout.groups, max(having, min(1, layout.groups)))
        return (scores * (sum(query.weights.values()) / query.ideal / (ideal or 1))).astype(np.float32)

    def _coverage(self, places: Places) -> tuple[Scores, Scores]:
        """The share of the query within a few turns of each place, and within it and the turn before."""
        shares = np.zeros(1, np.float32)
        for term in self._query.found[:_TRACKED_TERMS]:
            shares = np.concatenate([shares, shares + np.float32(self.weights[term] / self._query.ideal)])
        shares = np.minimum(shares, 1)
        pair = wide = self._has
        if self._layout.has_turns:
            joined, pair = self._layout.joined, self._has.copy()
            pair[1:] |= self._has[:-1] & joined
            wide, ahead = pair.copy(), self._has.copy()
            for _ in range(_TURNS_BEFORE - 1):
                wide[1:] |= wide[:-1] & joined
            for _ in range(_TURNS_AFTER):
                ahead[:-1] |= ahead[1:] & joined
            wide |= ahead
        return shares.take(wide[places]), shares.take(pair[places])

    def _combine(self, total: Scores) -> tuple[Places, Scores]:
        corpus, layout, query, tuning = self.corpus, self._layout, self._query, self._tuning
        timely = query.timeliness()
        # A turn from the very day that was asked about is worth seeing even if it shares no word.
        matching = total > 0 if timely is None else (total > 0) | ((timely > 0) & layout.is_turn)
        places = np.flatnonzero(matching & corpus.visible)
        scores, groups = total[places], corpus.group[places]
        nearby, together = self._coverage(places)
        by_group = np.where(groups > 0, self._by_group()[groups], scores)
        timed = tuning.timed + tuning.timed_when_asked * query.asks_when
        prior = layout.prior(places, timed)
        self._parts = {
            "neighbours": scores - self._own[places],
            "group": by_group,
            "nearby": nearby,
            "together": together,
            "prior": prior,
        }
        scores = (scores + tuning.nearby * nearby) * (1 + tuning.together * together) + tuning.group * by_group
        if timely is not None:
            fit = self._parts["date"] = timely[places]
            scores = (scores + tuning.period_alone * fit * layout.is_turn[places]) * (1 + tuning.period * fit)
        if query.speakers:
            spoke = np.ones(corpus.size, np.float32)
            spoke[np.concatenate(query.speakers)] = tuning.speaker
            self._parts["speaker"] = spoke[places]
            scores *= self._parts["speaker"]
        scores *= prior / ((1 + tuning.nearby) * (1 + tuning.together) + tuning.group)
        return places, scores

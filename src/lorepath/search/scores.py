"""The score of any document for one query, on one scale for all memories: about 1 when every word matches.

Its *base* is its BM25 score and what its neighbours lend it, which is cheap for all documents at once. The rest
(proximity, its group, speaker, date and kind) is worked out only where the base is high enough to matter.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.kinds import Kind
from lorepath.search import bm25
from lorepath.search.corpus import Corpus, Mask, Places, Scores
from lorepath.search.corpus_stats import CorpusStats
from lorepath.search.query import Query
from lorepath.search.tuning import DECISION_AND_PART, Tuning
from lorepath.store.index import KIND_CODES

# Which of the rarest terms a document has is kept as one bit each.
_TRACKED_TERMS = 12
# The turns that count as near, by their distance. The first two are the text itself and the turn before.
_WINDOW = np.array([0, -1, -2, -3, -4, 1, 2, 3])
_TINY = np.finfo(np.float32).tiny
_BARELY = np.float32(1e-6)


class Scored(NamedTuple):
    """Some places, with their scores and the parts of those scores."""

    places: Places
    scores: Scores
    parts: dict[str, NDArray[Any]]


class Scoring(Protocol):
    """What a ranking needs of a scorer, whether that scores by words, by meaning too, or for several wordings."""

    base: Scores

    def at(self, places: Places) -> Scored: ...

    def able_to_reach(self, score: float, among: Mask | None) -> Places: ...


class Scorer:
    """A scorer works out one query's score for any passage."""

    def __init__(self, corpus: Corpus, stats: CorpusStats, query: Query, tuning: Tuning) -> None:
        self._corpus, self._stats, self._query, self._tuning = corpus, stats, query, tuning
        self._own = np.zeros(corpus.size, np.float32)
        self._has = np.zeros(corpus.size, np.uint16)
        self._group_has = np.zeros(corpus.group_count, np.uint16)
        self._shares = np.zeros(1, np.float32)
        """For each set of tracked terms, this holds the set's share of the query."""
        self._match()
        self._group_has[0] = len(self._shares) - 1
        self._by_group = self._match_groups()
        self._date_fit = query.date_fit()
        self._timed = tuning.timed + tuning.timed_when_asked * query.asks_when if stats.has_turns else 0.0
        self._scale = (1 + tuning.nearby) * (1 + tuning.together) + tuning.group
        self.base = self._base_scores()
        """The base score is above zero for every match, and for nothing else."""

    def at(self, places: Places) -> Scored:
        stats, tuning = self._stats, self._tuning
        base, own, groups = self.base[places], self._own[places], self._corpus.group[places]
        nearby, together = self._coverage(places)
        by_group = np.where(groups > 0, self._by_group[groups], base)
        parts = {"words": own, "neighbours": base - own, "group": by_group, "nearby": nearby, "together": together}
        scores = (base + tuning.nearby * nearby) * (1 + tuning.together * together) + tuning.group * by_group
        if self._date_fit is not None:
            fit = parts["date"] = self._date_fit[places]
            scores = (scores + tuning.period_alone * fit * stats.is_turn[places]) * (1 + tuning.period * fit)
        if self._query.speakers:
            spoke = np.isin(places, np.concatenate(self._query.speakers), kind="table")
            parts["speaker"] = np.where(spoke, np.float32(tuning.speaker), np.float32(1))
            scores *= parts["speaker"]
        parts["prior"] = stats.prior(places, self._timed)
        return Scored(places, scores * parts["prior"] / self._scale, parts)

    def able_to_reach(self, score: float, among: Mask | None) -> Places:
        """Return the matches that could reach this score if every part that is still unknown were at its best."""
        tuning, total = self._tuning, self._least_word_score(score)
        # First by group: no window of turns covers more of the query than its whole thread does.
        covered = self._shares.take(self._group_has)
        gain = 1 + tuning.together * covered
        rest = total - tuning.nearby * covered * gain
        needed = (rest - tuning.group * self._by_group) / gain
        needed[0] = rest[0] / (gain[0] + tuning.group)
        reached = self.base >= np.repeat(np.maximum(needed, _TINY), self._stats.group_sizes)
        places = np.flatnonzero(reached if among is None else reached & among)
        # Then one by one, with what the text itself and the one before it cover.
        base, groups = self.base.take(places), self._corpus.group.take(places)
        together = self._shares.take(self._has.take(places) | self._has.take(places - 1))
        by_group = np.where(groups > 0, self._by_group.take(groups), base)
        most = (base + tuning.nearby * covered.take(groups)) * (
            1 + tuning.together * together
        ) + tuning.group * by_group
        return places.compress(most >= total)

    def _least_word_score(self, score: float) -> float:
        """Return the least that words must give for this score, less a margin for rounding."""
        tuning = self._tuning
        total = score * self._scale / (1 + self._timed) / (max(tuning.speaker, 1) if self._query.speakers else 1)
        return (total if self._date_fit is None else total / (1 + tuning.period) - tuning.period_alone) - 1e-4

    def _match(self) -> None:
        query = self._query
        for bit, term in enumerate(query.found):
            score, weight = query.term_scores[term], np.float32(query.weights[term] / query.full_score)
            np.add.at(self._own, score.places, weight * score.in_text)
            if bit < _TRACKED_TERMS:
                np.add.at(self._has, score.places, np.uint16(1 << bit))
                self._group_has |= (score.in_group > 0) * np.uint16(1 << bit)
                self._shares = np.minimum(np.concatenate([self._shares, self._shares + weight]), 1)

    def _match_groups(self) -> Scores:
        """Return the BM25 score of each whole thread, document and decision, on the scale of a single text."""
        query, groups = self._query, self._stats.groups
        scores, ideal = np.zeros(self._corpus.group_count, np.float32), 0.0
        for term, weight in query.asked.items():
            score = query.term_scores.get(term)
            rarity = weight * bm25.idf(groups, max(score.groups if score else 0, min(1, groups)))
            ideal += rarity
            if score:
                scores += np.float32(rarity) * score.in_group
        return scores * np.float32(sum(query.weights.values()) / query.full_score / (ideal or 1))

    def _base_scores(self) -> Scores:
        stats, own = self._stats, self._own
        base = own.copy()
        for step, share in stats.lent_shares if stats.has_turns else ():
            giving, taking = (
                (slice(None, -step), slice(step, None)) if step > 0 else (slice(-step, None), slice(None, step))
            )
            base[taking] += np.multiply(own[giving], share, out=stats.scratch[: len(share)])
        if len(stats.decisions):
            self._lend_to_decisions(base)
        if self._date_fit is not None:
            # A turn from the very day that was asked about is worth seeing even if it shares no word.
            base += _BARELY * ((self._date_fit > 0) & stats.is_turn)
        if self._corpus.count < self._corpus.size:
            base *= self._corpus.visible
        return base

    def _lend_to_decisions(self, base: Scores) -> None:
        """Give each decision the score of its best part. That part stays a match only if it beats the decision."""
        corpus, own, decisions = self._corpus, self._own, self._stats.decisions
        groups = corpus.group[decisions]
        held = np.full(corpus.group_count, -1, np.float32)
        held[groups] = own[decisions]
        parts = np.flatnonzero(own > 0)
        parts = parts[(held[corpus.group[parts]] >= 0) & (corpus.kind[parts] != KIND_CODES[Kind.DECISION])]
        wholes = corpus.group[parts]
        best, has = np.zeros(corpus.group_count, np.float32), np.zeros(corpus.group_count, np.uint16)
        np.maximum.at(best, wholes, own[parts])
        is_best = own[parts] == best[wholes]
        np.bitwise_or.at(has, wholes[is_best], self._has[parts[is_best]])
        lent, had = best[groups], own[decisions]
        base[decisions] = np.maximum(lent, had) + DECISION_AND_PART * np.minimum(lent, had) + 1e-4 * (lent > 0)
        self._has[decisions] |= has[groups]
        base[parts[~is_best | (own[parts] <= held[wholes])]] = 0

    def _coverage(self, places: Places) -> tuple[Scores, Scores]:
        """Return the share of the query within a few turns of each place, and within the place and the turn before."""
        if not self._stats.has_turns:
            own = self._shares.take(self._has[places])
            return own, own
        around, runs = places + _WINDOW[:, None], self._stats.run_numbers
        same = runs.take(around, mode="wrap") == runs[places]
        has = self._has.take(around, mode="clip") * same
        return self._shares[np.bitwise_or.reduce(has)], self._shares[has[0] | has[1]]

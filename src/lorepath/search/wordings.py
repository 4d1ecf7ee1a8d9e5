"""The ranking of a query together with the caller's other wordings of it, each of which is ranked by itself.

A wording is a guess. It only adds to a score, and counts for little where the query has led nowhere near.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.core.model.vocabulary import MEMORIES
from lorepath.search import tuning
from lorepath.search.corpus import Corpus, Mask, Places
from lorepath.search.ranker import Ranking
from lorepath.search.scores import Scored, Scoring
from lorepath.store.graph import Graph

_SHARES_OF_A_QUERY = ("words", "together", "meaning")


def wordings_of(terms: Sequence[str]) -> list[str]:
    """Return the distinct wordings. Single keywords make one together, as do all that exceed the usual number."""
    given = list(dict.fromkeys(" ".join(each.split()) for each in terms))
    phrases = [each for each in given if " " in each]
    rest = [*phrases[tuning.MOST_WORDINGS :], *(each for each in given if each and " " not in each)]
    return [*phrases[: tuning.MOST_WORDINGS], *([" ".join(rest)] if rest else [])]


def trust_in_guesses(near: NDArray[Any], covered: float) -> NDArray[Any]:
    """Return what a guess counts for at each place, given the query's own score `near` it.

    The more of the query some one text has `covered`, the less a guess counts that leads elsewhere.
    """
    support = (near / (near.max(initial=0) or 1)) ** tuning.SUPPORT_POWER
    return np.asarray(np.maximum(support, max(1 - covered, tuning.LEAST_TRUST_IN_A_GUESS)))


def fused(scores: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Return one score for several wordings' scores: the best of them, and more where they agree."""
    return np.asarray(np.linalg.norm(scores, axis=0))


def _keep_strays_below_the_query(scores: NDArray[Any]) -> None:
    """Lower the guesses whose best hits are not about the query, so that its own hits, in the first row, stay ahead."""
    own = scores[0]
    if (best := float(own.max(initial=0))) < tuning.RELEVANT:
        return
    strays = []
    for row, guess in enumerate(scores[1:], 1):
        hits = np.flatnonzero(guess > tuning.NEAR_THE_BEST * guess.max())
        hits = hits[np.argsort(-guess[hits], kind="stable")[: tuning.HITS_OF_A_GUESS]]
        if len(hits) and own[hits].max() < tuning.ABOUT_THE_QUERY * best:
            strays.append(row)
    if strays:
        scores[strays] *= min(1, tuning.STRAY_GUESS * best / float(fused(list(scores[strays])).max()))


class Reworded(Ranking):
    """A ranking that `terms` add to. Its weights and unknown terms are the query's alone."""

    def __init__(
        self,
        graph: Graph,
        text: str,
        terms: Sequence[str],
        memories: Sequence[str] = MEMORIES,
        weights: tuning.Tuning = tuning.DEFAULT,
        now: int | None = None,
    ) -> None:
        super().__init__(graph, text, memories, weights, now)
        self._guesses = [Ranking(graph, each, memories, weights, now) for each in wordings_of(terms)]
        self.all_weights = {term: weight for each in (*self._guesses, self) for term, weight in each.weights.items()}
        """A text is best cut around these terms, which are those of every wording."""
        if self._guesses:
            self.scorer = _Wordings(self.corpus, [each.scorer for each in (self, *self._guesses)])

    def withheld(self) -> Places:
        places = np.concatenate([super().withheld(), *(each.withheld() for each in self._guesses)])
        return np.sort(places[np.unique(self.corpus.column("seq", places), return_index=True)[1]])


class _Wordings:
    """A scorer for several wordings, of which the first is the query. A score has the parts of its best wording's."""

    def __init__(self, corpus: Corpus, scorers: Sequence[Scoring]) -> None:
        self._scorers = scorers
        scores = np.zeros((len(scorers), corpus.size), np.float32)
        matches = [each.at(np.flatnonzero(each.base > 0)) for each in scorers]
        for row, each in zip(scores, matches, strict=True):
            row[each.places] = each.scores
        # The query is near a place if it matches anything in the same thread, document or decision.
        in_group = np.zeros(corpus.group_count, np.float32)
        np.maximum.at(in_group, corpus.group, scores[0])
        covered = max(
            float(matches[0].parts.get(name, scores[0, :0]).max(initial=0)) for name in ("together", "meaning")
        )
        self._trust = trust_in_guesses(np.where(corpus.group > 0, in_group[corpus.group], scores[0]), covered)
        bests = scores[1:].max(axis=1, keepdims=True, initial=tuning.WEAK)
        level = min(float(bests.max()), tuning.BEST_COUNTS_UP_TO)
        if (own := float(scores[0].max(initial=0))) >= tuning.ANSWERED_IN_OWN_WORDS:
            level = min(level, tuning.NEAR_THE_BEST * own)
        scores[1:] *= self._trust * np.minimum(level / bests, tuning.MOST_LIFT_OF_A_GUESS)
        _keep_strays_below_the_query(scores)
        self._best = scores.argmax(axis=0)
        self.base = fused(list(scores))

    def at(self, places: Places) -> Scored:
        best, each_parts = self._best[places], [each.at(places).parts for each in self._scorers]
        parts = {}
        for name in dict.fromkeys(name for each in each_parts for name in each):
            values = np.choose(best, [each.get(name, 0) for each in each_parts])
            parts[name] = values * np.where(best > 0, self._trust[places], 1) if name in _SHARES_OF_A_QUERY else values
        return Scored(places, self.base[places], parts)

    def able_to_reach(self, score: float, among: Mask | None) -> Places:
        reached = (self.base > 0) & (self.base >= score)
        return np.flatnonzero(reached if among is None else reached & among)

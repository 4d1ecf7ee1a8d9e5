"""The ranking of a query's best matches, which are exactly those that scoring every document would give."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from lorepath.core.model.vocabulary import MEMORIES
from lorepath.search import final_order
from lorepath.search.corpus import Mask, Places, corpus_of
from lorepath.search.corpus_stats import CorpusStats
from lorepath.search.final_order import Hit
from lorepath.search.query import Query
from lorepath.search.scores import Scored, Scorer
from lorepath.search.semantic import with_meaning
from lorepath.search.term_scores import TermScores
from lorepath.search.tuning import DEFAULT, Tuning
from lorepath.store.graph import Graph
from lorepath.store.index import KIND_CODES

__all__ = ["Hit", "Ranking"]

# This many more hits than were asked for are read, since their wording can still move them up.
_RESERVE = 6
# A sample sets the score to beat. It has this many places for each hit, above these shares of the highest base.
_SAMPLE, _CUTS = 6, (0.55, 0.3, 0.0)
# Among this few places, scoring every match costs less than ruling some out.
_SCORED_OUTRIGHT = 4000


class Ranking:
    """One query over one corpus, from which the best nodes or passages can be taken."""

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
            stats = CorpusStats(corpus, tuning)
            graph.cache[corpus, tuning] = stats, TermScores(corpus, stats)
        stats, term_scores = graph.cache[corpus, tuning]
        self._query = Query(graph, corpus, stats, term_scores, text, tuning, now)
        self.weights, self.date_terms = self._query.weights, self._query.date_terms
        words = Scorer(corpus, stats, self._query, tuning)
        self.scorer = with_meaning(graph, corpus, text, words, tuning.meaning)

    @property
    def matches(self) -> int:
        """This many nodes match at all."""
        return self.corpus.count_nodes(self.scorer.base > 0)

    def top(self, k: int, *, among: Mask | None = None, at_least: float = 0.0) -> list[Hit]:
        """Return the best nodes, each by its best passage. `among` is a mask, as `of_kind` and `of_memory` give."""
        if among is not None and not among.any():
            return []
        wanted = entries = k + _RESERVE
        while True:
            scored, best = self._best(entries, among, at_least)
            _, firsts = np.unique(self.corpus.column("seq", scored.places[best]), return_index=True)
            if len(firsts) >= wanted or len(best) < entries:
                break
            entries *= 3
        hits = self._with_phrases(self._hits(scored, best[np.sort(firsts)[:wanted]]))

        return self._current_first(hits, among)[:k]

    def passages(self, k: int, *, among: Mask | None = None, at_least: float = 0.0) -> list[Hit]:
        """Return the best passages, of which several may belong to one node."""
        hits = self._with_phrases(self._hits(*self._best(k, among, at_least)))
        whole = self._current_first([hit for hit in hits if not hit.passage], among)
        return final_order.ranked([*whole, *(hit for hit in hits if hit.passage)])

    @property
    def unknown_terms(self) -> list[str]:
        """These terms of the query are in nothing visible, and name no speaker and no date."""
        return self._query.unknown

    def best_score(self) -> float:
        return float(self._contenders(1, None, 0).scores.max(initial=0))

    def best_coverage(self, k: int, *, among: Mask, at_least: float) -> float:
        """Return the highest `Hit.coverage` among the same `passages`, without reading any of them."""
        scored, best = self._best(k, among, at_least)
        shares = (scored.parts[name][best] for name in ("together", "meaning") if name in scored.parts)
        return round(max(float(each.max(initial=0)) for each in shares), 4)

    def withheld(self) -> Places:
        """Return the documents that would have matched if policy did not deny them."""
        denied = self.corpus.denied
        found = {} if denied is None else self.corpus.postings(self._graph, list(self.weights), denied)
        places = np.concatenate([np.zeros(0, np.intp), *(places for places, _ in found.values())])
        return np.sort(places[np.unique(self.corpus.column("seq", places), return_index=True)[1]])

    def of_memory(self, memory: str) -> Mask:
        mask: Mask = self.corpus.memory == MEMORIES.index(memory)
        return mask

    def of_kind(self, *kinds: str) -> Mask:
        mask: Mask = reduce(np.logical_or, (self.corpus.kind == KIND_CODES[kind] for kind in kinds))
        return mask

    def _best(self, k: int, among: Mask | None, at_least: float) -> tuple[Scored, Places]:
        scored = self._contenders(k, among, at_least)
        strong = np.flatnonzero(scored.scores >= at_least)
        return scored, strong[self.corpus.best(scored.places[strong], scored.scores[strong], k)]

    def _current_first(self, hits: list[Hit], among: Mask | None) -> list[Hit]:
        def matching(ids: Sequence[str]) -> list[Hit]:
            places = self.scorer.able_to_reach(0, among)
            places = places[np.isin(self.corpus.column("id", places), [int(each, 16) for each in ids])]
            return self._hits(self.scorer.at(places), np.arange(len(places)))

        return final_order.current_first(self._graph, hits, self._query.asked, matching, self._tuning.overtaking)

    def _with_phrases(self, hits: list[Hit]) -> list[Hit]:
        return final_order.with_phrases(hits, self._text, self._query.asked, self._tuning.phrase)

    def _contenders(self, k: int, among: Mask | None, at_least: float) -> Scored:
        """Score every document that could be among the best `k`."""
        scorer = self.scorer
        if among is not None and np.count_nonzero(among) <= _SCORED_OUTRIGHT:
            listed = np.flatnonzero(among)
            return scorer.at(listed[scorer.base[listed] > 0])
        # The highest bases give a score that the best must beat, and only what might beat it is worked out.
        base = scorer.base if among is None else scorer.base * among
        highest = float(base.max(initial=0))
        samples = (np.flatnonzero(base > share * highest) for share in _CUTS)
        places = next((each for each in samples if len(each) >= _SAMPLE * k), None)
        if places is not None:
            places = places[np.argpartition(base[places], -_SAMPLE * k)[-_SAMPLE * k :]]
            at_least = max(at_least, float(np.partition(scorer.at(places).scores, -k)[-k]))
        return scorer.at(scorer.able_to_reach(at_least, among))

    def _hits(self, scored: Scored, chosen: Places) -> list[Hit]:
        seqs = self.corpus.column("seq", scored.places[chosen]).tolist()
        nodes, places = self._graph.at(set(seqs)), scored.places[chosen]
        passages = zip(self.corpus.column("passage", places).tolist(), places.tolist(), strict=True)
        parts = np.array([each[chosen] for each in scored.parts.values()], np.float64).round(4).T.tolist()
        return [
            Hit(
                nodes[seq],
                round(score, 6),
                {name: value for name, value in zip(scored.parts, row, strict=True) if value},
                *where,
            )
            for seq, score, row, where in zip(seqs, scored.scores[chosen].tolist(), parts, passages, strict=True)
            if seq in nodes
        ]

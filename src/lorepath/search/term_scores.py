"""Each term's share of BM25 that no query changes, kept for the terms in recent use.

Word frequencies are steep, so the few terms with long posting lists are nearly always here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lorepath.search.corpus import Corpus, Places, Scores
from lorepath.search.corpus_stats import CorpusStats
from lorepath.search.word_forms import postings_with_forms
from lorepath.store.graph import Graph

_KEPT_BYTES = 96_000_000
_ENTRY_BYTES = 400


class TermScore(NamedTuple):
    """One term's BM25 factor in each passage and group that has it."""

    places: Places
    in_text: Scores
    """`tf * (k1 + 1) / (tf + saturation)` at each place."""
    in_group: Scores
    """The same for every group, taken as one text."""
    groups: int
    """How many groups have the term."""

    @property
    def size(self) -> int:
        return self.places.nbytes + self.in_text.nbytes + self.in_group.nbytes


class TermScores:
    """A cache of `TermScore`, for the terms in recent use."""

    def __init__(self, corpus: Corpus, stats: CorpusStats, k1: float) -> None:
        self._corpus, self._stats, self._k1 = corpus, stats, np.float32(k1)
        self._kept: dict[str, TermScore | None] = {}
        self._bytes = 0

    def of(self, graph: Graph, terms: Sequence[str]) -> dict[str, TermScore]:
        """For those of the terms that any visible document has."""
        missing = [term for term in terms if term not in self._kept]
        postings = postings_with_forms(graph, self._corpus, missing) if missing else {}
        for term in missing:
            score = self._kept[term] = self._worked_out(*postings[term]) if term in postings else None
            self._bytes += _ENTRY_BYTES + (score.size if score else 0)
        found = {term: self._kept.pop(term) for term in dict.fromkeys(terms)}
        self._kept |= found
        while self._bytes > _KEPT_BYTES:
            dropped = self._kept.pop(next(iter(self._kept)))
            self._bytes -= _ENTRY_BYTES + (dropped.size if dropped else 0)
        return {term: score for term, score in found.items() if score}

    def _worked_out(self, places: Places, counts: Scores) -> TermScore:
        corpus, stats, k1 = self._corpus, self._stats, self._k1
        totals = np.bincount(corpus.group.take(places), counts, corpus.group_count).astype(np.float32)
        totals[0] = 0
        in_text = (k1 + 1) * counts / (counts + stats.saturation(places))
        return TermScore(
            places, in_text, (k1 + 1) * totals / (totals + stats.group_saturation), int(np.count_nonzero(totals))
        )

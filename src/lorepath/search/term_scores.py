"""A cache of the part of each term's BM25 score that no query changes.

Word frequencies are steep, so the few terms with long posting lists are nearly always here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lorepath.core.text.analysis import stem_in
from lorepath.search.corpus import Corpus, Places, Postings, Scores
from lorepath.search.corpus_stats import CorpusStats
from lorepath.search.tuning import OTHER_FORM
from lorepath.store import index
from lorepath.store.graph import Graph

# A shorter stem is shared by words that have nothing else in common.
_SHORTEST_STEM = 3


def postings_with_forms(graph: Graph, corpus: Corpus, terms: Sequence[str]) -> dict[str, Postings]:
    """Return what `Corpus.postings` does, with each term's other forms counted as that term."""
    if not graph.view.languages:
        return corpus.postings(graph, terms)
    found = {}
    for term in terms:
        postings = corpus.postings(graph, [term, *_other_forms(graph, corpus, term)])
        if postings:
            places, positions = np.unique(np.concatenate([each for each, _ in postings.values()]), return_inverse=True)
            counts = [each if form == term else each * OTHER_FORM for form, (_, each) in postings.items()]
            found[term] = places, np.bincount(positions, np.concatenate(counts)).astype(np.float32)
    return found


def _other_forms(graph: Graph, corpus: Corpus, term: str) -> list[str]:
    forms = set()
    for language in graph.view.languages if term[0].isalpha() else ():
        if len(stem := stem_in(language, term)) >= _SHORTEST_STEM:
            # A stemmer may change its stem's last letter, or its script.
            start = term[: max(_SHORTEST_STEM, len(stem) - 1)]
            alike = (each for shard in corpus.shards for each in index.terms_starting(graph, shard, start))
            forms |= {each for each in alike if stem in (each, stem_in(language, each))}
    return sorted(forms - {term})


_KEPT_BYTES = 96_000_000
_ENTRY_BYTES = 400


class TermScore(NamedTuple):
    """One term's BM25 frequency factor in each passage that has it, and in every group."""

    places: Places
    in_text: Scores
    in_group: Scores
    groups: int
    """This many groups have the term."""

    @property
    def size(self) -> int:
        return self.places.nbytes + self.in_text.nbytes + self.in_group.nbytes


class TermScores:
    """A cache of `TermScore`, for the terms in recent use."""

    def __init__(self, corpus: Corpus, stats: CorpusStats) -> None:
        self._corpus, self._stats = corpus, stats
        self._kept: dict[str, TermScore | None] = {}
        self._bytes = 0

    def of(self, graph: Graph, terms: Sequence[str]) -> dict[str, TermScore]:
        """Return the scores of those terms that any visible document has."""
        missing = [term for term in terms if term not in self._kept]
        postings = postings_with_forms(graph, self._corpus, missing) if missing else {}
        for term in missing:
            score = self._kept[term] = self._score(*postings[term]) if term in postings else None
            self._bytes += _ENTRY_BYTES + (score.size if score else 0)
        found = {term: self._kept.pop(term) for term in dict.fromkeys(terms)}
        self._kept |= found
        while self._bytes > _KEPT_BYTES:
            dropped = self._kept.pop(next(iter(self._kept)))
            self._bytes -= _ENTRY_BYTES + (dropped.size if dropped else 0)
        return {term: score for term, score in found.items() if score}

    def _score(self, places: Places, counts: Scores) -> TermScore:
        corpus, stats = self._corpus, self._stats
        totals = np.bincount(corpus.group.take(places), counts, corpus.group_count).astype(np.float32)
        totals[0] = 0
        groups = int(np.count_nonzero(totals))
        return TermScore(places, stats.in_passages(places, counts), stats.in_groups(totals), groups)

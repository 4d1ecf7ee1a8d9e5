"""A query as ranking sees it: weighted terms with their postings, the speakers and the periods that it names."""

import re
from collections import Counter
from datetime import date

import numpy as np

from lorepath.core.model.clock import to_datetime
from lorepath.core.text import dates
from lorepath.core.text.analysis import query_terms, stem
from lorepath.search import bm25, own_wording
from lorepath.search.corpus import Corpus, Places, Scores
from lorepath.search.corpus_stats import CorpusStats
from lorepath.search.term_scores import TermScores
from lorepath.search.tuning import (
    BACKGROUND,
    DAYS_AFTER,
    DAYS_BEFORE,
    FIT_AFTER,
    FIT_BEFORE,
    FIT_IN_LONG_PERIOD,
    LONG_PERIOD_DAYS,
    Tuning,
)
from lorepath.store import index
from lorepath.store.graph import Graph

# A pasted log is not a better query for having a thousand words.
_MAX_TERMS = 256
# A shorter word is one edit away from too many others.
_RESPELT_FROM, _RESPELT_AT_MOST = 6, 2
_FRAMING_WEIGHT = 0.1
_EPOCH = date(1970, 1, 1)
_WHEN = re.compile(r"\W*(?:when|how long)\b|.*\b(?:what|which) (?:year|month|date|day)\b", re.IGNORECASE)
_WORD = re.compile(r"\b[^\W\d_]+\b(?![-_./]\w)")
_SAID_BY = re.compile(r"\b(?:by|did) \Z", re.IGNORECASE)
_SAYS = re.compile(r"['’]s\b| (?:said|says|wrote|thinks?|wants?|asked)\b", re.IGNORECASE)


class Query:
    """A query's terms, with their weights and postings, and the speakers and periods that it names."""

    def __init__(
        self,
        graph: Graph,
        corpus: Corpus,
        stats: CorpusStats,
        term_scores: TermScores,
        text: str,
        tuning: Tuning,
        now: int | None,
    ) -> None:
        self.asked = dict(list(query_terms(text).items())[:_MAX_TERMS])
        """Each term has the weight that its wording gives it."""
        speakers = [index.SPEAKER + each for each in self.asked if stats.has_speakers]
        self.term_scores = term_scores.of(graph, [*self.asked, *speakers])
        self.asks_when = _WHEN.match(text[:300]) is not None
        self._stats = stats
        self._periods: list[dates.Period] = []
        self.date_terms: set[str] = set()
        if tuning.period and dates.might_name_a_date(text):
            self._periods, words = dates.periods_in(
                text[:2000], stats.years, None if now is None else to_datetime(now).date()
            )
            self.date_terms = set(query_terms(words))
            for term in self.date_terms - self.term_scores.keys():
                self.asked.pop(term, None)
        self.speakers: list[Places] = []
        for term in [each for each in self.asked if index.SPEAKER + each in self.term_scores]:
            if self._names_a_speaker(text, term):
                self.speakers.append(self.term_scores[index.SPEAKER + term].places)
                self.asked[term] *= tuning.speaker_as_word
        if tuning.misspelt:
            self._respell(graph, corpus, term_scores, tuning.misspelt)
        for term in self.asked.keys() & self.term_scores.keys():
            if own_wording.only_frames(corpus, self.term_scores[term].places):
                self.asked[term] *= _FRAMING_WEIGHT
        # A word that is nowhere counts as a rare one: the query is about something that is missing.
        having = {
            term: len(self.term_scores[term].places) if term in self.term_scores else min(1, corpus.count)
            for term in self.asked
        }
        self.weights = {
            term: weight * bm25.idf(corpus.count + BACKGROUND, having[term]) for term, weight in self.asked.items()
        }
        self.unknown = [term for term in self.asked if not {term, index.SPEAKER + term} & self.term_scores.keys()]
        self.full_score = bm25.full_score(self.weights.values())
        self.found = sorted(
            (term for term in self.asked if term in self.term_scores), key=lambda term: -self.weights[term]
        )

    def date_fit(self) -> Scores | None:
        """Return how well each document's date fits the query: 1 within a named day or month, and less around it."""
        if not self._periods:
            return None
        days, fit = self._stats.days, np.zeros(len(self._stats.days), np.float32)
        for first, last in self._periods[:40]:
            start, end = (first - _EPOCH).days, (last - _EPOCH).days
            near = np.flatnonzero((days >= start - DAYS_BEFORE) & (days <= end + DAYS_AFTER))
            late, early = days[near] - end, start - days[near]
            closeness = np.where(
                late > 0,
                FIT_AFTER * (1 - late / DAYS_AFTER),
                np.where(early > 0, FIT_BEFORE * (1 - early / DAYS_BEFORE), 1),
            )
            fit[near] = np.maximum(fit[near], closeness * (1 if end - start < LONG_PERIOD_DAYS else FIT_IN_LONG_PERIOD))
        return fit

    def _names_a_speaker(self, text: str, term: str) -> bool:
        """Tell whether the term is used as a name, as Max is in "what did Max change" and is not in "max retries"."""
        if term not in self.term_scores:
            return True
        found = (each for each in _WORD.finditer(text) if stem(each[0]) == term)
        return any(
            _SAID_BY.search(text, 0, each.start())
            or _SAYS.match(text, each.end())
            or (each[0].istitle() and text[: each.start()].rstrip()[-1:] not in ("", ".", "?", "!", ":"))
            for each in found
        )

    def _respell(self, graph: Graph, corpus: Corpus, term_scores: TermScores, weight: float) -> None:
        """Replace a term that the index has never held with the commonest term that is one typo away."""
        missing = [
            each for each in self.asked if each not in self.term_scores and index.SPEAKER + each not in self.term_scores
        ]
        missing = [each for each in missing if len(each) >= _RESPELT_FROM and each.isascii() and each.isalpha()]
        for term in missing if len(missing) <= _RESPELT_AT_MOST else ():
            alike: Counter[str] = Counter()
            for shard in corpus.shards:
                alike.update(index.terms_like(graph, shard, term[:2], len(term)))
            near = sorted(
                (each for each in alike if _one_typo_apart(term, each)), key=lambda each: (-alike[each], each)
            )
            if near and term not in alike and near[0] not in self.asked and (found := term_scores.of(graph, near[:1])):
                self.term_scores |= found
                self.asked[near[0]] = self.asked.pop(term) * weight


def _one_typo_apart(typed: str, known: str) -> bool:
    """Tell whether one letter was dropped, added, swapped or mistyped. A different ending makes a different word."""
    same = next((at for at, pair in enumerate(zip(typed, known, strict=False)) if pair[0] != pair[1]), None)
    if same is None or not known.isalpha():
        return False
    one, other = typed[same:], known[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return swapped or one[1:] == other or one == other[1:] or (one[1:] == other[1:] and len(one) > 1)

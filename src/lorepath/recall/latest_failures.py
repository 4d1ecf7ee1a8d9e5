"""The answer to "what broke CI last time?": the latest statements that the subject failed, whatever their words.

Such a question has one telling word, which a long history has everywhere, so the best matches are seldom the latest.
"""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from lorepath.core.model.kinds import Kind
from lorepath.core.text import prose, tone
from lorepath.core.text.analysis import query_terms, terms
from lorepath.core.text.prompts import subject_terms
from lorepath.recall.passages import Passage
from lorepath.recall.selection import Request
from lorepath.search import tuning
from lorepath.search.ranker import Hit

_FAILS = re.compile(r"(?<![\w-])(?:fail\w*|broken?|breaks?|breakages?|crash\w*|red|(?:went|go|gone) wrong)(?![\w-])")
_FAILURE_WORDS = "fail failure broke breakage crash red wrong"
# In "why does the last row fail?" it is the row that is last.
LATEST = re.compile(
    r"\b(?:last time|(?:most )?recently|lately|last(?=\W*$| fail| br[eo]| crash| go)"
    r"|(?:last|latest|recent)(?=(?: \S+){0,3} (?:failure|breakage|crash)|(?: \S+)? (?:failed|failing|broken|red) ))",
    re.IGNORECASE,
)
# "No tests failed" and "CI fails if the docs are stale" report no failure.
_SUPPOSES = re.compile(r"\b(?:if|unless|whether)\b")
_DOUBTS = re.compile(r"\b(?:would|could|might|will|should|may|can|no|none|0)\b")
_CLAUSE_END = re.compile(r"[,;(—]| - |\b(?:because|since)\b")
_MOST_SUBJECT_TERMS, _WORDS_APART, _READ, _GIVEN = 3, 4, 300, 3


def failed_subject(request: Request, query: str) -> set[str]:
    """Return the terms of the subject whose latest failure the query asks for, or none if it asks something else."""
    asked = query.lower()
    if request.form == "task" or not (LATEST.search(asked) and _FAILS.search(asked)):
        return set()
    rest = _FAILS.sub(" ", LATEST.sub(" ", asked))
    subject = set(subject_terms(rest) or query_terms(rest, or_stop_words=False))
    return subject if len(subject) <= _MOST_SUBJECT_TERMS else set()


def with_latest_failures_first(request: Request, query: str, passages: Sequence[Passage]) -> list[Passage] | None:
    """Return each thread's latest failure of the query's subject, then the passages that name that subject.

    Return None if the query asks for something else.
    """
    if not (subject := failed_subject(request, query)):
        return None
    threads: dict[str, Hit] = {}
    for hit in _newest_first(request, subject):
        if (hit.stored.step or 0) >= 0 and _reports_failure(hit.text, subject):
            threads.setdefault(hit.stored.node.thread or hit.stored.id, hit)
            if len(threads) == _GIVEN:
                break
    best, first = max([tuning.RELEVANT, *(each.rank for each in passages)]), []
    for place, hit in enumerate(threads.values()):
        rank = best * (1 + (_GIVEN - place) / 100)
        first.append(Passage(hit._replace(score=rank), hit.text, rank, at_work=True, is_note=False))
    given = {each.hit.place for each in first}
    on_subject = (each for each in passages if request.recipe.terms or not subject.isdisjoint(terms(each.text)))
    return [*first, *(each for each in on_subject if each.hit.place not in given)]


def _newest_first(request: Request, subject: set[str]) -> Iterator[Hit]:
    """Yield the latest passages of turns and commits that have the whole subject and a word for failure."""
    ranking, graph = request.ranking, request.graph
    corpus = ranking.corpus
    named, failed = (
        [places for places, _ in corpus.postings(graph, sorted(each)).values()]
        for each in (subject, set(terms(_FAILURE_WORDS)))
    )
    if len(named) == len(subject) and failed:
        places = reduce(np.intersect1d, named, np.concatenate(failed))
        places = places[ranking.of_kind(Kind.TURN, Kind.COMMIT)[places]]
        among = np.zeros(corpus.size, bool)
        among[places[np.argsort(-corpus.column("time", places), kind="stable")[:_READ]]] = True
        hits = ranking.passages(_READ, among=among)
        yield from sorted(hits, key=lambda each: (each.stored.recency, each.passage))


def _reports_failure(text: str, subject: set[str]) -> bool:
    """Tell whether some clause states that the subject failed, and does not deny or suppose it."""
    clauses = (each for one in prose.markdown_sentences(text) for each in _CLAUSE_END.split(one.lower()))
    for clause in clauses:
        for failed in () if _SUPPOSES.search(clause) else _FAILS.finditer(clause):
            before, after = clause[: failed.start()].split(), clause[failed.end() :].split()
            near = " ".join((*before[-_WORDS_APART:], *after[:_WORDS_APART]))
            is_denied = _DOUBTS.search(clause, 0, failed.start()) or tone.split_at_negation(clause[: failed.end()])[1]
            if not is_denied and subject <= set(terms(clause)) and not subject.isdisjoint(terms(near)):
                return True
    return False

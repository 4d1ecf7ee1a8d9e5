"""This module splits a person's turn into separate requests, each with the terms by which it is recognised."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.core.text import tone
from lorepath.core.text.practice_terms import CHORES, VERBS, terms_of
from lorepath.core.text.typed_text import typed_sentences

QUOTE_CHARS, MOST_QUOTES = 300, 10
_CLAUSE_END = re.compile(
    r"[,;:]\s|[，；、]|\s[-–—]+\s|\s(?:and\s)?(?=(?:but|then|so|because|since|if|once|while)\s)", re.IGNORECASE
)
# An absolute path points at a screenshot or a log of the moment.
_ABSOLUTE_PATH = re.compile(r"(?<![\w./:])(?:~?/[\w.-]+/|[a-z]:\\)")
# A clause with more terms than this describes a task.
_MOST_TERMS = 10
# The terms of a core are at most this far apart.
_SPAN = 3
# In a request with more terms than this, a core is too small a part to stand for it.
_BRIEF_TERMS = 5

Core = tuple[str, ...]
"""The terms that two wordings of one request have in common: two terms, a chore, or one thing forbidden."""
NOT = "-"
"""A prohibition's core starts with this."""


class Request(NamedTuple):
    """One clause that asks for something, or forbids it."""

    clause: str
    sentence: str
    terms: tuple[str, ...]
    forbids: bool
    describes: bool
    """Whether the clause is worded as a remark, which may only hint at a wish."""

    @property
    def cores(self) -> set[Core]:
        pairs = (pair for at in range(len(self.terms)) for pair in combinations(self.terms[at : at + _SPAN + 1], 2))
        cores: set[Core] = {tuple(sorted(pair)) for pair in pairs if CHORES.isdisjoint(pair)}
        cores |= {(term,) for term in CHORES.intersection(self.terms)}
        if self.forbids and len(self.terms) == 1 and VERBS.isdisjoint(self.terms):
            cores.add(self.terms)
        return {(NOT, *core) for core in cores} if self.forbids else cores


def requests_in(prompt: str) -> Iterator[Request]:
    for sentence in typed_sentences(prompt):
        for clause in _CLAUSE_END.split(sentence) if len(sentence) <= QUOTE_CHARS else ():
            said = clause.lower().replace("’", "'")
            if tone.asks_for_nothing(said) or _ABSOLUTE_PATH.search(said):
                continue
            for side, forbids in zip(tone.split_at_negation(said), (False, True), strict=True):
                if 0 < len(terms := tuple(dict.fromkeys(terms_of(side)))) <= _MOST_TERMS:
                    yield Request(clause.strip(), sentence, terms, forbids, tone.describes(said))


def marks_of(cores: Iterable[Core]) -> tuple[str, ...]:
    """Return cores as they are stored: hashed, so that a verdict can outlive the words that it was passed on."""
    return tuple(sorted({make_id(*core) for core in cores}))


def marks_in(text: str) -> tuple[str, ...]:
    """Return the marks of a text that makes one brief request. A text that makes several matches none of them."""
    asked = [each for each in requests_in(text) if each.cores]
    return marks_of(asked[0].cores) if len(asked) == 1 and len(asked[0].terms) <= _BRIEF_TERMS else ()


def marks_about(question: str) -> tuple[str, ...]:
    """Return the marks of any request, for or against, that a question could be about."""
    terms = sorted(set(terms_of(question)[: 2 * _MOST_TERMS]))
    cores = [*combinations(terms, 1), *combinations(terms, 2)]
    return marks_of([*cores, *((NOT, *core) for core in cores)])


def is_said_in(text: str, other: str) -> bool:
    """Return whether `other` asks for all that `text` does, and forbids all that it forbids."""
    asked, said = list(requests_in(text)), list(requests_in(other))
    return bool(asked) and all(
        any(each.forbids == one.forbids and set(each.terms) - VERBS <= set(one.terms) for one in said) for each in asked
    )


def forbids_what_is_asked(text: str, other: str) -> bool:
    """Return whether `text` forbids what `other` asks for.

    A ban with more words may be narrower, and is no denial.
    """
    asked = [set(each.terms) for each in requests_in(other) if not (each.forbids or each.describes)]
    return any(set(each.terms) <= terms for each in requests_in(text) if each.forbids and each.cores for terms in asked)

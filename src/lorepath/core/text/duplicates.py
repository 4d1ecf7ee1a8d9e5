"""Detecting a text that only repeats another. Every package removes its duplicates with this."""

import re
from functools import lru_cache
from itertools import filterfalse, pairwise
from typing import NamedTuple

from lorepath.core.text.analysis import content_terms

# A text of some length says the same if this share of its word pairs is in the other. A sentence or two can turn on
# one word, so they must have all their pairs there, and a few words must be the very same.
_SAID_AGAIN, _SOME_LENGTH, _A_FEW_WORDS = 0.6, 20, 6
_NEGATION = re.compile(r"\b(?:no|not|cannot|without)\b|n['’]t\b", re.IGNORECASE)
_COMPARED_CHARS = 4000


class _Wording(NamedTuple):
    """The features by which two texts are compared."""

    folded: str
    pairs: set[tuple[str, str]]
    numbers: set[str]
    negated: bool

    def is_in(self, other: "_Wording") -> bool:
        if self.folded == other.folded:
            return True
        if len(self.pairs) < _A_FEW_WORDS or not self.numbers <= other.numbers:
            return False
        if len(self.pairs) < _SOME_LENGTH:
            return self.pairs <= other.pairs and (self.negated == other.negated or self.folded in other.folded)
        return self.negated <= other.negated and len(self.pairs & other.pairs) >= _SAID_AGAIN * len(self.pairs)


class Repeats:
    """The texts said so far, and a count of those that added nothing to them."""

    def __init__(self) -> None:
        self.count = 0
        self._said: list[_Wording] = []

    def has(self, text: str) -> bool:
        wording = _wording_of(text)
        return any(map(wording.is_in, self._said))

    def add(self, text: str) -> None:
        self._said.append(_wording_of(text))

    def is_new(self, text: str) -> bool:
        """Return whether the text is new. A new text is remembered, and a repeat is counted."""
        if self.has(text):
            self.count += 1
            return False
        self.add(text)
        return True


@lru_cache(maxsize=128)
def _wording_of(text: str) -> _Wording:
    terms = content_terms(text) if len(text) <= _COMPARED_CHARS else []
    numbers = {term for term in filterfalse(str.isalpha, terms) if any(map(str.isdigit, term))}
    return _Wording(" ".join(text.casefold().split()), set(pairwise(terms)), numbers, bool(_NEGATION.search(text)))

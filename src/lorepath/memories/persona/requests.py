"""This module splits a person's turn into separate requests, each with the terms by which it is recognised."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.core.text import tone
from lorepath.core.text.accents import folded
from lorepath.core.text.analysis import plain_words, stem
from lorepath.core.text.english import ASSENT_WORDS, FRAMING_WORDS, STOP_WORDS
from lorepath.core.text.stop_words import without_stop_words
from lorepath.core.text.typed_text import typed_sentences

QUOTE_CHARS, MOST_QUOTES = 300, 10
_CLAUSE_END = re.compile(r"[,;:]\s|[，；、]|\s[-–—]+\s|\s\(|\s(?:and|but|then|so|because|if)\s", re.IGNORECASE)
# A path from the root points at a plan, a screenshot or a log of the moment. The rest mark a program's output.
_NOT_A_REQUEST = re.compile(
    r"^\W*\"\w+\": |(?<![\w./:])(?:~?/[\w.-]+/|[a-z]:\\)|\[[\w:. ]+\]|\d:\d\d|\w: \S.*\w: \S|\w[\w)]:\d|:$"
)
_LINK = re.compile(r"https?://\S+|(?<=\w)\.[a-z]{1,4}\b(?![./])|['’]\w{0,2}\b")
# A deep path names one thing, such as a plan. Its folders and the parts of its name are not so many shared words.
_DEEP_PATH = re.compile(r"(?<![^\s`'\"(])(?:[@\w.-]+/){2,}([\w-]+)\.[a-z]{1,4}\b")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
_UNSPACED = "\u0e00-\u0eff\u3041-\u9fff"
# A script without spaces is read in overlapping pairs. Indic scripts write vowels as marks, which `\w` leaves out.
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|((?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff]){{2,}})")
# Inflection is mostly at the end of a word, in languages that the stemmer does not know too.
_TERM_LETTERS, _HANGUL_LETTERS = 7, 2
# A clause with more terms than this describes a task.
_MOST_TERMS = 16
# The terms of a core are at most this far apart.
_SPAN = 3

Core = tuple[str, ...]
"""The one or two terms that several wordings of a request have in common."""
NOT = "-"
"""A prohibition's core starts with this."""


class Request(NamedTuple):
    """One clause that asks for something, or forbids it."""

    clause: str
    sentence: str
    terms: tuple[str, ...]
    forbids: bool

    @property
    def cores(self) -> set[Core]:
        pairs = (pair for at in range(len(self.terms)) for pair in combinations(self.terms[at : at + _SPAN + 1], 2))
        return {self.core_of(each) for each in (*pairs, *combinations(self.terms, 1))}

    def core_of(self, terms: Iterable[str]) -> Core:
        return (NOT,) * self.forbids + tuple(sorted(terms))


def words_of(text: str) -> list[str]:
    """Return the text's words in order, less those that a list knows to say nothing."""
    found = _WORD.findall(folded(without_stop_words(_LINK.sub("", text))[0]).casefold())
    words = (_DRAWN_OUT.sub(r"\1\1", "".join(each)) for each in found)
    return [word for word in words if word not in STOP_WORDS and word not in ASSENT_WORDS]


@lru_cache(maxsize=5000)
def terms_of(text: str) -> tuple[str, ...]:
    text = _DEEP_PATH.sub(lambda path: re.sub(r"[\W\d_]", "", path[1]), text)
    return tuple(dict.fromkeys(map(term_of, words_of(text))))


@lru_cache(maxsize=20_000)
def term_of(word: str) -> str:
    return word[:_HANGUL_LETTERS] if "\uac00" <= word[0] <= "\ud7a3" else stem(word)[:_TERM_LETTERS]


VERBS = frozenset(map(term_of, (*FRAMING_WORDS, "run", "always")))
"""English words that take their meaning from what they govern."""


def requests_in(prompt: str) -> Iterator[Request]:
    for sentence in typed_sentences(prompt):
        is_typed = len(sentence) <= QUOTE_CHARS and not _NOT_A_REQUEST.search(sentence.lower())
        for clause in _CLAUSE_END.split(sentence) if is_typed else ():
            said = clause.lower().replace("’", "'")
            if tone.asks_for_nothing(said):
                continue
            for side, forbids in zip(tone.split_at_negation(said), (False, True), strict=True):
                if side and 0 < len(terms := terms_of(side)) <= _MOST_TERMS:
                    yield Request(clause.strip(), sentence, terms, forbids)


def marks_of(cores: Iterable[Core]) -> tuple[str, ...]:
    """Return cores as they are stored: hashed, so that a verdict can outlive the words that it was passed on."""
    return tuple(sorted({make_id(*core) for core in cores}))


@lru_cache(maxsize=64)
def wordings_in(text: str) -> frozenset[Core]:
    """Return what each of a text's requests is about, whatever the order of its words and its light verb."""
    return frozenset(each.core_of(telling) for each in requests_in(text) if (telling := set(each.terms) - VERBS))


def verbatim(text: str) -> Core:
    return ("=", *plain_words(text))


def is_marked(text: str, marks: Collection[str]) -> bool:
    """Return whether the marks cover a text: as it stands, or in every one of its requests."""
    own = marks_of(wordings_in(text))
    return make_id(*verbatim(text)) in marks or (bool(own) and all(each in marks for each in own))


def marks_about(question: str) -> tuple[str, ...]:
    """Return the marks of any request, for or against, that a question could be about."""
    terms = sorted(terms_of(question)[:_MOST_TERMS])
    cores = [*combinations(terms, 1), *combinations(terms, 2)]
    return marks_of([*cores, *((NOT, *core) for core in cores)])


def is_said_in(text: str, other: str) -> bool:
    """Return whether `other` asks for all that `text` does, and forbids all that it forbids."""
    asked, said = list(requests_in(text)), list(requests_in(other))
    return bool(asked) and all(
        any(each.forbids == one.forbids and set(each.terms) - VERBS <= set(one.terms) for one in said) for each in asked
    )


def forbids_what_is_asked(text: str, other: str) -> bool:
    """Return whether `text` forbids what `other` asks for. A ban with more words may be narrower, and is no denial."""
    asked = [set(each.terms) for each in requests_in(other) if not each.forbids]
    banned = (set(each.terms) for each in requests_in(text) if each.forbids and not VERBS.issuperset(each.terms))
    return any(ban <= terms for ban in banned for terms in asked)

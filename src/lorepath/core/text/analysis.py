"""Turning text into index terms: folded, stemmed, with identifiers both split and whole, and CJK as bigrams.

A word is stemmed in the language that its script implies, and as English where the script implies none.
Changing what this module yields means raising `VERSION`, which makes the next `ingest` index each store again.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse

import Stemmer

from lorepath.core.text.accents import folded
from lorepath.core.text.english import BASE_FORMS, FRAMING_WORDS, STOP_WORDS
from lorepath.core.text.stop_words import without_stop_words

VERSION = 4

_WORD_CHARS = 48
_PATH_CHARS = 200
_CACHED_CHUNKS = 100_000
_FRAMING_WEIGHT = 0.35
# A piece of an identifier says less than the identifier, and there are several of them.
_PIECE_WEIGHT = 0.5

# The scripts of India write vowels as marks, which `\w` does not count as part of a word.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_COMPOUND = re.compile(rf"[\w{_INDIC}]+(?:[./\\-][\w{_INDIC}]+)*(?:\+\+|#(?!\w))?")
_NAME = re.compile(rf"[\w{_INDIC}+#-]+")
_PIECE = re.compile(rf"[{_INDIC}]+|[A-Z]{{2,}}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[^\W_A-Z{_INDIC}]+")
_PLAIN_WORD = re.compile(rf"(?:[^\W_]|[{_INDIC}])+(?:\+\+|#(?!\w))?")
_WEB_SCHEME = re.compile(r"https?://(?=\w)")
_HASH = re.compile(r"[0-9a-f-]{12,}")
# By the first word of a letter's name in Unicode.
_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}

_stemmers = threading.local()


@cache
def _unspaced() -> re.Pattern[str]:
    """Return the pattern for runs of scripts without spaces. It is compiled late, because large ranges are slow."""
    return re.compile(
        "([\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]+)"
    )


def stem(word: str) -> str:
    word = word.casefold()[:_WORD_CHARS]
    script = "" if word.isascii() else unicodedata.name(word[-1], "").partition(" ")[0]
    return stem_in(_LANGUAGE_OF_SCRIPT.get(script, "english"), BASE_FORMS.get(word, word))


def stem_in(language: str, word: str) -> str:
    """Return the stem of a lower-case word in one of Snowball's languages."""
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word)) or word


def languages() -> list[str]:
    return [each for each in Stemmer.algorithms() if "porter" not in each]


def plain_words(text: str) -> list[str]:
    """Return the text's words unstemmed, without case or accents. In a script without spaces, each character is one."""
    runs = enumerate(_unspaced().split(text.casefold() if text.isascii() else folded(text).casefold()))
    return [word for position, run in runs for word in (run if position % 2 else _PLAIN_WORD.findall(run))]


def _weighted_terms(chunk: str) -> Iterator[tuple[str, float]]:
    """Yield the terms of a run of text without spaces, each with the weight that it has in a query."""
    if "://" in chunk:
        # A link says nothing about HTTP.
        chunk = _WEB_SCHEME.sub(" ", chunk)
    if chunk.isascii():
        yield from _spaced_terms(chunk)
        return
    for position, run in enumerate(_unspaced().split(folded(chunk))):
        if position % 2 == 0:
            yield from _spaced_terms(run)
        else:
            yield from ((run[start : start + 2], 1.0) for start in range(len(run) - 1))
            # Single characters are indexed so that a one-character query finds them.
            yield from ((character, 1.0 if len(run) == 1 else 0.0) for character in run)


def _spaced_terms(text: str) -> Iterator[tuple[str, float]]:
    for compound in _COMPOUND.findall(text):
        names = _NAME.findall(compound)
        share = 1.0 if len(names) == 1 else _PIECE_WEIGHT
        for name in names:
            yield from ((term, weight * share) for term, weight in _identifier_terms(name))
        if len(names) > 1:
            path = compound.casefold().replace("\\", "/")[-_PATH_CHARS:]
            yield path, 1.0
            if "." in (file := path.rpartition("/")[2]) and file != path:
                yield file, 1.0


def _identifier_terms(name: str) -> Iterator[tuple[str, float]]:
    pieces = [name] if name[-1] in "+#" or _HASH.fullmatch(name) else _PIECE.findall(name)
    share = 1.0 if len(pieces) == 1 else _PIECE_WEIGHT
    for piece in pieces:
        term = stem(piece)
        if piece.lower() in STOP_WORDS:
            yield term, 0.0
        else:
            yield term, share * (_FRAMING_WEIGHT if term in _framing_terms() else 1.0)
    if len(pieces) > 1:
        # Without its separators, so that `getUserId` and `get_user_id` are one term.
        yield stem("".join(pieces)), 1.0


@cache
def _framing_terms() -> frozenset[str]:
    return frozenset(map(stem, FRAMING_WORDS))


class _ChunkTerms(dict[str, tuple[str, ...]]):
    """A cache of the terms in each run of characters."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        word = chunk.rstrip(".,:;!?")
        plain = word.isascii() and word.isalpha() and (word.islower() or word.istitle())
        found = (stem(word),) if plain else tuple(term for term, _ in _weighted_terms(chunk))
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _PATH_CHARS:
            self[chunk] = found
        return found


_chunk_terms = _ChunkTerms()


def terms(text: str) -> list[str]:
    """Return every term of the text, in order."""
    return list(chain.from_iterable(map(_chunk_terms.__getitem__, text.split())))


def content_terms(text: str) -> list[str]:
    """Return the terms of the text in order, less its stop words."""
    stop = _stop_terms()
    return list(filterfalse(stop.__contains__, terms(text)))


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(map(stem, STOP_WORDS))


def term_counts(text: str) -> Counter[str]:
    return Counter(chain.from_iterable(map(_chunk_terms.__getitem__, text.split())))


@lru_cache(maxsize=20_000)
def _cached_weighted_terms(chunk: str) -> tuple[tuple[str, float], ...]:
    return tuple(_weighted_terms(chunk))


def query_terms(query: str, *, or_stop_words: bool = True) -> dict[str, float]:
    """Return the distinct terms of a query with their weights. Stop words count only when it has nothing else."""
    telling, doubtful = without_stop_words(query)
    weights = {term: weight for term, weight in _weights(telling).items() if weight}
    if not or_stop_words:
        return weights
    if weights:
        return weights | {term: _FRAMING_WEIGHT for term in _weights(doubtful) if term not in weights}
    every = _weights(query)
    return {term: weight for term, weight in every.items() if weight} or dict.fromkeys(every, 1.0)


def _weights(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for chunk in dict.fromkeys(text.split()):
        for term, weight in _cached_weighted_terms(chunk[: 4 * _PATH_CHARS]):
            weights[term] = max(weight, weights.get(term, 0.0))
    return weights

"""The keys by which a document's forgotten sentences and secrets are known again in an edited text.

No key stands for a short run of words, since a chain of those could be guessed word by word.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from lorepath.core.secrets.assigned_secrets import looks_generated

BLANK = "[forgotten]"
TELLING_WORDS = 4
"""The fewest words that are barred wherever they stand. Fewer, such as "Accepted" or "Redis", are too common."""

# In a sentence of this many words, one word more, less or different leaves it the same sentence.
_NEAR_WORDS = 6
_LONGEST_WORDS = 60
_CODE_CHARS, _KEY_CHARS = 6, 12
_WORD = re.compile(r"\w+(?:-\w+)*")
# This split is part of the stored format. Tombstones hold hashes of its pieces, and the text to make new ones from is
# gone, so under any other split, such as that of `core/text/prose.py`, a forgotten sentence could be read in again.
_STORED_BREAK = re.compile(
    rf"^[ \t]*(?:```|~~~).*|^[ \t]*\d+[.)] |[.!?](?=\s|$)|[\n。！？]|{re.escape(BLANK)}", re.MULTILINE
)

Lookup = Callable[[Iterable[str]], set[str]]
"""A function that returns the marked keys among those that it is given."""


class Reach(NamedTuple):
    """The places where a text's keys hold: whole scopes for distinctive text, and only its own file for the rest."""

    scopes: Sequence[str]
    files: Sequence[str]


class _Word(NamedTuple):
    """One word of a text, with its place."""

    folded: str
    start: int
    end: int
    is_code: bool
    """Whether the word could be a password or a key."""
    is_key: bool


def keys_of(text: str, reach: Reach, *, near: bool) -> set[str]:
    """Return the keys that bar a text. With `near`, they also bar its sentences with one word changed."""
    keys: set[str] = set()
    everywhere = (*reach.scopes, *reach.files)
    for sentence in _sentences(text):
        keys.update(key for word in sentence for key in _secret_keys(word, reach))
        keys.update(_keys(reach.files, "sentence", sentence))
        if len(sentence) >= TELLING_WORDS:
            keys.update(_keys(everywhere, "run", sentence), _keys(everywhere, "opening", sentence[:TELLING_WORDS]))
        if near and len(sentence) >= _NEAR_WORDS:
            shorter = _without_one_word(sentence, sparing_codes=True)
            keys.update(key for each in (sentence, *shorter) for key in _keys(reach.files, "near", each))
    return keys


def matches(text: str, reach: Reach, marked: Lookup) -> dict[str, list[tuple[int, int]]]:
    """Return the marked keys that a text has, each with the spans that it covers."""
    sentences = _sentences(text)
    words = [word for sentence in sentences for word in sentence]
    everywhere = (*reach.scopes, *reach.files)
    spans: dict[str, list[tuple[int, int]]] = {}

    def ask(keys: Iterable[str], run: Sequence[_Word]) -> None:
        for key in keys:
            spans.setdefault(key, []).append((run[0].start, run[-1].end))

    for sentence in sentences:
        for word in sentence:
            ask(_secret_keys(word, reach), [word])
        if reach.files:
            ask(_keys(reach.files, "sentence", sentence), sentence)
            for each in (sentence, *_without_one_word(sentence, sparing_codes=False)):
                ask(_keys(reach.files, "near", each), sentence)
    # A forgotten sentence may now be wrapped otherwise, or be part of a longer one.
    openings = [_keys(everywhere, "opening", words[at : at + TELLING_WORDS]) for at in range(len(words))]
    known = marked(key for keys in openings for key in keys)
    for at in (at for at, keys in enumerate(openings) if not known.isdisjoint(keys)):
        for end in range(at + TELLING_WORDS, min(at + _LONGEST_WORDS, len(words)) + 1):
            ask(_keys(everywhere, "run", words[at:end]), words[at:end])
    return {key: spans[key] for key in marked(spans)}


def blanked(text: str, reach: Reach, marked: Lookup) -> str:
    """Return a text with `BLANK` in the place of each forgotten sentence and secret."""
    parts, done = [], 0
    for start, end in sorted(span for spans in matches(text, reach, marked).values() for span in spans):
        if start >= done:
            parts += [text[done:start], BLANK]
        done = max(done, end)
    return "".join((*parts, text[done:]))


def has_words(text: str) -> bool:
    return bool(_sentences(text))


def _sentences(text: str) -> list[list[_Word]]:
    """Return the words of each sentence or line. A very long one is cut into several."""
    edges = [0, *(at for match in _STORED_BREAK.finditer(text) for at in match.span()), len(text)]
    bounds = zip(edges[::2], edges[1::2], strict=True)
    found = ([_word(match) for match in _WORD.finditer(text, start, end)] for start, end in bounds)
    return [words[at : at + _LONGEST_WORDS] for words in found for at in range(0, len(words), _LONGEST_WORDS)]


def _word(match: re.Match[str]) -> _Word:
    word = match[0]
    is_key = len(word) >= _KEY_CHARS and looks_generated(word)
    is_code = is_key or (len(word) >= _CODE_CHARS and any(map(str.isdigit, word)))
    return _Word(word.casefold(), *match.span(), is_code, is_key)


def _keys(places: Iterable[str], form: str, words: Sequence[_Word]) -> list[str]:
    said = " ".join(word.folded for word in words)
    return [f"{place}/{form}/{said}" for place in places]


def _secret_keys(word: _Word, reach: Reach) -> list[str]:
    """Return the keys of a word that may be a secret.

    Four bytes tell a secret from a file's other words, and are too few to work a strong one out from.
    """
    if not word.is_code:
        return []
    short = blake2b(word.folded.encode(), digest_size=4).hexdigest()
    return [f"{place}/secret/{short}" for place in (*reach.files, *(reach.scopes if word.is_key else ()))]


def _without_one_word(sentence: list[_Word], *, sparing_codes: bool) -> Iterator[list[_Word]]:
    """Yield the sentence with each word left out in turn.

    With `sparing_codes` a secret is never left out, so that a forgotten sentence may be read again once its secret is
    replaced.
    """
    for at, word in enumerate(sentence):
        if not (sparing_codes and word.is_code):
            yield sentence[:at] + sentence[at + 1 :]

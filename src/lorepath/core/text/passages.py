"""Cutting a long text into passages: a few lines each, which end where a paragraph, a list's item or a sentence does.

The index refers to passages by number, so a change here means raising `analysis.VERSION`, and the number in
`store.vectors.BY_PASSAGE`. So does a change to `prose.sentence_starts`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from lorepath.core.text.prose import ends_sentence, sentence_starts

# In characters. An answer is usually two sentences, and this holds them with the line that introduces them.
_SHORTEST, _LONGEST = 180, 520
MOST_PASSAGES = 255

_ITEM = r"[ \t]{0,1}(?:[-*+•]|\d{1,3}[.)]|\*\*\d)"
# Each matches up to the last boundary of its kind. A line that introduces keeps what follows.
_BETWEEN_BLOCKS = (
    re.compile(r"(?s:.*)\n(?=#{1,6} )"),
    re.compile(r"(?s:.*)\n(?<![:\n*]\n)\n"),
    re.compile(rf"(?s:.*)\n(?<![:\n]\n)(?={_ITEM}|\|)"),
)
_BETWEEN_WORDS = (re.compile(r"(?s:.*)\n"), re.compile(r"(?s:.*)\s"))
_ENDS_IN_HEADING = re.compile(r"(?:\A|\n)(?=#{1,6} [^\n]*\s*\Z)")


@lru_cache(maxsize=128)  # A search comes back to one text for each of its passages.
def spans(text: str) -> list[tuple[int, int]]:
    """Return where each passage starts and ends. Together the passages cover the text."""
    scale = 1 + len(text) // (_SHORTEST * MOST_PASSAGES)
    shortest, longest = _SHORTEST * scale, _LONGEST * scale
    cuts = [0]
    while len(text) - cuts[-1] > longest:
        first, last = cuts[-1] + shortest, min(cuts[-1] + longest, len(text) - shortest // 3)
        cut = next(_boundaries(text, cuts[-1], first, last), last)
        heading = _ENDS_IN_HEADING.search(text, first, cut)
        cuts.append(heading.end() if heading else cut)
    return list(pairwise([*cuts, len(text)]))


def _boundaries(text: str, start: int, first: int, last: int) -> Iterator[int]:
    """Yield the last boundary of each kind between `first` and `last`, the strongest first."""
    yield from (found.end() for each in _BETWEEN_BLOCKS if (found := each.match(text, first, last)))
    passage = text[start : last + 1]
    starts = reversed(list(sentence_starts(passage, casual=True)))
    yield from (start + at for at in starts if start + at >= first and ends_sentence(passage[:at]))
    yield from (found.end() for each in _BETWEEN_WORDS if (found := each.match(text, first, last)))


def passages(text: str) -> list[str]:
    return [text] if len(text) <= _LONGEST else [text[start:end] for start, end in spans(text)]

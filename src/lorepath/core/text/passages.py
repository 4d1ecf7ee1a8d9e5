"""Cutting a long text into passages: a few lines each, which end where a paragraph, a list's item or a sentence does.

The index refers to passages by number, so a change here means raising `analysis.VERSION`, and the number in
`store.vectors.BY_PASSAGE`. For that reason the boundaries are fixed here, and do not follow `prose.sentence_starts`.
"""

import re
from functools import lru_cache
from itertools import pairwise

# In characters. An answer is usually two sentences, and this holds them with the line that introduces them.
_SHORTEST, _LONGEST = 180, 520
MOST_PASSAGES = 255

_ITEM = r"[ \t]{0,1}(?:[-*+•]|\d{1,3}[.)]|\*\*\d)"
# Each matches up to the last boundary of its kind, the strongest first. A line that introduces keeps what follows.
_BOUNDARIES = tuple(
    re.compile(f"(?s:.*){boundary}")
    for boundary in (
        r"\n(?=#{1,6} )",
        r"\n(?<![:\n*]\n)\n",
        rf"\n(?<![:\n]\n)(?={_ITEM}|\|)",
        r"(?:(?<!\b\d)(?<!\be\.g)(?<!\bi\.e)[.!?][*`\")]{0,2}\s|[。！？])",
        r"\n",
        r"\s",
    )
)
_ENDS_IN_HEADING = re.compile(r"(?:\A|\n)(?=#{1,6} [^\n]*\s*\Z)")


@lru_cache(maxsize=128)  # A search comes back to one text for each of its passages.
def spans(text: str) -> list[tuple[int, int]]:
    """Return where each passage starts and ends. Together the passages cover the text."""
    scale = 1 + len(text) // (_SHORTEST * MOST_PASSAGES)
    shortest, longest = _SHORTEST * scale, _LONGEST * scale
    cuts = [0]
    while len(text) - cuts[-1] > longest:
        first, last = cuts[-1] + shortest, min(cuts[-1] + longest, len(text) - shortest // 3)
        cut = next((found.end() for each in _BOUNDARIES if (found := each.match(text, first, last))), last)
        heading = _ENDS_IN_HEADING.search(text, first, cut)
        cuts.append(heading.end() if heading else cut)
    return list(pairwise([*cuts, len(text)]))


def passages(text: str) -> list[str]:
    return [text] if len(text) <= _LONGEST else [text[start:end] for start, end in spans(text)]

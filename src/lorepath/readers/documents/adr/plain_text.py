"""This module gives a record's blocks as the plain sentences that a reader sees, without Markdown."""

import re

from lorepath.core.text.prose import SENTENCE_CHARS, sentences
from lorepath.readers.documents.markup.inline import plain

BECAUSE = r"because|car|parce qu(?:e|['’])|puisque|weil|denn|porque|ya que|pois|perché|因为|なぜなら"
"""The word that opens a reason, in the languages whose headings are known."""

_NOTHING = re.compile(
    r"\W*+(?:(?:n/?a|none|nothing|tb[acd]|todo|not applicable|no)\W*+(?:$|yet\b|(?:currently|known|identified"
    r"|considered|at this|at the|so far|to be)\b)|n/a\b|optional section\b|$)",
    re.IGNORECASE,
)


def plain_sentences(text: str) -> list[str]:
    """Return the sentences of a block, as plain words."""
    return [each[:SENTENCE_CHARS] for each in sentences(plain(text))]


def first_sentence(text: str) -> str:
    return next(iter(plain_sentences(text[: 4 * SENTENCE_CHARS])), "")


def says_nothing(text: str) -> bool:
    """Return whether a block is only `N/A`, `TBD`, an image or the like."""
    return _NOTHING.match(plain(text[: 4 * SENTENCE_CHARS])) is not None

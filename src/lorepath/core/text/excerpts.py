"""Shorter forms of a text: one line, or the passage that matches a query."""

import re
from collections.abc import Mapping
from itertools import pairwise

from lorepath.core.text.analysis import terms
from lorepath.core.text.prose import ends_sentence, sentence_starts
from lorepath.core.text.tokens import TokenCounter

ELLIPSIS = "…"
_CLAUSE_END = re.compile(r"\n\s*+|[;:] +|；")
# A long clause is cut, so that it can fit a small budget.
_PIECE = re.compile(r".{1,160}+\s{0,8}+\Z|.{1,100}\s|.{1,40}", re.DOTALL)
# Controls, line separators, marks that reorder text, lone surrogates, and the invisible copy of ASCII.
UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_CHARS_PER_TOKEN_AT_MOST = 12


def printable(text: str) -> str:
    """Return the text without characters that could steer a terminal, reorder what is shown or hide words."""
    return UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def list_on_one_line(text: str) -> str:
    """Return a list's items with semicolons in place of their bullets, for a place that has only one line."""
    first, *rest = (each.strip() for each in re.split(r"(?m)^[ \t]*[-*+][ \t]+", text))
    items = [each for each in (first, *rest) if each]
    return " ".join([*(each if each[-1] in ".,:;?!" else f"{each};" for each in items[:-1]), *items[-1:]])


def one_line(text: str, limit: int = 160) -> str:
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit and len(text) <= limit * 8:
        return line
    cut = line[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[limit // 2 :] else cut) + ELLIPSIS


def excerpt(text: str, weights: Mapping[str, float], max_tokens: int, count: TokenCounter) -> str:
    """Return the text if it fits, or else the passage around its best match, with ellipses where it was cut."""
    text = text.strip()
    if len(text) <= max_tokens * _CHARS_PER_TOKEN_AT_MOST and count(text) <= max_tokens:
        return text
    units = _clauses(text)
    first = last = _best_clause(units, weights)
    room = max_tokens - count(units[first]) - 2 * count(ELLIPSIS + " ")
    growing = True
    while growing:
        growing = False
        # What follows a match usually explains it, so the passage grows twice as fast that way.
        for step in (1, -1, 1):
            position = last + 1 if step > 0 else first - 1
            if 0 <= position < len(units) and (cost := count(units[position])) <= room:
                first, last, room, growing = min(first, position), max(last, position), room - cost, True
    passage = "".join(units[first : last + 1]).strip()
    cut_short = room < 0
    while room < 0 and passage and count(passage) > max_tokens - 4:
        passage = passage[: len(passage) * 4 // 5]
    before = f"{ELLIPSIS} " if first else ""
    after = f" {ELLIPSIS}" if cut_short or last < len(units) - 1 else ""
    return f"{before}{passage}{after}"


def from_best_match(text: str, weights: Mapping[str, float]) -> str:
    """Return the text from the start of the sentence that matches best."""
    units = _clauses(text)
    first = _best_clause(units, weights)
    while first and not units[first - 1].endswith("\n\n") and not ends_sentence(units[first - 1]):
        first -= 1
    return f"{ELLIPSIS} {''.join(units[first:])}" if first else text


def _clauses(text: str) -> list[str]:
    """Return the text cut into lines, sentences and clauses, with nothing left out."""
    cuts = {0, len(text), *sentence_starts(text, casual=True), *(each.end() for each in _CLAUSE_END.finditer(text))}
    return [piece for start, end in pairwise(sorted(cuts)) for piece in _PIECE.findall(text, start, end)]


def _best_clause(units: list[str], weights: Mapping[str, float]) -> int:
    if not weights:
        return 0
    found = [weights.keys() & terms(unit) for unit in units]
    best, best_score = 0, 0.0
    for position, own in enumerate(found):
        if own:
            nearby = set().union(*found[max(0, position - 1) : position + 3])
            score = sum(weight * ((term in own) + (term in nearby)) for term, weight in weights.items())
            if score > best_score:
                best, best_score = position, score
    return best

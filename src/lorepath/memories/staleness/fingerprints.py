"""This module recognises cited lines in a text that has changed. It reads no file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from lorepath.core.model.ids import make_id

# Lines that are not blank, on each side, by which copies of the cited lines are told apart.
_CONTEXT_LINES = 2
_COMPARED_LINES = 20
_WRITTEN = re.compile(r"H(?:\.N\.N\.H\.N\.H\.H\.N\.N)?".replace("H", "[0-9a-f]{14}").replace("N", "[1-9][0-9]{0,8}"))
Lines = Sequence[str]


class Span(NamedTuple):
    """Some lines, from 1 and with both ends included. It is empty when `end` is the line before `start`."""

    start: int
    end: int

    def of(self, lines: Lines) -> Lines:
        return lines[self.start - 1 : self.end]


class Fingerprint(Struct, frozen=True, kw_only=True):
    """The stored hashes by which cited lines are found again. Without a `length`, it is the whole file."""

    hash: str
    start: int = 1
    length: int | None = None
    first: str = ""
    copies: int = 1
    around: tuple[str, str] = ("", "")
    """Hashes of what stood before and after."""
    sharing: tuple[int, int] = (1, 1)
    """How many of the copies had each of those."""

    def as_data(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in self.__struct_fields__)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values}

    def as_text(self) -> str:
        """Return the fingerprint as one word, for a file in the repository. `from_text` reads it."""
        rest = (self.start, self.length, self.first, self.copies, *self.around, *self.sharing) if self.length else ()
        return ".".join(map(str, (self.hash, *rest)))


def from_text(text: str) -> Fingerprint | None:
    """Return the fingerprint that `as_text` wrote, or None if the text is damaged."""
    if not _WRITTEN.fullmatch(text):
        return None
    if "." not in text:
        return Fingerprint(hash=text)
    whole, start, length, first, copies, before, after, *sharing = text.split(".")
    return Fingerprint(
        hash=whole,
        start=int(start),
        length=int(length),
        first=first,
        copies=int(copies),
        around=(before, after),
        sharing=(int(sharing[0]), int(sharing[1])),
    )


def digest(lines: Lines) -> str:
    return make_id(*lines)


def take(lines: Lines, span: Span | None) -> Fingerprint:
    if span is None:
        return Fingerprint(hash=digest(lines))
    cited, around = span.of(lines), _around(lines, span)
    copies = [_around(lines, each) for each in _copies(lines, digest(cited), digest(cited[:1]), len(cited))]
    return Fingerprint(
        hash=digest(cited),
        start=span.start,
        length=len(cited),
        first=digest(cited[:1]),
        copies=len(copies),
        around=around,
        sharing=(sum(each[0] == around[0] for each in copies), sum(each[1] == around[1] for each in copies)),
    )


def locate(known: Fingerprint, lines: Lines, *, in_context: bool = False) -> Span | None:
    """Return where the lines are now. With `in_context`, only where they have kept a neighbour."""
    if known.length is None:
        return Span(1, len(lines)) if digest(lines) == known.hash else None
    copies = list(_copies(lines, known.hash, known.first, known.length))
    sides = [{each for each in copies if _around(lines, each)[side] == known.around[side]} for side in (0, 1)]
    if in_context or len(copies) < known.copies:
        # A copy has gone. It was another one only if all those that had the cited one's neighbour remain.
        copies = [each for side in (0, 1) if len(sides[side]) >= known.sharing[side] for each in sides[side]]

    def remoteness(span: Span) -> tuple[int, int, int]:
        return sum(span not in side for side in sides), abs(span.start - known.start), span.start

    return min(copies, key=remoteness, default=None)


def between_neighbours(known: Fingerprint, lines: Lines) -> Span | None:
    """Return the span where the cited lines stood, if their neighbours on both sides remain."""
    if known.length is None:
        return Span(1, len(lines))
    filled = [number for number, line in enumerate(lines, 1) if line]
    texts = [lines[number - 1] for number in filled]
    gaps = range(len(texts) + 1)
    openings = [gap for gap in gaps if digest(texts[max(0, gap - _CONTEXT_LINES) : gap]) == known.around[0]]
    if not openings:
        return None
    opening = min(openings, key=lambda gap: abs(gap - sum(number < known.start for number in filled)))
    for closing in gaps[opening : opening + 3 * known.length + _COMPARED_LINES]:
        if digest(texts[closing : closing + _CONTEXT_LINES]) == known.around[1]:
            return Span(filled[opening], filled[closing - 1]) if closing > opening else Span(1, 0)
    return None


def most_alike(known: Fingerprint, excerpt: str, lines: Lines) -> Span | None:
    """Return the span of the same length that shares the most words with the excerpt, if any shares enough."""
    length = min(known.length or len(lines), len(lines))
    compared = min(length, _COMPARED_LINES)
    words = set(re.findall(r"\w+", " ".join(excerpt.split("\n")[:compared])))
    by_line = [set(re.findall(r"\w+", line)) for line in lines]

    def likeness(start: int) -> float:
        present = set().union(*by_line[start - 1 : start - 1 + compared])
        return len(words & present) / (len(words | present) or 1)

    start = max(range(1, len(lines) - length + 2), key=lambda each: (likeness(each), -abs(each - known.start)))
    return Span(start, start + length - 1) if likeness(start) >= 0.25 else None


def _around(lines: Lines, span: Span) -> tuple[str, str]:
    def nearest(positions: range) -> list[str]:
        filled = (lines[each] for each in positions if lines[each])
        return [line for _, line in zip(range(_CONTEXT_LINES), filled, strict=False)]

    return digest(nearest(range(span.start - 2, -1, -1))[::-1]), digest(nearest(range(span.end, len(lines))))


def _copies(lines: Lines, whole: str, first: str, length: int) -> Iterator[Span]:
    firsts = {line for line in set(lines) if digest([line]) == first}
    for position, line in enumerate(lines):
        if line in firsts and digest(lines[position : position + length]) == whole:
            yield Span(position + 1, position + length)

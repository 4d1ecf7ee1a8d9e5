"""The wrappings in which a transcript holds copies of files: escapes, colours, line numbers and diff signs."""

import re
from bisect import bisect_right
from collections.abc import Callable

GUTTER = (
    r"[ \t]*+(?:[+>-][ \t]*+)?"
    r"(?:[^\s:]{1,256}?-\d++-|[^\s:]{1,256}+:(?:\d++:){0,2}|\d++[ ]*+[→│|\t-]|\d++[ ])?"
    r"[ \t]*+[+-]?[ \t]*+"
)
"""A pattern for what `cat -n`, an agent's file viewer, `grep` or `diff` puts before a line. It may be empty."""

_ESCAPE = re.compile(r"""\\(?:[nrt"'/\\]|(?:u001[bB]|x1b|033)\[[\d;]{0,20}[mK]|u[0-9a-fA-F]{4})""")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_PERCENT = re.compile(r"%(?:0[9AD]|2[0-9A-F]|3[A-F]|40)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_BREAK = re.compile(r"""\\[nrt"']|\\u[0-9a-f]{4}|\x1b\[""")
_LONGEST_LOOK_BACK = 2000


def _unescaped(match: re.Match[str]) -> str:
    escape = match[0]
    if len(escape) == 2:
        return _CONTROLS.get(escape[1], escape[1])
    return "" if "[" in escape else chr(int(escape[2:], 16))


_LAYERS: tuple[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]], ...] = (
    ("\x1b", _COLOUR, lambda match: ""),
    ("\\", _ESCAPE, _unescaped),
    ("%", _PERCENT, lambda match: chr(int(match[0][1:], 16))),
)


class Unwrapped:
    """A text less its outermost layer of escapes, with the way back to the offsets that it had."""

    def __init__(self, wrapped: str, pattern: re.Pattern[str], meaning: Callable[[re.Match[str]], str]) -> None:
        self.text = pattern.sub(meaning, wrapped)
        self._wrapped, self._pattern, self._meaning = wrapped, pattern, meaning
        self._places, self._shifts = [0], [0]

    def original(self, offset: int) -> int:
        if len(self._places) == 1:  # Few texts hold a secret, so the map is made on demand.
            for match in self._pattern.finditer(self._wrapped):
                self._shifts.append(self._shifts[-1] + len(match[0]) - len(self._meaning(match)))
                self._places.append(match.end() - self._shifts[-1])
        return offset + self._shifts[bisect_right(self._places, offset) - 1]


def unwrapped(text: str) -> Unwrapped | None:
    for sign, pattern, meaning in _LAYERS:
        if sign in text and pattern.search(text):
            return Unwrapped(text, pattern, meaning)
    return None


def runs_past_its_end(text: str, start: int, end: int) -> bool:
    r"""Return whether an unquoted value holds an escape that ends it, as in `"PASSWORD=a1b2\nPORT=80"`.

    Outside a string, the backslash may be part of a password.
    """
    found = _BREAK.search(text, start, end + 1)
    if found is None:
        return False
    line = text[max(0, start - _LONGEST_LOOK_BACK) : start].rpartition("\n")[2]
    return found.start() == start or found[0][1] in "\"'[" or '"' in line or "'" in line or "\\n" in line

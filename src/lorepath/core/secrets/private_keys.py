"""Private keys in PEM, OpenSSH, PGP and PuTTY form: whole, or with either end cut off."""

import re
from collections.abc import Iterator
from functools import cache

from lorepath.core.secrets.escapes import GUTTER

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment|Subject): "
# Between two lines of a key stand a gutter, or the quotes and comment signs of the code that holds it.
_GAP = rf"(?:\n(?:{GUTTER}(?={_FIELD})|{GUTTER})|[\s\"'`>#+,*]|\\+[nr\n]|//(?= )){{0,200}}+"
_BASE64 = "[A-Za-z0-9+/=]"
# The body is matched by its alphabet, so a key whose end was cut off goes too.
_BODY = rf"(?P<body>(?:{_GAP}(?:{_FIELD}[^\n\\]*+|{_BASE64}{{16,}}+))*+)"
_LAST_LINES = rf"(?:{_GAP}{_BASE64}{{1,15}}+){{0,2}}?"
_FROM_ITS_START = rf"----[- ]BEGIN {_LABEL}{_BODY}(?P<end>{_LAST_LINES}{_GAP}-{{3,5}} ?END {_LABEL})?"
_PUTTY = rf"Private-Lines: \d++(?P<body>(?:{_GAP}{_BASE64}{{16,}}+)++)(?P<end>{_GAP}{_BASE64}{{1,15}}+(?![\w-]))?"
_END = rf"----[- ]END {_LABEL}"
_LINE_OF_A_KEY = rf"(?<!{_BASE64})({_BASE64}++)(?:[\s\"',+]|\\n)*+\Z"
_LONGEST_LINE = 400
_SHORT_LAST_LINES = 2

_compiled = cache(re.compile)


def private_keys(text: str) -> Iterator[tuple[int, int]]:
    if "Private-Lines: " in text:
        yield from (match.span() for match in _compiled(_PUTTY).finditer(text))
    if "PRIVATE KEY" not in text:
        return
    for match in _compiled(_FROM_ITS_START).finditer(text):
        # Code that handles keys has the first and last lines alone.
        if match["body"] or re.fullmatch(r"[^\"'`]*[a-z][^\"'`]*", match["end"] or ""):
            yield match.span()
    previous = 0
    for match in _compiled(_END).finditer(text):
        if (start := _start_of_body(text, previous, match.start())) is not None:
            yield start, match.end()
        previous = match.end()


def _start_of_body(text: str, earliest: int, end: int) -> int | None:
    """Return where the lines of base64 begin that lead up to a key's last line, as `tail` or a diff shows them."""
    start, short = None, 0
    end = text.rfind("\n", earliest, end)
    while end > earliest and short <= _SHORT_LAST_LINES:
        line_start = max(text.rfind("\n", earliest, end) + 1, earliest, end - _LONGEST_LINE)
        match = _compiled(_LINE_OF_A_KEY).search(text, line_start, end)
        if match and len(match[1]) >= (40 if start is None else 16) and not match[1].islower():
            start = match.start()
        elif match and start is None:
            short += 1
        else:
            break
        end = line_start - 1
    return start

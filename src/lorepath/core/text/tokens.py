"""A fast token count that errs high.

Loading a real tokenizer takes longer than a whole `recall`. Instead, a Bloom filter says which byte strings
are tokens of the o200k vocabulary, and text is cut greedily into the longest of them. That stays close to
the real count for prose, code, hashes and any script alike. `scripts/token_filter.py` builds the filter.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from zlib import crc32

TokenCounter = Callable[[str], int]

FILTER_PATH = Path(__file__).with_name("o200k.bloom")
FILTER_BITS = 1 << 22
# One false match can swallow many real tokens, so they must be rare: this many probes give one in 10,000.
_PROBES = 8

# Byte-pair merging ends with more tokens than a greedy cut. These margins cover the worst kinds of text
# measured (random letters, base64, rare CJK); tests/core/text/test_tokens.py holds them to that.
_SPLIT_MARGIN = 1.15
_MARGIN = 1.03
_LONGEST_TOKEN = 18
_CACHED_PIECES = 100_000

_MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"
_PIECES = (
    r" ?[A-Z]*+[a-z]++(?![^\x00-&(-\x7f])"  # The next line would match a plain word too, but more slowly.
    r"|(?:[^\r\n\w{marks}]|_)?(?:[A-Z]*+{lower}++|[A-Z]++)(?:'(?:[stmd]|re|ve|ll))?"
    r"|\d{{1,3}}| ?(?:[^\s\w]|_)++[\r\n/]*|\s{{0,200}}[\r\n]|\s{{1,200}}(?!\S)|\s"
)


@cache
def _pieces(ascii_only: bool) -> re.Pattern[str]:
    if ascii_only:
        return re.compile(_PIECES.format(marks="", lower="[a-z]"))
    return re.compile(_PIECES.format(marks=_MARKS, lower=rf"(?:[^\W\d_A-Z]|[{_MARKS}])"))


@cache
def _filter() -> bytes:
    return FILTER_PATH.read_bytes()


def filter_positions(token: bytes) -> list[int]:
    first, step = crc32(token), crc32(token[::-1]) | 1
    return [position % FILTER_BITS for position in range(first, first + _PROBES * step, step)]


def _is_token(bits: bytes, token: bytes) -> bool:
    """Return whether the filter holds the token.

    `filter_positions` are tested one by one, as most fail at the first.
    """
    position = crc32(token) % FILTER_BITS
    if not bits[position >> 3] >> (position & 7) & 1:
        return False
    step = crc32(token[::-1]) | 1
    for _ in range(_PROBES - 1):
        position = (position + step) % FILTER_BITS
        if not bits[position >> 3] >> (position & 7) & 1:
            return False
    return True


class _PieceCosts(dict[str, float]):
    """A cache of the tokens that each piece of text costs."""

    def __missing__(self, piece: str) -> float:
        bits, data = _filter(), piece.encode("utf-8", "replace")
        count = start = 0
        while start < len(data):
            end = min(len(data), start + _LONGEST_TOKEN)
            while end > start + 1 and not _is_token(bits, data[start:end]):
                end -= 1
            count, start = count + 1, end
        if len(self) >= _CACHED_PIECES:
            self.clear()
        self[piece] = cost = 1.0 if count == 1 else count * _SPLIT_MARGIN
        return cost


_costs = _PieceCosts()


def count_tokens(text: str) -> int:
    return math.ceil(_MARGIN * sum(map(_costs.__getitem__, _pieces(text.isascii()).findall(text))))

"""The names and lines by which a text and the code are compared, and the short hashes that stand for them."""

import re
from collections.abc import Iterable
from zlib import crc32

_WORD = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)
_PACKAGE_OR_FILE = re.compile(r"[@.]?\w[\w@./-]{2,}\w", re.ASCII)
_COMPOUND = re.compile(r"[a-z0-9][A-Z][a-z]|[A-Za-z0-9]_[A-Za-z]")
_LIKE_A_BRAND = re.compile(r"[A-Z][A-Za-z0-9]+")
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]+`|\w+\(")
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#+(?:\s|$)|--\s|<!--)")
# A shorter line, such as a closing bracket, is in every file.
_TELLING_CHARS = 10


def short_hash(text: str) -> int:
    """Return twenty bits of a text, which are too few to tell it from."""
    return crc32(text.encode(errors="replace")) & 0xFFFFF


def telling_lines(lines: Iterable[str]) -> dict[str, str]:
    """Return the lines that are long enough to be known again, each under its form without what a formatter changes."""
    bare = (("".join(each.split()).replace("'", '"').rstrip(",;"), each) for each in lines)
    return {key: line for key, line in bare if len(key) >= _TELLING_CHARS}


def without_comments(lines: Iterable[str]) -> str:
    return "\n".join(each for each in lines if not _COMMENT.match(each))


def compound_names(text: str) -> set[str]:
    """Return the words that only code would have, such as `retryCount` and `MAX_SIZE`."""
    return set(filter(_COMPOUND.search, set(_WORD.findall(text))))


def possible_names(text: str) -> list[str]:
    """Return, in order, all that may be the name of a file, a dependency or something in the code."""
    return list(dict.fromkeys(name for each in _PACKAGE_OR_FILE.findall(text) for name in _forms(each)))


def is_meant_as_code(name: str, text: str) -> bool:
    """Return whether a text's word is a name in the code. One like `GitHub` must be in a code span or be called."""
    if not _LIKE_A_BRAND.fullmatch(name):
        return True
    return any(name in each for each in _CODE.findall(text))


def _forms(word: str) -> list[str]:
    return [word] if word.isalnum() else [word, word.rpartition("/")[2], *sorted(compound_names(word))]

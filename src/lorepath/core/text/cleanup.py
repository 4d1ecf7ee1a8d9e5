"""Cleaning a text before it is stored: secrets are redacted, and blobs are replaced by a note."""

import re
from functools import lru_cache, partial
from string import ascii_letters, digits

from lorepath.core.arguments import storable
from lorepath.core.secrets.redaction import redact

# No word, path, hash or signature is this long.
_SHORTEST = 1000
_NARROWEST = 60
# A text this long was not typed, and may be thousands of short blobs, or a minified file.
_DUMP = 100_000
_UNSPACED = r"(?<![!-~])[!-~]{50000,}+"
_SIGNS = ascii_letters + digits + "+/_=%-"
_AS_X = bytes(ord("x" if chr(byte) in _SIGNS else " ") for byte in range(256))

# On one line, or wrapped, be it with real line breaks or with the escapes of a string.
_RUN = r"""
    (?:data:(?P<media>[\w.+-]{1,30}/[\w.+-]{1,80})(?:;[\w=.-]{1,40}){0,4},|(?<![\w+/=%-]))
    (?P<first>[\w+/=%-]{60,}+)
    (?P<rest>(?:(?:\r?\n[ \t]*+|(?:\\r)?\\n)[\w+/=]{60,}+)++(?:(?:\r?\n[ \t]*+|(?:\\r)?\\n)[\w+/]++=++)?)?
"""
_BY_START = {"iVBORw0KGg": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "JVBERi0": "application/pdf"}


def with_blobs_replaced(text: str) -> str:
    """Return the text with each blob replaced, as by `[image/png, 2.3 MB]`."""
    if len(text) < _SHORTEST:
        return text
    if b"x" * _NARROWEST in text.encode(errors="replace").translate(_AS_X):
        shortest = _SHORTEST if len(text) < _DUMP else _SHORTEST // 10
        text = re.sub(_RUN, partial(_blob_note, shortest), text, flags=re.ASCII | re.VERBOSE)
    return text if len(text) < _DUMP else re.sub(_UNSPACED, lambda run: f"[minified data, {_size(len(run[0]))}]", text)


def without_its_middle(text: str, most: int) -> str:
    """Return the text or, if it is longer than `most`, its start and its end with a note of what lay between."""
    if len(text) <= most:
        return text
    return f"{text[: most * 3 // 4]}\n[{_size(len(text) - most)} left out]\n{text[-most // 4 :]}"


def _blob_note(shortest: int, run: re.Match[str]) -> str:
    lines = [run["first"], *re.sub(r"\\[rn]", " ", run["rest"] or "").split()]
    data = "".join(lines)
    if len(data) < shortest:
        return run[0]
    if run["media"] or _is_base64(data, lines):
        named = (kind for start, kind in _BY_START.items() if data.startswith(start))
        return f"[{run['media'] or next(named, 'base64 data')}, {_size(len(data) * 3 // 4)}]"
    # Hashes, one to a line, may be something to look for.
    is_hex = len(lines) == 1 and re.fullmatch("(?:0x)?[0-9a-fA-F]++", data) and not data.isalpha()
    return f"[hexadecimal data, {_size(len(data) // 2)}]" if is_hex else run[0]


def _is_base64(data: str, lines: list[str]) -> bool:
    """Return whether the data is base64.

    A table's rule lacks a case or digits, and a list of names has uneven lines.
    """
    return all(re.search(signs, data) for signs in ("[a-z]", "[A-Z]", "[0-9]")) and len(set(map(len, lines[1:-1]))) <= 1


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{round(count / 1e3)} KB" if count >= 1e3 else f"{count} bytes"


def cleaned(text: str) -> str:
    """Return the text as valid Unicode without secrets or blobs.

    Secrets go first, since a key could pass for a blob.
    """
    return with_blobs_replaced(redact(storable(text)))


cleaned_name = lru_cache(maxsize=4096)(cleaned)
"""A cached `cleaned` for speakers, paths and labels, which come up again and again."""


def cleaned_ref(ref: str | None) -> str | None:
    """Return a cleaned reference. Most are hashes or UUIDs, which need no cleaning."""
    return ref if ref is None or not ref.strip("0123456789abcdef-") else cleaned(ref)

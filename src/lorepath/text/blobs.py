"""Encoded data in a text, such as a pasted image. It is not text to remember, so a note of its kind and size is."""

import re
from string import ascii_letters, digits

# No word, path, hash or signature is this long.
_SHORTEST = 1000
_NARROWEST = 60
_SIGNS = ascii_letters + digits + "+/_=%-"
_AS_X = bytes(ord("x" if chr(byte) in _SIGNS else " ") for byte in range(256))

# On one line, or wrapped, be it with real line breaks or with the escapes of a string.
_RUN = r"""
    (?:data:(?P<media>[\w.+-]{1,30}/[\w.+-]{1,80})(?:;[\w=.-]{1,40}){0,4},|(?<![\w+/=%-]))
    (?P<first>[\w+/=%-]{60,}+)
    (?P<rest>(?:(?:\r?\n[ \t]*+|(?:\\r)?\\n)[\w+/=]{60,}+)++(?:(?:\r?\n[ \t]*+|(?:\\r)?\\n)[\w+/]++=++)?)?
"""
_BY_START = {"iVBORw0KGg": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "JVBERi0": "application/pdf"}


def noted_blobs(text: str) -> str:
    """The text with each blob replaced, as by `[image/png, 2.3 MB]`."""
    if len(text) < _SHORTEST or b"x" * _NARROWEST not in text.encode(errors="replace").translate(_AS_X):
        return text
    return re.sub(_RUN, _note, text, flags=re.ASCII | re.VERBOSE)


def _note(run: re.Match[str]) -> str:
    lines = [run["first"], *re.sub(r"\\[rn]", " ", run["rest"] or "").split()]
    data = "".join(lines)
    if len(data) < _SHORTEST:
        return run[0]
    if run["media"] or _is_base64(data, lines):
        named = (kind for start, kind in _BY_START.items() if data.startswith(start))
        return f"[{run['media'] or next(named, 'base64 data')}, {_size(len(data) * 3 // 4)}]"
    # Hashes, one to a line, may be something to look for.
    is_hex = len(lines) == 1 and re.fullmatch("(?:0x)?[0-9a-fA-F]++", data) and not data.isalpha()
    return f"[hexadecimal data, {_size(len(data) // 2)}]" if is_hex else run[0]


def _is_base64(data: str, lines: list[str]) -> bool:
    """A table's rule lacks a case or the digits, and a list of long names has lines of many widths."""
    return all(re.search(signs, data) for signs in ("[a-z]", "[A-Z]", "[0-9]")) and len(set(map(len, lines[1:-1]))) <= 1


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{max(1, round(count / 1e3))} KB"

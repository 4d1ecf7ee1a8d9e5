"""Decoding bytes. UTF-8, UTF-16 and UTF-32 are read; any other encoding is ambiguous, and is refused."""

import json
import stat
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.readers.limits import MAX_DOCUMENT_BYTES, MEGABYTE

NOT_UNICODE = "it is binary, or text that is not Unicode; save it as UTF-8"
LINE_NOT_UNICODE = "the line is not Unicode text; save the file as UTF-8"


def decode(data: bytes, errors: str = "strict") -> str:
    """Return the bytes as text with `\\n` line ends and no byte order mark.

    Raises `ReadError` for anything that is not Unicode text.
    """
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        raise ReadError(NOT_UNICODE) from error
    if "\0" in text:
        raise ReadError(NOT_UNICODE)
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES, errors: str = "strict") -> str:
    """Return a whole file as text. Raises `ReadError` when it is unreadable, not Unicode or too large."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("it is not a regular file")
        if status.st_size > limit:
            raise ReadError(f"it is larger than the limit of {limit // MEGABYTE} MB")
        return decode(path.read_bytes(), errors)
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()

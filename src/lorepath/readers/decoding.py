"""Decoding bytes. UTF-8, UTF-16 and UTF-32 are read; any other encoding is ambiguous, and is refused."""

import codecs
import io
import json
import stat
from pathlib import Path
from typing import IO, Any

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


def utf8_stream(stream: io.BufferedReader) -> IO[bytes]:
    """Return a stream of Unicode text as UTF-8, which the JSON parsers take. A byte order mark may remain."""
    # A crash can leave a log that starts with a run of NUL bytes, which say nothing of its encoding.
    head = stream.peek(4)[:4]
    codec = json.detect_encoding(head if any(head) else b"")
    if codec.startswith("utf-8"):
        return stream
    return io.BufferedReader(_RawStream(codecs.EncodedFile(stream, "utf-8", codec, "surrogatepass")))


class _RawStream(io.RawIOBase):
    """A codec's stream in the form that `io` can buffer. The codec's own `readline` also splits at U+2028."""

    def __init__(self, recoder: codecs.StreamRecoder) -> None:
        self._recoder = recoder
        self._unread = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._unread = self._unread or self._recoder.read(len(buffer))  # The codec counts characters, not bytes.
        except UnicodeError as error:
            raise ReadError(NOT_UNICODE) from error
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()

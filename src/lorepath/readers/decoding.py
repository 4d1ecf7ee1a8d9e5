"""Bytes to text, so that a file reads the same however an editor saved it."""

import codecs
import stat
from pathlib import Path

from lorepath.errors import ReadError
from lorepath.readers.limits import MAX_DOCUMENT_BYTES, MEGABYTE

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_BYTES = 8192
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1a\x1b"))


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("lorepath-1252", _as_windows_1252)


def wide_encoding(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec of a file that starts so, with or without a byte order mark."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    sample = head[:_SAMPLE_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def decode_narrow(data: bytes) -> str:
    """UTF-8, with each byte that is not valid UTF-8 read as Windows-1252."""
    return data.decode("utf-8", "lorepath-1252")


def decode(data: bytes) -> str:
    """Text with `\\n` line ends and no byte order mark. Raises `ReadError` for binary data."""
    codec = wide_encoding(data)
    text = data.decode(codec, "replace") if codec else decode_narrow(data)
    sample = text[:_SAMPLE_BYTES].rstrip("\0").encode()
    if len(sample) - len(sample.translate(None, _CONTROLS)) > 2 + len(sample) / 50 or (text and not sample):
        raise ReadError("it is a binary file, not text")
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\0", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """A whole file as text. Raises `ReadError` when it is unreadable, binary or too large."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("it is not a regular file")
        if status.st_size > limit:
            raise ReadError(f"it is larger than the limit of {limit // MEGABYTE} MB")
        return decode(path.read_bytes())
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()

"""JSON Lines as agents really write them: growing, torn, glued, compressed or in UTF-16.

Memory use is bounded by the longest line, and a damaged line costs only itself.
"""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import msgspec

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, Skip
from lorepath.readers import limits
from lorepath.readers.decoding import LINE_NOT_UNICODE, NOT_UNICODE, cause_of

ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
_BUFFER_BYTES = 1 << 17
_RECORD_START = re.compile(r'\{\s*"')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Looking for the record glued to a torn one may parse this many times the line's length, and no more.
_SALVAGE_EFFORT = 16
_TOO_DEEP = f"the record is nested deeper than the limit of {limits.MAX_NESTING} levels"

_decode = msgspec.json.Decoder().decode


class Line(NamedTuple):
    """One record of a file, with its place."""

    number: int
    start: int
    """The offset at which the line starts. `Checkpoint(start, number)` reads it again."""
    record: dict[str, Any]


class _Expanded(io.RawIOBase):
    """What a decompressor or a codec reads, as a stream that can be buffered and refuses to expand past the limit."""

    def __init__(self, read: Callable[[int], bytes], damage: type[Exception], cause: str) -> None:
        self._read, self._damage, self._cause = read, damage, cause
        self._unread, self._size = b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._unread = self._unread or self._read(len(buffer))
        except self._damage as error:
            raise ReadError(self._cause.format(error)) from error
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread, self._size = self._unread[:size], self._unread[size:], self._size + size
        if self._size > limits.MAX_EXPANDED_BYTES:
            raise ReadError(f"it expands past the limit of {limits.MAX_EXPANDED_BYTES // limits.MEGABYTE} MB")
        return size


def as_utf8(stream: IO[bytes]) -> IO[bytes]:
    """Return a buffered stream with compression and any wide encoding taken off. A BOM may remain."""
    buffered: Any = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    if buffered.peek(4).startswith(ZSTANDARD_MAGIC):
        import zstandard

        read = zstandard.ZstdDecompressor().stream_reader(buffered, read_across_frames=True).read
        expanded = _Expanded(read, zstandard.ZstdError, "its Zstandard data is damaged ({})")
        buffered = io.BufferedReader(expanded, _BUFFER_BYTES)
    # A crash can leave a log that starts with a run of NUL bytes, which say nothing of its encoding.
    codec = json.detect_encoding(head if any(head := buffered.peek(4)[:4]) else b"")
    if codec.startswith("utf-8"):
        return cast("IO[bytes]", buffered)
    recoded = codecs.EncodedFile(buffered, "utf-8", codec, "surrogatepass")
    return io.BufferedReader(_Expanded(recoded.read, UnicodeError, NOT_UNICODE))


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open the file through `as_utf8`, with the system's errors turned into `ReadError`."""
    try:
        with path.open("rb", buffering=_BUFFER_BYTES) as stream:
            yield as_utf8(stream)
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def read_lines(path: Path, since: Checkpoint | None = None) -> Iterator[Line | Skip]:
    """Yield each JSON object of the file, from a checkpoint on."""
    with opened(path) as stream:
        limits.refuse_huge_transcript(path.stat().st_size)  # A look at the first few lines could read all of it.
        offset, number = (since.offset, since.line - 1) if since else (0, 0)
        _advance(stream, offset)
        while raw := stream.readline(limits.MAX_LINE_BYTES + 1):
            start, number = offset, number + 1
            offset += len(raw)
            if len(raw) > limits.MAX_LINE_BYTES:
                while not raw.endswith(b"\n") and (raw := stream.readline(_BUFFER_BYTES)):
                    offset += len(raw)
                megabytes = limits.MAX_LINE_BYTES // limits.MEGABYTE
                yield Skip(f"the line is longer than the limit of {megabytes} MB", number)
                continue
            try:
                record = _decode(raw)
            except (ValueError, RecursionError):
                record = None
            if type(record) is dict and not _too_deep(raw, record):
                yield Line(number, start, record)
                continue
            records, problem = _salvage(raw)
            if problem and not raw.endswith(b"\n") and not records:
                yield Skip("the last line is incomplete; it will be read once it is finished", number)
                return
            if problem:
                yield Skip(problem, number)
            yield from (Line(number, start, record) for record in records)


def parse(text: str) -> Any:
    """Parse one JSON value, allowing raw control characters and lone surrogates. Raises `ValueError`."""
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    return _without_lone_surrogates(value)


def _advance(stream: IO[bytes], offset: int) -> None:
    if stream.seekable():
        stream.seek(offset)
        return
    while offset and (chunk := stream.read(min(offset, _BUFFER_BYTES))):
        offset -= len(chunk)


def _too_deep(raw: bytes, record: Any) -> bool:
    # For a sign that is rare, `replace` counts several times faster than `count`.
    if 2 * len(raw) - len(raw.replace(b"{", b"")) - len(raw.replace(b"[", b"")) <= limits.MAX_NESTING:
        return False
    level = [record]
    for _ in range(limits.MAX_NESTING):
        values = (child for each in level for child in (each.values() if type(each) is dict else each))
        level = [child for child in values if type(child) in (dict, list)]
        if not level:
            return False
    return True


def _without_lone_surrogates(value: Any, depth: int = 0) -> Any:
    """Return the value without lone surrogates, which a writer leaves when it cuts an emoji in half."""
    if depth > limits.MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {
            _without_lone_surrogates(key): _without_lone_surrogates(child, depth + 1) for key, child in value.items()
        }
    if isinstance(value, list):
        return [_without_lone_surrogates(child, depth + 1) for child in value]
    return value


def _salvage(raw: bytes) -> tuple[list[dict[str, Any]], str | None]:
    """Return the whole records of a line that did not parse, and what was lost from it, if anything."""
    try:
        text = raw.decode().strip("\ufeff\0\x1a \t\r\n")
    except UnicodeDecodeError:
        return [], LINE_NOT_UNICODE
    decoder = json.JSONDecoder(strict=False)
    records: list[dict[str, Any]] = []
    position, effort = 0, _SALVAGE_EFFORT * len(text)
    try:
        while text.startswith("{", position):
            try:
                record, position = decoder.raw_decode(text, position)
            except json.JSONDecodeError:
                break
            records.append(_without_lone_surrogates(record))
            while text[position : position + 1] in ("\ufeff", "\0", " ", "\t", "\r"):
                position += 1
        if position == len(text):
            return records, None
        # In a line still being written, an inner object can end the text and pass for a record.
        starts = _RECORD_START.finditer(text, position + 1) if raw.endswith(b"\n") else ()
        for start in starts:
            try:
                record, end = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                effort -= error.pos  # Building the error counts the lines before it.
            else:
                if end == len(text):
                    return [
                        *records,
                        _without_lone_surrogates(record),
                    ], "a torn record was dropped; the one after it was read"
                effort -= end - start.start()
            if effort < 0:
                break
    except RecursionError:
        return records, _TOO_DEEP
    except ValueError as error:
        return records, _TOO_DEEP if str(error) == _TOO_DEEP else "the line holds a number that is too long"
    return records, "the line is not a whole JSON object"

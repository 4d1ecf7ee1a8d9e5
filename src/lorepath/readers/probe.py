"""A look at the start of a file, so that formats are told apart by content and not by name."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Skip
from lorepath.readers.decoding import LINE_NOT_UNICODE, NOT_UNICODE, cause_of, decode
from lorepath.readers.jsonl import Line, opened, read_lines
from lorepath.readers.reader import Probe

_HEAD_BYTES = 512
_TEXT_BYTES = 64 * 1024
_LINES = 24


def probe(path: Path, text_bytes: int = _TEXT_BYTES, most_lines: int = _LINES) -> Probe:
    """Return the start of a file.

    Raises `ReadError` when the file cannot be opened, or is a log in which no line is Unicode.
    """
    try:
        with path.open("rb") as raw:
            head = raw.read(_HEAD_BYTES)
    except OSError as error:
        raise ReadError(cause_of(error)) from error
    with opened(path) as stream:
        start = stream.read(text_bytes)
    text = ""
    with suppress(ReadError):
        # A crash leaves runs of NUL bytes in a log, which do not make it a binary file.
        start = start.replace(b"\0", b"") if start.lstrip(b"\0").startswith(b'{"') else start
        # Only the format is told from this text. What is not Unicode is refused when the file is read.
        text = decode(start, "replace")
    if not _is_json_lines(text):
        return Probe(path, head, text, ())
    lines = list(islice(read_lines(path), most_lines))
    records = tuple(line.record for line in lines if isinstance(line, Line))
    if not records and any(isinstance(line, Skip) and line.reason == LINE_NOT_UNICODE for line in lines):
        raise ReadError(NOT_UNICODE)
    return Probe(path, head, text, records)


def _is_json_lines(text: str) -> bool:
    """Return whether the text looks like JSON Lines.

    Prose that quotes a record does not, and nor does an array, which can be one line of gigabytes.
    """
    text = text.lstrip()
    lines = [line.lstrip() for line in text.split("\n", _LINES)[:_LINES] if line.strip()]
    if not lines or text.startswith("[") or lines[0].rstrip() == "{":
        return False
    return text.startswith("{") or 2 * sum(line.startswith("{") for line in lines) > len(lines)

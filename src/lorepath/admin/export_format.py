"""The format of an export: versioned JSON Lines.

The first line is a header, each line after it an event or a cursor, and the last line says how many there were.
"""

import re
from collections.abc import Iterator
from typing import IO, Annotated, Any

import msgspec
from msgspec import Raw, Struct

from lorepath.admin.redact import Redactor
from lorepath.core.errors import ReadError, StoreError
from lorepath.core.model import events
from lorepath.core.model.events import Event, Payload
from lorepath.core.model.nodes import Node, stub_of
from lorepath.readers import limits
from lorepath.store.log import encode

FORMAT, VERSION = "lorepath-export", 1
_ID = re.compile(r"[0-9a-f]{14}")
_NOT_AN_EXPORT = "it does not start with the header line that `lorepath export` writes"
_Time = Annotated[int, msgspec.Meta(ge=-(1 << 48), le=1 << 48)]


class TransferReport(Struct, kw_only=True):
    """What an export wrote, or an import added."""

    path: str
    events: int = 0
    """The number of events written to the file, or added to the store."""
    skipped: int = 0
    """The number of events withheld from an export by policy or retention, or known or forgotten in an import."""
    erased: int = 0
    """The number of items that an import erased, because the exporting store had forgotten them."""


class Line(Struct, kw_only=True, omit_defaults=True):
    """One line of an export: its header, an event, a cursor or its end."""

    type: str
    format: str = ""
    version: int = 0
    scope: str = ""
    owner: str = ""
    channel: str = ""
    occurred_at: _Time | None = None
    recorded_at: _Time = 0
    payload: Raw = Raw()
    place: str = ""
    state: bytes = b""
    count: int = 0


_decode = msgspec.json.Decoder(Line).decode


def line_of(event: Event, payload: Payload) -> Line:
    return Line(
        type=events.TYPE_NAMES[type(payload)],
        version=events.PAYLOAD_VERSION,
        scope=event.scope,
        owner=event.owner,
        channel=event.channel,
        occurred_at=event.occurred_at,
        recorded_at=event.recorded_at,
        payload=Raw(encode(payload)),
    )


def stub_for(payload: Payload) -> Node | None:
    """Return a textless stub for a thread's event that is left out, so that no branch shifts; otherwise None."""
    return stub_of(payload) if isinstance(payload, Node) and payload.is_on_a_path else None


def read_lines(stream: IO[bytes]) -> Iterator[Event | Line]:
    """Yield the header first, then events and cursors. Raises `ReadError`, at the end if the file is not whole."""
    texts, redactor = _texts(stream), Redactor()
    yield _header(next(texts, (0, ""))[1])
    for count, (number, text) in enumerate(texts, 1):
        try:
            line = _decode(text)
            if line.type != "end":
                yield line if line.type == "cursor" else _event(line, redactor)
                continue
        except (msgspec.DecodeError, StoreError, RecursionError) as error:
            cause = error.__cause__ or error
            raise ReadError(f"line {number} is damaged ({cause})") from error
        if line.count != count:
            raise ReadError(f"it should have {line.count} lines before its last, and has {count}")
        if next(texts, None):
            raise ReadError(f"it goes on after its last line, {number}")
        return
    raise ReadError("it is cut short, and lacks its last line")


def _texts(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers."""
    limit = limits.MAX_EXPORT_LINE_BYTES
    for number, raw in enumerate(iter(lambda: stream.readline(limit + 1), b""), 1):
        if len(raw) > limit:
            raise ReadError(f"line {number} is longer than the limit of {limit // limits.MEGABYTE} MB")
        try:
            text = raw.decode().strip("\ufeff\x1a \t\r\n")
        except UnicodeDecodeError as error:
            raise ReadError(f"line {number} is not Unicode text; save the file as UTF-8") from error
        if text:
            yield number, text


def _header(text: str) -> Line:
    if not text:
        raise ReadError("it is empty")
    try:
        header = _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ReadError(_NOT_AN_EXPORT) from error
    if header.format != FORMAT:
        raise ReadError(_NOT_AN_EXPORT)
    if header.version > VERSION:
        raise ReadError(f"it has version {header.version}, from a newer Lorepath; upgrade to read it")
    return header


def _event(line: Line, redactor: Redactor) -> Event:
    payload: Any = events.decode_payload(line.type, line.version, bytes(line.payload))
    ids = [getattr(payload, name, None) for name in ("id", "thread", "parent", "within", "head")]
    if not all(each is None or _ID.fullmatch(each) for each in ids):
        raise msgspec.DecodeError("an id is malformed")
    redactor.learn(payload)
    return Event(0, line.scope, line.owner, line.channel, line.occurred_at, line.recorded_at, redactor(payload))

"""The format of an export: versioned JSON Lines.

The first line is a header, each line after it an event or a cursor, and the last line says how many there were.
"""

import re
from collections.abc import Iterator
from typing import IO, Any

import msgspec
from msgspec import Raw, Struct

from lorepath.errors import ReadError, StoreError
from lorepath.model import events
from lorepath.model.events import Event
from lorepath.model.nodes import Node
from lorepath.store.writer import redacted

FORMAT, VERSION = "lorepath-export", 1
_ID = re.compile(r"[0-9a-f]{14}")


class TransferReport(Struct, kw_only=True):
    path: str
    events: int = 0
    """Written to the file, or added to the store."""
    skipped: int = 0
    """Withheld from an export by policy or retention; or, in an import, known already or forgotten."""


class Line(Struct, kw_only=True, omit_defaults=True):
    type: str
    format: str = ""
    version: int = 0
    scope: str = ""
    owner: str = ""
    channel: str = ""
    occurred_at: int | None = None
    recorded_at: int = 0
    payload: Raw = Raw()
    place: str = ""
    state: bytes = b""
    count: int = 0


def read_lines(stream: IO[bytes]) -> Iterator[Event | Line]:
    from lorepath.readers.decoding import decode_narrow

    decode, count = msgspec.json.Decoder(Line).decode, 0
    for number, raw in enumerate(stream, 1):
        if not (text := decode_narrow(raw).strip("\ufeff\x1a \t\r\n")):
            continue
        try:
            line = decode(text)
            if count == 0 and line.format != FORMAT:
                raise ReadError("it is not a Lorepath export")
            if count == 0 and line.version > VERSION:
                raise ReadError(f"it has version {line.version}, from a newer Lorepath; upgrade to read it")
            if line.type == "end" and line.count != count:
                raise ReadError(f"it should have {line.count} lines before its last, and has {count}")
            yield line if line.type in ("header", "cursor", "end") else _event(line)
        except (msgspec.DecodeError, StoreError, RecursionError) as error:
            raise ReadError(
                f"line {number} is damaged ({error})" if count else "it is not a Lorepath export"
            ) from error
        if line.type == "end":
            if stream.read().strip(b"\x1a \t\r\n"):
                raise ReadError(f"it goes on after its last line, {number}")
            return
        count += 1
    raise ReadError("it is cut short, and lacks its last line" if count else "it is empty")


def _event(line: Line) -> Event:
    payload: Any = events.decode_payload(line.type, line.version, bytes(line.payload))
    ids = [getattr(payload, name, None) for name in ("id", "thread", "parent", "within", "head")]
    if not all(each is None or _ID.fullmatch(each) for each in ids):
        raise msgspec.DecodeError("an id is malformed")
    payload = redacted(payload) if isinstance(payload, Node) else payload
    return Event(0, line.scope, line.owner, line.channel, line.occurred_at, line.recorded_at, payload)

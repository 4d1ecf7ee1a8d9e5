"""The log's entries. Type names and payload fields are part of the stored format."""

from typing import Any

import msgspec
from msgspec import Struct

from lorepath.core.errors import StoreError
from lorepath.core.model.nodes import Node


class Placed(Struct, frozen=True, omit_defaults=True):
    """The event by which a known revision moves to other lines or into another checkout."""

    id: str
    revision: str
    checkout: str = ""
    start_line: int | None = None
    end_line: int | None = None
    occurred_at: int | None = None


class Retired(Struct, frozen=True, omit_defaults=True):
    """The event by which a node ceases to hold, in one checkout or in all."""

    id: str
    checkout: str = ""


class Switched(Struct, frozen=True):
    """The event by which the live path of thread `id` comes to run through `head`."""

    id: str
    head: str


class ProjectChanged(Struct, frozen=True, omit_defaults=True):
    """The project's whole state, with the aliases that it gains and loses."""

    key: str
    name: str
    merged_into: str | None = None
    excluded: bool = False
    aliases: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()


class Erased(Struct, frozen=True, omit_defaults=True):
    """The record of an erasure. Forgetting leaves marks, which are salted hashes; expiry leaves none."""

    count: int
    salt: str = ""
    marks: tuple[str, ...] = ()


Payload = Node | Placed | Retired | Switched | ProjectChanged | Erased

PAYLOAD_VERSION = 1
TYPES: dict[str, type[Payload]] = {
    "node.written": Node,
    "node.placed": Placed,
    "node.retired": Retired,
    "thread.switched": Switched,
    "project.changed": ProjectChanged,
    "memory.erased": Erased,
}
TYPE_NAMES = {payload: name for name, payload in TYPES.items()}


class Event(Struct, frozen=True):
    """An envelope, which holds no remembered text, and its erasable payload."""

    seq: int
    scope: str
    owner: str
    channel: str
    occurred_at: int | None
    recorded_at: int
    payload: Payload


_decoders: dict[str, msgspec.json.Decoder[Any]] = {}


def decode_payload(type_name: str, version: int, data: bytes) -> Payload:
    if type_name not in TYPES or version > PAYLOAD_VERSION:
        raise StoreError(f"The log holds a '{type_name}' event from a newer Lorepath. Upgrade to read it.")
    if type_name not in _decoders:
        _decoders[type_name] = msgspec.json.Decoder(TYPES[type_name])
    try:
        payload: Payload = _decoders[type_name].decode(data)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise StoreError(f"A '{type_name}' event is damaged ({error}). Run `lorepath doctor`.") from error
    return payload

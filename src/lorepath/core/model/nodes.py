"""The graph's values. A `Node` is stored as it stands here, so its fields are part of the format."""

from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Struct

from lorepath.core.model.data import Data
from lorepath.core.model.kinds import EVENT, Kind, has_trait, memory_of

ABANDONED = -1
"""The `step` of an event that is off its thread's live path."""


class Link(Struct, frozen=True, omit_defaults=True):
    """An edge, stated by a node. It has that node's provenance, confidence, labels and lifetime."""

    relation: str
    target: str = ""
    source: str = ""
    """An end that is left empty is the stating node itself."""


class Node(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One revision of a node."""

    id: str
    kind: str
    origin: str
    text: str = ""
    title: str | None = None
    status: str = "active"
    confidence: float = 1.0
    labels: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    data: dict[str, Any] = {}
    keywords: tuple[str, ...] = ()
    """Words that find the node without being part of its text."""

    occurred_at: int | None = None
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    ref: str | None = None
    source: str = ""
    """The key of the file that the node was read from; empty for what came through the API."""
    checkout: str = ""
    """The one checkout in which the node is present; empty for all of them."""

    thread: str | None = None
    task: str | None = None
    parent: str | None = None
    """For an event, the one before it. For anything else, the event at which it arose."""
    within: str | None = None
    """The decision, document or heading that the node belongs to, and shares its score with."""
    speaker: str | None = None

    tier: str | None = None
    facet: str | None = None
    quote: str | None = None

    implied: bool = False
    """Whether other nodes only name this one, such as a file.

    It is not searched, and lasts while an edge to it does.
    """
    inherited: bool = False
    """Whether the node is a fork's copy of an event, which gives way to the original."""
    reviewed: bool = False
    """Whether a person changed the node, so that reading its source again must not undo the change."""

    @property
    def memory(self) -> str:
        return memory_of(self.kind)

    @property
    def is_on_a_path(self) -> bool:
        return bool(self.thread) and has_trait(self.kind, EVENT) and not ("aside" in self.data and Data.of(self).aside)

    @property
    def revision(self) -> str:
        """Return a hash of what the node says. Moving it, or finding it repeated in another file, changes nothing."""
        said = (
            *(self.kind, self.origin, self.text, self.title, self.status, self.confidence, self.labels),
            *(self.links, self.data, self.keywords, self.ref, self.task, self.parent, self.within),
            *(self.speaker, self.tier, self.facet, self.quote, self.implied, self.inherited, self.reviewed),
            None if self.thread else self.path,
        )
        return blake2b(_canonical(said), digest_size=8).hexdigest()


def drawn_from(source: Node, node: Node) -> Node:
    """Return the node as derived from the source, with the source's time and place for its citation."""
    return msgspec.structs.replace(
        node,
        occurred_at=source.occurred_at,
        path=source.path,
        start_line=source.start_line,
        end_line=source.end_line,
        ref=source.ref,
        links=(Link("derived_from", source.id), *node.links),
    )


def stub_of(event: Node) -> Node:
    """Return the textless node that keeps an erased event's place in its thread, so that no branch shifts."""
    return Node(id=event.id, kind=Kind.ERASED, origin="tool", thread=event.thread, parent=event.parent)


_canonical = msgspec.json.Encoder(order="sorted").encode


class Stored(Struct, frozen=True):
    """A node with what the store knows about it."""

    node: Node
    seq: int
    scope: str
    owner: str
    recorded_at: int
    step: int | None
    """An event's place on the live path, or `ABANDONED`."""
    retired: bool

    @property
    def id(self) -> str:
        return self.node.id

    @property
    def data(self) -> dict[str, Any]:
        return self.node.data

    @property
    def recency(self) -> tuple[int, str]:
        """Return a sort key: the newest first, then by id. Nothing happened after it was recorded."""
        return -min(self.node.occurred_at or 0, self.recorded_at), self.node.id


class Edge(Struct, frozen=True):
    """A relation between two nodes, with the node that states it."""

    source: str
    relation: str
    target: str
    stated_by: Stored


def time_of(stored: Stored) -> tuple[int, int]:
    return stored.node.occurred_at or 0, stored.seq

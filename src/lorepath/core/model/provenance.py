"""Where the nodes read from one document come from, and the ids of things that documents name."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node


class Provenance(Struct, frozen=True, kw_only=True):
    """The document that some nodes were read from."""

    project: str
    name: str
    """The document's logical name, from which ids are made. It is never an absolute path if avoidable."""
    path: str
    checkout: str = ""
    occurred_at: int | None = None
    labels: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return source_key(self.project, self.name)

    def id_of(self, *key: object) -> str:
        return make_id(self.project, self.name, *key)

    def node(self, node_id: str, kind: str, **fields: Any) -> Node:
        shared: dict[str, Any] = {"path": self.path, "checkout": self.checkout, "occurred_at": self.occurred_at}
        return Node(
            id=node_id,
            kind=kind,
            origin="document",
            source=self.source,
            labels=self.labels,
            **shared | fields,
        )


def source_key(project: str, name: str) -> str:
    return make_id(project, "source", name)


def implied(project: str, kind: str, name: str, **fields: Any) -> Node:
    """Return a node that others only name. The node is the same whoever names it first."""
    return Node(id=make_id(project, kind, name), kind=kind, origin="tool", text=name, implied=True, **fields)


def artifact(project: str, path: str) -> Node:
    path = path.rstrip("/")
    return implied(project, Kind.ARTIFACT, path, path=path)


def name_node(project: str, name: str) -> Node:
    """Return the node for a bare name, which stands for whatever it is an alias of, and is a concept until then."""
    return implied(project, Kind.CONCEPT, " ".join(name.casefold().replace("_", " ").replace("-", " ").split()))


@lru_cache(maxsize=256)
def thread_id(project: str, key: str) -> str:
    return make_id(project, "thread", key)


@lru_cache(maxsize=64)
def event_id(project: str, key: str) -> str:
    return make_id(project, "event", key)

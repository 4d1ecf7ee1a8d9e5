"""The paging of long lists, and the titling of the items in them."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lorepath.api.threads import describe_threads
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.memories.items import to_items
from lorepath.recall.compiler import subject_of
from lorepath.recall.saved_packages import content_of
from lorepath.store.graph import Graph

SIZE = 50
_T = TypeVar("_T")


class Page(Struct, Generic[_T], frozen=True):
    """Some of a list, and how long the whole is."""

    items: Sequence[_T]
    total: int
    size: int = SIZE


class Listed(Page[Item], frozen=True, kw_only=True):
    """A page of what is in force."""

    others: dict[str, int]
    """How many more there are, by status, so that an empty page can say why it is empty."""


def page_of(everything: Sequence[_T], offset: int) -> Page[_T]:
    return Page(everything[offset : offset + SIZE], len(everything))


def named_items(graph: Graph, nodes: Sequence[Stored]) -> list[Item]:
    """Return nodes as items, a package titled with what it was made for and a thread with how it began."""
    threads = describe_threads(graph, [each for each in nodes if each.node.kind == Kind.THREAD])
    packages = (each for each in nodes if each.node.kind == Kind.PACKAGE)
    titles = {each.id: each.title for each in threads}
    titles |= {each.id: f"For {subject_of(content_of(each).recipe)}" for each in packages}
    return [replace(each, title=titles.get(each.id, each.title)) for each in to_items(graph, nodes)]

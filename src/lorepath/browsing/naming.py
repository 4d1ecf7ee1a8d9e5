"""Names for the nodes that have no text of their own."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.conversation.threads import described
from lorepath.model.items import Item
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Stored
from lorepath.packages.compiler import subject_of
from lorepath.packages.saved import content_of
from lorepath.store.graph import Graph
from lorepath.store.items import to_items


def named_items(graph: Graph, nodes: Sequence[Stored]) -> list[Item]:
    """As items, in which a package is titled with what it was made for, and a thread with how it began."""
    threads = described(graph, [each for each in nodes if each.node.kind == Kind.THREAD])
    packages = (each for each in nodes if each.node.kind == Kind.PACKAGE)
    titles = {each.id: each.title for each in threads}
    titles |= {each.id: f"For {subject_of(content_of(each).recipe)}" for each in packages}
    return [replace(each, title=titles.get(each.id, each.title)) for each in to_items(graph, nodes)]

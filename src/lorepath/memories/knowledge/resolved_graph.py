"""This module resolves identities in the graph, so that all the names of one thing count as one node."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lorepath.core.model.clock import to_datetime
from lorepath.core.model.items import Item, Source
from lorepath.core.model.kinds import STAND_IN, Kind, kinds_with
from lorepath.core.model.nodes import Edge, Stored
from lorepath.memories.items import to_items
from lorepath.memories.knowledge.subgraph import GraphEdge, Subgraph
from lorepath.store import edge_pages
from lorepath.store.graph import Direction, Graph
from lorepath.store.identities import SAME, Identities

DIRECTIONS: dict[str, tuple[Direction, ...]] = {"out": ("out",), "in": ("in",), "both": ("out", "in")}


class ResolvedGraph:
    """A map from any id to the node that stands for its thing, or to None when that is not visible."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._identities = Identities(graph)
        self._representatives: dict[str, Stored | None] = {}
        self._members: dict[str, list[Stored]] = {}

    def __getitem__(self, node_id: str) -> Stored | None:
        if node_id not in self._representatives:
            self.load([node_id])
        return self._representatives[node_id]

    def load(self, ids: Iterable[str]) -> None:
        """Resolve many ids at once, in a few queries."""
        fresh = self._identities.load(ids)
        nodes = {key: each for key, each in self._graph.get(fresh).items() if each.node.kind != Kind.REMOVAL}
        for node_id in fresh:
            if node_id in self._representatives:
                continue
            members = self._identities.sets[node_id]
            visible = [nodes[each] for each in sorted(members) if each in nodes]
            chosen = self._identities.representative(visible) if visible else None
            self._representatives |= dict.fromkeys(members, chosen)
            if chosen:
                self._members[chosen.id] = visible

    def ids_of(self, things: Iterable[Stored]) -> list[str]:
        return [each.id for thing in things for each in self._members.get(thing.id, [thing])]

    def steps(
        self, things: Iterable[Stored], direction: str, relations: Sequence[str], kinds: Sequence[str] = ()
    ) -> Iterator[tuple[Stored, Edge, Stored]]:
        """Yield each edge of these things, between the thing that it is reached from and the one that it reaches.

        `kinds` saves work, and may let other kinds through.
        """
        only = edge_pages.EdgeFilter(
            relations, (*kinds, *kinds_with(STAND_IN)) if kinds else (), without=() if relations else SAME
        )
        ids = self.ids_of(things)
        for way in DIRECTIONS[direction]:
            for page in edge_pages.edge_pages(self._graph, ids, way, only):
                self.load(end for edge in page for end in (edge.source, edge.target))
                for edge in page:
                    source, target = self[edge.source], self[edge.target]
                    if source and target:
                        yield (source, edge, target) if way == "out" else (target, edge, source)

    def subgraph(self, nodes: Iterable[Stored], edges: Iterable[Edge], *, truncated: bool = False) -> Subgraph:
        """Return a subgraph of the nodes and of the edges that join two of them."""
        listed = {each.id: each for each in nodes}
        stated = {}
        for edge in edges:
            source, target = self[edge.source], self[edge.target]
            if source and target and source.id in listed and target.id in listed and source.id != target.id:
                stated[source.id, edge.relation, target.id] = _graph_edge(source.id, edge, target.id)
        items = map(self._with_aliases, to_items(self._graph, list(listed.values())))
        return Subgraph(nodes=tuple(items), edges=tuple(stated.values()), truncated=truncated)

    def _with_aliases(self, item: Item) -> Item:
        names = {each.node.title or each.node.text for each in self._members.get(item.id, ())}
        names.discard(item.title or item.text)
        return replace(item, details={**item.details, "aliases": sorted(names)}) if names else item


def _graph_edge(source: str, edge: Edge, target: str) -> GraphEdge:
    by = edge.stated_by.node
    return GraphEdge(
        source=source,
        relation=edge.relation,
        target=target,
        stated_by=by.id,
        provenance=Source(path=by.path, start_line=by.start_line, end_line=by.end_line, ref=by.ref),
        confidence=by.confidence,
        labels=by.labels,
        occurred_at=None if by.occurred_at is None else to_datetime(by.occurred_at),
    )

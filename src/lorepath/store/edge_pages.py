"""Edge queries that are read as they are needed, so that a hub costs only what is taken of it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from lorepath.core.model.nodes import Edge, Stored
from lorepath.store.database import in_chunks, placeholders
from lorepath.store.graph import Direction, Graph

_FIRST_PAGE, _LARGEST_PAGE = 128, 2048
_ENDS = {"out": ("source", "target"), "in": ("target", "source")}


class EdgeFilter(NamedTuple):
    """A filter on edges. A field that is left empty allows all."""

    relations: Sequence[str] = ()
    kinds: Sequence[str] = ()
    """The kinds that the node at the other end may have."""
    without: Sequence[str] = ()
    """Relations to leave out."""

    def condition(self, other_end: str) -> str:
        sql = ""
        if self.relations:
            sql += f" AND g.relation IN ({placeholders(self.relations)})"
        if self.kinds:
            # Joined to '', the kind cannot lure the planner away from the index on ids.
            sql += f" AND EXISTS (SELECT 1 FROM nodes n WHERE n.id = g.{other_end}"
            sql += f" AND n.kind || '' IN ({placeholders(self.kinds)}))"
        if self.without:
            sql += f" AND g.relation NOT IN ({placeholders(self.without)})"
        return sql

    @property
    def values(self) -> tuple[str, ...]:
        return (*self.relations, *self.kinds, *self.without)


def edge_pages(graph: Graph, ids: Iterable[str], direction: Direction, only: EdgeFilter) -> Iterator[list[Edge]]:
    """Yield pages of these nodes' edges, for each node and relation the most recently stored first.

    An edge's other end may be hidden or gone.
    """
    end, other = _ENDS[direction]
    for chunk in in_chunks(sorted(set(ids))):
        sql = (
            f"SELECT g.node, g.source, g.relation, g.target FROM edges g WHERE g.{end} IN ({placeholders(chunk)})"
            f"{only.condition(other)} ORDER BY g.{end} DESC, g.relation DESC, g.node DESC, g.{other} DESC"
            " LIMIT ? OFFSET ?"
        )
        size, taken = _FIRST_PAGE, 0
        while page := graph.db.query(sql, (*chunk, *only.values, size, taken)):
            yield graph.stated(page)
            if len(page) < size:
                break
            size, taken = min(2 * size, _LARGEST_PAGE), taken + size


def neighbours(
    graph: Graph, ids: Iterable[str], direction: Direction, only: EdgeFilter
) -> Iterator[tuple[str, Stored]]:
    """Yield, for each edge, the id that it touches and the visible node at its other end."""
    for page in edge_pages(graph, ids, direction, only):
        ends = [(edge.source, edge.target) if direction == "out" else (edge.target, edge.source) for edge in page]
        others = graph.get(other for _, other in ends)
        yield from ((own, others[other]) for own, other in ends if other in others)


def edges_among(graph: Graph, ids: Collection[str]) -> list[Edge]:
    """Return the edges that have both ends among these ids."""
    found = []
    for chunk in in_chunks(sorted(ids)):
        sql = f"SELECT node, source, relation, target FROM edges WHERE source IN ({placeholders(chunk)})"
        found += [row for row in graph.db.query(sql, chunk) if row[3] in ids]
    return graph.stated(sorted(found))


def degree(graph: Graph, ids: Iterable[str], direction: Direction, at_most: int) -> int:
    """Return about how many edges the nodes have, hidden ones included, for choosing where to search."""
    total = 0
    for chunk in in_chunks(ids):
        some = f"SELECT 1 FROM edges WHERE {_ENDS[direction][0]} IN ({placeholders(chunk)}) LIMIT ?"
        total += graph.db.query(f"SELECT count(*) FROM ({some}) AS counted", (*chunk, at_most - total))[0][0]
    return total

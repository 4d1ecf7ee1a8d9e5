"""Bounded walks over the graph. All the names of one thing count as one node."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from lorepath.errors import NotFoundError
from lorepath.knowledge.subgraph import GraphEdge, Subgraph
from lorepath.model.clock import to_datetime
from lorepath.model.ids import could_be_id
from lorepath.model.items import Source
from lorepath.model.nodes import Edge, Stored
from lorepath.model.provenance import artifact, name_node
from lorepath.model.vocabulary import memory_of
from lorepath.store.graph import Direction, Graph
from lorepath.store.identities import SAME, representative, same_as
from lorepath.store.items import to_items
from lorepath.workspace.folders import project_path
from lorepath.workspace.workspace import Workspace

DIRECTIONS: dict[str, tuple[Direction, ...]] = {"out": ("out",), "in": ("in",), "both": ("out", "in")}
_EDGES_PER_NODE = 4
_PATH_SEARCH_EDGES = 100_000


class Things:
    """Maps any id to the node that stands for its thing, or to None when that is not visible."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._standing: dict[str, Stored | None] = {}
        self.members: dict[str, list[Stored]] = {}

    def load(self, ids: Iterable[str]) -> None:
        sets = same_as(self._graph, {each for each in ids if each not in self._standing})
        nodes = self._graph.get(sets)
        for node_id, members in sets.items():
            if node_id not in self._standing:
                visible = [nodes[each] for each in sorted(members) if each in nodes]
                chosen = representative(self._graph, visible) if visible else None
                self._standing |= dict.fromkeys(members, chosen)
                self.members |= {chosen.id: visible} if chosen else {}

    def __getitem__(self, node_id: str) -> Stored | None:
        if node_id not in self._standing:
            self.load([node_id])
        return self._standing[node_id]

    def edges_of(self, thing: Stored, direction: str, relations: Sequence[str]) -> Iterator[Edge]:
        walks = (
            self._graph.walk_edges(each.id, way, relations)
            for each in self.members[thing.id]
            for way in DIRECTIONS[direction]
        )
        return (edge for edge in chain.from_iterable(walks) if edge.relation not in SAME or relations)

    def subgraph(self, nodes: Iterable[Stored], edges: Iterable[Edge], *, truncated: bool = False) -> Subgraph:
        listed = {each.id: each for each in nodes}
        stated = {}
        for edge in edges:
            source, target = self[edge.source], self[edge.target]
            if source and target and source.id in listed and target.id in listed and source.id != target.id:
                stated[source.id, edge.relation, target.id] = _graph_edge(source.id, edge, target.id)
        items = []
        for item in to_items(self._graph, list(listed.values())):
            names = {each.node.title or each.node.text for each in self.members.get(item.id, ()) if each.id != item.id}
            items.append(replace(item, details={**item.details, "aliases": sorted(names)}) if names else item)
        return Subgraph(nodes=tuple(items), edges=tuple(stated.values()), truncated=truncated)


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


def lookup(workspace: Workspace, graph: Graph, reference: str) -> Stored | None:
    """The node that an id, a path or a name means, before identities are resolved."""
    family = workspace.here.family
    paths = [project_path(reference, workspace.here.root, workspace.cwd)] if "\0" not in reference else []
    files = [artifact(project, path).id for path in paths for project in family]
    names = [name_node(project, reference).id for project in family]
    found = graph.get([*files, *names, reference])
    named = next((found[each] for each in (reference, *files, *names) if each in found), None)
    if named is None and could_be_id(reference) and graph.starting_with(reference):
        return graph.resolve(reference)
    return named


def find(workspace: Workspace, graph: Graph, reference: str) -> Stored:
    found = lookup(workspace, graph, reference)
    if found is None or (found.node.implied and not is_mentioned(graph, found.id)):
        raise NotFoundError(f"Nothing here has the id, path or name {reference!r}. Try `lorepath search`.")
    meanings = graph.linked([found.id], "out", "alias_of").get(found.id, [])
    if len(meanings) > 1 and len(same_as(graph, [found.id])[found.id]) == 1:
        listed = ", ".join(f"{each.id} ({each.node.title or each.node.text})" for each in meanings[:8])
        raise NotFoundError(f"Several things are called {reference!r}: {listed}. Give one's id.")
    return found


def is_mentioned(graph: Graph, node_id: str) -> bool:
    """Whether anything visible still names an implied node, directly or by one of its other names."""
    pending, seen = [node_id], {node_id}
    for each in pending:
        for edge in chain(graph.walk_edges(each, "in"), graph.walk_edges(each, "out")):
            if not edge.stated_by.node.implied:
                return True
            pending += {edge.source, edge.target} - seen
            seen.update(pending)
    return False


def neighbourhood(
    graph: Graph,
    start: Stored,
    *,
    depth: int,
    direction: str,
    relations: Sequence[str],
    kinds: Sequence[str],
    limit: int,
) -> Subgraph:
    """Nearest first. `kinds` filters what is returned, not what is walked through."""
    things = Things(graph)
    centre = things[start.id] or start
    nodes, edges, frontier, truncated = {centre.id: centre}, list[Edge](), [centre], False
    for _ in range(depth):
        room = limit * _EDGES_PER_NODE - len(edges) if len(nodes) < limit else 0
        met = list(
            islice(
                chain.from_iterable(things.edges_of(each, direction, relations) for each in frontier),
                room + 1,
            )
        )
        truncated |= len(met) > room
        frontier = []
        for position in range(0, min(room, len(met)), limit):
            page = met[position : min(room, position + limit)]
            things.load(end for edge in page for end in (edge.source, edge.target))
            edges += page
            for thing in (things[end] for edge in page for end in (edge.source, edge.target)):
                if thing and thing.id not in nodes:
                    if len(nodes) == limit:
                        return things.subgraph(_of_kinds(nodes.values(), kinds, centre), edges, truncated=True)
                    nodes[thing.id] = thing
                    frontier.append(thing)
    return things.subgraph(_of_kinds(nodes.values(), kinds, centre), edges, truncated=truncated)


def _of_kinds(nodes: Iterable[Stored], kinds: Sequence[str], centre: Stored) -> list[Stored]:
    return [each for each in nodes if not kinds or each.node.kind in kinds or each is centre]


def shortest_path(
    graph: Graph, start: Stored, end: Stored, *, direction: str, relations: Sequence[str], max_depth: int
) -> Subgraph:
    """Searched from both ends, always from the one with less around it. Empty when there is none."""
    things = Things(graph)
    ends = [things[start.id] or start, things[end.id] or end]
    ways = (direction, {"out": "in", "in": "out"}.get(direction, direction))
    trails: list[dict[str, tuple[Stored, Edge] | None]] = [{each.id: None} for each in ends]
    frontiers, budget, meeting = (
        [[each] for each in ends],
        _PATH_SEARCH_EDGES,
        ends[0] if ends[0].id == ends[1].id else None,
    )
    for turn in range(max_depth):
        if meeting or not all(frontiers) or budget <= 0:
            break
        side = turn % 2 if len(frontiers[0]) == len(frontiers[1]) else int(len(frontiers[1]) < len(frontiers[0]))
        met = list(
            islice(
                ((each, edge) for each in frontiers[side] for edge in things.edges_of(each, ways[side], relations)),
                budget,
            )
        )
        budget -= len(met)
        things.load(end for _, edge in met for end in (edge.source, edge.target))
        frontiers[side] = []
        for origin, edge in met:
            for thing in (things[edge.source], things[edge.target]):
                if thing and thing.id not in trails[side]:
                    trails[side][thing.id] = origin, edge
                    frontiers[side].append(thing)
                    meeting = meeting or (thing if thing.id in trails[1 - side] else None)
    if meeting is None:
        return Subgraph(nodes=(), edges=(), truncated=budget <= 0 or all(frontiers))
    halves: list[list[tuple[Stored, Edge]]] = [[], []]
    for trail, half in zip(trails, halves, strict=True):
        while step := trail[half[-1][0].id if half else meeting.id]:
            half.append(step)
    nodes = [*(each for each, _ in reversed(halves[0])), meeting, *(each for each, _ in halves[1])]
    return things.subgraph(nodes, [edge for _, edge in (*reversed(halves[0]), *halves[1])])


def select(
    graph: Graph, *, kinds: Sequence[str], relations: Sequence[str], since: int | None, limit: int | None
) -> Subgraph:
    """Nodes of some kinds with the edges among them, or, given relations, with the edges that leave them."""
    things = Things(graph)
    wanted = kinds or [
        kind for kind in graph.tallies() if memory_of(kind) in ("knowledge", "reasoning") and kind != "link"
    ]
    nodes: dict[str, Stored] = {}
    edges: list[Edge] = []
    for page in graph.pages_of_kind(*wanted):
        page = [each for each in page if since is None or (each.node.occurred_at or 0) >= since]
        things.load(each.id for each in page)
        leaving: dict[str, list[Edge]] = {}
        for edge in graph.edges((each.id for each in page), "out", relations):
            leaving.setdefault(edge.source, []).append(edge)
        for stored in page:
            thing, own = things[stored.id], leaving.get(stored.id, [])
            if (
                thing is None
                or (relations and not own)
                or (kinds and thing.node.kind not in kinds and stored.node.kind == "concept")
            ):
                continue
            if thing.id not in nodes and thing.node.implied and not is_mentioned(graph, thing.id):
                continue
            edges += own
            for each in filter(None, (thing, *(things[edge.target] for edge in own if relations))):
                if each.id not in nodes and len(nodes) == limit:
                    return things.subgraph(nodes.values(), edges, truncated=True)
                nodes[each.id] = each
    return things.subgraph(nodes.values(), edges)

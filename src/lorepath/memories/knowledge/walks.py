"""This module looks up nodes and walks the graph within bounds. A walk that stops short says so."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from lorepath.core.errors import NotFoundError
from lorepath.core.model.ids import could_be_id
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.nodes import Edge, Stored
from lorepath.core.model.provenance import artifact, name_node
from lorepath.memories.knowledge.resolved_graph import DIRECTIONS, ResolvedGraph
from lorepath.memories.knowledge.subgraph import Subgraph
from lorepath.readers import checkout_files
from lorepath.store import edge_pages
from lorepath.store.graph import Graph
from lorepath.store.identities import same_as
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import project_path

_CANDIDATES_SHOWN = 8
# How many edges a walk may look at: for each node that it may return, and in one search for a path.
_EDGES_PER_NODE = 20
_PATH_SEARCH_EDGES = 10_000
_BACKWARDS = {"out": "in", "in": "out", "both": "both"}


class Names:
    """The lookup from an id, a path or a name to its node."""

    def __init__(self, caller: Caller, graph: Graph) -> None:
        self._here, self._cwd, self._graph = caller.here, caller.cwd, graph

    def path(self, reference: str) -> str:
        return project_path(reference.replace("\0", ""), self._here.root, self._cwd)

    def is_file(self, reference: str) -> bool:
        """Return whether a reference is written as a path, and there is something at that path."""
        try:
            return any(mark in reference for mark in "/.") and checkout_files.exists(
                self._here.root, self.path(reference)
            )
        except OSError:
            return False

    def lookup(self, reference: str) -> Stored | None:
        """Return the node with this id, path or name, before identities are resolved."""
        path = self.path(reference)
        files = [artifact(project, path).id for project in self._here.family]
        names = [name_node(project, reference).id for project in self._here.family]
        # A bare word is a name first: `billing` is the module that was stated, though there is such a folder.
        order = [*files, *names] if any(mark in reference for mark in "/.") else [*names, *files]
        if could_be_id(reference):
            order.insert(0, reference)
        found = self._graph.get(order)
        for each in (found[node_id] for node_id in order if node_id in found):
            if not each.node.implied or is_mentioned(self._graph, each.id):
                return each
        if could_be_id(reference) and self._graph.starting_with(reference):
            return self._graph.resolve(reference)
        return None

    def find(self, reference: str) -> Stored:
        found = self.lookup(reference)
        if found is None:
            raise NotFoundError(f"Nothing here has the id, path or name {reference!r}. Try `lorepath search`.")
        return self.meaning(found)

    def meaning(self, found: Stored) -> Stored:
        """Return the thing that a bare name stands for. What was stated outright comes before what was extracted."""
        if not (found.node.implied and found.node.kind == Kind.CONCEPT):
            return found
        meanings = self._graph.linked([found.id], "out", "alias_of").get(found.id, [])
        stated = [each for each in meanings if not each.node.source and not each.node.implied]
        if len(stated or meanings) == 1:
            return (stated or meanings)[0]
        if meanings and len(same_as(self._graph, [found.id])[found.id]) == 1:
            listed = ", ".join(
                f"{each.id} ({each.node.kind} {each.node.title or each.node.text})"
                for each in meanings[:_CANDIDATES_SHOWN]
            )
            raise NotFoundError(f"Several things are called {found.node.text!r}: {listed}. Give one's id.")
        return found


def is_mentioned(graph: Graph, node_id: str) -> bool:
    """Return whether anything visible still names an implied node, directly or by one of its other names."""
    pending, seen = [node_id], {node_id}
    for each in pending:
        for edge in chain(graph.walk_edges(each, "out"), graph.walk_edges(each, "in")):
            if not edge.stated_by.node.implied:
                return True
            pending += {edge.source, edge.target} - seen
            seen.update(pending)
    return False


def find(caller: Caller, graph: Graph, reference: str) -> Stored:
    """Return the node that an id, a path or a name means."""
    return Names(caller, graph).find(reference)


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
    """Return the nodes around `start`, nearest first. `kinds` filters what is returned, not what is walked through."""
    things = ResolvedGraph(graph)
    centre = things[start.id] or start
    nodes, seen, frontier = [centre], {centre.id}, [centre]
    edges: list[Edge] = []
    for distance in range(1, depth + 1):
        reached = []
        for _, edge, thing in things.steps(frontier, direction, relations, kinds if distance == depth else ()):
            is_new = thing.id not in seen
            wanted = is_new and (not kinds or thing.node.kind in kinds)
            if (wanted and len(nodes) == limit) or len(edges) == limit * _EDGES_PER_NODE:
                return things.subgraph(nodes, edges, truncated=True)
            edges.append(edge)
            if is_new:
                seen.add(thing.id)
                reached.append(thing)
            if wanted:
                nodes.append(thing)
        if not reached:
            break
        frontier = reached
    return things.subgraph(nodes, edges)


class _Side:
    """One end of a search for a path."""

    def __init__(self, start: Stored, direction: str) -> None:
        self.direction = direction
        self.frontier = [start]
        self.came_from: dict[str, tuple[Stored, Edge] | None] = {start.id: None}

    def cost(self, graph: Graph, things: ResolvedGraph) -> int:
        ids = things.ids_of(self.frontier)
        return sum(edge_pages.degree(graph, ids, way, _PATH_SEARCH_EDGES) for way in DIRECTIONS[self.direction])

    def back_from(self, thing: Stored) -> Iterator[tuple[Stored, Edge]]:
        while step := self.came_from[thing.id]:
            yield step
            thing = step[0]


def shortest_path(
    graph: Graph, start: Stored, end: Stored, *, direction: str, relations: Sequence[str], max_depth: int
) -> Subgraph:
    """Find a shortest path from both ends, widening the one with fewer edges, so that a hub is met and not crossed."""
    things = ResolvedGraph(graph)
    first, last = things[start.id] or start, things[end.id] or end
    if first.id == last.id:
        return things.subgraph([first], [])
    ahead, behind = _Side(first, direction), _Side(last, _BACKWARDS[direction])
    budget = _PATH_SEARCH_EDGES
    for _ in range(max_depth):
        side, other = sorted((ahead, behind), key=lambda each: each.cost(graph, things))
        frontier, side.frontier = side.frontier, []
        for origin, edge, thing in things.steps(frontier, side.direction, relations):
            if thing.id not in side.came_from:
                side.came_from[thing.id] = origin, edge
                side.frontier.append(thing)
            if thing.id in other.came_from:
                before, after = list(ahead.back_from(thing))[::-1], list(behind.back_from(thing))
                nodes = [*(each for each, _ in before), thing, *(each for each, _ in after)]
                return things.subgraph(nodes, [step for _, step in (*before, *after)])
            budget -= 1
            if not budget:
                return Subgraph(nodes=(), edges=(), truncated=True)
        if not side.frontier:
            return Subgraph(nodes=(), edges=())
    return Subgraph(nodes=(), edges=(), truncated=True)


def select(
    graph: Graph, *, kinds: Sequence[str], relations: Sequence[str], since: int | None, limit: int | None
) -> Subgraph:
    """Return nodes of some kinds with the edges among them, or, given relations, with the edges that leave them."""
    things = ResolvedGraph(graph)
    if relations:
        return _by_edge(graph, things, kinds, relations, since, limit)
    found = _each_once(graph, things, kinds, since)
    nodes = list(islice(found, limit))
    edges = edge_pages.edges_among(graph, set(things.ids_of(nodes)))
    return things.subgraph(nodes, edges, truncated=next(found, None) is not None)


def things_of(graph: Graph, kinds: Sequence[str]) -> Iterator[Stored]:
    """Yield the nodes that `select` would find, reading them only as they are taken."""
    return _each_once(graph, ResolvedGraph(graph), kinds, None)


def _each_once(graph: Graph, things: ResolvedGraph, kinds: Sequence[str], since: int | None) -> Iterator[Stored]:
    met = set()
    for thing in (each for page in _pages(graph, things, kinds, since) for each in page):
        if thing.id not in met and (not thing.node.implied or is_mentioned(graph, thing.id)):
            met.add(thing.id)
            yield thing


def _by_edge(
    graph: Graph,
    things: ResolvedGraph,
    kinds: Sequence[str],
    relations: Sequence[str],
    since: int | None,
    limit: int | None,
) -> Subgraph:
    nodes: dict[str, Stored] = {}
    edges: list[Edge] = []
    for page in _pages(graph, things, kinds, None):
        for source, edge, target in things.steps(page, "out", relations):
            if not _is_since(edge.stated_by, since):
                continue
            new = {each.id: each for each in (source, target) if each.id not in nodes}
            if limit is not None and len(nodes) + len(new) > limit:
                return things.subgraph(nodes.values(), edges, truncated=True)
            nodes |= new
            edges.append(edge)
    return things.subgraph(nodes.values(), edges)


def _pages(graph: Graph, things: ResolvedGraph, kinds: Sequence[str], since: int | None) -> Iterator[list[Stored]]:
    """Yield pages of the things of these kinds, or by default of knowledge and reasoning."""
    usual = [kind for kind in graph.tallies() if memory_of(kind) in ("knowledge", "reasoning") and kind != Kind.LINK]
    for page in graph.pages_of_kind(*(kinds or usual)):
        recent = [each for each in page if _is_since(each, since)]
        things.load(each.id for each in recent)
        found = []
        for stored in recent:
            thing = things[stored.id]
            only_a_name = stored.node.implied and stored.node.kind == Kind.CONCEPT
            # A name that several things share stands for none of them, and is no concept either.
            if thing and not (only_a_name and (thing.id != stored.id or graph.edges([thing.id], "out", ["alias_of"]))):
                found.append(thing)
        yield found


def _is_since(stored: Stored, since: int | None) -> bool:
    return since is None or (stored.node.occurred_at or 0) >= since

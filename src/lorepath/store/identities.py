"""Finding the nodes that are one thing, through aliases, git renames and explicit merges."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Edge, Stored
from lorepath.core.model.provenance import artifact, source_key
from lorepath.store.graph import Graph

SAME = ("alias_of", "renamed_to", "merged_into")


class Identities:
    """The sets of ids that are one thing each. The sets grow as more ids are asked about."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._leaving: dict[str, list[Edge]] = {}
        self.sets: dict[str, set[str]] = {}

    def load(self, ids: Iterable[str]) -> set[str]:
        """Work out the sets of these ids, and return every id that was not known before."""
        frontier = set(ids) - self.sets.keys()
        fresh: set[str] = set()
        while frontier:
            fresh |= frontier
            for each in frontier:
                self.sets.setdefault(each, {each})
            inward = self._graph.edges(frontier, "in", SAME)
            self._read(frontier | {edge.source for edge in inward})
            outward = (edge for each in frontier for edge in self._leaving[each])
            joining = [edge for edge in (*inward, *outward) if not self._is_shared_name(edge)]
            frontier = {end for edge in joining for end in (edge.source, edge.target)} - self.sets.keys()
            for edge in joining:
                self._join(edge.source, edge.target)
        return fresh

    def representative(self, members: Sequence[Stored]) -> Stored:
        """Return the member that stands for the rest: what they were merged or renamed into, and the best described."""
        if len(members) == 1:
            return members[0]
        nodes = {each.id: each.node for each in members}
        edges = [edge for each in nodes for edge in self._leaving[each] if edge.target in nodes]
        given_up = set()
        for edge in sorted(edges, key=lambda each: (each.stated_by.node.occurred_at or 0, each.stated_by.seq)):
            source, target = nodes[edge.source], nodes[edge.target]
            if edge.relation != "alias_of" or (source.implied and source.kind == target.kind):
                given_up.add(edge.source)
            if edge.relation == "renamed_to":
                given_up.discard(edge.target)  # A file can get an earlier name back.

        def rank(each: Stored) -> tuple[bool, bool, bool, str]:
            bare_name = each.node.implied and each.node.kind == Kind.CONCEPT
            return bare_name, each.id in given_up, each.node.implied, each.id

        return min(members, key=rank)

    def _read(self, ids: set[str]) -> None:
        unread = ids - self._leaving.keys()
        self._leaving |= {each: [] for each in unread}
        for edge in self._graph.edges(unread, "out", SAME):
            self._leaving[edge.source].append(edge)

    def _is_shared_name(self, edge: Edge) -> bool:
        """Return whether the edge is one of several claims to a name, by things that are not declared the same."""
        if not _is_claim(edge):
            return False
        claimants = {each.target for each in self._leaving[edge.source] if _is_claim(each)}
        if len(claimants) == 1:
            return False
        self._read(claimants)
        ends = ({each, *(onward.target for onward in self._leaving[each])} for each in claimants)
        return not set.intersection(*ends)

    def _join(self, first: str, second: str) -> None:
        small, large = sorted((self.sets.setdefault(each, {each}) for each in (first, second)), key=len)
        if small is not large:
            large |= small
            self.sets.update(dict.fromkeys(small, large))


def _is_claim(edge: Edge) -> bool:
    """Return whether the edge is another node's claim that this name is its alias."""
    return edge.relation == "alias_of" and edge.stated_by.id != edge.source


def same_as(graph: Graph, ids: Iterable[str]) -> dict[str, set[str]]:
    """Return, for each id, all ids of the same thing. A name that several things share joins none of them."""
    identities = Identities(graph)
    identities.load(ids)
    return identities.sets


def artifacts(graph: Graph, projects: Sequence[str], path: str, *, parents: bool = True) -> dict[str, int]:
    """Return the known ids of a file under all its names, and of the folders above it, each with its distance."""
    paths = [path, *map(str, PurePosixPath(path).parents if parents else ())]
    distances = {artifact(project, each).id: far for far, each in enumerate(paths) for project in projects}
    sets = same_as(graph, graph.get(distances))
    return {member: distances[each] for each in reversed(distances) if each in sets for member in sets[each]}


def source_keys(projects: Sequence[str], path: str) -> list[str]:
    return [source_key(project, path) for project in projects]

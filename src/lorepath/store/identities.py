"""Which nodes are one thing: through aliases, git renames and explicit merges."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from lorepath.model.nodes import Stored
from lorepath.model.provenance import artifact, source_key
from lorepath.store.graph import Graph

SAME = ("alias_of", "renamed_to", "merged_into")


def same_as(graph: Graph, ids: Iterable[str]) -> dict[str, set[str]]:
    """For each id, all that are the same thing. A name that several things share joins none of them."""
    sets = {each: {each} for each in ids}
    frontier = set(sets)
    while frontier:
        inward = graph.edges(frontier, "in", SAME)
        outward = graph.edges(frontier | {edge.source for edge in inward}, "out", SAME)
        meanings: dict[str, set[str]] = {}
        for edge in (each for each in outward if each.relation == "alias_of" and each.stated_by.id != each.source):
            meanings.setdefault(edge.source, set()).add(edge.target)
        reached = set()
        for edge in outward:
            borrowed = edge.relation == "alias_of" and edge.stated_by.id != edge.source
            if (borrowed and not _agree(graph, meanings[edge.source])) or frontier.isdisjoint(
                (edge.source, edge.target)
            ):
                continue
            reached |= {edge.source, edge.target} - sets.keys()
            one, other = (sets.setdefault(each, {each}) for each in (edge.source, edge.target))
            if one is not other:
                one |= other
                sets.update(dict.fromkeys(other, one))
        frontier = reached
    return sets


def _agree(graph: Graph, targets: set[str]) -> bool:
    """Whether the things that one name points to are themselves declared the same."""
    if len(targets) == 1:
        return True
    ends = {each: {each} for each in targets}
    for edge in graph.edges(targets, "out", SAME):
        ends[edge.source].add(edge.target)
    return bool(set.intersection(*ends.values()))


def representative(graph: Graph, members: Sequence[Stored]) -> Stored:
    """The one that stands for the rest: what they were merged or renamed into, and the best described."""
    if len(members) == 1:
        return members[0]
    edges = graph.edges((each.id for each in members), "out", SAME)
    by_id = {each.id: each for each in members}
    given_up = {edge.source for edge in edges if edge.relation != "alias_of" and edge.target in by_id}
    given_up |= {
        edge.source
        for edge in edges
        if edge.target in by_id
        and by_id[edge.source].node.kind == by_id[edge.target].node.kind
        and by_id[edge.source].node.implied
    }

    def rank(each: Stored) -> tuple[bool, bool, bool, str]:
        return (
            each.node.implied and each.node.kind == "concept",
            each.id in given_up,
            each.node.implied,
            each.id,
        )

    return min(members, key=rank)


def artifacts(graph: Graph, projects: Sequence[str], path: str, *, parents: bool = True) -> dict[str, int]:
    """The known ids of a file under all its names, and of the folders above it, each with its distance."""
    paths = [path, *(str(each) for each in PurePosixPath(path).parents if parents and each.name)]
    distances = {artifact(project, each).id: far for far, each in enumerate(paths) for project in projects}
    sets = same_as(graph, graph.get(distances))
    return {member: distances[each] for each in reversed(distances) if each in sets for member in sets[each]}


def source_keys(projects: Sequence[str], path: str) -> list[str]:
    return [source_key(project, path) for project in projects]

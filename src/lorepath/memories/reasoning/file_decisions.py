"""This module finds the decisions that apply to a file, or to any other node."""

from collections.abc import Iterable, Iterator

from lorepath.core.model.data import KnowledgeData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.memories.staleness.citations import parse_citation
from lorepath.readers import checkout_files
from lorepath.store import edge_pages, identities
from lorepath.store.graph import Direction, Graph
from lorepath.store.items import successors
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import project_path

DEFAULT_LIMIT = 100
GOVERNING = ("affects", "governs", "applies_to")
_LONGEST_PATH = 400
_BOTH_WAYS: tuple[Direction, ...] = ("out", "in")


def named_path(caller: Caller, graph: Graph, text: str) -> str | None:
    """Return the project path that a text names, if it is a file here or one that the graph knows."""
    if not text or "\0" in text or "\n" in text or len(text) > _LONGEST_PATH:
        return None
    root = caller.here.root
    path = project_path(parse_citation(text).path, root, caller.cwd)
    if not any(mark in text for mark in "/\\.") and not checkout_files.is_file(root, path):
        return None
    known = checkout_files.exists(root, path) or identities.artifacts(graph, caller.here.family, path, parents=False)
    return path if known else None


def present_names(caller: Caller, graph: Graph, nodes: Iterable[Stored]) -> dict[str, str]:
    """Return the present path, by id, of each file or folder among these nodes that has moved in this checkout."""
    root = caller.here.root
    own = (each for each in nodes if each.node.kind == Kind.ARTIFACT and each.scope in caller.here.family)
    gone = [each.id for each in own if not checkout_files.exists(root, each.node.text)]
    sets = identities.same_as(graph, gone)
    paths = {each.id: each.node.text for each in graph.get(sets).values() if each.node.kind == Kind.ARTIFACT}
    present = {key: path for key, path in paths.items() if checkout_files.exists(root, path)}
    return {each: min(found) for each in gone if (found := [present[key] for key in sets[each] if key in present])}


def written_in(caller: Caller, graph: Graph, path: str) -> list[Stored]:
    """Return the decision that a file records, or that it was exported from."""
    nodes = graph.from_sources(identities.source_keys(caller.here.family, path))
    exported = graph.get(filter(None, (KnowledgeData.of(each).export_of for each in nodes)))
    return [each for each in (*nodes, *exported.values()) if each.node.kind == Kind.DECISION]


def decisions_about(caller: Caller, graph: Graph, path: str, limit: int = DEFAULT_LIMIT) -> list[Stored]:
    """Return the decisions that are written in a file, affect it or a folder above it, or cite it.

    Decisions in force come first, then the nearest, then the newest.
    """
    files = identities.artifacts(graph, caller.here.family, path)
    found = {each.id: (-1, each) for each in written_in(caller, graph, path)}
    for distance in sorted(set(files.values())):
        for decision in _decisions_linked_to(graph, [each for each in files if files[each] == distance]):
            if len(found) >= limit:
                break
            found.setdefault(decision.id, (distance, decision))
    replaced = successors(graph, list(found))
    ordered = sorted(found.values(), key=lambda pair: (pair[1].id in replaced, pair[0], pair[1].recency))
    return [decision for _, decision in ordered]


def _decisions_linked_to(graph: Graph, files: list[str]) -> Iterator[Stored]:
    only = edge_pages.EdgeFilter((*GOVERNING, "cites"), (Kind.DECISION, Kind.EVIDENCE, Kind.ACTION))
    for _, node in edge_pages.neighbours(graph, files, "in", only):
        yield from decisions_around(graph, node)


def decisions_around(graph: Graph, stored: Stored, limit: int = DEFAULT_LIMIT) -> list[Stored]:
    """Return the node if it is a decision, or else the decisions that it belongs to or touches."""
    if stored.node.kind == Kind.DECISION:
        return [stored]
    found: dict[str, Stored] = {}
    for each in _touched(graph, stored):
        if len(found) >= limit:
            break
        found[each.id] = each
    return sorted(found.values(), key=lambda each: each.recency)


def _touched(graph: Graph, stored: Stored) -> Iterator[Stored]:
    yield from _decisions(graph.get(filter(None, [stored.node.within])).values())
    ids = [stored.id]
    if stored.node.kind == Kind.EVIDENCE:  # It may reach a decision only through an assumption.
        supported = graph.linked(ids, "out", "supports").get(stored.id, ())
        ids += [each.id for each in supported if each.node.kind != Kind.DECISION]
    for direction in _BOTH_WAYS:
        yield from (
            each
            for _, each in edge_pages.neighbours(graph, ids, direction, edge_pages.EdgeFilter(kinds=[Kind.DECISION]))
        )


def _decisions(nodes: Iterable[Stored]) -> Iterator[Stored]:
    return (each for each in nodes if each.node.kind == Kind.DECISION)

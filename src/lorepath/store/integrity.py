"""The graph's rules, checked before a write and over a whole view."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from lorepath.core.errors import IntegrityError
from lorepath.core.model.kinds import KINDS, Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.vocabulary import RELATIONS, allows, is_custom
from lorepath.store import tombstones
from lorepath.store.graph import Graph
from lorepath.store.rows import rows_where

_OPTIONS = ("chooses", "rejects")


class Violation(NamedTuple):
    """A rule of the graph that is broken, and how."""

    rule: str
    message: str


class _Triple(NamedTuple):
    """An edge, with both of its ends named."""

    source: str
    relation: str
    target: str


def _triples(nodes: Iterable[Node]) -> list[_Triple]:
    return [
        _Triple(link.source or node.id, link.relation, link.target or node.id) for node in nodes for link in node.links
    ]


def require_sound(graph: Graph, nodes: Sequence[Node]) -> None:
    """Raise `IntegrityError` if adding these nodes, with their edges, would break a rule."""
    for violation in violations_of(graph, nodes):
        raise IntegrityError(*violation)


def violations_of(graph: Graph, nodes: Sequence[Node]) -> Iterator[Violation]:
    for node in nodes:
        if node.kind not in KINDS and not is_custom(node.kind):
            yield Violation(
                "known-kind",
                f"'{node.kind}' is not a kind. A project's own needs a prefix, as in shop:{node.kind}.",
            )
    edges = _triples(nodes)
    known = {node.id: node for node in nodes}
    ends = {end for edge in edges for end in (edge.source, edge.target)} - known.keys()
    known |= {each.id: each.node for each in graph.get(ends).values()}
    kinds = {each: node.kind for each, node in known.items()} | _kinds_ever(graph, ends - known.keys())
    yield from _invalid_edges(edges, kinds)
    yield from cycles_closed_by(graph, nodes)
    deciding = {edge.source for edge in edges if edge.relation in _OPTIONS} & known.keys()
    replaced = {node.id for node in nodes}
    stored = [each for each in graph.edges(deciding, "out", _OPTIONS) if each.stated_by.id not in replaced]
    known = {each.id: each.node for each in graph.get(edge.target for edge in stored).values()} | known
    yield from _chosen_and_rejected([*edges, *(_Triple(e.source, e.relation, e.target) for e in stored)], known)


def cycles_closed_by(graph: Graph, nodes: Sequence[Node]) -> Iterator[Violation]:
    edges, replaced = _triples(nodes), {node.id for node in nodes}
    for edge in edges:
        if edge.relation not in RELATIONS or not RELATIONS[edge.relation].acyclic:
            continue
        seen, frontier = set[str](), {edge.target}
        while frontier and edge.source not in frontier:
            seen |= frontier
            stored = graph.edges(frontier, "out", [edge.relation])
            ahead = {each.target for each in stored if each.stated_by.id not in replaced}
            ahead |= {each.target for each in edges if each.source in frontier and each.relation == edge.relation}
            frontier = ahead - seen
        if frontier:
            yield Violation("no-cycle", f"{edge.source} {edge.relation} {edge.target} would close a cycle.")


def check(graph: Graph) -> list[Violation]:
    """Return every broken rule in the view. An edge to what was retired or forgotten is history, and no fault."""
    nodes = {each.id: each.node for each in graph.of_kind(*graph.tallies())}
    edges = sorted(set(_triples(nodes.values())))
    absent = {end for edge in edges for end in (edge.source, edge.target)} - nodes.keys()
    kinds = {each: node.kind for each, node in nodes.items()} | _kinds_ever(graph, absent)
    gone = tombstones.marked_keys(graph, absent) | {each for each, kind in kinds.items() if kind == Kind.ERASED}
    gone |= {edge.target for edge in edges if edge.relation in ("cites", "derived_from", "removes")} - kinds.keys()
    found = list(_invalid_edges([edge for edge in edges if gone.isdisjoint((edge.source, edge.target))], kinds))
    return [*found, *_cycles(edges), *_chosen_and_rejected(edges, nodes)]


def _cycles(edges: Sequence[_Triple]) -> Iterator[Violation]:
    for relation in (name for name, rule in RELATIONS.items() if rule.acyclic):
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for edge in (each for each in edges if each.relation == relation):
            sorter.add(edge.target, edge.source)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = f" {relation} ".join(error.args[1])
            yield Violation("no-cycle", f"{cycle} is a cycle.")


def _kinds_ever(graph: Graph, ids: Iterable[str]) -> dict[str, str]:
    return {row.id: row.kind for row in rows_where(graph, "id", ids)}


def _invalid_edges(edges: Iterable[_Triple], kinds: Mapping[str, str]) -> Iterator[Violation]:
    for source, relation, target in edges:
        if relation not in RELATIONS and not is_custom(relation):
            yield Violation(
                "allowed-edge",
                f"'{relation}' is not a relation. Use one of {', '.join(RELATIONS)}; a project's own needs "
                f"a prefix, as in shop:{relation}.",
            )
        elif missing := [end for end in (source, target) if end not in kinds]:
            yield Violation("no-dangling-edge", f"{source} {relation} {target}, but there is no {missing[0]}.")
        elif not allows(relation, kinds[source], kinds[target]):
            rule = RELATIONS[relation]
            yield Violation(
                "allowed-edge",
                f"'{relation}' cannot lead from {kinds[source]} {source} to {kinds[target]} {target}. It leads "
                f"from {rule.sources.replace(' ', ', ')} to {rule.targets.replace(' ', ', ')}.",
            )


def _chosen_and_rejected(edges: Iterable[_Triple], nodes: Mapping[str, Node]) -> Iterator[Violation]:
    """Yield a violation for each option that a decision both chooses and rejects.

    Options are compared by their wording. A decision's own text is its choice.
    """

    def wording(node_id: str) -> str:
        return " ".join(nodes[node_id].text.casefold().split()).rstrip(".")

    options = [each for each in edges if each.relation in _OPTIONS and each.source in nodes and each.target in nodes]
    chosen = {(each.source, wording(each.target)) for each in options if each.relation == "chooses"}
    chosen |= {(each.source, wording(each.source)) for each in options}
    for decision, relation, option in options:
        if relation == "rejects" and (decision, wording(option)) in chosen:
            message = f"decision {decision} both chooses and rejects '{nodes[option].text}'."
            yield Violation("chosen-or-rejected", message)

"""Why was this chosen, and what else was considered: by words, by id or by file path."""

import os
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.model.ids import could_be_id
from lorepath.model.items import Item, extend
from lorepath.model.nodes import Stored
from lorepath.reasoning.answers import Alternative, Decision, Step, Why
from lorepath.reasoning.citations import parse_citation
from lorepath.reasoning.staleness import Staleness
from lorepath.search.hits import ranked_items
from lorepath.search.ranking import Ranking
from lorepath.store import identities
from lorepath.store.graph import Graph
from lorepath.store.items import successors, to_items
from lorepath.text.arguments import at_least_one
from lorepath.workspace.folders import project_path
from lorepath.workspace.workspace import Workspace

# Which of a decision's fields a neighbour fills, by the edge's relation and direction.
_FIELDS = {
    ("answers", "out"): "question",
    ("rejects", "out"): "alternatives",
    ("chooses", "out"): "hypotheses",
    ("assumes", "out"): "assumptions",
    ("accepts", "out"): "tradeoffs",
    ("raises", "out"): "open",
    ("affects", "out"): "affects",
    ("depends_on", "out"): "depends_on",
    ("supersedes", "out"): "supersedes",
    ("amends", "out"): "amends",
    ("cites", "out"): "evidence",
    ("derived_from", "out"): "evidence",
    ("amends", "in"): "amended_by",
    ("supports", "in"): "evidence",
    ("contradicts", "in"): "evidence",
    ("implements", "in"): "actions",
    ("results_from", "in"): "outcomes",
    ("invalidates", "in"): "outcomes",
}
_SECOND_HOP = {"assumptions": "supports", "hypotheses": "supports", "actions": "results_from"}
# Shorter than this, a word of hex letters such as "face" is more likely a word than an id.
_SURELY_AN_ID = 6
_RELATIVE_FLOOR = 0.5
# Below this, a decision shares a word or two with the question and does not answer it.
_FLOOR = 0.1
_CONVINCING = 0.45


def explain(
    workspace: Workspace, graph: Graph, decisions: Sequence[Stored], scores: Sequence[float] = ()
) -> list[Decision]:
    """Each decision with everything around it."""
    ids = [each.id for each in decisions]
    found: dict[str, dict[str, list[str]]] = {each: defaultdict(list) for each in ids}
    steps: dict[str, list[Step]] = defaultdict(list)

    def note(decision: str, field: str, other: str, step: Step) -> None:
        found[decision][field].append(other)
        steps[decision].append(step)

    for direction in ("out", "in"):
        for edge in graph.edges(ids, direction, [relation for relation, way in _FIELDS if way == direction]):
            own, other = (edge.source, edge.target) if direction == "out" else (edge.target, edge.source)
            note(own, _FIELDS[edge.relation, direction], other, Step(edge.source, edge.relation, edge.target))
    for old, newer in successors(graph, ids).items():
        for successor in newer:
            note(old, "superseded_by", successor.id, Step(successor.id, "supersedes", old))
    via = [
        (own, each, relation) for own in ids for field, relation in _SECOND_HOP.items() for each in found[own][field]
    ]
    further = defaultdict(list)
    for edge in graph.edges({each for _, each, _ in via}, "in", list(set(_SECOND_HOP.values()))):
        further[edge.target, edge.relation].append(edge.source)
    for own, each, relation in via:
        for other in further[each, relation]:
            note(
                own,
                "outcomes" if relation == "results_from" else "evidence",
                other,
                Step(other, relation, each),
            )
    around = graph.get(each for fields in found.values() for others in fields.values() for each in others)
    nodes = sorted((around | {each.id: each for each in decisions}).values(), key=_reading_order)
    items = {each.id: each for each in Staleness(workspace, graph).mark(to_items(graph, nodes))}
    order = {node_id: position for position, node_id in enumerate(items)}
    return [
        _decision(
            stored,
            replace(items[stored.id], score=scores[position]) if scores else items[stored.id],
            {
                field: [items[each] for each in sorted(items.keys() & set(others), key=order.__getitem__)]
                for field, others in found[stored.id].items()
            },
            sorted({step for step in steps[stored.id] if step.source in items and step.target in items}, key=repr),
        )
        for position, stored in enumerate(decisions)
    ]


def _reading_order(stored: Stored) -> tuple[int, int, int, str]:
    node = stored.node
    return node.occurred_at or 0, node.data.get("position", 0), node.start_line or 0, node.id


def _decision(stored: Stored, item: Item, fields: dict[str, list[Item]], steps: list[Step]) -> Decision:
    options = fields.pop("alternatives", [])
    return extend(
        item,
        Decision,
        choice=stored.node.text,
        reason=stored.node.data.get("reason"),
        question=next(iter(fields.pop("question", [])), None),
        alternatives=tuple(extend(each, Alternative, reason=each.details.get("reason")) for each in options),
        affects=tuple(sorted(each.text for each in fields.pop("affects", []))),
        open=tuple(each for each in fields.pop("open", []) if each.status == "open"),
        path=tuple(steps),
        **{field: tuple(items) for field, items in fields.items()},
    )


def why(workspace: Workspace, graph: Graph, query: str, limit: int | None) -> Why:
    k = at_least_one("k", 3 if limit is None else limit)
    query = query.strip()
    if (
        could_be_id(query)
        and (len(query) >= _SURELY_AN_ID or not Ranking(graph, query).top(1))
        and graph.starting_with(query)
    ):
        return Why(decisions=tuple(explain(workspace, graph, decisions_around(graph, graph.resolve(query)))))
    path = named_path(workspace, graph, query)
    if path and (found := decisions_about(workspace, graph, path)):
        return Why(decisions=tuple(explain(workspace, graph, found[:limit])))
    ranking = Ranking(graph, path or query, ["reasoning"])
    hits = ranking.top(k, among=ranking.of_kind("decision"), at_least=_CONVINCING if path else _FLOOR)
    hits = [hit for hit in hits if hit.score >= _RELATIVE_FLOOR * hits[0].score]
    decisions = explain(workspace, graph, [hit.stored for hit in hits], [hit.score for hit in hits])
    convinced = bool(hits) and hits[0].score >= _CONVINCING
    return Why(decisions=tuple(decisions), leads=() if convinced else _leads(workspace, graph, query, path, k))


def decisions_around(graph: Graph, stored: Stored) -> list[Stored]:
    """A decision itself, or those that another node belongs to or touches."""
    if stored.node.kind == "decision":
        return [stored]
    edges = [*graph.edges([stored.id], "in"), *graph.edges([stored.id], "out")]
    near = graph.get({stored.node.within or "", *(end for edge in edges for end in (edge.source, edge.target))})
    return sorted((each for each in near.values() if each.node.kind == "decision"), key=lambda each: each.recency)


def named_path(workspace: Workspace, graph: Graph, text: str) -> str | None:
    """The project path that a text names, if it is a file here or one that the graph knows."""
    if not text or "\0" in text or "\n" in text or len(text) > 400:
        return None
    root = workspace.here.root
    path = project_path(parse_citation(text).path, root, workspace.cwd)
    looks_like_one = any(mark in text for mark in "/\\.") or os.path.isfile(root / path)
    known = os.path.lexists(root / path) or identities.artifacts(graph, workspace.here.family, path, parents=False)
    return path if looks_like_one and known else None


def decisions_about(workspace: Workspace, graph: Graph, path: str) -> list[Stored]:
    """Those that affect a file or a folder above it, cite it, or are written in it. The nearest come first."""
    family = workspace.here.family
    files = identities.artifacts(graph, family, path)
    found = {
        each.id: (-1, each)
        for each in graph.from_sources(identities.source_keys(family, path))
        if each.node.kind == "decision"
    }
    for file, pointing in graph.linked(
        files, "in", "affects", "cites", "governs", "applies_to", memory="reasoning"
    ).items():
        for each in pointing:
            for decision in [each] if each.node.kind == "decision" else decisions_around(graph, each):
                found[decision.id] = min(
                    found.get(decision.id, (files[file], decision)),
                    (files[file], decision),
                    key=lambda pair: pair[0],
                )
    old = successors(graph, list(found))
    return [each for _, each in sorted(found.values(), key=lambda pair: (pair[1].id in old, pair[0], pair[1].recency))]


def _leads(workspace: Workspace, graph: Graph, query: str, path: str | None, k: int) -> tuple[Item, ...]:
    ranking = Ranking(graph, path or query, ["conversation", "knowledge"])
    leads = ranked_items(graph, ranking.top(max(k, 5), among=ranking.of_kind("turn", "commit"), at_least=0.25))
    if path:
        files = identities.artifacts(graph, workspace.here.family, path, parents=False)
        touching = (each for found in graph.linked(files, "in", "affects").values() for each in found)
        commits = sorted((each for each in touching if each.node.kind == "commit"), key=lambda each: each.recency)
        leads = [*to_items(graph, commits[: max(k, 5)]), *leads]
    return tuple({each.id: each for each in leads}.values())

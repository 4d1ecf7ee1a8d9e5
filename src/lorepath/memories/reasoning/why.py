"""This module answers why something was chosen and what else was considered, asked by words, id or file path."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from lorepath.core.arguments import at_least_one
from lorepath.core.model.data import Data, ReasoningData
from lorepath.core.model.ids import could_be_id
from lorepath.core.model.items import Item, extend
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.memories.items import to_items
from lorepath.memories.reasoning.file_decisions import (
    DEFAULT_LIMIT,
    decisions_about,
    decisions_around,
    named_path,
    present_names,
)
from lorepath.memories.reasoning.results import Alternative, Decision, Step, Why
from lorepath.memories.search_hits import ranked_items
from lorepath.search import tuning
from lorepath.search.ranker import Ranking
from lorepath.search.relevance import decisions_for_why
from lorepath.search.wordings import Reworded
from lorepath.store import edge_pages, identities
from lorepath.store.graph import Graph
from lorepath.store.items import successors
from lorepath.workspace.caller import Caller

__all__ = ["decisions_about", "explain", "named_path", "why"]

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
# The evidence and the outcomes of these are the decision's too.
_LEADING_FURTHER = ("assumptions", "hypotheses", "actions")
# Shorter than this, a word of hex letters such as "face" is more likely a word than an id.
_SURELY_AN_ID = 6
_LEADS = 5

_Found = TypeVar("_Found", bound=Item)


class _Part(NamedTuple):
    """A node that fills one field of a decision."""

    decision: str
    field: str
    node: str
    step: Step


def explain(caller: Caller, graph: Graph, decisions: Sequence[Stored], scores: Sequence[float] = ()) -> list[Decision]:
    """Return each decision with its question, options, evidence, outcomes and links."""
    parts = list(_parts(graph, [each.id for each in decisions]))
    around = graph.get(part.node for part in parts) | {each.id: each for each in decisions}
    nodes = sorted(around.values(), key=_reading_order)
    items = {each.id: each for each in to_items(graph, nodes)}
    order = {node_id: position for position, node_id in enumerate(items)}
    by_decision = defaultdict(list)
    for part in sorted((each for each in parts if each.node in items), key=lambda each: order[each.node]):
        by_decision[part.decision].append(part)
    moved = present_names(caller, graph, nodes)
    explained = [_decision(each, by_decision[each.id], items, moved) for each in decisions]
    return [replace(each, score=score) for each, score in zip(explained, scores, strict=True)] if scores else explained


def _parts(graph: Graph, ids: Sequence[str]) -> Iterator[_Part]:
    near = []
    for direction in ("out", "in"):
        for edge in graph.edges(ids, direction, [relation for relation, way in _FIELDS if way == direction]):
            own, other = (edge.source, edge.target) if direction == "out" else (edge.target, edge.source)
            step = Step(edge.source, edge.relation, edge.target)
            near.append(_Part(own, _FIELDS[edge.relation, direction], other, step))
    yield from near
    for old, newer in successors(graph, ids).items():
        yield from (_Part(old, "superseded_by", each.id, Step(each.id, "supersedes", old)) for each in newer)
    owners = defaultdict(list)
    for part in (each for each in near if each.field in _LEADING_FURTHER):
        owners[part.node].append(part.decision)
    for edge in graph.edges(owners, "in", ["supports", "contradicts", "results_from", "invalidates"]):
        step = Step(edge.source, edge.relation, edge.target)
        yield from (_Part(own, _FIELDS[edge.relation, "in"], edge.source, step) for own in owners[edge.target])


def _reading_order(stored: Stored) -> tuple[int, int, int, str]:
    node = stored.node
    return node.occurred_at or 0, ReasoningData.of(node).position, node.start_line or 0, node.id


def _decision(stored: Stored, parts: Sequence[_Part], items: dict[str, Item], moved: dict[str, str]) -> Decision:
    fields = defaultdict(list)
    for field, node in dict.fromkeys((part.field, part.node) for part in parts):
        fields[field].append(items[node])
    steps = dict.fromkeys(part.step for part in parts if part.step.source in items and part.step.target in items)
    options = fields.pop("alternatives", [])
    return extend(
        items[stored.id],
        Decision,
        choice=stored.node.text,
        reason=Data.of(stored).reason,
        question=next(iter(fields.pop("question", [])), None),
        alternatives=tuple(extend(each, Alternative, reason=Data.of(each).reason) for each in options),
        affects=tuple(
            sorted(
                {moved.get(each.id, each.text) for each in fields.pop("affects", [])}
                | set(ReasoningData.of(stored).paths)
            )
        ),
        open=tuple(each for each in fields.pop("open", []) if each.status == "open"),
        path=tuple(steps),
        **{field: tuple(found) for field, found in fields.items()},
    )


def why(caller: Caller, graph: Graph, query: str, limit: int | None, terms: Sequence[str] = ()) -> Why:
    most = DEFAULT_LIMIT if limit is None else at_least_one("k", limit)
    query, path = query.strip(), None
    found: list[Stored] = []
    if by_id := _is_an_id(graph, query):
        found = decisions_around(graph, graph.resolve(query), most + 1)
    elif path := named_path(caller, graph, query):
        found = decisions_about(caller, graph, path, max(most, DEFAULT_LIMIT) + 1)
    if by_id or found:
        return Why(decisions=tuple(explain(caller, graph, found[:most])), truncated=len(found) > most)
    return _by_words(caller, graph, query, terms, path, limit or 3)


def _is_an_id(graph: Graph, query: str) -> bool:
    if not could_be_id(query) or not graph.starting_with(query):
        return False
    return len(query) >= _SURELY_AN_ID or not Ranking(graph, query, tuning=tuning.Tuning(meaning=0)).top(1)


def _by_words(caller: Caller, graph: Graph, query: str, terms: Sequence[str], path: str | None, k: int) -> Why:
    ranking = Reworded(graph, path or query, terms, ["reasoning"], tuning.FOR_WHY)
    hits = decisions_for_why(ranking, k, tuning.WHY_CONVINCING if path else tuning.WHY_WEAK)
    decisions = explain(caller, graph, [hit.stored for hit in hits], [hit.score for hit in hits])
    decisions = [_as_word_match(each) for each in decisions] if path else decisions
    if any(hit.score >= tuning.WHY_CONVINCING for hit in hits):
        return Why(decisions=tuple(decisions))
    return Why(decisions=tuple(decisions), leads=_leads(caller, graph, query, terms, path, max(k, _LEADS)))


def _leads(
    caller: Caller, graph: Graph, query: str, terms: Sequence[str], path: str | None, k: int
) -> tuple[Item, ...]:
    ranking = Reworded(graph, path or query, terms, ["conversation", "knowledge"])
    hits = ranking.top(k, among=ranking.of_kind(Kind.TURN, Kind.COMMIT), at_least=tuning.WHY_LEAD)
    leads = ranked_items(graph, hits)
    if path:
        leads = [_as_word_match(each) for each in leads]
        files = identities.artifacts(graph, caller.here.family, path, parents=False)
        only = edge_pages.EdgeFilter(["affects"], [Kind.COMMIT])
        latest = {
            each.id: each for file in files for _, each in islice(edge_pages.neighbours(graph, [file], "in", only), k)
        }
        leads = [*to_items(graph, sorted(latest.values(), key=lambda each: each.recency)[:k]), *leads]
    first: dict[str, Item] = {}
    return tuple(each for each in leads if first.setdefault(each.id, each) is each)


def _as_word_match(item: _Found) -> _Found:
    return replace(item, details=item.details | {"word_match": True})

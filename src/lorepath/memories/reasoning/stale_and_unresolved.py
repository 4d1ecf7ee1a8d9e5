"""This module lists the reasoning that needs another look: stale, invalidated and unresolved items."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.model.data import Marks, ReasoningData
from lorepath.core.model.items import Item, extend
from lorepath.core.model.kinds import BELIEF, CLOSE, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.memories.items import to_items
from lorepath.memories.reasoning.results import Affected
from lorepath.memories.staleness.causes import WITHDRAWN, Cause, Staleness, label
from lorepath.store.decision_queries import bare_edges, bare_payloads
from lorepath.store.graph import Graph
from lorepath.store.items import unmarked_items

if TYPE_CHECKING:
    from lorepath.memories.staleness.dead_references import DeadReference

_NEEDS = ("assumes", "depends_on")
# A confirmation is among these because it can set a review date.
_UNSETTLING = ("contradicts", "invalidates", "supersedes", "confirms")
STEPS_KEPT = 20
"""The longest path that is given with a cause."""


class _ReviewData(Struct, frozen=True):
    """The one key of a node's data that the quick check for staleness reads."""

    review_by: object = None


class _StaleFields(Struct):
    """The fields of a stored node that can make it stale by themselves."""

    status: str = "active"
    data: _ReviewData = _ReviewData()


_decode_stale_fields = msgspec.json.Decoder(_StaleFields).decode


def stale_candidates(graph: Graph, staleness: Staleness) -> list[Stored]:
    """Return every stale belief and perhaps others, in the order of `Graph.of_kind`."""
    if graph.view.historical:
        return graph.of_kind(*kinds_with(BELIEF))
    # A confirmation in the repository can set a review date or add evidence.
    seeds, dependants = staleness.confirmations.confirmed(), defaultdict(list)
    for source, relation, target in bare_edges(graph, graph.view.scopes, ("supports", *_NEEDS, *_UNSETTLING)):
        if relation == "supports":
            dependants[source].append(target)
        elif relation in _NEEDS:
            dependants[target].append(source)
        else:
            seeds.add(target)

    beliefs = set()
    for node_id, payload in bare_payloads(graph, graph.view.scopes, kinds_with(BELIEF)):
        beliefs.add(node_id)
        if _may_be_stale(payload):
            seeds.add(node_id)

    other_grounds = dependants.keys() - beliefs
    sound = {each.id for each in graph.get(other_grounds).values() if _is_sound(each, staleness)}
    found = graph.get(_resting_on(seeds | (other_grounds - sound), dependants) & beliefs)
    return sorted(found.values(), key=lambda each: (each.node.kind, each.scope, -each.seq))


def _may_be_stale(payload: bytes) -> bool:
    try:
        glance = _decode_stale_fields(payload)
    except (msgspec.DecodeError, TypeError, UnicodeError):
        return True  # Loading it will report the damage.
    return glance.status in WITHDRAWN or glance.data.review_by is not None


def _is_sound(ground: Stored, staleness: Staleness) -> bool:
    undated = ReasoningData.of(ground).review_by is None
    return ground.node.status not in WITHDRAWN and undated and staleness.is_intact(ground)


def _resting_on(seeds: Iterable[str], dependants: Mapping[str, list[str]]) -> set[str]:
    """Return the seeds, and all that rests on them."""
    found, frontier = set[str](), set(seeds)
    while frontier:
        found |= frontier
        frontier = {each for ground in frontier for each in dependants.get(ground, ())} - found
    return found


class AffectedNode(NamedTuple):
    """An affected node, with the cause and the path to that cause."""

    stored: Stored
    cause: str
    through: Sequence[Stored] = ()


def as_affected(staleness: Staleness, graph: Graph, found: Sequence[AffectedNode]) -> list[Affected]:
    nodes = {each.id: each for one in found for each in (one.stored, *one.through)}
    items = {each.id: each for each in staleness.mark(unmarked_items(graph, list(nodes.values())))}
    return [
        extend(items[stored.id], Affected, cause=cause, through=tuple(items[each.id] for each in through))
        for stored, cause, through in found
    ]


def withdrawn(graph: Graph, items: Sequence[Item]) -> set[str]:
    """Return the ids of the items that no longer stand, or belong to a decision that does not."""
    wholes = graph.get(filter(None, (Marks.of(each).decision for each in items)))
    fallen = {each.id for each in wholes.values() if each.node.status in WITHDRAWN}
    return {each.id for each in items if each.status in WITHDRAWN or Marks.of(each).decision in fallen}


def stale(
    graph: Graph,
    staleness: Staleness | None = None,
    counts: Callable[[Stored, Cause], bool] = lambda stored, cause: True,
    dead: Sequence["DeadReference"] = (),
) -> list[Affected]:
    """Return the stale items, nearest to their cause first.

    Any with only `dead` references come last, at the line that names one.
    """
    staleness = staleness or Staleness(graph)
    references = defaultdict(list)
    for reference in dead:
        references[reference.holder.id].append(reference)
    found = []
    for node_id, every in staleness.causes(stale_candidates(graph, staleness)).items():
        if causes := [each for each in every if counts(staleness.nodes[node_id], each)]:
            through = [staleness.nodes[step] for step in causes[0].path[:STEPS_KEPT]]
            causes += [each.cause for each in references.pop(node_id, ())]
            found.append(AffectedNode(staleness.nodes[node_id], staleness.explain(causes), through))
    items = as_affected(staleness, graph, sorted(found, key=lambda each: (len(each.through), each.stored.recency)))
    naming = [AffectedNode(own[0].holder, "; ".join(each.cause.text for each in own)) for own in references.values()]
    for item, (first, *_) in zip(as_affected(staleness, graph, naming), references.values(), strict=True):
        source = replace(item.source, path=first.path, start_line=first.line, end_line=first.line)
        items.append(replace(item, stale=True, source=source, details={**item.details, "cause": item.cause}))
    gone = withdrawn(graph, items)
    return [each for each in items if each.id not in gone]


def invalidated(graph: Graph) -> list[Affected]:
    """Return the items that an outcome has invalidated, newest outcome first."""
    outcomes = sorted(graph.of_kind(Kind.OUTCOME), key=lambda each: each.recency)
    targets = graph.linked((each.id for each in outcomes), "out", "invalidates")
    found = [
        AffectedNode(target, f"it was invalidated by {label(outcome)}", [outcome])
        for outcome in outcomes
        for target in targets.get(outcome.id, ())
    ]
    return as_affected(Staleness(graph), graph, found)


def unresolved(graph: Graph) -> list[Item]:
    """Return open obligations, then questions that no decision has settled, the newest first."""
    waiting = [each for each in graph.of_kind(*kinds_with(CLOSE)) if each.node.status == "open"]
    answers = graph.linked((each.id for each in waiting), "in", "answers")
    waiting = [each for each in waiting if not _settle(answers.get(each.id, ()))]
    items = to_items(graph, sorted(waiting, key=lambda each: (each.node.kind, each.recency)))
    gone = withdrawn(graph, items)
    return [each for each in items if each.status == "open" and each.id not in gone]


def _settle(answers: Iterable[Stored]) -> bool:
    return any(each.node.kind == Kind.DECISION and each.node.status not in ("proposed", "rejected") for each in answers)

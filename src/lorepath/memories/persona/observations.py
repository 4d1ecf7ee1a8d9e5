"""This module answers questions about a person's observations: a search, the rules, and how much is known."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from lorepath.core.model.data import Data, PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import RULE, Kind, kinds_with
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.scopes import project_of
from lorepath.core.model.vocabulary import FACETS, TIER_WEIGHTS
from lorepath.memories.items import to_items
from lorepath.memories.persona import overrides, ranked_search
from lorepath.memories.persona.portrait import PortraitLine, portrait
from lorepath.memories.persona.requests import marks_about
from lorepath.memories.persona.review_queue import clusters, pending
from lorepath.memories.persona.shared_requests import is_shared
from lorepath.memories.search_hits import ranked_items
from lorepath.store.graph import Graph
from lorepath.store.index import facets_of

# Hits rank by tier among other things, so whatever wins a conflict over a tool is among these.
_RIVALS_SOUGHT = 50


class PersonaOverview(Struct, frozen=True, kw_only=True):
    """A portrait of the person, and how much is known about them by facet, tier and source."""

    observations: int
    facets: dict[str, int]
    """An observation counts under each facet in which it is found."""
    tiers: dict[str, int]
    sources: dict[str, int]
    awaiting_review: int
    portrait: dict[str, tuple[PortraitLine, ...]] = {}
    """The portrait's lines, by facet."""


def _current(graph: Graph, *kinds: str) -> list[Stored]:
    """Return the observations, less those that review has settled and those that hold other projects' words."""
    found = graph.of_kind(*(kinds or kinds_with(memory="persona")))
    return [each for each in found if not (each.node.reviewed or is_shared(each))]


def listed(graph: Graph, facet: str | None) -> list[Item]:
    found = [each for each in _current(graph) if not facet or facet in facets_of(each.node)]
    return to_items(graph, sorted(found, key=lambda each: (each.node.tier, each.recency)))


def search(graph: Graph, query: str, k: int, facet: str | None, terms: Sequence[str] = ()) -> list[Item]:
    hits = ranked_items(graph, ranked_search.search(graph, query, k, facet, terms), explain=True)
    return with_conflicts(graph, hits)[0]


def requests_about(graph: Graph, question: str) -> list[Item]:
    """Return the recurring requests whose core the question names, however little else it shares, strongest first."""
    marks = set(marks_about(question))
    found = [each for each in _current(graph, Kind.REQUEST) if marks.intersection(PersonaData.of(each).marks)]
    return to_items(graph, sorted(found, key=lambda each: (-PersonaData.of(each).strength, each.id)))


def with_conflicts(graph: Graph, items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Return the items with the losers marked, and the winners that are not among them.

    "Use pnpm" overrides "Use npm" even for a question that names only npm.
    """
    words, own = overrides.contested_words(items), {each.id for each in items}
    hits = ranked_search.search(graph, " ".join(words), _RIVALS_SOUGHT, None) if words else []
    rivals = to_items(graph, [hit.stored for hit in hits if hit.stored.id not in own])
    losers = overrides.overridden([*items, *rivals])
    winners = {winner for loser, winner in losers.items() if loser in own}
    return overrides.marked(items, losers), [each for each in rivals if each.id in winners]


def directives(graph: Graph) -> list[Item]:
    return to_items(graph, sorted(_current(graph, *kinds_with(RULE)), key=_reading_order))


def _reading_order(rule: Stored) -> tuple[object, ...]:
    """Sort the person's own rules first, then the project's from its root down, each file in its own order."""
    path = rule.node.path or ""
    the_projects = rule.node.origin == "document" and project_of(rule.scope) is not None
    return the_projects, path.count("/"), path, rule.node.start_line or 0, rule.id


def overview(graph: Graph) -> PersonaOverview:
    nodes = [each.node for each in _current(graph)]
    facets = Counter(facet for node in nodes for facet in facets_of(node))
    tiers = Counter(node.tier for node in nodes)
    return PersonaOverview(
        observations=len(nodes),
        facets={facet: facets[facet] for facet in FACETS},
        tiers={tier: tiers[tier] for tier in TIER_WEIGHTS},
        sources=dict(sorted(Counter(map(_source_of, nodes)).items(), key=lambda each: (-each[1], each[0]))),
        awaiting_review=len(clusters(graph)),
        portrait=portrait(listed(graph, None), pending(graph, shared=False)),
    )


def _source_of(node: Node) -> str:
    if node.status == "proposed":
        return "proposals"
    if Data.of(node).counted:
        return "counted habits"
    if node.thread:
        return "conversations"
    return node.path if node.source and node.path else "approved or stated"

"""The named things of the knowledge graph: all those of one kind, and all that one of them touches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar
from unicodedata import normalize

from msgspec import Struct

from lorepath.core.model.items import Item
from lorepath.core.model.kinds import BOOKKEEPING, kind_of
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer.pages import SIZE, Page, named_items
from lorepath.memories.knowledge import walks
from lorepath.memories.knowledge.resolved_graph import DIRECTIONS, ResolvedGraph
from lorepath.store.graph import Graph

_GLANCE = 3
_T = TypeVar("_T")


class Catalogue(Page[Item], frozen=True, kw_only=True):
    """A page of the things of one kind, and what each kind that the project has is called."""

    kind: str | None
    kinds: dict[str, str]


class Relatives(Page[Item], frozen=True, kw_only=True):
    """The things that one relation joins to a node, in one direction."""

    relation: str
    direction: str


class Neighbourhood(Struct, frozen=True):
    """A node with everything that it touches, by relation."""

    centre: Item
    total: int
    """The number of neighbours. A neighbour counts once, however many relations join it."""
    groups: Sequence[Relatives]


def catalogue(graph: Graph, kind: str | None, query: str, offset: int) -> Catalogue:
    """Return a page of one kind's entities whose name or text holds the query.

    Without a kind, the first kind that has any is used.
    """
    rows = [kind_of(name) for name, tally in graph.tallies().items() if tally.nodes]
    rows = [row for row in rows if row.memory == "knowledge" and not row.has(BOOKKEEPING)]
    kinds = {row.name: row.label for row in rows if next(walks.things_of(graph, [row.name]), None)}
    kind = kind or next(iter(kinds), None)
    wanted = comparable(query.strip())
    found = [each for each in of_kind(graph, kind) if wanted in _wording(each)] if kind else []
    return Catalogue(named_items(graph, found[offset : offset + SIZE]), len(found), kind=kind, kinds=kinds)


def of_kind(graph: Graph, kind: str) -> list[Stored]:
    """Return the entities of a kind: bare names by the alphabet, and whatever has a date with the newest first."""

    def listed() -> list[Stored]:
        return sorted(walks.things_of(graph, [kind]), key=lambda each: (each.recency[0], _wording(each), each.id))

    return _cached(graph, (of_kind, kind), listed)


def neighbourhood(graph: Graph, start: Stored, opened: tuple[str, str] | None, offset: int) -> Neighbourhood:
    """Return a few neighbours for each relation and direction, and a whole page for the pair that is `opened`."""
    centre, groups = _cached(graph, (neighbourhood, start.id), lambda: _grouped(graph, start))
    shown = []
    for (relation, direction), members in groups.items():
        some = members[offset : offset + SIZE] if (relation, direction) == opened else members[:_GLANCE]
        shown.append(Relatives(named_items(graph, some), len(members), relation=relation, direction=direction))
    total = len({each.id for members in groups.values() for each in members})
    return Neighbourhood(named_items(graph, [centre])[0], total, shown)


def _grouped(graph: Graph, start: Stored) -> tuple[Stored, dict[tuple[str, str], list[Stored]]]:
    things = ResolvedGraph(graph)
    centre = things[start.id] or start
    groups: dict[tuple[str, str], dict[str, Stored]] = defaultdict(dict)
    for direction in DIRECTIONS["both"]:
        for _, edge, thing in things.steps([centre], direction, ()):
            if thing.id != centre.id:
                groups[edge.relation, direction][thing.id] = thing
    return centre, {key: sorted(groups[key].values(), key=lambda each: each.recency) for key in sorted(groups)}


def _wording(thing: Stored) -> str:
    return comparable(f"{thing.node.title or ''}\n{thing.node.text}")


def comparable(name: str) -> str:
    """Return a name in one case, and with its accents written in one way."""
    return normalize("NFC", name).casefold()


def _cached(graph: Graph, key: object, work: Callable[[], _T]) -> _T:
    """Return a result that is cached until the store changes. Counting needs the whole list, and so does each page."""
    if key not in graph.cache:
        graph.cache[key] = work()
    kept: _T = graph.cache[key]
    return kept

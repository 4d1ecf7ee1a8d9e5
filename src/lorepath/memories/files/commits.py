"""The look-up of a commit by its hash, and of the files that it changed."""

import re

from msgspec.structs import replace

from lorepath.core.errors import NotFoundError
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.store.graph import Graph

# Git takes no shorter start of a hash either.
_HASH = re.compile(r"[0-9a-f]{4,64}")
_CANDIDATES_SHOWN = 6
_INDEXED_DIGITS = 7


def by_id_or_hash(graph: Graph, given: str) -> Stored:
    """Return the node whose id starts with `given`, or else the commit whose hash does."""
    start = given.strip().lower()
    if not _HASH.fullmatch(start) or graph.starting_with(start):
        return graph.resolve(given)
    found = {
        each.node.ref or "": each for each in _commits_like(graph, start) if (each.node.ref or "").startswith(start)
    }
    if len(found) > 1:
        listed = ", ".join(each[:12] for each in sorted(found)[:_CANDIDATES_SHOWN])
        raise NotFoundError(f"Several commits start with {given!r}, among them {listed}. Give more of the hash.")
    return next(iter(found.values())) if found else graph.resolve(given)


def _commits_like(graph: Graph, start: str) -> list[Stored]:
    """Return the commits whose hash may start so. The index has seven digits of each, which spares reading all."""
    from lorepath.search.ranker import Ranking
    from lorepath.search.tuning import Tuning

    if len(start) >= _INDEXED_DIGITS:
        ranking = Ranking(graph, start[:_INDEXED_DIGITS], ["knowledge"], Tuning(meaning=0))
        hits = [hit.stored for hit in ranking.top(max(ranking.matches, 1), among=ranking.of_kind(Kind.COMMIT))]
        if any((each.node.ref or "").startswith(start) for each in hits):
            return hits
    return graph.of_kind(Kind.COMMIT)


def with_paths(graph: Graph, item: Item) -> Item:
    """Return a commit with its files in `details["paths"]`, less any that policy withholds."""
    if item.kind != Kind.COMMIT:
        return item
    changed = graph.linked([item.id], "out", "affects").get(item.id, [])
    return replace(item, details=item.details | {"paths": sorted(each.node.text for each in changed)})

"""`search`: ranked hits as items, with whatever is current ahead of what it replaced."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.model.items import Item
from lorepath.model.packages import Withheld
from lorepath.model.vocabulary import MEMORIES
from lorepath.search.phrases import phrases_in, top_with_phrases
from lorepath.search.ranking import Hit, Ranking
from lorepath.search.relevance import records_first
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.text.arguments import at_least_one, many, one_of


def memories_named(names: str | Sequence[str] | None) -> tuple[str, ...]:
    wanted = {one_of("memory", "persona" if each == "identity" else each, MEMORIES) for each in many(names)}
    return tuple(each for each in MEMORIES if not wanted or each in wanted)


def ranked_items(graph: Graph, hits: Sequence[Hit], *, explain: bool = False) -> list[Item]:
    items = to_items(graph, [hit.stored for hit in hits])
    return [
        replace(item, score=hit.score, explanation=hit.parts if explain else None)
        for item, hit in zip(items, hits, strict=True)
    ]


def search(graph: Graph, query: str, k: int, memories: Sequence[str], now: int, *, explain: bool = False) -> list[Item]:
    ranking, phrases, k = Ranking(graph, query, memories, now=now), phrases_in(query), at_least_one("k", k)
    hits = top_with_phrases(graph, ranking, phrases, k) if phrases else ranking.top(k)
    return ranked_items(graph, records_first(hits), explain=explain)


def withheld_from(graph: Graph, query: str, memories: Sequence[str], k: int) -> list[Withheld]:
    """Return the matches that policy keeps back, each with the reason and nothing of its text."""
    if graph.view.gate is None:
        return []
    ranking = Ranking(graph, query, memories)
    nodes = sorted(
        graph.unchecked(ranking.corpus.column("seq", ranking.withheld()[-k:]).tolist()), key=lambda each: each.id
    )
    reasons = graph.view.gate.refusals(nodes)
    return [Withheld(each.id, each.node.memory, reason) for each, reason in zip(nodes, reasons, strict=True) if reason]

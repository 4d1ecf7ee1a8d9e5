"""The answers to a search: what its text names outright, and all of its matches, a page at a time."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from lorepath.core.errors import NotFoundError
from lorepath.core.model.items import Item
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer.file_names import files_named
from lorepath.interfaces.explorer.pages import SIZE, Page, named_items
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.files.commits import by_id_or_hash
from lorepath.memories.search_hits import memories_named, phrases_in, ranked_items, top_with_phrases
from lorepath.search.ranker import Hit, Ranking
from lorepath.search.relevance import records_first
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

# Shorter than this, a word of hex letters such as "face" is more likely a word than an id.
_SURELY_AN_ID = 6


class Named(Struct, frozen=True):
    """The items and the files that a text names outright. A file keeps any lines that were given."""

    items: Sequence[Item] = ()
    files: Sequence[str] = ()


def named_by(workspace: Workspace, graph: Graph, text: str) -> Named:
    reference = text.strip().strip("`'\"[]()<>,;")
    if not reference or not reference.isprintable():
        return Named()
    return Named(named_items(graph, _with_id(workspace, graph, reference)), files_named(workspace, graph, text))


def _with_id(caller: Caller, graph: Graph, reference: str) -> list[Stored]:
    if len(reference) < _SURELY_AN_ID or " " in reference:
        return []
    if begun := graph.starting_with(reference.lower()):
        return begun
    with suppress(NotFoundError):
        return [by_id_or_hash(graph, reference)]
    with suppress(NotFoundError):
        return list(filter(None, [thread_lookup.lookup_for_writing(caller, graph, reference)]))
    return []


def matches(caller: Caller, graph: Graph, query: str, memory: str | None, offset: int) -> Page[Item]:
    """Return a page of a search. The first is that of `lorepath search`, and every other match is on one later page."""
    ranking, phrases = Ranking(graph, query, memories_named(memory), now=caller.now()), phrases_in(query)

    def best(count: int) -> list[Hit]:
        return records_first(top_with_phrases(graph, ranking, phrases, count) if phrases else ranking.top(count))

    hits = best(SIZE)
    total = max(ranking.matches, len(hits)) if len(hits) == SIZE else len(hits)
    if total > SIZE and (offset or phrases):  # The order of the best few depends a little on how many are asked for.
        first = {each.stored.id for each in hits}
        hits += [each for each in best(total) if each.stored.id not in first]
        total = len(hits)
    return Page(ranked_items(graph, hits[offset : offset + SIZE]), total)

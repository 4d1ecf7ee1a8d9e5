"""The threads that a person began, each with its subagents, filtered and searched."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from lorepath.api.threads import Thread, describe_threads
from lorepath.core.model.data import ThreadData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer.pages import SIZE, Page
from lorepath.memories.items import to_items
from lorepath.search.ranker import Ranking
from lorepath.store import threads
from lorepath.store.graph import Graph

# The threads of this many messages are found. One long thread can hold dozens of them.
_MESSAGES_SOUGHT = 400
# Some thread's id starts with almost any fewer characters.
_SHORTEST_ID = 4
BRANCHED, STRAYS = "branched", "strays"


class Conversation(Struct, frozen=True):
    """A thread with all the subagents below it and, after a search, the message that matched best."""

    thread: Thread
    subagents: Sequence[Thread]
    match: Item | None


class Conversations(Page[Conversation], frozen=True, kw_only=True):
    """A page of conversations, and how many of each sort there are, whatever the filter."""

    agents: dict[str, int]
    strays: int
    """The number of subagents whose parent is not in memory."""


class Families:
    """The threads in view, grouped under the one that a person began. A subagent whose parent is gone stands alone."""

    def __init__(self, graph: Graph) -> None:
        self.threads = {each.id: each for each in graph.of_kind(Kind.THREAD)}
        self.heads = [each for each in self.threads.values() if self.head_of(each.id) == each.id]
        self.below: dict[str, list[Stored]] = defaultdict(list)
        for each in self.threads.values():
            if (head := self.head_of(each.id)) != each.id:
                self.below[head].append(each)

    def head_of(self, thread: str) -> str:
        met = []
        while thread not in met:
            met.append(thread)
            parent = ThreadData.of(self.threads[thread]).parent_thread
            if parent is None or parent not in self.threads:
                return thread
            thread = parent
        return met[0]  # The parents form a cycle.


def conversations(graph: Graph, query: str, agent: str | None, show: str | None, offset: int) -> Conversations:
    """Return a page of conversations, the most recently active first or, given words, the best match first.

    Strays are searched, but listed apart.
    """
    families = Families(graph)
    sessions = [each for each in families.heads if not _is_stray(each)]
    matches = _matches(graph, families, query) if query.strip() else {}
    if query.strip():
        heads = [families.threads[each] for each in matches]
    else:
        heads = _latest_first(graph, families.heads if show == STRAYS else sessions)
    heads = [each for each in heads if agent in (None, ThreadData.of(each).vendor)]
    if show == STRAYS:
        heads = list(filter(_is_stray, heads))
    elif show == BRANCHED:
        shapes = threads.event_counts(graph, (each.id for each in heads))
        heads = [each for each in heads if shapes[each.id]["branch_point"]]
    return Conversations(
        items=listed(graph, families, heads[offset : offset + SIZE], matches),
        total=len(heads),
        agents=dict(Counter(filter(None, (ThreadData.of(each).vendor for each in sessions))).most_common()),
        strays=len(families.heads) - len(sessions),
    )


def listed(
    graph: Graph, families: Families, heads: Sequence[Stored], matches: dict[str, Stored | None]
) -> list[Conversation]:
    below = {head.id: families.below[head.id] for head in heads}
    told = {
        each.id: each for each in describe_threads(graph, [*heads, *(one for own in below.values() for one in own)])
    }
    quoted = {head: match for head in below if (match := matches.get(head))}
    items = dict(zip(quoted, to_items(graph, list(quoted.values())), strict=True))
    return [
        Conversation(told[head], [told[each.id] for each in _in_order(own)], items.get(head))
        for head, own in below.items()
    ]


def _is_stray(head: Stored) -> bool:
    return ThreadData.of(head).parent_thread is not None


def _in_order(subagents: Iterable[Stored]) -> list[Stored]:
    return sorted(subagents, key=lambda each: each.recency, reverse=True)


def _latest_first(graph: Graph, found: Sequence[Stored]) -> list[Stored]:
    times = threads.last_times(graph, (each.id for each in found))
    return sorted(found, key=lambda each: (-times.get(each.id, (0, 0))[0], each.id))


def _matches(graph: Graph, families: Families, query: str) -> dict[str, Stored | None]:
    """Map each matching conversation to its best message. Those that the query names by title or id come first."""
    wanted = query.strip().casefold()

    def is_named(thread: Stored) -> bool:
        ids = (thread.id, (thread.node.ref or "").casefold())
        is_begun = len(wanted) >= _SHORTEST_ID and any(each.startswith(wanted) for each in ids)
        return is_begun or wanted in ids or wanted in (thread.node.title or "").casefold()

    named = _latest_first(graph, list(filter(is_named, families.threads.values())))
    found: dict[str, Stored | None] = dict.fromkeys(families.head_of(each.id) for each in named)
    for hit in Ranking(graph, query, ["conversation"]).top(_MESSAGES_SOUGHT):
        if (thread := hit.stored.node.thread) and thread in families.threads:
            head = families.head_of(thread)
            found[head] = found.get(head) or hit.stored
    return found

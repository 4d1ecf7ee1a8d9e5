"""This module finds the conversation around an item: the turns on each side of it, or the outline of a thread."""

from msgspec.structs import replace

from lorepath.core.model.items import Item, ItemWithTurns, extend
from lorepath.core.model.kinds import EVENT_KINDS, MESSAGE, OBJECTS, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.memories.conversation import exchanges, thread_lookup
from lorepath.memories.items import to_items
from lorepath.store import threads
from lorepath.store.graph import Graph

_SPOKEN = (*kinds_with(MESSAGE | OBJECTS), Kind.ANSWER)


def with_turns(graph: Graph, stored: Stored, item: Item, count: int | None) -> Item:
    """Return the item with `count` turns on each side, or as it is if it came of no conversation.

    A thread gets its first `count` turns or, with no count, all that the person said and the reply that closed each.
    """
    if stored.node.kind == Kind.THREAD:
        path = thread_lookup.live(graph, stored.id, (*_SPOKEN, Kind.TOOL_CALL))
        closing = {each.id for each in exchanges.conclusions(path)}
        said = [each for each in _spoken(path) if count or each.node.origin == "human" or each.id in closing]
        return extend(item, ItemWithTurns, after=_items(graph, said[:count]))
    if not count or (event := _event_behind(graph, stored)) is None:
        return item
    earlier = thread_lookup.along(graph, thread_lookup.ancestry(graph, event.id), _SPOKEN)
    before = _spoken([each for each in earlier if each.id != stored.id])[-count:]
    after = _spoken(_following(graph, event))[:count]
    return extend(item, ItemWithTurns, before=_items(graph, before), after=_items(graph, after))


def _event_behind(graph: Graph, stored: Stored) -> Stored | None:
    """Return the node if it is an event, or else the last event that it was derived from."""
    sources = (stored, *graph.linked([stored.id], "out", "derived_from").get(stored.id, ()))
    events = [each for each in sources if each.node.kind in EVENT_KINDS and each.node.thread]
    return stored if stored in events else max(events, key=lambda each: each.seq, default=None)


def _following(graph: Graph, event: Stored) -> list[Stored]:
    """Return the messages after an event on its own branch: the live one if it is on that, or else the latest."""
    thread = event.node.thread or ""
    if event.step is not None and event.step >= 0:
        return threads.live_events(graph, thread, _SPOKEN, first=event.step + 1)
    child_of = {parent: child for child, parent in threads.parents(graph, thread).items()}
    path = [event.id]
    while path[-1] in child_of:
        path.append(child_of[path[-1]])
    return thread_lookup.along(graph, path[1:], _SPOKEN)


def _spoken(events: list[Stored]) -> list[Stored]:
    return [each for each in events if each.node.kind in _SPOKEN and each.node.text]


def _items(graph: Graph, events: list[Stored]) -> tuple[Item, ...]:
    items = to_items(graph, events)
    return tuple(replace(item, text=exchanges.gist(each)) for each, item in zip(events, items, strict=True))

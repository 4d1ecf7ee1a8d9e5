"""The details needed to judge an item, such as its document and its grounds."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct

from lorepath.core.model.data import CallData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import RESULT, Kind, has_trait
from lorepath.core.model.nodes import Stored
from lorepath.interfaces.explorer.conversations import Conversation, Families, listed
from lorepath.interfaces.explorer.file_story import contents
from lorepath.interfaces.explorer.pages import named_items
from lorepath.memories.changes.why_commit import why
from lorepath.memories.files.commits import by_id_or_hash
from lorepath.memories.items import to_items
from lorepath.memories.notes.active import lessons_here
from lorepath.memories.reasoning.results import Change
from lorepath.memories.reasoning.why import explain
from lorepath.memories.staleness.causes import Staleness
from lorepath.memories.staleness.dead_references import DeadReferences
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller


class Occurrences(Struct, frozen=True):
    """The times that one conversation made a lesson's mistake."""

    conversation: Conversation
    failures: Sequence[Sequence[Item]]
    """The failures, each as a call and then what came of it."""


class Dossier(Struct, frozen=True, kw_only=True):
    """An item and its surroundings. Fields that do not apply to its kind are empty."""

    item: Item
    document: Sequence[Item]
    """Every section of the file that the item was read from."""
    grounds: Sequence[Item]
    """The items that this one was derived from, unless its own fields or `occurrences` give them."""
    occurrences: Sequence[Occurrences]
    change: Change | None


def dossier(caller: Caller, graph: Graph, reference: str) -> Dossier:
    stored = by_id_or_hash(graph, reference)
    node = stored.node
    grounds = graph.linked([node.id], "out", "derived_from").get(node.id, [])
    changes = why(caller, graph, node.ref or node.id, 1).changes if node.kind == Kind.COMMIT else ()
    return Dossier(
        item=_with_dead_references(graph, _as_listed(caller, graph, stored)),
        document=to_items(graph, contents(graph, [node.source])) if node.origin == "document" and node.source else (),
        grounds=() if node.kind in (Kind.LESSON, Kind.DECISION) else named_items(graph, grounds),
        occurrences=_occurrences(graph, grounds) if node.kind == Kind.LESSON else (),
        change=next(iter(changes), None),
    )


def _as_listed(caller: Caller, graph: Graph, stored: Stored) -> Item:
    """Return the item as the list of its kind shows it."""
    if stored.node.kind == Kind.DECISION:
        return explain(caller, graph, [stored])[0]
    judged = lessons_here(caller, graph) if stored.node.kind == Kind.LESSON else []
    return named_items(graph, [next((each for each in judged if each.id == stored.id), stored)])[0]


def _with_dead_references(graph: Graph, item: Item) -> Item:
    """Mark a rule as stale if it names what is gone, as the list of stale items does. A record is marked already."""
    return DeadReferences(graph).mark([item], Staleness(graph).confirmations)[0] if item.tier else item


def _occurrences(graph: Graph, grounds: Sequence[Stored]) -> list[Occurrences]:
    """Return a lesson's failures by conversation, the latest first.

    A lesson of the user's own rests on those of projects, whose failures are then its own.
    """
    further = graph.linked((each.id for each in grounds if each.node.kind == Kind.LESSON), "out", "derived_from")
    calls: dict[tuple[str, str], list[Stored]] = defaultdict(list)
    for each in sorted({each.id: each for each in chain(grounds, *further.values())}.values(), key=lambda one: one.seq):
        calls[each.node.thread or "", CallData.of(each).call_id or each.id].append(each)
    families = Families(graph)
    failures: dict[str, list[list[Item]]] = defaultdict(list)
    for (thread, _), events in sorted(calls.items(), key=lambda each: each[1][-1].recency):
        # The repairs are grounds too, and are cited without their results.
        if thread in families.threads and has_trait(events[-1].node.kind, RESULT):
            failures[families.head_of(thread)].append(to_items(graph, events))
    found = listed(graph, families, [families.threads[each] for each in failures], {})
    return [Occurrences(each, failures[each.thread.id]) for each in found]

"""One item with what is needed to judge it: the rest of its document, its occurrences, the work behind a commit."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from lorepath.browsing.conversations import Conversation, Families, listed
from lorepath.browsing.files import contents
from lorepath.browsing.naming import named_items
from lorepath.changes.asking import why
from lorepath.files.commits import by_id_or_hash
from lorepath.lessons.standing import lessons_here
from lorepath.model.data import CallData
from lorepath.model.items import Item
from lorepath.model.kinds import EVENT, RESULT, Kind, has_trait
from lorepath.model.nodes import Stored
from lorepath.reasoning.answers import Change
from lorepath.reasoning.dead_references import DeadReferences
from lorepath.reasoning.staleness import Staleness
from lorepath.reasoning.why import explain
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.workspace.workspace import Workspace


class Occurrences(Struct, frozen=True):
    """The times that one conversation made a lesson's mistake."""

    conversation: Conversation
    failures: Sequence[Sequence[Item]]
    """Each is a call, and then what came of it."""


class Dossier(Struct, frozen=True, kw_only=True):
    """An item and its surroundings. Those that its kind does not have are empty."""

    item: Item
    event: str | None
    """Where in its thread it is, or arose."""
    document: Sequence[Item]
    """Every section of the file that it was read from."""
    grounds: Sequence[Item]
    """What it was derived from, unless its own fields or `occurrences` say."""
    occurrences: Sequence[Occurrences]
    change: Change | None


def dossier(workspace: Workspace, graph: Graph, reference: str) -> Dossier:
    stored = by_id_or_hash(graph, reference)
    node = stored.node
    grounds = graph.linked([node.id], "out", "derived_from").get(node.id, [])
    changes = why(workspace, graph, node.ref or node.id, 1).changes if node.kind == Kind.COMMIT else ()
    return Dossier(
        item=_with_dead_references(workspace, graph, _standing(workspace, graph, stored)),
        event=node.id if has_trait(node.kind, EVENT) else node.parent,
        document=to_items(graph, contents(graph, [node.source])) if node.origin == "document" and node.source else (),
        grounds=() if node.kind in (Kind.LESSON, Kind.DECISION) else named_items(graph, grounds),
        occurrences=_occurrences(graph, grounds) if node.kind == Kind.LESSON else (),
        change=next(iter(changes), None),
    )


def _standing(workspace: Workspace, graph: Graph, stored: Stored) -> Item:
    """As the list of its kind shows it."""
    if stored.node.kind == Kind.DECISION:
        return explain(workspace, graph, [stored])[0]
    judged = lessons_here(workspace, graph) if stored.node.kind == Kind.LESSON else []
    return named_items(graph, [next((each for each in judged if each.id == stored.id), stored)])[0]


def _with_dead_references(workspace: Workspace, graph: Graph, item: Item) -> Item:
    """A rule or a record that names what is gone is stale here, as it is in the list of what is stale."""
    if item.stale or not (item.kind == Kind.DECISION or item.tier):
        return item
    dead = DeadReferences(workspace, graph).everywhere(Staleness(workspace, graph).confirmations)
    cause = "; ".join(each.cause.text for each in dead if each.holder.id == item.id)
    return replace(item, stale=True, details=item.details | {"cause": cause}) if cause else item


def _occurrences(graph: Graph, grounds: Sequence[Stored]) -> list[Occurrences]:
    """The latest first. A lesson of the user's own rests on those of projects, whose failures are then its own."""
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

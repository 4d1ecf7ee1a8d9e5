"""This module turns stored nodes into the items that callers see, checked against the caller's checkout."""

from collections.abc import Sequence

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.memories.staleness.later_changes import with_later_changes
from lorepath.store.graph import Graph
from lorepath.store.items import unmarked_items


def to_items(graph: Graph, nodes: Sequence[Stored]) -> list[Item]:
    """Return the nodes as items. Every surface calls this, so that all of them see the same things as stale."""
    if notes := [each for each in nodes if each.node.kind == Kind.NOTE]:
        from lorepath.memories.staleness.note_status import judged

        present = {each.seq: each for each in judged(graph, notes)}
        nodes = [present.get(each.seq, each) for each in nodes]
    items = with_later_changes(graph, nodes, unmarked_items(graph, nodes))
    if not any(each.memory == "reasoning" for each in items):
        return items
    from lorepath.memories.staleness.causes import Staleness

    staleness = Staleness(graph)
    items = staleness.mark(items)
    # A found decision is in no file, and the past had other files than the checkout has.
    records = [each for each in items if each.memory == "reasoning" and not ReasoningData.of(each).found]
    if not records or graph.view.historical:
        return items
    from lorepath.memories.staleness.dead_references import DeadReferences

    marked = {each.id: each for each in DeadReferences(graph).mark(records, staleness.confirmations)}
    return [marked.get(each.id, each) for each in items]

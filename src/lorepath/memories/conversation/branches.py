"""This module finds a thread's abandoned branches: what was tried on each, and why it was given up."""

from collections import defaultdict
from typing import NamedTuple

from lorepath.core.model.data import EventData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.memories.conversation import facts
from lorepath.store import threads
from lorepath.store.graph import Graph

_FILES_NAMED = 5


class Branch(NamedTuple):
    """A stretch of a thread that was left."""

    left_at: str | None
    """The event from which it hangs, or None if it began the thread."""
    opening: Stored
    """The first thing said on it."""
    events: list[Stored]
    ending: Stored | None
    """The transition that says why it was given up."""

    @property
    def sources(self) -> list[Stored]:
        """Return the events that `describe` draws on."""
        return [self.opening, *facts.edited_paths(self.events).values(), *filter(None, [self.ending])]

    def describe(self, width: int) -> str:
        """Return how the branch began, why it ended and what it edited, since leaving it need not undo those edits."""
        lines = [one_line(self.opening.node.text, width)]
        if self.ending:
            lines.append(f"Given up because: {one_line(self.ending.node.text, width)}")
        if edited := list(facts.edited_paths(self.events)):
            more = f" and {len(edited) - _FILES_NAMED} more" if len(edited) > _FILES_NAMED else ""
            lines.append(f"It edited {', '.join(edited[:_FILES_NAMED])}{more}.")
        return "\n".join(lines)


def abandoned(graph: Graph, thread: str) -> list[Branch]:
    """Return the abandoned branches on which anything was said, oldest first. A branch includes its sub-branches."""
    off_path = {each.id: each for each in threads.abandoned_events(graph, thread)}
    if not off_path:
        return []
    parents = threads.parents(graph, thread)
    children = defaultdict(list)
    for event in off_path:
        children[parents[event]].append(event)
    endings = defaultdict(list)
    for each in threads.events(graph, thread, [Kind.TRANSITION]):
        if EventData.of(each).change == "abandon":
            endings[parents[each.id]].append(each)

    branches = []
    for root in (each for each in off_path.values() if parents[each.id] not in off_path):
        ids = [root.id]
        for event in ids:
            ids += children[event]
        events = [off_path[each] for each in ids]
        opening = next((each for each in events if _says_something(each)), None)
        ending = next((each for each in endings[parents[root.id]] if each.seq > root.seq), None)
        if opening:
            branches.append(Branch(parents[root.id], opening, events, ending if ending and ending.node.text else None))
    return branches


def _says_something(event: Stored) -> bool:
    node = event.node
    return bool(node.text) and (node.kind != Kind.TRANSITION or EventData.of(node).change == "branch")

"""Finding the events on a thread's live path, in time linear in their number, whatever their parents say."""

from collections.abc import Iterable, Mapping, Sequence

MERGED = -2
"""The `step` of an event that is off the live path, but whose branch was merged into it."""


def effective_parents(events: Sequence[tuple[str, str | None]]) -> dict[str, str | None]:
    """Return each event's parent in a forest, given ids and stated parents in the order of arrival.

    An event whose parent is missing, or would close a cycle, carries on from the event read before it.
    """
    parents = dict(events)
    # Union-find: joining an event to a parent in its own tree would make a cycle.
    trees = {each: each for each in parents}

    def tree_of(each: str) -> str:
        while trees[each] != each:
            trees[each] = trees[trees[each]]
            each = trees[each]
        return each

    def attach(child: str, parent: str | None) -> bool:
        if parent not in trees or tree_of(parent) == tree_of(child):
            return False
        trees[tree_of(child)] = tree_of(parent)
        return True

    loose = {child for child, parent in reversed(events) if parent is not None and not attach(child, parent)}
    previous = None
    for child, _ in events:
        if child in loose:
            parents[child] = previous if attach(child, previous) else None
        previous = child
    return parents


def live_path(parents: Mapping[str, str | None], head: str | None) -> list[str]:
    """Return the path from a root through `head` to its latest leaf. The head defaults to the last event."""
    if not parents:
        return []
    latest_child = {parent: child for child, parent in parents.items()}
    leaf = head if head is not None and head in parents else list(parents)[-1]
    while leaf in latest_child:
        leaf = latest_child[leaf]
    path = [leaf]
    while (parent := parents[path[-1]]) is not None:
        path.append(parent)
    return path[::-1]


def merged_into(path: Iterable[str], parents: Mapping[str, str | None], merges: Mapping[str, str]) -> set[str]:
    """Return the events off a path that were merged into it. `merges` maps each merge to the end of its branch."""
    on_path = set(path)
    merged: set[str] = set()
    waiting: list[str | None] = [end for merge, end in merges.items() if merge in on_path]
    while waiting:
        event = waiting.pop()
        if event is not None and event in parents and event not in on_path and event not in merged:
            merged.add(event)
            waiting += [parents[event], merges.get(event)]
    return merged

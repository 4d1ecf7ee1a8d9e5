"""Which events of a thread are on its live path. Linear in their number, whatever their parents say."""

from collections.abc import Sequence


def effective_parents(events: Sequence[tuple[str, str | None]]) -> dict[str, str | None]:
    """A forest, from ids and stated parents in the order of arrival.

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


def live_path(events: Sequence[tuple[str, str | None]], head: str | None) -> list[str]:
    """The path from a root through `head` to its latest leaf. Without a head, the last event is one."""
    if not events:
        return []
    parents = effective_parents(events)
    latest_child = {parent: child for child, parent in parents.items()}
    leaf = head if head is not None and head in parents else events[-1][0]
    while leaf in latest_child:
        leaf = latest_child[leaf]
    path = [leaf]
    while (parent := parents[path[-1]]) is not None:
        path.append(parent)
    return path[::-1]

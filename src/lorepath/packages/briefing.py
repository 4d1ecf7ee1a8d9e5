"""The brief at the start of a session. It holds no rule file: the host loads those itself."""

from collections.abc import Sequence

from lorepath.conversation import paths
from lorepath.model.items import Item
from lorepath.packages.resuming import select_thread
from lorepath.packages.selection import Candidate, Selection
from lorepath.reasoning import followups
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.workspace.workspace import Workspace

PREFERENCES, STALE, OPEN, LAST = "Approved preferences", "Stale decisions", "Open obligations", "The last thread"
# Of another thread, enough to know that work is waiting and where; `recall --thread` has the rest.
_LAST_THREAD_ITEMS = 7
_LISTED = 12


def select_brief(workspace: Workspace, graph: Graph, resumed: str | None) -> Selection:
    brief = Selection({PREFERENCES: 0.3, STALE: 0.2, OPEN: 0.15, LAST: 0.35})

    def offer(items: Sequence[Item], section: str, reason: str, rank: float) -> None:
        brief.candidates += [
            Candidate(item, section, reason, rank * 0.97**n, n, size=0.7) for n, item in enumerate(items[:_LISTED])
        ]
        brief.beyond += len(items[_LISTED:])

    approved = sorted(graph.of_kind("standing_preference"), key=lambda each: each.recency)
    offer(to_items(graph, approved), PREFERENCES, "is an approved preference", 1.0)
    offer([each for each in followups.stale(workspace, graph) if each.kind == "decision"], STALE, "is stale", 0.9)
    offer([each for each in followups.unresolved(graph) if each.kind == "obligation"], OPEN, "is still open", 0.8)
    turns = workspace.blueprint.profile("conversation").hot_window_turns
    if resumed and (own := paths.lookup(workspace, graph, resumed, exact=True)):
        return Selection.joined([select_thread(graph, own, turns), brief])
    if last := paths.latest(workspace, graph):
        whole = select_thread(graph, last, turns)
        brief.common_path, brief.first = whole.common_path, whole.first
        sections = list(whole.shares)
        for each in sorted(whole.candidates, key=lambda one: -one.rank)[:_LAST_THREAD_ITEMS]:
            order = (sections.index(each.section), each.order)
            brief.candidates.append(
                Candidate(each.item, LAST, each.reason, 0.7 * min(each.rank, 1), order, each.body, 0.6)
            )
    return brief

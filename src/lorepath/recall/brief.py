"""The brief at the start of a session, with its weekly reminder. It holds no rule file: the host loads those itself."""

from collections.abc import Sequence

from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.items import to_items
from lorepath.memories.reasoning import stale_and_unresolved
from lorepath.recall.lesson_warnings import LESSONS, for_brief
from lorepath.recall.selection import Candidate, Selection
from lorepath.recall.thread_state import select_thread
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

_WEEK = 7 * 86_400_000

PREFERENCES, STALE, OPEN, LAST = "Approved preferences", "Stale decisions", "Open obligations", "The last thread"
_SHARES = {PREFERENCES: 0.2, LESSONS: 0.35, STALE: 0.12, OPEN: 0.08}
_LAST_SHARE = 0.25
_LISTED = 24
# Of another thread, enough to know that work is waiting and where; `recall --thread` has the rest.
_LAST_THREAD_ITEMS = 7
# What ranks lower in a resume package is a remark made along the way, or the answer to an earlier request.
_LAST_THREAD_RANK = 0.65


def reminder(caller: Caller, graph: Graph) -> str:
    """Return a weekly notice of proposals to review. It only counts them, as nothing unapproved may steer an agent."""
    last = caller.journal.last_reminder()
    if last is not None and caller.now() - last < _WEEK:
        return ""
    from lorepath.memories.persona.review_queue import clusters  # Most sessions have no use for it.

    count = len(clusters(graph))
    waiting = "1 proposed preference is" if count == 1 else f"{count} proposed preferences are"
    return (
        f"The user has yet to hear that {waiting} waiting for their own `lorepath persona review`.\n" if count else ""
    )


def select_brief(workspace: Workspace, graph: Graph, resumed: str | None, host: str) -> Selection:
    """Select preferences, lessons and follow-ups, with the state of the `resumed` session or else of the last one."""
    brief = _preferences_and_followups(graph)
    brief.candidates += for_brief(workspace, graph, host)
    turns = workspace.blueprint.profile("conversation").hot_window_turns
    if resumed and (own := thread_lookup.lookup(workspace, graph, resumed, exact=True)):
        brief = Selection.joined([select_thread(graph, own, turns), brief])
        given = workspace.journal.given_to(resumed)  # A compaction has emptied this.
        brief.candidates = [each for each in brief.candidates if each.item.id not in given]
        return brief
    if last := thread_lookup.latest(workspace, graph):
        _add_last_thread(brief, last.id, select_thread(graph, last, turns))
    brief.notice = reminder(workspace, graph)
    return brief


def _preferences_and_followups(graph: Graph) -> Selection:
    preferences = to_items(graph, sorted(graph.of_kind(Kind.STANDING_PREFERENCE), key=lambda each: each.recency))
    approved = [each for each in preferences if each.status == "active" and each.tier == "T0"]
    stale = [each for each in stale_and_unresolved.stale(graph) if each.kind == Kind.DECISION]
    obligations = [each for each in stale_and_unresolved.unresolved(graph) if each.kind == Kind.OBLIGATION]
    brief = Selection(_SHARES)
    _add_section(brief, PREFERENCES, approved, "is an approved preference", 1.0)
    _add_section(brief, STALE, stale, "is stale", 0.9)
    _add_section(brief, OPEN, obligations, "is still open", 0.8)
    return brief


def _add_section(brief: Selection, section: str, items: Sequence[Item], reason: str, rank: float) -> None:
    for place, item in enumerate(items[:_LISTED]):
        brief.candidates.append(Candidate(item, section, reason, rank * 0.97**place, order=place, size=0.7))
    brief.beyond += len(items[_LISTED:])


def _add_last_thread(brief: Selection, thread: str, whole: Selection) -> None:
    """Add the last thread's chief items, under a heading with its id, by which the agent can recall the rest."""
    section, parts = f"{LAST}, {thread}", list(whole.shares)
    brief.shares = {**brief.shares, section: _LAST_SHARE}
    brief.common_path, brief.first = whole.common_path, whole.first
    weighty = [each for each in whole.candidates if each.rank >= _LAST_THREAD_RANK]
    for each in sorted(weighty, key=lambda one: -one.rank)[:_LAST_THREAD_ITEMS]:
        order = (parts.index(each.section), each.order)
        brief.candidates.append(each._replace(section=section, rank=0.7 * each.rank, order=order, size=0.6))

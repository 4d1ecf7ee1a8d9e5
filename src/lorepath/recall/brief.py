"""The brief at the start of a session, with its weekly reminder. It holds no rule file: the host loads those itself."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.core.model.items import Item, Source
from lorepath.core.model.kinds import MESSAGE, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.conversation.exchanges import goal_of, has_subject
from lorepath.memories.conversation.facts import title_of_plan
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.memories.items import to_items
from lorepath.memories.reasoning import stale_and_unresolved
from lorepath.recall.selection import Candidate, Selection
from lorepath.recall.thread_state import select_thread
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.journal import Told
from lorepath.workspace.workspace import Workspace

_WEEK = 7 * 86_400_000

PREFERENCES, STALE, OPEN, LAST = "Approved preferences", "Stale decisions", "Open obligations", "The last thread"
_SHARES = {PREFERENCES: 0.2, STALE: 0.12, OPEN: 0.08}
_LISTED, _TITLE_CHARS = 24, 70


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


def select_brief(
    workspace: Workspace, graph: Graph, notes: Selection, told: Told, *, resumed: str | None, for_subagent: bool
) -> Selection:
    """Select what stands and the chosen `notes`, with the state of the `resumed` session or a line on the last one.

    A subagent has one task, so it gets only the preferences and the notes.
    """
    brief = _preferences_and_followups(graph, for_subagent)
    # Notes need no sections, and each heading would come out of the allowance.
    brief.as_notes = not brief.candidates
    brief.shares = {PREFERENCES: _SHARES[PREFERENCES], **dict.fromkeys(notes.shares, 0.35), **_SHARES, LAST: 0.0}
    brief.candidates += notes.candidates
    if resumed and not for_subagent and (own := thread_lookup.lookup(workspace, graph, resumed, exact=True)):
        turns = workspace.blueprint.profile("conversation").hot_window_turns
        brief = Selection.joined([select_thread(graph, own, turns), brief])
    elif not for_subagent:
        if last := thread_lookup.latest(workspace, graph):
            brief.candidates.append(_last_thread(graph, last))
        brief.notice = reminder(workspace, graph)
    brief.candidates = [each for each in brief.candidates if each.item.id not in told.items]
    return brief


def _preferences_and_followups(graph: Graph, for_subagent: bool) -> Selection:
    preferences = to_items(graph, sorted(graph.of_kind(Kind.STANDING_PREFERENCE), key=lambda each: each.recency))
    approved = [each for each in preferences if each.status == "active" and each.tier == "T0"]
    brief = Selection(_SHARES)
    _add_section(brief, PREFERENCES, approved, "is an approved preference", 1.0)
    if for_subagent:
        return brief
    stale = [each for each in stale_and_unresolved.stale(graph) if each.kind == Kind.DECISION]
    obligations = [each for each in stale_and_unresolved.unresolved(graph) if each.kind == Kind.OBLIGATION]
    _add_section(brief, STALE, stale, "is stale", 0.9)
    _add_section(brief, OPEN, obligations, "is still open", 0.8)
    return brief


def _add_section(brief: Selection, section: str, items: Sequence[Item], reason: str, rank: float) -> None:
    for place, item in enumerate(items[:_LISTED]):
        brief.candidates.append(Candidate(item, section, reason, rank * 0.97**place, order=place, size=0.7))
    brief.beyond += len(items[_LISTED:])


def _last_thread(graph: Graph, thread: Stored) -> Candidate:
    """Return one line for a thread: its id, by which the agent can recall the rest, and what it was about."""
    spoken = threads.live_events(graph, thread.id, kinds_with(MESSAGE), origin="human")
    # A session that opens with a pasted plan may have no request of its own but "commit".
    goal, item = goal_of([each for each in spoken if has_subject(each)] or spoken), to_items(graph, [thread])[0]
    asked = goal.node.text if goal else ""
    title = item.title or one_line(title_of_plan(plan) if (plan := pasted_plan(asked)) else asked, _TITLE_CHARS) or None
    line = replace(item, title=title, source=Source(ref=None), details=item.details | {"is_last_thread": True})
    return Candidate(line, LAST, "is the last thread", 0.5, body=lambda tokens, count: "", unique=True)

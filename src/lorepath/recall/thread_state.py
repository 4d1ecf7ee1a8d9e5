"""The recipe behind `recall --thread`: what an agent needs in order to carry on someone's work."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core import shell
from lorepath.core.model.data import CallData, EventData
from lorepath.core.model.kinds import MESSAGE, OBJECTS, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.memories.conversation import branches, episodes, exchanges, facts, short_forms, thread_lookup
from lorepath.memories.items import to_items
from lorepath.recall.selection import Body, Candidate, Selection
from lorepath.search.tuning import FADE_PER_ITEM, FADE_PER_REQUEST, RESUMPTION
from lorepath.store import threads
from lorepath.store.graph import Graph

GOAL, DONE, FAILED, LEFT = "Goal", "What was asked and done", "What failed", "What is left"
STATE, CORRECTIONS, ABANDONED, EARLIER = "What holds now", "Corrections", "Tried and abandoned", "Earlier in the thread"
# The goal is one item. Its share is large so that it is always placed first, and spells out the file for the rest.
SHARES = {GOAL: 0.5, EARLIER: 0.0, DONE: 0.3, CORRECTIONS: 0.12, FAILED: 0.1, ABANDONED: 0.1, LEFT: 0.15, STATE: 0.25}
_REASONS = {
    GOAL: "began the work",
    EARLIER: "came before the hot window",
    DONE: "is in the hot window",
    CORRECTIONS: "corrected the agent",
    FAILED: "failed, and did not work later",
    ABANDONED: "began a branch that was left",
    LEFT: "was not finished",
    STATE: "holds on the live path",
}
_FACT_TITLES = {"todos": "Open to-dos", "files": "Files edited, latest first", "tests": "Last test run"}
_CALLS_SHOWN = 5
_FAILURES_SHOWN, _REMARKS_SHOWN, _COMMITS_SHOWN = 3, 2, 12
# Each section offers at most this many. No budget reaches older ones, so they are counted as left out.
_MOST_OFFERED = 400


class _Offer(NamedTuple):
    """An event that the package may show."""

    event: Stored
    part: str
    """This names its row in `RESUMPTION`."""
    fade: float = 1.0
    """Its rank is multiplied by this, for its age."""
    title: str | None = None
    text: str | None = None
    """This text is shown in place of the event's own."""
    also: Sequence[Stored] = ()
    """The text draws on these other events too."""


def select_thread(graph: Graph, thread: Stored, window_turns: int) -> Selection:
    window = thread_lookup.window(graph, thread.id, window_turns)
    spoken = thread_lookup.live(graph, thread.id, kinds_with(MESSAGE | OBJECTS), origin="human")
    requests = [each for each in spoken if exchanges.is_request(each)]
    goal = exchanges.goal_of(requests) or threads.first_turn(graph, thread.id)
    corrections = episodes.corrections_at(graph, spoken)
    corrected = {each.node.parent or "" for each in corrections}
    shown = {each.id for each in (*window, goal) if each}
    tasks = [each for each in requests if exchanges.has_subject(each) and each != goal]
    # "Commit that" names no subject and is still a later request, as a bare "yes" is not.
    last = next((each for each in reversed(requests) if len(each.node.text.split()) > 1), None)
    current = []
    for each in tasks[-1:]:
        title = "Latest request" if each == last else "A recent request"
        current.append(_Offer(each, "latest request", title=title + ", a correction" * (each.id in corrected)))
    state = _state(thread_lookup.live(graph, thread.id, facts.KINDS))
    sections = {
        GOAL: [_Offer(goal, "goal"), *current] if goal else [],
        STATE: [each for each in state if each.title != _FACT_TITLES["todos"]],
        LEFT: [each for each in state if each.title == _FACT_TITLES["todos"]],
        FAILED: _faded_by_age(_failures(window)),
        CORRECTIONS: _faded_by_age(
            [_Offer(each, "correction") for each in corrections if each.node.parent not in shown]
        ),
        ABANDONED: _faded_by_age(
            [
                _Offer(each.opening, "abandoned branch", text=each.describe(160), also=each.sources)
                for each in branches.abandoned(graph, thread.id)
            ]
        ),
        EARLIER: _earlier(
            graph, thread, [each for each in requests if each.id not in shown and each not in tasks[-1:]], corrected
        ),
        DONE: [
            *(each for each in _latest(window, goal, corrected) if each.event not in tasks[-1:]),
            *_commits(graph, thread),
            *_unfinished_calls(window),
        ],
    }
    selection = Selection(SHARES, common_path=thread.node.path, first=goal.id if goal else None, grows=False)
    for section, offers in sections.items():
        selection.candidates += _candidates(graph, section, offers[-_MOST_OFFERED:])
        selection.beyond += max(0, len(offers) - _MOST_OFFERED)
    return selection


def _state(path: list[Stored]) -> list[_Offer]:
    offers = []
    for fact in facts.active(path):
        if not fact.derived:
            offers.append(_Offer(fact.event, "fact", title=fact.key, text=fact.value))
        elif fact.key == "plan":
            approved = any(each.node.kind == Kind.APPROVAL for each in path[path.index(fact.event) :])
            offers.append(_Offer(fact.event, "plan", title="Approved plan" if approved else "Plan"))
        else:
            text = fact.value.replace("\n", ", ") if fact.key == "files" else fact.value
            offers.append(_Offer(fact.event, "fact", title=_FACT_TITLES[fact.key], text=text))
    return offers


def _earlier(graph: Graph, thread: Stored, requests: Sequence[Stored], corrected: set[str]) -> list[_Offer]:
    """Offer the episodes, the host's own latest summary, and the requests that no episode covers."""
    covered = episodes.covered_until(graph, thread.id)
    transitions = thread_lookup.live(graph, thread.id, [Kind.TRANSITION])
    summaries = [each for each in transitions if EventData.of(each).change == "compaction" and each.node.text]
    asked = [
        each
        for each in requests
        if each.id not in corrected and (each.step or 0) > covered and exchanges.has_subject(each)
    ]
    return [
        *_faded_by_age([_Offer(each, "episode") for each in episodes.on_live_path(graph, thread.id)]),
        *_faded_by_age([_Offer(each, "earlier request") for each in asked]),
        *(_Offer(each, "compaction summary", title="Summary at the last compaction") for each in summaries[-1:]),
    ]


def _latest(window: Sequence[Stored], goal: Stored | None, corrected: set[str]) -> list[_Offer]:
    """Offer the person's recent words and the agent's conclusions, without what it said along the way."""
    results = [each.id for each in exchanges.conclusions(window)]
    offers = []
    age = 0  # In requests, from the end.
    for event in reversed([each for each in window if _is_said(each)]):
        fade = FADE_PER_REQUEST**age
        age += exchanges.is_request(event)
        if goal and event.id == goal.id:
            continue
        if event.id in corrected:
            fade = max(fade, RESUMPTION["correction"].rank)
            offers.append(_Offer(event, "correcting prompt", fade, "a correction", exchanges.gist(event)))
        elif event.node.origin == "human":
            offers.append(_Offer(event, "last prompt" if fade == 1 else "prompt", fade, text=exchanges.gist(event)))
        elif event.id in results[-1:]:
            offers.append(_Offer(event, "last result" if fade == 1 else "result before the last prompt", fade))
        elif event.id in results or event.node.kind != Kind.TURN:
            offers.append(_Offer(event, "earlier result", fade))
        elif fade == 1 and len(offers) < _REMARKS_SHOWN and not any(each.event.id in results for each in offers):
            # The last remarks of work under way are all there is to say how far it got.
            offers.append(_Offer(event, "remark"))
    return offers[::-1]


def _commits(graph: Graph, thread: Stored) -> list[_Offer]:
    """Offer the subjects of the thread's commits, which say what was done even if the agent never summed up."""
    calls = [(each, CallData.of(each.node)) for each in threads.live_events(graph, thread.id, [Kind.TOOL_CALL])]
    made = [
        (each, f"{call.commits[-1][:7]} {one_line(subject, 90)}")
        for each, call in calls
        if call.commits and (subject := shell.commit_subject(call.command))
    ][-_COMMITS_SHOWN:]
    text, events = "\n".join(line for _, line in made), [each for each, _ in made]
    return [_Offer(events[-1], "commits", title="Commits made", text=text, also=events)] if made else []


def _failures(window: Sequence[Stored]) -> list[_Offer]:
    """Offer the commands that failed in the latest work, where that program did not work afterwards."""
    failing: dict[frozenset[tuple[str, ...]], _Offer] = {}
    calls: dict[str, Stored] = {}
    for event in window:
        data = CallData.of(event)
        if exchanges.is_request(event) and exchanges.has_subject(event):
            failing.clear()
        elif event.node.kind == Kind.TOOL_CALL and data.command:
            calls[data.call_id] = event
            if data.status == "ok" and failing:
                worked = _programs_of(event)
                failing = {programs: each for programs, each in failing.items() if programs.isdisjoint(worked)}
        elif event.node.kind == Kind.OBSERVATION and data.failed and (call := calls.get(data.call_id)):
            title = one_line(CallData.of(call).command, 100)
            failing[_programs_of(call)] = _Offer(event, "failure", title=title, also=[call])
    unfinished = {each.id for each in exchanges.unfinished(window)}
    latest = (each for each in failing.values() if each.event.id not in unfinished)
    return sorted(latest, key=lambda each: each.event.step or 0)[-_FAILURES_SHOWN:]


def _programs_of(call: Stored) -> frozenset[tuple[str, ...]]:
    """Return the programs that do a command's work, with their subcommands. Those that only look count if alone."""
    steps = shell.parse(CallData.of(call).command).steps
    others = [each for each in steps if each.program != "cd"]
    working = [each for each in others if not each.only_looks]
    return frozenset(each.head for each in working or others or steps)


def _is_said(event: Stored) -> bool:
    node = event.node
    if node.kind == Kind.TRANSITION:
        return bool(node.text) and EventData.of(node).change == "branch"
    spoken = node.kind in (Kind.TURN, Kind.ANSWER, Kind.REJECTION, Kind.USER_CORRECTION, Kind.DECIDED)
    return bool(node.text) and (spoken or exchanges.is_request(event))


def _unfinished_calls(window: Sequence[Stored]) -> list[_Offer]:
    """Offer the calls since the last message, as one item. A refusal with a reason is an item of its own."""
    steps = [each for each in exchanges.unfinished(window) if not _is_said(each)]
    if not steps:
        return []
    last = steps[-_CALLS_SHOWN:]
    title = "Since the last message" + (f" (the last {len(last)} of {len(steps)} steps)" if last != steps else "")
    text = "\n".join(one_line(exchanges.gist(each), 100) for each in last)
    return [_Offer(last[-1], "unfinished calls", title=title, text=text, also=last)]


def _faded_by_age(offers: Sequence[_Offer]) -> list[_Offer]:
    """Lower each offer's rank a little for every offer that follows it."""
    return [each._replace(fade=FADE_PER_ITEM ** (len(offers) - at)) for at, each in enumerate(offers, 1)]


def _candidates(graph: Graph, section: str, offers: Sequence[_Offer]) -> list[Candidate]:
    candidates = []
    items = to_items(graph, [each.event for each in offers])
    for position, (offer, item) in enumerate(zip(offers, items, strict=True)):
        shown = replace(
            item,
            title=offer.title or item.title,
            text=item.text if offer.text is None else offer.text,
            labels=tuple(sorted({*item.labels, *(label for each in offer.also for label in each.node.labels)})),
            details=item.details | ({"quotes": sorted({each.id for each in offer.also})} if offer.also else {}),
            # A fork may carry on from a path that its parent has since left.
            abandoned=section == ABANDONED,
        )
        body, (rank, size) = _body(offer.event, shown.text), RESUMPTION[offer.part]
        candidates.append(Candidate(shown, section, _REASONS[section], rank * offer.fade, position, body, size, True))
    return candidates


def _body(event: Stored, text: str) -> Body | None:
    node = event.node
    if node.kind == Kind.PLAN and EventData.of(node).form == "plan":
        return partial(short_forms.outline, text)
    if node.kind == Kind.TURN and node.origin == "human" and "\n# " in text[:200] and "\n## " in text:
        return partial(short_forms.outline, text)  # A plan, pasted to be carried out.
    if node.kind == Kind.TURN:
        return partial(short_forms.opening if node.origin == "human" else short_forms.report, text)
    return None

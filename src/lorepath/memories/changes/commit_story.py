"""This module tells a commit's story from its thread: what was asked for, what came of it, and what was dropped."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import CONSENTS, Kind, has_trait
from lorepath.core.model.nodes import Stored
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prose import markdown_sentences
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.changes.commit_threads import Maker
from lorepath.memories.conversation import exchanges, short_forms
from lorepath.memories.conversation.exchanges import Exchange
from lorepath.memories.conversation.facts import title_of_plan
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.memories.reasoning.results import Change, ChangeThread
from lorepath.search.tuning import SHORT_MESSAGE_TOKENS
from lorepath.store import threads
from lorepath.store.graph import Graph

_ASKED_TOKENS, _DROPPED_CHARS, _DROPPED_SHOWN = 70, 220, 3
_DEEPEST_SUBAGENT = 5
_GAVE_UP = re.compile(
    r"\bI (?:first |initially |also )?tried\b.*\b(?:but|however|which)\b"
    r"|\b(?:first|initial|previous|earlier|that|this|the \S+) (?:approach|attempt)\b.{0,60}"
    r"\b(?:(?:did|does|wo|would)(?: not|n['’]t) work|failed|was wrong|broke)"
    r"|\b(?:I|I['’](?:ve|ll)|let me) (?:revert(?:ed)?|back(?:ed)? out|abandon(?:ed)?)\b"
    r".*\b(?:because|since|instead)\b",
    re.IGNORECASE,
)
_BASES = {
    "hash": "certain: git printed this hash there",
    "subject": "sure: it committed with this subject",
    "time": "likely: it ran git at that moment",
    "squash": "likely: its commits or its pull request were squashed into this",
    "edits": "likely: it edited these files just before",
    "delegation": "a guess: its subagent was at work then",
    "shell": "a guess: it changed these files from the shell just before",
    "earlier edits": "a guess: it edited these files earlier that day",
}
# Below this, a thread that edited files accounts for less than half of them.
_MOST_FILES = 0.4


def thread_story(graph: Graph, maker: Maker, path: str | None = None) -> ChangeThread | None:
    """Return a thread's part in a commit, or in its work on `path`. A subagent's work is told as its parent's."""
    thread = graph.one(maker.thread)
    if thread is None:
        return None
    edits = [each for each in maker.edits if path in CallData.of(each).paths] or maker.edits
    exchange = _main_exchange(graph, edits or [maker.event])
    for _ in range(_DEEPEST_SUBAGENT):
        if exchange or not (parent := graph.one(ThreadData.of(thread).parent_thread or "")):
            break
        thread, at = parent, maker.event.node.occurred_at or 0
        before = [each for each in threads.live_events(graph, parent.id) if (each.node.occurred_at or 0) <= at]
        exchange = exchanges.exchange_of(graph, before[-1]) if before else None
    # Earlier edits went into other commits, and what was said of them explains those.
    exchange = None if maker.basis == "earlier edits" else exchange
    result = exchange.result_after(edits or [maker.event]) if exchange else None
    return ChangeThread(
        id=thread.id,
        ref=thread.node.ref,
        speaker=thread.node.speaker,
        prompt=_request_summary(exchange.request.node.text) if exchange else None,
        grounds=_grounds(exchange) if exchange else (),
        result=short_forms.report(result.node.text, SHORT_MESSAGE_TOKENS, count_tokens) if result else None,
        dropped=tuple(dict.fromkeys(_dropped_attempts(graph, exchange)))[:_DROPPED_SHOWN] if exchange else (),
        basis=maker.basis,
        confidence=maker.confidence,
    )


def _main_exchange(graph: Graph, events: Sequence[Stored]) -> Exchange | None:
    """Return the exchange that edited the most files. The earliest wins a tie, since later ones mend its work."""
    found: list[Exchange] = []
    files = Counter[int]()
    left = list(events)
    while left:
        first = left.pop(0)
        if exchange := exchanges.exchange_of(graph, first):
            own = {first.id, *(each.id for each in exchange.work)}
            files[len(found)] = len({path for each in events if each.id in own for path in CallData.of(each).paths})
            found.append(exchange)
            left = [each for each in left if each.id not in own]
    return found[files.most_common(1)[0][0]] if found else None


def _grounds(exchange: Exchange) -> tuple[str, ...]:
    return exchange.request.id, *(each.id for each in exchange.work if has_trait(each.node.kind, CONSENTS))


def _request_summary(text: str) -> str:
    if plan := pasted_plan(text):
        return f"Implement the plan: {title_of_plan(plan)}"
    return short_forms.opening(text, _ASKED_TOKENS, count_tokens)


def _dropped_attempts(graph: Graph, exchange: Exchange) -> Iterator[str]:
    request, steps = exchange.request, {each.id for each in exchange.work}
    for event in exchange.work:
        node = event.node
        if node.kind == Kind.REJECTION and node.text.strip() and "?" not in node.text:
            call = CallData.of(event).call or CallData.of(event).tool
            what = "a plan" if "plan" in CallData.of(event).tool.lower() else one_line(call, 60)
            yield f"Refused {what}: {one_line(node.text, _DROPPED_CHARS)}"
        elif node.kind == Kind.TURN and node.origin == "agent":
            said = (each for each in markdown_sentences(node.text) if _GAVE_UP.search(each))
            yield from (one_line(each, _DROPPED_CHARS) for each in said)
    abandoned = sorted(threads.abandoned_events(graph, request.node.thread or ""), key=lambda each: each.seq)
    branched = steps | {request.id, request.node.parent or ""}
    asked = None
    for event in (each for each in abandoned if each.node.parent in branched):
        branched.add(event.id)
        asked = event if exchanges.is_request(event) else asked
        if event.node.kind == Kind.EDIT:  # A prompt that was only reworded tried nothing.
            yield f"Rewound: {one_line((asked or event).node.text, _DROPPED_CHARS)}"


def heading(change: Change) -> str:
    lines = change.lines and f"{change.lines} line{'s' * (change.lines != 1)}"
    facts = (change.occurred_at and change.occurred_at.date().isoformat(), change.author, lines)
    return f"{change.commit[:7]} {change.subject} ({' · '.join(map(str, filter(None, facts)))})"


def points(change: Change) -> Iterator[str]:
    """Yield a line each for what was asked, why, what was dropped, and where to read on. Nothing is said twice."""
    yield from dict.fromkeys(
        f"Asked{_speaker_phrase('by', each)}: {each.prompt}" for each in change.threads if each.prompt
    )
    if change.reason:
        said = (
            f"The agent{_speaker_phrase('of', each)} said" for each in change.threads if each.result == change.reason
        )
        yield f"{next(said, 'Reason')}: {change.reason}"
    yield from (f"Dropped: {each}" for each in dict.fromkeys(text for each in change.threads for text in each.dropped))
    yield from (f"Later undone: {each}" for each in change.undone_by)
    if change.changed_since and not change.undone_by:
        yield f"Changed since: {change.changed_since}"
    yield from (f"Thread {each.id}{_speaker_phrase('of', each)} ({_certainty_text(each)})" for each in change.threads)


def _speaker_phrase(preposition: str, thread: ChangeThread) -> str:
    return f" {preposition} {thread.speaker}" if thread.speaker else ""


def _certainty_text(thread: ChangeThread) -> str:
    if thread.basis == "edits" and thread.confidence < _MOST_FILES:
        return "in part: it edited some of these files before"
    return _BASES[thread.basis]

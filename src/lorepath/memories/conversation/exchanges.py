"""This module finds the parts that events play in a conversation: requests, the goal, conclusions, unfinished work."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lorepath.core.model.data import CallData, EventData, TurnData
from lorepath.core.model.kinds import MESSAGE, STOPS, Kind, has_trait, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.shell import is_inside
from lorepath.core.text.prompts import subject_terms
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.store import threads
from lorepath.store.graph import Graph

# "ls", "hi" and "ok" open many threads, and are the goal of none.
_GOAL_BYTES = 12
_COMMAND_WORDS = 4
_OPENING_CHARS = 300
_WORK = (Kind.TOOL_CALL, Kind.OBSERVATION, *kinds_with(STOPS))
# In steps. Past this an exchange is about other things too.
_LONGEST_EXCHANGE = 400


class Exchange(NamedTuple):
    """A request, and the events that served it."""

    request: Stored
    work: list[Stored]

    def result_after(self, events: Sequence[Stored]) -> Stored | None:
        """Return what the agent concluded after the last of these events that is part of the work."""
        own = {each.id for each in events}
        done = max((each.step or 0 for each in self.work if each.id in own), default=0)
        return next((each for each in conclusions(self.work) if (each.step or 0) > done), None)


def exchange_of(graph: Graph, event: Stored) -> Exchange | None:
    """Return the exchange that an event is part of, or None if it was abandoned or no person asked for it."""
    if (step := event.step) is None or step < 0:
        return None
    first, last = max(0, step - _LONGEST_EXCHANGE), step + _LONGEST_EXCHANGE
    thread = event.node.thread or ""
    spoken = threads.live_events(graph, thread, kinds_with(MESSAGE), first=first, last=last, origin="human")
    before = (each for each in reversed(spoken) if (each.step or 0) <= step)
    request = next(filter(_opens_an_exchange, before), None)
    if request is None:
        return None
    end = next((each.step or 0 for each in spoken if (each.step or 0) > step and _opens_an_exchange(each)), last + 1)
    return Exchange(request, threads.live_events(graph, thread, first=(request.step or 0) + 1, last=end - 1))


def exchanges_in(events: Sequence[Stored]) -> list[list[Stored]]:
    """Return a thread's events, cut before each request or plan."""
    starts = [at for at, each in enumerate(events) if is_request(each) or _is_a_plan(each)]
    return [list(events[start:end]) for start, end in pairwise([*starts, len(events)])]


def _is_a_plan(event: Stored) -> bool:
    return event.node.kind == Kind.TURN and event.node.origin == "human" and bool(pasted_plan(event.node.text))


def edited(events: Sequence[Stored], *, anywhere: bool = False) -> list[str]:
    """Return the files that these events edited: those in the project, or those anywhere."""
    paths = (path for each in events if each.node.kind == Kind.EDIT for path in CallData.of(each).paths)
    return list(dict.fromkeys(paths if anywhere else filter(is_inside, paths)))


def _opens_an_exchange(event: Stored) -> bool:
    """Return whether an event is a new request. "Yes" or "go on" carries the same request on."""
    return is_request(event) and has_subject(event)


def is_request(event: Stored) -> bool:
    """Return whether an event is a person's prompt, or a slash command with a task in its arguments."""
    node = event.node
    if node.kind == Kind.COMMAND:
        return node.text.startswith("/") and len(node.text.split()) > _COMMAND_WORDS
    return node.kind == Kind.TURN and node.origin == "human" and not TurnData.of(node).stock


def has_subject(request: Stored) -> bool:
    """Return whether a request names anything, as "yes", "go on" and "commit that" do not."""
    return len(subject_terms(request.node.text[:_OPENING_CHARS])) > 1


def goal_of(requests: Sequence[Stored]) -> Stored | None:
    """Return the first request with any substance, or else the first."""
    substantial = (each for each in requests if len(each.node.text.encode()) >= _GOAL_BYTES)
    return next(substantial, requests[0] if requests else None)


def conclusions(path: Sequence[Stored]) -> list[Stored]:
    """Return the turns with which an agent handed back. What it said before another call only announced that call."""
    found = []
    candidate = None
    for event in path:
        node = event.node
        if node.kind == Kind.TURN and node.origin != "human":
            candidate = event
        elif node.kind == Kind.TOOL_CALL:
            candidate = None
        elif has_trait(node.kind, MESSAGE):
            found += [candidate] if candidate else []
            candidate = None
    return [*found, candidate] if candidate else found


def unfinished(path: Sequence[Stored]) -> list[Stored]:
    """Return the calls, failures and stops since anything was last said."""
    last_said = max((at for at, each in enumerate(path) if each.node.kind == Kind.TURN or is_request(each)), default=-1)
    return [each for each in path[last_said + 1 :] if each.node.kind in _WORK]


def gist(event: Stored) -> str:
    """Return an event's text, with what it needs in order to be understood alone."""
    node = event.node
    if node.kind == Kind.INTERRUPTION:
        return "The user interrupted."
    if node.kind == Kind.REJECTION:
        refused = f"(refused: {CallData.of(node).call or CallData.of(node).tool or 'a call'})"
        return f"{node.text}\n{refused}".strip()
    if node.kind == Kind.ANSWER and (question := EventData.of(node).question):
        return f"{node.text}\n(asked: {question})"
    return node.text

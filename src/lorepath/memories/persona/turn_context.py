"""This module reads what the agent did around a person's turn: what it had asked, and what it then called."""

from collections.abc import Sequence
from itertools import takewhile

from lorepath.core.model.data import CallData, EventData
from lorepath.core.model.kinds import MESSAGE, STOPS, Kind, has_trait, kinds_with
from lorepath.core.model.nodes import ABANDONED, Stored
from lorepath.core.shell import Step, parse
from lorepath.core.text import prose
from lorepath.core.text.analysis import content_terms
from lorepath.core.text.error_lines import wording
from lorepath.readers.transcripts.tools import is_shell
from lorepath.store import threads
from lorepath.store.graph import Graph

_STEPS_READ, _STEPS_OF_A_TASK, _STEPS_BACK, _CALL_CHARS = 24, 200, 4, 200
# Fewer words in a row are a name, which a request may well share with a search.
_QUOTED_WORDS = 3


def question_before(graph: Graph, turn: Stored) -> str:
    """Return the multiple-choice question that a turn answers, or the one that the agent's last message ends with."""
    if turn.node.kind == Kind.ANSWER:
        return next(iter(prose.questions(asked := EventData.of(turn).question)), asked)
    if turn.node.kind != Kind.TURN or not turn.step or turn.step == ABANDONED:
        return ""
    thread, at = turn.node.thread or "", turn.step - 1
    for each in threads.live_events(graph, thread, kinds_with(MESSAGE), first=at, last=at, origin="agent"):
        ending = each.node.text.strip().rpartition("\n")[2][-prose.SENTENCE_CHARS :]
        return "".join(prose.questions("".join(prose.sentences(ending, casual=True)[-1:])))
    return ""


def deeds_after(graph: Graph, turn: Stored) -> set[str]:
    """Return the terms of the agent's first calls after a turn, without the tools' names."""
    calls = (each.node.text[:_CALL_CHARS].partition(": ")[2] for each in _work_after(graph, turn))
    return {each for each in content_terms(" ".join(calls)) if len(each) > 2}


def is_a_programs_message(graph: Graph, turn: Stored, sentence: str) -> bool:
    """Return whether the agent's next calls failed with this sentence of a turn, or searched for a stretch of it."""
    said = f" {wording(sentence, None)} "
    for each in _work_after(graph, turn, (Kind.TOOL_CALL, Kind.OBSERVATION, Kind.VALIDATION)):
        data = CallData.of(each)
        if is_shell(data.tool):
            sought = [word for step in parse(data.command).steps if step.only_looks for word in step.operands]
        else:
            sought = [data.command] * any(name in data.tool.lower() for name in ("grep", "search"))
        parts = [wording(part, None) for text in (*sought, *data.error_lines.splitlines()) for part in text.split("|")]
        printed = (f" {part} " for part in parts if part.count(" ") >= _QUOTED_WORDS - 1)
        if any(part in said or (said in part and said.count(" ") > _QUOTED_WORDS) for part in printed):
            return True
    return False


def steps_before(graph: Graph, turn: Stored) -> list[Step]:
    """Return the steps of the commands that the agent ran, or was about to run, just before a turn."""
    if not turn.step or turn.step == ABANDONED:
        return []
    thread, first = turn.node.thread or "", max(0, turn.step - _STEPS_BACK)
    return _steps(threads.live_events(graph, thread, [Kind.TOOL_CALL], first=first, last=turn.step - 1))


def steps_after(graph: Graph, turn: Stored) -> list[Step]:
    """Return the steps of the agent's first commands after a turn."""
    return _steps(_work_after(graph, turn))


def edited_after(graph: Graph, turn: Stored) -> set[str]:
    """Return the files that the agent edited before the person spoke again."""
    return {
        path for each in _work_after(graph, turn, [Kind.EDIT], _STEPS_OF_A_TASK) for path in CallData.of(each).paths
    }


def _work_after(
    graph: Graph, turn: Stored, kinds: Sequence[str] = (Kind.TOOL_CALL,), steps: int = _STEPS_READ
) -> list[Stored]:
    if turn.step is None or turn.step == ABANDONED:
        return []
    kinds = (*kinds, *kinds_with(MESSAGE | STOPS))
    after = threads.live_events(graph, turn.node.thread or "", kinds, first=turn.step + 1, last=turn.step + steps)
    work = takewhile(lambda each: each.node.origin != "human", after)
    return [each for each in work if not has_trait(each.node.kind, MESSAGE)]


def _steps(calls: list[Stored]) -> list[Step]:
    commands = (data.command for each in calls if is_shell((data := CallData.of(each)).tool))
    return [step for each in commands for step in parse(each).steps if not step.piped and step.program != "cd"]

"""The nodes of a project's lessons are made here from its calls. Nothing here reads a store, a clock or a file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, LAPSED, TENTATIVE, LessonData, ParsedStep, Trigger
from lorepath.core.model.nodes import Link, Node
from lorepath.core.shell import is_inside
from lorepath.memories.notes import lapses, lesson_text
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.repair_votes import Finding, Slip, findings_in
from lorepath.memories.notes.triggers import steps_in

_CITED_REPAIRS = 3
_SIGNATURES = 8
_OF_THE_MACHINE = re.compile(
    r"(?:illegal|invalid) option --|not permitted|permission denied|exec format|read-only file|not found$", re.I
)
_OF_THE_PROJECT = re.compile(r"script|target|task|recipe|ERR_PNPM", re.IGNORECASE)


def lessons_from(project: str, threads: Sequence[Sequence[Call]]) -> Iterator[Node]:
    calls = sorted((each for calls in threads for each in calls), key=lambda each: each.time)
    for finding in findings_in(threads):
        data = _described(finding, calls)
        if data.failing == data.working and data.remedy == "instead":
            continue
        status = LAPSED if data.lapsed else ACTIVE if _is_established(finding) else TENTATIVE
        grounds = _grounds(finding)
        last = finding.slips[-1].call.nodes[-1]
        yield Node(
            id=make_id(project, "lesson", data.marks[0]),
            kind=Kind.LESSON,
            origin="tool",
            text=lesson_text.told(data),
            status=status,
            confidence=round(1 - 0.5**data.sessions, 2),
            labels=tuple(sorted({label for each in grounds for label in each.labels})),
            links=tuple(Link("derived_from", each.id) for each in grounds),
            data=stored(data),
            occurred_at=last.occurred_at,
            path=last.path,
            start_line=last.start_line,
            end_line=last.end_line,
            ref=last.ref,
        )


def stored(data: LessonData) -> dict[str, Any]:
    steps = steps_in(msgspec.structs.replace(data, parsed=None))
    failing, working = (tuple(ParsedStep(each.written, each.folder) for each in form) for form in steps)
    data = msgspec.structs.replace(data, parsed=(failing, working))
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(data))
    return {name: value for name, value in fields.items() if value} | {"counted": True}


def _described(finding: Finding, calls: Sequence[Call]) -> LessonData:
    slip, repair = finding.example
    trigger = lapses.trigger_of(finding)
    certain = lapses.is_certain(finding, trigger, calls)
    error, moved, folder = lesson_text.error_line(finding), repair.remedy == "folder", slip.mistake.step.folder
    detours = {id(slip): repair.distance - 1 for slip, repair in finding.repairs}
    return LessonData(
        failing=lesson_text.failing_form(finding),
        error=error,
        working=lesson_text.working_form(finding),
        remedy=repair.remedy,
        fault=finding.cause,
        failed_in=folder if moved and is_inside(folder) and folder != "." else "",
        in_worktrees=repair.remedy == "first" and sum(map(_is_in_a_worktree, finding.slips)) * 2 > len(finding.slips),
        worked_in=repair.step.folder if is_inside(repair.step.folder) else "",
        cites=tuple(each.id for each in (*slip.call.nodes, repair.call.nodes[0])),
        sessions=finding.sessions,
        failures=len(finding.slips),
        cost=len(finding.slips) + sum(detours.values()),
        about=_about(finding, error),
        lapsed=lapses.why_lapsed(finding, trigger, calls, certain=certain),
        trigger=trigger,
        certain=certain,
        signatures=finding.signatures[:_SIGNATURES],
        marks=_marks(finding),
        failed_at={each.call.session: each.call.time for each in finding.slips},
    )


def _is_in_a_worktree(slip: Slip) -> bool:
    """Return whether the call ran in a folder of worktrees, or beside the checkout under a longer name."""
    folder, root = slip.mistake.step.folder, slip.call.root
    return "worktrees/" in f"{slip.call.cwd} {slip.call.command}" or bool(root and folder.startswith(root))


def _is_established(finding: Finding) -> bool:
    """Return whether the lesson is active. That takes two sessions, or one if the program itself named the fault."""
    slip, repair = finding.example
    is_plain = finding.cause in ("option", "program", "quoting") or (
        finding.cause == "name" and (repair.remedy == "folder" or slip.mistake.subject in " ".join(repair.step.head))
    )
    return finding.sessions > 1 or is_plain


def _about(finding: Finding, error: str) -> str:
    if finding.cause in ("program", "quoting") or (finding.cause != "name" and _OF_THE_MACHINE.search(error)):
        return "machine"
    is_own = "/" in finding.example[0].mistake.step.program or _OF_THE_PROJECT.search(error)
    return "tool" if finding.cause in ("option", "name") and not is_own else "project"


def _marks(finding: Finding) -> tuple[str, ...]:
    """Return the lesson's marks. The first makes its id, and the others let a dismissal outlive its repair."""
    slip, repair = finding.example
    if finding.cause:
        trigger: Trigger = slip.mistake.trigger
        return (make_id(msgspec.json.encode(trigger, order="sorted").decode()),)
    first = finding.slips[0].mistake.step
    errors = (make_id(first.program, each) for each in finding.signatures[:_SIGNATURES])
    return make_id(*first.head[:2], repair.remedy, repair.gist), *errors


def _grounds(finding: Finding) -> list[Node]:
    """Return the nodes of the latest repairs and of every failure, since each is counted and may be quoted."""
    repairs = [finding.example[1], *(each for _, each in finding.repairs[-_CITED_REPAIRS:])]
    nodes = [*(node for slip in finding.slips for node in slip.call.nodes), *(each.call.nodes[0] for each in repairs)]
    return list({each.id: each for each in nodes}.values())

"""The nodes of a project's lessons are made here from its counts. Nothing here reads a store, a clock or a file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, LAPSED, TENTATIVE, LessonData, Trigger
from lorepath.core.model.nodes import Link, Node
from lorepath.core.shell import is_inside
from lorepath.core.text import error_lines
from lorepath.memories.notes import lesson_text
from lorepath.memories.notes.call_counts import Counts
from lorepath.memories.notes.call_history import History
from lorepath.memories.notes.mistakes import NAMED, Mistake, mistakes_in
from lorepath.memories.notes.triggers import PATH, blamed_word, trigger_of

WORKS_NOW, REPAIR_FAILS = "the failing form has worked since", "its repair has failed since"
# A command that fails only in some states, such as a build in a new worktree, works in between. In the six replayed
# histories seven of eight such failures always came back within this many sessions in which the command worked.
_QUIET_SESSIONS = 25
# One that failed in few sessions has less claim on the brief, and is given up sooner. It returns if it fails again.
_QUIET_FOR_EACH_FAILED = 2
_CITED_REPAIRS, _SIGNATURES = 3, 8
_OF_THE_MACHINE = re.compile(r"option --|not permitted|permission denied|exec format|read-only file", re.IGNORECASE)
_OF_THE_PROJECT = re.compile(r"script|target|task|recipe", re.IGNORECASE)


def lessons_from(project: str, threads: Sequence[Counts]) -> Iterator[Node]:
    """Yield the lessons of these threads. Their last two links are to their latest failure's call and error."""
    found = [(each, _described(each)) for each in mistakes_in(History(threads))]
    # One session's wording of an error adds nothing to a lesson of several about the same form.
    forms = {data.trigger for _, data in found if data.sessions > 1}
    for mistake, data in found:
        is_plain = data.fault in (*NAMED, "quoting", "folder") and data.certain and data.trigger not in forms
        repairs = [each.call for _, each in mistake.repairs[-_CITED_REPAIRS:]]
        grounds = [*data.cites[2:], *repairs, *(node for each in mistake.slips for node in each.failure.nodes)]
        if data.failing != data.working or data.remedy != "instead":
            yield Node(
                id=make_id(project, "lesson", data.marks[0]),
                kind=Kind.LESSON,
                origin="tool",
                text=lesson_text.told(data),
                status=LAPSED if data.lapsed else ACTIVE if data.sessions > 1 or is_plain else TENTATIVE,
                confidence=round(1 - 0.5**data.sessions, 2),
                links=tuple(Link("derived_from", each) for each in reversed(dict.fromkeys(reversed(grounds)))),
                data=stored(data),
            )


def stored(data: LessonData) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(data))
    return {name: value for name, value in fields.items() if value} | {"counted": True}


def _described(mistake: Mistake) -> LessonData:
    slips, (fault, _) = mistake.slips, mistake.blamed
    slip, repair = mistake.repairs[-1] if mistake.repairs else ((mistake.edits or slips)[-1], None)
    remedy = repair.remedy if repair else "edit" if mistake.edits else ""
    trigger = trigger_of(mistake.program, mistake.traits, mistake.without)
    folders = {each.step.folder for each in slips if trigger.doubles_folder or trigger.folder}
    mark = make_id(mistake.program, mistake.wording, mistake.blamed[1], mistake.trait)
    errors = [lesson_text.error_line(each.failure.lines[mistake.wording]) for each in slips]
    worked_in, failed = {each.step.folder for _, each in mistake.repairs}, slip.failure.nodes
    return LessonData(
        failing=lesson_text.failing_form(mistake),
        error=errors[-1],
        error_varies=len(set(errors)) > 1,
        working=lesson_text.working_form(mistake) if repair else "",
        remedy=remedy,
        fault=fault,
        failed_in=folders.pop() if len(folders) == 1 else "",
        in_worktrees=remedy == "first" and 2 * sum(each.failure.in_worktree for each in slips) > len(slips),
        worked_in=next(filter(is_inside, worked_in), "") if len(worked_in) == 1 else "",
        cites=(failed[0], failed[-1], *([repair.call] if repair else [slip.attempt.retry] * bool(remedy))),
        sessions=mistake.sessions,
        failures=len(slips),
        cost=len(slips) + sum(each.distance - 1 for _, each in mistake.repairs),
        about=_about(mistake),
        only_in=mistake.only_vendor if _OF_THE_MACHINE.search(mistake.line) else "",
        lapsed=_why_lapsed(mistake),
        trigger=trigger,
        certain=mistake.is_certain,
        failure_rate=round(mistake.reliability, 2),
        signatures=tuple(dict.fromkeys((mistake.wording, *mistake.usual_lines)))[:_SIGNATURES],
        marks=(mark, *_former_marks(mistake, trigger)),
        failed_at={each.failure.session: each.failure.time for each in slips},
    )


def _about(mistake: Mistake) -> str:
    fault = mistake.blamed[0]
    if fault in ("program", "quoting") or _OF_THE_MACHINE.search(mistake.line):
        return "machine"
    is_own = "/" in mistake.program or _OF_THE_PROJECT.search(mistake.line)
    return "tool" if fault in ("option", "name") and not is_own else "project"


def _why_lapsed(mistake: Mistake) -> str:
    """Return why the lesson has lapsed, or an empty string while it holds."""
    last = mistake.slips[-1].failure
    if mistake.blamed[0] == "folder":
        return ""  # Such a path is never right. A command that takes it, as `git log` does, has found nothing.
    quiet = {each.session for each in mistake.true_successes if each.time > last.time} - {last.session}
    usual_gap = 1 / mistake.reliability - 1 if mistake.sessions > 1 else 0
    if len(quiet) >= min(_QUIET_SESSIONS, _QUIET_FOR_EACH_FAILED * max(mistake.sessions, usual_gap)):
        return WORKS_NOW
    if mistake.is_certain and any(each.surely > last.time for each in mistake.successes):
        return WORKS_NOW
    if not (mistake.repairs or mistake.edits) and _path_has_changed(mistake):
        return WORKS_NOW
    return REPAIR_FAILS if mistake.repairs and _repair_fails(mistake) else ""


def _path_has_changed(mistake: Mistake) -> bool:
    """Return whether a form that fails for one path has since worked for it, without any new flag."""
    tried, last = {trait for each in mistake.slips for trait in each.traits}, mistake.slips[-1].failure
    later = (each for each in mistake.successes if each.surely > last.time)
    plain = (each for each in later if tried.issuperset(trait for trait in each.traits if trait.startswith("-")))
    return any(each.startswith(PATH) for each in mistake.traits) and any(plain)


def _repair_fails(mistake: Mistake) -> bool:
    """Return whether the working form's latest use was unknown to its program, or met the error that it should mend."""
    slip, repair = mistake.repairs[-1]
    own, added = repair.step, repair.step.options - slip.step.options
    if repair.remedy != "instead" or not (added or own.head != slip.step.head):
        return False
    worked = max((each.time for each in mistake.history.successes(own.program, {*own.head[1:], *added})), default=0)
    later = (each for each in mistake.history.failures if each.time > max(worked, slip.failure.time))
    return any(
        key == mistake.wording or (blamed_word(step, line)[1] in (*own.head, *added) and error_lines.says_missing(line))
        for failure in later
        for step in (each.step for each in failure.attempts)
        if step.head == own.head and step.options >= added and step.folder == own.folder
        for key, line in failure.lines.items()
    )


def _former_marks(mistake: Mistake, trigger: Trigger) -> list[str]:
    """Return the marks that the same mistake has in the dismissals of stores from before mistakes were counted."""
    step, (fault, word) = mistake.slips[-1].step, mistake.blamed
    named = {
        "option": [Trigger(step.program, (*step.head[1:end], word)) for end in (1, 2, 3)],
        "name": [Trigger(step.program, (*step.package, word))],
        "program": [Trigger(word)],
        "quoting": [Trigger(program, unquoted=trigger.unquoted) for program in ("", step.program)],
        "folder": [Trigger(doubles_folder=True)],
        "path": [Trigger(step.program, path=trigger.path), Trigger(path=trigger.path, reads=True)],
    }.get(fault, [])
    marks = [make_id(msgspec.json.encode(each, order="sorted").decode()) for each in named]
    said = re.sub(r"^(?:[\w()-]*: *(?:line +)?)+", "", error_lines.without_details(mistake.line).strip())
    marks += [make_id(step.program, " ".join(re.findall(r"\w+", said.lower())[:9]))] * (fault in ("", "path"))
    return [*dict.fromkeys(marks)]

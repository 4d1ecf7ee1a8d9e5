"""The tests of whether a lesson still holds, which look at the calls made after its last failure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from lorepath.core.model.lessons import Trigger
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.mistakes import mistakes_in
from lorepath.memories.notes.repair_votes import Finding
from lorepath.memories.notes.triggers import fits, fitting

WORKS_NOW, REPAIR_FAILS = "the failing form has worked since", "its repair has failed since"
# A command that fails only in some states, such as a build in a new worktree, works in between. In the six replayed
# histories seven of eight such failures always came back within this many sessions in which the command worked.
_QUIET_SESSIONS = 25
# One that failed in few sessions has less claim on the brief, and is given up sooner. It returns if it fails again.
_QUIET_FOR_EACH_FAILED = 2
_DOUBTED_FROM_SESSIONS = 2
_SEVERAL = re.compile(r"[;\n]")
# What these do lasts only as long as the shell, where an installation lasts for good.
_SETS_UP_THE_SHELL = frozenset({"source", ".", "export", "eval", "nvm", "conda"})


def trigger_of(finding: Finding) -> Trigger:
    """Return what the failing calls have in common and the repair lacks."""
    slip, repair = finding.example
    step = slip.mistake.step
    if finding.cause == "folder" or (finding.cause and repair.remedy != "folder"):
        return slip.mistake.trigger
    if repair.remedy == "without" and step.path_of(repair.form) in _with_parents(step.paths):
        return Trigger(step.program, step.head[1:], ("-f", "--force"), path=step.path_of(repair.form) + "/")
    steps = [each.mistake.step for each in finding.slips]
    words = [word for word in (*step.head[1:], *sorted(step.options - {"-C"})) if all(each.has(word) for each in steps)]
    words += [each for each in repair.dropped if each not in words and each in step.operands]
    wrapper = [each for each in repair.step.head[:1] if each != step.program and repair.remedy == "instead"]
    without = (*repair.added[:1], *wrapper) if repair.remedy == "instead" else ()
    return Trigger(step.program, tuple(words), without, folder=step.folder if repair.remedy == "folder" else "")


def is_certain(finding: Finding, trigger: Trigger, calls: Sequence[Call]) -> bool:
    """Return whether the form itself is at fault, which shows in its failing far more often than it works."""
    repair = finding.example[1]
    if repair.remedy in ("first", "edit") and (not finding.cause or repair.step.program in _SETS_UP_THE_SHELL):
        return False
    first, last = finding.slips[0].call.time if finding.cause else 0, finding.slips[-1].call.time
    worked = _sessions_worked(trigger, (each for each in calls if first <= each.time < last))
    return len(list(islice(worked, finding.sessions))) * 2 < finding.sessions


def why_lapsed(finding: Finding, trigger: Trigger, calls: Sequence[Call], *, certain: bool) -> str:
    """Return why the lesson has lapsed, or an empty string while it holds."""
    if finding.cause == "folder":
        return ""  # Such a path is never right. A command that takes it, as `git log` does, has found nothing.
    later = [each for each in calls if each.time > finding.slips[-1].call.time]
    # A failure amid several commands' output can be missed, so one such success does not outweigh several sessions.
    alone = (each for each in later if finding.sessions < _DOUBTED_FROM_SESSIONS or not _SEVERAL.search(each.command))
    # The session of the last failure is among those in which it has worked since.
    needed = 2 if certain else 1 + min(_QUIET_SESSIONS, _QUIET_FOR_EACH_FAILED * finding.sessions)
    if len(list(islice(_sessions_worked(trigger, later), needed))) == needed:
        return WORKS_NOW
    if certain and any(_sessions_worked(trigger, alone)):
        return WORKS_NOW
    return REPAIR_FAILS if _repair_fails(finding, trigger, calls) else ""


def works_after(trigger: Trigger, calls: Sequence[Call], time: int) -> bool:
    return any(_sessions_worked(trigger, (each for each in calls if each.time > time)))


def _sessions_worked(trigger: Trigger, calls: Iterable[Call]) -> Iterator[str]:
    seen = set()
    for call in calls:
        if call.status == "ok" and call.session not in seen and fitting(trigger, call) and call.surely_worked:
            seen.add(call.session)
            yield call.session


def _repair_fails(finding: Finding, failing: Trigger, calls: Sequence[Call]) -> bool:
    """Return whether the working form's latest use was malformed, or met the error that it should mend."""
    repair = finding.example[1]
    if repair.remedy in ("edit", "without") or finding.cause == "quoting":
        return False
    step, since = repair.step, finding.repairs[-1][1].call.time
    path = repair.gist if finding.cause == "path" and repair.remedy == "instead" else ""
    working = Trigger(
        step.program,
        (*(() if finding.cause == "program" else step.head[1:]), *repair.added),
        folder=step.folder,
        path=path,
    )
    for call in reversed(calls):
        if call.time <= since:
            break
        if (used := fitting(working, call)) and not (repair.remedy == "instead" and fits(failing, used)):
            if call.status == "ok":
                return False
            for mistake in (each for each in mistakes_in(call) if each.step == used):
                own = mistake.subject in (step.program, *working.words) or (path and mistake.cause == "path")
                same = [
                    key
                    for key, line in mistake.lines.items()
                    if key in finding.signatures and not error_lines.is_bare(line)
                ]
                if own or (same and not mistake.cause and repair.remedy == "instead"):
                    return True
    return False


def _with_parents(paths: frozenset[str]) -> set[str]:
    return {"/".join(parts[:end]) for parts in (each.split("/") for each in paths) for end in range(1, len(parts) + 1)}

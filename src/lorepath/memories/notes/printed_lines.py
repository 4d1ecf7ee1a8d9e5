"""Which of the lines that a project's commands print are errors. This is counted from checksums, and reads no word.

A line is an error if its programs printed it with a failing status, or if session after session answers it by doing
the same job in the same other way. That finds the errors which a pipe hid. A line is boilerplate, and no error, if
those programs print its like as often when they work.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from lorepath.core.shell import Step
from lorepath.core.text.error_lines import marks_in, wording_mark
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.repairs import NEAR_CALLS, QUOTED, Repair, repairs_for, retry_of
from lorepath.memories.notes.triggers import traits_of

Outcome = Literal["failed", "worked", "piped", "unclear"]
"""A call is known to have failed or worked, or a pipe hid its status. It is unclear if only words showed a failure."""

_Error = tuple[frozenset[str], frozenset[str]]
"""The marks of an error's lines, and the programs that print it."""

# This many sessions must answer a line in the same way, and this share of those that met its like.
_SESSIONS, _SHARE = 2, 0.5
# A rehearsal is followed by the real run though nothing is wrong with it.
_REHEARSES = re.compile(r"-n|--?(?:dry.?run|what.?if|no.?op|simulate|preview)", re.IGNORECASE)


class Output(Struct, frozen=True, array_like=True):
    """What one call printed, and how the session went on."""

    marks: tuple[str, ...]
    programs: frozenset[str]
    outcome: Outcome
    answers: frozenset[tuple[str, str, str]]
    """For each line that a repair made go away: its mark, the program that was repaired, and the repair."""


class PrintedLines:
    """The outputs of several sessions, put together."""

    def __init__(self, sessions: Iterable[tuple[str, Iterable[Output]]]) -> None:
        self._outputs = [(session, each) for session, outputs in sessions for each in outputs]
        self._alike: dict[str, list[tuple[str, Output]]] = defaultdict(list)
        for pair in self._outputs:
            for mark in pair[1].marks:
                self._alike[wording_mark(mark)].append(pair)

    def errors_in(self, output: Output) -> list[str]:
        """Return the marks of the lines by which a call that seemed to work is known to have failed."""
        near = (each for mark in output.marks if output.outcome == "piped" for each in self._errors.get(mark, ()))
        met = [marks for marks, programs in near if marks.issubset(output.marks) and programs <= output.programs]
        return [mark for mark in output.marks if any(mark in each for each in met)]

    def sessions_worked(self, wording: str, programs: Collection[str], failed_in: Collection[str]) -> int:
        """Return in how many sessions these programs printed a line with this wording, and worked.

        In a session that is known to have failed with the line, a call behind a pipe may have failed too.
        """
        own = [pair for pair in self._alike.get(wording_mark(wording), ()) if pair[1].programs.issubset(programs)]
        return len(_with(own, "worked") | _with(own, "piped").difference(failed_in))

    @cached_property
    def _errors(self) -> dict[str, list[_Error]]:
        """Each error, under the mark of one of its lines."""
        found: dict[_Error, set[str]] = defaultdict(set)
        answered: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for session, output in self._outputs:
            if output.outcome == "failed":
                found[frozenset(output.marks), output.programs].add(session)
            for answer in output.answers:
                answered[answer].add(session)
        for (mark, program, _), voters in answered.items():
            if len(voters) >= _SESSIONS and len(voters) >= _SHARE * len(dict(self._printed(mark, {program}))):
                found[frozenset([mark]), frozenset([program])].update(voters)
        errors = defaultdict(list)
        for (marks, programs), sessions in found.items():
            if any(len(_with(self._printed(mark, programs), "worked")) < len(sessions) for mark in marks):
                errors[min(marks)].append((marks, programs))
        return errors

    def _printed(self, mark: str, programs: Collection[str]) -> Iterator[tuple[str, Output]]:
        """Yield the outputs of any of these programs that have a line with this wording."""
        return (pair for pair in self._alike[wording_mark(mark)] if not pair[1].programs.isdisjoint(programs))


def _with(outputs: Iterable[tuple[str, Output]], outcome: Outcome) -> set[str]:
    """Return the sessions of the outputs that have this outcome."""
    return {session for session, each in outputs if each.outcome == outcome}


def outputs_of(calls: Sequence[Call]) -> Iterator[tuple[int, Output]]:
    """Yield the output of each of a thread's commands that printed something, after the call's place."""
    for place, call in enumerate(calls):
        if call.line_marks:
            outcome, programs = _outcome(call), frozenset(each.program for each in call.steps) - {"cd"}
            answers = () if outcome == "worked" else _answers(call, calls[place + 1 : place + 1 + NEAR_CALLS])
            yield place, Output(call.line_marks, programs, outcome, frozenset(answers))


def ends_otherwise(failed: Call, call: Call, step: Step, later: Sequence[Call]) -> bool:
    """Return whether a call got past another's error, for all that its output and the session's next calls show.

    Its last line is none of the error's, and the session did not give its step up in turn.
    """
    if not call.line_marks:
        return False
    if wording_mark(call.line_marks[-1]) in map(wording_mark, (*failed.line_marks, *marks_in(failed.error))):
        return False
    return not any(_gives_up(step, each) for each in repairs_for(step, call, later[:NEAR_CALLS]))


def _outcome(call: Call) -> Outcome:
    if call.status == "ok":
        return "piped" if call.masks_status else "worked"
    return "failed" if call.surely_failed else "unclear"


def _answers(call: Call, later: Sequence[Call]) -> Iterator[tuple[str, str, str]]:
    for old in dict.fromkeys(call.steps):
        for repair in (each for each in repairs_for(old, call, later) if _shows_an_error(old, each)):
            then = later[retry_of(old, later) or 0] if repair.remedy == "first" else later[repair.distance - 1]
            again = set(map(wording_mark, then.line_marks))
            gone = (each for each in call.line_marks if wording_mark(each) not in again)
            yield from ((mark, old.program, f"{repair.remedy} {repair.gist}") for mark in gone)


def _shows_an_error(old: Step, repair: Repair) -> bool:
    """Return whether a repair is a sign that the call had failed, where nothing else says so.

    A flag is also dropped to do in earnest what was tried out, and a report's flags are swapped to get another view.
    """
    if not _gives_up(old, repair) or any(map(_REHEARSES.fullmatch, old.options - repair.step.options)):
        return False
    if repair.step.head != old.head or repair.remedy in ("first", "folder") or repair.gist == QUOTED:
        return True
    return repair.remedy == "instead" and not (old.only_looks and old.head[1:])


def _gives_up(old: Step, repair: Repair) -> bool:
    """Return whether a repair gives the old form up. One that only adds to it, or looks elsewhere, wants more."""
    if repair.is_loose or repair.remedy == "first" or repair.gist == QUOTED:
        return not repair.is_loose
    new = repair.step
    is_same_job = not old.only_looks or new.operands == old.operands or new.piped > old.piped
    return is_same_job and (new.head != old.head or bool(traits_of(old) - traits_of(new)))

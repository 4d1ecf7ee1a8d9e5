"""The general form of a lesson, which another project may hear, keeps only its program and flag names."""

import re
from itertools import groupby

from lorepath.core.model.lessons import LessonData, Trigger
from lorepath.core.shell import GAP, steps_of

# A subcommand looks just like the name of a host, a customer or a script, so only these are taken for one.
_SUBCOMMAND = re.compile(
    "add|api|apply|auth|branch|build|checks?|checkout|clean|clone|commit|compose|config|create|delete|deploy|describe"
    "|diff|down|edit|exec|fetch|fmt|format|get|init|install|issue|lint|list|logs?|merge|mod|plan|pr|publish|pull|push"
    "|rebase|release|remove|repo|run|search|show|start|stash|status|stop|sync|tag|test|up|update|view"
)
_PROGRAM = re.compile(r"[A-Za-z][\w+-]*(?:\.\d+)?")
_FLAG = re.compile(r"--[A-Za-z][\w-]*|-[A-Za-z]")  # A longer one with one dash may hold its value, as `-pVALUE` does.


def general_form(lesson: LessonData) -> LessonData | None:
    """Return the lesson without values, operands, variables or error text, or None if it says nothing without them."""
    trigger = lesson.trigger
    if lesson.remedy not in ("instead", "without") or lesson.about == "project":
        return None
    failing, working = (_names_in(each, trigger.program) for each in (lesson.failing, lesson.working))
    words = tuple(each for each in trigger.words if _SUBCOMMAND.fullmatch(each) or _FLAG.fullmatch(each))
    if not (failing and working) or words[-1:] != trigger.words[-1:]:
        return None
    if lesson.fault == "quoting" and {"'", '"'} & set(lesson.working):
        program, (start, wild, _) = failing.split()[0], trigger.unquoted.partition("*")
        pattern = f"{start}{wild}{GAP}"
        failing, working, error = f"{program} {GAP} {pattern}", f"{program} {GAP} '{pattern}'", "the shell expanded it"
    elif lesson.fault in ("option", "name", "program") and failing != working:
        error = f"{(words or (trigger.program,))[-1]} is unknown"
    else:
        return None
    return LessonData(
        failing=failing,
        error=error,
        working=working,
        remedy=lesson.remedy,
        fault=lesson.fault,
        about=lesson.about,
        machine=lesson.machine,
        trigger=Trigger(trigger.program, words, unquoted=trigger.unquoted),
        certain=lesson.certain and words == trigger.words,  # Another subcommand may well have that flag.
        marks=lesson.marks,
    )


def _names_in(form: str, program: str) -> str:
    """Return the form with a gap for all but names, or nothing if it needs a variable, a path or an unclear flag."""
    steps = steps_of(form, ".", "")
    if len(steps) != 1 or not _PROGRAM.fullmatch(steps[0].words[0]):
        return ""
    step = steps[0]
    if not all(_FLAG.fullmatch(each) for each in step.options - {step.words[0]}):
        return ""
    named = [step.words[0]]
    for word in step.words[1:]:
        name, equals, _ = word.partition("=")
        if name in step.options:
            named.append(f"{name}={GAP}" if equals else name)
        else:
            named.append(word if word in step.head and (_SUBCOMMAND.fullmatch(word) or word == program) else GAP)
    return " ".join(word for word, _ in groupby(named))

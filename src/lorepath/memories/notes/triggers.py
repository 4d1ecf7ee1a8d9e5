"""A trigger is the form of call that a lesson is about. These functions match calls against one."""

import re
from functools import lru_cache

from lorepath.core.model.lessons import LessonData, Trigger
from lorepath.core.shell import Step, steps_of
from lorepath.memories.notes.calls import Call

READERS = frozenset({"cat", "head", "tail", "sed", "nl", "Read", "read", "read_file"})
_NO_PATTERN = re.compile(r""""[^"]*"|'[^']*'|\\.|\$\?|\$\{[^}]*}|\$\(.*|^\[+$""")


def fits(trigger: Trigger, step: Step) -> bool:
    if trigger.program and trigger.program != step.program and trigger.program not in step.words[: step.start]:
        return False
    return (
        all(map(step.has, trigger.words))
        and not any(map(step.has, trigger.without))
        and trigger.folder in ("", step.folder)
        and (not trigger.reads or step.program in READERS)
        and (not trigger.path or any(_is_at(each, trigger.path) for each in step.paths))
        and (not trigger.unquoted or (not step.is_tool and unquoted_word(trigger.unquoted, step) is not None))
        and (not trigger.doubles_folder or doubled_path(step) is not None)
    )


def fitting(trigger: Trigger, call: Call) -> Step | None:
    """Return the call's first step that fits the trigger. Most calls are ruled out before they are parsed."""
    if not all(map(call.text.__contains__, _needed(trigger))):
        return None
    if trigger.doubles_folder and call.cwd == call.root and "cd " not in call.command:
        return None
    return next((each for each in call.steps if fits(trigger, each)), None)


def steps_in(data: LessonData) -> tuple[list[Step], list[Step]]:
    """Return the steps of a lesson's failing and working forms. Only a lesson of an older store is parsed for them."""
    if data.parsed is None:
        return steps_of(data.failing, ".", ""), steps_of(data.working, data.worked_in or ".", "")
    failing, working = ([Step(each.written, each.folder) for each in steps if each.written] for steps in data.parsed)
    return failing, working


def unquoted_word(pattern: str, step: Step) -> str | None:
    """Return the word that the shell would expand. The pattern is its start, with `*` for a wildcard."""
    start, wild, _ = pattern.partition("*")
    for written, word in zip(step.written[1:], step.words[1:], strict=True):
        bare = _NO_PATTERN.sub("", written)
        if (bare.startswith(start) and "*" in bare) if wild else _expands(start, bare):
            return word
    return None


def doubled_path(step: Step) -> str | None:
    """Return an operand that repeats the step's folder, such as `cli/package.json` for a step in `cli`."""
    if step.folder == "." or step.is_tool:
        return None
    paths = (each for each in step.operands if "/" in each or step.program == "cd")
    return next((each for each in paths if f"{each.removeprefix('./')}/".startswith(f"{step.folder}/")), None)


def _is_at(path: str, wanted: str) -> bool:
    return f"{path}/".startswith(wanted) if wanted.endswith("/") else path == wanted


def _expands(start: str, bare: str) -> bool:
    return bare.startswith(start) and len(bare) > 1 and bare != "==" if start == "=" else start in bare


@lru_cache(maxsize=256)
def _needed(trigger: Trigger) -> tuple[str, ...]:
    """Return the strings that a fitting call's text must hold, the longest first."""
    expanded = "==" if trigger.unquoted == "=" else trigger.unquoted.partition("*")[0] or trigger.unquoted
    words = (each for each in trigger.words if not re.fullmatch(r"-\w", each))
    needed = (trigger.program, *words, trigger.path.rstrip("/").rpartition("/")[2], expanded)
    return tuple(sorted(filter(None, needed), key=len, reverse=True))

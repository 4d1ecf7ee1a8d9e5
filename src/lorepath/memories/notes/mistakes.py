"""A mistake is what a failed call got wrong, as far as its error says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorepath.core.model.lessons import Trigger
from lorepath.core.shell import Step, is_inside
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.triggers import READERS, doubled_path, fits


class Mistake(NamedTuple):
    """What was wrong with a call that failed."""

    cause: str
    """`option`, `name`, `program`, `quoting`, `folder`, `directory` or `path`. Empty if the error names none."""
    step: Step
    lines: dict[str, str]
    """The telling lines of the error, by signature."""
    subject: str = ""
    """The word at fault."""
    trigger: Trigger = Trigger()
    """For a known cause, what the same mistake looks like with other arguments."""


_WORD = r"""\W{0,4}?(?P<it>[\w@*][\w:@./*-]*(?<![:.]))"""
_BAD = r"(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected|unsupported|no such|bad)"
_PATH = r"""['"‘`]?(?P<it>[^\s'"’`:]+)['"’`]?"""
_ROWS = (
    ("option", rf"{_BAD} option -- '?(?P<letter>\w)\b"),
    ("option", rf"{_BAD} (?:\w+ )?(?:option|flag|argument|switch|primary)s?\W+?(?P<it>--?\w[\w-]*)"),
    ("option", r"(?:not defined: |found argument ')(?P<it>--?\w[\w-]*)"),
    ("option", r"(?P<it>--?\w[\w-]*): unknown (?:option|primary)"),
    ("program", r"command not found: (?P<it>\S+)"),
    ("program", r"(?P<it>[^\s:]+): (?:command )?not found$"),
    ("program", r"'(?P<it>[^']+)' is not recognized as"),
    ("name", rf"{_BAD} (?:\w*command|skill|task|script|target|(?:json )?field|choice){_WORD}"),
    ("name", rf"(?:missing script|script not found|no rule to make target|packages has a|contain recipe){_WORD}"),
    ("name", rf"(?:command|task|script|type){_WORD}\W? not found"),
    ("name", r"'(?P<it>[\w:-]+)' is not a \w+ command"),
    ("quoting", r"no matches found: (?P<it>\S+)"),
    ("quoting", r"\d: (?P<it>=\S*) not found"),
    ("directory", rf"{_PATH}: is a directory"),
    ("directory", r"EISDIR"),
    ("path", rf"(?:pathspec|ambiguous argument|no such file or directory:|can't open file|cannot access) {_PATH}"),
    ("path", rf"{_PATH}: no such file or directory"),
    ("path", r"(?:file|path) does not exist"),
)
_MAY_NAME = re.compile(r"no |not |ill|inv|un[kres]|bad |missing|found|none|director|pathspec|ambig|can't|cannot")
_CAUSES = [(cause, re.compile(pattern, re.IGNORECASE)) for cause, pattern in _ROWS]


def mistakes_in(call: Call) -> list[Mistake]:
    """Return a mistake for each cause that the error names, or else one for the step likeliest to have failed."""
    if call.status != "failed" or error_lines.is_no_mistake(call.error):
        return []
    named = [
        each
        for line in call.error.splitlines()
        if _MAY_NAME.search(line.lower())
        for each in _named(call, line.strip())
    ]
    if named:
        return list({each.trigger: each for each in reversed(named) if each.cause}.values())
    lines = error_lines.mistake_lines(call.error)
    step = _likeliest(call)
    if step and step.is_tool and len(step.operands) == 1 and f'"{step.operands[0]}"' in call.error and lines:
        return [Mistake("name", step, lines, step.operands[0], Trigger(step.program, step.operands))]
    return [Mistake("", step, lines)] if lines and step else []


def subjects_in(error: str) -> set[str]:
    """Return the words that a pasted error says are at fault."""
    return {_subject(found) for line in error.splitlines() for _, each in _CAUSES if (found := each.search(line))}


def _subject(found: re.Match[str]) -> str:
    groups = found.groupdict()
    return f"-{groups['letter']}" if "letter" in groups else groups.get("it", "")


def _named(call: Call, line: str) -> Iterator[Mistake]:
    """Yield the mistake that a line names. One without a cause stands for a look that found nothing."""
    for cause, pattern in _CAUSES:
        if not (found := pattern.search(line)):
            continue
        subject = _subject(found)
        subject = "=" + subject if cause == "quoting" and subject[0] == "=" else subject  # The shell drops the first.
        subject = "//" + subject.removeprefix(call.root + "/") if subject.startswith(call.root + "/") else subject
        # The program that complains is the one at fault, where it gives its name.
        for step in sorted(call.steps, key=lambda each: each.program not in line):
            word = subject or (step.operands[-1] if step.is_tool and call.paths else "")
            if word and (step.has(word) or step.program == word):
                yield _mistake(cause, step, word, {error_lines.signature(line): line})
                return


def _mistake(cause: str, step: Step, word: str, lines: dict[str, str]) -> Mistake:
    if cause in ("path", "quoting") and (doubled := doubled_path(step)):
        return Mistake("folder", step, lines, doubled, Trigger(doubles_folder=True))
    trigger = _trigger(cause, step, word)
    return Mistake(cause, step, lines, word, trigger) if trigger and fits(trigger, step) else Mistake("", step, {})


def _trigger(cause: str, step: Step, word: str) -> Trigger | None:
    if cause == "option":
        before = step.words[: step.words.index(word)] if word in step.words else step.words
        return Trigger(step.program, (*(each for each in step.head[1:3] if each in before), word))
    if cause == "name":
        return Trigger(step.program, (*step.package, word))
    if cause == "program":
        return Trigger(word)
    if cause == "quoting":
        if word[0] == "-" and "=" in word:
            return Trigger(unquoted=word.partition("=")[0] + "=*")
        mark = "=" if word[0] == "=" else next((each for each in "[?" if each in word), None)
        return Trigger(unquoted=mark) if mark else Trigger(step.program, unquoted="*") if not step.only_looks else None
    path = step.path_of(word)
    if not is_inside(path) or path == ".":
        return None
    return Trigger(path=path, reads=True) if step.program in READERS else Trigger(step.program, path=path)


def _likeliest(call: Call) -> Step | None:
    """Return the step that the error speaks of most, or else the last that does something."""
    steps = [each for each in call.steps if not each.piped and each.program != "cd"]
    complaining = [each for each in steps if re.search(rf"^{re.escape(each.program)}: ", call.error, re.MULTILINE)]
    steps = complaining or [each for each in steps if not each.only_looks or each.is_tool or len(each.head) > 1]

    def mentions(step: Step) -> tuple[bool, bool, bool]:
        first = call.error.partition("\n")[0]
        listed = {each.strip() + "/" for each in call.error.splitlines()}
        named = any(f"{each}/".startswith(tuple(listed)) or (len(each) > 5 and each in first) for each in step.operands)
        return named, step.head[-1] != "add" and step.head[-1] in call.error, not step.only_looks

    return max(reversed(steps), key=mentions, default=None)

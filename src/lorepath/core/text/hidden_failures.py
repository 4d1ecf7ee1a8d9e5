"""Whether a command failed though it exited with 0, as one does before a pipe. No program's own messages are listed.

A complaint is known by its form: its subject is one of the command's own words. Any other error is known only by the
few labels that most programs share, which is too little to make a lesson of.
"""

import posixpath
import re
from collections.abc import Iterable

from lorepath.core.shell import SHELLS, Script, Step, parse
from lorepath.core.text import error_lines

_SHELL_NAMES = SHELLS | {"(eval)"}
# What a complaint is about stands in quotation marks, beside a colon, or after two dashes, in every language.
_SUBJECT = r"""(?:^|(?<=: )|(?<=-- )|(?<=['"`‘“„«»「])|(?<=« )){}(?=$| ?[:：'"`’”“«»」])"""
# These find a word in quotation marks, and a flag that ends a line after a colon.
_NAMED = re.compile(r"""['"`‘“„«»「] ?([\w-][\w:-]*) ?(?=['"`’”“«»」])|: (--?\w[\w-]*)$""")
_NOTICE = re.compile(r"binary file|job control|process group", re.IGNORECASE)
# A failing program prints a label, and so does one that logs an error and goes on, as code under test does.
_TEST_OUTPUT = re.compile(
    r"\d (?:pass|fail)(?:ed|ing)?\b|^\s*(?:\(pass\)|✓|--- PASS|PASS|ok\s)|\.(?:test|spec)\.\w+:$", re.M
)
# A program that gives up often says so in its last line.
_VERDICT = re.compile(
    r"^.{,20}(?<![\w:.#-])[1-9]\d* [Ee]rrors?\b|^\D{,30} (?:failed|FAILED|FAILURE)(?:[.;!]|$| in \d)"
    r"|(?:Error|[Ee]xit(?:ed with)? (?:code|status)) [1-9]\d*\W*$"
)


def shows_failure(command: str, output: str) -> bool:
    """Return whether a command that exited with 0 failed all the same. One that only shows an error's text did not."""
    if not any(sign in command for sign in ("|", ";", "$(", "\n")):
        return False  # Nothing hides its exit status. This spares parsing most commands.
    lines = _printed(command, output)
    signers = {*_SHELL_NAMES, *re.findall(r"[\w.-]+", command)}
    errors = [each for each in lines if error_lines.is_labelled(each) or _signed(each)[0] in signers]
    named = [word for each in (*lines[:1], *lines[-1:]) for word in _named_in(each) if word in command]
    has_verdict = bool(lines and _VERDICT.search(lines[-1]))
    if not (errors or named or has_verdict) or not (script := parse(command)).masks_status:
        return False
    if _complains(script, command, lines):
        return True
    if any(_signed(each)[0] in script.programs and error_lines.names_a_cause(each, command) for each in errors):
        return True
    if not script.only_works:
        return not script.shows_files and any(each.startswith("fatal: ") for each in errors)
    if has_verdict or any(map(error_lines.is_at_a_place, errors)):
        return True
    # A shell speaks only when something fails, in whatever language.
    is_logged = any(error_lines.is_labelled(each) or _signed(each)[0] in _SHELL_NAMES for each in errors)
    return is_logged and not _TEST_OUTPUT.search("\n".join(lines))


def complains(command: str, output: str) -> bool:
    """Return whether the output has a complaint about one of the command's own words."""
    return _complains(parse(command), command, _printed(command, output))


def _printed(command: str, output: str) -> list[str]:
    return [each[: error_lines.LINE_CHARS] for each in error_lines.lines_of(output) if each.strip() not in command]


def _complains(script: Script, command: str, lines: list[str]) -> bool:
    if any(_is_signed_complaint(each, command, script) for each in lines):
        return True
    return any(_turns_down_a_word(each, step) for each in (*lines[:1], *lines[-1:]) for step in script.steps)


def _signed(line: str) -> tuple[str, str]:
    """Return the name with which a program has signed this line, and what it says, or two empty strings."""
    found = error_lines.SIGNED.match(line) if ": " in line else None
    return (found[1], found[2]) if found and not _NOTICE.search(line) else ("", "")


def _is_signed_complaint(line: str, command: str, script: Script) -> bool:
    """Return whether a shell speaks of one of the command's words, or one of its programs of an argument."""
    speaker, said = _signed(line)
    if speaker in _SHELL_NAMES:
        subjects = (*said.split(": "), *(each for each in said.split() if not each.isalpha()))
        return any(len(word) > 1 and word in command for each in subjects if (word := each.strip(" :`'\"")))
    steps = [each for each in script.steps if speaker and _is_run_by(speaker, each)]
    # A program that only looks names a file when it cannot read it. Another may be reporting that all is well with it.
    is_error = error_lines.names_a_cause(said, command)
    files = (word for each in steps if is_error or (each.only_looks and not each.head[1:]) for word in each.operands)
    return _has_subject(said, (*files, *(flag for each in steps for flag in _flags(each))))


def _is_run_by(speaker: str, step: Step) -> bool:
    """Return whether the step runs this program, itself or through another, and asks it for no report of progress."""
    if not step.only_looks and (step.has("-v") or step.has("--verbose")):
        return False
    return speaker == posixpath.basename(step.program) or (speaker in step.words and not step.shows_text)


def _turns_down_a_word(line: str, step: Step) -> bool:
    """Return whether an output's first or last line is about one of the step's flags or subcommands.

    A program that works may quote those too, as a task runner does, so a line that sounds like no error is held back.
    """
    if not any(each in step.head[1:] or (each[0] == "-" and step.has(each)) for each in _named_in(line)):
        return False
    is_error = error_lines.names_a_cause(line, step.line) or (error_lines.is_labelled(line) and not step.shows_text)
    return is_error and error_lines.weight(line) >= 0.5


def _named_in(line: str) -> list[str]:
    return [quoted or flag for quoted, flag in _NAMED.findall(line)]


def _flags(step: Step) -> Iterable[str]:
    return (each for option in step.options for each in (option, *option[1:] * (option[1:2] != "-")))


def _has_subject(said: str, words: Iterable[str]) -> bool:
    return any(re.search(_SUBJECT.format(re.escape(each)), said) for each in words if each in said)

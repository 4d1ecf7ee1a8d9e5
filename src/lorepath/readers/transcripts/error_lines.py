"""The lines of a command's output that tell of an error: whether there is one, and which lines say what it is."""

import re
from collections.abc import Iterator

from lorepath.readers.transcripts.shell import Script, read_script

_LINE_CHARS = 240
# Errors come at the start or the end. This many characters of each are looked at.
_END_CHARS = 16_000

_MISUSE = r"(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected) (?:\w+ )?(?:option|flag|argument|\w*command|primary)"
_CAUSE = (
    r"no such file|not found|no matches found|is a directory|not a directory|permission denied|not permitted"
    rf"|{_MISUSE}|(?:syntax|parse|exec format) error|bad substitution|unmatched|could not|cannot|can't|unable to"
)
_NAMES_CAUSE = re.compile(_CAUSE, re.IGNORECASE)
# `program: complaint`, as Unix tools and shells write it.
_COMPLAINT = re.compile(r"(?:\S*/)?([A-Za-z(][\w.()-]*):(?:\w+:)?(?:\d+:| line \d+:)? (?!warning)(.+)")
_REFUSED_OPTION = re.compile(rf"(?:error: )?{_MISUSE}\W+?(--?\w[\w-]*)", re.IGNORECASE)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "(eval)"})
# What a program says when it gives up.
_GAVE_UP = re.compile(
    r"fatal(?: error)?: |panic: |npm (?:ERR!|error) |\W{0,3}(?:ERR_PNPM_|ELIFECYCLE)|g?make(?:\[\d+\])?: \*\*\* "
    r"|error: (?:script .* exited|could not compile|failed to |pathspec )|error\[E\d+\]|CONFLICT \(|GraphQL: "
    rf"|(?i:(?:error: )?{_MISUSE})"
    r"|(?:Build FAILED|BUILD FAILED|BUILD FAILURE)\b|Found [1-9]\d* errors?\b|fork/exec "
    r"|[^\s:]+(?:\(\d+,\d+\)|:\d+(?::\d+)?)?(?: ?:| -) (?:fatal )?error(?: [A-Z]+\d+)?: |[\w./-]+\.go:\d+:\d+: "
)
# What a failing program says, but also one that logs an error and goes on, as code under test does.
_LOGGED = re.compile(r"(?:error|ERROR|[\w.]*(?:Error|Exception))(?: \[\w+\])?: |Traceback \(most recent call last\)")
_TEST_OUTPUT = re.compile(
    r"\d (?:pass|fail)(?:ed|ing)?\b|^\s*(?:\(pass\)|✓|--- PASS|PASS|ok\s)|\.(?:test|spec)\.\w+:$", re.M
)
_FAILED_TEST = re.compile(r"\s*(?:--- FAIL|FAIL(?:ED)?\b|\(fail\)|[×✗✖] |E {3})")
_MENTIONS = re.compile(rf"\b(?:errors?|failed|{_CAUSE})\b", re.IGNORECASE)


def shows_failure(command: str, output: str) -> bool:
    """Whether a command that exited with 0 failed all the same. One that only shows an error's text did not."""
    if not any(sign in command for sign in ("|", ";", "$(", "\n")):  # Nothing in it could mask a status.
        return False
    lines = [line[:_LINE_CHARS] for line in _lines(output)]
    suspects = [line for line in lines if _GAVE_UP.match(line) or _LOGGED.match(line) or _complaint(line)]
    if not suspects or not (script := read_script(command)).masks_status:
        return False
    if any(_is_own_complaint(line, command, script) for line in suspects):
        return True
    if not script.only_works:
        return False
    trusts_logs = _TEST_OUTPUT.search("\n".join(lines)) is None
    return any(_GAVE_UP.match(line) or (trusts_logs and _LOGGED.match(line)) for line in suspects)


def telling_lines(output: str, limit: int) -> str:
    """The lines that say most about an error and fit the limit, in their order."""
    lines = [_shortened(line) for line in _lines(output)]
    kept: dict[str, int] = {}
    for place in _most_telling(lines):
        line = lines[place].strip()
        if line not in kept and len(line) < limit:
            kept[line] = place
            limit -= len(line) + 1
    return "\n".join(sorted(kept, key=kept.__getitem__))


def _most_telling(lines: list[str]) -> Iterator[int]:
    """Places of lines: a few of each kind, the surest kind first, and then the output's start and end."""
    for tells in (_complaint, _GAVE_UP.match, _FAILED_TEST.match, _LOGGED.match, _MENTIONS.search):
        places = [place for place, line in enumerate(lines) if tells(line)]
        for place in (*places[:1], *places[-1:], *places[1:3]):
            yield place
            if lines[place].endswith(":") and place + 1 < len(lines):
                yield place + 1
    yield from (*range(len(lines))[:3], *range(len(lines))[-2:])


def _lines(output: str) -> list[str]:
    if len(output) > 2 * _END_CHARS:
        output = output[:_END_CHARS] + "\n" + output[-_END_CHARS:].partition("\n")[2]
    return [line.rstrip() for line in output.splitlines() if line.strip()]


def _shortened(line: str) -> str:
    """A long line's start, and the words around a cause that it names further on."""
    if len(line) <= _LINE_CHARS:
        return line
    half = _LINE_CHARS // 2
    cause = _NAMES_CAUSE.search(line, half) or _MENTIONS.search(line, half)
    end = max(min(cause.end() + half // 3, len(line)), _LINE_CHARS) if cause else _LINE_CHARS
    return line[:end] if end == _LINE_CHARS else f"{line[:half]} … {line[end - half : end]}"


def _complaint(line: str) -> re.Match[str] | None:
    found = _COMPLAINT.match(line) if ": " in line else None
    return found if found and _NAMES_CAUSE.search(found[2]) and not _LOGGED.match(line) else None


def _is_own_complaint(line: str, command: str, script: Script) -> bool:
    """Whether it comes from one of the command's programs, or from the shell about one of the command's words."""
    if (cause := _NAMES_CAUSE.search(line)) and cause[0] in command:
        return False  # It searches for these words, or prints them.
    if option := _REFUSED_OPTION.match(line):
        return option[1] in command
    if line.startswith(("fatal: ", "CONFLICT (", "GraphQL: ")):
        return not script.programs.isdisjoint({"git", "gh"}) and (script.only_works or not script.shows_files)
    if not (found := _complaint(line)):
        return False
    if found[1] not in _SHELLS:
        return found[1] in script.programs
    subjects = _NAMES_CAUSE.sub("", found[2]).replace("command", "").replace("or directory", "").split()
    return any(word in command for each in subjects if len(word := each.strip(":`'\"")) > 1)

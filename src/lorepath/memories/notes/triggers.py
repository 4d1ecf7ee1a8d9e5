"""A trigger is the form of call that a lesson is about. These functions match calls against one."""

import re
from collections.abc import Iterable, Sequence

from lorepath.core.model.lessons import Trigger
from lorepath.core.shell import Step, is_inside
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call

UNQUOTED, PATH, FOLDER, DOUBLED = "unquoted ", "path ", "folder ", "doubled "
"""These begin the traits of a step that are none of its words."""

_NO_PATTERN = re.compile(r""""[^"]*"|'[^']*'|\\.|\$\?|\$\{[^}]*}|\$\(.*|^\[+$""")
_PLAIN = re.compile(r"[\w@:./-]{1,80}")
_LETTERS = re.compile(r"-[A-Za-z]{2,4}")
_NO_PROGRAM = re.compile(r"command not found|: not found$|is not recognized as")
_MOST_OPERANDS = 20


def traits_of(step: Step) -> frozenset[str]:
    """Return all that a trigger can ask of a step besides its program."""
    operands = [each for each in step.operands[:_MOST_OPERANDS] if _PLAIN.fullmatch(each) and not each.isdigit()]
    found = {*step.head[1:], *step.options, *step.package, *(each for each in operands if "/" not in each)}
    found.update(f"-{letter}" for each in step.options if _LETTERS.fullmatch(each) for letter in each[1:])
    for parts in (step.path_of(each).split("/") for each in operands if "/" in each):
        found.update(PATH + "/".join(parts[: end + 1]) for end in range(len(parts)) if is_inside("/".join(parts)))
    found.update(UNQUOTED + each for each in unquoted_words(step))
    return frozenset({*found, FOLDER + step.folder, *([DOUBLED] if doubled_path(step) else [])})


def trigger_of(program: str, traits: Sequence[str], without: Iterable[str] = ()) -> Trigger:
    """Return the trigger that asks for these traits, of which one at most is of each sort that is no word."""
    words = tuple(each for each in traits if " " not in each)
    sorts = {f"{sort} ": value for sort, space, value in (each.partition(" ") for each in traits) if space}
    unquoted, path, folder = (sorts.get(each, "") for each in (UNQUOTED, PATH, FOLDER))
    return Trigger(program, words, tuple(without), unquoted, path, folder=folder, doubles_folder=DOUBLED in sorts)


def asked_by(trigger: Trigger) -> set[str]:
    """Return the traits that a trigger asks for."""
    sorts = {UNQUOTED: trigger.unquoted, PATH: trigger.path.rstrip("/"), FOLDER: trigger.folder}
    return {*trigger.words, *(sort + each for sort, each in sorts.items() if each), *[DOUBLED] * trigger.doubles_folder}


def fits(trigger: Trigger, step: Step) -> bool:
    if trigger.program and trigger.program != step.program and trigger.program not in step.words[: step.start]:
        return False
    traits = traits_of(step)
    return traits >= asked_by(trigger) and traits.isdisjoint(trigger.without)


def fitting(trigger: Trigger, call: Call) -> Step | None:
    """Return the call's first step that fits the trigger. Most calls are ruled out before they are parsed."""
    return next((each for each in call.steps if fits(trigger, each)), None) if trigger.program in call.text else None


def blamed_word(step: Step, line: str) -> tuple[str, str]:
    """Return the sort of word, and the word, of the step that a line of its error repeats, or two empty strings."""
    said = set(re.findall(r"[\w@*=][\w@*=:./-]*(?<![:.])|--?\w[\w=*.-]*(?<!\.)", line))
    # Some programs name a flag without its dash, and a shell names `===` without its first sign.
    said.update(f"-{each}" for each in re.findall(r" -- '?(\w)\b", line))
    said.update(f"={each}" for each in list(said) if each[0] == "=")
    if line.startswith(("$ ", "> ")) or (len(step.words) > 1 and step.line in line):
        return "", ""  # It only echoes the command.
    for pattern, word in unquoted_words(step).items():
        if (word[1:] if pattern == "=" else word.removeprefix("//")) in line and not step.is_tool:
            return "quoting", UNQUOTED + pattern
    if (doubled := doubled_path(step)) and doubled in line:
        return "folder", DOUBLED
    if flags := sorted(each for each in said if each[0] == "-" and step.has(each)):
        return "option", flags[0]
    names = [each for each in (*step.head[1:], *step.operands[: step.is_tool]) if each in said]
    if names and (error_lines.says_missing(line) or re.search(rf"['\"`]{re.escape(names[-1])}['\"`]", line)):
        return "name", names[-1]
    for word in (*step.words[: step.start], step.program):
        if (
            word in said
            and (not line.startswith(word) or line == f"{word}: command not found")
            and _NO_PROGRAM.search(line)
        ):
            return "program", word
    paths = (each.removeprefix(PATH) for each in traits_of(step) if each.startswith(PATH))
    named = [each for each in paths if each in said or any(word.endswith(f"/{each}") for word in said)]
    return ("path", PATH + max(named, key=len)) if named else ("", "")


def steps_in(form: str, folder: str = "") -> list[Step]:
    """Return the steps of a lesson's failing or working form, which is plain enough to need no parser."""
    return [Step(tuple(each.split()), folder or ".") for each in form.split(" && ") if each.strip()]


def unquoted_words(step: Step) -> dict[str, str]:
    """Return the words that a shell would expand, each under what it would expand: `--include=*`, `*`, `[` or `=`."""
    found = {}
    for written, word in zip(step.written[1:], step.words[1:], strict=True) if not step.is_tool else ():
        bare = _NO_PATTERN.sub("", written)
        if bare.startswith("=") and bare not in ("=", "=="):
            found["="] = word
        elif mark := next((each for each in "*?[" if each in bare), ""):
            is_value = mark == "*" and re.match(r"-[\w-]+=", bare)
            found[f"{bare.partition('=')[0]}=*" if is_value else mark] = word
    return found


def doubled_path(step: Step) -> str | None:
    """Return an operand that repeats the step's folder, such as `cli/package.json` for a step in `cli`."""
    if step.folder == "." or step.is_tool:
        return None
    paths = (each for each in step.operands if "/" in each or step.program == "cd")
    return next((each for each in paths if f"{each.removeprefix('./')}/".startswith(f"{step.folder}/")), None)

"""A constant is a value that a command needs here and that an agent would not guess, such as a host or a variable."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from lorepath.core.shell import Step
from lorepath.core.text import error_lines
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.switches import switches_of, variables_of

VARIABLE, HOST, PLACE, CORRECTED = "variable", "host", "place", "corrected"

MAY_HOLD_ONE = re.compile(r"[A-Z]=|://|\w@\w")
"""A command without these signs has no variable or host, and need not be parsed to find one."""

_HOST = re.compile(
    r"^(?:\S+=)?(?:[\w+]+://(?:[^\s/@]*@)?(?=\S*$)|(?=\w+@[\w.-]+(?::\S*)?$))((?:\w+@)?[\w-]+[.:][\w.-]*\w)"
)
_VERSION = re.compile(r"@v?\d+(?:\.\d+){0,2}$")
_TOKEN = re.compile(r"[\w-]+(?:[.:@][\w-]+)*")
_SHORTEST_TOKEN, _MOST_TOKENS = 3, 60


class Constant(NamedTuple):
    """A variable's name, a host, a flag's value that is a place, or a word that took the place of a wrong guess."""

    sort: str
    word: str

    def is_in(self, step: Step, call: Call) -> bool:
        """Return whether this step of the call has the constant."""
        if self.word not in call.command:
            return False
        if self.sort == VARIABLE:
            return self.word in variables_of(step, call)
        return any(map(self.is_part_of, step.words))

    def is_part_of(self, text: str) -> bool:
        return re.search(rf"(?<![\w-]){re.escape(self.word)}(?![\w-])", text) is not None


def constants_in(step: Step, call: Call) -> Iterator[Constant]:
    """Yield the variables that give the step a value, and the hosts that it names."""
    variables = variables_of(step, call)
    yield from (Constant(VARIABLE, name) for name, each in variables.items() if each.supplies)
    for word in step.words[step.start + 1 :]:
        if (host := _HOST.match(word)) and not _VERSION.search(host[1]):
            yield Constant(HOST, host[1])


def constants_after(old: Step, failed: Call, step: Step, call: Call) -> Iterator[Constant]:
    """Yield what a step that worked has in place of what the same command could not find just before."""
    if not error_lines.says_not_found(failed.error):
        return
    added = switches_of(step, call) - switches_of(old, failed)
    yield from (Constant(PLACE, each.value) for each in sorted(added) if each.is_flag and each.is_place)
    before, after = _tokens(old), _tokens(step)
    for change, start, _, other, _ in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        is_renamed = change == "replace" and _is_name(before[start]) and _is_name(after[other])
        if is_renamed and Constant(CORRECTED, before[start]).is_part_of(failed.error) and after[other] not in before:
            yield Constant(CORRECTED, after[other])


def _tokens(step: Step) -> Sequence[str]:
    return _TOKEN.findall(step.line)[:_MOST_TOKENS]


def _is_name(token: str) -> bool:
    return len(token) >= _SHORTEST_TOKEN and token[0] != "-" and not token.isdigit()

"""A command's switches are its flags and variables. Some supply a value, and others turn something off."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from lorepath.core.shell import Step
from lorepath.memories.notes.calls import Call

_SETTERS = frozenset({"export", "unset", "set", "setenv", "alias", "ulimit", "config", "touch", "chown"})
_SHORT_FLAGS = re.compile(r"-[A-Za-z]{2,4}")
_OFF = r"0|false|no|off|none|never|null|nil|disabled?|/dev/null"
_IS_OFF = re.compile(_OFF, re.IGNORECASE)
# A truth value, a limit or another flag says how to behave, and supplies nothing.
_IS_MODE = re.compile(rf"{_OFF}|true|y|yes|on|always|all|\d{{0,3}}|-.*|(?:.*=)(?:{_OFF})", re.IGNORECASE | re.DOTALL)
_NEGATED = re.compile(r"(?:^|[-_])(?:no|without)[-_]", re.IGNORECASE)
_PLACE = re.compile(r"[^\s=]*(?:/|\w[.:]\w)\S*|localhost")
_HOST = re.compile(r"\w+://\w.*|\d+(?:\.\d+){3}(?::\d+)?|[\w.-]+:\d+")
_NAMES_PLACE = re.compile(r"(?:path|home|dir|root|url|uri|host|port)$", re.IGNORECASE)


class Switch(NamedTuple):
    """A flag, a variable or a wrapper, with the value that it was given."""

    name: str
    value: str = ""

    @property
    def is_flag(self) -> bool:
        return self.name[:1] == "-"

    @property
    def supplies(self) -> bool:
        """Whether it gives the program something to work with, such as a name, a region or a path."""
        return not (_IS_MODE.fullmatch(self.value) or _NEGATED.search(self.name))

    @property
    def is_place(self) -> bool:
        """Whether it says where something is."""
        return self.supplies and bool(_PLACE.fullmatch(self.value) or _NAMES_PLACE.search(self.name))

    @property
    def is_host(self) -> bool:
        """Whether it says on which machine a service is."""
        return self.supplies and bool(_HOST.fullmatch(self.value) or self.name.lower().endswith("host"))

    @property
    def turns_off(self) -> bool:
        return bool(_NEGATED.search(self.name) or _IS_OFF.fullmatch(self.value.rpartition("=")[2]))


def switches_of(step: Step, call: Call) -> set[Switch]:
    """Return the step's switches, and the variables that its call set before it. A flag's value is the next operand."""
    found = {
        Switch(flag, word)
        for flag, word in pairwise(step.words)
        if flag in step.options and flag[0] == "-" and word in step.operands
    }
    settings = (each for each in takewhile(lambda each: each is not step, call.steps) if is_setting(each))
    found.update(switch for each in (*settings, step) for switch in assignments(each))
    return found | set(map(Switch, step.options - {each.name for each in found}))


def variables_of(step: Step, call: Call) -> dict[str, Switch]:
    """Return the variables that stand before the step's program or that its call exported before it, by name."""
    exported = (switch for each in _exports(step, call) for switch in assignments(each))
    own = (each for each in assignments(step) if each.name in step.options and not each.is_flag)
    return {each.name: each for each in (*exported, *own)}


def exports_before(step: Step, call: Call, names: Collection[str]) -> str:
    """Return the command that exported these variables for the step, to stand before it, or an empty string."""
    words = [word for each in _exports(step, call) for word in each.written if word.partition("=")[0] in names]
    return f"export {' '.join(words)} && " if words else ""


def _exports(step: Step, call: Call) -> Iterator[Step]:
    return (each for each in takewhile(lambda each: each is not step, call.steps) if each.program == "export")


def assignments(step: Step) -> Iterator[Switch]:
    """Yield each of the step's words that has the form `name=value`."""
    for name, equals, value in (each.partition("=") for each in step.words):
        if name and equals and " " not in name:
            yield Switch(name, value)


def spellings(switch: Switch) -> set[str]:
    """Return the ways to know a switch again: by its name, with its value, and by each letter of `-nm`."""
    is_bundle = _SHORT_FLAGS.fullmatch(switch.name) and switch.value not in ("true", "false")  # Unlike `-exec=true`.
    letters = (f"-{each}" for each in switch.name[1:]) if is_bundle else ()
    return {switch.name, *letters, *([f"{switch.name}={switch.value}"] if switch.value else ())}


def is_setting(step: Step) -> bool:
    """Return whether the step sets a variable or changes a configuration."""
    return "=" in step.program or not _SETTERS.isdisjoint(step.head[:3])

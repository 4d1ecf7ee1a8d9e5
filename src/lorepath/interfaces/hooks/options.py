"""The options of `lorepath hook`. They are read without a library, and never make it exit with an error."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

VARIABLES = {"store": "LOREPATH_STORE", "project": "LOREPATH_PROJECT", "blueprint": "LOREPATH_BLUEPRINT"}
"""The options that choose the memory, each with the environment variable that stands in for it."""
KNOWN = ("host", "via", *VARIABLES)


def options_in(arguments: Sequence[str], variables: Mapping[str, str]) -> dict[str, str]:
    """Parse `--name value` and `--name=value`, over the variables. Any other word becomes a name without a value."""
    options = {name: variables[each] for name, each in VARIABLES.items() if variables.get(each)}
    words = (each for each in arguments if each != "--json")
    for word in words:
        name, equals, value = word.removeprefix("--").partition("=")
        options[name] = next(words, "") if name in KNOWN and not equals else value
    return options


def seen_from(folder: str, path: str | None) -> str | None:
    """Return a path as seen from a folder. A database's address, or a path that starts with `~`, stays as it is."""
    return os.path.join(folder, path) if path and "://" not in path and not path.startswith("~") else path

"""This module reads CODEOWNERS files in GitHub's and GitLab's syntax.

Entries keep the file's order, because the last that matches a path wins. One without owners leaves its
paths unowned.
"""

import re

from lorepath.core.model.records import Ownership

_PLACES = frozenset({"CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", "docs/CODEOWNERS"})
# GitLab's `^[Name][approvals] @default-owners`. The last part tells it from a pattern such as `[Dd]ocs/`.
_SECTION = re.compile(r"\^?\[[^\]]++\](?:\[\s*+\d*+\s*+\])?+(?=\s|$)")
_PATTERN = re.compile(r"(?:\\.|\S)++")
_OWNER = re.compile(r"@@?[\w./-]+|[^@\s]+@[^@\s]+")


def is_codeowners(path: str) -> bool:
    return path in _PLACES


def read_codeowners(text: str) -> list[Ownership]:
    """Return the entries, with their patterns as written. GitLab's `!pattern` gives an entry without owners."""
    entries = []
    defaults: tuple[str, ...] = ()
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if section := _SECTION.match(line):
            defaults = _owners(line[section.end() :])
        elif (pattern := _PATTERN.match(line)) and not line.startswith("#"):
            owners = () if line.startswith("!") else _owners(line[pattern.end() :]) or defaults
            entries.append(Ownership(pattern=pattern[0].removeprefix("!"), owners=owners, line=number))
    return entries


def _owners(text: str) -> tuple[str, ...]:
    words = text.partition("#")[0].replace(",", " ").split()
    return tuple(dict.fromkeys(word for word in words if _OWNER.fullmatch(word)))

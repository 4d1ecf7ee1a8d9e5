"""This module knows the paths not to read: those in `.lorepathignore`, and those given to `ingest --exclude`."""

from collections.abc import Sequence
from pathlib import Path

from lorepath.core.errors import InputError, ReadError
from lorepath.core.text.globs import is_usable
from lorepath.readers import checkout_files
from lorepath.store import catalog
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity

IGNORE_FILE = ".lorepathignore"
EXCLUDE = "exclude:"
"""The prefix of a remembered pattern among a project's aliases."""


class Exclusions:
    """The paths that are not to be read. Ask with `in`, from the project's root."""

    def __init__(self, root: Path, patterns: Sequence[str]) -> None:
        self.problems: list[tuple[int | None, str]] = []
        """What is wrong with the ignore file, by line."""
        # The user's patterns are judged apart, so that a repository's `!` cannot take one back.
        self.patterns = [each for each in (self._written(root), list(patterns)) if each]
        self._specs = []
        if self.patterns:
            from pathspec import GitIgnoreSpec

            self._specs = [GitIgnoreSpec.from_lines(each) for each in self.patterns]

    def __contains__(self, path: str) -> bool:
        return any(spec.match_file(path) for spec in self._specs)

    def _written(self, root: Path) -> list[str]:
        if not checkout_files.exists(root, IGNORE_FILE):
            return []
        try:
            if (root / IGNORE_FILE).is_symlink():
                raise ReadError("it is a link, and is not followed")
            text = checkout_files.text_of(root.resolve(), IGNORE_FILE)
            lines = ["" if line.startswith("#") else line for line in text.splitlines()]
        except ReadError as error:
            self.problems.append((None, str(error)))
            return []
        self.problems += [
            (at, "it is malformed, or has too many wildcards")
            for at, line in enumerate(lines, 1)
            if not is_usable(line)
        ]
        return list(filter(is_usable, lines))


def remembered_patterns(caller: Caller) -> list[str]:
    aliases = caller.store.ask(catalog.aliases, caller.here.family)
    patterns = identity.values(list(caller.client.own(aliases)), EXCLUDE)
    # Aliases keep no order, so exceptions come last, where they count.
    return sorted(patterns, key=lambda pattern: pattern.startswith("!"))


def checked(pattern: str) -> str:
    if not (pattern.lstrip("!").strip() and pattern.isprintable() and is_usable(pattern)) or pattern[0] == "#":
        raise InputError(f"{pattern!r} cannot be excluded. Write it as a line of .gitignore, such as 'docs/old/'.")
    return pattern.removeprefix(".") if pattern.startswith("./") else pattern

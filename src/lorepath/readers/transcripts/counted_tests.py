"""The test runs whose results count towards the keys of events. This rule is part of the stored format.

A command that succeeds leaves an event only if it ran tests, and Codex's events are keyed by their count. If the keys
followed the shell parser, each improvement of it would shift them, and citations and tombstones with them. The two
differ already: `nohup pytest` is a test run only to the parser. Nor can a migration give events new keys, since a
tombstone holds only a hash of the old one. So this pattern must never change, even where it is wrong.
"""

import re

_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+).*?(?:\n\1\b|\Z)""", re.DOTALL)
_TEST_RUN = re.compile(
    r"""(?:^|[;&|(\n])[ \t]*(?:\w+=\S*[ \t]+){0,8}
    (?:(?:time|timeout[ ]\S+|npx|bunx|(?:uv|poetry|pipenv|pdm|hatch)[ ]run(?:[ ]--?\S+){0,6}
        |(?:bundle|pnpm)[ ]exec|\S*python[\d.]*[ ]-m)[ ]+){0,3}
    (?:[\w.~-]*/){0,12}
    (?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright[ ]test|node[ ]--test
      |(?:go|cargo|swift|dotnet|deno|mix|zig[ ]build|mvnw?|gradlew?|rake|bazel)[ ](?:test|nextest)
      |(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?test|(?:make|just)[ ](?:test|check))\b(?![./=])""",
    re.VERBOSE,
)
_TEST_WORDS = ("test", "tox", "nox", "jest", "mocha", "rspec", "phpunit", "check")
_ONLY_LISTS = re.compile(r" --(?:collect-only|co|markers|fixtures|help|version|list|listTests|no-run)(?![\w-])")


def is_counted(command: str) -> bool:
    """Return whether this command's result takes a key even when the command succeeds."""
    if not any(word in command for word in _TEST_WORDS):
        return False
    command = _HERE_DOCUMENT.sub("", command)
    return _TEST_RUN.search(command) is not None and _ONLY_LISTS.search(command) is None

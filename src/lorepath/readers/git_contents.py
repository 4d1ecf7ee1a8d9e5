"""The contents of commits: the lines that they removed and added, and a file's text in each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.readers import git
from lorepath.readers.git_program import output

_PATCH = ("-U0", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--format=%x01%H %s")
_MOST_COMMITS = 50


class Patch(NamedTuple):
    """The lines that one commit took from and added to each file."""

    subject: str
    removed: dict[str, list[str]]
    added: dict[str, list[str]]


def patches(root: Path, commits: Collection[str], paths: Collection[str] = ()) -> dict[str, Patch]:
    """Return the patch of each commit whose contents this clone has."""
    found: dict[str, Patch] = {}
    with suppress(ReadError):
        named = ("--no-walk=unsorted", "--ignore-missing", *commits, "--", *sorted(paths))
        lines: Iterator[str] = (
            output(root, "log", "-p", "-M", *_PATCH, *named, separator=b"\n") if commits else iter(())
        )
        patch, file, in_hunk = Patch("", {}, {}), "", False
        for line in lines:
            if line.startswith("\1"):
                commit, _, subject = line[1:].partition(" ")
                patch = found[commit] = Patch(subject, defaultdict(list), defaultdict(list))
            elif line.startswith(("diff --git ", "@@")):
                in_hunk = line[0] == "@"
            elif not in_hunk and line.startswith(("--- a/", "+++ b/")):
                file = line[len("+++ b/") :].rstrip("\t")
            elif in_hunk and line[:1] in ("+", "-"):
                (patch.added if line[0] == "+" else patch.removed)[file].append(line[1:])
    return found


def committed_texts(root: Path, path: str) -> Iterator[str]:
    """Yield a file's text in each of the last commits that changed it, the newest first."""
    for commit in git.latest_changing(root, path, _MOST_COMMITS):
        with suppress(ReadError):  # The commit that removed it has none.
            yield git.text_at(root, commit, path)

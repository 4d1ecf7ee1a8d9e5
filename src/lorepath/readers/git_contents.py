"""The contents of commits: the lines that they removed and added, and a file's text in each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.readers import git
from lorepath.readers.git_log import present_objects
from lorepath.readers.git_program import GitError, output

_PATCH = ("-U0", "--format=%x01%H %s")
_NAMED = ("--no-walk=unsorted", "--ignore-missing", "--stdin")
_MOST_COMMITS = 50
# A clone that lacks the contents of more files than this has no history of contents to speak of.
_MOST_LACKING = 200


class Patch(NamedTuple):
    """The lines that one commit took from and added to each file, and the files that it renamed or deleted."""

    subject: str
    removed: dict[str, list[str]]
    added: dict[str, list[str]]
    renamed: dict[str, str]
    """The old path of each new one."""
    deleted: list[str]


def patches(root: Path, commits: Collection[str], paths: Collection[str] = ()) -> dict[str, Patch]:
    """Return the patch of each commit whose contents this clone has."""
    return dict(each_patch(root, list(commits), paths))


def each_patch(root: Path, commits: Sequence[str], paths: Collection[str] = ()) -> Iterator[tuple[str, Patch]]:
    """Yield each commit with its patch, in order. Files whose contents this clone lacks are left out."""
    wanted, done = [f":(literal){each}" for each in sorted(paths)], set[str]()
    with suppress(ReadError):
        try:
            for commit, patch in _patches(root, commits, wanted):
                done.add(commit)
                yield commit, patch
        except GitError:
            rest = [each for each in commits if each not in done]
            if 0 < len(lacking := _lacking(root, rest)) <= _MOST_LACKING:
                yield from _patches(root, rest, [*wanted, *(f":(exclude,literal){each}" for each in lacking)])


def _patches(root: Path, commits: Sequence[str], pathspecs: Sequence[str]) -> Iterator[tuple[str, Patch]]:
    if not commits:
        return
    command, given = ("--no-literal-pathspecs", "log", "-p", "-M", *_PATCH, *_NAMED), (*commits, "--", *pathspecs)
    commit, patch, file, in_hunk = "", Patch("", {}, {}, {}, []), "", False
    for line in output(root, *command, given=given, separator=b"\n"):
        if in_hunk and line[:1] in ("+", "-"):
            (patch.added if line[0] == "+" else patch.removed)[file].append(line[1:])
        elif line.startswith("\1"):
            if commit:
                yield commit, patch
            commit, _, subject = line[1:].partition(" ")
            patch = Patch(subject, defaultdict(list), defaultdict(list), {}, [])
        elif line.startswith(("diff --git ", "@@")):
            in_hunk = line[0] == "@"
        elif line.startswith(("--- a/", "+++ b/")):
            file = line[len("+++ b/") :].rstrip("\t")
        elif line.startswith("rename from "):
            file = line.removeprefix("rename from ")
        elif line.startswith("rename to "):
            patch.renamed[line.removeprefix("rename to ")] = file
        elif line == "+++ /dev/null":
            patch.deleted.append(file)
    if commit:
        yield commit, patch


def _lacking(root: Path, commits: Sequence[str]) -> set[str]:
    """Return the files that these commits changed, of which this clone lacks a version."""
    fields = output(root, "log", "-z", "--raw", "--no-abbrev", "--no-renames", "--format=", *_NAMED, given=commits)
    # An entry is ":mode mode object object status", and then its path. A submodule's object is in no clone.
    entries = [(summary.split(), path) for summary, path in zip(fields, fields, strict=False)]
    objects = [(each, path) for parts, path in entries if "160000" not in parts[1] for each in parts[2:4]]
    present = present_objects(root, {each for each, _ in objects})
    return {path for each, path in objects if each.strip("0") and each not in present}


def latest_commits(root: Path, count: int, paths: Collection[str] = ()) -> list[str]:
    """Return the last commits of the checkout that changed anything, or one of these files, parents first."""
    options = ("--no-merges", "--topo-order", "--reverse", "--full-history", f"-n{count}", "--stdin")
    with suppress(ReadError):
        return list(output(root, "rev-list", *options, given=("HEAD", "--", *sorted(paths)), separator=b"\n"))
    return []


def committed_texts(root: Path, path: str) -> Iterator[str]:
    """Yield a file's text in each of the last commits that changed it, the newest first."""
    for commit in git.latest_changing(root, path, _MOST_COMMITS):
        with suppress(ReadError):  # The commit that removed it has none.
            yield git.text_at(root, commit, path)

"""What Lorepath asks of a git repository."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.readers.git_changes import read_change
from lorepath.readers.git_log import commits as commits
from lorepath.readers.git_log import parents_of
from lorepath.readers.git_program import GitError, output, output_or_none

VERSION = 3

_TIME_FIELD = re.compile(r"\x01\d*")
_NAMED_PATHS = 100
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+).*\nauthor (.*)\nauthor-mail <(.*)>$", re.MULTILINE)


class Author(NamedTuple):
    """The person who first committed something."""

    name: str
    email: str


NOBODY = Author("", "")


class Addition(NamedTuple):
    """The commit that added a file or a line."""

    hash: str
    author: Author


def refusal(root: Path) -> str | None:
    """Return why git will not read this repository at all, with the remedy where there is one."""
    try:
        list(output(root, "rev-parse", "--git-dir"))
    except ReadError as error:
        return str(error)
    return None


def commit_of(root: Path, revision: str = "HEAD") -> str | None:
    return output_or_none(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def root_commit(root: Path) -> str | None:
    """Return the repository's first commit, or None for a shallow clone, whose first is only where the copy stops."""
    first = output_or_none(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    with suppress(ReadError):
        return first if first and not parents_of(root, first) else None
    return None


def remote(root: Path) -> str | None:
    return next(iter(remotes(root)), None)


def remotes(root: Path, config: Path | None = None) -> list[str]:
    """Return the remotes' addresses, origin's first.

    A `config` file is read as plain data, which needs no trust in its owner.
    """
    source = ("--file", str(config)) if config else ("--local",)
    lines = (output_or_none(root, "config", *source, "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
    addresses = dict(line.split(" ", 1) for line in lines if " " in line)
    return [addresses[key] for key in sorted(addresses, key=lambda key: key != "remote.origin.url")]


def branch_traces(root: Path) -> str:
    """Return lines that name the present branches, and those that were merged or checked out before their deletion."""
    asked = (
        ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes"),
        ("log", "--merges", "--format=%s", "HEAD", "--"),
        ("log", "--walk-reflogs", "--grep-reflog=^checkout", "--grep-reflog=^merge", "--format=%gs", "HEAD", "--"),
    )
    return "\n".join(output_or_none(root, *arguments) or "" for arguments in asked)


def merge_base(root: Path, commit: str) -> str | None:
    return output_or_none(root, "merge-base", commit, "HEAD")


def text_at(root: Path, commit: str, path: str) -> str:
    """Return a file as it was committed. Raises `ReadError` if it was not there."""
    return "".join(output(root, "cat-file", "blob", f"{commit}:{path}"))


def had_file(root: Path, commit: str, path: str) -> bool:
    """Return whether a commit has the path, even if this clone lacks its contents."""
    return output_or_none(root, "ls-tree", "--name-only", commit, "--", path) is not None


def own_ignore_file(root: Path) -> Path:
    """Return the user's list of what to ignore in every repository."""
    if named := output_or_none(root, "config", "--path", "core.excludesFile"):
        return root / named
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")


def user_email(root: Path) -> str | None:
    return output_or_none(root, "config", "user.email")


def own_addresses(root: Path | None, configured: Collection[str]) -> set[str]:
    """Return the owner's addresses in lower case: the configured ones and `user.email`, and their `.mailmap` forms."""
    stated = [each for each in (*configured, user_email(root) if root else None) if each]
    contacts = output_or_none(root, "check-mailmap", *(f"<{each}>" for each in stated)) if root and stated else None
    mapped = (line.rpartition("<")[2].removesuffix(">") for line in (contacts or "").splitlines())
    return {each.lower() for each in (*stated, *mapped)}


def is_ignored(root: Path, path: str) -> bool:
    ignored = output_or_none(root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory", "--", path)
    return ignored is not None and f"{path}/".startswith(ignored) and ignored.endswith("/")


def files(root: Path, folder: str = ".") -> list[str]:
    """Return the tracked and untracked files that are not ignored."""
    return _listed(root, "--others", "--exclude-standard", "--", folder)


def has_text(root: Path, text: str) -> bool:
    """Return whether a tracked file has this text on one line."""
    return text.isprintable() and bool(output_or_none(root, "grep", "-lIF", "-e", text))


def tracked(root: Path) -> list[str]:
    return _listed(root)


def _listed(root: Path, *options: str) -> list[str]:
    # Git's order is nearly the wanted one, and a set would lose it.
    return sorted(dict.fromkeys(output(root, "ls-files", "-z", "--cached", *options)))


def uncommitted(root: Path) -> set[str]:
    status = output(root, "status", "-z", "--porcelain", "--no-renames", "-uall", "--ignore-submodules")
    return {entry[3:] for entry in status}


def last_changed(root: Path, paths: Collection[str]) -> dict[str, int]:
    """Return when each path was last committed. The log is read only as far back as needed, or as there are trees."""
    times: dict[str, int] = {}
    named = sorted(paths) if len(paths) <= _NAMED_PATHS else []
    time = 0
    options = ("-z", "--name-only", "--no-renames", "--format=%x00%x01%at")
    with suppress(GitError), closing(output(root, "log", *options, "HEAD", "--", *named)) as fields:
        for field in fields:
            if _TIME_FIELD.fullmatch(field):
                time = int(field[1:] or 0) * 1000
            elif (path := field.removeprefix("\n")) in paths:
                times.setdefault(path, time)
                if len(times) == len(paths):
                    break
    return times


def shallow_commits(root: Path) -> set[str]:
    """Return the commits at which a shallow clone stops. Each seems to add every file that was there before it."""
    with suppress(OSError):
        return set(
            (root / (output_or_none(root, "rev-parse", "--git-path", "shallow") or ".")).read_text("ascii").split()
        )
    return set()


def additions(root: Path, paths: Collection[str]) -> dict[str, Addition]:
    """Return the commit that added each of the paths that have been committed."""
    added, commit, cut = {}, Addition("", NOBODY), shallow_commits(root)
    folders = sorted({path.rpartition("/")[0] or path for path in paths})
    options = ("-z", "--name-only", "--no-renames", "--diff-filter=A", "--format=%x01%H%x00%aN%x00%aE")
    with suppress(GitError):
        for field in (fields := output(root, "log", *options, "HEAD", "--", *folders)):
            if field.startswith("\x01"):
                author = Author(next(fields), next(fields))
                commit = Addition(field[1:], NOBODY if field[1:] in cut else author)
            elif (path := field.removeprefix("\n")) in paths:
                added[path] = commit
    return added


def line_additions(root: Path, path: str, lines: Iterable[int]) -> dict[int, Addition | None]:
    """Return the commit that added each of these lines of a file, or None for one that is not committed."""
    options = ("--line-porcelain", "-w", *(f"-L{at},{at}" for at in lines))
    cut = shallow_commits(root)
    return {
        int(line): Addition(commit, NOBODY if commit in cut else Author(name, email)) if commit.strip("0") else None
        for commit, line, name, email in _BLAMED.findall(output_or_none(root, "blame", *options, "--", path) or "")
    }


def latest_changing(root: Path, path: str, count: int) -> list[str]:
    """Return the hashes of the last commits that changed a file or anything in a folder."""
    return (output_or_none(root, "rev-list", "--no-merges", f"-n{count}", "HEAD", "--", path or ".") or "").split()


def changes_since(root: Path, commit: str) -> list[tuple[str, str]]:
    """Return the old and new path of each file that differs in the working tree.

    They are equal unless it was renamed.
    """
    staged, edited = _differences(root, "-M100%", "--cached", commit), uncommitted(root)
    try:
        # As the index is never refreshed, `diff` also lists the files that were only touched.
        differing = edited.union(*staged)
        return [each for each in _differences(root, "-M", commit) if not differing.isdisjoint(each)]
    except GitError:  # A partial clone lacks the old contents, and comparing with the index needs none.
        return staged + [(path, path) for path in sorted(edited.difference(*staged))]


def _differences(root: Path, *arguments: str) -> list[tuple[str, str]]:
    fields = output(root, "diff", "-z", "--raw", *arguments, "--")
    changes = (read_change(summary, fields) for summary in fields)
    return [(each.old, each.new) for each in changes]

"""A repository's commits, from one streamed `git log`. Where a clone lacks objects, each says what is unknown."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.records import Commit, Unknown
from lorepath.readers.git_changes import Change, moved_folders, read_change, unpaired
from lorepath.readers.git_program import GitError, output

_FORMAT = "--format=%x00%x01%H%x00%T%x00%P%x00%aN%x00%aE%x00%an%x00%ae%x00%at%x00%B"
# With -t, the folders that came and went are listed beside the files.
_CHANGES = ("--raw", "-t", "--no-abbrev")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
# So many hashes fit on a command line on every system.
_NAMED_COMMITS = 400


class _Header(NamedTuple):
    """A commit's fields, without its files."""

    hash: str
    tree: str
    parents: str
    author: str
    email: str
    raw_author: str
    raw_email: str
    time: str
    message: str


def commits(root: Path, head: str, known: Collection[str] = ()) -> Iterator[Commit]:
    """Yield the history of `head` that no `known` commit has, parents first. The `known` ones may be gone."""
    span = ["--reverse", "--topo-order", "--ignore-missing", head, *(f"^{each}" for each in known)]
    done = 0
    try:
        for header, changes in _log(root, *_CHANGES, "-M", *span):
            yield _commit(root, header, changes)
            done += 1
    except GitError:
        yield from _despite_missing_objects(root, [header for header, _ in _log(root, *span)][done:])


def parents_of(root: Path, commit: str) -> list[str]:
    """Return the parents that the commit itself names.

    At a shallow clone's boundary, other commands say it has none.
    """
    header = "".join(output(root, "cat-file", "commit", commit)).partition("\n\n")[0]
    return re.findall(r"^parent (\w+)$", header, re.MULTILINE)


def _log(root: Path, *arguments: str) -> Iterator[tuple[_Header, list[Change]]]:
    """Yield each commit's header and changes.

    Git compares a commit before it prints any of it, so the one that it gives up on is the first not yielded.
    """
    fields = output(root, "log", "-z", _FORMAT, *arguments, "--")
    entry: tuple[_Header, list[Change]] | None = None
    failure = None
    try:
        for field in fields:
            if field.startswith("\1"):
                if entry:
                    yield entry
                entry = _Header(field[1:], *(next(fields) for _ in _Header._fields[1:])), []
            elif entry and field.strip():
                entry[1].append(read_change(field, fields))
    except GitError as error:
        failure = error
    if entry:
        yield entry
    if failure:
        raise failure


def _despite_missing_objects(root: Path, headers: Sequence[_Header]) -> Iterator[Commit]:
    """Yield the commits with as much as this clone's objects can tell.

    Paths and unedited renames need only trees. An edited rename needs the files' contents too.
    """
    trees = present_objects(root, {each.tree for each in headers})
    exact = _changes_of(root, [each.hash for each in headers if each.tree in trees], "-M100%")
    needs = {commit: {each.blob for each in loose} for commit in exact if (loose := unpaired(exact[commit]))}
    blobs = present_objects(root, set().union(*needs.values()))
    whole = _changes_of(root, [commit for commit in needs if needs[commit] <= blobs], "-M")
    for header in headers:
        if header.hash in whole:
            yield _commit(root, header, whole[header.hash])
        elif header.hash in exact:
            yield _commit(root, header, exact[header.hash], "renames" if header.hash in needs else None)
        else:
            yield _commit(root, header, [], "paths")


def present_objects(root: Path, objects: set[str]) -> set[str]:
    """Return the objects that this clone has.

    Asking for one by name would make git want to fetch it, so this goes through all that it has.
    """
    options = ("--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    return objects and objects.intersection(output(root, "cat-file", *options, separator=b"\n"))


def _changes_of(root: Path, hashes: Sequence[str], renames: str) -> dict[str, list[Change]]:
    """Return the changes of each commit that git can compare with its parents."""
    found: dict[str, list[Change]] = {}
    start = 0
    while named := hashes[start : start + _NAMED_COMMITS]:
        before = len(found)
        with suppress(GitError):
            for header, changes in _log(root, *_CHANGES, renames, "--no-walk=unsorted", *named):
                found[header.hash] = changes
        start += min(len(found) - before + 1, len(named))
    return found


def _commit(root: Path, header: _Header, changes: list[Change], unknown: Unknown | None = None) -> Commit:
    parents = header.parents.split()
    if not parents and (parents := parents_of(root, header.hash)):
        changes, unknown = [], "parents"  # Git compared it with nothing, and so listed every file.
    files = [each for each in changes if not each.is_folder]
    raw = header.raw_author, header.raw_email
    return Commit(
        hash=header.hash,
        author=header.author,
        email=header.email,
        aliases=raw if raw != (header.author, header.email) else (),
        occurred_at=int(header.time or 0) * 1000,
        message=header.message.replace("\r\n", "\n").strip(),
        merge=len(parents) > 1,
        paths=tuple(each.new for each in files),
        renames=tuple((each.old, each.new) for each in files if each.old != each.new),
        moved_folders=moved_folders(changes, by_name=unknown == "renames"),
        reverts=tuple(_REVERTS.findall(header.message)),
        unknown=None if len(parents) > 1 else unknown,  # No merge lists files.
    )

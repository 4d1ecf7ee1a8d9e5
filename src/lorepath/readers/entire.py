"""The sessions that Entire keeps in a repository: on a branch, or under a ref for each checkpoint.

A checkpoint is a folder with the agent's own transcript so far, so the largest of a session's is the whole of it.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lorepath.readers.git import NOBODY, Author, shallow_commits
from lorepath.readers.git_program import output, output_or_none
from lorepath.readers.json_fields import as_text
from lorepath.readers.json_stream import parse_or_none

_REFS = ("refs/heads/entire/checkpoints", "refs/remotes/*/entire/checkpoints/*", "refs/entire/checkpoints")
# A long transcript is cut into `full.jsonl`, `full.jsonl.001` and so on. A subagent's has its own name.
_TRANSCRIPT = re.compile(r"((?:.*/)?(?:full|agent-[\w-]+)\.jsonl)(?:\.\d{3})?")
# Entire's own addresses, under which it commits what it has converted or has no name for.
_NO_PERSON = re.compile(r"|entire@local|(?:cli|migration)@entire\.\w+")
_MARK = "\x01"


class Session(NamedTuple):
    """The fullest transcript of one session."""

    id: str
    ref: str
    path: str
    blobs: tuple[str, ...]
    """The transcript's parts in order, or none if this clone lacks any of them."""
    author: Author
    is_latest: bool
    """Whether this is sure to be the fullest. It is not if this clone lacks another, which may be longer."""

    @property
    def is_subagent(self) -> bool:
        return self.id.startswith("agent-")


class _File(NamedTuple):
    """The latest version of a file of a checkpoint."""

    ref: str
    blob: str
    author: Author


def tips(root: Path) -> list[str]:
    """Return each of Entire's refs with its commit. No session has changed while this list has not."""
    return (output_or_none(root, "for-each-ref", "--format=%(refname) %(objectname)", *_REFS) or "").splitlines()


def sessions(root: Path, refs: Iterable[str]) -> list[Session]:
    """Return the sessions, oldest first, from lines that `tips` gave. Raises `ReadError`."""
    names = [each.partition(" ")[0] for each in refs]
    files, lacking = _files(root, names), _missing_objects(root, names)
    parts: dict[tuple[str, str], list[str]] = {}
    for store, path in files:
        if named := _TRANSCRIPT.fullmatch(path):
            parts.setdefault((store, named[1]), []).append(path)
    notes = {key: files.get((key[0], posixpath.join(posixpath.dirname(key[1]), "metadata.json"))) for key in parts}
    described = _documents(root, [each.blob for each in notes.values() if each and each.blob not in lacking])
    sizes = _sizes(root, {files[store, path].blob for (store, _), paths in parts.items() for path in paths} - lacking)
    committers = _committers(root)
    versions: dict[str, list[Session]] = {}
    for (store, path), paths in reversed(parts.items()):
        first, note = files[store, min(paths)], notes[store, path]
        metadata = described.get(note.blob) if note and path.endswith("full.jsonl") else None
        name = as_text(metadata, "session_id") or (posixpath.basename(path) if "agent-" in path else store + path)
        author = (
            committers.get(as_text(metadata, "checkpoint_id"), NOBODY)
            if _NO_PERSON.fullmatch(first.author.email)
            else first.author
        )
        blobs = tuple(files[store, each].blob for each in sorted(paths))
        blobs = blobs if all(each in sizes for each in blobs) else ()
        versions.setdefault(name, []).append(Session(name, first.ref, path, blobs, author, True))
    return [
        max(group, key=lambda each: sum(map(sizes.__getitem__, each.blobs)))._replace(
            author=next((each.author for each in group if each.author != NOBODY), NOBODY),
            is_latest=bool(group[-1].blobs),
        )
        for group in versions.values()
    ]


def transcript(root: Path, session: Session) -> Iterator[str]:
    """Yield the lines of a session's transcript."""
    for blob in session.blobs:
        yield from (f"{line}\n" for line in output(root, "cat-file", "blob", blob, separator=b"\n"))


def _files(root: Path, refs: list[str]) -> dict[tuple[str, str], _File]:
    """Return the checkpoints' files, newest first, without the deleted ones.

    A file's key is its ref (where a checkpoint has one to itself) and its path.
    """
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--source", f"--format={_MARK}%S%x00%H%x00%aN%x00%aE")
    files: dict[tuple[str, str], _File] = {}
    cut = shallow_commits(root)
    fields, ref, author = output(root, "log", *options, "--stdin", given=refs), "", NOBODY
    for field in fields:
        if field.startswith(_MARK):
            ref, commit, author = field[1:], next(fields), Author(next(fields), next(fields))
            author = NOBODY if commit in cut else author
        elif field.lstrip().startswith(":"):
            key = ref if ref.startswith("refs/entire/") else "", next(fields)
            files[key] = files.get(key, _File(ref, field.split()[3], author))._replace(author=author)
    return {key: each for key, each in files.items() if each.blob.strip("0")}


def _missing_objects(root: Path, refs: list[str]) -> set[str]:
    """Return the objects that a partial clone has not fetched. Asking git about any of them would fail."""
    lines = output(root, "rev-list", "--objects", "--missing=print", "--stdin", given=refs, separator=b"\n")
    return {line[1:] for line in lines if line.startswith("?")}


def _sizes(root: Path, blobs: set[str]) -> dict[str, int]:
    lines = (line.split() for line in output(root, "cat-file", "--batch-check", given=blobs, separator=b"\n"))
    return {words[0]: int(words[2]) for words in lines if words[1:2] == ["blob"]}


def _documents(root: Path, blobs: list[str]) -> dict[str, object]:
    texts = output(root, "cat-file", f"--batch={_MARK}%(objectname)", given=blobs, separator=_MARK.encode())
    return {blob: parse_or_none(text) for blob, _, text in (each.partition("\n") for each in texts)}


def _committers(root: Path) -> dict[str, Author]:
    """Return, by checkpoint, the author of the commit that names it."""
    layout = "--format=%aN%x00%aE%x00%(trailers:key=Entire-Checkpoint,valueonly,separator=%x20)"
    lines = (
        output_or_none(root, "log", "--grep=Entire-Checkpoint:", layout, "HEAD", "--branches", "--remotes", "--") or ""
    ).split("\n")
    rows = (fields for line in lines if len(fields := line.split("\0")) == 3)
    return {checkpoint: Author(name, email) for name, email, named in rows for checkpoint in named.split()}

"""Evidence given as `path:lines`: capturing it, and finding it again in a checkout that has moved on."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from lorepath.errors import InputError, ReadError
from lorepath.model.ids import make_id
from lorepath.model.nodes import Node
from lorepath.readers.decoding import read_text
from lorepath.text.redaction import redact
from lorepath.workspace.folders import folder_at, inside

# The hash covers every cited line; only the copy that is kept for reading is cut.
EXCERPT_CHARS = 4000
_CITATION = re.compile(r"(.+?)(?:(?::|#L)(\d+)(?:[-–]L?(\d+))?)?", re.DOTALL)
_RENAME_CANDIDATES = 5000


class Citation(NamedTuple):
    path: str
    start_line: int | None = None
    end_line: int | None = None

    def __str__(self) -> str:
        end = f"-{self.end_line}" if self.end_line != self.start_line else ""
        return f"{self.path}:{self.start_line}{end}" if self.start_line else self.path


class Finding(NamedTuple):
    state: Literal["intact", "changed", "vanished"]
    where: Citation
    """Where the lines are now, or else where they were."""
    signature: str = ""
    """Differs whenever the file changes again."""


def parse_citation(text: str) -> Citation:
    match = _CITATION.fullmatch(text.strip())
    if match is None:
        raise InputError("A citation is empty. Write it as PATH or PATH:FIRST-LAST.")
    start = int(match[2]) if match[2] else None
    return Citation(match[1], start, int(match[3]) if match[3] else start)


class Checkout:
    """The files as they are at this moment. Each is read once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lines: dict[str, list[str]] = {}
        self._renames: dict[str, list[tuple[str, str]]] = {}

    def capture(self, citation: Citation, node_id: str, **fields: Any) -> Node:
        """An evidence node that keeps the excerpt and what is needed to find it again."""
        try:
            lines = self._read(citation.path)
        except ReadError as error:
            raise InputError(f"The evidence {citation.path} cannot be cited: {error}.") from error
        start, end = citation.start_line or 1, citation.end_line or len(lines)
        if citation.start_line is not None and not 1 <= citation.start_line <= (citation.end_line or 0) <= len(lines):
            raise InputError(f"The evidence {citation} is not a span of that file's {len(lines)} lines.")
        cited = lines[start - 1 : end]
        digest, first = _digest(cited), _digest(cited[:1])
        fingerprint: dict[str, Any] = {"whole": True}
        if citation.start_line:
            copies = len(list(_occurrences(lines, digest, first, len(cited))))
            fingerprint = {"first": first, "copies": copies, "around": _around(lines, start, end)}
        return Node(
            id=node_id,
            kind="evidence",
            text="\n".join(cited)[:EXCERPT_CHARS],
            path=citation.path,
            start_line=start,
            end_line=max(start, end),
            ref=self._head,
            data={"hash": digest, "fingerprint": fingerprint},
            **fields,
        )

    def find(self, evidence: Node) -> Finding:
        """Lines that only moved, within the file or with it, are intact."""
        assert evidence.path is not None
        was = Citation(evidence.path)
        if not evidence.data["fingerprint"].get("whole"):
            was = Citation(evidence.path, evidence.start_line, evidence.end_line)
        renamed = None
        if not os.path.lexists(self.root / was.path):
            renamed = dict(self._changes_since(evidence.ref)).get(was.path)
        for path in dict.fromkeys((was.path, renamed or was.path)):
            if (lines := self._read_if_possible(path)) is not None:
                where = _locate(evidence, path, lines)
                return (
                    Finding("intact", where) if where else Finding("changed", was._replace(path=path), _digest(lines))
                )
        for path in self._possible_new_homes(was.path, evidence.ref):
            if where := _locate(evidence, path, self._read_if_possible(path) or []):
                return Finding("intact", where)
        return Finding("vanished", was)

    def in_place_of(self, evidence: Node, where: Citation) -> Citation | None:
        """The edited lines: between the same neighbours if those remain, or else the span most like them."""
        if where.start_line is None or where.end_line is None:
            return where
        lines, length = self._read(where.path), where.end_line - where.start_line + 1
        before, after = evidence.data["fingerprint"]["around"]
        starts = range(1, max(1, len(lines) - length + 1) + 1)
        words = set(re.findall(r"\w+", evidence.text))

        def likeness(start: int) -> tuple[float, int]:
            around = _around(lines, start, start + length - 1)
            present = set(re.findall(r"\w+", "\n".join(lines[start - 1 : start + min(length, 50) - 1])))
            shared = len(words & present) / (len(words | present) or 1)
            return shared + 0.3 * ((around[0] == before) + (around[1] == after)), -abs(start - (where.start_line or 1))

        start = max(starts, key=likeness)
        return Citation(where.path, start, min(len(lines), start + length - 1))

    @cached_property
    def _head(self) -> str | None:
        from lorepath.readers import git

        return git.commit_of(self.root) if folder_at(self.root).is_repository else None

    def _read(self, path: str) -> list[str]:
        if path not in self._lines:
            if not Path(path).is_absolute() and inside(Path(os.path.realpath(self.root / path)), self.root) is None:
                raise ReadError("it is a link that leads out of the project")
            text = redact(read_text(self.root / path)).rstrip()
            self._lines[path] = [line.rstrip() for line in text.split("\n")]
        return self._lines[path]

    def _read_if_possible(self, path: str) -> list[str] | None:
        try:
            return self._read(path)
        except ReadError:
            return None

    def _changes_since(self, commit: str | None) -> list[tuple[str, str]]:
        from lorepath.readers import git

        if commit and commit not in self._renames:
            known = git.commit_of(self.root, commit)
            self._renames[commit] = git.changes_since(self.root, known) if known else []
        return self._renames.get(commit or "", [])

    def _possible_new_homes(self, path: str, commit: str | None) -> list[str]:
        """Files that a vanished one may have become without git being told."""
        from lorepath.readers import git, listing

        if Path(path).is_absolute() or not self.root.is_dir():
            return []
        if commit and self._changes_since(commit):
            changed = {new for _, new in self._changes_since(commit)} | git.uncommitted(self.root)
        elif commit and self._head == commit:
            changed = git.uncommitted(self.root)
        else:
            changed = {each for each in listing.files_under(self.root) if isinstance(each, str)}
        old = PurePosixPath(path)
        alike = [
            each for each in changed if PurePosixPath(each).suffix == old.suffix or PurePosixPath(each).stem == old.stem
        ]
        return sorted(alike, key=lambda each: (PurePosixPath(each).name != old.name, each))[:_RENAME_CANDIDATES]


def _digest(lines: list[str]) -> str:
    return make_id(*lines)


def _around(lines: list[str], start: int, end: int) -> list[str]:
    return [_digest(lines[max(0, start - 2) : start - 1]), _digest(lines[end : end + 1])]


def _occurrences(lines: list[str], digest: str, first: str, length: int) -> Iterator[int]:
    firsts = {line for line in set(lines) if _digest([line]) == first}
    for position, line in enumerate(lines):
        if line in firsts and _digest(lines[position : position + length]) == digest:
            yield position + 1


def _locate(evidence: Node, path: str, lines: list[str]) -> Citation | None:
    digest, fingerprint = evidence.data["hash"], evidence.data["fingerprint"]
    if fingerprint.get("whole"):
        return Citation(path) if _digest(lines) == digest else None
    was, length = evidence.start_line or 1, (evidence.end_line or 1) - (evidence.start_line or 1) + 1
    starts = list(_occurrences(lines, digest, fingerprint["first"], length))
    in_context = [each for each in starts if _around(lines, each, each + length - 1) == fingerprint["around"]]
    # With a copy fewer than there were, the one that was cited may be the one that changed.
    starts = in_context or (starts if len(starts) >= fingerprint["copies"] else [])
    start = min(starts, key=lambda each: abs(each - was), default=None)
    return None if start is None else Citation(path, start, start + length - 1)

"""This module captures evidence given as `path:lines`, and finds it again in a checkout that has changed."""

import re
import threading
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.data import ReasoningData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.secrets.redaction import redact
from lorepath.memories.staleness import fingerprints
from lorepath.memories.staleness.fingerprints import Fingerprint, Span
from lorepath.memories.staleness.moved_lines import Moves
from lorepath.readers import checkout_files
from lorepath.readers.decoding import read_text
from lorepath.workspace.projects.folders import folder_at

# The hash covers every cited line; only the copy that is kept for reading is cut.
EXCERPT_CHARS = 4000
_CITATION = re.compile(r"(.+?)(?:(?::|#L)(\d{1,12})(?:[-–]L?(\d{1,12}))?)?", re.DOTALL)
# Fewer lines than this can turn up in another file by chance.
_DISTINCTIVE_LINES = 3
_VERSIONS_KEPT = 8


class Citation(NamedTuple):
    """A file, or some of its lines."""

    path: str
    start_line: int | None = None
    end_line: int | None = None

    def __str__(self) -> str:
        end = f"-{self.end_line}" if self.end_line != self.start_line else ""
        return f"{self.path}:{self.start_line}{end}" if self.start_line else self.path


class Finding(NamedTuple):
    """The present state and place of cited lines."""

    state: Literal["intact", "changed", "vanished", "unchecked", "left out"]
    """The state of the lines. `unchecked` means that there was no time to look for them.

    `left out` means that their file has not been deleted, but is neither on the disk nor in this clone.
    """
    where: Citation
    """Where the lines are now, or else where they were."""
    signature: str = ""
    """A hash that differs whenever the lines change again."""


def parse_citation(text: str) -> Citation:
    match = _CITATION.fullmatch(text.strip())
    if match is None:
        raise InputError("A citation is empty. Write it as PATH or PATH:FIRST-LAST.")
    start = int(match[2]) if match[2] else None
    return Citation(match[1], start, int(match[3]) if match[3] else start)


def lines_of(text: str) -> list[str]:
    """Return a text's lines as they are compared: without secrets, line endings or trailing space."""
    return _split(redact(text))


def _split(text: str) -> list[str]:
    return [line.rstrip() for line in re.split(r"\r\n?|\n", text.rstrip())]


def versions_of(evidence: Node) -> list[Fingerprint]:
    """Return the latest fingerprint, then those that a confirmation replaced, which another branch may still match."""
    return msgspec.convert(ReasoningData.of(evidence).fingerprint, list[Fingerprint])


def citation_of(evidence: Node) -> Citation:
    """Return where the lines were when they were captured."""
    assert evidence.path is not None
    lines = () if ReasoningData.of(evidence).whole_file else (evidence.start_line, evidence.end_line)
    return Citation(evidence.path, *lines)


def signature_in(lines: list[str], evidence: Node) -> str:
    """Return a hash of what stands in the place of changed lines."""
    span = fingerprints.between_neighbours(versions_of(evidence)[0], lines)
    return fingerprints.digest(span.of(lines) if span else lines)


def captured(lines: list[str], citation: Citation, earlier: Iterable[Fingerprint] = (), **fields: Any) -> Node:
    """Return evidence from a file's lines. The first version is always kept, since other clones know it by that."""
    whole = citation.start_line is None
    span = Span(1, len(lines)) if whole else Span(citation.start_line or 0, citation.end_line or 0)
    if not 1 <= span.start <= span.end <= len(lines):
        raise InputError(f"The evidence {citation} is not a span of that file's {len(lines)} lines.")
    versions = [fingerprints.take(lines, None if whole else span), *earlier]
    del versions[_VERSIONS_KEPT - 1 : -1]
    return evidence_node(Citation(citation.path, *span), "\n".join(span.of(lines)), versions, **fields)


def evidence_node(where: Citation, excerpt: str, versions: list[Fingerprint], **fields: Any) -> Node:
    data = {"hash": versions[0].hash, "fingerprint": [each.as_data() for each in versions]}
    return Node(
        kind=Kind.EVIDENCE,
        text=excerpt[:EXCERPT_CHARS],
        path=where.path,
        start_line=where.start_line,
        end_line=where.end_line,
        data=data if versions[0].length else data | {"whole_file": True},
        **fields,
    )


class Checkout:
    """The files as they are at this moment. Each is read once."""

    def __init__(self, root: Path, seconds: float | None = None) -> None:
        """Start with no file read. `seconds` is all the time allowed for finding lines that have left their file."""
        self.root, self.moves, self._seconds = root, Moves(root), seconds
        self._lines: dict[str, list[str]] = {}
        self._unredacted: dict[str, list[str]] = {}
        self._findings: dict[tuple[str, str], Finding] = {}
        self.left_out: set[str] = set()
        """The cited files that this clone cannot read."""

    def capture(self, citation: Citation, node_id: str, earlier: Iterable[Fingerprint] = (), **fields: Any) -> Node:
        """Return an evidence node that keeps the excerpt and what is needed to find it again."""
        try:
            lines = self._lines[citation.path] = self._load(citation.path, "strict")
        except ReadError as error:
            raise InputError(f"The evidence {citation.path} cannot be cited: {error}.") from error
        return captured(lines, citation, earlier, id=node_id, ref=self._head, **fields)

    def find(self, evidence: Node) -> Finding:
        """Return what became of cited lines. Lines that only moved, within the file, with it or out, are intact."""
        key = evidence.id, ReasoningData.of(evidence).hash
        if key not in self._findings:
            where = self._locate(evidence, citation_of(evidence).path)
            self._findings[key] = Finding("intact", where) if where else self._search_in_time(evidence)
        return self._findings[key]

    def _search_in_time(self, evidence: Node) -> Finding:
        """Search in a thread, because git cannot be hurried. A search that is late is left to end by itself."""
        if self._seconds is None:
            return self._search(evidence)
        found: list[Finding] = []
        if self._seconds > 0:
            started = time.monotonic()
            worker = threading.Thread(target=lambda: found.append(self._search(evidence)), daemon=True)
            worker.start()
            worker.join(self._seconds)
            self._seconds -= time.monotonic() - started
        return found[0] if found else Finding("unchecked", citation_of(evidence))

    def _search(self, evidence: Node) -> Finding:
        was = citation_of(evidence)
        path = was.path if checkout_files.exists(self.root, was.path) else self.moves.new_name(was.path)
        if checkout_files.is_unreadable(self.root, path):
            self.left_out.add(path)
            return Finding("left out", was)
        lines = self._read_if_possible(path)
        where = self._locate(evidence, path) if path != was.path else None
        if where is None and (lines is None or _was_cut_out(evidence, lines)):
            where = self._locate_elsewhere(evidence, was.path)
        if where:
            return Finding("intact", where)
        if lines is None:
            return Finding("vanished", was)
        return Finding("changed", was._replace(path=path), signature_in(lines, evidence))

    def in_place_of(self, evidence: Node, where: Citation) -> Citation | None:
        """Return the edited lines: between the same neighbours, or else the span most like them. None if removed."""
        if where.start_line is None:
            return where
        lines, known = self._read(where.path), versions_of(evidence)[0]
        span = fingerprints.between_neighbours(known, lines) or fingerprints.most_alike(known, evidence.text, lines)
        return Citation(where.path, *span) if span and span.of(lines) else None

    def _locate(self, evidence: Node, path: str, *, in_context: bool = False) -> Citation | None:
        redacted, versions = self._read_if_possible(path), versions_of(evidence)
        tries = [(known, redacted) for known in versions]
        if plain := self._unredacted.get(path):
            # Older rules may have missed all of these secrets, or some of them, when the hash was taken.
            cited = redact(evidence.text).split("\n")
            hashes = {"hash": fingerprints.digest(cited), "first": fingerprints.digest(cited[:1])}
            tries += [(known, plain) for known in versions]
            tries += [(msgspec.structs.replace(known, **hashes), redacted) for known in versions[:1]]
        for known, lines in tries:
            if lines and (span := fingerprints.locate(known, lines, in_context=in_context)):
                return Citation(path, *span) if known.length else Citation(path)
        return None

    def _locate_elsewhere(self, evidence: Node, old_path: str) -> Citation | None:
        cited = _cited_lines(evidence)
        for path in self.moves.candidate_files(old_path, evidence.ref, cited):
            if where := self._locate(evidence, path, in_context=len(cited) < _DISTINCTIVE_LINES):
                return where
        return None

    @cached_property
    def _head(self) -> str | None:
        from lorepath.readers import git

        return git.commit_of(self.root) if folder_at(self.root).is_repository else None

    def _read(self, path: str) -> list[str]:
        """Read a file only to compare it. Bytes that are not Unicode are replaced, so cited lines do not vanish."""
        if path not in self._lines:
            self._lines[path] = self._load(path, "replace")
        return self._lines[path]

    def _load(self, path: str, errors: str) -> list[str]:
        if Path(path).is_absolute():
            text = read_text(Path(path), errors=errors)
        else:
            text = checkout_files.text_of(self.root, path, errors=errors)
        if (safe := redact(text)) != text:
            self._unredacted[path] = _split(text)
        return _split(safe)

    def _read_if_possible(self, path: str) -> list[str] | None:
        try:
            return self._read(path)
        except ReadError:
            return None


def _cited_lines(evidence: Node) -> set[str]:
    return {line for line in evidence.text.split("\n") if re.search(r"\w", line)}


def _was_cut_out(evidence: Node, lines: list[str]) -> bool:
    """Return whether a block has left the file. An edited block is stale even if a copy of it lies elsewhere."""
    cited = _cited_lines(evidence)
    if len(cited) < _DISTINCTIVE_LINES or 2 * len(cited.intersection(lines)) >= len(cited):
        return False
    span = fingerprints.between_neighbours(versions_of(evidence)[0], lines)
    return span is None or len(span.of(lines)) < _DISTINCTIVE_LINES

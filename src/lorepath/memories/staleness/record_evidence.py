"""This module converts evidence to and from the form in a record's file: quoted with fingerprints, or only named."""

from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from msgspec.structs import replace

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.data import ReasoningData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.records import CitedLines
from lorepath.memories.staleness import fingerprints
from lorepath.memories.staleness.citations import (
    Checkout,
    Citation,
    captured,
    citation_of,
    evidence_node,
    lines_of,
    versions_of,
)

# Enough of a file that is cited whole to recognise it by.
_OPENING_LINES = 12


def stays_inside(path: str) -> bool:
    written = PureWindowsPath(path)  # It knows both kinds of separator and of root.
    return not written.anchor and ".." not in written.parts and "\0" not in path


def quoted(evidence: Node, citation: str | None = None) -> CitedLines | None:
    """Return evidence as it is written out, or None if its lines were never seen or are not the project's."""
    data = ReasoningData.of(evidence)
    if not (data.fingerprint and data.hash and stays_inside(evidence.path or "/")):
        return None
    return CitedLines(
        citation=citation or str(citation_of(evidence)),
        fingerprints=tuple(each.as_text() for each in versions_of(evidence)),
        commit=evidence.ref,
        excerpt=tuple(
            each.rstrip() for each in evidence.text.split("\n")[: _OPENING_LINES if data.whole_file else None]
        ),
    )


def as_quoted(lines: CitedLines, citation: Citation, **fields: Any) -> Node | None:
    """Return the evidence node for lines that `quoted` wrote, or None if no fingerprint can be read."""
    versions = list(filter(None, map(fingerprints.from_text, lines.fingerprints)))
    return evidence_node(citation, "\n".join(lines.excerpt), versions, ref=lines.commit, **fields) if versions else None


def as_first_cited(checkout: Checkout, record: str, written: str, citation: Citation, **fields: Any) -> Node | None:
    """Return the lines as they were in the commit that put their citation in a record, or else as they are now."""
    from lorepath.readers import git, git_removals

    commit, is_certain = git_removals.introduction_of(checkout.root, record, written)
    if commit:
        with suppress(InputError, ReadError):
            return captured(lines_of(git.text_at(checkout.root, commit, citation.path)), citation, ref=commit, **fields)
        is_certain = not git.had_file(checkout.root, commit, citation.path)
    with suppress(InputError):
        node = checkout.capture(citation, fields.pop("id"), **fields)
        return node if is_certain else replace(node, data={**node.data, "presumed": True})
    return None


def lost_evidence(citation: Citation, **fields: Any) -> Node:
    """Return evidence for lines that were gone before they could be captured. No text matches it."""
    path, start, end = citation
    data = {"hash": "", "fingerprint": [fingerprints.Fingerprint(hash="").as_data()]}
    return Node(kind=Kind.EVIDENCE, text=str(citation), path=path, start_line=start, end_line=end, data=data, **fields)


def objection_text(node: Node) -> str:
    """Return how a record words evidence or an outcome that speaks against it."""
    return str(citation_of(node)) if ReasoningData.of(node).fingerprint else node.text

"""What a person must see before confirming a stale item: the lines that it cites, as they were and as they are."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from msgspec import Struct

from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Node
from lorepath.memories.staleness import fingerprints
from lorepath.memories.staleness.causes import Staleness, checkout_for
from lorepath.memories.staleness.citations import EXCERPT_CHARS, citation_of, lines_of, versions_of
from lorepath.readers.decoding import read_text
from lorepath.readers.git_contents import committed_texts
from lorepath.store.graph import Graph

_CONTEXT_LINES = 3


class Line(Struct, frozen=True):
    """A line of a file, and whether the other side lacks it."""

    number: int
    text: str
    differs: bool


class Comparison(Struct, frozen=True, kw_only=True):
    """Cited lines then and now, less the unchanged ones that are far from any change."""

    was_at: str
    is_at: str | None
    """The place of the lines that stand there now, if any do."""
    then: Sequence[Line]
    now: Sequence[Line]
    is_partial: bool
    """Whether only the start of the cited lines is known."""


class Changed(Struct, frozen=True):
    """All the changed lines that an item rests on."""

    comparisons: Sequence[Comparison]
    state: str
    """A hash that differs once the item is stale for any other cause, or its lines change again."""


def changed_lines(graph: Graph, ids: Iterable[str]) -> dict[str, Changed]:
    """Return what has changed under each of these items."""
    nodes, staleness, found = graph.get(ids), Staleness(graph), {}
    for key, causes in staleness.causes(nodes.values()).items():
        cited = {each.signature: each.evidence for each in causes if each.evidence}
        root = graph.view.roots[nodes[key].scope]
        comparisons = [_compared(graph, root, each) for each in cited.values()] if root else []
        found[key] = Changed(comparisons, make_id(sorted(each.signature for each in causes)))
    return found


def _compared(graph: Graph, root: Path, evidence: Node) -> Comparison:
    checkout, was = checkout_for(graph, root), citation_of(evidence)
    finding = checkout.find(evidence)
    place = checkout.in_place_of(evidence, finding.where) if finding.state == "changed" else None
    old_start, new_start = was.start_line or 1, (place and place.start_line) or 1
    whole = _lines_then(root, evidence)
    then = evidence.text.split("\n")[:-1] if whole is None else whole
    now = lines_of(read_text(root / place.path, errors="replace")) if place else []
    now = now[new_start - 1 : place and place.end_line][: len(then) if whole is None else None]
    sides: tuple[list[Line], list[Line]] = [], []
    for group in SequenceMatcher(None, then, now).get_grouped_opcodes(_CONTEXT_LINES):
        for change, old, old_end, new, new_end in group:
            sides[0].extend(Line(old_start + at, then[at], change != "equal") for at in range(old, old_end))
            sides[1].extend(Line(new_start + at, now[at], change != "equal") for at in range(new, new_end))
    return Comparison(
        was_at=str(was), is_at=place and str(place), then=sides[0], now=sides[1], is_partial=whole is None
    )


def _lines_then(root: Path, evidence: Node) -> list[str] | None:
    """Return the cited lines. The store keeps only the start of many, and git may have the rest."""
    if len(evidence.text) < EXCERPT_CHARS:
        return evidence.text.split("\n")
    for text in committed_texts(root, evidence.path or ""):
        if span := fingerprints.locate(versions_of(evidence)[0], lines := lines_of(text)):
            return list(span.of(lines))
    return None

"""This module imports other tools' observation lists: `- <observation> ("<quote>") [tN]`, one to a line."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import source_key
from lorepath.core.model.reports import IngestReport, Skipped
from lorepath.core.model.vocabulary import FACETS
from lorepath.core.text.facets import facet_of, facets_of
from lorepath.core.text.frame import without_own_output
from lorepath.memories.persona.review import require_person
from lorepath.workspace.projects.folders import project_path
from lorepath.workspace.workspace import Workspace

_KINDS = {"T0": Kind.STANDING_PREFERENCE, "T1": Kind.CORRECTION, "T2": Kind.HABIT, "T3": Kind.INFERENCE}
_BULLET = re.compile(r"\s*(?:[-*+•–—]|\d{1,6}[.)])(?:\s+|$)")
_RULER = re.compile(r"[-=*_\s]{3,}")
_TIER = re.compile(r"\\?\[\s*[tT]\s?(\d+)\s*\\?\]\.?$")
_OPENING, _CLOSING = re.compile(r"\(\s*[\"“„«]"), re.compile(r"[\"”“»]\s*\)\.?$")
_QUOTE_AND_TIER = re.compile(r"[\"”]\) ?\[[tT]\d\]")
# Endings are sought in this much of a line, which keeps a very long one cheap.
_TAIL_CHARS = 16


class _Entry(NamedTuple):
    """One bullet of an observation list."""

    text: str
    start_line: int
    end_line: int
    facet: str | None
    """The facet that the bullet's heading names."""


def import_list(workspace: Workspace, path: str | os.PathLike[str], facet: str | None, user: bool) -> IngestReport:
    from lorepath.readers.decoding import read_text

    require_person(workspace, "import observations")
    file = workspace.cwd / path
    cited = project_path(str(file), workspace.here.root, workspace.cwd)
    try:
        text, modified = read_text(file), int(file.stat().st_mtime * 1000)
    except ReadError as error:
        raise InputError(f"{cited} cannot be imported: {error}.") from error
    skipped: list[Skipped] = []
    observations = list(_observations(text, cited, facet, skipped))
    if skipped and not observations:
        raise InputError(f'{cited} has no line of the form `- observation ("quote") [t1]`, so nothing was imported.')
    with workspace.write(register=not user) as writer:
        scope = workspace.user if user else workspace.personal
        ids = _ids(scope, observations)
        # A line keeps the date that it first had, however often its file is saved.
        dates = {node_id: node.occurred_at for node_id, node in writer.current(ids).items()}
        source = source_key(scope, cited)
        nodes = [
            replace(node, id=node_id, source=source, occurred_at=dates.get(node_id, modified))
            for node_id, node in zip(ids, observations, strict=True)
        ]
        writer.put(scope, nodes)
    return IngestReport(added=writer.changes["added"], updated=writer.changes["updated"], skipped=skipped, files_read=1)


def _ids(scope: str, observations: list[Node]) -> list[str]:
    repeats: Counter[tuple[str, str | None]] = Counter()
    ids = []
    for node in observations:
        repeats[node.text, node.quote] += 1
        ids.append(make_id(scope, "observation", node.text, node.quote, repeats[node.text, node.quote]))
    return ids


def _observations(text: str, path: str, facet: str | None, skipped: list[Skipped]) -> Iterator[Node]:
    """Yield nodes that still lack an id and a date.

    The facet is `facet`, the heading's, the file's or a guess.
    """
    by_file_name = _facet_named(PurePosixPath(path).stem)
    for entry in _entries(text, path, skipped):
        observation, quote, tier = _split(entry.text)
        if reason := _fault(observation, tier):
            skipped.append(Skipped(path, entry.start_line, reason))
            continue
        named = facet or entry.facet or by_file_name
        topics = [] if named else facets_of(observation)
        yield Node(
            id="",
            kind=_KINDS[tier],
            origin="human",
            text=observation,
            quote=quote,
            tier=tier,
            facet=named or facet_of(observation),
            path=path,
            start_line=entry.start_line,
            end_line=entry.end_line,
            data={"topics": ["directives", *topics] if tier == "T0" else topics},
        )
    skipped.sort(key=lambda each: each.line or 0)


def _fault(observation: str, tier: str) -> str | None:
    if not observation:
        return "it has no observation"
    if _QUOTE_AND_TIER.search(observation):
        return "more text follows its quote and tier"
    return None if tier in _KINDS else "its tier is not t0 to t3"


def _entries(text: str, path: str, skipped: list[Skipped]) -> list[_Entry]:
    """Return the bullets, each joined with the indented lines onto which it was wrapped."""
    entries: list[_Entry] = []
    facet = None
    for number, line in enumerate(without_own_output(text).split("\n"), 1):
        said = line.strip()
        if not said or _RULER.fullmatch(said):
            continue
        if said.startswith("#"):
            facet = _facet_named(said.strip("#"))
        elif bullet := _BULLET.match(line):
            entries.append(_Entry(line[bullet.end() :].strip(), number, number, facet))
        elif line[0].isspace() and entries and entries[-1].end_line == number - 1:
            entries[-1] = entries[-1]._replace(text=f"{entries[-1].text} {said}", end_line=number)
        else:
            skipped.append(Skipped(path, number, "it does not start with '- '"))
    return entries


def _facet_named(name: str) -> str | None:
    plain = re.sub(r"[\s-]+", "_", name.strip().lower())
    return plain if plain in FACETS else None


def _split(line: str) -> tuple[str, str | None, str]:
    """Split a line into its observation, quote and tier."""
    tier, quote = "T3", None
    if mark := _TIER.search(line[-_TAIL_CHARS:]):
        line, tier = line.removesuffix(mark[0]).rstrip(), f"T{mark[1]}"
    if closing := _CLOSING.search(line[-_TAIL_CHARS:]):
        unclosed = line.removesuffix(closing[0])
        if opening := _OPENING.search(unclosed):
            line, quote = unclosed[: opening.start()].rstrip(), unclosed[opening.end() :] or None
    return line, quote, tier

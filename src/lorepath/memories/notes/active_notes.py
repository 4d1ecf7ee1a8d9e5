"""The notes that hold now: not dismissed or replaced, and about files that the checkout still has."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, DISMISSED, LAPSED
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.model.provenance import artifact
from lorepath.core.model.scopes import project_of
from lorepath.core.shell import steps_of
from lorepath.memories.notes.active import dismissed_marks, is_gone
from lorepath.store.graph import Graph
from lorepath.store.items import successors

# More renames of one file than this are a cycle.
_MOST_RENAMES = 12


def standing_notes(graph: Graph) -> list[tuple[Stored, NoteData]]:
    """Return the notes that nothing in the store has ended, with cues for their files' later names too.

    Notes from other people's sessions are left out. Whether the checkout bears one out is for `judged` to say.
    """
    if standing_notes not in graph.cache:
        notes = [each for each in graph.of_kind(Kind.NOTE) if each.node.status == ACTIVE and not each.node.speaker]
        ended = set(successors(graph, [each.id for each in notes])) | graph.abandoned(notes) if notes else set()
        dismissed = dismissed_marks(graph) if notes else set()
        found = [(each, NoteData.of(each)) for each in notes if each.id not in ended]
        found = [(each, data) for each, data in found if dismissed.isdisjoint(data.marks)]
        later = _later_names(graph, {path for _, data in found for path in data.cues.files})
        graph.cache[standing_notes] = [(each, _following(data, later)) for each, data in found]
    standing: list[tuple[Stored, NoteData]] = graph.cache[standing_notes]
    return standing


def judged(graph: Graph, notes: Sequence[Stored]) -> list[Stored]:
    """Return the notes with the status that they have in the caller's checkout, less any that policy keeps back."""
    dismissed = dismissed_marks(graph) if notes else set()
    later = _later_names(graph, {path for each in notes for path in NoteData.of(each).names})
    return [_judged(each, graph.view.roots[each.scope], dismissed, later) for each in _with_grounds(graph, notes)]


def _judged(note: Stored, root: Path | None, dismissed: set[str], later: dict[str, list[str]]) -> Stored:
    data, node = NoteData.of(note), note.node
    if not dismissed.isdisjoint(data.marks):
        return replace(note, node=replace(node, status=DISMISSED))
    if root is None or node.status != ACTIVE or not root.is_dir():
        return note
    renames = []
    for path in (each for each in data.names if not os.path.lexists(root / each)):
        if not (name := next((each for each in later.get(path, ()) if os.path.lexists(root / each)), None)):
            return _lapsed(note, f"{path} is gone")
        renames.append(f"({path} is now {name}.)")
    if data.runs and any(is_gone(each, root) for each in steps_of(data.runs, ".", "")):
        return _lapsed(note, "its command names a script that is gone")
    return replace(note, node=replace(node, text=" ".join((node.text, *renames)))) if renames else note


def _lapsed(note: Stored, cause: str) -> Stored:
    return replace(note, node=replace(note.node, status=LAPSED, data=note.data | {"lapsed": cause}))


def _with_grounds(graph: Graph, notes: Sequence[Stored]) -> Sequence[Stored]:
    """Return the notes whose grounds policy allows, since a note repeats their words."""
    if graph.view.gate is None:
        return notes
    grounds = {each.id: {one.target for one in each.node.links if one.relation == "derived_from"} for each in notes}
    allowed = graph.get(ground for own in grounds.values() for ground in own).keys()
    return [each for each in notes if grounds[each.id] <= allowed]


def _following(data: NoteData, later: dict[str, list[str]]) -> NoteData:
    names = [name for path in data.cues.files for name in later.get(path, ())]
    return replace(data, cues=replace(data.cues, files=(*data.cues.files, *names))) if names else data


def _later_names(graph: Graph, paths: Iterable[str]) -> dict[str, list[str]]:
    """Return the names that git has given each of these files since, in order."""
    projects = {project for scope in graph.view.scopes if (project := project_of(scope))}
    found: dict[str, list[str]] = {}
    ends = {(artifact(project, path).id, path) for project in projects for path in paths}
    for _ in range(_MOST_RENAMES):
        renamed = graph.linked({end for end, _ in ends}, "out", "renamed_to")
        steps = [(new, path) for end, path in sorted(ends) for new in renamed.get(end, ())]
        for new, path in steps:
            found.setdefault(path, []).append(new.node.text)
        if not (ends := {(new.id, path) for new, path in steps}):
            break
    return found

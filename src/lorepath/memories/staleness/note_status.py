"""What has become of a note: whether it was dismissed or has lapsed, and what its files are called now."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, DISMISSED, LAPSED, LessonData
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.provenance import artifact
from lorepath.core.model.scopes import project_of
from lorepath.core.shell import steps_of
from lorepath.memories.staleness.missing_scripts import is_gone
from lorepath.readers import checkout_files
from lorepath.store.graph import Graph

# More renames of one file than this are a cycle.
_MOST_RENAMES = 12


def dismissed_marks(graph: Graph) -> set[str]:
    """Return the marks of all the lessons and notes that have been dismissed."""
    return {mark for each in graph.of_kind(Kind.DISMISSAL) for mark in LessonData.of(each).marks}


def marks_of(stored: Stored) -> tuple[str, ...]:
    """Return the hashes by which a dismissal knows a lesson or a note."""
    return LessonData.of(stored).marks or (stored.id,)


def with_present_cues(graph: Graph, notes: Sequence[Stored]) -> list[tuple[Stored, NoteData]]:
    """Return each note with its data, which also has its files' later names and the cues of the notes it confirmed."""
    found = [(each, _with_confirmed_cues(graph, each)) for each in notes]
    later = _later_names(graph, {path for _, data in found for path in data.cues.files})
    return [(each, _following(data, later)) for each, data in found]


def judged(graph: Graph, notes: Sequence[Stored]) -> list[Stored]:
    """Return the notes with the status and the cues that they have in the caller's checkout."""
    dismissed = dismissed_marks(graph) if notes else set()
    found = with_present_cues(graph, notes)
    later = _later_names(graph, {path for _, data in found for path in data.names})
    cued = (_changed(note, cues=msgspec.to_builtins(data.cues)) for note, data in found)
    return [_judged(each, graph.view.roots[each.scope], dismissed, later) for each in cued]


def _judged(note: Stored, root: Path | None, dismissed: set[str], later: dict[str, list[str]]) -> Stored:
    data, node = NoteData.of(note), note.node
    if not dismissed.isdisjoint(marks_of(note)):
        return replace(note, node=replace(node, status=DISMISSED))
    if root is None or node.status != ACTIVE or not root.is_dir():
        return note
    present = {
        path: next((each for each in (path, *later.get(path, ())) if checkout_files.exists(root, each)), None)
        for path in data.names
    }
    gone = [path for path, name in present.items() if name is None]
    if not data.made_by and len(gone) < len(present):  # A written note outlasts a file that is only one of its cues.
        gone = [path for path in gone if PurePosixPath(path).name in node.text]
    if gone:
        return _lapsed(note, f"{gone[0]} is gone")
    if data.runs and any(is_gone(each, root) for each in steps_of(data.runs, ".", "")):
        return _lapsed(note, "its command names a script that is gone")
    if renames := [f"({path} is now {name}.)" for path, name in present.items() if name and name != path]:
        note = replace(note, node=replace(node, text=" ".join((node.text, *renames))))
        return _changed(note, names=list(filter(None, present.values())))  # So judging it again adds nothing.
    return note


def _changed(note: Stored, **data: object) -> Stored:
    return replace(note, node=replace(note.node, data=note.data | data))


def _lapsed(note: Stored, cause: str) -> Stored:
    return replace(note, node=replace(note.node, status=LAPSED, data=note.data | {"lapsed": cause}))


def _with_confirmed_cues(graph: Graph, note: Stored) -> NoteData:
    """Return a note's data with the cues of the notes that it said again, which go when those are forgotten."""
    data = NoteData.of(note)
    if data.made_by or data.sessions == 1:
        return data
    cues, newer, seen = data.cues, [note], {note.id}
    while newer:
        replaced = graph.get(link.target for one in newer for link in one.node.links if link.relation == "supersedes")
        newer = [each for each in replaced.values() if each.id not in seen and each.node.kind == Kind.NOTE]
        seen.update(replaced)
        for each in newer:
            cues = joined_cues(cues, NoteData.of(each).cues)
    return replace(data, cues=cues)


def _following(data: NoteData, later: dict[str, list[str]]) -> NoteData:
    names = tuple(name for path in data.cues.files for name in later.get(path, ()))
    return replace(data, cues=joined_cues(data.cues, Cues(files=names))) if names else data


def joined_cues(one: Cues, other: Cues) -> Cues:
    """Return the cues of both."""
    lists = ("files", "commands", "errors", "words")
    both = {name: tuple(dict.fromkeys((*getattr(one, name), *getattr(other, name)))) for name in lists}
    return replace(one, always=one.always or other.always, **both)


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

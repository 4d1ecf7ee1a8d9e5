"""`notes share`: the writing of chosen notes and lessons into the repository, without what is private in them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lorepath.admin.atomic_write import atomic_write
from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import ACTIVE, LessonData
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import SHARED_NOTES, Cues, NoteData
from lorepath.core.text.cleanup import cleaned
from lorepath.ingest.shared_notes import checked
from lorepath.memories.changes.conclusions import bypass_in
from lorepath.memories.items import to_items
from lorepath.memories.notes.active import lessons_here
from lorepath.memories.notes.lesson_cues import as_cues
from lorepath.memories.notes.lesson_text import as_rule
from lorepath.memories.notes.note_lookup import as_note, holds
from lorepath.memories.notes.project_calls import judge_of
from lorepath.readers import checkout_files, git_removals
from lorepath.readers.documents.shared_notes import SharedNote, line_of, read_notes, with_notes
from lorepath.readers.git_program import output_or_none
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_ANY_HOME = (
    r"(?:/mnt/\w|/var|/usr)?/(?:Users|home)/[\w.@-]*\w|/root\b|(?i:[a-z]:[\\/]+Users[\\/]+)(?:[\w .-]+(?=[\\/])|\w+)"
    r"|-(?:Users|home)-\w+"  # An agent names a project's folder of transcripts so.
)


class ShareReport(Struct, kw_only=True):
    """What `notes share` wrote or, in a dry run, would write."""

    path: str = SHARED_NOTES
    added: dict[str, str] = {}
    """Each new line, by the id of its note or lesson."""
    unchanged: list[str] = []
    """The ids of those that the file has already."""
    notices: list[str] = []


def share(workspace: Workspace, ids: Sequence[str], *, quotes: bool, dry_run: bool) -> ShareReport:
    """Add notes and lessons to the file. One that was named and cannot be shared stops them all."""
    root, report = workspace.here.root, ShareReport()
    before = _present_text(root)
    there = {key for each in read_notes(before).notes.values() for key in (each.ref, each.text)}
    author, added = output_or_none(root, "config", "user.name") or workspace.owner, list[SharedNote]()
    with workspace.read() as graph:
        named = {each.id: each for each in (graph.resolve(one, Kind.NOTE, Kind.LESSON) for one in ids)}
        chosen = list(named.values()) or _unnamed(workspace, graph)
        for stored, item in zip(chosen, to_items(graph, chosen), strict=True):
            if item.origin == "document" or there & {item.id, " ".join(item.text.split())}:
                report.unchanged.append(item.id)
                continue
            try:
                note = checked(workspace, _without_home(_as_shared(stored, item, author, quotes), root))
            except InputError as error:
                if named:
                    raise InputError(f"{item.id} cannot be shared, so nothing was written. {error}") from error
                report.notices.append(f"{item.id} was left out. {error}")
                continue
            if bypass := bypass_in(f"{note.text}\n{note.quote}", lambda: judge_of(graph, workspace.project)):
                report.notices.append(f"{item.id} will not come unasked, since `{bypass}` can get past a safeguard.")
            elif note.cues == Cues():
                report.notices.append(f"{item.id} will not come unasked, since it has no cue.")
            added.append(note)
    report.added = {each.ref: line_of(each) for each in added}
    if added and git_removals.ignored_among(root, [SHARED_NOTES]):
        report.notices.append(f"git ignores {SHARED_NOTES}, so no one else will get it. Change .gitignore.")
    if added and not dry_run:
        _write(root / SHARED_NOTES, with_notes(before, added))
    return report


def _present_text(root: Path) -> str:
    file = root / SHARED_NOTES
    if os.path.realpath(file) != str(file):
        raise InputError(f"{SHARED_NOTES} is reached through a link, and is not written. Make it a plain file.")
    try:
        text = checkout_files.text_of(root, SHARED_NOTES) if checkout_files.exists(root, SHARED_NOTES) else ""
    except ReadError as error:
        raise InputError(f"{SHARED_NOTES} cannot be added to: {error}.") from error
    if read_notes(text).has_conflict:
        raise InputError(f"{SHARED_NOTES} has a merge conflict. Resolve it first.")
    return text


def _unnamed(workspace: Workspace, graph: Graph) -> list[Stored]:
    """Return what is offered when nothing is named: the project's written notes, and repairs for any machine."""
    notes = [each for each in graph.of_kind(Kind.NOTE) if not NoteData.of(each).made_by]
    notes = [each for each, item in zip(notes, to_items(graph, notes), strict=True) if holds(item)]
    lessons = [each for each in lessons_here(workspace, graph) if LessonData.of(each).remedy]
    lessons = [each for each in lessons if LessonData.of(each).about != "machine"]
    found = (*sorted(notes, key=lambda each: each.recency, reverse=True), *lessons)
    own = (each for each in found if each.scope != workspace.user and not each.node.task)
    return [each for each in own if each.node.status == ACTIVE]


def _as_shared(stored: Stored, item: Item, sharer: str, quotes: bool) -> SharedNote:
    author = cleaned(item.speaker or sharer)
    if item.labels:
        raise InputError(f"It is labelled {', '.join(item.labels)}, and a file cannot keep to a policy.")
    note = SharedNote(text=item.text, author=author, day=to_datetime(stored.node.occurred_at or 0).date(), ref=item.id)
    if item.kind == Kind.LESSON:
        lesson = LessonData.of(stored)
        if lesson.lapsed:
            raise InputError(f"It no longer holds: {lesson.lapsed}.")
        if not (lesson.remedy or quotes):
            raise InputError("It knows no repair, and only --quotes lets out its error.")
        text = as_rule(lesson).removeprefix("- ").replace("On this machine", f"On {author}'s machine", 1)
        return replace(note, text=text, cues=as_cues(lesson), quote=lesson.error * quotes)
    data = NoteData.of(item)
    if data.lapsed:
        raise InputError(f"It no longer holds: {as_note(item).cause}.")
    if data.is_derived and item.quote and not quotes:
        raise InputError("It is made of a quotation, which only --quotes lets out.")
    quote = item.quote if quotes and item.quote and item.quote not in item.text else ""
    return replace(note, cues=data.cues, conditions=NoteData.of(stored).conditions, quote=quote)


def _without_home(note: SharedNote, root: Path) -> SharedNote:
    """Return a note with the project's paths counted from its root, and with `~` for anyone's home folder."""
    own, home = (re.escape(str(each)) for each in (root, Path.home()))
    folders = re.compile(rf"(?<![\w.~-])(?:(?P<root>{own}(?:[\\/](?=[\w.])|(?![\w-])))|{home}(?![\w-])|{_ANY_HOME})")

    def public(text: str) -> str:
        return folders.sub(lambda found: "~" if not found["root"] else "" if found[0][-1] in "/\\" else ".", text)

    def longest_part(phrase: str) -> str:
        """Return what a teammate's error or prompt has too, since a phrase must come up whole."""
        return max(folders.sub("\n", phrase).split("\n"), key=len)

    cues = replace(
        note.cues,
        commands=tuple(map(public, note.cues.commands)),
        errors=tuple(map(longest_part, note.cues.errors)),
        words=tuple(map(longest_part, note.cues.words)),
    )
    conditions = replace(note.conditions, unless_ran=tuple(map(public, note.conditions.unless_ran)))
    return replace(note, text=public(note.text), quote=public(note.quote), cues=cues, conditions=conditions)


def _write(file: Path, text: str) -> None:
    """Write the file with the line ends that it had. A new one gets the usual permissions."""
    file.parent.mkdir(exist_ok=True)
    file.touch()
    before = file.read_bytes()
    with atomic_write(file, keep_mode=True) as stream:
        encoding = "utf-8-sig" if before.startswith(b"\xef\xbb\xbf") else "utf-8"
        stream.write(text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode(encoding))

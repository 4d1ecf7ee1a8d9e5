"""The stage of an ingest that stores the hosts' own memories as notes, each in the project that it is about."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.provenance import source_key
from lorepath.core.text.cleanup import cleaned
from lorepath.core.text.frame import without_own_output
from lorepath.hosts.table import hosts
from lorepath.ingest.pauses import Pauses, known_folders
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.memories.changes.conclusions import bypass_in
from lorepath.memories.notes import written_cues
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import recent_calls
from lorepath.memories.notes.named_cues import cues_named_in
from lorepath.memories.notes.written_notes import stored_form
from lorepath.readers import checkout_files
from lorepath.readers.host_memories import VERSION, Entry, folders_of, folders_of_session, memory_files, read_entries
from lorepath.workspace.projects.folders import folder_at

MEMORIES = "memories:"
"""The start of the place of a memory folder's cursor."""
_SHARED = "it is about several folders that are not one project"


class HostMemories:
    """The reading of every host's memory folders, which retires what a host has since deleted or reworded."""

    def __init__(self, run: Run, router: Router) -> None:
        self._run, self._router = run, router
        self._pauses = Pauses(run.workspace, run.report.notices)

    def read(self) -> None:
        run, prefix = self._run, f"{MEMORIES}{self._run.project}:"
        found: dict[str, tuple[str, list[Path]]] = dict.fromkeys(run.places(prefix), ("", []))
        for host, folder, files in memory_files(self._known_folders):
            found[prefix + shown(folder)] = host, files
        for place, (host, files) in found.items():
            if run.seconds_left < 0:  # A later hook finds the folder still unread.
                return
            try:
                self._read_folder(place, host, files)
            except OSError as error:
                run.skip(place.removeprefix(prefix), error)

    def _read_folder(self, place: str, host: str, files: list[Path]) -> None:
        run, before = self._run, self._run.cursor(place) or Cursor()
        stamp = make_id(stamp_of(filter(os.path.exists, files)), *files, VERSION, self._router.signature)
        if run.is_fresh(before, stamp):
            run.report.files_unchanged += len(before.projects)
            return
        notes, unread, skips = defaultdict[str, list[Node]](list), set(), len(run.report.skipped)
        unplaced: list[tuple[Path, Entry]] = []
        folders = folders_of(host, files[0].parent, self._known_folders) if files else ()
        for path in files if folders is None or any(map(self._project_at, folders)) else ():
            try:
                for project, note in self._notes(host, path, folders or (), unplaced):
                    notes[project].append(note)
            except ReadError as error:
                run.skip(path, error)
                unread |= {self._source(each, path) for each in before.projects.values()}
        if folders == () and files and not self._router.leaves_some_out:
            run.report.notices.append(f"{shown(files[0].parent)} was left out: nothing shows which project it is for.")
        # A host deletes old transcripts, and a note that one of them placed stays.
        placed_before = {
            key
            for path, entry in unplaced
            for project in set(before.projects.values())
            if entry.session and (key := self._source(project, path)) in before.projects
        }
        unread |= placed_before
        if (count := len(unplaced) - len(placed_before)) > 0:
            run.report.notices.append(
                f"Entries of {shown(files[0].parent)} were left out, since nothing shows their project: {count}."
            )
        # What could not be read, and what another project has, stays as it is.
        ours = {key for key, project in before.projects.items() if self._router.agrees(project, True)} - unread
        projects = {key: project for key, project in before.projects.items() if key not in ours}
        projects |= {note.source: project for project, own in notes.items() for note in own}
        with run.batch() as writer:
            if notes:
                run.register(writer)
            ids = {note.id for own in notes.values() for note in own}
            stored = writer.current(ids)
            for project, own in notes.items():
                writer.put(project, [_continued(note, stored.get(note.id)) for note in own])
            writer.retire([row for key in sorted(ours) for row in writer.rows_from(key) if row.id not in ids])
            run.save(writer, {place: Cursor(stamp=stamp, skips=len(run.report.skipped) - skips, projects=projects)})
        run.report.files_read += len({note.path for own in notes.values() for note in own})

    def _notes(
        self, host: str, path: Path, folders: tuple[str, ...], unplaced: list[tuple[Path, Entry]]
    ) -> Iterator[tuple[str, Node]]:
        for entry in read_entries(host, path):
            places = entry.folders or folders or folders_of_session(host, entry.session)
            if not places:
                unplaced.append((path, entry))
            project, *others = set(map(self._project_at, places)) or {""}
            if others:
                self._run.skip(path, _SHARED, entry.start_line)
            elif project and not self._pauses.holds_memory(project, entry, path):
                root = self._run.here.root if project in self._run.here.family else folder_at(Path(places[0])).root
                if (note := self._note(host, path, entry, project, root)).text:
                    yield project, note

    def _note(self, host: str, path: Path, entry: Entry, project: str, root: Path) -> Node:
        text = cleaned(without_own_output(entry.text)).strip()
        # A way past a safeguard is found by whoever asks, and is never offered.
        cues = Cues() if bypass_in(text, lambda: self._judge) else cues_named_in(text, root)
        cues = replace(written_cues.checked(self._run.workspace, replace(cues, files=())), files=cues.files)
        names = tuple(each for each in cues.files if checkout_files.is_file(root, each))
        return Node(
            id=make_id(project, host, path.parent.parent.name, entry.name or entry.wording),
            kind=Kind.NOTE,
            origin="agent",
            text=text,
            title=entry.title if entry.title != entry.text else None,
            data=stored_form(NoteData(cues=cues, names=names, host=host, made_by=f"{hosts()[host].title}'s memory")),
            occurred_at=max(entry.times, default=path.stat().st_mtime_ns // 1_000_000),
            path=shown(path),
            start_line=entry.start_line,
            end_line=entry.end_line,
            source=self._source(project, path),
        )

    def _source(self, project: str, path: Path) -> str:
        return source_key(project, self._run.client.key(shown(path)))

    def _project_at(self, folder: str) -> str:
        return self._router.project_at(os.path.expanduser(folder))

    @cached_property
    def _known_folders(self) -> list[str]:
        return known_folders(self._run.workspace)

    @cached_property
    def _judge(self) -> Judge:
        with self._run.workspace.read() as graph:
            return Judge(recent_calls(graph, self._run.here.family).own)


def _continued(note: Node, stored: Node | None) -> Node:
    """Return an unchanged note with the date that it had, and with the files by whose loss it lapses."""
    if stored is None or stored.text != note.text:
        return note
    data = NoteData.of(note)
    names = tuple(dict.fromkeys((*NoteData.of(stored).names, *data.names)))
    return replace(note, occurred_at=stored.occurred_at, data=stored_form(replace(data, names=names)))

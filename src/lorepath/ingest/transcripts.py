"""The stage of an ingest that streams transcripts into the store. Each batch also moves the file's cursor."""

import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.kinds import EVENT_KINDS, Kind
from lorepath.core.model.provenance import source_key, thread_id
from lorepath.core.model.records import VERBATIM, Checkpoint, EventRecord, Skip, ThreadRecord, TranscriptRecord
from lorepath.ingest import copied_turns
from lorepath.ingest.pauses import Pauses
from lorepath.ingest.prepared_events import Prepared, prepare
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Cursor, Run
from lorepath.ingest.session_placement import SessionPlacement
from lorepath.ingest.speakers import Attribution
from lorepath.ingest.thread_ids import ThreadIds
from lorepath.ingest.thread_writer import ThreadWriter
from lorepath.ingest.transcript_cursors import Reading, Transcript, is_built_in, outdated, reading_due
from lorepath.ingest.worker_pool import WORTH_WORKERS_BYTES, Workers
from lorepath.ingest.worker_process import read_records
from lorepath.readers.transcripts.foreign_database import is_database
from lorepath.store import catalog
from lorepath.store.duplicates import retire_thread
from lorepath.store.rows import rows_where
from lorepath.store.writer import Writer

# A batch holds the write lock for a few tenths of a second, which other writers can wait out.
_BATCH_EVENTS = 3000
_BATCH_CHARS = 4_000_000
_LINE_FILES = (".jsonl", ".ndjson", ".zst")
_SKIPS_TOLD = 100
# However late it is, a run reads this much, which is more than most turns.
_LEAST_STEP_BYTES = 200_000
_CLOCK_SKEW_MS = 60_000
_KINDS = frozenset((*EVENT_KINDS, "instruction"))


class Transcripts:
    """The stage of an ingest that reads transcripts."""

    def __init__(self, run: Run, router: Router) -> None:
        self._run, self._router = run, router
        self._ids = ThreadIds(run.store)
        self._capture, self._placement = ThreadWriter(self._ids), SessionPlacement(run, router)
        self._cursors: dict[Reading, tuple[str, Cursor]] = {}
        """The cursors to be saved with the next batch, each with its place."""
        self._copies: dict[str, int] = {}
        self._pauses = Pauses(run.workspace, run.report.notices)
        self._attribution = Attribution(run)
        self._limit = _BATCH_EVENTS
        self._position = self._total = 0

    def read(self, files: Sequence[Transcript]) -> None:
        readings = self._due(self._attribution.marked(files))
        self._placement.prepare([each.path for each in files], readings)
        self._position, self._total = 0, sum(each.cursor.size for each in readings)
        with Workers(self._worth_workers(readings)) as workers:
            for reading in readings:
                if self._position and self._run.seconds_left < 0:
                    self._run.behind.transcripts = True
                    break
                self._run.progress("Transcripts", self._position, self._total)
                try:
                    self._read(reading, workers.records(reading))
                except (ReadError, OSError) as error:
                    self._run.skip(reading.file.cited, error)
                self._position += reading.cursor.size
        self._flush()
        for project in sorted(self._capture.with_new_threads):
            if waiting := self._run.store.ask(copied_turns.holding_copies, project):
                with self._run.batch() as writer:
                    copied_turns.give_way(writer, project, waiting)

    def _due(self, files: Sequence[Transcript]) -> list[Reading]:
        readings: dict[str, Reading] = {}
        for file in files:
            try:
                if reading := reading_due(self._run, self._router, file, _size(file.path)):
                    readings.setdefault(reading.shared_place or reading.own_place, reading)
            except (ReadError, OSError) as error:
                self._run.skip(file.cited, error)
        return list(readings.values())

    def _worth_workers(self, readings: list[Reading]) -> list[Reading]:
        """Return the readings that are worth giving to worker processes.

        A hook gets none, as it may be ended at any moment. A plug-in's files stay here, as it may count on this
        process's state.
        """

        def is_large(chosen: list[Reading]) -> bool:
            return sum(each.bytes_left for each in chosen) >= WORTH_WORKERS_BYTES

        ours = [] if self._run.on_hook else [each for each in readings if is_built_in(each.reader)]
        if is_large(ours) and self._router.leaves_some_out:
            ours = list(filter(self._may_be_wanted, ours))
        return ours if is_large(ours) else []

    def _may_be_wanted(self, reading: Reading) -> bool:
        """Return whether a file may be wanted. Most of a history is other projects', as its first threads show."""
        if reading.cursor.checkpoint or reading.file.kept_in or not reading.file.path.name.endswith(_LINE_FILES):
            return True
        with suppress(ReadError, OSError), closing(read_records(reading.reader, reading.file.path, None)) as records:
            for thread in (each for each in records if isinstance(each, ThreadRecord)):
                return self._router.wants(thread)
        return False

    def _read(self, reading: Reading, records: Generator[TranscriptRecord | Prepared, None, None]) -> None:
        run, begun_with = self._run, reading.bytes_left
        with closing(records):
            if reading.file.terms:
                self._flush()  # The judgement goes by what is stored.
                reading.speakers = self._attribution.settle(reading)
            for record in records:
                if isinstance(record, Prepared | EventRecord):
                    self._take_event(reading, record)
                elif isinstance(record, Checkpoint):
                    self._take_checkpoint(reading, record)
                    if (
                        run.seconds_left < 0
                        and begun_with - reading.bytes_left > _LEAST_STEP_BYTES
                        and not reading.corrects
                    ):
                        run.behind.transcripts = True
                        return
                elif isinstance(record, Skip):
                    self._take_skip(reading, record)
                elif not self._take_thread(reading, record):
                    reading.cursor = replace(reading.cursor, checkpoint=None)
                    run.report.files_ignored += 1
                    break
                is_full = self._capture.events >= self._limit or self._capture.characters >= _BATCH_CHARS
                if is_full and not (self._capture.is_amid_form or self._capture.is_amid_copy):
                    self._flush()
            else:
                self._conclude(reading)
                run.report.files_read += 1
        self._note_cursor(reading, reading.stamp)

    def _take_event(self, reading: Reading, event: Prepared | EventRecord) -> None:
        given = event.record if isinstance(event, Prepared) else event
        if given.kind not in _KINDS:
            self._take_skip(reading, Skip(f"its reader gave an event of the unknown kind {given.kind!r}", given.line))
        elif (project := self._project_of(reading, given.thread)) and (record := self._kept(reading, project, given)):
            prepared = event if isinstance(event, Prepared) and record is given else prepare(record)
            self._capture.event(project, prepared, reading.file.cited)
            reading.heads[record.thread] = "" if record.kind == "instruction" else record.key
            if reading.corrects:
                reading.found.setdefault(project, set()).add(self._ids.event(project, record.thread, record.key))

    def _kept(self, reading: Reading, project: str, record: EventRecord) -> EventRecord | None:
        """Return the event as it is to be stored. Of one that fell in a pause, that is only its place in the tree."""
        speaker = reading.speaker_of(record.thread)
        path = reading.file.path
        record, projects = self._placement.rerooted(record, path), (project, self._placement.origin_of(record, path))
        holds = partial(self._pauses.holds, event=record, file=path, timed=reading.reader.timed)
        is_unheard = any(map(holds, filter(None, projects)))
        if record.kind == "instruction" and (speaker or is_unheard):
            return None  # Another person's standing instructions are not the owner's.
        if is_unheard:
            self._capture.unheard(project, record)
            return EventRecord(
                thread=record.thread, key=record.key, parent=record.parent, kind=Kind.ERASED, origin="tool"
            )
        if speaker:
            by_agent = {"for_speaker": True} if record.kind == Kind.TURN and record.origin != "human" else {}
            record = replace(record, speaker=speaker, data=record.data | by_agent)
        if (record.occurred_at or 0) > time.time() * 1000 + _CLOCK_SKEW_MS:
            # Nothing in a file was said after it was last written.
            written = os.stat(reading.file.path).st_mtime_ns // 1_000_000
            record = replace(record, occurred_at=min(written, self._run.workspace.now()))
        return record

    def _project_of(self, reading: Reading, thread: str) -> str:
        """Return a thread's project. The cursor has it for a thread whose record lies before the checkpoint."""
        if thread not in reading.projects:
            cursor = reading.cursor
            recorded = cursor.threads.get(thread, self._router.default if cursor.home is None else cursor.home)
            reading.projects[thread] = self._router.present_project(thread, recorded)
        return reading.projects[thread]

    def _take_thread(self, reading: Reading, record: ThreadRecord) -> bool:
        """Take a thread's record, and return whether to read on.

        A file that starts with a thread of a project that is not read has no other threads.
        """
        if record.errand:
            self._retire_errand(reading, record.key)
            return False
        record = replace(record, speaker=reading.speaker_of(record.key) or record.speaker)
        vouched = reading.speakers.get(record.key) == ""
        if reading.file.kept_in and (not vouched or reading.file.packed):
            record = replace(record, cwd=reading.file.kept_in, remote=None, copy=max(VERBATIM, record.copy))
        cursor, is_placed = reading.cursor, bool(record.cwd or record.general)
        only_adds = cursor.checkpoint and cursor.placed and not is_placed  # A new title is such a record.
        if record.key not in reading.projects and record.key not in cursor.threads and not only_adds:
            if self._copies.setdefault(record.key, record.copy) != record.copy:
                self._flush()  # The router chooses between an original and its copy by what is stored.
            reading.projects[record.key] = self._placement.project_of(record, reading.file.path)
        project = self._project_of(reading, record.key)
        if cursor.home is None:
            reading.cursor = replace(cursor, home=project, placed=is_placed)
        if not project and record.copy:
            if reading.corrects:  # An older reader may have stored it.
                reading.found.setdefault(self._run.project, set())
            return True
        if not project:
            return not (record.cwd and not reading.heads and reading.file.path.name.endswith(_LINE_FILES))
        if self._capture.has_form_of(project, record):
            self._flush()
        marks = {"sent": self._router.insists, "vouched": vouched}
        self._capture.thread(project, record, reading.file.cited, reading.reader.name, **marks)
        if record.head:
            reading.heads[record.key] = ""
        return True

    def _retire_errand(self, reading: Reading, key: str) -> None:
        """Retire a host's errand that an older reader took for a session. The file's cursor stays in that project."""
        with self._run.store.reading() as tx:
            rows = rows_where(tx, "id", [thread_id(each, key) for each in catalog.projects(tx)])
        for row in rows:
            reading.cursor = replace(reading.cursor, home=row.scope, placed=True)
            if row.ended_at is None:
                with self._run.batch() as writer:
                    retire_thread(writer, row.id)

    def _take_checkpoint(self, reading: Reading, checkpoint: Checkpoint) -> None:
        cursor = reading.cursor = replace(reading.cursor, checkpoint=checkpoint)
        if not reading.corrects:  # A correction has to see the whole file in one pass.
            self._note_cursor(reading)
        self._run.progress("Transcripts", self._position + min(checkpoint.offset, cursor.size), self._total)

    def _note_cursor(self, reading: Reading, stamp: str = "") -> None:
        cursor = reading.cursor
        home = self._router.default if cursor.home is None else cursor.home
        elsewhere = {key: project for key, project in reading.projects.items() if project != home}
        cursor = reading.cursor = replace(cursor, threads=cursor.threads | elsewhere)
        self._cursors[reading] = reading.place, replace(cursor, stamp=stamp, skips=cursor.skips + reading.skips)

    def _take_skip(self, reading: Reading, skip: Skip) -> None:
        if skip.quiet:
            self._run.report.records_ignored += 1
            return
        reading.skips += 1
        if reading.skips <= _SKIPS_TOLD:
            self._run.skip(reading.file.cited, skip.reason, skip.line)

    def _conclude(self, reading: Reading) -> None:
        if reading.skips > _SKIPS_TOLD:
            self._run.skip(reading.file.cited, f"{reading.skips - _SKIPS_TOLD:,} more parts of it could not be read")
        for key, head in reading.heads.items():
            if head:
                project = reading.projects[key]
                self._capture.ends_at(project, self._ids.thread(project, key), self._ids.event(project, key, head))
        for project, ids in reading.found.items():
            self._retire_others(source_key(project, reading.file.cited), ids, reading)

    def _retire_others(self, source: str, found: set[str], reading: Reading) -> None:
        """Retire the events that an older reader stored and the present one does not find, and what came of them."""
        self._flush()
        with self._run.batch() as writer:
            rows = writer.rows_from(source, "")
            # Another machine's file of this path holds other threads, and a database may have lost some since.
            if self._run.store.shared or is_database(reading.file.path):
                met = {row.thread for row in rows if row.id in found}
                rows = [row for row in rows if row.thread in met]
            rows = [row for row in rows if row.kind != Kind.THREAD and row.id not in found]
            writer.retire([row for row in rows if row.step is not None or row.parent not in found])

    def _flush(self) -> None:
        if not (self._cursors or self._capture.pending):
            return
        with self._run.batch() as writer:
            self._run.register(writer)
            self._capture.write(writer)
            self._save_cursors(writer)
            writer.log.flush()
            reworked = writer.log.projection.paths.reworked
        self._cursors = {}
        # Growing with a thread that keeps being worked out again keeps the total work linear.
        self._limit = max(_BATCH_EVENTS, reworked // 2)

    def _save_cursors(self, writer: Writer) -> None:
        """Save the cursors. A shared one is kept with its threads' project, and replaces this run's own."""
        run = self._run
        for reading, (place, cursor) in self._cursors.items():
            is_shared = place == reading.shared_place
            run.save(writer, {place: cursor}, cursor.home if is_shared else None)
            if is_shared and run.cursor(reading.own_place):
                run.drop(writer, [reading.own_place])


def read_outdated(run: Run) -> None:
    if (files := outdated(run)) and not run.excluded:
        Transcripts(run, Router(run, discovered=False, everything=True, asked=False)).read(files)


def _size(path: Path) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 1  # Reading it will say why.

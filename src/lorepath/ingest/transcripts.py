"""Transcripts into the store, streamed, in batches that each move the file's cursor with them."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.conversation.capture import Capture, event_id, thread_id
from lorepath.derive import loop
from lorepath.errors import ReadError
from lorepath.ingest.routing import Router
from lorepath.ingest.run import Cursor, Run, stamp_of
from lorepath.model.kinds import EVENT_KINDS, Kind
from lorepath.model.provenance import source_key
from lorepath.model.records import Checkpoint, EventRecord, Skip, ThreadRecord, TranscriptRecord
from lorepath.readers import limits
from lorepath.readers.probe import probe
from lorepath.readers.reader import Reader
from lorepath.readers.registry import reader_for, reader_named
from lorepath.store import catalog, erasure
from lorepath.workspace import journal

# A batch holds the write lock for a few tenths of a second, which other writers can wait out.
_BATCH_EVENTS = 4000
_BATCH_CHARS = 4_000_000
_SEAL_BYTES = 4096
_LINE_FILES = (".jsonl", ".ndjson", ".zst")
_SKIPS_TOLD = 100
_KINDS = frozenset((*EVENT_KINDS, "instruction"))

UNKNOWN_FORMAT = (
    "it is not a document, or a transcript in any format that Lorepath knows; "
    "the plain chat format is one JSON object a line, with `role` and `content`"
)


class Transcript(NamedTuple):
    """A file that may hold conversations."""

    path: Path
    cited: str
    required: bool = False
    """Whether it is a fault, worth a warning, that no reader knows it."""
    place: str = ""
    """The key of its cursor, where an earlier run has decided that."""


@dataclass
class _Reading:
    """One pass over one file."""

    file: Transcript
    reader: Reader
    place: str
    cursor: Cursor
    corrects: bool
    """Whether it replaces what an older reader made of the same bytes."""
    projects: dict[str, str] = field(default_factory=dict)
    """The project of each thread that has been met."""
    heads: dict[str, str] = field(default_factory=dict)
    """Each thread's last event; empty where that does not decide its head."""
    found: dict[str, set[str]] = field(default_factory=dict)
    """When it `corrects`, the ids of the events, by project."""
    skips: int = 0


class Transcripts:
    """The stage of an ingest that reads transcripts."""

    def __init__(self, run: Run, router: Router) -> None:
        self._run, self._router = run, router
        self._capture = Capture(loop.from_events)
        self._cursors: dict[str, Cursor] = {}
        self._retold: dict[str, bool] = {}
        self._pauses = journal.pauses()
        self._limit = _BATCH_EVENTS
        self._position = self._total = 0

    def read(self, files: Sequence[Transcript]) -> None:
        sizes = [_size(each.path) for each in files]
        self._position, self._total = 0, sum(sizes)
        for file, size in zip(files, sizes, strict=True):
            self._run.progress("Transcripts", self._position, self._total)
            try:
                self._read(file, size)
            except (ReadError, OSError) as error:
                self._run.skip(file.cited, error)
            self._position += size
        self._flush()

    def _read(self, file: Transcript, size: int) -> None:
        run, place = self._run, file.place or f"transcript:{self._router.mode}:{file.cited}"
        cursor = run.cursor(place)
        reader = reader_named(cursor.reader) if cursor else None
        same_routing = cursor is not None and cursor.version.partition(" ")[2] == self._router.signature
        is_behind = cursor is not None and _is_behind(cursor) and not run.starts_over(cursor)
        is_due = is_behind and not run.on_hook and not _has_expired(run, file.cited)
        if reader and same_routing and not is_due and run.is_fresh(cursor, stamp_of(reader.files(file.path))):
            run.report.files_unchanged += 1
            return
        reader = reader_for(probe(file.path)) if size else None
        if reader is None:
            if size and file.required:
                raise ReadError(UNKNOWN_FORMAT)
            run.report.files_ignored += 1
            return
        _refuse_if_huge(size)
        stamp = stamp_of(reader.files(file.path))
        fresh = Cursor(
            reader=reader.name,
            version=f"{reader.version} {self._router.signature}",
            size=size,
            seal=_seal(file.path, size),
        )
        if cursor and is_behind and not is_due and same_routing:  # Only its tail is read, so it stays behind.
            fresh = replace(fresh, version=cursor.version)
        if cursor and self._can_resume(cursor, fresh, file.path):
            fresh = replace(fresh, checkpoint=cursor.checkpoint, threads=cursor.threads, skips=cursor.skips)
        corrects = cursor is not None and _is_outdated(cursor, fresh, file.path)
        reading = _Reading(file, reader, place, fresh, corrects)
        if self._stream(reading):
            self._conclude(reading)
            run.report.files_read += 1
        else:
            run.report.files_ignored += 1
        self._cursors[place] = replace(reading.cursor, stamp=stamp, skips=fresh.skips + reading.skips)

    def _can_resume(self, cursor: Cursor, fresh: Cursor, path: Path) -> bool:
        if cursor.checkpoint is None or self._run.starts_over(cursor):
            return False
        if (cursor.reader, cursor.version) != (fresh.reader, fresh.version):
            return False
        if cursor.checkpoint.offset == 0:
            return True
        grown_or_interrupted = fresh.size > cursor.size or (fresh.size == cursor.size and not cursor.stamp)
        return grown_or_interrupted and _seal(path, cursor.size) == cursor.seal

    def _stream(self, reading: _Reading) -> bool:
        """Capture the file's records. False if it turns out to be one that is not to be read."""
        with closing(_guarded(reading.reader, reading.file.path, reading.cursor.checkpoint)) as records:
            for record in records:
                if isinstance(record, EventRecord):
                    self._take_event(reading, record)
                elif isinstance(record, Checkpoint):
                    self._take_checkpoint(reading, record)
                elif isinstance(record, Skip):
                    self._take_skip(reading, record)
                elif not self._take_thread(reading, record):
                    reading.cursor = replace(reading.cursor, checkpoint=None)
                    return False
                if self._capture.events >= self._limit or self._capture.characters >= _BATCH_CHARS:
                    self._flush()
        return True

    def _take_event(self, reading: _Reading, record: EventRecord) -> None:
        if self._pauses and any(start <= (record.occurred_at or 0) < end for start, end in self._pauses):
            # Said while capture was paused. Only its place in the tree is kept.
            record = EventRecord(
                thread=record.thread, key=record.key, parent=record.parent, kind=Kind.ERASED, origin="tool"
            )
        if record.kind not in _KINDS:
            self._take_skip(reading, Skip(f"its reader gave an event of the unknown kind {record.kind!r}", record.line))
        elif project := self._project_of(reading, record.thread):
            self._capture.event(project, record, reading.file.cited)
            reading.heads[record.thread] = "" if record.kind == "instruction" else record.key
            if reading.corrects:
                reading.found.setdefault(project, set()).add(event_id(project, record.key))

    def _project_of(self, reading: _Reading, thread: str) -> str:
        """For a thread whose record lies before the checkpoint, the cursor knows."""
        if thread not in reading.projects:
            recorded = reading.cursor.threads.get(thread, self._router.default)
            reading.projects[thread] = self._router.present_project(thread, recorded)
        return reading.projects[thread]

    def _take_thread(self, reading: _Reading, record: ThreadRecord) -> bool:
        """False if the file starts with a thread of a project that is not read, and so has no others."""
        if record.key not in reading.projects and record.key not in reading.cursor.threads:
            if self._retold.setdefault(record.key, record.copy) != record.copy:
                self._flush()  # The router chooses between an original and its copy by what is stored.
            reading.projects[record.key] = self._router.project_of(record, reading.file.path)
        project = self._project_of(reading, record.key)
        if not project and record.copy:
            if reading.corrects:  # An older reader may have stored it.
                reading.found.setdefault(self._run.project, set())
            return True
        if not project:
            return not (record.cwd and not reading.heads and reading.file.path.name.endswith(_LINE_FILES))
        self._capture.thread(project, record, reading.file.cited, reading.reader.name, sent=self._router.insists)
        if record.head:
            reading.heads[record.key] = ""
        return True

    def _take_checkpoint(self, reading: _Reading, checkpoint: Checkpoint) -> None:
        elsewhere = {key: project for key, project in reading.projects.items() if project != self._router.default}
        cursor = reading.cursor = replace(
            reading.cursor, checkpoint=checkpoint, threads=reading.cursor.threads | elsewhere
        )
        if not reading.corrects:  # A correction has to see the whole file in one pass.
            self._cursors[reading.place] = replace(cursor, skips=cursor.skips + reading.skips)
        self._run.progress("Transcripts", self._position + min(checkpoint.offset, cursor.size), self._total)

    def _take_skip(self, reading: _Reading, skip: Skip) -> None:
        reading.skips += 1
        if reading.skips <= _SKIPS_TOLD:
            self._run.skip(reading.file.cited, skip.reason, skip.line)

    def _conclude(self, reading: _Reading) -> None:
        if reading.skips > _SKIPS_TOLD:
            self._run.skip(reading.file.cited, f"{reading.skips - _SKIPS_TOLD:,} more parts of it could not be read")
        for key, head in reading.heads.items():
            if head:
                project = reading.projects[key]
                self._capture.ends_at(project, thread_id(project, key), event_id(project, head))
        for project, ids in reading.found.items():
            self._retire_others(source_key(project, reading.file.cited), ids)

    def _retire_others(self, source: str, found: set[str]) -> None:
        """What an older reader stored and the present one does not find was a mistake, as is what came of it."""
        self._flush()
        with self._run.batch() as writer:
            rows = writer.rows_from(source, "")
            if self._run.workspace.store.shared:  # Another machine's file of this path holds other threads.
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
            self._run.save(writer, self._cursors)
            writer.log.flush()
            reworked = writer.log.projection.paths.reworked
        self._cursors = {}
        # Growing with a thread that keeps being worked out again keeps the total work linear.
        self._limit = max(_BATCH_EVENTS, reworked // 2)


def read_outdated(run: Run) -> None:
    """Read again the files that an older reader stored and that are no one's source, as those of a hook are not."""
    files = []
    for place in run.places("transcript:"):
        _, _, _, found_by, cited = place.split(":", 4)
        is_behind = found_by == "path" and (cursor := run.cursor(place)) and _is_behind(cursor)
        if is_behind and os.path.isfile(path := run.here.root / cited) and not _has_expired(run, cited):
            files.append(Transcript(path, cited, place=place))
    if files and not run.excluded:
        Transcripts(run, Router(run, discovered=False, everything=True, asked=False)).read(files)


def _is_behind(cursor: Cursor) -> bool:
    """Whether an older version of one of Lorepath's own readers read it. A plug-in's waits for `--reread`."""
    reader = reader_named(cursor.reader)
    is_ours = reader is not None and getattr(reader.read, "__module__", "").startswith("lorepath.")
    return reader is not None and is_ours and cursor.version.partition(" ")[0] != str(reader.version)


def _has_expired(run: Run, cited: str) -> bool:
    """Whether retention has taken any of a file's events, which reading it again would put back."""
    with run.workspace.store.reading() as tx:
        return erasure.has_expired_events(tx, [source_key(project, cited) for project in catalog.projects(tx)])


def _is_outdated(cursor: Cursor, fresh: Cursor, path: Path) -> bool:
    """Whether another reader read bytes that are still there. What a vendor has cleaned away stays remembered."""
    same_reader = (cursor.reader, cursor.version.partition(" ")[0]) == (fresh.reader, fresh.version.partition(" ")[0])
    return not same_reader and _seal(path, cursor.size) == cursor.seal


def _guarded(reader: Reader, path: Path, since: Checkpoint | None) -> Generator[TranscriptRecord, None, None]:
    """A reader may be a third party's, and its fault costs only the rest of one file."""
    try:
        for record in reader.read(path, since):
            if not isinstance(record, TranscriptRecord):
                raise TypeError("not a record")
            yield record
    except (ReadError, OSError):
        raise
    except Exception as error:
        raise ReadError(f"the {reader.name} reader failed on it ({type(error).__name__})") from error


def _size(path: Path) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 1  # Reading it will say why.


def _refuse_if_huge(size: int) -> None:
    if size > limits.MAX_TRANSCRIPT_BYTES:
        raise ReadError(f"it is larger than the limit of {limits.MAX_TRANSCRIPT_BYTES // limits.MEGABYTE:,} MB")


def _seal(path: Path, size: int) -> str:
    with path.open("rb") as stream:
        start = stream.read(min(size, _SEAL_BYTES))
        stream.seek(max(0, size - _SEAL_BYTES))
        return blake2b(start + stream.read(min(size, _SEAL_BYTES)), digest_size=8).hexdigest()

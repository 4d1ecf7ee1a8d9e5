"""Transcripts into the store, streamed, in batches that each move the file's cursor with them."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.conversation.capture import Capture, event_id, thread_id
from lorepath.errors import ReadError
from lorepath.ingest.routing import NOWHERE, Router
from lorepath.ingest.run import Cursor, Run, stamp_of
from lorepath.model.provenance import source_key
from lorepath.model.records import Checkpoint, EventRecord, ThreadRecord, TranscriptRecord
from lorepath.readers import limits
from lorepath.readers.decoding import cause_of
from lorepath.readers.probe import probe
from lorepath.readers.reader import Reader
from lorepath.readers.registry import reader_for, reader_named

# A batch holds the write lock for a few tenths of a second, which other writers can wait out.
_BATCH_EVENTS = 4000
_BATCH_CHARS = 4_000_000
_SEAL_BYTES = 4096
_LINE_FILES = (".jsonl", ".ndjson", ".zst")
_SKIPS_TOLD = 100


class Transcript(NamedTuple):
    path: Path
    cited: str
    required: bool = False
    """Whether it is a fault, worth a warning, that no reader knows it."""


class Transcripts:
    def __init__(self, run: Run, router: Router) -> None:
        self._run, self._router = run, router
        self._capture = Capture(run.workspace.owner)
        self._cursors: dict[str, Cursor] = {}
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
                self._run.skip(file.cited, cause_of(error) if isinstance(error, OSError) else error)
            self._position += size
        self._flush()

    def _read(self, file: Transcript, size: int) -> None:
        run, place = self._run, f"transcript:{self._router.mode}:{file.cited}"
        cursor = run.cursor(place)
        reader = reader_named(cursor.reader) if cursor else None
        same_routing = cursor is not None and cursor.version.partition(" ")[2] == self._router.signature
        if reader and same_routing and run.is_fresh(cursor, stamp_of(reader.files(file.path))):
            run.report.files_unchanged += 1
            return
        reader = reader_for(probe(file.path)) if size else None
        if reader is None:
            if size and file.required:
                raise ReadError("it is not a transcript in any format that Lorepath knows")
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
        if cursor and self._can_resume(cursor, fresh, file.path):
            fresh = replace(fresh, checkpoint=cursor.checkpoint, threads=cursor.threads, skips=cursor.skips)
        outdated = bool(cursor and run.reread and cursor.version.split()[0] != str(reader.version))
        self._cursors[place] = replace(self._stream(file, reader, place, fresh, outdated), stamp=stamp)
        run.report.files_read += 1

    def _can_resume(self, cursor: Cursor, fresh: Cursor, path: Path) -> bool:
        if cursor.checkpoint is None or self._run.starts_over(cursor):
            return False
        if (cursor.reader, cursor.version) != (fresh.reader, fresh.version):
            return False
        if cursor.checkpoint.offset == 0:
            return True
        grown_or_interrupted = fresh.size > cursor.size or (fresh.size == cursor.size and not cursor.stamp)
        return grown_or_interrupted and _seal(path, cursor.size) == cursor.seal

    def _stream(self, file: Transcript, reader: Reader, place: str, cursor: Cursor, outdated: bool) -> Cursor:
        capture, router = self._capture, self._router
        projects, default = dict(cursor.threads), router.default
        met: set[str] = set(projects)
        heads: dict[str, str] = {}
        kept: dict[str, set[str]] = {}
        skips = 0
        with closing(_guarded(reader, file.path, cursor.checkpoint)) as records:
            for record in records:
                if isinstance(record, EventRecord):
                    if project := projects.get(record.thread, default):
                        capture.event(project, record, file.cited)
                        heads[record.thread] = record.key if record.kind != "instruction" else ""
                        if outdated:
                            kept.setdefault(project, set()).add(event_id(project, record.key))
                elif isinstance(record, ThreadRecord):
                    if record.key not in met and (project := router.project_of(record)) != default:
                        projects[record.key] = project
                    met.add(record.key)
                    if project := projects.get(record.key, default):
                        capture.thread(project, record, file.cited, reader.name)
                        heads |= {record.key: ""} if record.head else {}
                    elif not heads and file.path.name.endswith(_LINE_FILES) and record.cwd:
                        return replace(cursor, checkpoint=None)  # Another project's, so the rest is too.
                elif isinstance(record, Checkpoint):
                    cursor = replace(cursor, checkpoint=record, threads=dict(projects), skips=max(cursor.skips, skips))
                    self._cursors[place] = cursor
                    self._run.progress("Transcripts", self._position + min(record.offset, cursor.size), self._total)
                elif (skips := skips + 1) <= _SKIPS_TOLD:
                    self._run.skip(file.cited, record.reason, record.line)
                if capture.events >= self._limit or capture.characters >= _BATCH_CHARS:
                    self._flush()
        if skips > _SKIPS_TOLD:
            self._run.skip(file.cited, f"{skips - _SKIPS_TOLD:,} more parts of it could not be read")
        for key, head in heads.items():
            if head and (project := projects.get(key, default)) != NOWHERE:
                capture.ends_at(project, thread_id(project, key), event_id(project, head))
        self._retire_unread(file, kept)
        return replace(cursor, skips=max(cursor.skips, skips))

    def _retire_unread(self, file: Transcript, kept: dict[str, set[str]]) -> None:
        """What an older reader stored and the present one does not find was a mistake."""
        for project, ids in kept.items():
            self._flush()
            with self._run.batch() as writer:
                rows = writer.rows_from(source_key(project, file.cited), "")
                writer.retire(
                    [
                        row
                        for row in rows
                        if row.kind != "thread" and (row.id if row.step is not None else row.parent) not in ids
                    ]
                )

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


def _guarded(reader: Reader, path: Path, since: Checkpoint | None) -> Generator[TranscriptRecord, None, None]:
    """A reader may be a third party's, and its fault costs only the rest of one file."""
    try:
        yield from reader.read(path, since)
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

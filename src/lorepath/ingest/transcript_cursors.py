"""The cursors that say how far each transcript has been read, and so what is still to read.

A file whose threads all went to one project has one cursor, shared by `ingest`, `--history` and every hook. Only a
run that would send them elsewhere, or that left some out, keeps a cursor for its own way of routing.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.errors import ReadError
from lorepath.core.model.provenance import source_key
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Cursor, Run, shown, stamp_of
from lorepath.readers import limits
from lorepath.readers.probe import probe
from lorepath.readers.reader import Reader
from lorepath.readers.registry import host_readers, reader_for, reader_named
from lorepath.store import catalog, erasure

_SHARED, _OWN = "session:", "transcript:"
_SEAL_BYTES = 4096
_GLANCE = 4096, 3  # Bytes and lines.

UNKNOWN_SPEAKER = "someone (came with the repository)"
UNKNOWN_FORMAT = (
    "it is not a document, or a transcript in any format that Lorepath knows; "
    "the plain chat format is one JSON object a line, with `role` and `content`"
)
UNKNOWN_HISTORY = "it is an agent's history in a form that this version of Lorepath does not know"


class Transcript(NamedTuple):
    """A file that may hold conversations."""

    path: Path
    cited: str
    required: bool = False
    """True if it is a fault, worth a warning, that no reader knows the file."""
    place: str = ""
    """The key of its cursor, where an earlier run has decided that."""
    speaker: str = ""
    """The person in it, if that is not the owner."""
    kept_in: str = ""
    """The project in which it lies. Another person's session belongs there, wherever it began."""
    named: bool = False
    """True if this very file was given to be read."""
    found_under: Path | None = None
    """The top of the folder or the unpacked archive in which it was met."""
    packed: bool = False
    terms: str = ""
    """Where its speakers have to be judged, a hash of what they are judged by."""


@dataclass(eq=False)
class Reading:
    """One pass over one file."""

    file: Transcript
    reader: Reader
    cursor: Cursor
    stamp: str
    own_place: str
    shared_place: str
    """The key of the shared cursor, or empty where that is not this run's to move."""
    corrects: bool
    """True if this pass replaces what an older reader made of the same bytes."""
    projects: dict[str, str] = field(default_factory=dict)
    """The project of each thread that has been met."""
    heads: dict[str, str] = field(default_factory=dict)
    """The last event of each thread, or empty where that does not decide its head."""
    found: dict[str, set[str]] = field(default_factory=dict)
    """The ids of the events by project, gathered only when the pass `corrects`."""
    skips: int = 0
    speakers: dict[str, str] = field(default_factory=dict)
    """The person in each thread, where the file has `terms`. The owner has no name."""

    def speaker_of(self, thread: str) -> str:
        """Return the name of the thread's person. A thread written after the judgement has no evidence yet."""
        return self.speakers.get(thread, UNKNOWN_SPEAKER if self.file.terms else self.file.speaker)

    @property
    def bytes_left(self) -> int:
        return self.cursor.size - (self.cursor.checkpoint.offset if self.cursor.checkpoint else 0)

    @property
    def place(self) -> str:
        """The key under which the cursor is to be saved."""
        return (self.cursor.home and not self.cursor.threads and self.shared_place) or self.own_place


def reading_due(run: Run, router: Router, file: Transcript, size: int) -> Reading | None:
    """Return the pass that a file needs, or raise `ReadError`.

    A file that is unchanged or is no transcript gives None, and is counted in the report.
    """
    own_place = file.place or f"{_OWN}{router.mode}:{file.cited}"
    shared_place, shared = _shared(run, router, file)
    cursor = run.cursor(own_place)
    same_routing = cursor is not None and cursor.version.partition(" ")[2] == router.signature
    if shared and not (cursor and same_routing and cursor.size > shared.size):
        cursor, file, same_routing = shared, file._replace(cited=shared.name), shared.sent or not router.insists
    reader = reader_named(cursor.reader) if cursor else None
    is_behind = cursor is not None and _is_behind(cursor) and not run.starts_over(cursor)
    is_due = is_behind and not run.on_hook and not _has_expired(run, file.cited)
    same_terms = cursor is not None and cursor.terms == file.terms
    if (
        reader
        and same_routing
        and same_terms
        and not is_due
        and run.is_fresh(cursor, stamp_of(reader.files(file.path)))
    ):
        run.report.files_unchanged += 1
        return None
    reader = _reader_of(file.path) if size else None
    if reader is None:
        if size and file.required:
            raise ReadError(UNKNOWN_FORMAT if file.named or file.found_under else UNKNOWN_HISTORY)
        run.report.files_ignored += 1
        return None
    limits.refuse_huge_transcript(size)
    stamp = stamp_of(reader.files(file.path))
    # If only the tail is read, the cursor keeps the older reader's version.
    version = _reader_version(cursor) if cursor and is_behind and not is_due and same_routing else reader.version
    fresh = Cursor(
        reader=reader.name,
        version=f"{version} {router.signature}",
        name=file.cited,
        size=size,
        seal=_seal(file.path, size),
        sent=router.insists or bool(shared and shared.sent),
        terms=file.terms,
    )
    # A judgement may retire what was stored, so it is followed by the whole file.
    if cursor and same_routing and same_terms and not file.terms and _can_resume(run, cursor, fresh, file.path):
        home = router.default if cursor.home is None else cursor.home
        fresh = replace(fresh, checkpoint=cursor.checkpoint, skips=cursor.skips)
        fresh = replace(fresh, home=home, placed=cursor.placed, threads=cursor.threads)
    corrects = cursor is not None and _is_outdated(cursor, fresh, file.path)
    return Reading(file, reader, fresh, stamp, own_place, shared_place, corrects)


def outdated(run: Run) -> list[Transcript]:
    """Return the files that an older reader stored and that may be no one's source, as those of a hook are not."""
    files = {place: Path(place.removeprefix(_SHARED)) for place in run.places(_SHARED)}
    for place in run.places(_OWN):
        _, _, _, found_by, cited = place.split(":", 4)
        files |= {place: run.here.root / cited} if found_by == "path" else {}
    found = []
    for place, path in files.items():
        if (cursor := run.cursor(place)) and _is_behind(cursor) and os.path.isfile(path):
            is_own = place.startswith(_OWN)
            cited = place.split(":", 4)[4] if is_own else cursor.name
            under = Path(path.anchor) if cursor.terms else None
            file = Transcript(path, cited, place=place if is_own else "", found_under=under)
            found += [] if _has_expired(run, cited) else [file]
    return found


def is_built_in(reader: Reader) -> bool:
    return getattr(reader.read, "__module__", "").startswith("lorepath.")


def _shared(run: Run, router: Router, file: Transcript) -> tuple[str, Cursor | None]:
    """Return the key of the file's shared cursor and that cursor, if any, or neither if this run cannot use it."""
    if file.cited not in (shown(file.path), run.cite(file.path)):  # What was unpacked has no lasting path.
        return "", None
    place = _SHARED + shown(os.path.realpath(file.path))
    cursor = run.cursor_anywhere(place)
    return (place, cursor) if cursor is None or router.agrees(cursor.home or "", cursor.placed) else ("", None)


def _reader_of(path: Path) -> Reader | None:
    """Return a file's reader. A history is thousands of files, so the first few records are tried first."""
    with suppress(ReadError):
        glance = probe(path, *_GLANCE)
        if glance.records and (reader := reader_for(glance, host_readers())):
            return reader
    return reader_for(probe(path))


def _reader_version(cursor: Cursor) -> str:
    return cursor.version.partition(" ")[0]


def _can_resume(run: Run, cursor: Cursor, fresh: Cursor, path: Path) -> bool:
    if cursor.checkpoint is None or run.starts_over(cursor) or not _has_same_reader(cursor, fresh):
        return False
    if cursor.checkpoint.offset == 0:
        return True
    grown_or_interrupted = fresh.size > cursor.size or (fresh.size == cursor.size and not cursor.stamp)
    return grown_or_interrupted and _seal(path, cursor.size) == cursor.seal


def _has_same_reader(cursor: Cursor, fresh: Cursor) -> bool:
    return (cursor.reader, _reader_version(cursor)) == (fresh.reader, _reader_version(fresh))


def _is_behind(cursor: Cursor) -> bool:
    """Return whether an older version of a built-in reader read the file. A plug-in's waits for `--reread`."""
    reader = reader_named(cursor.reader)
    return reader is not None and is_built_in(reader) and _reader_version(cursor) != str(reader.version)


def _has_expired(run: Run, cited: str) -> bool:
    """Return whether retention has taken any of a file's events, which reading it again would put back."""
    with run.store.reading() as tx:
        return erasure.has_expired_events(tx, [source_key(project, cited) for project in catalog.projects(tx)])


def _is_outdated(cursor: Cursor, fresh: Cursor, path: Path) -> bool:
    """Return whether another reader read bytes that are still there. What a vendor cleaned away stays remembered."""
    return not _has_same_reader(cursor, fresh) and _seal(path, cursor.size) == cursor.seal


def _seal(path: Path, size: int) -> str:
    with path.open("rb") as stream:
        start = stream.read(min(size, _SEAL_BYTES))
        stream.seek(max(0, size - _SEAL_BYTES))
        return blake2b(start + stream.read(min(size, _SEAL_BYTES)), digest_size=8).hexdigest()

"""A look through transcripts before they are stored: for a subagent's session, and for all that a session did."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import DAY
from lorepath.core.model.records import Checkpoint, EventRecord, ThreadRecord
from lorepath.ingest.session_work import KINDS, Deed, Work
from lorepath.ingest.worker_process import read_records
from lorepath.readers.probe import probe
from lorepath.readers.reader import Reader
from lorepath.readers.registry import reader_for

_GLANCE = 4096, 3  # Bytes and lines.
# A subagent's file is written while its session runs, or not long after.
_WRITTEN_WITHIN = DAY // 24
_SCANS_KEPT = 4


class _Scan(NamedTuple):
    """The threads of one file, and their calls and edits."""

    threads: dict[str, ThreadRecord]
    events: dict[str, list[EventRecord]]


class SessionSurvey:
    """The sessions in the files that one ingest was given."""

    def __init__(self, files: Sequence[Path] = (), readers: dict[Path, Reader] | None = None) -> None:
        """Take the files, and the readers of those for which one has been chosen."""
        self._files, self._readers = files, readers or {}
        self.first_thread = cache(self._first_thread)
        self._scan = lru_cache(_SCANS_KEPT)(self._scanned)

    def session_of(self, thread: ThreadRecord, file: Path) -> tuple[ThreadRecord, Path]:
        """Return the outermost thread that can be found above this one, with its file."""
        seen = {thread.key}
        while thread.parent and thread.parent not in seen and (found := self._parent(thread.parent, file)):
            seen.add(thread.parent)
            thread, file = found
        return thread, file

    def work_of(self, session: ThreadRecord, file: Path) -> Work:
        """Return the work of a session and of its subagents, in its own file or in theirs."""
        scans, family = [self._scan(file)], {session.key: session}
        written = self._written.get(file, 0)
        start = next((each.occurred_at for each in scans[0].events[session.key]), None) or written - DAY
        times = self._written.items() if scans[0].events[session.key] else ()  # It starts a subagent by a call.
        near = (path for path, time in times if start - _WRITTEN_WITHIN <= time <= written + _WRITTEN_WITHIN)
        others = {each: path for path in near if path != file and (each := self.first_thread(path)) and each.parent}
        subagents = [each for each in (*scans[0].threads.values(), *others) if each.parent]
        while more := [each for each in subagents if each.parent in family and each.key not in family]:
            family |= {each.key: each for each in more}
            scans += [self._scanned(others[each]) for each in more if each in others]
        return Work(
            Deed.of(event, thread.cwd or session.cwd or "")
            for key, thread in family.items()
            for scan in scans
            for event in scan.events.get(key, ())
        )

    def work_since(self, file: Path, since: Checkpoint | None, begun: str) -> Work:
        """Return the work in a file, from a checkpoint on."""
        return Work(Deed.of(each, begun) for own in self._scanned(file, since).events.values() for each in own)

    def _parent(self, key: str, file: Path) -> tuple[ThreadRecord, Path] | None:
        """Find a thread in the subagent's own file, or in one whose path has the vendor's id for it."""
        if (first := self.first_thread(file)) and first.key == key:
            return first, file
        if ".jsonl" not in file.name and (found := self._scan(file).threads.get(key)):
            return found, file
        ref = key.rpartition(":")[2]
        named = (path for name, path in self._names if ref in name)
        return next(((each, path) for path in named if (each := self.first_thread(path)) and each.key == key), None)

    @cached_property
    def _names(self) -> list[tuple[str, Path]]:
        return [(f"{each.parent.name}/{each.name}", each) for each in self._files]

    @cached_property
    def _written(self) -> dict[Path, int]:
        found = {}
        for path in self._files:
            with suppress(OSError):
                found[path] = os.stat(path).st_mtime_ns // 1_000_000
        return found

    def _first_thread(self, file: Path) -> ThreadRecord | None:
        with suppress(ReadError, OSError):
            if reader := self._reader(file):
                with closing(read_records(reader, file, None)) as records:
                    return next((each for each in records if isinstance(each, ThreadRecord)), None)
        return None

    def _scanned(self, file: Path, since: Checkpoint | None = None) -> _Scan:
        """Go through a file. Reading it for the store will tell of any fault."""
        scan = _Scan({}, defaultdict(list))
        with suppress(ReadError, OSError):
            for record in read_records(reader, file, since) if (reader := self._reader(file)) else ():
                if isinstance(record, ThreadRecord):
                    scan.threads.setdefault(record.key, record)
                elif isinstance(record, EventRecord) and record.kind in KINDS and not record.inherited:
                    scan.events[record.thread].append(record)
        return scan

    def _reader(self, file: Path) -> Reader | None:
        return self._readers.get(file) or reader_for(probe(file, *_GLANCE)) or reader_for(probe(file))

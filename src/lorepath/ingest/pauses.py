"""What was said while capture was paused, or its project excluded. It is never read.

Most turns are known by their time. For the formats that do not date each turn, the files are looked at when capture
stops and when it starts again, and the turns that came in between are kept out by their hashes. In a file that was not
looked at, every undated turn that may have come in between is kept out.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import ReadError, StoreError
from lorepath.core.model.ids import make_id
from lorepath.core.model.records import EventRecord
from lorepath.hosts.home import Home
from lorepath.ingest.birth_times import birth_time
from lorepath.ingest.worker_process import read_records
from lorepath.readers import folder_files
from lorepath.readers.host_memories import Entry, memory_files, read_entries
from lorepath.readers.probe import probe
from lorepath.readers.registry import reader_for, readers
from lorepath.store import catalog
from lorepath.workspace import journal
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

EXCLUDED = "excluded:"
"""This prefix stands before a span of time among a project's aliases."""
_EVERYWHERE = ""
_SECOND, _MINUTE = 1000, 60_000
# The system dates files by a coarser clock than the one that programs read.
_FILE_CLOCK_LAG, _FILE_CLOCK_TICK = 2 * _SECOND, 20


def set_paused(caller: Caller, paused: bool) -> bool:
    """Pause or resume capture in every project, and return whether that took effect."""
    if paused == journal.is_paused():
        return True
    if paused:
        return journal.set_paused(True) and note_stop(caller, _EVERYWHERE)
    if not (note_restart(caller, _EVERYWHERE, journal.pauses()[-1][0]) and journal.set_paused(False)):
        return False
    journal.drop_turns_before(_EVERYWHERE)
    return True


def note_stop(caller: Caller, project: str) -> bool:
    """Note the undated turns that there are, and return whether that could be saved."""
    marks = [mark for _, own in _memories(caller, 0) for mark in own]
    for place, files in _places(caller, project).items():
        marks += [make_id(place), *(mark for path in files for mark, _ in _undated_turns(path, 0))]
    return journal.note_turns_before(project, marks)


def note_restart(caller: Caller, project: str, since: int) -> bool:
    """Keep out the undated turns that have come since `note_stop`, and return whether that could be saved."""
    return journal.note_unheard(project, sorted(_unheard(caller, project, since)))


class Pauses:
    """The judge of which events fell in a pause or an exclusion."""

    def __init__(self, workspace: Workspace, notices: list[str]) -> None:
        self._workspace, self._notices = workspace, notices
        self._doubtful: dict[tuple[str, Path], set[str]] = {}
        self._known: dict[str, tuple[list[tuple[int, int]], set[str]]] = {}

    def holds(self, project: str, event: EventRecord, file: Path, *, timed: bool) -> bool:
        """Return whether the event was said while its project was not captured."""
        spans, marks = self._of(project)
        if not spans:
            return False
        time = event.occurred_at
        if marks and _mark(event, file) in marks:
            return True
        if not timed and event.key in self._doubtful_in(project, file):
            return True
        if time is None or (marks and _date_mark(event) in marks):
            return False
        # A time that was cut to the second or the minute may stand for a moment just after the end.
        step = 1 if timed else _SECOND if time % _MINUTE else _MINUTE
        return any(start <= time <= end - step for start, end in spans)

    def holds_memory(self, project: str, entry: Entry, file: Path) -> bool:
        """Return whether a host noted this while its project was not captured, or drew it from a session then."""
        spans, marks = self._of(project)
        written = os.stat(file).st_mtime_ns // 1_000_000
        for start, end in spans:
            is_watched = _file_mark(file, start) in marks
            if any(start <= time <= end for time in (*entry.times, *(() if is_watched else [written]))):
                return True
        return make_id(entry.wording) in marks

    def _doubtful_in(self, project: str, file: Path) -> set[str]:
        """Return the keys of the events that may have fallen in a pause at which their file was not looked at."""
        if (project, file) not in self._doubtful:
            spans, marks = self._of(project)
            unwatched = [(start, end) for start, end in spans if _file_mark(file, start) not in marks]
            found = self._doubtful[project, file] = _possibly_within(file, unwatched)
            if found:
                self._notices.append(
                    f"{len(found)} undated items of {file} were left out: "
                    "their session was open while capture was stopped, and they may have been said then."
                )
        return self._doubtful[project, file]

    def _of(self, project: str) -> tuple[list[tuple[int, int]], set[str]]:
        if project not in self._known:
            with self._workspace.store.reading() as tx:
                projects = catalog.projects(tx)
                row = projects.get(project)
                family = identity.family_of(projects, identity.head_of(projects, row)) if row else [project]
                excluded = [each.split("-") for each in identity.values(catalog.aliases(tx, family), EXCLUDED)]
            spans = [*journal.pauses(), *((int(start), int(end)) for start, end in excluded)]
            marks = journal.unheard([_EVERYWHERE, *family]) if spans else set()
            if journal.is_paused():
                marks |= _unheard(self._workspace, _EVERYWHERE, journal.pauses()[-1][0])
            self._known[project] = spans, marks
        return self._known[project]


def _possibly_within(file: Path, spans: list[tuple[int, int]]) -> set[str]:
    """Return the keys of the undated events whose file and session both reach into one of these spans."""
    written, born = os.stat(file).st_mtime_ns // 1_000_000, birth_time(file) or 0
    spans = [(start, end) for start, end in spans if born <= end and start - _FILE_CLOCK_TICK <= written]
    events = [each for _, each in _undated_turns(file, 0)] if spans else []
    dates: dict[str, set[int]] = {}
    for each in events:
        dates.setdefault(each.thread, set()).update(filter(None, [each.occurred_at]))
    found = set()
    for start, end in spans:
        begun = _latest_date(events, start)
        # A thread that has several dates gives each turn its own.
        open_threads = {
            key for key, own in dates.items() if len(own) < 2 and all(begun <= at < end - _SECOND for at in own)
        }
        found |= {each.key for each in events if each.thread in open_threads}
    return found


def _latest_date(events: Iterable[EventRecord], before: int) -> int:
    """Return the date of the session that was the latest at a time. Only that one can have gone on."""
    return max((time for each in events if (time := each.occurred_at or 0) < before), default=0)


def _unheard(caller: Caller, project: str, since: int) -> set[str]:
    """Return the marks of the files that are looked at, of their turns since the stop, and of those turns' dates."""
    before, marks = journal.turns_before(project), set()
    for path, own in _memories(caller, since):
        marks |= {_file_mark(path, since), *(each for each in own if each not in before)}
    for place, files in _places(caller, project).items():
        for path in files:
            marks.add(_file_mark(path, since))
            turns = list(_undated_turns(path, since))
            if make_id(place) not in before:
                # Nothing was noted here, so the session that was then the latest may have gone on.
                begun = _latest_date((each for _, each in turns), since)
                turns = [(mark, each) for mark, each in turns if (each.occurred_at or 0) >= begun]
            for mark, event in (each for each in turns if each[0] not in before):
                marks |= {mark, _date_mark(event)}
    return marks


def _places(caller: Caller, project: str) -> dict[str, list[Path]]:
    """Return the files that may hold undated turns: in the home folder, in each checkout, and in each source."""
    aliases, sources = [], []
    # Capture can be paused even when the store cannot be read.
    with suppress(StoreError), caller.store.reading() as tx:
        projects = catalog.projects(tx)
        keys = identity.family_of(projects, projects[project]) if project in projects else list(projects)
        aliases = catalog.aliases(tx, keys)
        sources = identity.values(list(caller.client.own(aliases)), identity.SOURCE)
    roots = {*identity.values(aliases, identity.FOLDER), *identity.values(aliases, identity.CHECKOUT)}
    untimed = [each for each in readers() if not each.timed]

    def found(root: Path | None) -> Iterator[Path]:
        for reader in untimed:
            with suppress(ReadError, OSError):
                yield from (path for path in reader.discover(Home.current(root)) if not root or root in path.parents)

    places = {"": list(found(None))}
    places |= {root: list(found(Path(root))) for root in (*roots, caller.folder.root.as_posix())}
    for source in sources:
        places[identity.SOURCE + source] = list(_files_of(Path(source)))
    return places


def _files_of(source: Path) -> Iterable[Path]:
    if not source.is_dir():
        return [source]
    with suppress(ReadError, OSError):
        paths = (source / each for each in folder_files.files_under(source) if isinstance(each, str))
        return [each for each in paths if "json" in each.suffix or folder_files.is_session_log(each.as_posix())]
    return []


def _undated_turns(path: Path, since: int) -> Iterator[tuple[str, EventRecord]]:
    """Yield each event of a format that may not date it, with its mark, if the file has changed since then."""
    with suppress(ReadError, OSError):
        reader = reader_for(probe(path)) if path.is_file() else None
        if reader is None or reader.timed:
            return
        if max(os.stat(each).st_ctime for each in reader.files(path)) * _SECOND >= since - _FILE_CLOCK_LAG:
            events = (each for each in read_records(reader, path, None) if isinstance(each, EventRecord))
            yield from ((_mark(each, path), each) for each in events)


def known_folders(caller: Caller) -> list[str]:
    """Return the folders of every project, and the caller's own."""
    stored = []
    with suppress(StoreError), caller.store.reading() as tx:
        stored = identity.values(catalog.aliases(tx, catalog.projects(tx)), identity.FOLDER)
    return list(dict.fromkeys((*stored, str(caller.folder.root), str(caller.folder.main))))


def _memories(caller: Caller, since: int) -> Iterator[tuple[Path, list[str]]]:
    """Yield each file of the hosts' own memories that has changed since then, with the marks of its entries."""
    for host, _, files in memory_files(known_folders(caller)):
        for path in files:
            with suppress(ReadError, OSError):
                if os.stat(path).st_ctime * _SECOND >= since - _FILE_CLOCK_LAG:
                    yield path, [make_id(each.wording) for each in read_entries(host, path)]


def _mark(event: EventRecord, file: Path) -> str:
    """Return a hash that names the event. A plain chat's ids may be those of another file's messages too."""
    return make_id(event.key, os.path.realpath(file) if event.thread.startswith("chat:") else "")


def _file_mark(file: Path, since: int) -> str:
    return make_id(os.path.realpath(file), since)


def _date_mark(event: EventRecord) -> str:
    return make_id(event.thread, event.occurred_at)

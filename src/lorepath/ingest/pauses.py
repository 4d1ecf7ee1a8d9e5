"""What was said while capture was paused, or its project excluded. It is never read.

Most turns are known by their time. For the formats that do not date each turn, the files are looked at when capture
stops and when it starts again, and the turns that came in between are kept out by their hashes.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import ReadError, StoreError
from lorepath.core.model.ids import make_id
from lorepath.core.model.records import EventRecord
from lorepath.hosts.home import Home
from lorepath.ingest.worker_process import read_records
from lorepath.readers import folder_files
from lorepath.readers.probe import probe
from lorepath.readers.registry import reader_for, readers
from lorepath.store import catalog
from lorepath.workspace import journal
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace

EXCLUDED = "excluded:"
"""What stands before a span of time among a project's aliases."""
_EVERYWHERE = ""
_SECOND, _MINUTE = 1000, 60_000
# The system dates files by a coarser clock than the one that programs read.
_FILE_CLOCK_LAG = 2 * _SECOND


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
    marks = []
    for place, files in _places(caller, project).items():
        marks += [make_id(place), *(mark for path in files for mark, _ in _undated_turns(path, 0))]
    return journal.note_turns_before(project, marks)


def note_restart(caller: Caller, project: str, since: int) -> bool:
    """Keep out the undated turns that have come since `note_stop`, and return whether that could be saved."""
    return journal.note_unheard(project, sorted(_unheard(caller, project, since)))


class Pauses:
    """The judge of which events fell in a pause or an exclusion."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, tuple[list[tuple[int, int]], set[str]]] = {}

    def holds(self, project: str, event: EventRecord, file: Path, *, timed: bool) -> bool:
        """Return whether the event was said while its project was not captured."""
        spans, marks = self._of(project)
        if not spans:
            return False
        time = event.occurred_at
        if marks and _mark(event, file) in marks:
            return True
        if time is None or (marks and _date_mark(event) in marks):
            return False
        # A time that was cut to the second or the minute may stand for a moment just after the end.
        step = 1 if timed else _SECOND if time % _MINUTE else _MINUTE
        return any(start <= time <= end - step for start, end in spans)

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


def _unheard(caller: Caller, project: str, since: int) -> set[str]:
    """Return the marks of the turns that are new since the stop, and of the dates that say nothing of theirs."""
    before, marks = journal.turns_before(project), set()
    for place, files in _places(caller, project).items():
        for path in files:
            turns = list(_undated_turns(path, since))
            if make_id(place) not in before:
                # Nothing was noted here, so the session that was then the latest may have gone on.
                begun = max((time for _, each in turns if (time := each.occurred_at or 0) < since), default=0)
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


def _mark(event: EventRecord, file: Path) -> str:
    """Return a hash that names the event. A plain chat's ids may be those of another file's messages too."""
    return make_id(event.key, os.path.realpath(file) if event.thread.startswith("chat:") else "")


def _date_mark(event: EventRecord) -> str:
    return make_id(event.thread, event.occurred_at)

"""A read-only survey of the agents' sessions on this machine, and of how many of this project's have been read."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from lorepath.core.errors import ReadError
from lorepath.core.model.records import ThreadRecord
from lorepath.core.secrets.redaction import redact
from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.ingest.entire import NOT_IN_CLONE, cursor_place
from lorepath.ingest.history import is_excluded
from lorepath.ingest.project_router import Router
from lorepath.ingest.run import Run, shown
from lorepath.ingest.session_placement import SessionPlacement
from lorepath.ingest.sources import Sources
from lorepath.ingest.worker_process import read_records
from lorepath.readers import entire
from lorepath.readers.decoding import cause_of
from lorepath.readers.probe import probe
from lorepath.readers.reader import Reader
from lorepath.readers.registry import plugins, reader_of, readers
from lorepath.store.database import WHO_CAN_READ
from lorepath.workspace.projects.folders import Folder, folder_at
from lorepath.workspace.projects.removed_worktrees import RemovedWorktrees
from lorepath.workspace.workspace import Workspace

_EXAMPLES = 3
_EXCLUDED = "the project is excluded; `lorepath project exclude --undo` captures it again"
_IGNORED = "its file is excluded, by `.lorepathignore` or `--exclude`"
_NEVER_ASKED = "history has not been asked for; run `lorepath ingest --history`"
_NEW = "new since the last ingest; run `lorepath ingest`"
_GONE = (
    "began in a folder that is gone; if that was a worktree of this project, "
    "`lorepath ingest --history --all-projects` reads it, and `lorepath project merge` joins it"
)
_PLACELESS = "names no folder; give its file to `lorepath ingest`"
_ELSEWHERE = "another project's; `lorepath ingest --history --all-projects` reads them all"


class Unread(Struct, frozen=True, kw_only=True):
    """Sessions or files that are not in the store, for one reason."""

    reason: str
    count: int
    examples: tuple[str, ...] = ()
    """A few of the files, or of the folders in which they began."""


class AgentSource(Struct, frozen=True, kw_only=True):
    """An agent whose files were found. A subagent's thread counts as part of its session."""

    agent: str
    title: str
    sessions: int = 0
    """The number of this project's sessions."""
    read: int = 0
    """The number of this project's sessions that have been read."""
    sessions_in_all: int = 0
    read_in_all: int = 0
    unread: tuple[Unread, ...] = ()


class _Tally:
    """The counts for one agent."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._unread: dict[str, list[str]] = {}

    def session(self, *, is_ours: bool, reason: str, example: str = "") -> None:
        """Count a session. An empty `reason` means that it has been read."""
        self._counts.update(sessions=is_ours, read=is_ours and not reason, sessions_in_all=1, read_in_all=not reason)
        if reason:
            self.problem(reason, example)

    def problem(self, reason: str, example: str = "") -> None:
        self._unread.setdefault(reason, []).append(example)

    def result(self, agent: str, title: str) -> Iterator[AgentSource]:
        unread = tuple(
            Unread(reason=reason, count=len(each), examples=tuple(filter(None, dict.fromkeys(each)))[:_EXAMPLES])
            for reason, each in self._unread.items()
        )
        if self._counts or unread:
            counts = {name: int(count) for name, count in self._counts.items()}
            yield AgentSource(agent=agent, title=title, unread=unread, **counts)


def survey(workspace: Workspace) -> list[AgentSource]:
    """Return the agents whose files were found, those with the most sessions here first."""
    surveyor = _Surveyor(Run(workspace))
    found = list(surveyor.checkpoints().result("entire", "Entire"))
    for name, host in hosts().items():
        tally = surveyor.files(reader_of(host)) if host.reader else _Tally()
        if not host.reader and host.folder[1] and surveyor.home.folder_of(*host.folder).is_dir():
            tally.problem("its rule files are read, but Lorepath has no reader for its sessions")
        found += tally.result(name, host.title)
    for reader in plugins():
        found += surveyor.files(reader).result(reader.name, reader.name)
    return sorted(found, key=lambda each: (-each.sessions, -each.sessions_in_all, each.agent))


def threads_in(reader: Reader, path: Path) -> Iterator[ThreadRecord]:
    """Yield the threads in a file, or raise `ReadError`.

    A JSON Lines file is one session, so reading stops at its first thread that is no copy.
    """
    with closing(read_records(reader, path, None)) as records:
        for thread in (each for each in records if isinstance(each, ThreadRecord)):
            if thread.errand:
                return
            yield thread
            if ".jsonl" in path.name and not thread.copy:
                return


def _forecasting_router(run: Run) -> Router:
    """Return a router that tells which sessions would be this project's, even while the project is excluded."""
    run.excluded = False
    return Router(run, discovered=True, everything=False, asked=False)


class _Surveyor:
    """A counter of one agent's sessions at a time, by what an ingest has made or would make of each."""

    def __init__(self, run: Run) -> None:
        self.home = Home.current(run.here.root)
        self._run = run
        self._is_excluded = run.excluded
        self._waiting = _NEW if Sources(run).has_history else _NEVER_ASKED
        self._router = _forecasting_router(run)
        self._placement = SessionPlacement(run, self._router)

    def files(self, reader: Reader) -> _Tally:
        tally, met = _Tally(), set()
        try:
            paths = list(map(Path, reader.discover(self.home)))
        except Exception as error:  # A reader may be a third party's.
            tally.problem(f"the reader failed to look for history ({type(error).__name__})")
            return tally
        self._placement.prepare(paths, ())
        for path in paths:
            try:
                if (start := probe(path)).head and not reader.recognises(start):
                    raise ReadError("it is not in a format that Lorepath knows")
                for thread in threads_in(reader, path):
                    if not thread.parent and thread.key not in met:
                        met.add(thread.key)
                        self._count(tally, thread, path)
            except (ReadError, OSError) as error:
                cause = cause_of(error) if isinstance(error, OSError) else redact(str(error))
                tally.problem(f"a file cannot be read: {cause}", shown(path))
        return tally

    def checkpoints(self) -> _Tally:
        tally, root = _Tally(), self._run.here.root
        try:
            sessions = entire.sessions(root, tips) if (tips := entire.tips(root)) else []
        except ReadError as error:
            tally.problem(str(error))
            return tally
        for session in (each for each in sessions if not each.is_subagent):
            reason = self._unread_reason(None) if session.blobs else NOT_IN_CLONE
            tally.session(is_ours=True, reason="" if self._run.cursor(cursor_place(self._run, session)) else reason)
        return tally

    def _count(self, tally: _Tally, thread: ThreadRecord, path: Path) -> None:
        standing = self._router.standing(thread)
        if standing.is_stored or standing.is_forgotten:
            tally.session(is_ours=standing.is_ours, reason="forgotten" if standing.is_forgotten else "")
        elif standing.is_ours or self._placement.would_join(thread, path):
            tally.session(is_ours=True, reason=self._unread_reason(path))
        elif not thread.cwd:
            tally.session(is_ours=False, reason=_PLACELESS, example=shown(path))
        elif os.path.isdir(thread.cwd):
            tally.session(is_ours=False, reason=_ELSEWHERE)
        else:
            tally.session(is_ours=False, reason=_GONE, example=redact(shown(thread.cwd)))

    def _unread_reason(self, path: Path | None) -> str:
        """Return the reason why one of this project's sessions has not been read."""
        if self._is_excluded:
            return _EXCLUDED
        return _IGNORED if path and is_excluded(self._run, path) else self._waiting


class HistoryPreview(Struct, frozen=True, kw_only=True):
    """The transcripts that `ingest --history` would read here."""

    root: str
    files: dict[str, int]
    """The number of files that hold a thread of this project, by reader."""
    bytes: int
    other_files: int
    """The number of other projects' files, which would not be stored."""
    notices: tuple[str, ...] = ()


def preview(caller: Workspace) -> HistoryPreview:
    files, size, others = Counter[str](), 0, 0
    home, here = Home.current(caller.here.root), caller.folder
    worktrees, run = RemovedWorktrees([here.main]), Run(caller)
    placement = SessionPlacement(run, _forecasting_router(run))
    for reader in readers():
        paths = list(reader.discover(home))
        placement.prepare(paths, ())
        for path in paths:
            with suppress(ReadError, OSError):
                found = threads_in(reader, path)
                if any(_began_in(each, here, worktrees) or placement.would_join(each, path) for each in found):
                    size += path.stat().st_size
                    files[reader.name] += 1
                else:
                    others += 1
    root, notices = caller.here.root.as_posix(), (WHO_CAN_READ,) if caller.store.shared else ()
    return HistoryPreview(root=root, files=dict(files), bytes=size, other_files=others, notices=notices)


def _began_in(thread: ThreadRecord, here: Folder, worktrees: RemovedWorktrees) -> bool:
    """Return whether the thread began in this project. A repository inside its folder is a project of its own."""
    if not thread.cwd or "\0" in thread.cwd or not os.path.isabs(thread.cwd):
        return False
    folder = folder_at(Path(worktrees.origin(thread) or thread.cwd))
    below = folder.root.is_relative_to(here.root) and not Path.home().is_relative_to(here.root)
    return folder.main == here.main or (below and not folder.is_repository)

"""The speaker of a session whose file lies in a project. Such a session is the owner's only on evidence."""

import os
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import thread_id
from lorepath.core.model.records import EventRecord, ThreadRecord
from lorepath.core.model.scopes import is_owner
from lorepath.ingest.birth_times import birth_time
from lorepath.ingest.run import Run, shown
from lorepath.ingest.sources import Sources
from lorepath.ingest.transcript_cursors import UNKNOWN_SPEAKER, Reading, Transcript
from lorepath.ingest.worker_process import read_records
from lorepath.readers import git
from lorepath.readers.decoding import read_text
from lorepath.readers.documents.manifests import is_manifest
from lorepath.readers.folder_files import is_session_log
from lorepath.readers.git_program import output_or_none
from lorepath.readers.limits import MAX_LOG_BYTES
from lorepath.store import catalog
from lorepath.store.duplicates import retire_thread
from lorepath.store.rows import load, rows_where
from lorepath.workspace.projects.folders import folder_at, git_folder, holds_home, inside, made_at

VERSION = 2
"""This is raised whenever the same sessions would now be given other speakers."""

_LOG_FOLDERS = (".specstory", ".crush")
_PROJECT_MARKS = ("readme", "src", ".git", ".aider", *_LOG_FOLDERS)
_NANOSECONDS_IN_MS = 1_000_000
_SECOND, _MINUTE, _HOUR = 1000, 60_000, 3_600_000
# These two are judgements, and were not measured: how soon a tool saves a session, and how soon a person commits it.
_SAVED_WITHIN, _COMMITTED_WITHIN = _HOUR, 14 * 24 * _HOUR


class Speakers:
    """The names under which one folder's authors are stored, and what shows which sessions were held there."""

    def __init__(self, run: Run, root: Path, paths: Sequence[Path] = ()) -> None:
        self.root, self._run, self._paths = root, run, paths
        self._commit_times: dict[str, int] = {}
        self.own_addresses = git.own_addresses(root, run.workspace.settings.emails)

    def name_of(self, author: git.Author) -> str:
        """Return an empty name for the owner, and never one that could pass for theirs."""
        if author.email.lower() in self.own_addresses:
            return ""
        return next((each for each in author if not is_owner(each, self._run.workspace.owner)), UNKNOWN_SPEAKER)

    def in_file(self, reading: Reading) -> dict[str, str]:
        """Return the speaker of each of a file's threads, by git's word or else by where and when it was held."""
        file, sessions = reading.file, _sessions_in(reading)
        held_here = {key for key, each in sessions.items() if not file.packed and self._was_held_here(file.path, each)}
        speakers = {}
        for key, commit in self._commits(file.path, sessions, held_here).items():
            name = self.name_of(commit.author) if commit else UNKNOWN_SPEAKER
            is_own = (
                file.named
                or key in held_here
                or (commit and not name and self._was_committed_in_time(commit, sessions[key]))
                or _records_folder(file, sessions, key)
            )
            speakers[key] = name if name not in ("", UNKNOWN_SPEAKER) else "" if is_own else UNKNOWN_SPEAKER
        return speakers

    def _was_held_here(self, path: Path, session: "_Session") -> bool:
        """Return whether the folder was here when the session began, and its file while it went on."""
        start = session.start
        # A time that was cut to the second or the minute may stand for a moment just after the folder was made.
        latest_start = start + (_SECOND if start % _MINUTE else _MINUTE)
        if latest_start <= self._arrival or start > os.stat(path).st_ctime_ns // _NANOSECONDS_IN_MS + _SECOND:
            return False
        born = birth_time(path)
        return born is None or born <= max(session.end, self._own_checkout_born) + _SAVED_WITHIN

    def _was_committed_in_time(self, commit: git.Addition, session: "_Session") -> bool:
        """Return whether a commit of the owner's followed the session closely. They also commit what they download."""
        if commit.hash not in self._commit_times:
            seconds = output_or_none(self.root, "log", "-1", "--format=%at", commit.hash, "--")
            self._commit_times[commit.hash] = int(seconds or 0) * _SECOND
        committed = self._commit_times[commit.hash]
        was_brought_in = session.start < (self._made_at or 0) < committed + _SECOND
        return (
            committed <= session.end + _COMMITTED_WITHIN and session.end <= time.time() * _SECOND and not was_brought_in
        )

    def _commits(
        self, path: Path, sessions: dict[str, "_Session"], held_here: set[str]
    ) -> dict[str, git.Addition | None]:
        """Return the commit that added each session. Several people may add to one file, and anyone may move it."""
        name = inside(path, self.root) or ""
        first = self._additions.get(name)
        commits: dict[str, git.Addition | None] = dict.fromkeys(sessions, first)
        if first is None or (len(sessions) == 1 and self.name_of(first.author)):
            return commits
        lines = {key: each.opening.line for key, each in sessions.items() if each.opening.line}
        blamed = git.line_additions(self.root, name, lines.values()) if lines else {}
        commits |= {key: blamed[line] for key, line in lines.items() if line in blamed}
        if (unlined := held_here - lines.keys()) and name in git.uncommitted(self.root):
            last = git.last_changed(self.root, [name]).get(name, 0)
            commits |= {key: None for key in unlined if sessions[key].start > last}
        return commits

    @cached_property
    def _made_at(self) -> int | None:
        folder = folder_at(self.root)
        return made // _NANOSECONDS_IN_MS if folder.root == self.root and (made := made_at(folder)) else None

    @cached_property
    def _additions(self) -> dict[str, git.Addition]:
        names = {name for path in self._paths if (name := inside(path, self.root))}
        return git.additions(self.root, names) if self._made_at else {}

    @cached_property
    def _own_checkout_born(self) -> int:
        """Return when a checkout that the owner made came to this disk, or 0. Its files are born anew in a copy."""
        log = (
            output_or_none(self.root, "log", "--walk-reflogs", "--format=%ge", "HEAD", "--") if self._made_at else None
        )
        is_own = log is not None and log.splitlines()[-1].lower() in self.own_addresses
        return (is_own and birth_time(git_folder(self.root))) or 0

    @cached_property
    def _arrival(self) -> int:
        """Return the earliest time at which the folder is known to have been here, or to have been the owner's."""
        changes = [each.stat(follow_symlinks=False).st_ctime_ns // _NANOSECONDS_IN_MS for each in os.scandir(self.root)]
        return min(filter(None, [*changes, birth_time(self.root), self._own_checkout_born and self._made_at]))


class _Session(NamedTuple):
    """A thread of a file, with its first event and the latest time that it records."""

    thread: ThreadRecord
    opening: EventRecord
    end: int

    @property
    def start(self) -> int:
        return self.opening.occurred_at or self.end


class Attribution:
    """The speakers of the files that one ingest reads."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._speakers: dict[Path, Speakers] = {}

    def marked(self, files: Sequence[Transcript]) -> list[Transcript]:
        """Return the same files. One that lies in a project says which, and on what terms it is judged."""
        doubtful = [each for each in files if each.found_under or is_session_log(each.path.as_posix())]
        named = set(Sources(self._run).paths) if doubtful else set()
        around: dict[Path, list[Transcript]] = {}
        for file in doubtful:
            is_trusted = file.path in named and not is_session_log(file.path.as_posix())
            if not is_trusted and (root := _project_around(file)):
                around.setdefault(root, []).append(file)
        marked = {}
        for root, found in around.items():
            speakers = Speakers(self._run, root, [each.path for each in found])
            for file in found:
                is_named = file.named or file.path in named
                is_own_project = folder_at(root).is_repository or not (file.found_under or inside(root, self._here))
                marked[file] = file._replace(
                    named=is_named,
                    kept_in=str(root if is_own_project and not file.packed else self._here),
                    terms=make_id(VERSION, is_named, *sorted(speakers.own_addresses)),
                )
                self._speakers[file.path] = speakers
        return [marked.get(each, each) for each in files]

    def settle(self, reading: Reading) -> dict[str, str]:
        """Return the speaker of each thread of a marked file, and retire what was stored under another."""
        speakers = self._speakers[reading.file.path].in_file(reading)
        for key, speaker in speakers.items():
            stored = self._stored(reading, key)
            if speaker == UNKNOWN_SPEAKER and any(ThreadData.of(each).vouched for each in stored):
                speakers[key] = ""  # Evidence can be lost, as when the folder is copied to another machine.
                continue
            for each in (one for one in stored if (one.node.speaker or "") != speaker):
                with self._run.batch() as writer:
                    retire_thread(writer, each.id)
        return speakers

    @property
    def _here(self) -> Path:
        return self._run.here.root

    def _stored(self, reading: Reading, key: str) -> list[Stored]:
        """Return the thread wherever it was read from this file alone. A plain chat's name is only its project's."""
        file, run = reading.file, self._run
        with run.store.reading() as tx:
            projects = run.here.family if reading.reader.name == "chat" else catalog.projects(tx)
            found = load(tx, rows_where(tx, "id", [thread_id(each, key) for each in projects], current=True))
        names = (file.cited, shown(file.path), run.cite(file.path))
        is_log = is_session_log(file.cited)
        return [
            each
            for each in found
            if all(
                path in names or (is_log and is_session_log(path))
                for path in (each.node.path or "", *ThreadData.of(each).also_in)
            )
        ]


def _project_around(file: Transcript) -> Path | None:
    """Return the project in which a file lies. The home folder is none, and nor is a folder or archive of logs."""
    home, folder = Path.home().resolve(), folder_at(file.path.parent)
    if folder.is_repository and not file.packed and not home.is_relative_to(folder.root):
        return folder.root
    if is_session_log(file.path.as_posix()):
        return next((each.parent for each in file.path.parents if each.name in _LOG_FOLDERS), file.path.parent)
    above = (each for each in reversed(file.path.parents) if file.found_under and inside(each, file.found_under))
    return next((each for each in above if not home.is_relative_to(each) and _looks_like_a_project(each)), None)


def _looks_like_a_project(folder: Path) -> bool:
    return any(name.lower().startswith(_PROJECT_MARKS) or is_manifest(name) for name in os.listdir(folder))


def _sessions_in(reading: Reading) -> dict[str, _Session]:
    threads: dict[str, ThreadRecord] = {}
    openings: dict[str, EventRecord] = {}
    ends: dict[str, int] = {}
    # A fault is reported when the file is read, after what comes before it has been stored.
    with suppress(ReadError), closing(read_records(reading.reader, reading.file.path, None)) as records:
        for record in records:
            if isinstance(record, ThreadRecord):
                threads.setdefault(record.key, record)
            elif isinstance(record, EventRecord):
                openings.setdefault(record.thread, record)
                ends[record.thread] = max(ends.get(record.thread, 0), record.occurred_at or 0)
    return {key: _Session(threads.get(key, ThreadRecord(key=key)), each, ends[key]) for key, each in openings.items()}


def _records_folder(file: Transcript, sessions: dict[str, _Session], key: str) -> bool:
    """Return whether a session says that it worked in the project's folder on this machine."""
    if not is_session_log(file.path.as_posix()):
        return _is_within(sessions[key].thread.cwd, file.kept_in)
    # These logs state no folder, but their tools print paths. One outside the home, such as /app, could be anyone's.
    first = sessions[key].opening.line
    if not first or holds_home(file.kept_in) or not Path(file.kept_in).is_relative_to(Path.home().resolve()):
        return False
    following = min((line for each in sessions.values() if (line := each.opening.line or 0) > first), default=0)
    lines = read_text(file.path, MAX_LOG_BYTES).split("\n")[first - 1 : following - 1]
    return any(file.kept_in + os.sep in line for line in lines)


def _is_within(cwd: str | None, root: str) -> bool:
    return cwd is not None and "\0" not in cwd and os.path.isabs(cwd) and Path(cwd).resolve().is_relative_to(root)

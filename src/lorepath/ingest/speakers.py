"""Whose words a session is, when its file lies in a project. It is the owner's only on evidence."""

import os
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
from lorepath.ingest.run import Run, shown
from lorepath.ingest.sources import Sources
from lorepath.ingest.transcript_cursors import UNKNOWN_SPEAKER, Reading, Transcript
from lorepath.ingest.worker_process import read_records
from lorepath.readers import git
from lorepath.readers.documents.manifests import is_manifest
from lorepath.readers.folder_files import is_session_log
from lorepath.store import catalog
from lorepath.store.duplicates import retire_thread
from lorepath.store.rows import load, rows_where
from lorepath.workspace.projects.folders import folder_at, inside, made_at

VERSION = 1
"""Raised whenever the same sessions would now be given other speakers."""

_LOG_FOLDERS = (".specstory", ".crush")
_PROJECT_MARKS = ("readme", "src", ".git", ".aider", *_LOG_FOLDERS)
_MILLISECOND = 1_000_000


class Speakers:
    """The names under which one folder's authors are stored, and what shows which sessions were held there."""

    def __init__(self, run: Run, root: Path, paths: Sequence[Path] = ()) -> None:
        self.root, self._run, self._paths = root, run, paths
        self.own_addresses = git.own_addresses(root, run.workspace.settings.emails)

    def name_of(self, author: git.Author) -> str:
        """Return an empty name for the owner, and never one that could pass for theirs."""
        if author.email.lower() in self.own_addresses:
            return ""
        return next((each for each in author if not is_owner(each, self._run.workspace.owner)), UNKNOWN_SPEAKER)

    def in_file(self, reading: Reading) -> dict[str, str]:
        """Return the speaker of each of a file's threads, by git's word or else by where and when it was held."""
        file, sessions = reading.file, _sessions_in(reading)
        status = os.stat(file.path)
        held_here = {
            key
            for key, each in sessions.items()
            if not file.packed and self._arrival < (each.opening.occurred_at or 0) * _MILLISECOND <= status.st_ctime_ns
        }
        # In a file that was carried on here, the sessions from before the folder arrived had come with it.
        is_new = self._made_at is not None and self._made_at < min(status.st_mtime_ns, status.st_ctime_ns)
        is_local = self._is_clone or (is_new and not held_here)
        speakers = {}
        for key, commit in self._commits(file.path, sessions, held_here).items():
            if commit and (name := self.name_of(commit.author)) not in ("", UNKNOWN_SPEAKER):
                speakers[key] = name
                continue
            # A first commit may be of a folder that was downloaded.
            by_git = not name and (is_local or commit.hash != self._first_commit) if commit else is_local
            began_here = not is_session_log(file.path.as_posix()) and _is_within(sessions[key].thread.cwd, file.kept_in)
            speakers[key] = "" if by_git or file.named or began_here or key in held_here else UNKNOWN_SPEAKER
        return speakers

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
            commits |= {key: None for key in unlined if (sessions[key].opening.occurred_at or 0) > last}
        return commits

    @cached_property
    def _made_at(self) -> int | None:
        folder = folder_at(self.root)
        return made_at(folder) if folder.root == self.root else None

    @cached_property
    def _additions(self) -> dict[str, git.Addition]:
        names = {name for path in self._paths if (name := inside(path, self.root))}
        return git.additions(self.root, names) if self._made_at else {}

    @cached_property
    def _is_clone(self) -> bool:
        return bool(self._made_at) and git.is_clone(self.root)

    @cached_property
    def _first_commit(self) -> str | None:
        return git.root_commit(self.root)

    @cached_property
    def _arrival(self) -> int:
        """The earliest time at which the folder is known to have been here. Unpacking cannot set a change time."""
        times = [each.stat(follow_symlinks=False).st_ctime_ns for each in os.scandir(self.root)]
        return min([*times, *filter(None, [self._made_at])])


class _Session(NamedTuple):
    """A thread of a file, with its first event."""

    thread: ThreadRecord
    opening: EventRecord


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
    # A fault is reported when the file is read, after what comes before it has been stored.
    with suppress(ReadError), closing(read_records(reading.reader, reading.file.path, None)) as records:
        for record in records:
            if isinstance(record, ThreadRecord):
                threads.setdefault(record.key, record)
            elif isinstance(record, EventRecord):
                openings.setdefault(record.thread, record)
    return {key: _Session(threads.get(key, ThreadRecord(key=key)), each) for key, each in openings.items()}


def _is_within(cwd: str | None, root: str) -> bool:
    return cwd is not None and "\0" not in cwd and os.path.isabs(cwd) and Path(cwd).resolve().is_relative_to(root)

"""The state that the stages of one ingest share: its report, and the cursors that say what has been read."""

import errno
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from lorepath.core.model.ids import make_id
from lorepath.core.model.records import Checkpoint
from lorepath.core.model.reports import IngestReport, Progress, Skipped
from lorepath.core.model.scopes import project_of
from lorepath.core.secrets.redaction import redact
from lorepath.ingest import deriver_loop
from lorepath.readers.decoding import cause_of
from lorepath.store import catalog
from lorepath.store.log import last_seq
from lorepath.store.writer import Writer
from lorepath.workspace.ignored_paths import IGNORE_FILE, Exclusions, remembered_patterns
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.folders import inside
from lorepath.workspace.workspace import Workspace

LOOP = "it is a symbolic link loop"
_PARSED_IN_A_SECOND = 200_000


class Cursor(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A record of how far a source has been read. It is saved with what was read, and holds none of its text."""

    stamp: str = ""
    """The file's size and times when it was read to its end."""
    reader: str = ""
    version: str = ""
    skips: int = 0

    name: str = ""
    """A document's logical name, or a transcript's as it is cited."""
    imports: tuple[str, ...] = ()
    provisional: tuple[int, ...] = ()
    """File times that were used as dates, for want of a commit."""
    unresolved_among: str = ""
    """For a record with a link that led nowhere, a hash of the names of the documents that there were."""
    chapters: bytes = b""
    """For a long document, what `long_documents` knows of each chapter."""
    needs: float = 0.0
    """The seconds that a long document's next step would take, as long as the file's stamp equals `seal`."""

    checkpoint: Checkpoint | None = None
    size: int = 0
    seal: str = ""
    """A hash of both ends of the first `size` bytes, which tells a grown file from a rewritten one."""
    home: str | None = None
    """The project of a transcript's first thread."""
    placed: bool = False
    """True if the first thread says where it belongs, and so is the same thread from any project."""
    sent: bool = False
    """True if the user named the project for the transcript's threads."""
    terms: str = ""
    """For a transcript that lies in a project, a hash of what its speakers were judged by."""
    threads: dict[str, str] = {}
    """The project of each thread that a read from the checkpoint may meet, where it is not the `home`."""
    projects: dict[str, str] = {}
    """For a folder of a host's memories, the project of each source that was stored from it."""


class Behind(Struct):
    """The sources that a run has left unfinished for want of time."""

    transcripts: bool = False
    checkout: bool = False


_decode = msgspec.msgpack.Decoder(Cursor).decode


def stamp_of(paths: Iterable[Path | str]) -> str:
    """Return a hash of the files' sizes and times, or raise `OSError`.

    The change time catches an edit that kept the size and put the old time back.
    """
    return make_id(*((status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in map(os.stat, paths)))


def seconds_to_parse(characters: int) -> float:
    """Estimate cautiously how long Markdown takes to parse, so that a run begins no step that it cannot end in time."""
    return characters / _PARSED_IN_A_SECOND


def shown(path: Path | str) -> str:
    """Return a path as it is stored and printed: forward slashes, and valid Unicode whatever its bytes were."""
    text = os.fspath(path).replace(os.sep, "/")
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


class Run:
    """One ingest, with its report and its cursors."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        on_hook: bool = False,
        strict: bool = False,
        reread: bool = False,
        progress: Progress | None = None,
        deadline: float = math.inf,
    ) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.here = workspace.here
        self.project = self.here.project.key
        self.excluded = self.here.project.excluded
        self.report = IngestReport()
        self.on_hook, self.reread = on_hook, reread
        self._deadline, self.behind = deadline, Behind()
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.gained: dict[str, int] = {}
        """Items added, by project key; the empty key is the user's own scope."""
        self._strict = strict
        self._told: set[Skipped] = set()
        self._exclusions: dict[Path, Exclusions] = {}
        with workspace.store.reading() as tx:
            self._stored = catalog.cursors(tx, (*self.here.family, workspace.user))
            self._began_at = last_seq(tx)
        self.client = workspace.client
        self._keys = self.client.own(self._stored)
        self._cursors = {place: self._stored[key] for place, key in self._keys.items()}

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def names_elsewhere(self, prefix: str) -> set[str]:
        """Return the logical names of the documents that other clients have read from such places."""
        others = self.client.others(self._stored)
        return {_decode(self._stored[key]).name for key, place in others.items() if place.startswith(prefix)}

    def cursor(self, place: str) -> Cursor | None:
        state = self._cursors.get(place)
        return None if state is None else _decode(state)

    def cursor_anywhere(self, place: str) -> Cursor | None:
        """Return the cursor for a place, even if another project keeps it."""
        if place not in self._cursors:
            stored = self.store.ask(catalog.cursors_at, [self.client.key(place)])
            return next(map(_decode, stored.values()), None)
        return self.cursor(place)

    def places(self, prefix: str) -> list[str]:
        return [place for place in self._cursors if place.startswith(prefix)]

    def places_within(self, place: str) -> list[str]:
        """Return the place of a file, or those of the files under a folder."""
        folder = place if place.endswith((":", "/")) else f"{place}/"
        return [each for each in self._cursors if each == place or each.startswith(folder)]

    def exclusions(self, root: Path) -> Exclusions:
        """Return what is not to be read under a checkout or another folder."""
        if root not in self._exclusions:
            self._exclusions[root] = Exclusions(root, remembered_patterns(self.workspace))
            for line, problem in self._exclusions[root].problems:
                self.skip(self.cite(root / IGNORE_FILE), problem, line)
        return self._exclusions[root]

    def cite(self, path: Path) -> str:
        return shown(inside(path, self.here.root) or path)

    def is_fresh(self, cursor: Cursor | None, stamp: str) -> bool:
        """Return whether a source can be passed over. Under `strict`, what was skipped in it must be told again."""
        return cursor is not None and cursor.stamp == stamp and not self.starts_over(cursor)

    def starts_over(self, cursor: Cursor) -> bool:
        return self.reread or (self._strict and cursor.skips > 0)

    def skip(self, path: Path | str, reason: object, line: int | None = None) -> None:
        if isinstance(reason, OSError):
            reason = LOOP if reason.errno == errno.ELOOP else cause_of(reason)
        skipped = Skipped(shown(path), line, redact(str(reason)))
        if skipped not in self._told:  # A file can be met both in its folder and by name.
            self._told.add(skipped)
            self.report.skipped.append(skipped)

    def save(self, writer: Writer, cursors: dict[str, Cursor], scope: str | None = None) -> None:
        states = {place: msgspec.msgpack.encode(cursor) for place, cursor in cursors.items()}
        states = {place: state for place, state in states.items() if self._cursors.get(place) != state}
        keyed = {self._keys.setdefault(place, self.client.key(place)): state for place, state in states.items()}
        catalog.save_cursors(writer, [(key, scope or self.project, state) for key, state in keyed.items()])
        self._cursors.update(states)

    def drop(self, writer: Writer, places: list[str]) -> None:
        catalog.drop_cursors(writer, [self._keys.pop(place) for place in places])
        for place in places:
            del self._cursors[place]

    @contextmanager
    def batch(self) -> Iterator[Writer]:
        """Open one transaction, which is counted in the report once it has committed."""
        with self.workspace.write(register=False) as writer:
            yield writer
        self.report.added += writer.changes["added"]
        self.report.updated += writer.changes["updated"]
        self.report.removed += writer.changes["removed"]
        self.report.expired += writer.changes["expired"]
        self.report.forgotten += writer.changes["forgotten"]
        for scope, count in writer.added.items():
            key = project_of(scope) or ""
            self.gained[key] = self.gained.get(key, 0) + count

    def register(self, writer: Writer, *aliases: str) -> None:
        repo = self.here.repo
        self.workspace.register(writer, self.here.project, (*(repo.aliases if repo else ()), *aliases))

    def finish(self) -> IngestReport:
        """Derive what follows from the reading, and report what went where."""
        report, own = self.report, () if self.excluded else self.here.family
        for project in dict.fromkeys((*own, *(key for key, count in self.gained.items() if key and count))):
            deriver_loop.catch_up(self.workspace, project, self._began_at, self.progress, backfill=not self.on_hook)
        report.unfinished = self.behind.transcripts or self.behind.checkout
        if report.expired:
            report.notices.append(
                f"{report.expired:,} of the items read have already expired under the blueprint's retention. They "
                "are not recalled, and `lorepath gc` will compact and erase them."
            )
        projects = self.store.ask(catalog.projects)
        for key, count in sorted(self.gained.items()):
            name = identity.head_of(projects, projects[key]).name if key else "(user)"
            if count:
                report.projects[name] = report.projects.get(name, 0) + count
        if self.excluded:
            report.notices.append("This project is excluded. `lorepath project exclude --undo` captures it again.")
        return report

"""Capture for hooks, within a time limit. Unfinished sources stay in the backlog for a later hook or ingest."""

import math
import os
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from lorepath.api.group import make_room
from lorepath.core.errors import LorepathError, StoreError
from lorepath.core.model.reports import IngestReport
from lorepath.store import catalog
from lorepath.store.store import WAIT_SECONDS
from lorepath.workspace import journal
from lorepath.workspace.backlog import Backlog, Entry, Reading
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.workspace import Workspace, open_workspace

_PERSONAL_FOLDERS = ("Desktop", "Documents", "Downloads")
_SMALL_FOLDER_ENTRIES = 200
# A blueprint that is broken or a limit that is reached stays so until a person acts.
_RETRY_SECONDS = 600
# A source that was too large for the time offered is not tried again at once.
_TOO_LARGE_SECONDS = 30


def deadline_in(seconds: float | None) -> float:
    return math.inf if seconds is None else time.monotonic() + seconds


def is_capturing(caller: Caller) -> bool:
    return not (journal.is_paused() or caller.here.project.excluded)


def may_read_folder(caller: Caller) -> bool:
    """Return whether a hook may read the project's folder.

    An agent may be started anywhere, and a home or a downloads folder is not to be read unasked.
    """
    root, home = caller.here.root, Path.home().resolve()
    aliases = caller.store.ask(catalog.aliases, caller.here.family)
    if root.as_posix() in identity.values(aliases, identity.CHECKOUT):
        return True
    if not root.is_dir() or home.is_relative_to(root) or (root.parent == home and root.name in _PERSONAL_FOLDERS):
        return False
    return caller.folder.is_repository or len(os.listdir(root)) < _SMALL_FOLDER_ENTRIES


class HookCapture:
    """The reading that hooks do for one caller, and the backlog of its store."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._backlog = Backlog(workspace.store.location)

    def read(self, transcript: str | None, *, documents: bool, deadline: float) -> IngestReport:
        """Read the caller's own sources. A `StoreError` leaves them in the backlog."""
        if journal.is_paused():
            return IngestReport()
        path = transcript and self._workspace.cwd / os.path.expanduser(transcript)
        wanted = [*([str(path)] if path and os.path.isfile(path) else []), *([None] if documents else [])]
        entries = [self._backlog.add(self._reading(each)) for each in wanted]
        try:
            return _read(self._workspace, entries, deadline)
        except StoreError as error:
            raise StoreError(
                f"{error} What was left unread is noted for the next hook or `lorepath ingest`."
            ) from error

    def read_and_catch_up(self, transcript: str | None, *, documents: bool, deadline: float) -> IngestReport:
        report = self.read(transcript, documents=documents, deadline=deadline)
        report.include(self.catch_up(deadline, documents=documents, but=self._reading(None)))
        return report

    def catch_up(self, deadline: float, *, documents: bool = True, but: Reading | None = None) -> IngestReport:
        """Read the backlog's entries of every project in turn, until none is left or the time is up."""
        total = IngestReport()
        entries = self._backlog.entries(due_only=deadline < math.inf)
        if entries and journal.is_paused():
            return total
        for entry in (each for each in entries if (documents or each.reading.transcript) and each.reading != but):
            if time.monotonic() > deadline:
                total.unfinished = True
                break
            entry.put_off()  # If this entry overruns the deadline, the others come first next time.
            try:
                report = self._read_entry(entry, deadline)
            except StoreError:
                total.unfinished = True
                break
            except Exception as error:  # One source's fault must not cost every later hook its answer.
                entry.put_off(_RETRY_SECONDS)
                cause = error if isinstance(error, LorepathError) else f"It raised {type(error).__name__}."
                notice = f"What a hook left unread in {entry.reading.main} is still waiting. {cause}"
                report = IngestReport(unfinished=True, notices=[notice])
            else:
                if report.unfinished and not (report.added or report.updated) and time.monotonic() < deadline:
                    entry.put_off(_TOO_LARGE_SECONDS)
            total.include(report)
        return total

    def _read_entry(self, entry: Entry, deadline: float) -> IngestReport:
        reading = entry.reading
        is_there = os.path.isdir(reading.cwd)
        if not (os.path.isfile(reading.transcript) if reading.transcript else is_there):
            entry.finish()
            return IngestReport()
        caller = self._workspace
        own = open_workspace(  # This opens a separate connection, so that no read waits behind it.
            caller.store.address,
            caller.settings,
            project=reading.project,
            blueprint=Path(reading.blueprint) if reading.blueprint else None,
            cwd=Path(reading.cwd if is_there else reading.main),
            channel="hook",
            clock=caller.now,
            wait_seconds=min(WAIT_SECONDS, max(0, deadline - time.monotonic()) / 2),
        )
        with closing(own.store):
            return _read(own, [entry], deadline)

    def _reading(self, transcript: str | None) -> Reading:
        own = self._workspace
        return Reading(
            transcript=transcript,
            cwd=str(own.cwd),
            main=str(own.folder.main),
            project=own.named_project,
            blueprint=str(own.blueprints.given) if own.blueprints.given else None,
        )


def _read(workspace: Workspace, entries: Iterable[Entry], deadline: float) -> IngestReport:
    from lorepath.ingest import pipeline

    report, sources = IngestReport(), {each: each.reading.transcript for each in entries}
    if is_capturing(workspace):
        paths = [Path(each) for each in sources.values() if each]
        files = [each for path in paths for each in (path, path.with_suffix("") / "subagents")]
        documents = None in sources.values() and may_read_folder(workspace)
        report, behind = pipeline.read_until(workspace, files, documents=documents, deadline=deadline)
        make_room(workspace)
        sources = {
            each: path for each, path in sources.items() if not (behind.transcripts if path else behind.checkout)
        }
    for each in sources:
        each.finish()
    return report

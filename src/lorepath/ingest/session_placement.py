"""Placing a session that began in no repository by its edits and commits, and a subagent with its session.

A session that began in a repository stays that one's, since it heard that project's rules and memory. Any other is
placed by all that it has done so far, and so may move as it grows. Either way it is stored once.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.records import EventRecord, ThreadRecord
from lorepath.ingest.project_router import NOWHERE, Router, ThreadCopy
from lorepath.ingest.run import Run
from lorepath.ingest.session_moves import ThreadMover, stored_root
from lorepath.ingest.session_survey import SessionSurvey
from lorepath.ingest.session_work import Work, absolute, rerooted
from lorepath.ingest.transcript_cursors import Reading
from lorepath.ingest.work_places import WorkPlace, WorkPlaces
from lorepath.workspace.projects.folders import folder_at


class Placement(NamedTuple):
    """Where a thread goes, and how its paths are to be read there."""

    project: str | None = None
    """The project, or None if the folder in which the thread began decides."""
    root: str = ""
    """The project's root as the thread knew it, or empty if the thread's paths stay as they are."""
    begun: str = ""
    origin: str = ""
    """The project of the folder in which the session began, whose times of exclusion still hold for it."""


class SessionPlacement:
    """The placing of the sessions that one ingest meets."""

    def __init__(self, run: Run, router: Router) -> None:
        self._run, self._router, self._mover = run, router, ThreadMover(run)
        self._places = WorkPlaces(run, everywhere=not router.leaves_some_out)
        self._survey = SessionSurvey()
        self._sessions: dict[str, Placement] = {}
        self._threads: dict[str | Path, Placement] = {}
        """The placements by thread, and by file for a tail, in which a thread's record does not come again."""

    def prepare(self, files: Sequence[Path], readings: Sequence[Reading]) -> None:
        """Take the files at hand, and turn back each reading of a tail whose session now belongs elsewhere."""
        self._survey = SessionSurvey(files, {each.file.path: each.reader for each in readings})
        tails = [each for each in readings if each.cursor.checkpoint and each.cursor.home]
        if not any(self._session_in(each.file.path) for each in tails):
            return
        by_session = defaultdict(list)
        for reading in readings:
            by_session[self._session_in(reading.file.path)].append(reading)
        for session in filter(None, {self._session_in(each.file.path): None for each in tails}):
            stored = self._as_stored(session)
            if not any(self._may_move(each, stored.root or session.cwd or "") for each in by_session[session]):
                self._sessions[session.key] = stored
            for reading in (each for each in by_session[session] if each in tails):
                path = reading.file.path
                self._threads[path] = self._placement_of(self._survey.first_thread(path) or session, path)
                if self._sessions[session.key][:2] != stored[:2]:
                    reading.cursor = replace(reading.cursor, checkpoint=None, home=None, threads={})

    def project_of(self, thread: ThreadRecord, file: Path) -> str:
        placed = self._threads[thread.key] = self._placement_of(thread, file)
        return self._router.project_of(thread, file, placed.project)

    def rerooted(self, event: EventRecord, file: Path) -> EventRecord:
        """Return an event with its paths counted from the root of the project that it goes to."""
        placed = self._threads.get(event.thread) or self._threads.get(file)
        return rerooted(event, placed.begun, placed.root) if placed and placed.root else event

    def origin_of(self, event: EventRecord, file: Path) -> str:
        return (self._threads.get(event.thread) or self._threads.get(file) or Placement()).origin

    def settle(self, session: ThreadRecord, work: Work, held: ThreadCopy | None) -> Placement:
        """Decide where a session that began in no repository belongs, and move it there if it is `held` elsewhere."""
        router, begun = self._router, absolute(".", session.cwd or "")
        place = self.place_of(session, work, held.project if held else "")
        if place is None or (held and router.is_excluded(held.project)):
            return self._as_stored(session, held)
        if not place.folder:
            return Placement(NOWHERE)
        if place.folder == begun and not (held and router.is_repository(held.project)):
            return Placement()
        is_ours = router.leaves_some_out and (held.project in self._run.here.family if held else router.wants(session))
        project = router.project_at(place.folder, even_if_other=is_ours)
        if held and project and router.are_one(project, held.project):
            project = held.project
        elif held and project:
            self._mover.move_session(held.thread, held.project, project, begun, place.root)
        return Placement(project, place.root, origin=router.known_project(session))

    def place_of(self, session: ThreadRecord, work: Work, holder: str = "") -> WorkPlace | None:
        """Return where a session worked. A place without a folder means that it must not be read at all."""
        places, begun = self._places, session.cwd or ""
        if self._router.is_excluded(self._router.known_project(session)) or places.any_excluded([begun]):
            return None
        place = places.of(begun, work, holder)
        if places.any_excluded([*work.changed, *([place.folder] if place else ())]):
            return WorkPlace("", "")
        # What it read in an excluded project may be in its words, which must then go no further.
        return None if place is None or places.any_excluded(work.visited()) else place

    def would_join(self, thread: ThreadRecord, file: Path) -> bool:
        """Forecast whether a session's work will bring it into this project. Nothing is written."""
        session, its_file = self._survey.session_of(thread, file)
        if not self._is_unusual(thread, session) or self._router.began_in_repository(session):
            return False
        place = self.place_of(session, self._survey.work_of(session, its_file))
        return bool(place and place.folder and self._router.project_at(place.folder))

    def _session_in(self, file: Path) -> ThreadRecord | None:
        """Return the session of a file's first thread, unless that thread simply belongs where it began."""
        thread = self._survey.first_thread(file)
        session = thread and self._survey.session_of(thread, file)[0]
        return session if thread and session and self._is_unusual(thread, session) else None

    def _is_unusual(self, thread: ThreadRecord, session: ThreadRecord) -> bool:
        if self._router.is_forced or thread.copy or thread.speaker or not session.cwd:
            return False
        if not self._router.began_in_repository(session):
            return True
        own = self._places.repository_at(absolute(".", thread.cwd)) if thread.cwd not in (None, session.cwd) else None
        return own is not None and own[0].main != folder_at(Path(absolute(".", session.cwd))).main

    def _placement_of(self, thread: ThreadRecord, file: Path) -> Placement:
        session, its_file = self._survey.session_of(thread, file)
        if not self._is_unusual(thread, session):
            return Placement()
        if session.key not in self._sessions:
            held = self._router.home_of(session)
            if self._router.began_in_repository(session) or (held and (held.sent or held.forgotten)):
                self._sessions[session.key] = self._as_stored(session)
            else:
                self._sessions[session.key] = self.settle(session, self._survey.work_of(session, its_file), held)
        placed = self._sessions[session.key]._replace(begun=thread.cwd or session.cwd or "")
        return placed if thread.key == session.key else self._of_subagent(placed, session, its_file)

    def _of_subagent(self, placed: Placement, session: ThreadRecord, file: Path) -> Placement:
        """Return the placement of a subagent, which may have begun in another folder than its session."""
        if self._places.any_excluded([placed.begun]):
            return Placement(NOWHERE)
        project = self._router.forecast(session, file) if placed.project is None else placed.project
        root = placed.root or (absolute(".", session.cwd or "") if placed.begun != session.cwd else "")
        own, around = (self._places.repository_at(each) for each in (placed.begun, root))
        if around and os.path.isdir(root):  # The subagent may work in another worktree of the repository.
            root = (own if own and own[0].main == around[0].main else around)[1]
        return placed._replace(project=project, root=root)

    def _as_stored(self, session: ThreadRecord, held: ThreadCopy | None = None) -> Placement:
        """Return the placement that leaves a session where it is."""
        held = held or self._router.home_of(session)
        if held and (root := self._run.store.ask(stored_root, held.thread)):
            project = self._router.if_wanted(held.project)
            return Placement(project, root, origin=self._router.known_project(session))
        return Placement()

    def _may_move(self, reading: Reading, root: str) -> bool:
        thread = self._survey.first_thread(reading.file.path)
        work = self._survey.work_since(reading.file.path, reading.cursor.checkpoint, (thread and thread.cwd) or root)
        return self._places.may_move(work, absolute(".", root)) or self._places.any_excluded(work.changed)

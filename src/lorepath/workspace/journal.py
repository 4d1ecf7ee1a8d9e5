"""The journal is a few small files in the data folder that work without the store. They hold no remembered text."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.workspace import hook_runs
from lorepath.workspace.user_folders import data_folder

Entry = dict[str, Any]

_FAILURES, _VISITS = "hook-failures.jsonl", "visits.jsonl"
_PAUSES, _SNAPSHOTS, _INSTALLS = "pauses.jsonl", "snapshots.jsonl", "installs.jsonl"
_TURNS_BEFORE, _UNHEARD = "turns-before", "unheard"
_SESSIONS, _REMINDERS = "sessions", "reminders.jsonl"
DISTILL_SWITCH, DISTILL_SENT, DISTILL_RESULTS = (f"distill/{each}.jsonl" for each in ("switch", "sent", "results"))
# In these files only recent entries matter. Losing an old pause, by contrast, would let its turns be read.
_TRIMMED = (_FAILURES, _VISITS, _SNAPSHOTS, DISTILL_SENT, DISTILL_RESULTS)
_PROMPTS_IN_A_TOPIC = 5
_TRIM_AT_BYTES = 128_000
_SESSION_KEPT_SECONDS = 30 * 86400
_NO_END = 1 << 62


def _file(name: str) -> Path:
    return data_folder() / name


def append(name: str, entry: Entry) -> None:
    """Append an entry to a file. Errors are ignored, since there is nowhere left to report them."""
    with suppress(OSError):
        path = _file(name)
        for folder in (_file(""), path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "r+b") as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(0, size - 1))
            if stream.read(1) not in (b"", b"\n"):
                stream.write(b"\n")  # The last writer was cut short.
            stream.write(json.dumps({"time": int(time.time() * 1000), **entry}).encode() + b"\n")
        if name in _TRIMMED and size > _TRIM_AT_BYTES:
            path.write_bytes(path.read_bytes()[size // 2 :].partition(b"\n")[2])


def entries(name: str, where: str | None = None) -> list[Entry]:
    """Return a file's whole entries, the oldest first."""
    found = []
    with suppress(OSError):
        for line in _file(name).read_bytes().splitlines():
            with suppress(ValueError):
                found.append(json.loads(line))
    whole = (each for each in found if isinstance(each, dict) and isinstance(each.get("time"), int))
    return [each for each in whole if where in (None, each.get("where"))]


def _latest(name: str, where: str) -> Entry:
    return next(reversed(entries(name, where)), {})


def note_failure(event: str, cause: str) -> None:
    append(_FAILURES, {"event": event, "cause": cause[:400]})


def failures() -> list[Entry]:
    return entries(_FAILURES)


def clear_failures() -> None:
    _file(_FAILURES).unlink(missing_ok=True)


def drop_old_sessions() -> None:
    with suppress(OSError):
        for path in _file(_SESSIONS).iterdir():
            if path.stat().st_mtime < time.time() - _SESSION_KEPT_SECONDS:
                path.unlink()


def pauses() -> list[tuple[int, int]]:
    """Return each span of time in which capture was paused. The last may have no end yet."""
    spans: list[tuple[int, int]] = []
    for entry in entries(_PAUSES):
        if entry.get("paused"):
            spans.append((entry["time"], _NO_END))
        elif spans:
            spans[-1] = (spans[-1][0], entry["time"])
    return spans


def is_paused() -> bool:
    spans = pauses()
    return bool(spans) and spans[-1][1] == _NO_END


def set_paused(paused: bool) -> bool:
    """Pause or resume capture, and return whether that took effect."""
    if paused != is_paused():
        append(_PAUSES, {"paused": paused})
    return paused == is_paused()


def note_turns_before(project: str, marks: list[str]) -> bool:
    """Keep the hashes of the undated turns that there were when capture stopped, in one project or in all."""
    drop_turns_before(project)
    return _add_marks(_TURNS_BEFORE, project, marks)


def turns_before(project: str) -> set[str]:
    return _marks(_TURNS_BEFORE, project)


def drop_turns_before(project: str) -> None:
    with suppress(OSError):
        _file(_marks_file(_TURNS_BEFORE, project)).unlink()


def note_unheard(project: str, marks: list[str]) -> bool:
    """Keep the hashes of the undated turns that were said while capture was stopped."""
    return _add_marks(_UNHEARD, project, marks)


def unheard(projects: Iterable[str]) -> set[str]:
    return {mark for project in projects for mark in _marks(_UNHEARD, project)}


def _marks_file(folder: str, project: str) -> str:
    return f"{folder}/{make_id(project)}.jsonl"


def _add_marks(folder: str, project: str, marks: list[str]) -> bool:
    if marks:
        append(_marks_file(folder, project), {"marks": marks})
    return _marks(folder, project).issuperset(marks)


def _marks(folder: str, project: str) -> set[str]:
    return {mark for each in entries(_marks_file(folder, project)) for mark in each.get("marks", ())}


def note_snapshot(place: str, snapshot: str) -> None:
    append(_SNAPSHOTS, {"where": make_id(place), "snapshot": snapshot})


def last_snapshot(place: str) -> str | None:
    return _latest(_SNAPSHOTS, make_id(place)).get("snapshot")


def note_install(path: Path, found: list[str]) -> None:
    """Note what `install` found in a settings file, by name only, so that `uninstall` can leave it so."""
    append(_INSTALLS, {"where": make_id(str(path)), "found": found})


def found_at_install(path: Path) -> list[str]:
    return list(_latest(_INSTALLS, make_id(str(path))).get("found", ()))


class Told(NamedTuple):
    """What one agent's context holds of Lorepath's, since it began or was last emptied."""

    items: frozenset[str] = frozenset()
    tokens: int = 0
    ran_at: Mapping[str, int] = {}
    """By a note's id, when the agent last ran a command that makes the note needless."""
    topic: frozenset[int] = frozenset()
    """Hashes of the terms of its latest prompts."""
    lacks_brief: bool = False
    """Whether a compaction has emptied it, and no start of a session has followed."""


class SessionJournal:
    """The record of what the sessions that use one store have been told."""

    def __init__(self, store: str) -> None:
        self._store = store

    def note_visit(self, project: str, session: str, host: str) -> None:
        """Note that a session has called a hook, whether or not it was told anything."""
        append(_VISITS, {"where": make_id(self._store, project, host), "session": session})

    def latest_session(self, project: str, host: str, since: int) -> str | None:
        visit = _latest(_VISITS, make_id(self._store, project, host))
        return visit.get("session") if visit and visit["time"] > since else None

    def sessions_since(self, project: str, host: str, since: int) -> set[str]:
        visits = entries(_VISITS, make_id(self._store, project, host))
        return {each["session"] for each in visits if each["time"] > since}

    def note_told(self, session: str, agent: str, items: list[str], tokens: int) -> None:
        """Note what an agent was told. `agent` is empty for the session's own, and otherwise a subagent's id."""
        self._note(session, agent, {"items": items, "tokens": tokens})

    def note_refund(self, session: str, agent: str, tokens: int) -> None:
        """Note that so many of the tokens just told do not count against the agent's allowance."""
        self._note(session, agent, {"tokens": -tokens})

    def note_ran(self, session: str, agent: str, notes: list[str]) -> None:
        """Note that an agent is running a command that makes these notes needless."""
        self._note(session, agent, {"ran": notes})

    def note_topic(self, session: str, terms: set[int]) -> None:
        """Note the hashed terms of a prompt."""
        self._note(session, "", {"topic": sorted(terms)})

    def note_lacks_brief(self, session: str, agent: str, lacks: bool) -> None:
        self._note(session, agent, {"lacks_brief": lacks})

    def told(self, session: str, agent: str = "") -> Told:
        noted = entries(self._session_file(session, agent)) if session else []
        topics = [each["topic"] for each in noted if "topic" in each]
        return Told(
            frozenset(item for each in noted for item in each.get("items", ())),
            sum(each.get("tokens", 0) for each in noted),
            {note: each["time"] for each in noted for note in each.get("ran", ())},
            frozenset(term for topic in topics[-_PROMPTS_IN_A_TOPIC:] for term in topic),
            next((each["lacks_brief"] for each in reversed(noted) if "lacks_brief" in each), False),
        )

    def start_afresh(self, session: str, agent: str = "") -> None:
        """Forget what an agent was given, because its context was emptied."""
        with suppress(OSError):
            _file(self._session_file(session, agent)).unlink(missing_ok=True)
        hook_runs.forget_steps(session, agent)

    def note_reminder(self, at: int) -> None:
        """Note that a brief has said that proposals await review."""
        append(_REMINDERS, {"where": make_id(self._store), "time": at})

    def last_reminder(self) -> int | None:
        return _latest(_REMINDERS, make_id(self._store)).get("time")

    def _note(self, session: str, agent: str, entry: Entry) -> None:
        if session:
            append(self._session_file(session, agent), entry)

    def _session_file(self, session: str, agent: str) -> str:
        return f"{_SESSIONS}/{make_id(self._store, session, agent)}.jsonl"

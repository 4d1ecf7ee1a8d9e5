"""A few small files beside the store, which work even when the store does not. They hold no remembered text."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorepath.model.ids import make_id

_NO_END = 1 << 62
_KEPT_LINES = 200
_TRIM_AT_BYTES = 64_000


def _file(name: str) -> Path:
    from lorepath.workspace.settings import data_folder

    return data_folder() / name


def _append(name: str, entry: dict[str, Any]) -> None:
    """Never fails: there is nowhere left to report that it did."""
    with suppress(OSError):
        path = _file(name)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if name != "pauses.jsonl" and path.exists() and path.stat().st_size > _TRIM_AT_BYTES:
            path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[-_KEPT_LINES:]))
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w", encoding="utf-8") as stream:
            stream.write(json.dumps({"time": int(time.time() * 1000), **entry}) + "\n")


def _entries(name: str) -> list[dict[str, Any]]:
    entries = []
    with suppress(OSError):
        for line in _file(name).read_bytes().splitlines():
            with suppress(ValueError):
                entries.append(json.loads(line))
    return [each for each in entries if isinstance(each, dict) and "time" in each]


def note_failure(event: str, cause: str) -> None:
    _append("hook-failures.jsonl", {"event": event, "cause": cause[:400]})


def failures() -> list[dict[str, Any]]:
    return _entries("hook-failures.jsonl")


def clear_failures() -> None:
    _file("hook-failures.jsonl").unlink(missing_ok=True)


def note_injection(
    store: str, project: str, session: str, host: str, event: str, items: list[str], tokens: int
) -> None:
    entry = {
        "where": make_id(store, project),
        "session": session,
        "host": host,
        "event": event,
        "items": items,
        "tokens": tokens,
    }
    _append("injections.jsonl", entry)
    _append(f"sessions/{make_id(store, session)}.jsonl", {"event": event, "items": items})


def injections(store: str, project: str) -> list[dict[str, Any]]:
    return [each for each in _entries("injections.jsonl") if each.get("where") == make_id(store, project)]


def given_to(store: str, session: str) -> set[str]:
    """The ids that a session's context still holds."""
    return {item for each in _entries(f"sessions/{make_id(store, session)}.jsonl") for item in each.get("items", ())}


def start_afresh(store: str, session: str, forget_after_seconds: float = 30 * 86400) -> None:
    """The session's context was emptied. Sessions that ended long ago are cleared out too."""
    with suppress(OSError):
        _file(f"sessions/{make_id(store, session)}.jsonl").unlink(missing_ok=True)
        for path in _file("sessions").iterdir():
            if path.stat().st_mtime < time.time() - forget_after_seconds:
                path.unlink()


def pauses() -> list[tuple[int, int]]:
    """Each span of time in which capture was paused. The last may have no end yet."""
    spans: list[tuple[int, int]] = []
    for entry in _entries("pauses.jsonl"):
        if entry.get("paused"):
            spans.append((entry["time"], _NO_END))
        elif spans:
            spans[-1] = (spans[-1][0], entry["time"])
    return spans


def is_paused() -> bool:
    return any(end == _NO_END for _, end in pauses()[-1:])


def set_paused(paused: bool) -> bool:
    """Returns whether it took effect."""
    if paused != is_paused():
        _append("pauses.jsonl", {"paused": paused})
    return paused == is_paused()


def note_snapshot(place: str, snapshot: str) -> None:
    _append("snapshots.jsonl", {"where": make_id(place), "snapshot": snapshot})


def last_snapshot(place: str) -> str | None:
    return next(
        (each.get("snapshot") for each in reversed(_entries("snapshots.jsonl")) if each.get("where") == make_id(place)),
        None,
    )

"""The reader of the plain chat format, JSON Lines with `role` and `content`, for programs with no reader of their own.

A message is known by its thread and its `id`, or its place in the thread, whichever file holds it.
"""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Checkpoint, Origin, Skip, ThreadRecord, TranscriptRecord
from lorepath.readers.json_fields import as_text
from lorepath.readers.jsonl import Line
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.codex.rollout import is_header
from lorepath.readers.transcripts.resumable_parser import ForgottenError, ResumableParser, newest, parse_lines
from lorepath.readers.transcripts.steps import Step, digest, prose, texts

# Any other role is an agent's, because a guess must never put words in the person's mouth.
_HUMAN_ROLES = ("user", "human")
_DROPPED_ROLES = ("system", "developer", "tool", "function", "ipython")
_SAVED_THREADS = 512
_RECENT_MESSAGES = 256


class _Thread(msgspec.Struct, array_like=True):
    """The place that one thread of a chat file has reached."""

    count: int = 0
    last: str | None = None
    """The key of the thread's latest line, which may have been dropped."""
    head: str | None = None
    """The key of the event that stands for the thread's latest line."""
    announced: bool = False
    linked: bool = False
    """Whether the thread has named a parent, after which a null parent means a root."""


class _State(msgspec.Struct, array_like=True):
    """The state that a checkpoint keeps of a chat file."""

    default: str = ""
    threads: dict[str, _Thread] = {}
    partial: bool = False
    recent: dict[str, tuple[str | None, bool]] = {}
    """Each message's parent and whether it was kept, so that links run through those that were not."""


class _ChatParser(ResumableParser):
    """The parser of the plain chat format."""

    def __init__(self, name: str, state: bytes) -> None:
        super().__init__()
        self._name = name
        self._state = msgspec.msgpack.decode(state, type=_State) if state else _State()

    def feed(self, line: Line) -> None:
        record, recent = line.record, self._state.recent
        if not _is_message(record):
            self.out.append(Skip("a message needs a `role` and its `content`", line.number))
            return
        role = record["role"].strip().lower()
        text = "" if role in _DROPPED_ROLES else prose("\n".join(texts(_content(record))))
        name, thread = self._thread(record)
        prefix, ref = _thread_key(name), _identifier(record.get("id"))
        thread.count += 1
        key = f"{prefix}:{ref}" if ref else f"{prefix}#{thread.count}"
        parent = self._parent(record, thread, prefix, key)
        if ref:
            recent[key] = (parent, bool(text))
            if len(recent) > _RECENT_MESSAGES:
                del recent[next(iter(recent))]
        thread.last, thread.head = key, key if text else parent
        if not text:
            return
        if not thread.announced:
            thread.announced = True
            self.out.append(ThreadRecord(key=prefix, ref=name))
        origin: Origin = "human" if role in _HUMAN_ROLES else "agent"
        self.builder.move_to(prefix, parent)
        self.builder.message(ref or "", self._time(line), line.number, speaker=as_text(record, "name").strip() or None)
        self.builder.add_keyed(iter([key]), [Step(Kind.TURN, origin, text, {})])

    def finish(self) -> None:
        """Do nothing, since no message waits for a later one."""

    def save(self) -> bytes:
        state = self._state
        threads = newest(state.threads, _SAVED_THREADS)
        forgot = state.partial or len(threads) < len(state.threads)
        return msgspec.msgpack.encode(msgspec.structs.replace(state, threads=threads, partial=forgot))

    def _thread(self, record: dict[str, Any]) -> tuple[str, _Thread]:
        state = self._state
        if not state.default:
            first = digest(record["role"], texts(record.get("content")), to_millis(record.get("timestamp")))
            state.default = f"{self._name}-{first[:12]}"
        name = _identifier(record.get("thread")) or state.default
        if name not in state.threads and state.partial:
            raise ForgottenError
        thread = state.threads[name] = state.threads.pop(name, _Thread())
        return name, thread

    def _parent(self, record: dict[str, Any], thread: _Thread, prefix: str, key: str) -> str | None:
        recent = self._state.recent
        if named := _identifier(record.get("parent")):
            thread.linked = True
            parent = f"{prefix}:{named}"
            above, kept = recent.get(parent, (None, True))
            return thread.head if parent == thread.last else parent if kept else above
        if key in recent:
            return recent[key][0]  # A message that is written again stays where it was.
        return None if thread.linked and "parent" in record else thread.head

    def _time(self, line: Line) -> int | None:
        given = line.record.get("timestamp")
        millis = to_millis(given)
        if given and millis is None:
            self.warn("a `timestamp` is not ISO 8601 or epoch time, so its message is undated", line)
        return millis


def _is_message(record: dict[str, Any]) -> bool:
    return bool(as_text(record, "role").strip()) and ("content" in record or "tool_calls" in record)


def _content(record: dict[str, Any]) -> object:
    content = record.get("content")
    return str(content) if type(content) in (int, float) else content


def _identifier(value: object) -> str | None:
    """Return an id as text. A table's export writes 7 as 7.0 once its column has a gap."""
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return (str(value).strip() or None) if type(value) in (str, int) else None


def _thread_key(name: str) -> str:
    """Return a thread's key with the separators escaped, so that no two pairs of thread and id give one key."""
    return "chat:" + name.replace("%", "%25").replace(":", "%3A").replace("#", "%23")


def _recognises(probe: Probe) -> bool:
    records = probe.records
    return bool(records) and not is_header(records[0]) and 2 * sum(map(_is_message, records)) >= len(records)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    return parse_lines(path, since, partial(_ChatParser, path.name.removesuffix(".zst")))


READER = Reader(name="chat", version=3, recognises=_recognises, read=_read, timed=False)

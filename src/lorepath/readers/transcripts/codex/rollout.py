"""The thread of a Codex rollout, and the history that the rollout copied from another thread or agent."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.readers.decoding import read_text
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts.steps import digest, texts

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
# The threads that Codex runs for its own ends, by their source. They only go over what other threads said.
_ERRANDS = ("guardian", "guardian_review", "compact", "memory_consolidation")
# A copy is written in one go: its lines were at most 0.2 s apart in the forks examined.
_COPY_PAUSE_MILLIS = 1000
# Codex imports another agent's session by copying its turns, with new ids and times, into a rollout.
IMPORTED_TURN = "external-import-turn-"
_IMPORT_LEDGER = "external_agent_session_imports.json"
# The other agent's calls and results are written out as notes, after whatever it said.
_IMPORT_NOTE = re.compile(
    r"^(?:\[external[ _](?:agent_)?(?:tool|unsupported)|<EXTERNAL SESSION IMPORTED>)", re.MULTILINE
)


class Rollout(Struct, array_like=True, kw_only=True):
    """A thread as its rollout's header describes it."""

    id: str
    cwd: str | None
    branch: str | None
    started_at: int | None
    scripted: bool
    subagent: bool
    parent: str | None
    """The id of the thread that started a subagent, where the file gives it."""
    ancestor: str | None
    """The id of the thread whose history the file starts with."""
    own_ordinal: int | None
    """The ordinal of a subagent's first own line, where the file states it."""
    copying: bool
    copied_at: int
    errand: bool = False

    @property
    def author(self) -> str:
        """Return the id of the thread in which the current line first happened."""
        return self.ancestor if self.ancestor and self.copying else self.id

    def note_ancestor(self, meta: dict[str, Any]) -> None:
        """Take note of a header in a copy. A copy starts with the headers of its source threads, the oldest last."""
        if self.ancestor and as_text(meta, "id") not in ("", self.id):
            self.ancestor = meta["id"]
            # A subagent's copy is left out, so it counts only where turn ids will tell its end.
            self.copying |= self.subagent and _TIME_ORDERED_ID.fullmatch(self.id) is not None

    def leaves_copy(self, record: dict[str, Any], turn: str | None, *, in_turn: bool) -> bool:
        """Look at a line, which may name the turn that it starts, and say if the copy ended before it."""
        was_copying, ordinal = self.copying, record.get("ordinal")
        if self.own_ordinal is not None and isinstance(ordinal, int):
            self.copying = ordinal < self.own_ordinal
        elif turn and _TIME_ORDERED_ID.fullmatch(turn) and _TIME_ORDERED_ID.fullmatch(self.id):
            self.copying = turn < self.id
        elif self.subagent:
            self.copying &= turn is None  # It starts at once, so no pause tells.
        elif self.copying and (written_at := to_millis(record.get("timestamp"))):
            self.copying = in_turn or written_at <= self.copied_at + _COPY_PAUSE_MILLIS
            self.copied_at = max(self.copied_at, written_at)
        return was_copying and not self.copying


def is_header(record: dict[str, Any]) -> bool:
    """Say whether the record is the first line of the older shape, which has no envelopes."""
    fields = record.keys()
    return "type" not in fields and {"id", "timestamp"} <= fields <= {"id", "timestamp", "instructions", "git"}


def read_rollout(meta: dict[str, Any], first: dict[str, Any]) -> Rollout:
    """Return the rollout that a file's first record and its `session_meta` describe. A lost header is empty."""
    subagent = at(meta, "source", "subagent")
    parent = as_text(meta, "parent_thread_id") or as_text(subagent, "thread_spawn", "parent_thread_id")
    forked_from = as_text(meta, "forked_from_id")
    parent = parent or (forked_from if subagent else "")
    # A file with a `history_base` points at its history and copies none.
    ancestor = None if as_dict(meta, "history_base") else forked_from or parent or None
    own_ordinal = meta.get("subagent_history_start_ordinal")
    started_at = to_millis(first.get("timestamp"))
    return Rollout(
        id=as_text(meta, "id") or digest(first.get("timestamp"), texts(as_dict(first, "payload").get("content"))),
        cwd=as_text(meta, "cwd") or None,
        branch=as_text(meta, "git", "branch") or None,
        started_at=started_at,
        scripted=meta.get("source") in ("exec", "mcp") or meta.get("originator") == "codex_exec",
        subagent=bool(subagent or parent),
        parent=parent or None,
        ancestor=ancestor,
        own_ordinal=own_ordinal if isinstance(own_ordinal, int) and 0 <= own_ordinal < 2**63 else None,
        copying=ancestor is not None and not (subagent or parent),
        copied_at=started_at or 0,
        errand=at(meta, "source", "internal") is not None
        or any(each in _ERRANDS for each in (subagent, at(subagent, "other"), meta.get("thread_source"))),
    )


def original_of(rollout: Path, thread: str) -> str:
    """Return the key of the thread that this thread was imported from, or "" if no ledger above the file says."""
    for folder in rollout.absolute().parents:
        with suppress(ReadError):
            for record in as_dicts(parse_or_none(read_text(folder / _IMPORT_LEDGER)), "records"):
                source = PureWindowsPath(as_text(record, "source_path"))  # Which takes either slash.
                if record.get("imported_thread_id") == thread and source.stem:
                    return f"{'cursor' if 'agent-transcripts' in source.parts else 'claude'}:{source.stem}"
    return ""


def without_import_notes(text: str) -> str:
    return _IMPORT_NOTE.split(text, maxsplit=1)[0]

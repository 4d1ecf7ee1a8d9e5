"""The reader of Claude Code transcripts, 1.0 to 2.1, with all three layouts of subagents.

An event's key is its record's uuid, so a resumed or forked file repeats keys and adds no duplicates.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_text
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.claude_code.parser import KNOWN_TYPES, ClaudeParser
from lorepath.readers.transcripts.resumable_parser import parse_lines
from lorepath.readers.transcripts.session_files import matching

_SESSION_FILE = re.compile(r"(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|agent-[\w-]+)\.jsonl")
_OWN_FIELDS = frozenset({"parentUuid", "sessionId", "leafUuid", "snapshot", "agentId"})


def _is_agent_note(path: Path) -> bool:
    return path.name.startswith("agent-") and path.name.endswith(".meta.json")


def _recognises(probe: Probe) -> bool:
    # A session that was opened and closed leaves an empty file, which has only its name to go by.
    if not probe.head:
        return _SESSION_FILE.fullmatch(probe.path.name) is not None
    if _is_agent_note(probe.path):
        return '"agentType"' in probe.text
    if any("parts" in as_dict(record, "message") or "systemPayload" in record for record in probe.records):
        return False  # Qwen Code's, which are linked in the same way.
    return any(
        as_text(record, "type") in KNOWN_TYPES
        and (not _OWN_FIELDS.isdisjoint(record) or {"uuid", "message"} <= record.keys())
        for record in probe.records
    )


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    return iter(()) if _is_agent_note(path) else parse_lines(path, since, partial(ClaudeParser, path))


def files_in(projects: Path) -> list[Path]:
    """Return the transcripts under this folder, with each folder's own before those of its subagents."""
    files = sorted(matching("**/*.jsonl", [projects]), key=lambda path: (path.parent.parts, path.name))
    return [path for path in files if path.name != "journal.jsonl" and path.parent.name != "tool-results"]


READER = Reader(name="claude-code", version=7, recognises=_recognises, read=_read)

"""The reader of Codex rollouts, plain or compressed, from the shape without envelopes to paginated history."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_text
from lorepath.readers.jsonl import Line, read_lines
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.codex.parser import CodexParser, Position
from lorepath.readers.transcripts.codex.rollout import is_header, original_of
from lorepath.readers.transcripts.resumable_parser import parse_lines
from lorepath.readers.transcripts.session_files import matching

_FOLDERS = ("sessions", "archived_sessions")
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_OTHER_FORM = re.compile(r"rollout-[\w-]+\.(?:json|jsonl\.(?:gz|xz|bz2|br|lz4))")
# A base may have a base. The limit also ends a circle of files that name each other.
_BASE_DEPTH = 16


def _recognises(probe: Probe) -> bool:
    if probe.records and is_header(probe.records[0]):
        return len(probe.records[0]) > 2 or any("record_type" in record for record in probe.records)
    return any(record.get("type") in _ENVELOPES and "payload" in record for record in probe.records)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    return parse_lines(path, since, partial(_parser, path, _BASE_DEPTH))


def _parser(path: Path, depth: int, state: bytes) -> CodexParser:
    return CodexParser(state, partial(_base_position, path, depth), partial(original_of, path))


def files_in(root: Path) -> list[Path]:
    found = matching("**/*.json*", [root / name for name in _FOLDERS])
    # A rollout in any other form is listed too, so that it draws a warning.
    files = [path for path in found if path.name.endswith((".jsonl", ".jsonl.zst")) or _OTHER_FORM.fullmatch(path.name)]
    plain = set(files)
    # By name is by time, so a fork or a reverted thread's second file comes after its original.
    return sorted(
        (path for path in files if path.suffix != ".zst" or path.with_suffix("") not in plain),
        key=lambda path: path.name,
    )


def _base_position(path: Path, depth: int, base: dict[str, Any]) -> Position:
    """Return the place that the rollout named by a `history_base` had reached, or a new root without that file."""
    source, end = _find_rollout(path, as_text(base, "thread_id")), base.get("end_byte_offset")
    if source is None or not isinstance(end, int) or not depth:
        return Position()
    parser = _parser(source, depth - 1, b"")
    with suppress(ReadError):
        for line in read_lines(source):
            if isinstance(line, Line):
                if line.start >= end:
                    break
                parser.feed(line)
                parser.out.clear()
    parser.finish()
    return parser.position


def _find_rollout(near: Path, rollout_id: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,64}", rollout_id):
        return None
    root = next((folder.parent for folder in near.absolute().parents if folder.name in _FOLDERS), None)
    pattern = f"rollout-*{rollout_id}.jsonl*"
    found = list(near.parent.glob(pattern))
    if root and not found:
        found = matching(f"**/{pattern}", [root / name for name in _FOLDERS])
    return min((path for path in found if path.is_file() and path.name != near.name), default=None)


READER = Reader(name="codex", version=8, recognises=_recognises, read=_read)

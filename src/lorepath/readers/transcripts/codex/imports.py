"""Sessions that Codex imported from another agent. It copies their turns, with new ids and times, into a rollout."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from lorepath.errors import ReadError
from lorepath.readers.decoding import read_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.loose import as_dicts, as_text

TURN_PREFIX = "external-import-turn-"
_LEDGER = "external_agent_session_imports.json"
# The other agent's calls and results are written out as notes, after whatever it said.
_NOTE = re.compile(r"^(?:\[external[ _](?:agent_)?(?:tool|unsupported)|<EXTERNAL SESSION IMPORTED>)", re.MULTILINE)


def original_of(rollout: Path, thread: str) -> str:
    """The key of the thread that this one was imported from. Empty if no ledger above the file says."""
    for folder in rollout.absolute().parents:
        with suppress(ReadError):
            for record in as_dicts(parse_or_none(read_text(folder / _LEDGER)), "records"):
                source = PureWindowsPath(as_text(record, "source_path"))  # Which takes either slash.
                if record.get("imported_thread_id") == thread and source.stem:
                    return f"{'cursor' if 'agent-transcripts' in source.parts else 'claude'}:{source.stem}"
    return ""


def without_notes(text: str) -> str:
    return _NOTE.split(text, maxsplit=1)[0]

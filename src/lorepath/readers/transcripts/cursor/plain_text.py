"""Cursor's transcripts in plain text, read as the records that its JSON Lines have."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.readers.decoding import read_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.jsonl import Line
from lorepath.readers.limits import MAX_LOG_BYTES
from lorepath.readers.reader import Probe

_START = re.compile(r"\s*user:\r?\n")
# Text is not escaped. So a prompt is taken whole, whatever was pasted into it, and a speaker follows an empty line.
_SPEAKER = re.compile(
    r"^<user_query>(?s:.*?)</user_query>$|(?:\A\s*|\n\n)(?:(user|assistant):$|(Turn ended: )(?=\w+[.:].*\s*\Z))",
    re.MULTILINE,
)
_PART = re.compile(r"^\[(Thinking|Tool call|Tool result)\](.*)\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (-?\w+): ", re.MULTILINE)


def recognises(probe: Probe) -> bool:
    is_cursors = "<user_query>" in probe.text or "agent-transcripts" in probe.path.parts
    return is_cursors and _START.match(probe.text) is not None


def lines_of(path: Path) -> Iterator[Line]:
    text = read_text(path, MAX_LOG_BYTES).replace("\r\n", "\n")
    is_wrapped = "<user_query>" in text
    starts = [each for each in _SPEAKER.finditer(text) if each.lastindex]
    # Where prompts are wrapped, a bare `user:` is a line of some YAML.
    starts = [each for each in starts if each[1] != "user" or not is_wrapped or text.startswith("\n<", each.end())]
    number, counted = 1, 0
    for start, end in zip(starts, (*(each.start() for each in starts[1:]), len(text)), strict=False):
        number, counted = number + text.count("\n", counted, start.end()), start.end()
        yield Line(number, 0, _record(start[1], text[start.end() : end].strip("\n")))


def _record(role: str | None, body: str) -> dict[str, Any]:
    if not role:
        return {"type": "turn_ended", "status": re.split("[.:]", body)[0]}
    first, *rest = _PART.split(body) if role == "assistant" else [body]
    blocks: list[dict[str, Any]] = [{"type": "text", "text": first}]
    for mark, name, below in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if mark == "Tool call":
            blocks.append({"type": "tool_use", "name": name.strip(), "input": _arguments(below)})
        elif mark == "Thinking":  # Nothing marks where it ends and the reply begins.
            blocks.append({"type": "text", "text": below})
    return {"role": role, "message": {"content": blocks}}


def _arguments(text: str) -> dict[str, object]:
    """Return a call's arguments. The first of a name counts, since a value's own lines may look like more."""
    found, arguments = _ARGUMENT.split(text)[1:], dict[str, object]()
    for name, value in zip(found[::2], map(str.rstrip, found[1::2]), strict=True):
        is_json = value.startswith(("[", "{")) or value in ("true", "false")
        arguments.setdefault(name, parsed if is_json and (parsed := parse_or_none(value)) is not None else value)
    return arguments

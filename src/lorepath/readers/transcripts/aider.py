"""The reader of Aider's `.aider.chat.history.md`, which holds a folder's sessions but no command's output.

A prompt's lines start with `####` and Aider's own with `>`. Both end in two spaces, which a model's headings and
quotations do not.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from pathlib import Path

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.decoding import read_text
from lorepath.readers.limits import MAX_LOG_BYTES
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.steps import digest

_START = re.compile(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*")
_EDIT_BLOCK = re.compile(
    r"^(?:\S+\n)?`{3,}.*\n(?:\S+\n)?<{5,9} SEARCH\n(?s:.*?)(?:>{5,9} REPLACE\n`{3,}$|\Z)", re.MULTILINE
)
# Aider logs the words after these again, as a prompt.
_MODES = re.compile(r"(/(?:ask|code|architect|context|help))\s.*", re.DOTALL)
_COMMITTED = re.compile(r"Commit ([0-9a-f]{7,40}) (.+)")
_DECLINED = re.compile(r"Run shell commands?\? .*: [nsd]\w*")
_PROMPT, _NOTICE, _REPLY = "#### ", "> ", ""

_Lines = list[tuple[int, str]]


def _recognises(probe: Probe) -> bool:
    return _START.match(probe.text.lstrip()) is not None


def files_in(*files: Path) -> list[Path]:
    return list(filter(Path.is_file, dict.fromkeys(files)))


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    sessions: list[tuple[str, _Lines]] = []
    for number, line in enumerate(read_text(path, MAX_LOG_BYTES).split("\n"), 1):
        if start := _START.fullmatch(line):
            sessions.append((start[1], []))
        elif sessions:
            sessions[-1][1].append((number, line))
    for started, lines in sessions:
        opening = next((line.strip() for _, line in lines if line.startswith(_PROMPT)), "")
        builder = EventBuilder(thread_of("aider", digest(started, opening), str(path.absolute().parent)))
        for mark, group in groupby(_marked(lines), lambda each: each[0]):
            _, numbers, texts = zip(*group, strict=True)
            builder.message(
                at=to_millis(_local(started)),
                line=next((n for n, text in zip(numbers, texts, strict=True) if text), None),
            )
            if mark == _PROMPT:
                _prompt(builder, "\n".join(texts))
            elif mark == _NOTICE:
                _notices(builder, texts)
            else:
                builder.reply(_EDIT_BLOCK.sub("", "\n".join(texts)))
        yield from builder.records()


def _marked(lines: _Lines) -> Iterator[tuple[str, int, str]]:
    """Yield each line with its mark. In a file whose lines were trimmed, a heading outside a reply is a prompt."""
    trimmed, replying = not any(line.startswith(_NOTICE) and line.endswith("  ") for _, line in lines), False
    for number, line in lines:
        mark = next((each for each in (_PROMPT, _NOTICE) if f"{line} ".startswith(each)), _REPLY)
        if (mark == _PROMPT and replying) if trimmed else not line.endswith("  "):
            mark = _REPLY
        replying = mark == _REPLY and (replying or bool(line.strip()))
        yield mark, number, line[len(mark) :].rstrip()


def _local(time: str) -> datetime | None:
    """Read a session's start, which Aider writes in the machine's own time zone."""
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(time).astimezone()
    return None


def _prompt(builder: EventBuilder, text: str) -> None:
    if re.match(r"/[a-z-]+(?:\s|$)|!", text):
        builder.command(_MODES.sub(r"\1", text))
    elif text != "<blank>":
        builder.prompt(text)


def _notices(builder: EventBuilder, notices: tuple[str, ...]) -> None:
    for before, notice in zip(("", *notices), notices, strict=False):
        if notice.startswith("Applied edit to "):
            builder.result(builder.call("", "edit", {"path": notice.removeprefix("Applied edit to ")}), "")
        elif commit := _COMMITTED.fullmatch(notice):
            call_id = builder.call("", "shell", {"command": f'git commit -m "{commit[2]}"'})
            builder.result(call_id, f"[HEAD {commit[1]}] {commit[2]}")
        elif notice.startswith("Running "):
            builder.call("", "shell", {"command": notice.removeprefix("Running ")})
        elif _DECLINED.fullmatch(notice):
            builder.refusal(builder.call("", "shell", {"command": before}))
        elif "^C KeyboardInterrupt" in notice:
            builder.interruption()


READER = Reader(name="aider", version=2, recognises=_recognises, read=_read, timed=False)

"""The base of the parsers that read a growing JSON Lines transcript, and go on later from a checkpoint.

A read from a checkpoint yields the events that a whole read would yield from that point on.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, Skip, ThreadRecord, TranscriptRecord
from lorepath.readers.jsonl import Line, read_lines
from lorepath.readers.transcripts.event_builder import EventBuilder

# There is also a checkpoint before the last line, so this only bounds what a busy moment costs.
_CHECKPOINT_BYTES = 256 * 1024
_TYPE_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{0,39}")
_CONVERSATION_FIELDS = frozenset({"message", "content", "text", "prompt", "summary", "arguments", "input", "output"})

_Value = TypeVar("_Value")


class ForgottenError(Exception):
    """A record refers to something older than the saved state, so the file must be read from the top."""


class ResumableParser(ABC):
    """A parser that turns lines into records, which it appends to `out`, and whose state can be saved."""

    def __init__(self) -> None:
        self.builder = EventBuilder(ThreadRecord(key=""))  # The lines name their threads.
        self.out = self.builder.out
        self.line_number = 0
        """The number of the line that was fed last, which a parser that expects results keeps up to date."""
        self._warned: set[str] = set()

    @abstractmethod
    def feed(self, line: Line) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Give up waiting for lines that have not come."""

    @abstractmethod
    def save(self) -> bytes | None:
        """Return the state, or None while it depends on text that a checkpoint may not hold."""

    def awaits_results(self) -> bool:
        """Say whether a call in `out` may still be told how it ended."""
        return self.builder.awaits_results(self.line_number)

    def end_of_file(self) -> None:
        """Finish the lines that there are for now, though the file may grow."""
        self.finish()

    def warn(self, reason: str, line: Line) -> None:
        """Report a cause once, however many lines share it."""
        if reason not in self._warned:
            self._warned.add(reason)
            self.out.append(Skip(reason, line.number))

    def unknown(self, kind: str, fields: Mapping[str, object], line: Line) -> None:
        """Report a record of an unknown type.

        Hosts keep adding records for their own bookkeeping, so only a record that may hold conversation is a loss.
        """
        is_named = _TYPE_NAME.fullmatch(kind) is not None
        name = f"the unknown type '{kind}'" if is_named else "no known type"
        if is_named and _CONVERSATION_FIELDS.isdisjoint(fields):
            self.out.append(Skip(f"a record of {name} holds no conversation", line.number, quiet=True))
        else:
            self.warn(f"records of {name} were left out", line)


def parse_lines(
    path: Path, since: Checkpoint | None, restore: Callable[[bytes], ResumableParser]
) -> Iterator[TranscriptRecord]:
    """Yield the file's records. `restore` makes a parser from a saved state, or a new one from no bytes."""
    try:
        parser = restore(since.state) if since and since.state else None
    except msgspec.DecodeError:
        parser = None
    if since is None or parser is None:
        for _, records in _batches(path, None, restore(b"")):
            yield from records
        return
    reached = 0
    try:
        for number, records in _batches(path, since, parser):
            yield from records
            reached = number
    except ForgottenError:
        # The start only rebuilds the state. The tail is yielded again, as the parser may have held some back.
        for number, records in _batches(path, None, restore(b"")):
            if number >= since.line:
                yield from (each for each in records if number > reached or not isinstance(each, Skip))


def newest(entries: dict[str, _Value], count: int) -> dict[str, _Value]:
    """Return the entries that were added last, in their order."""
    return {key: entries[key] for key in reversed(list(islice(reversed(entries), count)))}


def _batches(
    path: Path, since: Checkpoint | None, parser: ResumableParser
) -> Iterator[tuple[int, list[TranscriptRecord]]]:
    """Yield each line's number and records. A call is held back, with what follows, until its result."""
    saved_at = since.offset if since else 0
    out, number = parser.out, 0
    lines = read_lines(path, since)
    following = next(lines, None)
    while (line := following) is not None:
        try:
            following = next(lines, None)
        except ReadError:
            yield number, out
            raise
        # Glued records share a line, which is one batch and has no checkpoint inside it.
        fresh = (at := line.number if isinstance(line, Line) else line.line or number) != number
        if fresh and out and not parser.awaits_results():
            yield number, out
            out.clear()
        number = at
        if isinstance(line, Skip):
            out.append(line)
            continue
        due = line.start - saved_at > (_CHECKPOINT_BYTES if isinstance(following, Line) else 0)
        if due and fresh and (state := parser.save()) is not None:
            saved_at = line.start
            out.append(Checkpoint(line.start, number, state))
        parser.feed(line)
    parser.end_of_file()
    yield number, out

"""The reader of ChatGPT and Claude.ai data exports: conversations.json, its numbered parts, or the downloaded ZIP.

Memory use is bounded by one conversation. Uploaded files and account details in a ZIP are never read.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, Skip, TranscriptRecord
from lorepath.readers import archives, json_stream, jsonl
from lorepath.readers.decoding import cause_of
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.exports import chatgpt, claude_ai
from lorepath.readers.transcripts.session_files import Problems


def _recognises(probe: Probe) -> bool:
    if probe.head.startswith(archives.ZIP_MAGIC):
        with suppress(ReadError), archives.opened_zip(probe.path) as archive:
            return bool(archives.export_parts(archive))
        return False
    if probe.path.name == "conversations.json" and "".join(probe.text.split()) == "[]":
        return True
    first = json_stream.first_object(probe.text)
    return chatgpt.is_conversation(first) or claude_ai.is_conversation(first)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(archives.ZIP_MAGIC):
                yield from _download(path)
            else:
                yield from _conversations(file, Problems())
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def _download(path: Path) -> Iterator[TranscriptRecord]:
    problems = Problems()
    with archives.opened_zip(path) as archive:
        parts = archives.export_parts(archive)
        archives.refuse_excess(sum(part.file_size for part in parts), len(parts))
        for part in parts:
            try:
                if problem := archives.zip_problem(part):
                    raise ReadError(problem)
                with archive.open(part) as stream:
                    yield from _conversations(stream, problems)
            except (ReadError, *archives.DAMAGE) as error:
                cause = error if isinstance(error, ReadError) else "it is damaged"
                yield Skip(f"member {part.filename!r} was not read to its end: {cause}")


def _conversations(stream: IO[bytes], problems: Problems) -> Iterator[TranscriptRecord]:
    count = 0
    try:
        for count, conversation in enumerate(json_stream.elements(jsonl.as_utf8(stream)), 1):
            if chatgpt.is_conversation(conversation):
                yield from chatgpt.records(conversation, problems)
            elif claude_ai.is_conversation(conversation):
                yield from claude_ai.records(conversation, problems)
            else:
                problems.add(f"element {count} is not a ChatGPT or Claude.ai conversation")
            yield from problems.take()
    except ReadError as error:
        if not count:
            raise
        yield Skip(f"nothing after conversation {count} was read: {error}")


READER = Reader(name="exports", version=4, recognises=_recognises, read=_read)

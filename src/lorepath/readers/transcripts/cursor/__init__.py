"""The reader of Cursor's history: the editor's state.vscdb, the CLI's store.db, and the transcripts that both write."""

from collections.abc import Iterator
from pathlib import Path

from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import foreign_database
from lorepath.readers.transcripts.cursor import chat_store, plain_text
from lorepath.readers.transcripts.cursor import database as cursor_database
from lorepath.readers.transcripts.cursor import transcript as cursor_transcript
from lorepath.readers.transcripts.session_files import matching


def _recognises(probe: Probe) -> bool:
    if probe.head.startswith(foreign_database.MAGIC):
        found = foreign_database.has_tables(probe.path, {cursor_database.TABLE})
        return probe.path.suffix == ".vscdb" if found is None else found or chat_store.is_one(probe.path)
    return any(map(cursor_transcript.is_record, probe.records)) or plain_text.recognises(probe)


def files_in(database: Path, *folders: Path) -> list[Path]:
    """Return the files, the fuller forms first, so that nothing is stored only to be replaced."""
    transcripts = f"projects/*/{cursor_transcript.FOLDER}/**/*"
    patterns = ("chats/*/*/store.db", f"{transcripts}.jsonl", f"{transcripts}.txt")
    found = [path for pattern in patterns for path in matching(pattern, dict.fromkeys(folders))]
    return [database, *found] if database.is_file() else found


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    if not foreign_database.is_database(path):
        yield from cursor_transcript.read(path)
    elif chat_store.is_one(path):
        yield from chat_store.read(path)
    else:
        yield from cursor_database.read(path, since)


READER = Reader(
    name="cursor",
    version=4,
    timed=False,
    recognises=_recognises,
    read=_read,
    files=foreign_database.with_wal,
)

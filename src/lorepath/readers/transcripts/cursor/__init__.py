"""The reader of Cursor's history: the editor's state.vscdb, and the agent transcripts under `~/.cursor`."""

from collections.abc import Iterator
from pathlib import Path

from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import foreign_database
from lorepath.readers.transcripts.cursor import database as cursor_database
from lorepath.readers.transcripts.cursor import transcript as cursor_transcript


def _recognises(probe: Probe) -> bool:
    if probe.head.startswith(foreign_database.MAGIC):
        found = foreign_database.has_tables(probe.path, {cursor_database.TABLE})
        return probe.path.suffix == ".vscdb" if found is None else found
    return any(map(cursor_transcript.is_record, probe.records))


def files_in(database: Path, projects: Path) -> Iterator[Path]:
    transcripts = sorted(projects.glob(f"*/{cursor_transcript.FOLDER}/**/*.jsonl"))
    in_both: set[str] = set()
    if database.is_file():
        yield database
        # The editor writes a conversation to both places, and the database has more of it.
        in_both = cursor_database.holding_messages(database, {path.stem for path in transcripts})
    yield from (path for path in transcripts if path.stem not in in_both)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    if foreign_database.is_database(path):
        yield from cursor_database.read(path, since)
    else:
        yield from cursor_transcript.read(path)


READER = Reader(
    name="cursor",
    version=3,
    timed=False,
    recognises=_recognises,
    read=_read,
    files=foreign_database.with_wal,
)

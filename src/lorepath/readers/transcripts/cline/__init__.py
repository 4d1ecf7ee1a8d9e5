"""Cline's sessions from version 3 of its CLI on, and the tasks of older versions and of its forks."""

from collections.abc import Iterator
from pathlib import Path

from lorepath.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_stream import first_object
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.cline import sessions, tasks
from lorepath.readers.transcripts.session_files import matching


def _recognises(probe: Probe) -> bool:
    first = first_object(probe.text)
    return sessions.is_session(first) or tasks.is_task(probe.path, first)


def files_in(*folders: Path) -> list[Path]:
    return matching(f"tasks/*/{tasks.MESSAGES}", folders) + matching("sessions/*/*.messages.json", folders)


def _files(path: Path) -> list[Path]:
    return [path, *matching(tasks.SHOWN, [path.parent])]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    return tasks.read(path.absolute()) if path.name.lower() == tasks.MESSAGES else sessions.read(path.absolute())


READER = Reader(name="cline", version=1, recognises=_recognises, read=_read, files=_files)

"""A worker process: it parses, redacts and tokenises transcripts, and never opens the store.

Its jobs come on stdin, all at once. It writes their records to stdout in order, as frames, and then ends.
"""

import gc
import os
import sys
import threading
from collections.abc import Generator, Iterator
from pathlib import Path
from queue import Queue

import msgspec
from msgspec import Struct

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, EventRecord, Skip, ThreadRecord, TranscriptRecord
from lorepath.ingest.prepared_events import Prepared, prepare
from lorepath.readers.decoding import cause_of
from lorepath.readers.limits import refuse_huge_transcript
from lorepath.readers.reader import Reader
from lorepath.readers.registry import reader_named

LENGTH_BYTES = 4
# Together these let it work about two batches ahead of the writer, and bound its memory.
_FRAME_EVENTS, _FRAME_CHARS, _FRAMES_AHEAD = 32, 200_000, 160
_COLLECT_AFTER = 100_000


class Job(Struct, array_like=True):
    """A file to read from a checkpoint on."""

    path: bytes
    reader: str
    since: Checkpoint | None


class Frame(Struct):
    """Some events of a job, and then at most one record of another sort, or the job's end."""

    events: list[Prepared] = []
    thread: ThreadRecord | None = None
    checkpoint: Checkpoint | None = None
    skip: Skip | None = None
    is_last: bool = False
    error: str | None = None


def read_records(reader: Reader, path: Path, since: Checkpoint | None) -> Generator[TranscriptRecord, None, None]:
    """Yield a reader's records. It may be a third party's, so its fault is a `ReadError` that costs only this file."""
    try:
        for file in filter(os.path.isfile, reader.files(path)):
            refuse_huge_transcript(os.path.getsize(file))
        for record in reader.read(path, since):
            if not isinstance(record, TranscriptRecord):
                raise TypeError("not a record")
            yield record
    except (ReadError, OSError):
        raise
    except Exception as error:
        raise ReadError(f"the {reader.name} reader failed on it ({type(error).__name__})") from error


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # The writer, and any agent's hook, come first.
    gc.set_threshold(_COLLECT_AFTER)
    jobs = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[Job])
    ahead: Queue[bytes] = Queue(_FRAMES_AHEAD)
    threading.Thread(target=_send, args=[ahead], daemon=True).start()
    for frame in (frame for job in jobs for frame in _frames(job)):
        data = msgspec.msgpack.encode(frame)
        ahead.put(len(data).to_bytes(LENGTH_BYTES) + data)
    ahead.join()


def _frames(job: Job) -> Iterator[Frame]:
    reader, frame, characters = reader_named(job.reader), Frame(), 0
    assert reader is not None
    try:
        for record in read_records(reader, Path(os.fsdecode(job.path)), job.since):
            match record:
                case EventRecord():
                    frame.events.append(prepare(record))
                    characters += len(record.text)
                    if len(frame.events) < _FRAME_EVENTS and characters < _FRAME_CHARS:
                        continue
                case ThreadRecord():
                    frame.thread = record
                case Checkpoint():
                    frame.checkpoint = record
                case Skip():
                    frame.skip = record
            yield frame
            frame, characters = Frame(), 0
    except (ReadError, OSError) as error:
        frame.error = cause_of(error) if isinstance(error, OSError) else str(error)
    frame.is_last = True
    yield frame


def _send(ahead: "Queue[bytes]") -> None:
    """Write the frames to stdout. All that are ready go in one write, as this thread is seldom given its turn."""
    try:
        # Under PYTHONUNBUFFERED, `sys.stdout` would drop the rest of a write that a signal cut short.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            while True:
                frames = [ahead.get() for _ in range(max(1, ahead.qsize()))]
                stream.write(b"".join(frames))
                stream.flush()
                for _ in frames:
                    ahead.task_done()
    except OSError:
        os._exit(1)  # The ingest was killed.

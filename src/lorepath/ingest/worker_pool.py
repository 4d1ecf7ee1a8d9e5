"""The worker processes of a large ingest, which read ahead while this process writes.

They are plain subprocesses: `multiprocessing` would run the caller's script again, or fork its threads. A worker
that cannot start or dies costs only time, since its files are then read here.
"""

import logging
import os
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import Self

import msgspec

from lorepath.core.errors import ReadError
from lorepath.core.model.records import TranscriptRecord
from lorepath.ingest.prepared_events import Prepared
from lorepath.ingest.transcript_cursors import Reading
from lorepath.ingest.worker_process import LENGTH_BYTES, Frame, Job, read_records

# Below this size, starting workers takes longer than they save.
WORTH_WORKERS_BYTES = 12_000_000
# The one writer keeps up with no more.
_MOST_WORKERS = 3
# The working folder may be any repository, so nothing is imported from it.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from lorepath.ingest.worker_process import main; main()"

_decode = msgspec.msgpack.Decoder(Frame).decode


def worker_count() -> int:
    """Return how many workers to start: 0 with one processor, or in a program that has no interpreter to start."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    has_interpreter = os.path.basename(sys.executable or "").lower().startswith(("python", "pypy"))
    return min(processors, _MOST_WORKERS) if processors > 1 and has_interpreter else 0


class _Worker:
    """One process, with the readings whose frames it has yet to hand over."""

    def __init__(self, readings: list[Reading]) -> None:
        self.waiting = deque(readings)
        command = [sys.executable, "-P", "-c", _PROGRAM, *filter(None, map(str, sys.path))]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def begin(self) -> None:
        assert self.process.stdin
        jobs = [Job(os.fsencode(each.file.path), each.reader.name, each.cursor.checkpoint) for each in self.waiting]
        with suppress(OSError), self.process.stdin as stream:
            stream.write(msgspec.msgpack.encode(jobs))

    def frames(self, reading: Reading) -> Iterator[Frame]:
        """Yield a reading's frames, passing over those of readings that were given up.

        Raises `msgspec.DecodeError` once the process is dead.
        """
        stream = self.process.stdout
        assert stream
        while True:
            frame = _decode(stream.read(int.from_bytes(stream.read(LENGTH_BYTES))))
            if (self.waiting.popleft() if frame.is_last else self.waiting[0]) is reading:
                yield frame
                if frame.is_last:
                    return

    def end(self) -> None:
        self.waiting.clear()
        with suppress(OSError), self.process:
            self.process.kill()


class Workers:
    """The source of each reading's records. Those given here are read ahead, and must be asked for in this order."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._shares: list[list[Reading]] = [[] for _ in range(min(worker_count(), len(readings)))]
        self._workers: list[_Worker] = []
        self._worker_of: dict[Reading, _Worker] = {}
        loads = [0] * len(self._shares)
        for reading in readings if loads else ():
            least = loads.index(min(loads))
            self._shares[least].append(reading)
            loads[least] += reading.bytes_left

    def __enter__(self) -> Self:
        with suppress(OSError):
            for share in self._shares:
                self._workers.append(_Worker(share))
                self._worker_of |= dict.fromkeys(share, self._workers[-1])
        for worker in self._workers:
            worker.begin()
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._workers:
            worker.end()

    def records(self, reading: Reading) -> Generator[TranscriptRecord | Prepared, None, None]:
        """Yield a reading's records, from its worker or else read here. Raises `ReadError` or `OSError`."""
        since = reading.cursor.checkpoint
        if (worker := self._worker_of.get(reading)) and worker.waiting:
            try:
                for frame in worker.frames(reading):
                    yield from frame.events
                    yield from filter(None, (frame.thread, frame.checkpoint, frame.skip))
                    if frame.error is not None:
                        raise ReadError(frame.error)
                return
            except msgspec.DecodeError:
                logging.getLogger("lorepath").warning("A worker process ended early. Its files are read without it.")
                worker.end()
        yield from read_records(reading.reader, reading.file.path, since)

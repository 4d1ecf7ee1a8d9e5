"""The order of a Claude Code transcript's records, parents first, and the threads and turns that they belong to.

The file's own parent links fork at every parallel call and progress record. So only turns form a tree
here: a prompt opens a turn under the turn that its parent belongs to, and inside a turn events follow
one another in file order. A parent gets a second child only when two prompts go on from one turn.
"""

from collections import OrderedDict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from lorepath.core.model.records import Checkpoint
from lorepath.readers.json_fields import as_text
from lorepath.readers.jsonl import Line, read_lines
from lorepath.readers.transcripts.resumable_parser import newest

# Enough for a rewind over the last turn or two. One that goes further back rereads the file, once.
_SAVED_RECORDS = 96
# A fast tool's result can be written before its call: up to two lines before, in the files examined.
# Past this many, the rest of the file is searched, so that nothing waits for a parent that never comes.
_PATIENCE = 32


class Thread(Struct, array_like=True):
    """A session or a subagent within a transcript."""

    key: str
    ref: str
    parent: str | None
    root: int
    """The turn that holds what comes before the first prompt."""
    turn: int
    """The turn at the end of the live path."""
    cwd: str | None = None
    announced: bool = False
    """Whether the thread has had an event."""
    ignored: bool = False


class Turn(Struct, array_like=True):
    """A prompt and the records that answer it."""

    thread: str
    """The name of the turn's thread in `Tree.threads`."""
    tip: str | None
    """The key of the last event on the turn's path."""
    closed: bool = False
    """Whether another turn goes on from this turn."""


class Tree(Struct, array_like=True):
    """The threads and turns that a transcript has shown so far."""

    threads: dict[str, Thread] = {}
    """The threads by agent id; the main thread is under the empty name."""
    turns: dict[int, Turn] = {}
    records: dict[str, int] = {}
    """The turn of each record, by uuid and in file order."""
    count: int = 0
    partial: bool = False
    """Whether earlier records have been forgotten."""

    def add_thread(self, name: str, key: str, ref: str, parent: str | None) -> Thread:
        root = self._add_turn(name, None)
        thread = self.threads[name] = Thread(key, ref, parent, root, root)
        return thread

    def open_turn(self, thread: Thread, after: int) -> int:
        earlier = self.turns[after]
        earlier.closed = True
        thread.turn = self._add_turn(earlier.thread, earlier.tip)
        return thread.turn

    def join_turn(self, thread: Thread, turn: int) -> int:
        """Return the turn for the next event. What arrives late for a closed turn goes to the live one."""
        if not self.turns[turn].closed:
            thread.turn = turn
        return thread.turn

    def recent(self) -> "Tree":
        """Return the part of the tree that a checkpoint keeps."""
        records = newest(self.records, _SAVED_RECORDS)
        numbers = set(records.values())
        names = {"", *(self.turns[number].thread for number in numbers)} & self.threads.keys()
        threads = {name: self.threads[name] for name in sorted(names)}
        numbers.update(number for thread in threads.values() for number in (thread.root, thread.turn))
        turns = {number: self.turns[number] for number in sorted(numbers)}
        return Tree(threads, turns, records, self.count, self.partial or len(records) < len(self.records))

    def _add_turn(self, name: str, tip: str | None) -> int:
        self.count += 1
        self.turns[self.count] = Turn(name, tip)
        return self.count


def parent_of(record: dict[str, Any]) -> str:
    parent = record.get("parentUuid") or record.get("logicalParentUuid")
    return parent if isinstance(parent, str) else ""


class ParentsFirst:
    """A buffer that holds a record back until its parent has been read."""

    def __init__(self, path: Path, placed: Container[str]) -> None:
        """The caller adds each record's uuid to `placed` before it takes the next."""
        self._path = path
        self._placed = placed
        self._queue: OrderedDict[object, Line] = OrderedDict()
        self._ancestry: list[Line] = []
        """The oldest record held, then its parent and so on."""
        self._last_lines: dict[str, int] | None = None

    @property
    def idle(self) -> bool:
        return not self._ancestry

    def is_ready(self, line: Line) -> bool:
        parent = parent_of(line.record)
        return not parent or parent in self._placed

    def hold(self, line: Line) -> Iterator[Line]:
        """Take a record in, and yield the records that need wait no longer."""
        self._queue.setdefault(as_text(line.record, "uuid") or object(), line)
        return self.release(line)

    def release(self, latest: Line | None = None) -> Iterator[Line]:
        """Yield the records that are due. Without the latest line the file has ended, and every record is due."""
        queue, ancestry = self._queue, self._ancestry
        while ancestry or queue:
            if not ancestry:
                ancestry.append(queue.popitem(last=False)[1])
            parent = parent_of(ancestry[-1].record)
            if self.is_ready(ancestry[-1]):
                yield ancestry.pop()
            elif parent in queue:
                ancestry.append(queue.pop(parent))
            elif latest and (len(queue) + len(ancestry) <= _PATIENCE or self._comes_after(parent, latest)):
                return
            else:
                yield ancestry.pop()

    def _comes_after(self, uuid: str, latest: Line) -> bool:
        if self._last_lines is None:
            rest = read_lines(self._path, Checkpoint(latest.start, latest.number))
            self._last_lines = {as_text(line.record, "uuid"): line.number for line in rest if isinstance(line, Line)}
        return self._last_lines.get(uuid, 0) > latest.number

"""Puts the records of a Claude Code transcript in file order, except that each follows its parent."""

from collections import OrderedDict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from lorepath.model.records import Checkpoint
from lorepath.readers.jsonl import Line, read_lines
from lorepath.readers.loose import as_text

# A fast tool's result can be written before its call: up to two lines before, in the files examined.
# Past this many, the rest of the file is searched, so that nothing waits for a parent that never comes.
_PATIENCE = 32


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
        """Take a record in, and give those that need wait no longer."""
        self._queue.setdefault(as_text(line.record, "uuid") or object(), line)
        return self.release(line)

    def release(self, latest: Line | None = None) -> Iterator[Line]:
        """The records whose turn it is. Without the latest line the file has ended, and that is all."""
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

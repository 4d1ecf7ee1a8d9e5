"""What callers get back: every hit, citation and package entry is an `Item`."""

from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct


class MemoryNamespace(Struct, frozen=True, kw_only=True):
    """The owner and place of a memory. One without a project is the owner's, and all their projects see it."""

    owner: str | None = None
    project: str | None = None
    thread: str | None = None
    task: str | None = None


class Source(Struct, frozen=True, kw_only=True):
    """The place that a text came from. `ref` names the message or the commit, as the source does."""

    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    ref: str | None = None
    hash: str | None = None

    @property
    def location(self) -> str | None:
        """Return `path:12-14`, or as much of that as is known."""
        if self.path is None or self.start_line is None:
            return self.path
        end = f"-{self.end_line}" if self.end_line and self.end_line != self.start_line else ""
        return f"{self.path}:{self.start_line}{end}"


class Item(Struct, frozen=True, kw_only=True):
    """One remembered thing. Fields without a value for it are None."""

    id: str
    memory: str
    kind: str
    text: str
    title: str | None = None
    status: str = "active"
    stale: bool = False
    abandoned: bool = False
    origin: str
    speaker: str | None = None
    namespace: MemoryNamespace
    confidence: float = 1.0
    labels: tuple[str, ...] = ()
    quote: str | None = None
    occurred_at: datetime | None = None
    recorded_at: datetime | None = None
    tier: str | None = None
    facet: str | None = None
    score: float | None = None
    source: Source
    details: dict[str, Any] = {}
    """What only this kind has, such as a decision's reason or the folder that a rule governs."""
    explanation: dict[str, float] | None = None
    """The parts of the score, when they were asked for."""


class ItemWithTurns(Item, frozen=True, kw_only=True):
    """An item with the turns of its conversation that came before and after it, each in the order of speaking."""

    before: tuple[Item, ...] = ()
    after: tuple[Item, ...] = ()


_Extended = TypeVar("_Extended", bound=Item)


def extend(item: Item, into: type[_Extended], **fields: Any) -> _Extended:
    """Return the item as one of its subclasses, with that class's fields added."""
    return into(**{name: getattr(item, name) for name in Item.__struct_fields__} | fields)


class RelevantFile(Struct, frozen=True, kw_only=True):
    """A file of the checkout that a task is likely to change."""

    path: str
    score: float
    confidence: float
    """A number from 0 to 1 that says about how often the work did change a file with this score."""
    reason: str
    """The reason for listing the file, in one line for a person. It may quote a commit or a session."""
    because: tuple[Item, ...] = ()
    """The similar commits, turns and passages that led to the file, best first, or else its last commit."""
    tests: tuple[str, ...] = ()
    """The tests that are named after the file, or usually change with it."""
    changes_with: tuple[str, ...] = ()
    """The other files that usually change with this one."""

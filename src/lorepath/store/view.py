"""What one reader may see: scopes, checkouts, a time, retention and policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from lorepath.core.errors import ModelError
from lorepath.core.model.kinds import is_lasting, memory_of
from lorepath.core.model.nodes import Stored
from lorepath.store.rows import Row


class Gate(Protocol):
    """The policy check that a view applies."""

    def __call__(self, nodes: Sequence[Stored]) -> list[bool]: ...
    def refusals(self, nodes: Sequence[Stored]) -> list[str | None]: ...
    def labels_of(self, stored: Stored) -> tuple[str, ...]: ...


class Embeddings(NamedTuple):
    """The memories that are searched by meaning, and what to do when the model fails."""

    memories: frozenset[str]
    on_failure: Callable[[ModelError], None]


@dataclass(frozen=True, eq=False)
class Expiry:
    """What retention hides at one moment."""

    cutoffs: Mapping[tuple[str, str], int]
    """By scope and memory, the time before which raw items have expired."""
    kept: frozenset[str]
    """Events that a decision cites, and whole threads or decisions that are kept for another's sake."""

    def covers(self, row: Row) -> bool:
        cutoff = self.cutoffs.get((row.scope, memory_of(row.kind)))
        if cutoff is None or is_lasting(row.kind, row.origin):
            return False
        time = row.recorded_at if row.occurred_at is None else row.occurred_at
        return time < cutoff and self.kept.isdisjoint((row.id, row.thread if row.step is not None else row.whole))


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """What one reader may see."""

    scopes: frozenset[str]
    checkouts: frozenset[str]
    """The visible checkouts: one for each project, and the empty one, which stands for all of them."""
    roots: Mapping[str, Path | None]
    """For each scope, the folder that its cited files are checked against, if it has one on this machine."""
    clock: Callable[[], int]
    is_hurried: bool = False
    """Whether an agent is waiting for the read, as it does for a hook."""
    project_names: Mapping[str, str] = field(default_factory=dict)
    as_of: int | None = None
    known_at: int | None = None
    gate: Gate | None = None
    expiry: Expiry | None = None
    embeddings: Embeddings | None = None
    languages: tuple[str, ...] = ()
    """The languages in which a search takes a word's forms for one word."""
    stale_before: Mapping[str, int] = field(default_factory=dict)
    """By memory, the time before which an item counts as stale."""

    @property
    def historical(self) -> bool:
        return self.as_of is not None or self.known_at is not None

    def sees(self, row: Row) -> bool:
        """Return whether a row passes every check but policy, which needs the node itself."""
        if row.scope not in self.scopes or row.checkout not in self.checkouts:
            return False
        if self.expiry and self.expiry.covers(row):
            return False
        if self.known_at is not None and row.recorded_at > self.known_at:
            return False
        if self.as_of is not None and row.valid_from is not None and row.valid_from > self.as_of:
            return False
        if row.ended_at is None or (self.known_at is not None and row.ended_at > self.known_at):
            return True
        return self.as_of is not None and row.valid_to is not None and row.valid_to > self.as_of

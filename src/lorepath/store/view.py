"""What one reader may see: scopes, checkouts, a time, retention and policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lorepath.model.nodes import Stored
from lorepath.store.rows import Row

Gate = Callable[[Sequence[Stored]], list[bool]]


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    scopes: frozenset[str]
    checkouts: frozenset[str]
    """One for each project, and the empty one, which stands for all of them."""
    project_names: Mapping[str, str] = field(default_factory=dict)
    as_of: int | None = None
    known_at: int | None = None
    gate: Gate | None = None
    """Policy, when there is any."""

    @property
    def historical(self) -> bool:
        return self.as_of is not None or self.known_at is not None

    def sees(self, row: Row) -> bool:
        """Everything but policy, which needs the node itself."""
        if row.scope not in self.scopes or row.checkout not in self.checkouts:
            return False
        if self.known_at is not None and row.recorded_at > self.known_at:
            return False
        if self.as_of is not None and row.valid_from is not None and row.valid_from > self.as_of:
            return False
        if row.ended_at is None or (self.known_at is not None and row.ended_at > self.known_at):
            return True
        return self.as_of is not None and row.valid_to is not None and row.valid_to > self.as_of

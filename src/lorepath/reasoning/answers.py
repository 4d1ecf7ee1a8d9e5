"""The values that reasoning's questions return."""

from msgspec import Struct

from lorepath.model.items import Item


class Alternative(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    reason: str | None


class Step(Struct, frozen=True):
    """One edge of the path that explains an answer."""

    source: str
    relation: str
    target: str


class Decision(Item, frozen=True, kw_only=True):
    choice: str
    reason: str | None = None
    question: Item | None = None
    alternatives: tuple[Alternative, ...] = ()
    superseded_by: tuple[Item, ...] = ()
    supersedes: tuple[Item, ...] = ()
    amended_by: tuple[Item, ...] = ()
    amends: tuple[Item, ...] = ()
    depends_on: tuple[Item, ...] = ()
    hypotheses: tuple[Item, ...] = ()
    assumptions: tuple[Item, ...] = ()
    evidence: tuple[Item, ...] = ()
    tradeoffs: tuple[Item, ...] = ()
    actions: tuple[Item, ...] = ()
    outcomes: tuple[Item, ...] = ()
    open: tuple[Item, ...] = ()
    affects: tuple[str, ...] = ()
    path: tuple[Step, ...] = ()


class Why(Struct, frozen=True, kw_only=True):
    decisions: tuple[Decision, ...]
    leads: tuple[Item, ...] = ()
    """With no decision to show: the turns and commit messages that come closest."""


class Affected(Item, frozen=True, kw_only=True):
    """An item that is stale, impacted or invalidated, and why."""

    cause: str
    through: tuple[Item, ...] = ()
    """The nodes that explain it, from the nearest to where it began."""

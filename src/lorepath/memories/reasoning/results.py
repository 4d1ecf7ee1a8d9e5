"""These values are the answers to reasoning's questions, such as `why`, `stale` and `impact`."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from lorepath.core.model.data import Marks, ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.mermaid import mermaid

_WORD_MATCHES = 2


class Alternative(Item, frozen=True, kw_only=True):
    """An option that a decision dropped, with the reason."""

    reason: str | None


class Step(Struct, frozen=True):
    """One edge of the path that explains an answer."""

    source: str
    relation: str
    target: str


class Decision(Item, frozen=True, kw_only=True):
    """A choice with all that surrounds it: its reason, options, grounds and outcomes."""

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

    def parts(self) -> Iterator[Item]:
        """Yield every item that the decision's fields hold."""
        if self.question:
            yield self.question
        for name in self.__struct_fields__:
            if isinstance(value := getattr(self, name), tuple):
                yield from (each for each in value if isinstance(each, Item))


class ChangeThread(Struct, frozen=True, kw_only=True):
    """A thread's part in a commit."""

    id: str
    ref: str | None
    """The vendor's id of the session."""
    prompt: str | None
    """What the person asked for."""
    speaker: str | None = None
    """The person who asked, if that is not the owner."""
    result: str | None = None
    """What the agent reported when it had finished."""
    dropped: tuple[str, ...] = ()
    """What was refused, rewound or given up on the way."""
    grounds: tuple[str, ...] = ()
    """The ids of the request, and of the approvals and answers that followed it."""
    basis: str
    confidence: float
    """How the thread was linked to the commit, and how sure that is."""


class Change(Struct, frozen=True, kw_only=True):
    """A commit, with the threads that made it, the surest first."""

    id: str
    commit: str
    subject: str
    reason: str | None
    """The message's body, or else the agent's report."""
    files: tuple[str, ...] = ()
    threads: tuple[ChangeThread, ...] = ()
    author: str | None = None
    occurred_at: datetime | None = None
    lines: int | None = None
    """The number of the lines asked about that this commit wrote."""
    undone_by: tuple[str, ...] = ()
    changed_since: str | None = None
    """The later commit that removed most of its lines or a name in its message, and what that commit did."""

    @property
    def is_explained(self) -> bool:
        return bool(self.reason) or any(each.prompt for each in self.threads)


class Why(Struct, frozen=True, kw_only=True):
    """The decisions that answer a question, and for a commit, a file or some lines, the changes behind it."""

    decisions: tuple[Decision, ...]
    leads: tuple[Item, ...] = ()
    """The turns and commit messages that come closest, where no decision is convincing."""
    truncated: bool = False
    """Whether more decisions bear on the path or the node than the limit allowed."""
    changes: tuple[Change, ...] = ()
    more_changes: int = 0
    """How many further commits the limit left out."""
    notes: tuple[str, ...] = ()
    """What could not be traced, and why."""

    def beside_changes(self) -> list[Decision]:
        """Return the decisions, less those that only quote the commit of one of the changes."""
        told = {each.commit for each in self.changes}
        return [each for each in self.decisions if not (ReasoningData.of(each).found and each.source.ref in told)]

    def word_matches(self) -> list[Item]:
        """Return the leads that are worth reading beside the changes: none if those give a reason."""
        is_explained = any(each.is_explained for each in self.changes)
        return [] if is_explained else [each for each in self.leads if Marks.of(each).word_match][:_WORD_MATCHES]

    def to_mermaid(self) -> str:
        nodes = {each.id: each for decision in self.decisions for each in (decision, *decision.parts())}
        steps = (step for decision in self.decisions for step in decision.path)
        edges = [
            (step.source, step.relation, step.target) for step in steps if step.source in nodes and step.target in nodes
        ]
        return mermaid([*nodes.values(), *self.leads], edges, truncated=self.truncated)


class Affected(Item, frozen=True, kw_only=True):
    """An item that is stale, impacted or invalidated, and why."""

    cause: str
    through: tuple[Item, ...] = ()
    """The nodes that explain it, from the nearest to where it began."""


class Impact(list[Affected]):
    """A list of the items that depend on something, nearest first."""

    truncated = False
    """Whether there was more than the limit allowed."""


def affected_mermaid(items: Sequence[Affected], *, truncated: bool = False) -> str:
    chains = [(each, *each.through) for each in items]
    edges = [(cause.id, "bears on", effect.id) for chain in chains for effect, cause in pairwise(chain)]
    return mermaid((each for chain in chains for each in chain), edges, truncated=truncated)

"""Found decisions: quotations from plans, answers, commits and notes, which nobody recorded as decisions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node

APPROVED_PLAN, PASTED_PLAN, COMMIT, NOTE = "approved plan", "pasted plan", "commit message", "design note"
ANSWER, REFUSAL = "answered question", "rejected call"
OUTDATED = "outdated"
"""A found decision has this status once a later commit has removed what it is about."""
_CONFIDENCE = 0.6


class Finding(NamedTuple):
    """A decision in its source's own words."""

    title: str
    choice: str
    reason: str | None = None
    question: str = ""
    rejected: Sequence[tuple[str, str | None]] = ()
    paths: Sequence[str] = ()
    status: str = "accepted"
    slight: bool = False
    """Whether the decision chooses nothing for the project, as "go on" does. It is not searched or listed."""


def found_nodes(own_id: str, finding: Finding, how: str, grounds: Sequence[Node], **fields: Any) -> list[Node]:
    """Return a found decision's question and alternatives, and last the decision, which alone is searched.

    `fields`, such as the origin and the place, are set on every node.
    """
    fields["labels"] = tuple(sorted({label for each in grounds for label in each.labels}))
    cited = tuple(Link("derived_from", each.id) for each in grounds)
    parts: list[tuple[str, str, str, str | None]] = [(Kind.QUESTION, "answers", finding.question, None)]
    parts += [(Kind.ALTERNATIVE, "rejects", text, why) for text, why in dict(finding.rejected).items()]
    shared = {"made_by": how, "found": True}
    nodes, links = [], []
    for kind, relation, text, why in (each for each in parts if each[2]):
        data = shared | {"repeats": True} | ({"reason": why} if why else {})
        own: dict[str, Any] = fields | ({"origin": "agent"} if fields.get("thread") else {})
        nodes.append(Node(id=make_id(own_id, kind, text), kind=kind, text=text, within=own_id, data=data, **own))
        links.append(Link(relation, nodes[-1].id))
    facts = {
        "reason": finding.reason,
        "paths": list(finding.paths),
        "slight": finding.slight,
        "repeats": finding.slight,
    }
    decision = Node(
        id=own_id,
        kind=Kind.DECISION,
        title=finding.title,
        text=finding.choice,
        status=finding.status,
        confidence=_CONFIDENCE,
        keywords=tuple(each.text for each in nodes),
        links=(*cited, *links),
        data=shared | {key: value for key, value in facts.items() if value},
        **fields,
    )
    return [*nodes, decision]


def is_found(node: Node) -> bool:
    """Return whether the node is a found decision, which no one has recorded or promoted to a record."""
    return ReasoningData.of(node).found


def is_unclaimed(node: Node) -> bool:
    """Return whether Lorepath found or proposed a decision, and no person has made it their own."""
    # An older store has no mark for a found one. Promoting makes it certain, whatever becomes of it afterwards.
    was_promoted = node.reviewed and (node.status == "accepted" or node.confidence == 1)
    return is_found(node) or (bool(ReasoningData.of(node).made_by) and not was_promoted)


def is_offered(node: Node) -> bool:
    """Return whether the node may be offered. A found decision that is slight or was dismissed may not."""
    data = ReasoningData.of(node)
    return not (data.found and (data.slight or node.status == "rejected"))

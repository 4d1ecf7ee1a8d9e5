"""The terminal trees for decisions, changes, and stale or affected items."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorepath.interfaces.cli import display
from lorepath.interfaces.cli.display import Branch, brief, on_one_line

if TYPE_CHECKING:
    from lorepath.core.model.items import Item
    from lorepath.memories.reasoning.results import Affected, Change, Decision

_PARTS_SHOWN = 6
_STEPS_SHOWN = 8


def _part(name: str, item: Item, limit: int) -> Branch:
    from lorepath.core.model.data import ReasoningData
    from lorepath.core.model.kinds import Kind
    from lorepath.core.model.status_labels import marks_of

    marks = [each for each in marks_of(item, brief=True) if each != "open"]
    marks = [each for each in marks if each != "found" or item.kind == Kind.DECISION]
    text = item.title if item.kind == Kind.DECISION and item.title else brief(item.text, limit)
    # What comes from the decision's own file needs no citation of its own.
    is_own = item.origin == "document" or ReasoningData.of(item).found
    cited = not is_own or item.kind in (Kind.DECISION, Kind.EVIDENCE)
    note = f"{item.id} {display.place_of(item)}".strip() if cited else ""
    name += f" ({', '.join(marks)})" if marks else ""
    return Branch(f"{name}: {text}", note=note, colour=display.colour_of(item))


def _lists_of(decision: Decision) -> dict[str, Sequence[Item]]:
    against = {step.source for step in decision.path if step.relation == "contradicts"}
    return {
        "Hypothesis": decision.hypotheses,
        "Assumes": decision.assumptions,
        "Evidence": [each for each in decision.evidence if each.id not in against],
        "Evidence against": [each for each in decision.evidence if each.id in against],
        "Depends on": decision.depends_on,
        "Supersedes": decision.supersedes,
        "Amends": decision.amends,
        "Amended by": decision.amended_by,
        "Tradeoff": decision.tradeoffs,
        "Action": decision.actions,
        "Outcome": decision.outcomes,
        "Open": decision.open,
    }


def decision_tree(decision: Decision, *, whole: bool = False, beside_changes: bool = False) -> Branch:
    """Return a decision as a tree. `beside_changes` cuts a found decision to its title and what it rejects."""
    from lorepath.core.model.data import ReasoningData

    # A found decision's evidence is the text that it quotes, and its own place says where that is.
    in_brief = ReasoningData.of(decision).found and not whole
    limit, most = (4000, 1000) if whole else (200, _PARTS_SHOWN) if in_brief else (400, _PARTS_SHOWN)
    parts = [_part("Superseded by", each, limit) for each in decision.superseded_by]
    parts += [_part("Question", decision.question, limit)] if decision.question else []
    parts += [Branch(f"Chose: {brief(decision.choice, 2 * limit)}")] if decision.choice != decision.title else []
    parts += [Branch(f"Because: {brief(decision.reason, 2 * limit)}")] if decision.reason else []
    parts += [
        Branch(f"Rejected: {brief(each.text, limit)}", [Branch(brief(each.reason, limit))] if each.reason else [])
        for each in decision.alternatives
    ]
    for name, items in (_lists_of(decision) | ({"Evidence": ()} if in_brief else {})).items():
        parts += [_part(name, each, limit // 2) for each in items[:most]]
        if len(items) > most:
            parts.append(Branch(f"{name}: {len(items) - most} more in `lorepath show {decision.id}`"))
    parts += [Branch(f"Affects: {brief(', '.join(decision.affects), limit)}")] if decision.affects else []
    note = f"{decision.id} {display.place_of(decision)}".strip()
    if in_brief and beside_changes:
        parts, note = [Branch(f"Rejected: {brief(each.text, limit)}") for each in decision.alternatives], decision.id
    return Branch(f"{decision.title} ({display.facts_of(decision)})", parts, note, display.colour_of(decision))


def change_tree(change: Change) -> Branch:
    from lorepath.memories.changes import commit_story

    return Branch(
        brief(commit_story.heading(change), 300), [Branch(on_one_line(each)) for each in commit_story.points(change)]
    )


def affected_tree(item: Affected) -> Branch:
    chain: list[Branch] = []
    for each in reversed(item.through[:_STEPS_SHOWN]):
        chain = [_part(each.kind.title(), each, 160)._replace(children=chain)]
    note = f"{item.id} {display.place_of(item)}".strip()
    return _part(item.kind.title(), item, 200)._replace(children=[Branch(f"Cause: {item.cause}", chain)], note=note)

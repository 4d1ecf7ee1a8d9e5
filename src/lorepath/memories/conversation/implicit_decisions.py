"""This module finds decisions made in passing: an approved plan, an answered question, a refusal with a reason.

Nobody wrote them down as decisions, so they are marked as found, and cite the events they came from.
"""

import re
from collections.abc import Sequence

from lorepath.core.model.data import CallData, EventData
from lorepath.core.model.found_decisions import APPROVED_PLAN, Finding, found_nodes
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prose import questions
from lorepath.memories.conversation.corrections import citation_fields

_TITLE_CHARS = 100
_OPTION_CHARS = 300
_RECOMMENDED = re.compile(r" ?\(recommended\)", re.IGNORECASE)
_STEERS = re.compile(
    r"\W*(?:looks? (?:good|right|fine)|lgtm|approved?|continue|proceed|go (?:on|ahead)|you decide|up to you|sorry"
    r"|again|done|commit|push"
    r"|next (?:area|question|step)|more questions|(?:I )?(?:don['’]t|do not) (?:know|understand)|not sure|retry"
    r"|try again)\b",
    re.IGNORECASE,
)
_ASKS_FOR_A_GO_AHEAD = re.compile(
    r"\b(?:looks? (?:good|right|correct)|(?:like|want) to do|do next|ready to|to discuss|move (?:on|to)"
    r"|more questions|are we done)\b|^\W*(?:can|may|shall|should) I\b(?!.* or )",
    re.IGNORECASE,
)
_DIRECTS = re.compile(
    r"(?:^|[.,;!] )(?:no\b|don['’]t|do not|never|always|keep|use|only|leave)|\b(?:instead|rather than|prefer)\b", re.I
)


def decision_of(event: Node, before: Sequence[Node]) -> list[Node]:
    """Return the decision that an event makes, with its parts. `before` holds the earlier events, nearest first."""
    if event.kind == Kind.APPROVAL:
        return _approved(event, before)
    if event.kind == Kind.ANSWER and event.text.strip():
        return _nodes(_answered(event), "answered question", "human", event)
    if event.kind == Kind.REJECTION and event.text.strip():
        return _nodes(_refused(event), "rejected call", "human", event)
    return []


def _approved(event: Node, before: Sequence[Node]) -> list[Node]:
    from lorepath.memories.conversation.plans import finding_in  # Few hooks meet a plan.

    plan = next((each for each in before if each.kind == Kind.PLAN and EventData.of(each).form == "plan"), None)
    return _nodes(finding_in(plan.text), APPROVED_PLAN, "agent", plan, event) if plan and plan.text.strip() else []


def _answered(event: Node) -> Finding:
    data, chosen = EventData.of(event), event.text.strip()
    # Several choices are joined by commas.
    picked = [each for each in data.options if f", {each.text}, " in f", {chosen}, "]
    rejected = [
        (one_line(each.text, _OPTION_CHARS), each.description and f"Offered as: {each.description}")
        for each in data.options
        if each not in picked
    ]
    answer = one_line(_RECOMMENDED.sub("", chosen), _TITLE_CHARS)
    asked = one_line(next(iter(questions(data.question[:2000])), data.question).rstrip("?"), _TITLE_CHARS)
    steers = _STEERS.match(chosen) or _ASKS_FOR_A_GO_AHEAD.search(asked) or (not picked and "?" in chosen)
    return Finding(
        title=f"{answer} ({asked})" if asked else answer,
        choice=chosen,
        reason=next((each.description for each in picked if each.description), None),
        question=data.question,
        rejected=rejected,
        status="accepted" if picked and not steers else "proposed",
        slight=bool(steers),
    )


def _refused(event: Node) -> Finding:
    call, words = CallData.of(event).call or CallData.of(event).tool, event.text
    slight = "?" in words or not _DIRECTS.search(words.strip())
    rejected = [(one_line(call, _OPTION_CHARS), words)]
    return Finding(one_line(words, 2 * _TITLE_CHARS), words, rejected=rejected, status="proposed", slight=slight)


def _nodes(finding: Finding, how: str, origin: str, *grounds: Node) -> list[Node]:
    event = grounds[-1]
    return found_nodes(make_id(event.id, "decision"), finding, how, grounds, origin=origin, **citation_fields(event))

"""This module finds decisions made in passing: an approved plan, an answered question, a refusal with a reason.

Nobody wrote them down as decisions, so they are marked as found, and cite the events they came from.
"""

import re
from collections.abc import Sequence

from lorepath.core.model.data import CallData, EventData
from lorepath.core.model.found_decisions import ANSWER, APPROVED_PLAN, REFUSAL, Finding, found_nodes
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.text.code_names import compound_names
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.prose import questions
from lorepath.core.text.reasons import gives_reason
from lorepath.memories.conversation.corrections import citation_fields

_TITLE_CHARS = 100
_OPTION_CHARS = 300
_RECOMMENDED = re.compile(r" ?\(recommended\)", re.IGNORECASE)
_STEERS = re.compile(
    r"\W*(?:looks? (?:good|right|fine)|lgtm|approved?|continue|proceed|go (?:on|ahead)|you decide|up to you|sorry"
    r"|again|done|commit|push|next|(?:I )?(?:don['’]t|do not) (?:know|understand)|not sure|retry|try again)\b",
    re.IGNORECASE,
)
# These hold back a question about how the session goes on, or about what happened. Neither chooses for the project.
_ABOUT_THE_SESSION = re.compile(
    r"\b(?:looks? (?:good|right|correct)|(?:like|want) (?:me )?to\b|do next|ready to|move on|proceed"
    r"|(?-i:PRs?)|pull requests?|reviews?|confirm\w*|approv\w+ (?:and|the|this)|did"
    r"|do you (?:have|believe|think|see|know)|can you)\b|^\W*(?:can|may|shall|should) I\b(?!.* or )",
    re.IGNORECASE,
)
# These are the project's own matter only where the chosen option names something in its code.
_OF_THE_WORK = re.compile(
    r"\b(?:commit|push|merge|rebase|release|skip|I|me)\b|^\W*(?:yes\b|no(?:$|\s*[,—–-])|v?\d+\.\d+)", re.IGNORECASE
)
_SPEAKS_OF_ITSELF = re.compile(r"\bI(?: |['’]ll)")
_SPEAKS_OF_PEOPLE = re.compile(r"\b(?:[Yy]ou|[Yy]our|PRs?)\b")
_DIRECTS = re.compile(
    r"(?:^|[.,;!] )(?:don['’]t|do not|never|always|use)\b|\b(?:instead|rather than|prefer)\b", re.IGNORECASE
)


def decision_of(event: Node, before: Sequence[Node]) -> list[Node]:
    """Return the decision that an event makes, with its parts. `before` holds the earlier events, nearest first."""
    if event.kind == Kind.APPROVAL:
        return _approved(event, before)
    if event.kind == Kind.ANSWER and event.text.strip():
        return _nodes(_answered(event), ANSWER, "human", event)
    if event.kind == Kind.REJECTION and event.text.strip():
        return _nodes(_refused(event), REFUSAL, "human", event)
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
    reason = next((each.description for each in picked if each.description), None)
    names_code = "`" in (reason or "") or compound_names(f"{asked} {chosen} {reason}")
    steers = (
        _STEERS.match(chosen)
        or _ABOUT_THE_SESSION.search(f"{asked} {answer}")
        or (_OF_THE_WORK.search(answer) and not names_code)
        or _SPEAKS_OF_ITSELF.search(reason or "")
        or (_SPEAKS_OF_PEOPLE.search(reason or "") and not names_code)
    )
    return Finding(
        title=f"{answer} ({asked})" if asked else answer,
        choice=chosen,
        reason=reason,
        question=data.question,
        rejected=[each for each in rejected if not _STEERS.match(each[0])],
        status="accepted" if picked and not steers else "proposed",
        slight=bool(steers or not (rejected or reason or gives_reason(chosen)) or not (picked or _directs(chosen))),
    )


def _refused(event: Node) -> Finding:
    call, words = CallData.of(event).call or CallData.of(event).tool, event.text
    slight = not _directs(words) or bool(_ABOUT_THE_SESSION.search(words))
    rejected = [(one_line(call, _OPTION_CHARS), words)]
    return Finding(one_line(words, 2 * _TITLE_CHARS), words, rejected=rejected, status="proposed", slight=slight)


def _directs(words: str) -> bool:
    """Return whether a person's own words say how something is to be, and are no question or train of thought."""
    is_plain = "?" not in words and len(words) <= _OPTION_CHARS
    return is_plain and bool(_DIRECTS.search(words.strip()) or gives_reason(words))


def _nodes(finding: Finding, how: str, origin: str, *grounds: Node) -> list[Node]:
    event = grounds[-1]
    return found_nodes(make_id(event.id, "decision"), finding, how, grounds, origin=origin, **citation_fields(event))

"""This module detects that a person corrected an agent. A correction keeps their words, and stays a quotation."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from lorepath.core.model.data import CallData, TurnData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import OBJECTS, STOPS, Kind, has_trait
from lorepath.core.model.nodes import Link, Node
from lorepath.core.text import tone
from lorepath.core.text.analysis import plain_words
from lorepath.core.text.english import ASSENT_WORDS, STOP_WORDS
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.facets import facet_of, facets_of
from lorepath.core.text.prompts import is_vague
from lorepath.core.text.prose import sentence_starts, sentences
from lorepath.core.text.stop_words import language_of
from lorepath.core.text.typed_text import typed_sentences, typed_text

QUOTE_CHARS = 500
_CLIP_CHARS = 200
# Of a longer prompt that states a rule, only the rule is quoted.
_SHORT_CHARS = 300
_CONFIDENCE = {"reported": 1.0, "rejection": 0.95, "interruption": 0.8, "mid_turn": 0.6, "wording": 0.6}

_PUSHBACK = re.compile(
    r"""^\W*(?:no\b(?![ ](?:problem|worries|rush))|(?:nope|wait|stop|actually|oh[ ]no|wrong|not|don't|do[ ]not
        |undo|revert|never[ ]mind|are[ ]you[ ]sure|why[ ](?:did|are|would)[ ]you)\b)
    |\b(?:instead|rather[ ]than|i[ ](?:said|meant|asked|told[ ]you)|not[ ]what[ ]i
        |you[ ](?:forgot|missed|broke|shouldn't)|(?:that|this|it)(?:'s|[ ]is)[ ](?:not|wrong|incorrect)
        |(?:please|but)[ ]don't|no[ ]need[ ]to|i[ ](?:don't|didn't|do[ ]not)[ ](?:think|want|like|need|ask)
        |you[ ](?:didn't|did[ ]not|removed|deleted|were[ ]supposed)
        |(?:doesn't|didn't|does[ ]not|did[ ]not)[ ](?:work|help|fix)
        |still[ ](?:doesn't|does[ ]not|isn't|not|no|fail\w*|broken|wrong|get\w*|see\w*|the[ ]same))\b
    |不对|不要|不是这样|别用""",
    re.VERBOSE,
)
_DIRECTS = re.compile(r"(?:^|[.,;!] )(?:use|keep|leave|only|just)\b(?! going)|\b(?:should|must|but)\b")
# With an object these only name a job, as in "wait for CI", "stop the server" and "don't forget the tag".
_NAMES_A_JOB = re.compile(r"\b(?:wait (?:for|until|till|on)|stop (?:the|all|an?|my|our)|(?:don't|do not) forget)\b")
# Asking for information is no correction, even when it stops the agent.
_ENQUIRY = re.compile(r"(?:how(?! about)|what(?! about| if| are you)|where|which|when|who)\b[^.!?\n]*\??")
# Programs, flags and files keep their names in every language, also in one that is written without spaces.
_NAME = re.compile(r"[a-z][\w.-]*\w", re.ASCII)
# The stopped call is among this many events before the person's turn.
_CALL_EVENTS = 4


def correction_of(event: Node, before: Sequence[Node]) -> list[Node]:
    """Return the correction that an event makes, if any. `before` holds the events that led to it, nearest first."""
    words = own_words(event.text)
    how = _detect(event, tone.without_quotations(words), before) if words else None
    if rules := _stated_rules(event):
        how, words = how or "wording", words if len(typed_text(event.text)) <= _SHORT_CHARS else rules
    if how is None:
        return []
    # What lies behind a forgotten event is not what this replies to.
    known = takewhile(lambda each: each.kind != Kind.ERASED, before)
    corrected = next((each for each in known if each.origin == "agent" and each.text), None)
    refusal = next((each for each in (event, *before[:2]) if each.kind == Kind.REJECTION), None)
    clip = (refusal and CallData.of(refusal).call) or (corrected.text if corrected else "")
    sources = list({each.id: each for each in (event, corrected, refusal) if each}.values())
    return [
        Node(
            id=make_id(event.id, "correction"),
            kind=Kind.CORRECTION,
            origin="human",
            text=words,
            quote=words,
            tier="T1",
            facet=facet_of(words),
            confidence=_CONFIDENCE[how],
            labels=tuple(sorted({label for each in sources for label in each.labels})),
            data={"detected": how, "corrected": one_line(clip, _CLIP_CHARS), "topics": facets_of(words)},
            links=tuple(Link("derived_from", each.id) for each in sources),
            **citation_fields(event),
        )
    ]


def citation_fields(event: Node) -> dict[str, Any]:
    """Return the fields by which a derived node cites its event, and is abandoned with it."""
    names = ("occurred_at", "path", "start_line", "end_line", "ref", "source", "thread", "task")
    return {name: getattr(event, name) for name in names} | {"parent": event.id, "speaker": event.speaker}


def own_words(text: str) -> str:
    """Return the start of what was typed in a prompt."""
    words = typed_text(text)
    if len(words) <= QUOTE_CHARS:
        return words
    end = max((words.rfind("\n", 0, QUOTE_CHARS), *sentence_starts(words[: QUOTE_CHARS + 1], casual=True)))
    return words[: end if end > 40 else QUOTE_CHARS].rstrip()


def _stated_rules(event: Node) -> str:
    """Return the sentences of a prompt that lay down a rule, each with the next, which may qualify it."""
    if event.kind != Kind.TURN or TurnData.of(event).stock:
        return ""
    said = typed_sentences(event.text)
    rules = {at for at, each in enumerate(said) if tone.states_a_rule(tone.without_quotations(each))}
    after = {at + 1 for at in rules if not ASSENT_WORDS.issuperset(plain_words("".join(said[at + 1 : at + 2])))}
    return own_words("\n".join(said[at] for at in sorted(rules | after)))


def _detect(event: Node, words: str, before: Sequence[Node]) -> str | None:
    if not event.text.strip() or TurnData.of(event).stock:
        return None
    if has_trait(event.kind, OBJECTS):
        return "rejection" if event.kind == Kind.REJECTION else "reported"
    words = _NAMES_A_JOB.sub("do", words)
    pushes_back = _PUSHBACK.search(words) is not None
    opening = next(iter(sentences(words, casual=True)), "")  # An objection comes first. What follows is the next job.
    objects = pushes_back or bool(_DIRECTS.search(opening) or tone.split_at_negation(opening)[1])
    if event.kind != Kind.TURN or (_ENQUIRY.fullmatch(words) and not pushes_back):
        return None
    recent = [each for each in before if each.kind not in (Kind.COMMAND, Kind.TRANSITION)][:2]
    if recent and has_trait(recent[0].kind, STOPS):
        how = "rejection" if any(each.kind == Kind.REJECTION for each in recent) else "interruption"
        # People also stop an agent only to hand it the next job. In English, such a job often names the last one too.
        is_in_doubt = how == "interruption" and language_of(words) == "en"
        return how if objects or (not is_in_doubt and _speaks_of_the_last_call(event, before)) else None
    if TurnData.of(event).mid_turn and objects:  # A queued message is mostly the next job.
        return "mid_turn"
    agent_acted = any(each.origin == "agent" or each.kind == Kind.ERASED for each in before)
    return "wording" if agent_acted and pushes_back else None


def _speaks_of_the_last_call(event: Node, before: Sequence[Node]) -> bool:
    """Return whether the person has more to say than a name, and uses one from the call that they stopped."""
    call = next((CallData.of(each) for each in before[:_CALL_EVENTS] if each.kind == Kind.TOOL_CALL), CallData())
    names = {
        *_NAME.findall(call.command[:_CLIP_CHARS].lower()),
        *(PurePosixPath(each).name.lower() for each in call.paths),
    }
    said = own_words(event.text).lower()
    return not is_vague(said) and any(
        each != said and each not in STOP_WORDS for each in names & {*_NAME.findall(said)}
    )

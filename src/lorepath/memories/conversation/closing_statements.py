"""How an episode ended. An episode is a request, and the later exchanges of its thread that stay on its subject."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text import prompts, prose
from lorepath.memories.conversation import exchanges
from lorepath.store import threads
from lorepath.store.graph import Graph

KINDS = (Kind.TURN, Kind.COMMAND, Kind.TOOL_CALL)
"""An episode is read from the events of these kinds."""

# An episode is followed for this many steps each way, and over this many exchanges about something else.
_STEPS, _DIGRESSIONS = 300, 3
# A later exchange stays on the subject if enough of its telling words have come up in the episode. A long one shares
# more by chance, so the share is this much for each root of their number: 9% of 20 words, and 24% of 150.
_SAME_SUBJECT = 0.02
# The share is this many times higher once work has been done and explained, since the person then tends to move on.
_AFTER_WORK = 2
# An episode with no more calls than this is a talk.
_FEW_CALLS = 6
_MOST_STATEMENTS = 3
# "Done, the tests pass" has fewer telling words than this, and a rule of one sentence has as many.
_LEAST_TERMS = 4
TYPED_CHARS = 1500
"""A person's message that is longer than this was pasted."""
_READ_CHARS = 3000


class Episode(NamedTuple):
    """The events of one episode, in order."""

    events: list[Stored]

    def closing(self) -> list[Stored]:
        """Return the statement that ended the episode, with those that belong to it, in order."""
        said = list(self._statements())
        objections = (each for each in self.events[1:] if _is_the_persons(each) and wording.objects(each.node.text))
        turned_down = max((each.step or 0 for each in objections), default=0)
        standing = [each for each in said if (each.step or 0) >= turned_down]
        if standing and self.is_mostly_talk():
            # An explanation gives way to what is said once the person has told more. A rule stays.
            told = (each.step or 0 for each in self.events if _informs(each))
            informed = max((each for each in told if each <= (standing[-1].step or 0)), default=0)
            standing = [each for each in standing if (each.step or 0) >= informed or wording.settles(_text(each))]
        # A report that the work is done often follows the conclusion, and says less.
        last = next((each for each in reversed(standing) if wording.concludes(_text(each))), None)
        if last is None:
            return [*self._ruling_before(standing[-1]), standing[-1]] if standing else []
        before, after = said[: said.index(last)], said[said.index(last) + 1 :]
        found = [last, *(each for each in after if wording.amends(_text(each)) or _follows(each, last))][
            :_MOST_STATEMENTS
        ]
        if (
            standing[-1] not in found
            and self.is_mostly_talk()
            and any(map(_informs, self._between(last, standing[-1])))
        ):
            found.append(standing[-1])
        if before and _is_the_persons(before[-1]) and _follows(last, before[-1]) and before[-1] in standing:
            found.insert(0, before.pop())
        if wording.amends(_text(found[0])):  # An amendment may be to one part of a rule, and needs the rest.
            found[:0] = [each for each in before if wording.settles(_text(each))][-1:]
        return [each for each in found if each is found[0] or _adds_to(each, found[0])]

    def _ruling_before(self, reply: Stored) -> list[Stored]:
        """Return the person's turn in the course of a talk, if it says more than the reply that closed the talk."""
        earlier = [each for each in self.events[1:] if _is_the_persons(each) and (each.step or 0) <= (reply.step or 0)]
        if not earlier or not self.is_mostly_talk() or len(earlier[-1].node.text) > TYPED_CHARS:
            return []
        return earlier[-1:] if len(subject_of(_text(earlier[-1]))) > len(subject_of(_text(reply))) else []

    def _statements(self) -> Iterator[Stored]:
        """Yield the turns that may end an episode. The request, a question and the announcing of a step may not."""
        handed_back = {each.id for each in exchanges.conclusions(self.events)}
        for place, event in enumerate(self.events):
            if event.node.kind != Kind.TURN:
                continue
            text = _text(event)
            if _is_the_persons(event):
                rules = wording.settles(text) or wording.amends(text)
                # "Refunds must be listed" opens a task, and "we settled on this" tells of an outcome.
                counts = wording.recalls_a_choice(text) if not place else rules or wording.diagnoses(text)
                counts = counts and len(event.node.text) <= TYPED_CHARS
            else:
                counts = event.id in handed_back or _finds_the_cause(text)
            if counts and len(subject_of(text)) >= _LEAST_TERMS:
                yield event

    def is_mostly_talk(self) -> bool:
        return sum(each.node.kind == Kind.TOOL_CALL for each in self.events) <= _FEW_CALLS

    def leads_to(self, event: Stored, closing: Stored) -> bool:
        """Tell whether a closing statement is the outcome of an event, with no other request's work between them."""
        between = Episode(self._between(event, closing))
        return between.is_mostly_talk() or not any(map(_moves_on, between.events))

    def _between(self, one: Stored, other: Stored) -> list[Stored]:
        first, last = sorted((one.step or 0, other.step or 0))
        return [each for each in self.events if first < (each.step or 0) <= last]

    def commit_after(self, event: Stored) -> Stored | None:
        """Return the call that committed the work which an event tells of: the next one, or one just before it."""
        step = event.step or 0
        requests = (each.step or 0 for each in self.events if exchanges.is_request(each))
        asked = max((each for each in requests if each <= step), default=0)
        calls = (each for each in self.events if each.node.kind == Kind.TOOL_CALL and (each.step or 0) > asked)
        return next((each for each in calls if CallData.of(each).commits), None)


def episodes_of(graph: Graph, events: Iterable[Stored]) -> Iterator[Episode]:
    """Yield the episodes that these live events of one thread are part of, each from its earliest event's exchange."""
    seen: set[str] = set()
    for event in sorted(events, key=lambda each: each.step or 0):
        if event.id not in seen and event.step is not None and event.step >= 0:
            first, last = max(0, event.step - _STEPS), event.step + _STEPS
            path = threads.live_events(graph, event.node.thread or "", KINDS, first=first, last=last)
            episode = episode_in(path, event.step)
            seen.update(each.id for each in episode.events)
            yield episode


def episode_in(path: Sequence[Stored], step: int) -> Episode:
    """Return the episode of a thread's live events that is under way at a step."""
    parts = list(_exchanges(path))
    at = max((place for place, each in enumerate(parts) if (each[0].step or 0) <= step), default=0)
    events, digressions = list(parts[at]) if parts else [], 0
    subject = _said_in(events)
    for part in parts[at + 1 :]:
        said, asked = _said_in(part), part[0].node.text[:_READ_CHARS]
        settles = len(asked) <= TYPED_CHARS and (wording.recalls_a_choice(asked) or wording.amends(asked))
        replies = not digressions and (settles or wording.objects(asked) or not exchanges.has_subject(part[0]))
        is_over = _is_concluded(events)
        needed = _SAME_SUBJECT * len(said) ** 1.5 * (_AFTER_WORK if is_over else 1)
        # A question about finished work leads aside, and its answer is not how that work ended.
        if replies or (len(said & subject) >= needed and not (is_over and prose.questions(asked))):
            events += part
            subject |= said
            digressions = 0
        elif (digressions := digressions + 1) > _DIGRESSIONS:
            break
    return Episode(events)


def without_questions(text: str) -> str:
    """Return the opening of a message without its questions."""
    text = text[:_READ_CHARS]
    for question in prose.questions(text) if "?" in text or "？" in text else ():
        text = text.replace(question, "")
    return text


def _text(turn: Stored) -> str:
    return without_questions(turn.node.text)


def _exchanges(path: Sequence[Stored]) -> Iterator[Sequence[Stored]]:
    starts = [place for place, each in enumerate(path) if not place or exchanges.is_request(each)]
    return (path[start:end] for start, end in zip(starts, [*starts[1:], len(path)], strict=False))


def _informs(event: Stored) -> bool:
    text = event.node.text
    return _is_the_persons(event) and len(subject_of(_text(event))) > 1 and not wording.orders(text)


def _moves_on(event: Stored) -> bool:
    return exchanges.is_request(event) and exchanges.has_subject(event) and not wording.objects(event.node.text)


def _is_concluded(events: Sequence[Stored]) -> bool:
    worked = any(each.node.kind == Kind.TOOL_CALL for each in events)
    return worked and any(wording.concludes(_text(each)) for each in exchanges.conclusions(events)[-1:])


def _said_in(events: Sequence[Stored]) -> set[str]:
    """Return the telling words of an exchange's request and of its result."""
    return {term for each in (*events[:1], *exchanges.conclusions(events)) for term in subject_of(each.node.text)}


def _finds_the_cause(narration: str) -> bool:
    said = prose.sentences(narration) if wording.diagnoses(narration) else ()
    return any(wording.diagnoses(each) and not wording.is_tentative(each) for each in said)


def _is_the_persons(event: Stored) -> bool:
    return event.node.kind == Kind.TURN and event.node.origin == "human"


def _follows(later: Stored, earlier: Stored) -> bool:
    """Tell whether a turn is the reply to another, or the next of the same speaker, with no work between them."""
    return (later.step or 0) - (earlier.step or 0) <= 2


def _adds_to(later: Stored, first: Stored) -> bool:
    """Tell whether a statement says more than an acknowledgement of an earlier one does."""
    text = _text(later)
    return wording.amends(text) or len(subject_of(text) - subject_of(first.node.text)) > _LEAST_TERMS


@lru_cache(maxsize=512)
def subject_of(text: str) -> frozenset[str]:
    """Return the terms that say what the start of a turn is about."""
    return frozenset(prompts.subject_terms(text[:_READ_CHARS]))

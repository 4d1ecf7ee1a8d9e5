"""A project's failures, each with what was then said about it. A tool printed the error, or the person pasted it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text import error_lines, passage_traits, prompts, prose
from lorepath.core.text.analysis import plain_words
from lorepath.memories.conversation import closing_statements, exchanges
from lorepath.store import threads
from lorepath.store.graph import Graph

Phrase = tuple[str, ...]

_KINDS = (*closing_statements.KINDS, Kind.OBSERVATION, Kind.VALIDATION, Kind.EDIT)
# A hook waits for this, so it reads the latest threads only, up to this many events.
_RECENT_EVENTS = 12_000
# The opening sentences of the next few turns may be about a failure, and so may a diagnosis within more steps.
_NEXT_TURNS, _NEXT_STEPS, _OPENING_SENTENCES, _STEPS = 3, 10, 3, 30
_READ_CHARS, _ERROR_CHARS, _PASTED_CHARS = 1500, 600, 20_000
_SPEAKS_OF_A_FAULT = re.compile(r"(?:\b(?:warn(?:ing)?|fatal|panic|failed)|error|exception)(?:[:\]]| to | with )", re.I)
_IS_A_PLAN = re.compile(r"^#{1,3} \w", re.MULTILINE)
# A word with digits varies, unless it is a code such as TS2322.
_IS_STABLE = re.compile(r"\D+|[a-z]{2,3}\d{3,4}")


@dataclass(frozen=True)
class Remark:
    """One sentence that was said after a failure."""

    text: str
    turn: Stored
    sequel: str
    """The next sentence of its paragraph, if that states something too."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(prompts.subject_terms(self.text))


@dataclass(frozen=True, eq=False)
class Failure:
    """One error in one of the owner's sessions."""

    event: Stored
    session: str
    error: str
    places: Sequence[str]
    """The folder in which its thread worked and the files that it edited. They say where, and not what, it was.

    The longest comes first.
    """
    path: Sequence[Stored]
    """The live events of its thread, among which it has this `place`."""
    place: int

    @property
    def is_pasted(self) -> bool:
        return self.event.node.kind == Kind.TURN

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(prompts.subject_terms(self.error))

    @cached_property
    def phrases(self) -> list[Phrase]:
        """The runs of words in the lines that may say why it failed, as a line with the exit status does not."""
        lines = (line for line in self.error.splitlines() if not line.startswith(("$ ", "> ")))  # An echoed command.
        telling = [line for line in lines if not error_lines.is_bare(line)]
        return self.phrases_in([line for line in telling if error_lines.weight(line) == 1] or telling)

    def phrases_in(self, lines: Iterable[str]) -> list[Phrase]:
        """Return the runs of words that would be the same another time, as a number or a hash would not."""
        text = ". ".join(lines)
        for place in self.places:
            text = text.replace(place, ". ")
        parts = text.split(". ")
        runs = (groupby(plain_words(part), lambda word: bool(_IS_STABLE.fullmatch(word))) for part in parts)
        return [tuple(words) for run in runs for is_stable, words in run if is_stable]

    @cached_property
    def follows_an_edit(self) -> bool:
        """Whether the agent had changed a file for the request at hand, so that the failure may be its own doing."""
        before = (each for each in reversed(self.path[: self.place + 1]) if _ends_a_look_back(each))
        return next(before, self.event).node.kind == Kind.EDIT

    @cached_property
    def earlier_terms(self) -> frozenset[str]:
        """The terms of the turns that led up to it. They are about the work, whatever then went wrong."""
        turns = [each.node.text for each in self.path[: self.place] if each.node.kind == Kind.TURN]
        return frozenset(term for text in turns[-_STEPS:] for term in closing_statements.subject_of(text[:_READ_CHARS]))

    @cached_property
    def episode(self) -> closing_statements.Episode:
        return closing_statements.episode_in(self.path[self.place :], self.event.step or 0)

    @cached_property
    def remarks(self) -> list[Remark]:
        """The statements that followed, in order, less any that was then taken back or turned down."""
        found = []
        for turn in self.episode.closing() if self.is_pasted else self._next_turns():
            is_near = not self.is_pasted and (turn.step or 0) - (self.event.step or 0) <= _NEXT_STEPS
            # A reply in JSON is a report for a program.
            said = [] if turn.node.text.startswith("{") else _sentences(turn.node.text[:_READ_CHARS])
            for place, text in enumerate(said):
                is_about_it = wording.diagnoses(text) or (is_near and place < _OPENING_SENTENCES)
                if text and is_about_it and not wording.is_tentative(text):
                    following = (each for each in said[place + 1 : place + 2] if not wording.is_tentative(each))
                    found.append(Remark(text, turn, next(following, "")))
        return found

    def _next_turns(self) -> list[Stored]:
        turns: list[Stored] = []
        for event in self.path[self.place + 1 : self.place + _STEPS]:
            text = event.node.text[:_READ_CHARS]
            if exchanges.is_request(event):
                if not wording.objects(text):
                    break
                turns.clear()
            elif event.node.kind == Kind.TURN and turns and passage_traits.retracts(text):
                turns = [event]
            elif event.node.kind == Kind.TURN and (len(turns) < _NEXT_TURNS or wording.diagnoses(text)):
                turns.append(event)
        return turns


@lru_cache(maxsize=256)
def _sentences(text: str) -> list[str]:
    """Return the sentences of a text that ask nothing, with an empty one after each paragraph."""
    blocks = prose.blocks(closing_statements.without_questions(text))
    return [each for block in blocks for each in (*prose.sentences(block), "")]


def own_paths(graph: Graph, project: str) -> Iterator[tuple[str, list[Stored]]]:
    """Yield the session and the live events of the latest threads, less other people's and a fork's copies."""
    found = {each.id: each for page in graph.pages_of_kind(Kind.THREAD, scope=project) for each in page}
    times, room = threads.last_times(graph, found), _RECENT_EVENTS
    for thread in sorted(times, key=lambda each: (times[each][0], each), reverse=True):
        line = [thread]
        while (parent := ThreadData.of(found[line[-1]]).parent_thread) in found and parent not in line:
            line.append(parent)
        if room > 0 and not any(found[each].node.speaker for each in line):
            events = threads.live_events(graph, thread, _KINDS)
            room -= len(events)
            yield line[-1], [each for each in events if not (each.node.speaker or each.node.inherited)]


def failures_in(session: str, path: Sequence[Stored]) -> Iterator[Failure]:
    """Yield a thread's failures. A passing fault is left out, and so is a refusal, which is not to be got round."""
    calls = (CallData.of(each) for each in path if each.node.kind == Kind.TOOL_CALL)
    root = next((each.root or each.cwd for each in calls), "")
    edited = {name for each in path if each.node.kind == Kind.EDIT for name in CallData.of(each).paths}
    places = sorted((each for each in {root, *edited} if len(each) > 1), key=lambda each: (-len(each), each))
    for place, event in enumerate(path):
        node, error = event.node, ""
        if node.kind in (Kind.OBSERVATION, Kind.VALIDATION):
            data = CallData.of_event(node, node.text, is_call=False)
            error = data.error_lines if data.failed or not data.passed else ""
        elif node.kind == Kind.TURN and node.origin == "human":
            error = _pasted_error(node.text[:_PASTED_CHARS])
        if (
            error
            and not error_lines.is_refusal(error)
            and (node.origin == "human" or not error_lines.is_no_mistake(error))
        ):
            yield Failure(event, session, error, places, path, place)


def _pasted_error(prompt: str) -> str:
    lines = [] if _IS_A_PLAN.search(prompt) else prompt.splitlines()
    found = (line[fault.start() :] for line in lines if (fault := _SPEAKS_OF_A_FAULT.search(line)))
    return error_lines.telling_lines("\n".join(found), _ERROR_CHARS)


def _ends_a_look_back(event: Stored) -> bool:
    return event.node.kind == Kind.EDIT or (exchanges.is_request(event) and exchanges.has_subject(event))

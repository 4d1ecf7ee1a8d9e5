"""This module finds the requests that a person makes in session after session, and how lasting each looks.

It counts, and so needs no knowledge of a language. A term weighs as much as it is rare in the person's own wordings.
Requests that share a core are a candidate group. The strongest takes its requests, and the others are weighed again
without them. A group is a way of working if the agent answers it with the same calls each time, and a go-ahead if it is
brief and the agent does something else each time. The constants were set on the histories in docs/benchmarks.md.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from lorepath.core.model.clock import DAY
from lorepath.core.model.nodes import Stored
from lorepath.core.text import tone
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.stop_words import language_of
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.persona.requests import (
    MOST_QUOTES,
    NOT,
    VERBS,
    Core,
    Request,
    requests_in,
    terms_of,
    verbatim,
    wordings_in,
)
from lorepath.memories.persona.turn_context import deeds_after, is_a_programs_message, question_before
from lorepath.store.graph import Graph

# The share of a request's weight that its group must have in common, and what those shares must add up to.
_FIT, _SUPPORT = 0.15, 1.2
_WHOLE_FIT = 1 / 3
# In every language the words that only join others are short. A word of this length has its whole weight.
_FULL_LETTERS = 5
# A request with fewer terms than this may be a go-ahead, unless the agent's answers agree this much.
PLAIN_TERMS, _AGREEMENT = 3, 0.4
# A word that the person mostly uses in other requests names a part of the project, or joins other words.
_EXCLUSIVE = 0.25
# Two sayings in the same words have a strength of 1.6.
_WEAKEST = 1.0
_AS_A_RULE, _BESIDE_A_PASTE, _BRIEF_TURN = 0.5, 0.35, 4
_SESSIONS_ON_A_FIRST_DAY = 3
_RESENT_CHARS, _OPENING_WORDS = 80, 3
_MOST_GROUPS = 60


class Saying(NamedTuple):
    """A request, and the turn in which it was made."""

    request: Request
    turn: Stored
    place: int
    """The saying's number among all the sayings."""
    weight: float
    """This is 1, or less for a remark, beside a paste, and for one clause among the many that describe a task."""


class Group(NamedTuple):
    """One request, as it was made in several sessions."""

    core: Core
    """Its one or two most telling terms."""
    common: frozenset[str]
    """The terms that most of its sessions have."""
    sayings: Sequence[Saying]
    """One saying for each session, the clearest first."""
    strength: float
    question: str = ""
    """What the agent had asked, if the sayings are answers."""

    @property
    def telling(self) -> frozenset[str]:
        return self.common - VERBS

    @property
    def text(self) -> str:
        """Return the clearest saying's whole sentence, since a clause alone may lose its condition."""
        sentence = self.sayings[0].request.sentence
        return f'{sentence} (when asked "{self.question}")' if self.question else sentence

    @property
    def cores(self) -> set[Core]:
        """Return what the group is known by: its core, its text, and the clauses that its sentences mostly have."""
        if self.question:
            return {self.core}
        clearest = [wordings_in(each.request.sentence) for each in self.sayings[:MOST_QUOTES]]
        usual = (core for core in clearest[0] if 2 * sum(core in each for each in clearest) > len(clearest))
        return {self.core, verbatim(self.text), *usual}


class _Vocabulary:
    """How the person uses each term: how rare it is, and in how many sessions."""

    def __init__(self, sayings: Sequence[Saying]) -> None:
        # A wording counts once, or what is asked most often would look like a word that says nothing.
        wordings = {frozenset(each.request.terms) for each in sayings}
        uses = Counter(term for terms in wordings for term in terms)
        self.weights = {
            term: math.log(1 + len(wordings) / count) * _fullness(term) / (1 + (term in VERBS))
            for term, count in uses.items()
        }
        self.sessions = Counter(term for terms in _terms_by_session(sayings) for term in terms)
        self.days = _days(sayings)

    def fit(self, common: frozenset[str], terms: Sequence[str]) -> float:
        """Return 1 for terms that are the common ones and no others, and less as either has more."""
        weights = {each: self.weights.get(each, 1) for each in common.union(terms)}
        return math.fsum(map(weights.__getitem__, common.intersection(terms))) / math.fsum(weights.values())


def recurring(graph: Graph, turns: Iterable[Stored]) -> list[Group]:
    """Return the groups of requests that recur in these turns, strongest first."""
    sayings: list[Saying] = []
    for turn in _sent_once(turns):
        asked, text = list(requests_in(turn.node.text)), turn.node.text
        # What is typed around a paste is mostly about the paste.
        share = _BESIDE_A_PASTE if len(text.split()) > 1.25 * len(typed_text(text).split()) else 1
        for each in asked:
            weight = share * min(1, math.sqrt(_BRIEF_TURN / len(asked))) / (1 + _is_a_remark(each))
            sayings.append(Saying(each, turn, len(sayings), weight))
    groups = list(islice(_strongest_first(sayings, _Vocabulary(sayings)), _MOST_GROUPS))
    found = _without_repeats(sorted(_by_answers(graph, groups), key=lambda each: -each.strength))
    return sorted((each for each in found if each.strength >= _WEAKEST), key=lambda each: -each.strength)


def _without_repeats(groups: Iterable[Group]) -> Iterator[Group]:
    """Yield each group, weakened by how much of it a stronger one has said: in the same turns, or in the same words."""
    earlier: list[tuple[Group, set[str]]] = []
    for group in groups:
        # Two clauses of one sentence are one proposal, as are two uses of a template with other numbers.
        if not any(group.core == other.core or _is_one_sentence(group.text, other.text) for other, _ in earlier):
            turns = {each.turn.id for each in group.sayings}
            alongside = max((len(turns & others) / len(turns) for _, others in earlier), default=0)
            same_side = (other for other, _ in earlier if (NOT in other.core) == (NOT in group.core))
            said = {term for other in same_side for term in other.telling}
            repeated = sum(map(_fullness, group.telling & said)) / sum(map(_fullness, group.telling))
            yield group._replace(strength=group.strength * (1 - alongside / 2) * (1 - repeated / 2))
            earlier.append((group, turns))


def _is_one_sentence(*texts: str) -> bool:
    longer, shorter = sorted((re.sub(r"\d+", "", each) for each in texts), key=len, reverse=True)
    said = Repeats()
    said.add(longer)
    return said.has(shorter)


def _is_a_remark(request: Request) -> bool:
    return tone.describes(request.clause.lower())


def _fullness(term: str) -> float:
    return min(1, len(term.encode()) / _FULL_LETTERS) ** 2


def _sent_once(turns: Iterable[Stored]) -> Iterator[Stored]:
    """Yield the turns, newest first. A long prompt resent on the same day is a retry of one task, and counts once."""
    seen = set()
    for turn in sorted(turns, key=lambda each: each.recency):
        key = (turn.node.text, _day(turn))
        if len(turn.node.text) < _RESENT_CHARS or key not in seen:
            seen.add(key)
            yield turn


def _strongest_first(sayings: Sequence[Saying], vocabulary: _Vocabulary) -> Iterator[Group]:
    by_core = defaultdict(list)
    for each in sayings:
        for core in each.request.cores:
            by_core[core].append(each)
    waiting = sorted((-math.inf, core) for core, found in by_core.items() if len(found) > 1)
    taken: set[int] = set()
    while waiting:
        was, core = heapq.heappop(waiting)
        left = [each for each in by_core[core] if each.place not in taken]
        group = _group(left, vocabulary)
        if group and group.strength < -was:
            heapq.heappush(waiting, (-group.strength, core))
        elif group:
            taken.update(each.place for each in left if vocabulary.fit(group.common, each.request.terms) >= _FIT)
            yield group


def _group(found: Sequence[Saying], vocabulary: _Vocabulary) -> Group | None:
    sessions = _terms_by_session(found)
    counts = Counter(term for terms in sessions for term in terms)
    common = frozenset(term for term, count in counts.items() if 2 * count > len(sessions))
    if len(sessions) < 2 or common <= VERBS:
        return None
    fits = {each.place: vocabulary.fit(common, each.request.terms) for each in found}
    closest = sorted(found, key=lambda each: (-fits[each.place], len(each.request.sentence)))
    kept = one_a_session(each for each in closest if fits[each.place] >= _FIT)
    # To share one word with a longer clause is only to mention it.
    support = sum(each.weight * fits[each.place] ** (1 + (len(common) == 1)) for each in kept)
    if support < _SUPPORT:
        return None
    # One task can fill several sessions of a day, though hardly in two projects.
    is_one_task = vocabulary.days > 1 or len(kept) < _SESSIONS_ON_A_FIRST_DAY
    if _days(kept) == 1 and is_one_task and len({each.turn.scope for each in kept}) == 1:
        return None
    exclusive = min(1, len(kept) / min(vocabulary.sessions[term] for term in common))
    if exclusive < _EXCLUSIVE:
        return None
    # The proposal is a whole sentence, so that it keeps any condition, and so the best has little else in it.
    whole = {each.place: vocabulary.fit(common, terms_of(each.request.sentence)) for each in kept[: 3 * MOST_QUOTES]}
    clearest = max(kept, key=lambda each: each.weight * fits[each.place] + whole.get(each.place, 0))
    strength = math.log2(1 + support * (1 + _days(kept) / len(kept)) / 2) * math.sqrt(exclusive) * _insistence(kept)
    if len(common) == 1 and min(whole.get(clearest.place, 0), *heapq.nlargest(2, whole.values())) < _WHOLE_FIT:
        return None  # Such a word only leads in to other things, as "Question:" does.
    core = clearest.request.core_of(heapq.nlargest(2, sorted(common - VERBS), key=vocabulary.weights.__getitem__))
    return Group(core, common, [clearest, *(each for each in kept if each is not clearest)], strength)


def _by_answers(graph: Graph, groups: Sequence[Group]) -> Iterator[Group]:
    """Yield the groups that are no go-aheads or pasted errors, each weighed by how far the answers to it agree.

    What the person says only when the agent has just asked something counts for less.
    """
    turns = {each.turn.id: each.turn for group in groups for each in group.sayings[:MOST_QUOTES]}
    deeds = {key: deeds_after(graph, turn) for key, turn in turns.items()}
    is_reply = {key: bool(question_before(graph, turn)) for key, turn in turns.items()}
    anywhere = Counter(term for terms in deeds.values() for term in terms)
    for group in groups:
        if is_a_programs_message(graph, group.sayings[0].turn, group.sayings[0].request.sentence):
            continue
        own = [deeds[each.turn.id] for each in group.sayings[:MOST_QUOTES]]
        counts, others = Counter(term for terms in own for term in terms), max(len(deeds) - len(own), 1)
        # Two answers share some term by chance, and what follows every request says nothing of this one.
        gains = ((count - 2) / len(own) - (anywhere[term] - count) / others for term, count in counts.items())
        agreement = max([0, *gains])
        prompted = fmean(is_reply[each.turn.id] for each in group.sayings[:MOST_QUOTES])
        if agreement * (1 - prompted) >= _AGREEMENT or _asks_plainly(group):
            yield group._replace(strength=group.strength * (1 + 2 * agreement) * (1 - prompted / 2))


def _asks_plainly(group: Group) -> bool:
    """Return whether the words alone show a request: there are enough, or a list took out any go-ahead."""
    first = group.sayings[0].request
    is_known = not VERBS.isdisjoint(first.terms) or language_of(first.sentence) is not None
    # One word alone is an order where it opens its clause, and a topic elsewhere.
    openings = (terms_of(" ".join(each.request.clause.split()[:_OPENING_WORDS])) for each in group.sayings)
    opened = sum(group.common <= set(each) for each in openings)
    is_an_order = len(group.common) > 1 or 2 * opened > len(group.sayings)
    is_enough = first.forbids or len(group.common) >= PLAIN_TERMS or (is_known and is_an_order)
    return is_enough and not all(_is_a_remark(each.request) for each in group.sayings)


def _terms_by_session(sayings: Iterable[Saying]) -> list[set[str]]:
    by_session: dict[str | None, set[str]] = defaultdict(set)
    for each in sayings:
        by_session[each.turn.node.thread].update(each.request.terms)
    return list(by_session.values())


def _insistence(sayings: Sequence[Saying]) -> float:
    said = (tone.without_quotations(each.request.sentence) for each in sayings[:MOST_QUOTES])
    return 1 + _AS_A_RULE * (sayings[0].request.forbids or any(map(tone.states_a_rule, said)))


def one_a_session(sayings: Iterable[Saying]) -> list[Saying]:
    """Return the first saying of each session."""
    firsts: dict[str | None, Saying] = {}
    for each in sayings:
        firsts.setdefault(each.turn.node.thread, each)
    return list(firsts.values())


def _days(sayings: Iterable[Saying]) -> int:
    return len({_day(each.turn) for each in sayings})


def _day(turn: Stored) -> int:
    return (turn.node.occurred_at or 0) // DAY

"""This module finds the requests that a person makes in session after session, and how lasting each looks.

Requests that share a core are a candidate group. The strongest takes its requests, and the others are weighed again
without them. The constants were set on six projects' sessions, as docs/benchmarks.md says.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from lorepath.core.model.nodes import Stored
from lorepath.core.text import tone
from lorepath.core.text.practice_terms import CHORES, PRACTICES, VERBS
from lorepath.memories.persona.requests import NOT, Core, Request, requests_in

# The share of a request's terms that its group must have in common: about a practice, and about anything else.
_FIT, _PLAIN_FIT = 1 / 3, 2 / 3
# What a group's sayings must weigh together, and how much more for each word of its core that is in no list.
_SUPPORT, _FOR_AN_UNLISTED_WORD = 1.5, 0.5
# A task seldom comes again in another project, so between projects it is enough to have said anything twice.
_ENOUGH_ACROSS_PROJECTS = 1.8
# A request with fewer terms than this, and no listed word among them, may be a go-ahead in some language.
_PLAIN_TERMS = 3
# A word that the person mostly uses in other requests names a part of the project, and no way of working.
_EXCLUSIVE = 0.25
_AS_A_RULE, _IN_IRRITATION = 0.5, 0.25
# Two requests that share their sentence this often are one.
_INSEPARABLE = 0.8
_SESSIONS_ON_A_FIRST_DAY = 3
_RESENT_CHARS = 80
_DAY = 86_400_000


class Saying(NamedTuple):
    """A request, and the turn in which it was made."""

    request: Request
    turn: Stored
    place: int
    """The saying's number among all the sayings."""


class Group(NamedTuple):
    """One request, as it was made in several sessions."""

    core: Core
    common: frozenset[str]
    """The terms that most of its sessions have."""
    sayings: Sequence[Saying]
    """One saying for each session."""
    strength: float
    also: tuple[Core, ...] = ()
    """The cores of the groups that it took in."""

    def joined_by(self, other: "Group") -> "Group":
        sayings = _one_a_session([*self.sayings, *other.sayings])
        gain = math.log2(1 + len(sayings)) / math.log2(1 + len(self.sayings))
        return self._replace(sayings=sayings, strength=self.strength * gain, also=(*self.also, other.core))

    def fit(self, request: Request) -> float:
        return len(self.common.intersection(request.terms)) / len(request.terms)

    def weight(self, saying: Saying) -> float:
        """Return 1 for the request and nothing else.

        A chore with a verb earns at least half, and a remark is halved.
        """
        fit = self.fit(saying.request)
        asks_for_a_chore = self.core[-1] in CHORES and not VERBS.isdisjoint(saying.request.terms)
        return ((1 + fit) / 2 if asks_for_a_chore else fit) / (1 + saying.request.describes)


class _History(NamedTuple):
    """The statistics of all the sayings, against which a group is judged."""

    spread: dict[str, int]
    """The number of sessions in which each term is used at all."""
    days: int
    enough: float


def recurring(turns: Iterable[Stored], *, across_projects: bool = False) -> list[Group]:
    """Return the groups of requests that recur in these turns, strongest first."""
    pairs = ((request, turn) for turn in _sent_once(turns) for request in requests_in(turn.node.text))
    sayings = [Saying(request, turn, place) for place, (request, turn) in enumerate(pairs)]
    spread = Counter(term for terms in _terms_by_session(sayings) for term in terms)
    history = _History(spread, _days(sayings), _ENOUGH_ACROSS_PROJECTS if across_projects else math.inf)
    groups: list[Group] = []
    for group in _strongest_first(sayings, history):
        same = next((at for at, earlier in enumerate(groups) if _is_part_of(group, earlier)), None)
        if same is None:
            groups.append(group)
        else:
            groups[same] = groups[same].joined_by(group)
    return sorted(groups, key=lambda each: -each.strength)


def _sent_once(turns: Iterable[Stored]) -> Iterator[Stored]:
    """Yield the turns, newest first. A long prompt resent on the same day is a retry of one task, and counts once."""
    seen = set()
    for turn in sorted(turns, key=lambda each: each.recency):
        key = (turn.node.text, _day(turn))
        if len(turn.node.text) < _RESENT_CHARS or key not in seen:
            seen.add(key)
            yield turn


def _strongest_first(sayings: Sequence[Saying], history: _History) -> Iterator[Group]:
    by_core = defaultdict(list)
    for each in sayings:
        for core in each.request.cores:
            by_core[core].append(each)
    waiting = sorted((-math.inf, core) for core, found in by_core.items() if len(found) > 1)
    taken: set[int] = set()
    while waiting:
        was, core = heapq.heappop(waiting)
        group = _group(core, [each for each in by_core[core] if each.place not in taken], history)
        if group and group.strength < -was:
            heapq.heappush(waiting, (-group.strength, core))
        elif group:
            taken.update(each.place for each in by_core[core])
            yield group


def _group(core: Core, found: Sequence[Saying], history: _History) -> Group | None:
    terms = set(core) - {NOT}
    is_practice, unlisted = bool(terms & PRACTICES), terms - PRACTICES - VERBS
    group = Group(core, _common_terms(found), (), 0)
    if len(unlisted) == len(core) and len(group.common) < _PLAIN_TERMS:
        return None
    least = 0 if terms <= CHORES else _FIT if is_practice else _PLAIN_FIT
    closest = sorted(found, key=lambda each: -group.weight(each))
    kept = _one_a_session(each for each in closest if group.fit(each.request) >= least)
    weights = list(map(group.weight, kept))
    if sum(weights) < min(_SUPPORT + _FOR_AN_UNLISTED_WORD * len(unlisted), history.enough):
        return None
    # One task can fill several sessions of a day, though hardly in two projects.
    is_one_task = history.days > 1 or len(kept) < _SESSIONS_ON_A_FIRST_DAY
    if _days(kept) == 1 and is_one_task and len({each.turn.scope for each in kept}) == 1:
        return None
    exclusive = max((len(kept) / history.spread[term] for term in unlisted), default=1)
    if exclusive < _EXCLUSIVE:
        return None
    strength = math.log2(1 + (len(kept) + _days(kept)) / 2) * fmean(weights) * math.sqrt(exclusive)
    return group._replace(sayings=kept, strength=strength * (1 + is_practice) * _insistence(kept))


def _terms_by_session(sayings: Iterable[Saying]) -> list[set[str]]:
    by_session: dict[str | None, set[str]] = defaultdict(set)
    for each in sayings:
        by_session[each.turn.node.thread].update(each.request.terms)
    return list(by_session.values())


def _common_terms(sayings: Sequence[Saying]) -> frozenset[str]:
    sessions = _terms_by_session(sayings)
    counts = Counter(term for terms in sessions for term in terms)
    return frozenset(term for term, count in counts.items() if 2 * count > len(sessions))


def _insistence(sayings: Sequence[Saying]) -> float:
    said = [tone.without_quotations(each.request.sentence) for each in sayings]
    is_a_rule = sayings[0].request.forbids or any(map(tone.states_a_rule, said))
    return 1 + _AS_A_RULE * is_a_rule + _IN_IRRITATION * any(map(tone.is_irritated, said))


def _is_part_of(group: Group, earlier: Group) -> bool:
    """Return whether a group is the earlier request in other words, or another clause of the same sentence."""
    reworded = sum(group.core in each.request.cores for each in earlier.sayings)
    sentences = {(each.turn.id, each.request.sentence) for each in earlier.sayings}
    alongside = sum((each.turn.id, each.request.sentence) in sentences for each in group.sayings)
    return 2 * reworded >= len(earlier.sayings) or alongside >= _INSEPARABLE * max(len(sentences), len(group.sayings))


def _one_a_session(sayings: Iterable[Saying]) -> list[Saying]:
    """Return the first saying of each session."""
    firsts: dict[str | None, Saying] = {}
    for each in sayings:
        firsts.setdefault(each.turn.node.thread, each)
    return list(firsts.values())


def _days(sayings: Iterable[Saying]) -> int:
    return len({_day(each.turn) for each in sayings})


def _day(turn: Stored) -> int:
    return (turn.node.occurred_at or 0) // _DAY

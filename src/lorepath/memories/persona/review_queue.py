"""This module groups and ranks what awaits review: corrections, recurring requests and models' proposals."""

import math
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.core.model.data import PersonaData, ThreadData
from lorepath.core.model.items import Item, extend
from lorepath.core.model.kinds import REVIEW, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.scopes import project_of
from lorepath.memories.items import to_items
from lorepath.memories.persona import verdicts
from lorepath.memories.persona.preference_conflicts import Stance, sounds_lasting, stance_of
from lorepath.memories.persona.requests import MOST_QUOTES, marks_of, wordings_in
from lorepath.memories.persona.shared_requests import is_shared, with_words
from lorepath.store.graph import Graph

# What is stated as a rule, or proposed, ranks with a request that was made in two or three sessions.
_STATED = 1.8
# With fewer sessions than this, nothing has had the chance to recur, and every correction is offered.
_SESSIONS_TO_JUDGE = 3
# Each statement is compared with this many of the latest groups for each of its terms, so the work stays linear.
_COMPARED = 20


class Proposal(Item, frozen=True, kw_only=True):
    """A candidate for a standing preference, in its clearest wording."""

    occurrences: int
    also: tuple[str, ...]
    """The ids of its other occurrences, which are settled with it."""
    quotes: tuple[str, ...] = ()
    """The person's own words, one string for each time that they said it, ten at most."""
    projects: int = 1
    """The number of projects in which it was said. Approving what was said in several makes it hold in all."""


class Cluster(NamedTuple):
    """Observations that say the same thing, and are settled together. A recurring request comes first."""

    members: list[Stored]

    @property
    def shown(self) -> Stored:
        """Return the member to show. A model's comes first, since it words the turns better than any one of them."""
        return next((each for each in self.members if PersonaData.of(each).model), self.members[0])

    @property
    def recurs(self) -> bool:
        return self.members[0].node.kind == Kind.REQUEST

    @property
    def projects(self) -> int:
        return PersonaData.of(self.members[0]).projects

    @property
    def occurrences(self) -> int:
        """Return how often this was said. A recurring request has already counted the turns that the others quote."""
        counts = [PersonaData.of(each).count for each in self.members]
        return max(counts) if self.recurs else sum(counts)

    @property
    def quotes(self) -> tuple[str, ...]:
        quoting = self.members[:1] if self.recurs else self.members
        said = (PersonaData.of(each).said or filter(None, [each.node.quote]) for each in quoting)
        return tuple(chain.from_iterable(said))[:MOST_QUOTES]

    @property
    def strength(self) -> float:
        """Return how lasting the cluster looks, which is 0 for a remark about the task at hand."""
        if self.recurs:
            return max(PersonaData.of(each).strength for each in self.members)
        is_stated = any(each.node.status == "proposed" or sounds_lasting(each.node.text) for each in self.members)
        return is_stated * _STATED * math.log2(1 + self.occurrences)


def pending(graph: Graph, *, in_passing: bool = False, shared: bool) -> list[Proposal]:
    """Return what awaits review. `shared` adds the requests of several projects, which only the person may see."""
    found = clusters(graph, in_passing=in_passing, shared=shared)
    shown = [replace(each.shown, node=with_words(each.shown.node)) for each in found]
    return [
        extend(
            item,
            Proposal,
            occurrences=cluster.occurrences,
            also=tuple(each.id for each in cluster.members if each.id != item.id),
            quotes=cluster.quotes,
            projects=cluster.projects,
        )
        for item, cluster in zip(to_items(graph, shown), found, strict=True)
    ]


def clusters(graph: Graph, *, in_passing: bool = False, shared: bool = True) -> list[Cluster]:
    """Return the clusters that await review, most lasting first. What was settled, in any words, is left out."""
    requests, statements = [], []
    for each in graph.of_kind(*kinds_with(REVIEW)):
        if each.node.kind == Kind.REQUEST:
            requests += [] if each.node.reviewed or (is_shared(each) and not shared) else [each]
        elif each.node.reviewed or each.node.kind == Kind.CORRECTION or each.node.status == "proposed":
            statements.append(each)
    # What is settled comes first, so that it heads any group that it is in.
    groups = _by_wording(sorted(statements, key=lambda each: (not each.node.reviewed, each.recency)))
    found = _under_requests(requests, [members for members in groups if not members[0].node.reviewed])
    settled = verdicts.Settled(graph).marks
    ranked = [(each.strength, each) for each in found if not verdicts.is_among(each.members[0].node, settled)]
    ranked.sort(key=lambda pair: (-pair[0], -pair[1].occurrences, pair[1].shown.recency))
    offers_all = in_passing or _sessions(graph) < _SESSIONS_TO_JUDGE
    return [each for strength, each in ranked if strength or offers_all]


def _sessions(graph: Graph) -> int:
    return sum(not ThreadData.of(each).parent_thread for each in graph.of_kind(Kind.THREAD))


def _under_requests(requests: list[Stored], groups: list[list[Stored]]) -> list[Cluster]:
    """Cluster each group under the recurring request that it repeats, and a project's request under the user's."""
    requests = sorted(requests, key=lambda each: (project_of(each.scope) is not None, -PersonaData.of(each).strength))
    found: list[Cluster] = []
    recurring: list[tuple[Cluster, set[str]]] = []
    requested: set[str] = set()
    for cluster in map(Cluster, (*([each] for each in requests), *groups)):
        first = cluster.members[0]
        alike = [each for each, marks in recurring if verdicts.is_among(first.node, marks)]
        if not (alike or cluster.recurs) and verdicts.is_among(first.node, requested):
            # Each of its sentences is a request of its own.
            alike = [each for each, marks in recurring if not marks.isdisjoint(marks_of(wordings_in(first.node.text)))]
        if same := next((each for each in alike if not cluster.recurs or each.members[0].scope != first.scope), None):
            same.members.extend(cluster.members)
            continue
        found.append(cluster)
        if cluster.recurs:
            recurring.append((cluster, set(PersonaData.of(first).marks)))
            requested.update(recurring[-1][1])
    return found


def _by_wording(statements: list[Stored]) -> list[list[Stored]]:
    stances: list[Stance] = []
    groups: list[list[Stored]] = []
    by_term: dict[str, list[int]] = defaultdict(list)
    by_text: dict[str, int] = {}
    for each in statements:
        stance, text = stance_of(each.node.text), each.node.text.casefold()
        shared = Counter(chain.from_iterable(by_term[term][-_COMPARED:] for term in stance.words))
        # One term in common is enough only where it may be the tool that both choose.
        fewest = 1 if stance.chosen else min(2, len(stance.words))
        near = sorted(number for number, count in shared.items() if count >= fewest)
        alike = (number for number in near if stances[number].agrees_with(stance))
        number = by_text[text] if text in by_text else by_text.setdefault(text, next(alike, len(groups)))
        if number == len(groups):
            for term in stance.words:
                by_term[term].append(number)
            stances.append(stance)
            groups.append([])
        groups[number].append(each)
    return groups

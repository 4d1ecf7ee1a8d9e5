"""How a correction or a proposal becomes a standing preference: only by the person's approval."""

from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from lorepath.errors import InputError, PolicyError
from lorepath.model.data import Data, PersonaData
from lorepath.model.ids import fresh_id, make_id
from lorepath.model.items import Item, extend
from lorepath.model.kinds import REVIEW, Kind, kinds_with
from lorepath.model.nodes import Node, Stored, drawn_from
from lorepath.persona.preference_conflicts import Stance, sounds_lasting, stance_of
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.store.writer import Writer
from lorepath.text.topics import facet_of, facets_of
from lorepath.workspace.workspace import Workspace

# Each is compared with this many of the latest groups for each of its terms, so the work stays linear.
_COMPARED = 20


class Proposal(Item, frozen=True, kw_only=True):
    """Something that could become a standing preference, in its latest wording."""

    occurrences: int
    also: tuple[str, ...]
    """The ids of its other occurrences, which are settled with it."""


class _Group(NamedTuple):
    """Observations that say the same thing."""

    stance: Stance
    members: list[Stored]


def clusters(graph: Graph) -> list[list[Stored]]:
    """What awaits review, grouped by wording. What resembles something already settled is left out."""
    known = [each for each in graph.of_kind(*kinds_with(REVIEW)) if each.node.reviewed or _awaits_review(each.node)]
    # What is settled comes first, so that it heads any group that it is in.
    groups = _grouped(sorted(known, key=lambda each: (not each.node.reviewed, each.recency)))
    return sorted((members for members in groups if not members[0].node.reviewed), key=_priority)


def _awaits_review(node: Node) -> bool:
    return node.kind == Kind.CORRECTION or node.status == "proposed"


def _grouped(observations: list[Stored]) -> list[list[Stored]]:
    groups: list[_Group] = []
    by_term: dict[str, list[int]] = defaultdict(list)
    by_wording: dict[str, _Group] = {}
    for each in observations:
        stance, wording = stance_of(each.node.text), each.node.text.casefold()
        shared = Counter(chain.from_iterable(by_term[term][-_COMPARED:] for term in stance.words))
        # One term in common is enough only where it may be the tool that both choose.
        fewest = 1 if stance.chosen else min(2, len(stance.words))
        near = sorted(number for number, count in shared.items() if count >= fewest)
        alike = (groups[number] for number in near if groups[number].stance.agrees_with(stance))
        group = by_wording.get(wording) or next(alike, None)
        if group is None:
            for term in stance.words:
                by_term[term].append(len(groups))
            groups.append(group := _Group(stance, []))
        group.members.append(each)
        by_wording[wording] = group
    return [each.members for each in groups]


def _priority(members: list[Stored]) -> tuple[object, ...]:
    """Those that recur, then those that are worded as a preference, then the newest."""
    latest = members[0]
    in_passing = latest.node.status != "proposed" and not sounds_lasting(latest.node.text)
    return -_occurrences(members), in_passing, latest.recency


def _occurrences(members: list[Stored]) -> int:
    return sum(PersonaData.of(each).count for each in members)


def pending(graph: Graph) -> list[Proposal]:
    groups = clusters(graph)
    items = to_items(graph, [members[0] for members in groups])
    return [
        extend(item, Proposal, occurrences=_occurrences(members), also=tuple(each.id for each in members[1:]))
        for item, members in zip(items, groups, strict=True)
    ]


def settle(
    workspace: Workspace, prefix: str, *, approve: bool, text: str | None = None, everywhere: bool = False
) -> str:
    """Returns the id of the new preference, or of what was rejected."""
    require_person(workspace, "approve or reject a preference")
    with workspace.write() as writer, workspace.read() as graph:
        chosen = graph.resolve(prefix, *kinds_with(REVIEW))
        if chosen.node.reviewed and (chosen.node.status == "approved" or not approve):
            raise InputError(f"{chosen.id} has been {chosen.node.status} already.")
        if Data.of(chosen).counted:
            raise InputError(f"{chosen.id} is counted afresh at each ingest, and is not up for review.")
        members = next((each for each in clusters(graph) if chosen in each), [chosen])
        status = "approved" if approve else "rejected"
        for each in members:
            writer.put(each.scope, [replace(each.node, status=status, reviewed=True)], changed_at=writer.now)
        if not approve:
            return chosen.id
        return _approve(writer, workspace.user if everywhere else workspace.personal, chosen.node, text)


def _approve(writer: Writer, scope: str, node: Node, wording: str | None) -> str:
    text = (wording or "").strip() or node.text
    preference = Node(
        id=make_id(node.id, "preference"),
        kind=Kind.STANDING_PREFERENCE,
        origin="human",
        text=text,
        quote=node.quote,
        tier="T0",
        facet=facet_of(text),
        labels=node.labels,
        data={"topics": ["directives", *facets_of(text)]},
    )
    writer.put(scope, [drawn_from(node, preference)])
    return preference.id


def propose(workspace: Workspace, text: str) -> str:
    if not text.strip():
        raise InputError("There is nothing to propose. Give some text.")
    with workspace.write() as writer:
        proposal = Node(
            id=fresh_id(),
            kind=Kind.INFERENCE,
            origin=workspace.origin,
            text=text.strip(),
            status="proposed",
            tier="T3",
            facet=facet_of(text),
            occurred_at=writer.now,
        )
        writer.put(workspace.personal, [proposal])
    return proposal.id


def require_person(workspace: Workspace, deed: str) -> None:
    if workspace.origin != "human":
        raise PolicyError(f"Only the person can {deed}. An agent may propose one for `lorepath persona review`.")

"""How a correction or a proposal becomes a standing preference: only by the person's approval."""

from msgspec.structs import replace

from lorepath.errors import InputError, PolicyError
from lorepath.model.ids import make_id
from lorepath.model.items import Item, extend
from lorepath.model.nodes import Link, Node, Stored
from lorepath.persona.stances import gist, likeness, stance
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.store.writer import Writer
from lorepath.text.topics import facet_of, facets_of
from lorepath.workspace.workspace import Workspace

_REVIEWABLE = ("correction", "inference")
# Two wordings that share this much of their terms are one preference, said twice.
_SAME = 0.6


class Proposal(Item, frozen=True, kw_only=True):
    """Something that could become a standing preference, in its latest wording."""

    occurrences: int
    also: tuple[str, ...]
    """The ids of its other occurrences, which are settled with it."""


def _is_candidate(node: Node) -> bool:
    return not node.reviewed and (node.kind == "correction" or node.status == "proposed")


def clusters(graph: Graph) -> list[list[Stored]]:
    """What awaits review, grouped by wording. What resembles something already settled is left out."""
    everything = sorted(graph.of_kind(*_REVIEWABLE), key=lambda each: (not each.node.reviewed, each.recency))
    groups: list[tuple[set[str], list[Stored]]] = []
    by_term: dict[str, list[int]] = {}
    for each in (one for one in everything if one.node.reviewed or _is_candidate(one.node)):
        words = gist(each.node.text)
        near = sorted({number for term in words for number in by_term.get(term, ())[-50:]})
        alike = (groups[number][1] for number in near if likeness(words, groups[number][0]) >= _SAME)
        if group := next((one for one in alike if _agree(one[0].node.text, each.node.text)), None):
            group.append(each)
            continue
        for term in words:
            by_term.setdefault(term, []).append(len(groups))
        groups.append((words, [each]))
    waiting = [members for _, members in groups if not members[0].node.reviewed]
    return sorted(waiting, key=lambda members: (-_occurrences(members), members[0].recency))


def _agree(one: str, other: str) -> bool:
    """ "pnpm, not npm" and "npm, not pnpm" have all their words in common."""
    views, others = stance(one), stance(other)
    return all(others.get(name, liked) == liked for name, liked in views.items())


def _occurrences(members: list[Stored]) -> int:
    return sum(int(each.node.data.get("count", 1)) for each in members)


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
        chosen = graph.resolve(prefix, *_REVIEWABLE)
        if chosen.node.reviewed and (chosen.node.status == "approved" or not approve):
            raise InputError(f"{chosen.id} has been {chosen.node.status} already.")
        members = next((each for each in clusters(graph) if chosen in each), [chosen])
        for each in members:
            writer.put(
                each.scope,
                [replace(each.node, status="approved" if approve else "rejected", reviewed=True)],
                changed_at=writer.now,
            )
        if not approve:
            return chosen.id
        return _approve(writer, workspace.user if everywhere else workspace.personal, chosen.node, text)


def _approve(writer: Writer, scope: str, node: Node, wording: str | None) -> str:
    text = (wording or "").strip() or node.text
    preference = Node(
        id=make_id(node.id, "preference"),
        kind="standing_preference",
        origin="human",
        text=text,
        quote=node.quote,
        tier="T0",
        facet=facet_of(text),
        labels=node.labels,
        occurred_at=node.occurred_at,
        path=node.path,
        start_line=node.start_line,
        end_line=node.end_line,
        ref=node.ref,
        links=(Link("derived_from", node.id),),
        data={"topics": ["directives", *facets_of(text)]},
    )
    writer.put(scope, [preference])
    return preference.id


def require_person(workspace: Workspace, deed: str) -> None:
    if workspace.origin != "human":
        raise PolicyError(f"Only the person can {deed}. An agent may propose one for `lorepath persona review`.")

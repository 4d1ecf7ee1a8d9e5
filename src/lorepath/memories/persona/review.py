"""This module turns a correction or a proposal into a standing preference, and only on the person's approval."""

from msgspec.structs import replace

from lorepath.core.errors import InputError, PolicyError
from lorepath.core.model.data import Data
from lorepath.core.model.ids import fresh_id, make_id
from lorepath.core.model.kinds import REVIEW, Kind, kinds_with
from lorepath.core.model.nodes import Node, drawn_from
from lorepath.core.model.scopes import project_of
from lorepath.core.text.facets import facet_of, facets_of
from lorepath.memories.persona.review_queue import Cluster, clusters
from lorepath.memories.persona.shared_requests import for_every_project, with_words
from lorepath.memories.persona.verdicts import verdict_on
from lorepath.store.writer import Writer
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace


def settle(
    workspace: Workspace, prefix: str, *, approve: bool, text: str | None = None, everywhere: bool | None = None
) -> str:
    """Approve or reject a proposal, and return the id of the new preference or of what was rejected."""
    require_person(workspace, "approve or reject a preference")
    with workspace.write() as writer, workspace.read() as graph:
        chosen = graph.resolve(prefix, *kinds_with(REVIEW))
        if chosen.node.reviewed and (chosen.node.status == "approved" or not approve):
            raise InputError(f"{chosen.id} has been {chosen.node.status} already.")
        if Data.of(chosen).counted and chosen.node.kind != Kind.REQUEST:
            raise InputError(f"{chosen.id} is counted afresh at each ingest, and is not up for review.")
        cluster = next((each for each in clusters(graph, in_passing=True) if chosen in each.members), Cluster([chosen]))
        is_everywhere = cluster.projects > 1 if everywhere is None else everywhere
        status, scope = "approved" if approve else "rejected", workspace.user if is_everywhere else workspace.personal
        for each in cluster.members:
            writer.put(each.scope, [replace(each.node, status=status, reviewed=True)], changed_at=writer.now)
            if each.node.kind == Kind.REQUEST:
                writer.put(scope, [verdict_on(each.node, status, scope, writer.now)])
        return _approve(writer, scope, with_words(chosen.node), text) if approve else chosen.id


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
    preference = drawn_from(node, preference)
    if node.kind == Kind.REQUEST:  # It is forgotten with the one turn that it quotes, and not with any of the ten.
        preference = replace(preference, links=node.links[:1])
    writer.put(scope, [preference if project_of(scope) else for_every_project(preference)])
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


def require_person(caller: Caller, deed: str) -> None:
    if caller.origin != "human":
        raise PolicyError(f"Only the person can {deed}. An agent may propose one for `lorepath persona review`.")

"""`memory.persona`: how this person wants things done, with the evidence."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lorepath.errors import InputError, ReadError
from lorepath.model.ids import fresh_id
from lorepath.model.items import Item
from lorepath.model.nodes import Node, Stored
from lorepath.model.reports import DistillReport, IngestReport, Skipped
from lorepath.model.vocabulary import FACETS, KINDS, TIER_WEIGHTS
from lorepath.persona import pack, review, scoring
from lorepath.persona.lists import parse_list
from lorepath.persona.pack import PersonaPack
from lorepath.persona.review import Proposal
from lorepath.persona.stances import overridden
from lorepath.search.hits import ranked_items
from lorepath.store.graph import Graph
from lorepath.store.index import facets_of
from lorepath.store.items import to_items
from lorepath.text.arguments import at_least_one, one_of
from lorepath.text.topics import facet_of
from lorepath.workspace.folders import project_path
from lorepath.workspace.workspace import Workspace


class PersonaOverview(Struct, frozen=True, kw_only=True):
    observations: int
    facets: dict[str, int]
    """An observation counts under each facet in which it is found."""
    tiers: dict[str, int]
    sources: dict[str, int]
    awaiting_review: int


def observations(graph: Graph, *kinds: str) -> list[Stored]:
    """All but those that review has settled."""
    return [each for each in graph.of_kind(*(kinds or KINDS["persona"])) if not each.node.reviewed]


def search(graph: Graph, query: str, k: int, facet: str | None) -> list[Item]:
    hits = scoring.search(graph, query, at_least_one("k", k), facet and one_of("facet", facet, FACETS))
    items = ranked_items(graph, hits, explain=True)
    losers = overridden([each for each in items if each.status == "active"])
    return [
        replace(each, details={**each.details, "overridden_by": losers[each.id]}) if each.id in losers else each
        for each in items
    ]


def directives(graph: Graph) -> list[Item]:
    """The person's own first, then the project's, each file in its own order."""
    nodes = observations(graph, "directive", "standing_preference")
    nodes.sort(
        key=lambda each: (
            "~" not in each.scope,
            (each.node.path or "").count("/"),
            each.node.path or "",
            each.node.start_line or 0,
            each.id,
        )
    )
    return to_items(graph, nodes)


def overview(graph: Graph) -> PersonaOverview:
    nodes = [each.node for each in observations(graph)]
    facets = Counter(facet for node in nodes for facet in facets_of(node))
    tiers = Counter(node.tier for node in nodes)
    return PersonaOverview(
        observations=len(nodes),
        facets={facet: facets[facet] for facet in FACETS},
        tiers={tier: tiers[tier] for tier in TIER_WEIGHTS},
        sources=dict(sorted(Counter(map(_source_of, nodes)).items(), key=lambda each: (-each[1], each[0]))),
        awaiting_review=len(review.clusters(graph)),
    )


def _source_of(node: Node) -> str:
    if node.status == "proposed":
        return "proposals"
    if node.data.get("counted"):
        return "counted habits"
    if node.thread:
        return "conversations"
    return node.path if node.source and node.path else "approved or stated"


class Persona:
    def __init__(self, workspace: Workspace, distill: Callable[..., DistillReport]) -> None:
        self._workspace, self._distill = workspace, distill

    def search(self, query: str, k: int = 10, *, facet: str | None = None, all_projects: bool = False) -> list[Item]:
        with self._workspace.read(all_projects=all_projects) as graph:
            return search(graph, query, k, facet)

    def directives(self, *, all_projects: bool = False) -> list[Item]:
        """Every T0 observation: written rules and approved preferences."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return directives(graph)

    def overview(self, *, all_projects: bool = False) -> PersonaOverview:
        with self._workspace.read(all_projects=all_projects) as graph:
            return overview(graph)

    def observations(self, *, facet: str | None = None) -> list[Item]:
        """All of them, by tier and then the newest first."""
        wanted = facet and one_of("facet", facet, FACETS)
        with self._workspace.read() as graph:
            nodes = [each for each in observations(graph) if not wanted or wanted in facets_of(each.node)]
            return to_items(graph, sorted(nodes, key=lambda each: (each.node.tier, each.recency)))

    def pack(self, *, max_tokens: int = pack.DEFAULT_TOKENS, form: str = "persona") -> PersonaPack:
        """A PERSONA.md, or with `form="agents"` an AGENTS.md. Proposals are never in it."""
        settled = [each for each in self.observations() if each.status == "active"]
        return pack.pack(settled, one_of("form", form, pack.FORMS), at_least_one("max_tokens", max_tokens))

    def review(self) -> list[Proposal]:
        """What awaits the person's word, those that recur first."""
        with self._workspace.read() as graph:
            return review.pending(graph)

    def approve(self, id: str, *, text: str | None = None, everywhere: bool = False) -> str:
        """Make it a T0 preference, reworded if `text` is given, for this project or for all."""
        return review.settle(self._workspace, id, approve=True, text=text, everywhere=everywhere)

    def reject(self, id: str) -> str:
        """It is not offered again, and neither is anything worded like it."""
        return review.settle(self._workspace, id, approve=False)

    def propose(self, text: str) -> str:
        """Suggest a preference. It stays a proposal until the person approves it."""
        if not text.strip():
            raise InputError("There is nothing to propose. Give some text.")
        with self._workspace.write() as writer:
            fields: dict[str, Any] = {
                "status": "proposed",
                "tier": "T3",
                "facet": facet_of(text),
                "occurred_at": writer.now,
            }
            node = Node(id=fresh_id(), kind="inference", origin=self._workspace.origin, text=text.strip(), **fields)
            writer.put(self._workspace.personal, [node])
        return node.id

    def import_list(
        self, path: str | os.PathLike[str], *, facet: str | None = None, user: bool = False
    ) -> IngestReport:
        """Read an observation list. Importing it again adds nothing."""
        from lorepath.readers.decoding import read_text

        workspace, file = self._workspace, self._workspace.cwd / path
        review.require_person(workspace, "import observations")
        cited = project_path(str(file), workspace.here.root, workspace.cwd)
        try:
            text, time = read_text(file), int(file.stat().st_mtime * 1000)
        except ReadError as error:
            raise InputError(f"{cited} cannot be imported: {error}.") from error
        with workspace.write(register=not user) as writer:
            scope = workspace.user if user else workspace.personal
            nodes, skips = parse_list(text, scope, cited, time, facet and one_of("facet", facet, FACETS))
            if skips and not nodes:
                raise InputError(
                    f'{cited} has no line of the form `- observation ("quote") [t1]`, so nothing was imported.'
                )
            known = writer.current(node.id for node in nodes)
            writer.put(scope, [replace(node, occurred_at=known.get(node.id, node).occurred_at) for node in nodes])
        skipped = [Skipped(cited, each.line, each.reason) for each in skips]
        return IngestReport(
            added=writer.changes["added"], updated=writer.changes["updated"], skipped=skipped, files_read=1
        )

    def distill(
        self,
        *,
        model: str | None = None,
        base_url: str | None = None,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
        concurrency: int = 4,
        dry_run: bool = False,
    ) -> DistillReport:
        """Have a model propose observations from the person's turns and commits. It resumes where it stopped."""
        limits = {"max_calls": max_calls, "max_tokens": max_tokens, "max_cost": max_cost}
        return self._distill(model=model, base_url=base_url, concurrency=concurrency, dry_run=dry_run, **limits)

"""`memory.persona`: how this person wants things done, with the evidence."""

import os
from collections.abc import Mapping, Sequence

from lorepath.api.group import Group, writes
from lorepath.core.arguments import at_least_one, one_of, texts
from lorepath.core.model.items import Item
from lorepath.core.model.reports import DistillBatch, DistillReport, IngestReport
from lorepath.core.model.vocabulary import FACETS
from lorepath.memories.persona import observation_lists, observations, pack, review, review_queue
from lorepath.memories.persona.observations import PersonaOverview
from lorepath.memories.persona.pack import PersonaPack
from lorepath.memories.persona.review_queue import Proposal
from lorepath.workspace.projects.folders import project_path


def _checked(facet: str | None) -> str | None:
    return one_of("facet", facet, FACETS) if facet else None


class Persona(Group):
    """The person's rules, corrections, habits and preferences."""

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        terms: str | Sequence[str] = (),
        facet: str | None = None,
        all_projects: bool = False,
    ) -> list[Item]:
        """Return the best matching observations. The loser of a conflict has `overridden_by` among its details.

        Each of `terms` is another wording of the query: a few keywords that a rule is likely to have.
        """
        with self._workspace.read(all_projects=all_projects) as graph:
            return observations.search(graph, query, at_least_one("k", k), _checked(facet), texts("terms", terms))

    def directives(self, *, all_projects: bool = False) -> list[Item]:
        """Return every T0 observation: written rules and approved preferences."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return observations.directives(graph)

    def overview(self, *, all_projects: bool = False) -> PersonaOverview:
        """Return a short portrait by facet, with counts of the observations and of what awaits review."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return observations.overview(graph)

    def observations(self, *, facet: str | None = None) -> list[Item]:
        """Return all observations, by tier and then the newest first."""
        with self._workspace.read() as graph:
            return observations.listed(graph, _checked(facet))

    def pack(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        max_tokens: int = pack.DEFAULT_TOKENS,
        form: str | None = None,
    ) -> PersonaPack:
        """Return a PERSONA.md, or an AGENTS.md for `form="agents"` or a path of that name. Proposals are left out.

        `form="lines"` gives only the approved preferences that no rule file says yet, as lines to put into one.
        With a path it is written there, in place of Lorepath's earlier block and beside whatever else the file holds.
        """
        workspace = self._workspace
        file = workspace.cwd / path if path else None
        form = form or ("agents" if file and file.name == "AGENTS.md" else "persona")
        cited = project_path(str(file), workspace.here.root, workspace.cwd) if file else None
        settled = [each for each in self.observations() if each.status == "active"]
        form, budget = one_of("form", form, pack.FORMS), at_least_one("max_tokens", max_tokens)
        packed = pack.approved_lines(settled, budget) if form == pack.LINES else pack.pack(settled, form, budget, cited)
        if file and packed.text:
            pack.write_into(file, pack.framed(packed.text) if form == pack.LINES else packed.text)
        return packed

    def review(self, *, in_passing: bool = False) -> list[Proposal]:
        """Return the proposals that await review, the most lasting first. `in_passing` adds one-off corrections."""
        with self._workspace.read() as graph:
            return review_queue.pending(graph, in_passing=in_passing, shared=self._workspace.origin == "human")

    @writes
    def approve(self, id: str, *, text: str | None = None, everywhere: bool | None = None) -> str:
        """Make a proposal a T0 preference, reworded if `text` is given.

        Unless `everywhere` says otherwise, it holds in all projects if it was said in several, and else in this one.
        """
        return review.settle(self._workspace, id, approve=True, text=text, everywhere=everywhere)

    @writes
    def reject(self, id: str) -> str:
        """Reject a proposal, so that neither it nor the same request in other words is offered again."""
        return review.settle(self._workspace, id, approve=False)

    @writes
    def propose(self, text: str) -> str:
        """Suggest a preference. It stays a proposal until the person approves it."""
        return review.propose(self._workspace, text)

    @writes
    def import_list(
        self, path: str | os.PathLike[str], *, facet: str | None = None, user: bool = False
    ) -> IngestReport:
        """Read an observation list. Importing it again adds nothing."""
        return observation_lists.import_list(self._workspace, path, _checked(facet), user)

    @writes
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
        """Have the endpoint read the sessions, as `notes.distill` does, and the person's commits too."""
        from lorepath.llm.distillation.plans import distill_persona
        from lorepath.llm.distillation.run import Limits

        limits = Limits(max_tokens, max_cost, concurrency)
        return distill_persona(self._workspace, model, base_url, max_calls, limits, dry_run)

    @writes
    def distill_batch(
        self,
        batch: int | None = None,
        observations: Sequence[Mapping[str, str]] = (),
        *,
        notes: Sequence[Mapping[str, object]] = (),
        confirms: Sequence[Mapping[str, object]] = (),
    ) -> DistillBatch:
        """Give the next session to a reader of the caller's own, such as an agent. It resumes where it stopped.

        Answer with the `batch` that was read and what was seen in it: observations, each with an `observation` and
        its `quote`; notes, each with a `text`, a `quote` and cues; and the standing notes that it `confirms`.
        """
        from lorepath.llm.distillation.batches import next_batch
        from lorepath.llm.distillation.replies import Reply

        return next_batch(self._workspace, batch, Reply([*notes], [*confirms], [*observations]))

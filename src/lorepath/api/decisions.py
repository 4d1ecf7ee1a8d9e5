"""`memory.decisions`: record reasoning, and ask about it."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from lorepath.api.group import Group, writes
from lorepath.core.arguments import at_least_one, many, one_of, proportion, texts
from lorepath.core.errors import InputError
from lorepath.core.model.clock import Moment
from lorepath.core.model.found_decisions import OUTDATED, is_found, is_offered
from lorepath.core.model.ids import fresh_id, make_id
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import ADD, CLOSE, Kind, has_trait, kinds_with
from lorepath.core.model.nodes import Link
from lorepath.core.model.vocabulary import DECISION_STATUSES
from lorepath.memories.items import to_items
from lorepath.memories.reasoning import drafts, impact, record_export, stale_and_unresolved, summaries, why
from lorepath.memories.reasoning.drafts import open_draft, review_time
from lorepath.memories.reasoning.results import Affected, Decision, Impact, Why
from lorepath.memories.staleness.causes import Staleness

if TYPE_CHECKING:
    from lorepath.memories.reasoning.decision_sync import SyncReport

REVERSIBILITY = ("easy", "costly", "irreversible")
RESULTS = ("succeeded", "failed", "mixed")
Texts = str | Sequence[str]
Options = str | Sequence[str | tuple[str, str | None]] | Mapping[str, str]

# How a node that is added later hangs on a decision: the relation, and whether the decision is its source.
_ATTACHMENT = {
    Kind.QUESTION: ("raises", True),
    Kind.OBLIGATION: ("raises", True),
    Kind.ASSUMPTION: ("assumes", True),
    Kind.ALTERNATIVE: ("rejects", True),
    Kind.TRADEOFF: ("accepts", True),
    Kind.HYPOTHESIS: ("chooses", True),
    Kind.CLAIM: ("supports", False),
    Kind.EVIDENCE: ("supports", False),
    Kind.ACTION: ("implements", False),
}
ADDABLE = kinds_with(ADD, "reasoning")


def _with_reasons(options: Options) -> list[tuple[str, str | None]]:
    if isinstance(options, Mapping):
        return list(options.items())
    pairs = [
        (each, None) if isinstance(each, str) else each for each in ([options] if isinstance(options, str) else options)
    ]
    if any(len(each) != 2 for each in pairs):
        raise InputError("Give each rejected option as its text, or as a pair of its text and the reason.")
    return pairs


class Decisions(Group):
    """The recorded reasoning, and the questions that it answers."""

    @writes
    def record(
        self,
        title: str,
        *,
        question: str | None = None,
        choice: str | None = None,
        because: str | None = None,
        rejected: Options = (),
        assume: Texts = (),
        evidence: Texts = (),
        tradeoffs: Texts = (),
        obligations: Texts = (),
        affects: Texts = (),
        depends_on: Texts = (),
        supersedes: Texts = (),
        answers: str | None = None,
        status: str = "accepted",
        confidence: float = 1.0,
        reversibility: str | None = None,
        review_by: Moment | None = None,
        labels: Texts = (),
    ) -> str:
        """Record a whole decision and return its id. Each piece of evidence is `path`, `path:A-B` or an item's id."""
        if not title.strip():
            raise InputError("The decision has no title. Give it one.")
        own = fresh_id()
        with open_draft(self._workspace, many(labels)) as draft:
            links = [Link("answers", draft.add(Kind.QUESTION, question, within=own))] if question else []
            links += [Link("answers", draft.existing(answers, Kind.QUESTION))] if answers else []
            for option, reason in _with_reasons(rejected):
                links.append(Link("rejects", draft.add(Kind.ALTERNATIVE, option, within=own, data={"reason": reason})))
            review = {"review_by": review_time(review_by)}
            assumptions = [draft.add(Kind.ASSUMPTION, each, within=own, data=review) for each in many(assume)]
            for each in many(evidence):
                if item := draft.item_named(each):
                    links.append(Link("cites", item))
                else:
                    draft.cite(each, *(Link("supports", held) for held in (own, *assumptions)), within=own)
            links += [Link("assumes", each) for each in assumptions]
            links += [Link("accepts", draft.add(Kind.TRADEOFF, each, within=own)) for each in many(tradeoffs)]
            links += [
                Link("raises", draft.add(Kind.OBLIGATION, each, within=own, status="open"))
                for each in many(obligations)
            ]
            links += [Link("affects", draft.file(each)) for each in many(affects)]
            links += [Link("depends_on", draft.existing(each)) for each in many(depends_on)]
            links += [Link("supersedes", draft.existing(each, Kind.DECISION)) for each in many(supersedes)]
            undoing = reversibility and one_of("reversibility", reversibility, REVERSIBILITY)
            return draft.add(
                Kind.DECISION,
                choice or title,
                *links,
                id=own,
                title=" ".join(title.split()),
                status=one_of("status", status, DECISION_STATUSES),
                confidence=proportion("confidence", confidence),
                data={"reason": because, "reversibility": undoing, **({} if assumptions else review)},
            )

    @writes
    def add(
        self,
        kind: str,
        text: str,
        *,
        to: str | None = None,
        contradicts: Texts = (),
        reason: str | None = None,
        cite: bool = False,
        review_by: Moment | None = None,
    ) -> str:
        """Add one reasoning node, attached `to` another. With `cite`, evidence's text is `path:A-B`."""
        relation, inward = _ATTACHMENT[one_of("kind", kind, ADDABLE)]
        if cite and kind != Kind.EVIDENCE:
            raise InputError(f"Only evidence can cite a file. Add the {kind}, and then evidence to it.")
        with open_draft(self._workspace) as draft:
            links = [Link("contradicts", draft.existing(each)) for each in many(contradicts)]
            host = draft.graph.resolve(to).node if to else None
            if host and host.kind == Kind.QUESTION and kind in (Kind.HYPOTHESIS, Kind.CLAIM):
                links.append(Link("answers", host.id))
            elif host:
                links.append(Link(relation, source=host.id) if inward else Link(relation, host.id))
            within = host.id if host and host.kind == Kind.DECISION else None
            draft.labels = host.labels if host else ()
            if cite:
                return draft.cite(text, *links, within=within)
            status = "open" if has_trait(kind, CLOSE) else "active"
            data = {"reason": reason, "review_by": review_time(review_by)}
            return draft.add(kind, text, *links, within=within, status=status, data=data)

    @writes
    def outcome(self, of: str, text: str, *, result: str | None = None, invalidates: Texts | bool = ()) -> str:
        """Record what came of a decision or an action. `invalidates=True` means that very decision."""
        with open_draft(self._workspace) as draft:
            host = draft.graph.resolve(of, Kind.DECISION, Kind.ACTION, Kind.COMMIT).node
            draft.labels = host.labels
            if isinstance(invalidates, bool):
                invalidates = [host.id] if invalidates else []
            links = [Link("invalidates", draft.existing(each)) for each in many(invalidates)]
            status = "failed" if links else "active"
            if result:
                status = one_of("result", result, RESULTS)
            within = host.id if host.kind == Kind.DECISION else host.within
            return draft.add(Kind.OUTCOME, text, Link("results_from", host.id), *links, status=status, within=within)

    @writes
    def accept(self, decision: str, *, note: str | None = None) -> str:
        """Mark a decision as accepted, which promotes a found one. A decision record is changed in its file."""
        return drafts.set_status(self._workspace, decision, "accepted", note)

    @writes
    def reject(self, decision: str, *, note: str | None = None) -> str:
        """Mark a decision as rejected, which dismisses a found one. A decision record is changed in its file."""
        return drafts.set_status(self._workspace, decision, "rejected", note)

    @writes
    def confirm(
        self, id: str, *, evidence: Texts = (), review_by: Moment | None = None, note: str | None = None
    ) -> str:
        """Record that a stale decision or assumption has been checked and still holds."""
        with self._workspace.read() as graph:
            is_known = graph.starting_with(id.strip().lower())
        if not is_known and self._workspace.folder.is_repository:  # `check` names records that were never ingested.
            self._read_documents()
        return drafts.confirm(self._workspace, id, many(evidence), review_by, note)

    @writes
    def close(self, id: str, *, note: str | None = None) -> str:
        """Settle an open question or obligation."""
        with open_draft(self._workspace) as draft:
            target = draft.existing(id, *kinds_with(CLOSE))
            draft.add(Kind.CLAIM, note or "Closed.", Link("closes", target), data={"repeats": not note or None})
        return target

    def get(self, id: str) -> Decision:
        """Return one decision with all its parts, by its id or any unique start of it."""
        with self._workspace.read() as graph:
            return why.explain(self._workspace, graph, [graph.resolve(id, Kind.DECISION)])[0]

    def why(
        self,
        query: str,
        *,
        terms: Texts = (),
        k: int | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        all_projects: bool = False,
    ) -> Why:
        """Return the reasons for something, given as words, an id, a commit or `path[:A-B]`.

        Without `k`, the limits are three changes, three decisions found by words, and 100 for a path.
        Each of `terms` is another wording of the words: a few keywords that the answer is likely to have.
        """
        from lorepath.memories.changes import why_commit

        with self._workspace.read(as_of=as_of, known_at=known_at, all_projects=all_projects) as graph:
            return why_commit.why(self._workspace, graph, query, k, texts("terms", terms))

    def stale(self, *, all_projects: bool = False) -> list[Affected]:
        """Return the beliefs in force whose grounds have changed, and the rules and records that name what is gone."""
        from lorepath.memories.staleness.dead_references import DeadReferences

        with self._workspace.read(all_projects=all_projects) as graph:
            staleness = Staleness(graph)
            dead = DeadReferences(graph).everywhere(staleness.confirmations)
            return stale_and_unresolved.stale(graph, staleness, dead=dead)

    @writes
    def sync(self, folder: str | os.PathLike[str] | None = None) -> "SyncReport":
        """Write the recorded decisions and their confirmations into the repository. No edited file is changed."""
        from lorepath.memories.reasoning.decision_sync import Sync

        self._read_documents()
        with self._workspace.read() as graph:
            planned = Sync(self._workspace, graph, None if folder is None else self._workspace.cwd / folder)
        report = planned.write()
        if report.added or report.updated:
            self._read_documents()
        return report

    def impact(
        self, target: str | None = None, *, changed: str | None = None, limit: int = impact.DEFAULT_LIMIT
    ) -> Impact:
        """Return what depends on a path or an id, or on whatever has `changed` since a git revision."""
        if (target is None) == (changed is None):
            raise InputError("Give either a path or id, or a revision with --changed.")
        at_least_one("limit", limit)
        with self._workspace.read() as graph:
            if target is not None:
                return impact.impact(self._workspace, graph, target, limit)
            return impact.impact_of_changes(self._workspace, graph, changed or "HEAD", limit)

    def invalidated(self, *, all_projects: bool = False) -> list[Affected]:
        """Return what an outcome has shown to be wrong, by the newest outcome first."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return stale_and_unresolved.invalidated(graph)

    def open(self, *, all_projects: bool = False) -> list[Item]:
        """Return the open obligations, then the questions that no decision has settled."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return stale_and_unresolved.unresolved(graph)

    @writes
    def summary(self, id: str, *, max_tokens: int | None = None) -> Item:
        """Compact a decision into a summary that is stored, and outlives the decision's expiry."""
        with open_draft(self._workspace) as draft:
            stored = draft.graph.resolve(id, Kind.DECISION)
            decision = why.explain(self._workspace, draft.graph, [stored])[0]
            usual = self._workspace.blueprint.profile("reasoning").compaction.max_tokens_per_decision
            text = summaries.summarize(decision, usual if max_tokens is None else max_tokens)
            draft.labels = tuple(sorted({label for each in (decision, *decision.parts()) for label in each.labels}))
            kept = {
                name: getattr(stored.node, name) for name in ("title", "path", "start_line", "end_line", "occurred_at")
            }
            own = draft.add(
                Kind.SUMMARY,
                text,
                Link("derived_from", stored.id),
                id=make_id(stored.id, "summary"),
                origin="tool",
                status=decision.status,
                **kept,
            )
        with self._workspace.read() as graph:
            return to_items(graph, [graph.resolve(own)])[0]

    def madr(self, id: str) -> str:
        """Return the decision as a MADR file. Ingested, the file reads back as the same decision."""
        from lorepath.readers.documents.adr import write_madr

        with self._workspace.read() as graph:
            stored = graph.resolve(id, Kind.DECISION)
            return write_madr(record_export.as_record(graph, stored, why.explain(self._workspace, graph, [stored])[0]))

    def _read_documents(self) -> None:
        from lorepath.ingest.pipeline import catch_up

        catch_up(self._workspace)

    def list(
        self,
        *,
        status: str | None = None,
        as_of: Moment | None = None,
        all_projects: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Decision]:
        """Return the decisions, the newest first and found ones last.

        Slight and dismissed decisions are returned only when their `status` is asked for.
        """
        wanted = [one_of("status", status, (*DECISION_STATUSES, OUTDATED))] if status else ()
        with self._workspace.read(as_of=as_of, all_projects=all_projects) as graph:
            newest_first = sorted(graph.of_kind(Kind.DECISION), key=lambda each: (is_found(each.node), each.recency))
            newest_first = [each for each in newest_first if status or is_offered(each.node)]
            items = to_items(graph, newest_first) if status else []
            matching = [each for each, item in zip(newest_first, items, strict=False) if item.status in wanted]
            return why.explain(self._workspace, graph, (matching if status else newest_first)[offset:][:limit])

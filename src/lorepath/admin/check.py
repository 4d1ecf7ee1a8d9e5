"""`check`: whether the repository's decisions and rules still hold. It writes nothing.

The files are read into a store of their own, so the verdict is the one that any clone gets. To that is added what
the caller has recorded or confirmed and not yet synced.
"""

import posixpath
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.found_decisions import is_unclaimed
from lorepath.core.model.kinds import RULE, Kind, has_trait
from lorepath.core.model.nodes import Stored
from lorepath.ingest.documents import role_of
from lorepath.ingest.scratch_store import guidance_of
from lorepath.memories.reasoning import stale_and_unresolved
from lorepath.memories.reasoning.branch_changes import Branch, changes_since
from lorepath.memories.reasoning.decision_sync import Sync
from lorepath.memories.reasoning.results import Affected
from lorepath.memories.staleness.causes import WITHDRAWN, Cause, Staleness, checkout_for
from lorepath.memories.staleness.confirmations import key_of, read_confirmations
from lorepath.memories.staleness.dead_references import DeadReferences
from lorepath.readers import checkout_files, git, git_removals
from lorepath.store.graph import Graph
from lorepath.store.items import unmarked_items
from lorepath.workspace.workspace import Workspace

_NAMED = 3
_FETCH = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


class CheckReport(Struct, frozen=True, kw_only=True):
    """The verdict of `check`."""

    ok: bool
    items: list[Affected]
    """The decisions, rules and shared notes that are stale."""
    decisions: int
    rules: int
    """The number of rules that were checked, as `decisions` is of decisions."""
    notes: int = 0
    """The number of shared notes that were checked."""
    notices: list[str]
    """What could not be checked, and what has yet to be synced. None of it fails the check."""


def check(workspace: Workspace, since: str | None) -> CheckReport:
    root = workspace.here.root
    branch = None if since is None else Branch(changes_since(root, since))
    with guidance_of(workspace) as (files, skipped), files.read() as shared, workspace.read() as own:
        sync, notices = Sync(workspace, own), [f"Not checked: {each}." for each in skipped]
        records = {key_of(each.node): each for each in shared.of_kind(Kind.DECISION) if not is_unclaimed(each.node)}
        staleness, references = Staleness(shared, more=sync.confirmations), DeadReferences(shared)
        dead = [
            each
            for each in references.everywhere(staleness.confirmations)
            if not branch or branch.caused_dead_reference(each)
        ]
        counts = partial(_fails_check, branch, staleness, lambda stored: stored.node.path)
        in_files = stale_and_unresolved.stale(shared, staleness, counts, dead)

        folders = sorted({posixpath.dirname(each.node.path or "") for each in records.values()})
        confirmed = [each for folder in folders for each in read_confirmations(root, folder, notices)]
        recorded = _recorded(own, shared, records, sync)
        local = Staleness(own, more=confirmed)
        counts = partial(_fails_check, branch, local, lambda stored: sync.paths.get(stored.id))
        in_store = [each for each in stale_and_unresolved.stale(own, local, counts) if each.id in recorded]

        items = _merged(own, in_files, in_store, {records[key].id: key for key in recorded if key in records})
        if waiting := len(sync.report.added + sync.report.updated + sync.report.confirmations):
            notices.append(f"`lorepath decision sync` has {waiting} to write. Until then, other clones may disagree.")
        if any(ReasoningData.of(each).presumed for each in shared.of_kind(Kind.EVIDENCE)):
            remedy = _FETCH if git_removals.is_shallow(root) else "Clone it without --filter."
            notices.append(f"This clone lacks the history to check evidence that has no fingerprint. {remedy}")
        if unread := _unreadable(shared, own, root):
            more = f" and {len(unread) - _NAMED} more" if unread[_NAMED:] else ""
            notices.append(f"Not checked, since this clone has left them out: {', '.join(unread[:_NAMED])}{more}.")
        unsure = references.unexplained or checkout_for(shared, root).moves.lacked_history
        if unsure and git_removals.is_shallow(root):
            notices.append(f"This clone is shallow, so what was removed or moved earlier goes unseen. {_FETCH}")
        if since and git_removals.is_shallow(root) and not git.merge_base(root, git.commit_of(root, since) or since):
            notices.append(f"This clone does not reach where it left {since}, so every difference counts. {_FETCH}")
        if workspace.folder.is_repository and (refusal := git.refusal(root)):
            notices.append(f"The history was not checked: {refusal}.")
        rules = sum(count.nodes for kind, count in shared.tallies().items() if has_trait(kind, RULE))
        decisions = len(shared.of_kind(Kind.DECISION)) + len(recorded - records.keys())
        notes = len(shared.of_kind(Kind.NOTE))
    return CheckReport(ok=not items, items=items, decisions=decisions, rules=rules, notes=notes, notices=notices)


def _unreadable(shared: Graph, own: Graph, root: Path) -> list[str]:
    """Return the cited files and the documents that git tracks, but that are neither on the disk nor in the clone."""
    documents = (each for each in checkout_files.left_out_files(root) if role_of(each) in ("rules", "markdown"))
    unread = {each for each in documents if checkout_files.is_unreadable(root, each)}
    return sorted(unread.union(*(checkout_for(each, root).left_out for each in (shared, own))))


def _fails_check(
    branch: Branch | None, staleness: Staleness, file_of: Callable[[Stored], str | None], stored: Stored, cause: Cause
) -> bool:
    """Return whether a stale item fails the check.

    A decision answers for its parts, and a found one for nothing, even through what rests on it.
    """
    chain = (stored, *(staleness.nodes[each] for each in cause.path))
    if stored.node.kind != Kind.DECISION or any(is_unclaimed(each.node) for each in chain):
        return False
    return branch is None or branch.caused(cause, file_of(stored))


def _recorded(own: Graph, shared: Graph, records: dict[str, Stored], sync: Sync) -> set[str]:
    """Return the ids of the store's own decisions, but for those whose file now says something else."""
    statuses = (each.status for each in unmarked_items(shared, list(records.values())))
    overtaken = {key for key, status in zip(records, statuses, strict=True) if status in WITHDRAWN}
    overtaken |= {key for key, path in sync.paths.items() if path in sync.report.edited}
    found = (each.node for each in own.of_kind(Kind.DECISION))
    return {each.id for each in found if not (is_unclaimed(each) or each.origin == "document")} - overtaken


def _merged(
    own: Graph, in_files: list[Affected], in_store: list[Affected], originals: dict[str, str]
) -> list[Affected]:
    """Return each stale item once, at its file, under the id by which the caller's store knows it."""
    present = unmarked_items(own, list(own.get(originals.values()).values()))
    withdrawn = {each.id for each in present if each.status in WITHDRAWN}
    items = {(key := originals.get(each.id, each.id)): replace(each, id=key) for each in in_files}
    items |= {each.id: each for each in in_store if each.id not in items}
    return [each for each in items.values() if each.id not in withdrawn]

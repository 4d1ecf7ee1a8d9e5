"""This module works out what retention hides at this moment, whether or not `gc` has erased it yet."""

from collections.abc import Mapping

from lorepath.core.model.nodes import ABANDONED
from lorepath.core.model.scopes import project_of
from lorepath.core.model.thread_tree import live_path
from lorepath.store import decision_queries, threads
from lorepath.store.database import Transaction
from lorepath.store.schema import get_meta, meta_under, set_meta
from lorepath.store.view import Expiry
from lorepath.workspace.blueprint.fields import Blueprint


def expiry_of(tx: Transaction, blueprints: Mapping[str, Blueprint], now: int) -> Expiry | None:
    """Return what retention hides now, or None without retention. `blueprints` holds the one for each scope."""
    cutoffs = {
        (scope, memory): now - profile.retention
        for scope, blueprint in blueprints.items()
        for memory, profile in blueprint.profiles.items()
        if profile.retention is not None
    }
    if not cutoffs:
        return None
    kept = (each for scope, blueprint in blueprints.items() for each in cited(tx, scope, blueprint, now))
    return Expiry(cutoffs, frozenset(kept))


def cited(tx: Transaction, scope: str, blueprint: Blueprint, now: int) -> set[str]:
    """Return the ids that outlive retention for a decision's sake. A thread's id stands for all of its events."""
    retention = blueprint.profile("reasoning").retention
    found = decision_queries.cited_by_decisions(tx, scope, None if retention is None else now - retention)
    kept = {each.id for each in found}
    if blueprint.profile("conversation").branch_policy == "preserve_decision_branches":
        by_thread: dict[str, list[decision_queries.Cited]] = {}
        for each in found:
            if each.thread and each.step is not None:
                by_thread.setdefault(each.thread, []).append(each)
        for thread, events in by_thread.items():
            kept |= _branches(tx, thread, events)
    return kept


def _branches(tx: Transaction, thread: str, events: list[decision_queries.Cited]) -> set[str]:
    """Return the ids on the paths through these events, each from the thread's start to its own end."""
    if not decision_queries.has_abandoned(tx, thread):
        return {thread}
    kept: set[str] = set()
    if any(each.step != ABANDONED for each in events):
        kept.update(each.id for each in threads.skeleton(tx, thread) if each.step != ABANDONED)
    if abandoned := [each.id for each in events if each.step == ABANDONED]:
        parents = threads.parents(tx, thread)
        for event in abandoned:
            kept.update(live_path(parents, event))
    return kept


def note_applied(tx: Transaction, scope: str, memory: str, retention: int | None) -> None:
    """Keep the shortest retention that erased anything, so that `ingest` can tell when it has become longer."""
    if retention is not None:
        name = f"expired:{project_of(scope)}:{memory}"
        set_meta(tx, name, min(retention, int(get_meta(tx, name, str(retention)))))


def has_lost_to_expiry(tx: Transaction, project: str) -> bool:
    return bool(meta_under(tx, f"expired:{project}:"))


def outgrown_notes(tx: Transaction, project: str, blueprint: Blueprint) -> list[str]:
    """Return the names of the notes whose retention is longer now, so that the sources hold more than is stored."""
    prefix = f"expired:{project}:"
    return [
        prefix + memory
        for memory, applied in meta_under(tx, prefix).items()
        if (retention := blueprint.profile(memory).retention) is None or retention > int(applied)
    ]

"""What retention hides at this moment, whether or not `gc` has erased it yet."""

from collections.abc import Mapping

from lorepath.blueprint.values import Blueprint
from lorepath.model.nodes import ABANDONED
from lorepath.model.paths import live_path
from lorepath.store import citations, threads
from lorepath.store.database import Database
from lorepath.store.view import Expiry


def expiry_of(db: Database, blueprints: Mapping[str, Blueprint], now: int) -> Expiry | None:
    """`blueprints` holds the one that governs each scope."""
    cutoffs = {
        (scope, memory): now - profile.retention
        for scope, blueprint in blueprints.items()
        for memory, profile in blueprint.profiles.items()
        if profile.retention is not None
    }
    kept = (
        each for scope, memory in cutoffs if memory == "conversation" for each in cited(db, scope, blueprints[scope])
    )
    return Expiry(cutoffs, frozenset(kept)) if cutoffs else None


def cited(db: Database, scope: str, blueprint: Blueprint) -> set[str]:
    """The events that outlive retention for a decision's sake. A thread's id stands for all of its events."""
    found = citations.cited_events(db, scope)
    kept = {event for event, _, _ in found}
    if blueprint.profile("conversation").branch_policy != "preserve_decision_branches":
        return kept
    for thread in {thread for _, thread, _ in found}:
        if not citations.has_abandoned(db, thread):
            kept.add(thread)
            continue
        joints = threads.skeleton(db, thread)
        for event, _, step in (each for each in found if each[1] == thread):
            if step == ABANDONED:
                kept.update(live_path(threads.parents(db, thread), event))
            else:
                kept.update(each.id for each in joints if each.step != ABANDONED)
    return kept

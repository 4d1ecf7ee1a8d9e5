"""Memories, statuses, facets, and the one table of allowed edges. docs/reference/vocabulary.md is made from it."""

import re
from typing import NamedTuple

MEMORIES = ("reasoning", "conversation", "knowledge", "persona")
DECISION_STATUSES = ("proposed", "accepted", "rejected", "deprecated", "superseded", "unknown")
FACETS = (
    "directives",
    "communication",
    "coding_style",
    "stack",
    "workflow",
    "environment",
    "anti_preferences",
)
TIER_WEIGHTS = {"T0": 1.0, "T1": 0.9, "T2": 0.7, "T3": 0.4}


class Relation(NamedTuple):
    """One kind of edge, and the ends that it may join."""

    meaning: str
    sources: str
    targets: str
    """Kinds and memories, separated by spaces; `any` allows everything."""
    acyclic: bool = False


_BELIEFS = "hypothesis claim assumption decision"

RELATIONS = {
    "answers": Relation("responds to a question", "decision hypothesis claim", "question"),
    "supports": Relation("is a ground for", "evidence claim outcome hypothesis", f"{_BELIEFS} alternative"),
    "contradicts": Relation("speaks against", "evidence claim outcome fact", f"{_BELIEFS} evidence fact"),
    "assumes": Relation("rests on", "decision hypothesis claim", "assumption"),
    "chooses": Relation("takes an option", "decision", "alternative hypothesis"),
    "rejects": Relation("drops an option", "decision", "alternative hypothesis"),
    "accepts": Relation("puts up with", "decision", "tradeoff"),
    "raises": Relation("leaves to be settled", "decision action outcome", "question obligation"),
    "results_from": Relation("came of", "outcome", "decision action commit"),
    "invalidates": Relation("shows to be wrong", "outcome", f"{_BELIEFS} commit"),
    "confirms": Relation("says that this was checked again and holds", "claim", "reasoning"),
    "closes": Relation("settles", "claim", "question obligation"),
    "supersedes": Relation("takes the place of", "any", "any", acyclic=True),
    "amends": Relation("changes part of", "decision", "decision"),
    "cites": Relation("quotes or points to", "any", "any"),
    "derived_from": Relation("was made from, and is forgotten with", "any", "any"),
    "depends_on": Relation("needs", "reasoning knowledge", "reasoning knowledge", acyclic=True),
    "implements": Relation("carries out", "action knowledge", "decision knowledge"),
    "affects": Relation("changes or constrains", "reasoning knowledge", "knowledge"),
    "applies_to": Relation("holds for", "knowledge persona decision", "knowledge"),
    "governs": Relation("sets the rules for", "knowledge decision", "knowledge"),
    "references": Relation("mentions or links to", "any", "any"),
    "part_of": Relation("is contained in", "knowledge", "knowledge"),
    "defines": Relation("gives the meaning of", "knowledge", "knowledge"),
    "describes": Relation("states something about", "knowledge", "knowledge"),
    "owns": Relation("is responsible for", "knowledge", "knowledge"),
    "authored": Relation("wrote", "person", "knowledge reasoning"),
    "uses": Relation("makes use of", "knowledge", "knowledge"),
    "provides": Relation("offers", "knowledge", "knowledge"),
    "related_to": Relation("has to do with", "any", "any"),
    "alias_of": Relation("is another name for", "knowledge", "knowledge"),
    "renamed_to": Relation("became, in git", "artifact", "artifact"),
    "removes": Relation("took away a name, or lines of a commit", "removal", "any"),
    "merged_into": Relation("was declared the same as", "knowledge", "knowledge", acyclic=True),
}

_CUSTOM = re.compile(r"[a-z][a-z0-9_-]{0,30}:[a-z][a-z0-9_-]{0,60}")


def is_custom(name: str) -> bool:
    """Return whether this is a project's own kind or relation, such as `shop:warehouse`."""
    return _CUSTOM.fullmatch(name) is not None


def allows(relation: str, source_kind: str, target_kind: str) -> bool:
    from lorepath.core.model.kinds import memory_of  # `--help` needs this module, and must not wait for msgspec.

    rule = RELATIONS.get(relation)
    if rule is None:
        return is_custom(relation)
    ends = ((rule.sources, source_kind), (rule.targets, target_kind))
    return all({"any", kind, memory_of(kind)}.intersection(allowed.split()) for allowed, kind in ends)

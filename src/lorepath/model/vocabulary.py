"""The kinds of node, and the one table of allowed edges. docs/reference/vocabulary.md is made from it."""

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

KINDS = {
    "reasoning": {
        "question": "Something that needs deciding.",
        "hypothesis": "A possible answer that has not been tested.",
        "claim": "A statement held to be true.",
        "assumption": "Something taken for granted, which may stop being true.",
        "evidence": "An excerpt or an observation that supports or contradicts.",
        "decision": "A choice, with its reason and status.",
        "alternative": "An option that was dropped, with the reason.",
        "tradeoff": "A consequence accepted with a decision.",
        "action": "What was done to carry out a decision.",
        "outcome": "What came of it.",
        "obligation": "Something that still has to be done.",
        "summary": "A decision's subgraph within a token limit.",
        "passage": "A section of a decision record.",
    },
    "conversation": {
        "thread": "One conversation.",
        "turn": "What a person or an agent said.",
        "command": "A slash command or shell escape that a person typed.",
        "tool_call": "A tool's name, command and paths.",
        "edit": "Files that a call changed.",
        "validation": "A test run.",
        "observation": "A clip of a result.",
        "plan": "A plan or a to-do list.",
        "approval": "A person accepted the latest plan.",
        "answer": "A person's answer to a multiple-choice question.",
        "interruption": "A person stopped the agent.",
        "rejection": "A person refused a tool call.",
        "user_correction": "A correction that a program reported as such.",
        "transition": "A compaction, rollback, branch, switch or merge.",
        "decided": "A decision was recorded at this point.",
        "assertion": "A fact was asserted on this path.",
        "retraction": "A fact was retracted on this path.",
        "activation": "A package was given to the agent.",
        "deactivation": "A package was withdrawn.",
        "episode": "A stretch of path, compacted.",
        "erased": "The place of an event that was forgotten or has expired.",
    },
    "knowledge": {
        "entity": "Anything with a name.",
        "concept": "An idea or a term.",
        "artifact": "A file or a folder.",
        "module": "A package or a dependency.",
        "capability": "Something that the system can do.",
        "person": "An author or an owner.",
        "role": "A team or a function.",
        "contract": "A promise between parts.",
        "api": "An interface that others call.",
        "policy": "A rule of the organisation.",
        "preference": "A documented preference of the project.",
        "fact": "A statement, or one attribute of an entity.",
        "section": "The text under one heading of a document.",
        "commit": "A commit's message.",
        "link": "A statement that consists of edges alone.",
    },
    "persona": {
        "directive": "A written rule, verbatim.",
        "correction": "A person's words when they corrected an agent.",
        "standing_preference": "A preference that the person stated or approved.",
        "habit": "Something counted in the person's prompts or commits.",
        "inference": "An observation that was imported, proposed or inferred.",
    },
    # Saved packages live in the graph too, outside the four memories that search covers.
    "package": {"package": "A saved context package."},
}

MEMORY_OF = {kind: memory for memory, kinds in KINDS.items() for kind in kinds}
EVENT_KINDS = tuple(kind for kind in KINDS["conversation"] if kind not in ("thread", "episode"))


class Relation(NamedTuple):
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
    "merged_into": Relation("was declared the same as", "knowledge", "knowledge", acyclic=True),
}

_CUSTOM = re.compile(r"[a-z][a-z0-9_-]{0,30}:[a-z][a-z0-9_-]{0,60}")


def is_custom(name: str) -> bool:
    """Whether this is a project's own kind or relation, such as `shop:warehouse`."""
    return _CUSTOM.fullmatch(name) is not None


def memory_of(kind: str) -> str:
    return MEMORY_OF.get(kind, "knowledge")


def allows(relation: str, source_kind: str, target_kind: str) -> bool:
    rule = RELATIONS.get(relation)
    if rule is None:
        return is_custom(relation)
    ends = ((rule.sources, source_kind), (rule.targets, target_kind))
    return all({"any", kind, memory_of(kind)}.intersection(allowed.split()) for allowed, kind in ends)

"""These derivers find decisions in pasted plans, commit messages and design notes."""

import re
from collections.abc import Iterator

from lorepath.core.model.data import CommitData, ReasoningData
from lorepath.core.model.found_decisions import APPROVED_PLAN, COMMIT, NOTE, PASTED_PLAN, Finding, found_nodes
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.noise import noise_of_commit, noise_of_path
from lorepath.hosts.table import project_folders
from lorepath.memories.conversation import plans
from lorepath.memories.reasoning import stated_decisions
from lorepath.store.graph import Graph

# What agents are told to do, and forms to fill in, decide nothing about the project.
_NO_NOTE = re.compile(rf"(?i)(?:^|/)(?:{project_folders()}|\.agents?|skills|prompts)/(?!plans/)|template")
_KEY_WORDS = 6


def from_plans(graph: Graph, project: str) -> Iterator[Node]:
    """Yield a decision for each pasted plan, unless it is one already because it was approved or pasted before."""
    approvals = [
        each.id
        for each in _oldest_first(graph, project, Kind.DECISION)
        if ReasoningData.of(each).made_by == APPROVED_PLAN
    ]
    grounds = graph.linked(approvals, "out", "derived_from").values()
    seen = {_key(each.node.text) for found in grounds for each in found}
    for turn in _oldest_first(graph, project, Kind.TURN, origin="human"):
        plan = plans.pasted_plan(turn.node.text)
        if plan and (turn.step or 0) >= 0 and _key(plan) not in seen:
            seen.add(_key(plan))
            yield from _nodes(project, turn.node, plans.finding_in(plan), PASTED_PLAN, "agent")


def from_commits(graph: Graph, project: str) -> Iterator[Node]:
    """Yield the decisions that commit messages state, once each, since a picked or rebased commit repeats one."""
    seen = set()
    for commit in _oldest_first(graph, project, Kind.COMMIT):
        node, data = commit.node, CommitData.of(commit)
        if "\n" not in node.text or "[bot]" in data.email or noise_of_commit(node.text, merge=data.merge):
            continue
        if (finding := stated_decisions.in_commit(node.text)) and _key(finding.title) not in seen:
            seen.add(_key(finding.title))
            yield from _nodes(project, node, finding, COMMIT, node.origin)


def from_notes(graph: Graph, project: str) -> Iterator[Node]:
    """Yield the decisions in design notes.

    Their origin is not `document`, which only a file can change.
    """
    seen = set()
    for section in _oldest_first(graph, project, Kind.SECTION):
        node = section.node
        findings = list(stated_decisions.in_note((node.title or "").rpartition(" › ")[2], node.text))
        if not findings or noise_of_path(node.path or "") or _NO_NOTE.search(node.path or ""):
            continue
        keys: set[str] = set()
        for finding in (each for each in findings if _key(each.title) not in seen):
            seen.add(_key(finding.title))
            key = " ".join(_key(finding.title).split()[:_KEY_WORDS])
            while key in keys:
                key += "+"
            keys.add(key)
            yield from _nodes(project, node, finding, NOTE, "tool", key)


FINDERS = {PASTED_PLAN: from_plans, COMMIT: from_commits, NOTE: from_notes}


def _oldest_first(graph: Graph, project: str, kind: str, origin: str | None = None) -> list[Stored]:
    """Return a project's nodes of one kind, oldest first, so that the first to say something keeps its decision."""
    found = [each for page in graph.pages_of_kind(kind, origin=origin, scope=project) for each in page]
    return sorted(found, key=lambda each: (each.node.occurred_at or 0, each.id))


def _key(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"\(#\d+\)$", "", text).casefold()))


def _nodes(project: str, ground: Node, finding: Finding, how: str, origin: str, *key: str) -> list[Node]:
    place = {
        name: getattr(ground, name) for name in ("occurred_at", "path", "start_line", "end_line", "ref", "speaker")
    }
    own_id, source = make_id(ground.id, "decision", *key), make_id(project, "found")
    return found_nodes(own_id, finding, how, [ground], origin=origin, source=source, **place)

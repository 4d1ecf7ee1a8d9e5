"""This module finds what depends on a file, a node or a set of changes, however indirectly."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.data import ReasoningData
from lorepath.core.model.ids import could_be_id
from lorepath.core.model.kinds import Kind, kinds_with
from lorepath.core.model.nodes import Node, Stored
from lorepath.memories.reasoning.branch_changes import Changes, changes_since
from lorepath.memories.reasoning.file_decisions import GOVERNING, named_path, present_names, written_in
from lorepath.memories.reasoning.results import Impact
from lorepath.memories.reasoning.stale_and_unresolved import STEPS_KEPT, AffectedNode, as_affected, withdrawn
from lorepath.memories.staleness import fingerprints
from lorepath.memories.staleness.causes import Staleness, label
from lorepath.memories.staleness.citations import Checkout, Citation, lines_of, parse_citation, versions_of
from lorepath.store import edge_pages, identities
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import project_path
from lorepath.workspace.workspace import Workspace

DEFAULT_LIMIT = 200
_REASONING = kinds_with(memory="reasoning")
_NEEDING = ("assumes", "depends_on", "derived_from", "implements")
# Nodes of these kinds pass an impact on, and are shown in its path but not listed as affected.
_UNLISTED = (Kind.REMOVAL, Kind.EVIDENCE, Kind.SUMMARY)


def impact(caller: Caller, graph: Graph, target: str, limit: int) -> Impact:
    if "\0" in target:
        raise InputError(f"{target!r} is neither a path nor an id.")
    if could_be_id(target) and named_path(caller, graph, target) is None:
        start = graph.resolve(target)
        if start.node.kind != Kind.ARTIFACT:
            return _spread(graph, [], [start], limit)
        target = start.node.text
    citation = parse_citation(target)
    path = project_path(citation.path, caller.here.root, caller.cwd)
    written = [AffectedNode(each, f"it is written in {path}") for each in written_in(caller, graph, path)]
    found = _touching(caller, graph, _files_at(caller, graph, path))
    if citation.start_line:
        checkout = Checkout(caller.here.root)
        found = (each for each in found if not _is_cited(each) or _overlaps(checkout, each.stored.node, citation))
    return _spread(graph, chain(written, found), [], limit)


def impact_of_changes(workspace: Workspace, graph: Graph, revision: str, limit: int) -> Impact:
    """Return what the changes since a revision affect.

    Evidence counts only if its own lines changed; a file that a decision affects counts for any change.
    """
    changes, checkout = changes_since(workspace.here.root, revision), Checkout(workspace.here.root)
    if Kind.DECISION not in graph.tallies():
        workspace.blueprints.warn("No decisions are stored, so none is affected. `lorepath check` needs no ingest.")
    files: dict[str, int] = {}
    records = []
    for path in sorted(changes.old_names):
        for file, distance in identities.artifacts(graph, workspace.here.family, path).items():
            files[file] = min(distance, files.get(file, distance))
        records += written_in(workspace, graph, path)
    found = (
        each
        for each in _touching(workspace, graph, files)
        if not _is_cited(each) or _changed(workspace, checkout, changes, each.stored.node)
    )
    answer = _spread(graph, found, records, limit)
    gone = withdrawn(graph, answer)
    answer[:] = [each for each in answer if each.id not in gone]
    return answer


def _is_cited(found: AffectedNode) -> bool:
    return bool(ReasoningData.of(found.stored).fingerprint)


def _overlaps(checkout: Checkout, evidence: Node, asked: Citation) -> bool:
    _, start, end = checkout.find(evidence).where
    return start is None or (start <= (asked.end_line or 0) and (asked.start_line or 0) <= (end or 0))


def _changed(workspace: Workspace, checkout: Checkout, changes: Changes, evidence: Node) -> bool:
    finding, versions = checkout.find(evidence), versions_of(evidence)
    if finding.state == "left out":
        return finding.where.path in changes.old_names
    if finding.state != "intact":
        return True
    if evidence.origin != "document" or len(versions) > 1:
        return False
    # A CI job that starts with an empty store captures a record's evidence after the change.
    try:
        before = changes.text_before(finding.where.path)
    except ReadError:
        workspace.blueprints.warn(
            f"This clone lacks the earlier text of {finding.where.path}, so any change to it counts."
        )
        return True
    return before is not None and fingerprints.locate(versions[0], lines_of(before)) is None


def _files_at(caller: Caller, graph: Graph, path: str) -> dict[str, int]:
    """Return artifact ids with distances: 0 for the file or all in the folder, and more for the folders above."""
    files = identities.artifacts(graph, caller.here.family, path)
    if not (caller.here.root / path).is_file():
        prefix = "" if path == "." else f"{path}/"
        below = (each.id for each in graph.of_kind(Kind.ARTIFACT) if each.node.text.startswith(prefix))
        files |= dict.fromkeys(identities.same_as(graph, below), 0)
    return files


def _touching(caller: Caller, graph: Graph, files: dict[str, int]) -> Iterator[AffectedNode]:
    own = [each for each, distance in files.items() if distance == 0]
    nodes = graph.get(files).values()
    names = {each.id: each.node.title or each.node.text for each in nodes} | present_names(caller, graph, nodes)
    for ids, verb, only in (
        (own, "cites", edge_pages.EdgeFilter(["cites"], _REASONING)),
        (list(files), "affects", edge_pages.EdgeFilter(GOVERNING, _REASONING)),
        (own, "depends on", edge_pages.EdgeFilter(["depends_on", "implements"])),
    ):
        for file, each in edge_pages.neighbours(graph, ids, "in", only):
            yield AffectedNode(each, f"it {verb} {names.get(file, file)}")


def _spread(graph: Graph, first: Iterable[AffectedNode], starts: Sequence[Stored], limit: int) -> Impact:
    """Return the nodes in `first`, and everything that rests on them or on the starting nodes."""
    listed: list[AffectedNode] = []
    truncated = False
    for each in _closure(graph, first, starts):
        if each.stored.node.kind in _UNLISTED:
            continue
        if truncated := len(listed) == limit:
            break
        listed.append(each)
    listed.sort(key=lambda each: (len(each.through), each.stored.recency))
    answer = Impact(as_affected(Staleness(graph), graph, listed))
    answer.truncated = truncated
    return answer


def _closure(graph: Graph, first: Iterable[AffectedNode], starts: Sequence[Stored]) -> Iterator[AffectedNode]:
    """Yield the affected nodes breadth first, walking only as far as the caller reads."""
    known = {each.id: AffectedNode(each, "") for each in starts}
    level, frontier, yielded = first, list(known), set[str]()
    while True:
        for each in level:
            is_new = each.stored.id not in known
            # A starting node is listed only if it was also found in its own right.
            if is_new or (not each.through and each.stored.id not in yielded):
                known[each.stored.id] = each
                yielded.add(each.stored.id)
                frontier.append(each.stored.id)
                yield each
        if not frontier:
            return
        level, frontier = _resting_on(graph, [known[each] for each in frontier]), []


def _resting_on(graph: Graph, grounds: Sequence[AffectedNode]) -> Iterator[AffectedNode]:
    by_id = {each.stored.id: each for each in grounds}
    # An edge may have been stated to any name of a thing.
    sets = identities.same_as(graph, (each for each in by_id if by_id[each].stored.node.memory == "knowledge"))
    by_id = {name: by_id[each] for each in by_id for name in sets.get(each, ())} | by_id
    supported = edge_pages.neighbours(graph, by_id, "out", edge_pages.EdgeFilter(["supports"]))
    needing = edge_pages.neighbours(graph, by_id, "in", edge_pages.EdgeFilter(_NEEDING))
    for ground_id, each in chain(supported, needing):
        ground = by_id[ground_id]
        inherits_cause = ground.stored.node.kind == Kind.EVIDENCE and ground.cause
        cause = ground.cause if inherits_cause else f"it rests on {label(ground.stored)}"
        yield AffectedNode(each, cause, (ground.stored, *ground.through)[:STEPS_KEPT])

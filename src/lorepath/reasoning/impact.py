"""What is stale, what depends on a source, and what has been invalidated or left open."""

from collections.abc import Iterable, Sequence

from lorepath.errors import InputError, ReadError
from lorepath.model.ids import could_be_id
from lorepath.model.items import Item, extend
from lorepath.model.nodes import Stored
from lorepath.reasoning.answers import Affected
from lorepath.reasoning.citations import parse_citation
from lorepath.reasoning.staleness import BELIEFS, Staleness, label
from lorepath.reasoning.why import named_path
from lorepath.store import identities
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.workspace.folders import project_path
from lorepath.workspace.workspace import Workspace

_NO_LONGER_HELD = ("superseded", "rejected", "deprecated")
_Finding = tuple[Stored, str, Sequence[Stored]]


def _affected(staleness: Staleness, graph: Graph, findings: Sequence[_Finding]) -> list[Affected]:
    nodes = {each.id: each for stored, _, through in findings for each in (stored, *through)}
    items = {each.id: each for each in staleness.mark(to_items(graph, list(nodes.values())))}
    return [
        extend(items[stored.id], Affected, cause=cause, through=tuple(items[each.id] for each in through))
        for stored, cause, through in findings
    ]


def stale(workspace: Workspace, graph: Graph) -> list[Affected]:
    """The nearest to their cause come first."""
    staleness = Staleness(workspace, graph)
    causes = staleness.causes(graph.of_kind(*BELIEFS))
    ordered = sorted(causes, key=lambda each: (len(causes[each][0].path), staleness.nodes[each].recency))
    findings = [
        (
            staleness.nodes[each],
            "; ".join(map(staleness.explain, causes[each][:3])),
            [staleness.nodes[step] for step in causes[each][0].path],
        )
        for each in ordered
    ]
    return [each for each in _affected(staleness, graph, findings) if each.status not in _NO_LONGER_HELD]


def impact(workspace: Workspace, graph: Graph, target: str) -> list[Affected]:
    if could_be_id(target) and named_path(workspace, graph, target) is None:
        start = graph.resolve(target)
        if start.node.kind != "artifact":
            return _spread(workspace, graph, [], [start])
        target = start.node.text
    citation = parse_citation(target)
    path = project_path(citation.path, workspace.here.root, workspace.cwd)
    findings = _touching(workspace, graph, path, below=True)
    if citation.start_line:
        staleness = Staleness(workspace, graph)
        now = {each.id: each.source for each in staleness.mark(to_items(graph, [each[0] for each in findings]))}
        findings = [
            each
            for each in findings
            if each[0].node.kind != "evidence"
            or (
                (now[each[0].id].start_line or 0) <= (citation.end_line or 0)
                and citation.start_line <= (now[each[0].id].end_line or 0)
            )
        ]
    return _spread(workspace, graph, findings, [])


def impact_of_changes(workspace: Workspace, graph: Graph, revision: str) -> list[Affected]:
    """Evidence counts only if its own lines changed; a file that a decision affects counts for any change."""
    from lorepath.readers import git

    root = workspace.here.root
    commit = git.commit_of(root, revision)
    if commit is None:
        raise InputError(f"git knows no revision {revision!r} in {root}. Give a branch, a tag or a commit.")
    try:
        paths = {path for change in git.changes_since(root, commit) for path in change} | git.uncommitted(root)
    except ReadError as error:
        raise InputError(f"The changes since {revision} cannot be listed: {error}.") from error
    findings = [each for path in sorted(paths) for each in _touching(workspace, graph, path, below=False)]
    staleness = Staleness(workspace, graph)
    changed = staleness.causes(each[0] for each in findings if each[0].node.kind == "evidence")
    return _spread(
        workspace,
        graph,
        [each for each in findings if each[0].node.kind != "evidence" or each[0].id in changed],
        [],
    )


def _touching(workspace: Workspace, graph: Graph, path: str, *, below: bool) -> list[_Finding]:
    family = workspace.here.family
    files = identities.artifacts(graph, family, path)
    if below and (workspace.here.root / path).is_dir():
        prefix = "" if path == "." else f"{path}/"
        files |= {each.id: 0 for each in graph.of_kind("artifact") if each.node.text.startswith(prefix)}
    names = graph.get(files)
    own = [each for each in files if files[each] == 0]
    findings: list[_Finding] = [
        (each, f"it is written in {path}", ())
        for each in graph.from_sources(identities.source_keys(family, path))
        if each.node.kind == "decision"
    ]
    for ids, relations, verb in (
        (own, ("cites",), "cites"),
        (list(files), ("affects", "governs"), "affects"),
    ):
        for file, pointing in graph.linked(ids, "in", *relations, memory="reasoning").items():
            findings += [
                (each, f"it {verb} {each.node.path if verb == 'cites' else names[file].node.text}", ())
                for each in pointing
            ]
    for file, pointing in graph.linked(own, "in", "depends_on", "implements").items():
        findings += [(each, f"it depends on {names[file].node.text}", ()) for each in pointing]
    return findings


def _spread(workspace: Workspace, graph: Graph, first: Iterable[_Finding], starts: Sequence[Stored]) -> list[Affected]:
    """Everything that rests on what was found first, or on the starting nodes, however far away."""
    found = {each[0].id: each for each in sorted(first, key=lambda each: each[0].recency)}
    chains: dict[str, tuple[Stored, ...]] = {each.id: (each,) for each in (*starts, *(f[0] for f in found.values()))}
    frontier = list(chains)
    while frontier:
        supported = graph.linked(frontier, "out", "supports")
        needing = graph.linked(frontier, "in", "assumes", "depends_on", "derived_from", "implements")
        reached = []
        for ground in frontier:
            for each in (*supported.get(ground, ()), *needing.get(ground, ())):
                if each.id not in chains:
                    chain = chains[ground]
                    chains[each.id] = (each, *chain[:20])
                    direct = chain[0].node.kind == "evidence" and ground in found
                    found[each.id] = (
                        each,
                        found[ground][1] if direct else f"it rests on {label(chain[0])}",
                        chain,
                    )
                    reached.append(each.id)
        frontier = reached
    listed = [each for each in found.values() if each[0].node.kind not in ("evidence", "summary")]
    return _affected(Staleness(workspace, graph), graph, listed)


def invalidated(workspace: Workspace, graph: Graph) -> list[Affected]:
    outcomes = {each.id: each for each in sorted(graph.of_kind("outcome"), key=lambda each: each.recency)}
    targets = graph.linked(outcomes, "out", "invalidates")
    findings = [
        (target, f"it was invalidated by {label(outcome)}", [outcome])
        for outcome in outcomes.values()
        for target in targets.get(outcome.id, ())
    ]
    return _affected(Staleness(workspace, graph), graph, findings)


def unresolved(graph: Graph) -> list[Item]:
    """Open obligations, then questions that nothing answers, the newest first."""
    waiting = [each for each in graph.of_kind("obligation", "question") if each.node.status == "open"]
    ids = [each.id for each in waiting]
    answers = graph.linked(ids, "in", "answers")
    settled = {each for each, found in answers.items() if any(one.node.kind == "decision" for one in found)}
    settled |= graph.linked(ids, "in", "closes").keys()
    waiting = sorted(
        (each for each in waiting if each.id not in settled), key=lambda each: (each.node.kind, each.recency)
    )
    return to_items(graph, waiting)

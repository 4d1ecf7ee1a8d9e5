"""The files in which a task's work goes, and its precedent: the past commit and session that are most like it."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
from msgspec.structs import replace

from lorepath.core.model.data import CommitData
from lorepath.core.model.items import Item, MemoryNamespace, Source
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.provenance import artifact
from lorepath.core.text.excerpts import excerpt, one_line
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.conversation import exchanges, facts, later_words, short_forms
from lorepath.memories.files.relevant_files import relevant_files
from lorepath.memories.items import to_items
from lorepath.recall.passages import Passage
from lorepath.recall.selection import Candidate, Request
from lorepath.search import relevance, tuning
from lorepath.search.ranker import Hit
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

FILES, PRECEDENT = "Where the work goes", "Precedent"
_FILES_NAMED = 5
_ASKED_TOKENS = 45
_READ_CHARS = 4000


def files(workspace: Workspace, request: Request) -> list[Candidate]:
    """Return the likeliest files. They are described as they are now, so a package about the past has none."""
    graph, most, least = request.graph, request.thresholds.files, request.thresholds.file
    if not most or "knowledge" not in request.memories or graph.view.historical:
        return []
    found = relevant_files(workspace, graph, request.text, most, ranking=request.ranking, at_least=least)
    found = [each for each in found if each.confidence >= tuning.FILE_SHARE_OF_BEST * found[0].confidence]
    named = {each.path for each in found}
    candidates = []
    for file in found:
        tests, others = ([path for path in paths if path not in named] for paths in (file.tests, file.changes_with))
        named.update(tests, others)
        lines = [file.reason, *_listed("Tests", tests), *_listed("Usually changes with", others)]
        item = Item(
            id=artifact(workspace.project, file.path).id,
            memory="knowledge",
            kind=Kind.ARTIFACT,
            text="\n".join(lines),
            origin="tool",
            namespace=MemoryNamespace(owner=workspace.owner, project=graph.view.project_names.get(workspace.project)),
            confidence=file.confidence,
            labels=tuple(sorted({label for each in file.because for label in each.labels})),
            occurred_at=max(filter(None, (each.occurred_at for each in file.because)), default=None),
            score=file.score,
            source=Source(path=file.path),
            details={"quotes": [each.id for each in file.because], "files": [file.path, *tests, *others]},
        )
        rank = tuning.FILE_RANK + file.confidence
        candidates.append(Candidate(item, FILES, "is where such work goes", rank, unique=True))
    return candidates


def precedent(request: Request, passages: Sequence[Passage]) -> list[Candidate]:
    """Return the best commit and the best request that led to edits, each with what came of it."""
    graph = request.graph
    if graph.tallies().keys().isdisjoint((Kind.COMMIT, Kind.EDIT)):
        return []
    scored = [(relevance.likeness_to_task(each.hit, request.terms, request.thresholds), each.hit) for each in passages]
    alike = [hit for likeness, hit in sorted(scored, key=lambda pair: -pair[0]) if likeness]
    commits = ((hit, _commit_item(graph, hit.stored)) for hit in alike if hit.stored.node.kind == Kind.COMMIT)
    sessions = ((hit, _exchange_item(graph, hit.stored)) for hit in alike if hit.stored.node.thread)
    found = []
    for kind, name in ((commits, "commit"), (sessions, "session")):
        for hit, item in kind:
            if item:
                found.append(_precedent(request, hit, item, f"is the {name} most like the task"))
                break
    return found


def commits_of_named_code(workspace: Workspace, request: Request, found: Sequence[Candidate]) -> list[Candidate]:
    """Return the messages of the commits that wrote a function which the request names, if they say why."""
    query = request.recipe.query[:_READ_CHARS]
    if "knowledge" not in request.memories or not later_words.PATH.search(query):
        return []
    from lorepath.memories.changes.why_commit import commits_behind_names  # Most requests need no git.

    commits = commits_behind_names(workspace, request.graph, query)
    items = ((each, _commit_item(request.graph, each)) for each in commits if _has_body(each))
    best = islice(((commit, item) for commit, item in items if item), tuning.COMMITS_OF_NAMED_CODE)
    given, candidates = {each.item.id for each in found}, []
    for place, (commit, item) in enumerate(best):
        if item.id not in given:
            hit = Hit(commit, tuning.NAMED_CODE_RANK / (1 + place), {})
            candidates.append(_precedent(request, hit, item, "wrote the code that is named"))
    return candidates


def named_commit(request: Request, found: Sequence[Candidate]) -> list[Candidate]:
    """Return the message of the commit that matches best, of those that a file's reason or a note only names."""
    graph, ranking, items = request.graph, request.ranking, [each.item for each in found]
    files, notes = ([each for each in items if each.kind == kind] for kind in (Kind.ARTIFACT, Kind.NOTE))
    reasons = " ".join(each.text for each in files)
    cited = graph.get(key for each in files for key in each.details["quotes"]).values()
    named = [each for each in cited if (each.node.ref or each.id)[:7] in reasons]
    named += [one for each in graph.linked([each.id for each in notes], "out", "derived_from").values() for one in each]
    if not (ids := {each.id for each in named if each.node.kind == Kind.COMMIT} - {each.id for each in items}):
        return []
    among = np.isin(ranking.corpus.column("id"), [int(each, 16) for each in ids])
    for hit in ranking.top(len(ids), among=among, at_least=tuning.WEAK):
        if _has_body(hit.stored) and (item := _commit_item(graph, hit.stored)):
            return [_precedent(request, hit, item, "gives the reason for the code in question")]
    return []


def _has_body(commit: Stored) -> bool:
    return "\n" in short_forms.commit_message(commit.node.text, tuning.WHOLE_TOKENS, count_tokens)


def _precedent(request: Request, hit: Hit, item: Item, reason: str) -> Candidate:
    request.said.add(hit.text)
    request.best_commit = max(request.best_commit, hit.score * (item.kind == Kind.COMMIT))
    body, item = partial(excerpt, item.text, {}), replace(item, score=hit.score)
    return Candidate(item, PRECEDENT, f"{reason} ({hit.score:.2f})", hit.score, body=body, size=tuning.PRECEDENT_SIZE)


def _commit_item(graph: Graph, commit: Stored) -> Item | None:
    if CommitData.of(commit.node).files > tuning.PRECEDENT_WIDEST_COMMIT:
        return None
    changed = graph.linked([commit.id], "out", "affects").get(commit.id, [])
    undone = graph.linked([commit.id], "in", "invalidates").get(commit.id, [])
    lines = [short_forms.commit_message(commit.node.text, tuning.WHOLE_TOKENS, count_tokens)]
    lines += _listed("Changed", sorted(each.node.text for each in changed))
    lines += [f"Later undone: {one_line(each.node.text)}" for each in undone]
    return _quoting_item(graph, commit, undone, lines)


def _exchange_item(graph: Graph, event: Stored) -> Item | None:
    """Return the request that an event served, with its result, or None if it was abandoned or led to no edit."""
    exchange = exchanges.exchange_of(graph, event)
    if exchange is None or not (edits := facts.edited_paths(exchange.work)):
        return None
    request, result = exchange.request, exchange.result_after(list(edits.values()))
    results = [result] if result else []
    lines = [f"Asked: {short_forms.opening(request.node.text, _ASKED_TOKENS, count_tokens)}"]
    lines += [
        f"Result: {short_forms.report(each.node.text, tuning.SHORT_MESSAGE_TOKENS, count_tokens)}" for each in results
    ]
    return _quoting_item(graph, request, [*results, *edits.values()], [*lines, *_listed("Edited", list(edits))])


def _listed(label: str, paths: Sequence[str]) -> list[str]:
    more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
    return [f"{label}: {', '.join(paths[:_FILES_NAMED])}{more}"] if paths else []


def _quoting_item(graph: Graph, cited: Stored, others: Sequence[Stored], lines: Sequence[str]) -> Item:
    """Return an item that names the nodes it quotes, so that a saved package loses it when one is forgotten."""
    item = to_items(graph, [cited])[0]
    labels = tuple(sorted({*item.labels, *(label for each in others for label in each.node.labels)}))
    quotes = sorted({each.id for each in others})
    return replace(item, text="\n".join(lines), labels=labels, details=item.details | {"quotes": quotes})

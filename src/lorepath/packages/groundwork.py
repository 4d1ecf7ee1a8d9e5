"""What a task starts from: the files in which the work goes, and the past commit and session most like it."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import islice

from msgspec.structs import replace

from lorepath.conversation import condensing, exchanges, facts
from lorepath.files.finding import relevant_files
from lorepath.model.data import CommitData
from lorepath.model.items import Item, MemoryNamespace, Source
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Stored
from lorepath.model.provenance import artifact
from lorepath.packages.answers import Passage
from lorepath.packages.request import Request
from lorepath.packages.selection import Candidate
from lorepath.search.tuning import Bar
from lorepath.store.graph import Graph
from lorepath.store.items import to_items
from lorepath.text.excerpts import excerpt, one_line
from lorepath.text.prompts import telling_terms
from lorepath.text.tokens import count_tokens
from lorepath.workspace.workspace import Workspace

FILES, PRECEDENT = "Where the work goes", "Precedent"
_FILES_NAMED = 5
_TRIED = 4
_SUBJECT_CHARS, _SUBJECT_TERMS, _SUBJECT_SHARE = 200, 3, 0.5
_BESIDE_THE_BEST = 0.4
# A commit of more files, such as a project's first, is like everything.
_WIDEST_COMMIT = 30
# Added to a file's confidence, it gives the file room before all but the clearest matches.
_FILE_RANK = 1.0
_ASKED_TOKENS, _RESULT_TOKENS = 45, 110


def files(workspace: Workspace, request: Request) -> list[Candidate]:
    """The likeliest few. Files are told as they are now, so a package about the past has none."""
    graph, bar = request.graph, request.bar
    if not bar.files or "knowledge" not in request.memories or graph.view.historical:
        return []
    found = relevant_files(workspace, graph, request.text, bar.files, ranking=request.ranking, at_least=bar.file)
    found = [each for each in found if each.confidence >= _BESIDE_THE_BEST * found[0].confidence]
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
        candidates.append(
            Candidate(item, FILES, "is where such work goes", _FILE_RANK + file.confidence, size=1.5, unique=True)
        )
    return candidates


def precedent(request: Request, passages: Sequence[Passage]) -> list[Candidate]:
    """The best commit and the best request that led to edits, each with what came of it."""
    graph, bar = request.graph, request.bar
    # Work is named at the start of its message or its prompt. A match further down is a mention.
    openings = [each for each in passages if each.hit.passage <= 2 and bar.precedent < math.inf]
    scored = [(_likeness(each, request.terms, bar), each.hit) for each in openings]
    alike = [hit for likeness, hit in sorted(scored, key=lambda pair: -pair[0]) if likeness]
    commits = ((hit, _commit(graph, hit.stored)) for hit in alike if hit.stored.node.kind == Kind.COMMIT)
    sessions = ((hit, _exchange(graph, hit.stored)) for hit in alike if hit.stored.node.thread)
    found = []
    for kind, name in ((commits, "commit"), (sessions, "session")):
        for hit, item in islice(kind, _TRIED):
            if item:
                request.said.add(hit.text)
                reason, body = f"is the {name} most like the task ({hit.score:.2f})", partial(excerpt, item.text, {})
                found.append(Candidate(replace(item, score=hit.score), PRECEDENT, reason, hit.score, body=body, size=3))
                break
    return found


def _likeness(passage: Passage, asked: set[str], bar: Bar) -> float:
    """0 unless it has most of the task's words, or the task has most of the words of its first line."""
    own = passage.hit.parts.get("words", 0) + passage.hit.parts.get("meaning", 0)
    if own < bar.precedent / 2:
        return 0
    subject = set(telling_terms(passage.hit.stored.node.text[:_SUBJECT_CHARS].partition("\n")[0]))
    shared = len(subject & asked)
    named = shared >= max(_SUBJECT_TERMS, _SUBJECT_SHARE * len(subject))
    return own * passage.hit.score * (1 + shared / (len(subject) or 1)) if named or own >= bar.precedent else 0


def _commit(graph: Graph, commit: Stored) -> Item | None:
    if CommitData.of(commit.node).files > _WIDEST_COMMIT:
        return None
    changed = graph.linked([commit.id], "out", "affects").get(commit.id, [])
    undone = graph.linked([commit.id], "in", "invalidates").get(commit.id, [])
    lines = [condensing.commit_message(commit.node.text, _RESULT_TOKENS, count_tokens)]
    lines += _listed("Changed", sorted(each.node.text for each in changed))
    lines += [f"Later undone: {one_line(each.node.text)}" for each in undone]
    return _drawing_on(graph, commit, undone, lines)


def _exchange(graph: Graph, event: Stored) -> Item | None:
    """The request that an event served, and what came of it. None if it was abandoned, or led to no edit."""
    exchange = exchanges.around(graph, event)
    if exchange is None or not (edits := facts.edited_paths(exchange.work)):
        return None
    request, result = exchange.request, exchange.result_after(list(edits.values()))
    results = [result] if result else []
    lines = [f"Asked: {condensing.opening(request.node.text, _ASKED_TOKENS, count_tokens)}"]
    lines += [f"Result: {condensing.report(each.node.text, _RESULT_TOKENS, count_tokens)}" for each in results]
    return _drawing_on(graph, request, [*results, *edits.values()], [*lines, *_listed("Edited", list(edits))])


def _listed(label: str, paths: Sequence[str]) -> list[str]:
    more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
    return [f"{label}: {', '.join(paths[:_FILES_NAMED])}{more}"] if paths else []


def _drawing_on(graph: Graph, cited: Stored, others: Sequence[Stored], lines: Sequence[str]) -> Item:
    """The item names the other nodes that it quotes, so that a saved package loses it when one is forgotten."""
    item = to_items(graph, [cited])[0]
    labels = tuple(sorted({*item.labels, *(label for each in others for label in each.node.labels)}))
    quotes = sorted({each.id for each in others})
    return replace(item, text="\n".join(lines), labels=labels, details=item.details | {"quotes": quotes})

"""This module answers `why` for a commit, a file or some lines: the changes behind it first, then the decisions."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from lorepath.core.arguments import at_least_one
from lorepath.core.errors import InputError, NotFoundError, ReadError
from lorepath.core.model import status_labels
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.data import Marks, ReasoningData
from lorepath.core.model.found_decisions import is_offered
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.noise import noise_of_commit
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.changes import blame
from lorepath.memories.changes.commit_story import thread_story
from lorepath.memories.changes.commit_threads import Linker
from lorepath.memories.changes.named_code import NamedCode, identifiers, names_a_file, words_in
from lorepath.memories.conversation import short_forms
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.files.commits import by_id_or_hash
from lorepath.memories.items import to_items
from lorepath.memories.knowledge.repository import commit_id
from lorepath.memories.reasoning import why as reasoning
from lorepath.memories.reasoning.results import Change, ChangeThread, Why
from lorepath.memories.staleness.citations import Citation, parse_citation
from lorepath.memories.staleness.later_changes import LaterChanges
from lorepath.readers import checkout_files, git
from lorepath.search.tuning import WHOLE_TOKENS
from lorepath.store import file_history, identities
from lorepath.store.decision_queries import extracted_decisions
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

_CHANGES, _THREADS = 3, 3
_EXAMINED, _LATEST, _SPANS = 12, 50, 50
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_REVISION = re.compile(r"HEAD(?:[~^]\d*)*")


def why(caller: Caller, graph: Graph, query: str, limit: int | None, terms: Sequence[str] = ()) -> Why:
    query, most = query.strip(), _CHANGES if limit is None else at_least_one("k", limit)
    path = reasoning.named_path(caller, graph, query)
    if path is None and (commit := _named_commit(caller, graph, query)):
        changes = _changes(caller, graph, [(commit, None)], None)
        answer = replace(reasoning.why(caller, graph, commit.id, limit), changes=changes)
        return _with_found_decisions(caller, graph, answer, None, most)
    answer = reasoning.why(caller, graph, query, limit, terms)
    if path is None:
        return answer
    cited = parse_citation(query)._replace(path=path)
    commits, notes = _commits_behind(caller, graph, cited)
    # Of a whole file's history, a commit that says why is worth more than a larger one that does not.
    examined = _changes(caller, graph, commits[: most if cited.start_line else max(most, _EXAMINED)], path)
    changes = tuple(sorted(examined, key=lambda each: not (cited.start_line or each.is_explained))[:most])
    told = {each.id for each in changes}
    leads = tuple(each for each in answer.leads if each.id not in told)
    answer = replace(answer, changes=changes, more_changes=len(commits[most:]), leads=leads, notes=tuple(notes))
    return _with_found_decisions(caller, graph, answer, None if cited.start_line else path, most)


def _with_found_decisions(caller: Caller, graph: Graph, answer: Why, path: str | None, most: int) -> Why:
    """Add, after the records, the decisions found in the changes' commits and exchanges or that name the file."""
    grounds = [
        key for each in answer.changes for key in (each.id, *(key for own in each.threads for key in own.grounds))
    ]
    derived = graph.linked(grounds, "in", "derived_from")
    found = [each for key in grounds for each in derived.get(key, ()) if each.node.kind == Kind.DECISION]
    if path:
        naming = (each for each in extracted_decisions(graph, caller.here.family) if _names_path(each, path))
        found += sorted(naming, key=lambda each: each.recency)
    sure = [each for each in answer.decisions if not (Marks.of(each).word_match or ReasoningData.of(each).found)]
    fresh = {each.id: each for each in found if is_offered(each.node) and each.id not in {own.id for own in sure}}
    decisions = [*sure, *reasoning.explain(caller, graph, list(fresh.values())[:most])]
    matched = [each for each in answer.decisions if Marks.of(each).word_match and each.id not in fresh]
    is_explained = decisions or any(each.is_explained for each in answer.changes)
    return replace(
        answer,
        decisions=(*decisions, *(each for each in matched if not (is_explained and ReasoningData.of(each).found))),
    )


def _names_path(decision: Stored, path: str) -> bool:
    return any(each == path or ("/" in each and path.endswith(f"/{each}")) for each in ReasoningData.of(decision).paths)


def _named_commit(caller: Caller, graph: Graph, query: str) -> Stored | None:
    given = (_REVISION.fullmatch(query) and git.commit_of(caller.here.root, query)) or query
    if not _HASH.fullmatch(given):
        return None
    if found := _stored_commits(caller, graph, [given.lower()]):
        return found[given.lower()]
    try:
        named = by_id_or_hash(graph, given)
    except NotFoundError:
        if not graph.view.historical and git.commit_of(caller.here.root, given):
            raise NotFoundError(
                f"The commit {given[:12]} is not in memory. If it is new, run `lorepath ingest`."
            ) from None
        return None
    return named if named.node.kind == Kind.COMMIT else None


def _stored_commits(caller: Caller, graph: Graph, hashes: Sequence[str]) -> dict[str, Stored]:
    found = graph.get(commit_id(project, each) for project in caller.here.family for each in hashes)
    return {each.node.ref or "": each for each in found.values()}


def _commits_behind(caller: Caller, graph: Graph, cited: Citation) -> tuple[list[tuple[Stored, int | None]], list[str]]:
    """Return the commits behind cited lines with their line counts, largest first, and notes on untraced lines."""
    path, start, end = cited
    root, notes = caller.here.root, []
    if start is not None and not 0 < start <= (end or start):
        raise InputError(f"{cited} is no range of lines. Give PATH:FIRST-LAST, counting from 1.")
    if checkout_files.is_file(root, path) and not graph.view.historical:
        try:
            counts = blame.blame(root, path, [(start, end or start)] if start else [])
        except ReadError as error:
            if "has only" in str(error):
                raise InputError(f"{path} has no line {start}. Give lines that it has.") from None
        else:
            if fresh := counts.pop(blame.UNCOMMITTED, 0):
                notes.append(f"Not committed yet: {_lines(fresh)}.")
            stored = _stored_commits(caller, graph, list(counts))
            if unknown := sum(count for commit, count in counts.items() if commit not in stored):
                notes.append(
                    f"From commits that are not in memory: {_lines(unknown)}. `lorepath ingest` reads new ones."
                )
            ranked = sorted(stored, key=lambda each: (-counts[each], stored[each].recency))
            deletions = [] if start else _deletions(caller, graph, path)
            return [*((stored[each], counts[each]) for each in ranked), *((each, None) for each in deletions)], notes
    # A folder, a file that is gone, or a clone without old contents.
    files = identities.artifacts(graph, caller.here.family, path, parents=False)
    latest = file_history.commits_changing(graph, files, _LATEST)
    if checkout_files.is_folder(root, path):
        latest = list(_stored_commits(caller, graph, git.latest_changing(root, path, _LATEST)).values())
    if start and latest:
        notes.append("The lines could not be traced, so these are the latest changes to the whole file.")
    telling = [each for each in latest if not noise_of_commit(each.node.text)] or latest
    return [(each, None) for each in sorted(telling, key=lambda each: each.recency)], notes


def _deletions(caller: Caller, graph: Graph, path: str) -> list[Stored]:
    """Return the file's last commits while they only took lines away. No line leads to them, and none undid them."""
    files, later = identities.artifacts(graph, caller.here.family, path, parents=False), LaterChanges(graph)
    latest = sorted(file_history.commits_changing(graph, files, _LATEST), key=lambda each: each.recency)
    return list(takewhile(later.only_deletes, latest))


def commits_behind_names(workspace: Workspace, graph: Graph, text: str) -> list[Stored]:
    """Return the commits that wrote the functions which a text names beside their file, with the most lines first."""
    if graph.view.historical or not names_a_file(text):
        return []
    code, counts = NamedCode(workspace.here.root, Checkout(workspace, graph)), Counter[str]()
    for path in code.files_named(text, ()):
        # A plain word names a function only if nothing is written as code.
        if spans := code.spans(path, identifiers(text)) or code.spans(path, words_in(text)):
            with suppress(ReadError):
                counts += blame.blame(workspace.here.root, path, spans[:_SPANS])
    stored = _stored_commits(workspace, graph, [each for each in counts if each != blame.UNCOMMITTED])
    return [stored[each] for each in sorted(stored, key=lambda each: (-counts[each], stored[each].recency))]


def _lines(count: int) -> str:
    return f"{count} line{'s' * (count != 1)}"


def _changes(
    caller: Caller, graph: Graph, commits: Sequence[tuple[Stored, int | None]], path: str | None
) -> tuple[Change, ...]:
    ids = [commit.id for commit, _ in commits]
    changed, undone = graph.linked(ids, "out", "affects"), graph.linked(ids, "in", "invalidates")
    linker = Linker(graph, git.user_email(caller.here.root) if commits else None)
    changes = []
    for (commit, lines), item in zip(commits, to_items(graph, [each for each, _ in commits]), strict=True):
        node, files = commit.node, changed.get(commit.id, [])
        told = filter(None, (thread_story(graph, maker, path) for maker in linker.makers(commit, files)[:_THREADS]))
        by_id: dict[str, ChangeThread] = {}
        threads = [each for each in told if by_id.setdefault(each.id, each) is each]
        body = short_forms.commit_message(node.text, WHOLE_TOKENS, count_tokens).partition("\n")[2]
        changes.append(
            Change(
                id=commit.id,
                commit=node.ref or "",
                subject=node.text.partition("\n")[0],
                reason=body.strip() or next((each.result for each in threads if each.result), None),
                files=tuple(sorted(each.node.text for each in files)),
                threads=tuple(threads),
                author=node.speaker,
                occurred_at=None if node.occurred_at is None else to_datetime(node.occurred_at),
                lines=lines,
                undone_by=tuple(
                    f"{(each.node.ref or each.id)[:7]} {one_line(each.node.text)}" for each in undone.get(commit.id, ())
                ),
                changed_since=next(map(status_labels.told, Marks.of(item).later_changes), None),
            )
        )
    return tuple(changes)

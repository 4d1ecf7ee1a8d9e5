"""`forget`: erase something and all that was derived from it, so that it cannot come back."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lorepath.admin import forget_indexed_files, forget_targets
from lorepath.admin.document_names import DocumentNames
from lorepath.admin.forget_titles import Titles, titles_repeating
from lorepath.admin.removal import ask_for_scrub, remove, scrub_if_due
from lorepath.admin.sync import forgotten_projects
from lorepath.admin.sync.state import choice_of, progress_of
from lorepath.core.errors import InputError
from lorepath.core.model.data import CallData, Data, PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import QUOTES_A_TURN, RESULT, Kind, has_trait, kinds_with, memory_of
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.model.provenance import source_key
from lorepath.core.model.scopes import project_of
from lorepath.core.text.excerpts import list_on_one_line
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.items import to_items
from lorepath.store import erasure, forgotten_titles, tombstones
from lorepath.store.database import REACH_OF_ERASURE, WHO_CAN_READ, Transaction
from lorepath.store.graph import Graph
from lorepath.store.rows import Row, load, rows_where
from lorepath.store.schema import meta_under
from lorepath.store.store import Store, migration_backups
from lorepath.store.threads import events
from lorepath.store.writer import Writer
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

# A summary clips what it quotes, so a text is recognised in one by its first characters.
_OPENING_CHARS = 16
# Likewise a result clips its call's command.
_COMMAND_CHARS = 60
_SYNCED = "What was synced stays in the sync folder and on your other machines until they and this one have synced."


def surviving_replies(tx: Transaction, going: set[str], asked: set[str]) -> list[Stored]:
    """Return the nodes of `going` that owe only their context to what was `asked` for, each without that context."""
    rows = rows_where(tx, "id", going)
    own_words = erasure.with_derived(tx, (row.id for row in rows if row.id in asked and _is_a_persons(row)))
    latest = {row.id: row for row in rows if has_trait(row.kind, QUOTES_A_TURN)}
    replies = load(tx, [row for row in latest.values() if row.id not in asked and row.id not in own_words])
    gone = going - {each.id for each in replies}
    return [replace(each, node=_without_context(each.node, gone)) for each in replies]


def _is_a_persons(row: Row) -> bool:
    return row.origin == "human" or memory_of(row.kind) == "persona"


def _without_context(node: Node, gone: set[str]) -> Node:
    links = tuple(link for link in node.links if link.target not in gone)
    return replace(node, links=links, data=node.data | ({"corrected": ""} if PersonaData.of(node).corrected else {}))


class ForgetReport(Struct, frozen=True, kw_only=True):
    """What `forget` erased or, in a dry run, would erase."""

    erased: int
    backups: tuple[str, ...]
    """The user's backups and exports that were made while the text was here, and still exist."""
    notices: tuple[str, ...] = ()
    """On a shared database, who could read the text and what erasure does not reach, as for a synced store."""
    dry_run: bool = False
    kinds: dict[str, int] = {}
    """The number of items of each kind."""
    items: tuple[Item, ...] = ()
    """In a dry run, the items to be erased that the caller may read now."""
    lost_context: tuple[str, ...] = ()
    """The ids of the corrections and preferences that stay, without the forgotten text that they replied to."""
    files: int = 0
    """How many files leave the index of `files`."""
    other_files: tuple[str, ...] = ()
    """The files that were not named and lose text too: other names of a document, and files with the same text."""
    still_in: tuple[str, ...] = ()
    """The documents that stay, and have or had some of the same sentences."""
    titles: int = 0
    """How many threads stay without their title, which repeated the text."""
    deleted_backups: tuple[str, ...] = ()
    """The backups that Lorepath made unasked, before an upgrade. They are deleted."""


class Request(NamedTuple):
    """What the user asked to forget."""

    ids: Sequence[str]
    sources: Sequence[str]
    threads: Sequence[str]
    projects: Sequence[str]
    all_projects: bool
    until: int | None = None
    """The time at which another machine forgot the projects. What was stored after it stays."""


class _Plan(NamedTuple):
    """What `forget` would erase, bar and rewrite."""

    rows: list[Row]
    marks: set[str]
    rewritten: list[Stored]
    """What stays, as it will read without its forgotten context."""
    indexed: list[forget_indexed_files.IndexedFile]
    titles: Titles
    other_files: set[str]
    still_in: set[str]
    projects: set[str]
    """The keys of the projects that go whole."""


def forget(workspace: Workspace, request: Request, *, dry_run: bool) -> ForgetReport:
    if not (request.ids or request.sources or request.threads or request.projects):
        raise InputError("Say what to forget: an id, or --source, --thread or --whole-project.")
    if dry_run:
        with workspace.read(all_projects=request.all_projects, governed=False) as graph:
            plan = _plan(workspace, graph, request)
            with workspace.read(all_projects=True) as governed:
                visible = governed.get(row.id for row in plan.rows).values()
                items = to_items(governed, sorted(visible, key=lambda each: each.seq))
            return replace(_report(workspace.store, plan), dry_run=True, items=tuple(items))
    scrub_if_due(workspace.store)  # This may repeat a request that was cut short, and find nothing left to erase.
    is_synced = bool(choice_of(workspace).folder)
    # Not `workspace.write`: no limit may stand in the way of forgetting.
    with workspace.store.writing() as log, workspace.read(all_projects=request.all_projects, governed=False) as graph:
        plan = _plan(workspace, graph, request)
        writer = Writer(log, workspace.owner, workspace.channel, workspace.now())
        report = _report(workspace.store, plan)
        forgotten_titles.erase(log, plan.titles.threads)
        rewritten = [*plan.rewritten, *plan.titles.episodes]
        remove(writer, {row.id for row in plan.rows}, "it has been forgotten", plan.marks, rewritten)
        forget_indexed_files.erase(log, plan.indexed)
        if is_synced and request.until is None:
            forgotten_projects.note(log, plan.projects, forgotten_projects.Forgotten(writer.now, log.seq))
        ask_for_scrub(log)
    scrub_if_due(workspace.store)
    return report


def _plan(caller: Caller, graph: Graph, request: Request) -> _Plan:
    names = cache(lambda: DocumentNames(graph, caller.here.root))
    named = [row for each in request.ids for row in forget_targets.of_id(graph, each, names)]
    in_sources = [row for each in request.sources for row in forget_targets.of_source(caller, graph, each)]
    files = {row.source for row in in_sources if row.source}
    prefixes = tuple(each.strip().lower() for each in request.ids)
    own_files = files | {row.source for row in named if row.id.startswith(prefixes)}
    if any(row.origin == "document" for row in in_sources):
        in_sources += names().rows_of_other_names(files)
    thread_ids = [thread_lookup.find(caller, graph, each).id for each in request.threads]
    thread_ids += [row.id for row in (*named, *in_sources) if row.kind == Kind.THREAD]
    rows = [*named, *in_sources, *forget_targets.of_threads(graph, thread_ids)]
    rows += (twins := forget_targets.copies_in_other_projects(graph, rows))
    others = [row for row in rows if row.origin == "document" and row.source and row.source not in own_files]
    other_files = {each.node.path or "" for each in erasure.loaded(graph, others)}
    whole = [row for each in request.projects for row in forget_targets.of_project(graph, each)]
    if request.until is not None:
        whole = forget_targets.stored_by(graph, whole, request.until)
    rows += (*whole, *forget_targets.retired_copies(graph, whole))

    going, replies = consequences(graph, {row.id for row in rows}, [*named, *twins])
    rows = rows_where(graph, "id", going)
    indexed = [file for each in request.sources for file in forget_indexed_files.of_source(caller, graph, each)]
    renamed = [file for each in request.sources for file in forget_indexed_files.renamed_from(caller, graph, each)]
    other_files |= {each.path for each in renamed} - {each.path for each in indexed}
    files |= {source_key(each.project, each.path) for each in (*indexed, *renamed)}
    indexed += renamed + [file for each in request.projects for file in forget_indexed_files.of_project(graph, each)]
    titles = titles_repeating(graph, rows)
    marks, wordings = marks_of(graph, rows, {row.id for row in named}, is_wholesale=bool(request.projects))
    # Forgetting one file must not bar the words that another shares with it.
    holding = partial(erasure.documents_holding, graph, {row.scope for row in rows if row.origin == "document"})
    shared, once_shared = holding(wordings, going), holding(wordings, going, retired=True)
    marks |= wordings - shared.keys()
    marks |= {
        *files,
        *map(tombstones.reopened_key, files),
        *forget_indexed_files.marks_of(caller, indexed),
        *titles.marks,
    }
    still_in = set[str]().union(*shared.values(), *once_shared.values())
    projects = {project for row in whole if (project := project_of(row.scope))}
    return _Plan(rows, marks, replies, indexed, titles, other_files, still_in, projects)


def consequences(graph: Graph, asked: set[str], named: Sequence[Row]) -> tuple[set[str], list[Stored]]:
    """Return the ids that go with those `asked` for, and the replies that stay. A `named` call takes its results."""
    calls = [row for row in named if row.kind == Kind.TOOL_CALL and row.thread not in asked]
    going = erasure.with_derived(graph, (*asked, *_results_of(graph, calls)))
    replies = surviving_replies(graph, going, asked)
    going -= {each.id for each in replies}
    return going | erasure.with_derived(graph, _summaries_quoting(graph, going)), replies


def _report(store: Store, plan: _Plan) -> ForgetReport:
    kinds = Counter({row.id: row.kind for row in plan.rows if row.kind != Kind.ERASED}.values())
    own_backups = tuple(map(str, migration_backups(store)))
    return ForgetReport(
        erased=kinds.total(),
        kinds=dict(kinds.most_common()),
        files=len({(each.project, each.path) for each in plan.indexed}),
        lost_context=tuple(each.id for each in plan.rewritten if not each.retired),
        other_files=tuple(sorted(plan.other_files)),
        titles=len({each.id for each in plan.titles.threads if not each.retired}),
        backups=tuple(each for each in store.ask(_copies_holding, plan.rows) if each not in own_backups),
        deleted_backups=own_backups,
        still_in=tuple(sorted(plan.still_in)),
        notices=(WHO_CAN_READ, REACH_OF_ERASURE) if store.shared else (_SYNCED,) * bool(store.ask(progress_of).key_id),
    )


def _results_of(graph: Graph, calls: Sequence[Row]) -> Iterator[str]:
    """Yield the ids of the calls' results. No edge joins them: a result bears its call's `call_id`, if there is one."""
    ids = {row.id for row in calls}
    for thread in {row.thread for row in calls if row.thread}:
        nodes = [each.node for each in events(graph, thread, (Kind.TOOL_CALL, *kinds_with(RESULT)))]
        for place in (place for place, node in enumerate(nodes) if node.id in ids):
            yield from _results_among(nodes[place], nodes[place + 1 :])


def _results_among(call: Node, later: Sequence[Node]) -> Iterator[str]:
    """Yield the ids of one call's results.

    Without a `call_id`, the result is the next event to repeat the call before it is made again.
    """
    asked, command, is_open = CallData.of(call), _command_in(call.text), True
    for node in later:
        data = CallData.of(node)
        if asked.call_id and data.call_id == asked.call_id:
            if node.kind == Kind.TOOL_CALL:  # Some hosts number their calls afresh in each turn.
                return
            is_open = False
            yield node.id
        elif node.kind == Kind.TOOL_CALL:
            is_open = is_open and node.text != call.text
        elif is_open and not (asked.call_id and data.call_id):
            edited = node.kind == Kind.EDIT and asked.paths == data.paths != ()
            if edited or data.call == call.text or (command and _command_in(node.text) == command):
                is_open = False
                yield node.id


def _command_in(text: str) -> str:
    """Return how the command starts in `Bash: pytest`, `Tests passed: pytest` or `Bash failed: pytest`."""
    return text.partition(": ")[2].partition("\n")[0][:_COMMAND_CHARS]


def _summaries_quoting(tx: Transaction, ids: set[str]) -> set[str]:
    """Return the summaries that quote these nodes. A summary also quotes its decision's parts and neighbours."""
    rows = rows_where(tx, "id", ids)
    near = erasure.neighbours(tx, ids) | {row.whole for row in rows if row.whole}
    near |= erasure.neighbours(tx, near - ids)
    derived = rows_where(tx, "id", erasure.nodes_stating(tx, near - ids, "derived_from") - ids)
    summaries = load(tx, [row for row in derived if row.kind == Kind.SUMMARY])
    openings = {opening for each in erasure.loaded(tx, rows if summaries else []) for opening in _openings(each.node)}
    return {each.id for each in summaries if any(opening in each.node.text for opening in openings)}


def _openings(node: Node) -> list[str]:
    texts = (node.text, node.title, Data.of(node).reason)
    forms = {form for text in filter(None, texts) for form in (text, list_on_one_line(text))}
    return [" ".join(form.split())[:_OPENING_CHARS] for form in forms if form.strip()]


def marks_of(tx: Transaction, rows: Sequence[Row], named: set[str], *, is_wholesale: bool) -> tuple[set[str], set[str]]:
    """Return the keys of these items and of their texts. What is made anew is barred only as it now reads.

    Items that go wholesale, as a project's do, take neither similar sentences nor other projects' messages with them.
    """
    marks: set[str] = set()
    wordings: set[str] = set()
    from_documents = erasure.with_derived(tx, (row.id for row in rows if row.origin == "document")) - named
    for each in erasure.loaded(tx, rows):
        node = each.node
        if node.implied or node.kind == Kind.PACKAGE:
            continue
        if tombstones.is_remade(node) and node.id not in named:
            # Without its latest grounds a lesson or a note reads as it did before. Their marks keep out the rest.
            is_derived = node.kind == Kind.LESSON or (node.kind == Kind.NOTE and NoteData.of(node).is_derived)
            is_earlier = is_derived and each.retired
            marks |= set() if is_earlier else {tombstones.revision_key(node)}
            continue
        marks.add(node.id)
        if node.origin == "document":
            wordings |= tombstones.text_keys(node, each.scope, near=not is_wholesale)
        elif node.id in from_documents and not node.source:
            marks |= {tombstones.reopened_key(node.id), tombstones.revision_key(node)}
        else:
            wordings |= tombstones.wording_marks(node, each.scope, spares_others=is_wholesale)
    return marks, wordings


def _copies_holding(tx: Transaction, rows: Sequence[Row]) -> tuple[str, ...]:
    if not rows:
        return ()
    first = min(row.seq for row in rows)
    return tuple(name for name, seq in meta_under(tx, "backup:").items() if int(seq) >= first and os.path.exists(name))

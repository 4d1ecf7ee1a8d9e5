"""The ways into the pipeline: `ingest` for a person's request, and `catch_up` for a hook."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from lorepath.core.model.reports import IngestError, IngestReport, Progress
from lorepath.ingest.dispatch import Dispatcher
from lorepath.ingest.history import read_agent_history
from lorepath.ingest.host_memories import HostMemories
from lorepath.ingest.misplaced_sessions import move_misplaced_sessions
from lorepath.ingest.project_router import Router
from lorepath.ingest.project_splits import move_threads, split_projects
from lorepath.ingest.run import Behind, Run
from lorepath.ingest.sources import Sources
from lorepath.ingest.summary import summarize_project
from lorepath.ingest.transcripts import read_outdated
from lorepath.store.database import REACH_OF_ERASURE, WHO_CAN_READ
from lorepath.store.index_upgrade import reindex_if_due
from lorepath.store.schema import drop_meta
from lorepath.workspace import ignored_paths
from lorepath.workspace.backlog import Backlog
from lorepath.workspace.caller import Caller
from lorepath.workspace.expiry import outgrown_notes
from lorepath.workspace.workspace import Workspace

Paths = Sequence[str | os.PathLike[str]]


def ingest(
    workspace: Workspace,
    paths: Paths = (),
    *,
    history: bool = False,
    all_projects: bool = False,
    strict: bool = False,
    reread: bool = False,
    remember: bool = True,
    folder: bool = True,
    exclude: Sequence[str] = (),
    progress: Progress | None = None,
) -> IngestReport:
    """Read the paths; with none, the project and every source given before.

    Without `remember`, neither the paths nor `history` become sources of later runs. Without `folder`, the project
    and its earlier sources are left alone. Raises `IngestError`, after storing the rest, if nothing could be read or
    `strict` met a skip.
    """
    patterns = list(map(ignored_paths.checked, exclude))
    reindex_if_due(workspace.store, progress)
    workspace.identify_afresh()
    splits = split_projects(workspace, everywhere=True)
    shortest = workspace.blueprints.layers.with_consent  # What `gc --yes` erased must not come back.
    with workspace.store.reading() as tx:  # Under a longer retention, the sources hold more than is stored.
        lengthened = [name for key in workspace.here.family for name in outgrown_notes(tx, key, shortest)]
    run = Run(workspace, strict=strict, reread=reread or bool(lengthened), progress=progress)
    run.report.notices += splits
    move_threads(run)
    sources = Sources(run)
    sources.exclude(patterns)
    move_misplaced_sessions(run, everything=all_projects or sources.has_all_history)
    dispatcher = Dispatcher(run, sources)
    if paths:
        dispatcher.read_named(_absolute(workspace, paths), remember=remember)
    elif folder:
        dispatcher.read_project()
        dispatcher.read_remembered()
    if history:
        if workspace.store.shared:
            run.report.notices += [WHO_CAN_READ, REACH_OF_ERASURE]
        if remember:
            sources.add_history(everything=all_projects)
        read_agent_history(run, dispatcher.documents, everything=all_projects, asked=True)
        Backlog(workspace.store.location).drop_illegible()
    elif sources.has_history and not paths:
        everything = all_projects or sources.has_all_history
        read_agent_history(run, dispatcher.documents, everything=everything, asked=False, sent=sources.history_was_sent)
    elif all_projects:
        run.report.notices.append("--all-projects has no effect without --history.")
    dispatcher.documents.judge_shared_notes()
    dispatcher.retire_missing()
    dispatcher.index_source_files()
    if not paths:
        read_outdated(run)
    for name in () if paths else lengthened:
        with run.batch() as writer:
            drop_meta(writer, name)
    report = run.finish()
    report.holdings = summarize_project(run)
    return _checked(report, strict)


def catch_up(workspace: Workspace, transcripts: Paths = (), *, documents: bool = True) -> IngestReport:
    """Read what is new in these transcripts and, with `documents`, in the checkout and the hosts' memories.

    Nothing is remembered as a source, a transcript that is not there yet is passed over, and skips are
    only reported.
    """
    return read_until(workspace, transcripts, documents=documents, deadline=math.inf)[0]


def read_until(
    workspace: Workspace, transcripts: Paths, *, documents: bool, deadline: float
) -> tuple[IngestReport, Behind]:
    """Do `catch_up` until a deadline of the monotonic clock. However late, each kind of source takes one step."""
    workspace.identify_afresh()
    split_projects(workspace, everywhere=False)
    run = Run(workspace, on_hook=True, deadline=deadline)
    move_threads(run)
    sources = Sources(run)
    dispatcher = Dispatcher(run, sources)
    dispatcher.read_named([path for path in _absolute(workspace, transcripts) if os.path.exists(path)], remember=False)
    if documents:
        dispatcher.read_project()
    if documents and sources.has_history:
        everything, sent = sources.has_all_history, sources.history_was_sent
        HostMemories(run, Router(run, discovered=True, everything=everything, asked=False, sent=sent)).read()
    dispatcher.retire_missing()
    return run.finish(), run.behind


def _absolute(caller: Caller, paths: Paths) -> list[Path]:
    return [caller.cwd / os.path.expanduser(each) for each in paths]


def _checked(report: IngestReport, strict: bool) -> IngestReport:
    if report.skipped and not (report.files_read or report.files_unchanged or report.removed):
        raise IngestError(f"Nothing could be read. {report.skipped[0]}.", report)
    if report.skipped and strict:
        raise IngestError(f"{len(report.skipped)} skipped under --strict, the first being {report.skipped[0]}.", report)
    return report

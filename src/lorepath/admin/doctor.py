"""`doctor`: find damage and drift from the log, and mend what can be mended."""

import os

from msgspec import Struct

from lorepath.admin.install_checks import InstalledHost, installed_hosts
from lorepath.admin.redact import redact_store, unredacted
from lorepath.admin.removal import scrub_if_due
from lorepath.admin.sync.state import choice_of
from lorepath.core.errors import LorepathError
from lorepath.core.model.clock import DAY, to_datetime
from lorepath.store import audit, log
from lorepath.store.index_upgrade import reindex_if_due
from lorepath.workspace import distill_state, journal
from lorepath.workspace.backlog import Backlog
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects.folders import folder_at
from lorepath.workspace.workspace import Workspace

_FAILURES_SHOWN = 5
_FAILURES_MATTER_FOR = 7 * DAY


class DoctorReport(Struct, frozen=True, kw_only=True):
    """What `doctor` found wrong, and what it mended."""

    ok: bool
    problems: tuple[str, ...]
    repaired: tuple[str, ...] = ()
    store_exists: bool = True
    hosts: tuple[InstalledHost, ...] = ()


def doctor(workspace: Workspace, *, rebuild: bool, redact: bool, clear_hook_log: bool) -> DoctorReport:
    repaired, problems = [], []
    store, exists = workspace.store, True
    if clear_hook_log:
        journal.clear_failures()
        repaired.append("Cleared the log of hook failures.")
    try:
        exists = store.exists()
        if (rebuild or redact) and exists:
            repaired += _repair(workspace, redact)
        if reindex_if_due(store):
            repaired.append("Brought the index up to this version.")
        with store.reading() as tx:
            problems += audit.damage(tx)
            secrets = 0 if problems else unredacted(tx)
        if not problems and scrub_if_due(store):
            repaired.append("Cleared erased text off the disk.")
        if secrets:
            problems.append(
                f"Newer rules find secrets in {secrets:,} of the stored items. Run `lorepath doctor --redact`."
            )
        problems += workspace.blueprints.layers.refused
        problems += _refused_by_git(workspace)
        problems += choice_of(workspace).problems
    except LorepathError as error:
        problems.append(str(error))
    problems += _unread_sessions(Backlog(store.location))
    problems += distill_state.status(workspace.now()).problems
    hosts = tuple(installed_hosts(workspace.folder.root))
    problems += [*_hook_failures(workspace.now()), *(each for host in hosts for each in host.problems)]
    return DoctorReport(
        ok=not problems, problems=tuple(problems), repaired=tuple(repaired), store_exists=exists, hosts=hosts
    )


def _refused_by_git(caller: Caller) -> list[str]:
    from lorepath.readers import git

    folder = folder_at(caller.here.root)
    refusal = git.refusal(folder.root) if folder.is_repository else None
    return [f"No commits can be read from {folder.root}: {refusal}."] if refusal else []


def _unread_sessions(backlog: Backlog) -> list[str]:
    """Return what the backlog shows, which on a full disk is the only trace of a hook that failed."""
    waiting = {path for each in backlog.entries(due_only=False) if (path := each.reading.transcript)}
    problems = [
        f"The session in {path} has not been read to its end. If the disk is full, make room. Run `lorepath ingest`."
        for path in sorted(filter(os.path.isfile, waiting))[:_FAILURES_SHOWN]
    ]
    if backlog.illegible():
        problems.append(
            "A hook could not note which session it left unread, as on a full disk. "
            "Run `lorepath ingest --history` in the projects that you worked in."
        )
    return problems


def _hook_failures(now: int) -> list[str]:
    recent = [each for each in journal.failures() if each["time"] > now - _FAILURES_MATTER_FOR]
    return [
        f"The {each.get('event')} hook failed at {to_datetime(each['time']):%Y-%m-%d %H:%M} UTC: {each.get('cause')}"
        for each in recent[-_FAILURES_SHOWN:]
    ]


def _repair(caller: Caller, redact: bool) -> list[str]:
    with caller.store.writing() as writing:
        done = redact_store(writing) if redact else []
        log.replay(writing, writing)
    return [*done, "Rebuilt the graph and the index from the log."]

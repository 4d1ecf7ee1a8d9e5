"""Which units are due, and whose model each goes to: for `distill`, for `persona distill` and in the background."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from lorepath.core.arguments import at_least_one
from lorepath.core.errors import ModelError, StoreError
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import make_id
from lorepath.core.model.records import UNNAMED_PROVIDER
from lorepath.core.model.reports import DistillReport, Progress
from lorepath.hosts import sealed_run
from lorepath.hosts.table import host_named
from lorepath.llm.distillation import sessions
from lorepath.llm.distillation.commits import requests_for_commits
from lorepath.llm.distillation.models import ENDPOINT, Model, check_choice, present_provider
from lorepath.llm.distillation.run import Job, Limits, Run
from lorepath.llm.distillation.sessions import Session
from lorepath.llm.endpoint import Endpoint, chosen
from lorepath.store import catalog
from lorepath.workspace import distill_state
from lorepath.workspace.settings import ModelSettings
from lorepath.workspace.workspace import Workspace

_WAIT_SECONDS = 0.2
_RUNNING = f"they have not ended, nor been quiet for {sessions.QUIET_MINUTES} minutes"
_ELSEWHERE = "the program that held them cannot be asked; --with sends them to another"
_WITHHELD = "policy keeps them from a model"


def distill(
    workspace: Workspace, agent: str | None, latest: int | None, dry_run: bool, progress: Progress | None
) -> DistillReport:
    """Have finished sessions read, each by the agent that held it unless another is named."""
    sessions.check_not_excluded(workspace)
    check_choice(agent, workspace.settings.model)
    most, report = latest if latest is None else at_least_one("sessions", latest), DistillReport(dry_run=dry_run)
    settings = workspace.settings.model if agent == ENDPOINT and not dry_run else None
    with nullcontext() if dry_run else _turn(progress), _endpoint(settings) as endpoint:
        jobs = []
        for session in _finished(workspace, report):
            if not (name := agent or sessions.agent_of(workspace, session)):
                _skip(report, _ELSEWHERE)
            elif not agent and (reason := _missing(name) or _other_provider(name, session)):
                _skip(report, reason.rstrip("."))
            else:
                jobs.append(Job(session.place, _model(name, endpoint, None if agent else session), session))
        report.remaining = len(jobs)
        Run(workspace, report, progress=progress).work(jobs[-most:] if most else jobs)
    return report


def distill_persona(
    workspace: Workspace, model: str | None, base_url: str | None, calls: int | None, limits: Limits, dry_run: bool
) -> DistillReport:
    """Have the endpoint read every session, finished or not, and the owner's commits."""
    sessions.check_not_excluded(workspace)
    settings = chosen(workspace.settings.model, model, base_url)
    if settings is None and not dry_run:
        raise ModelError("Distilling needs a model. Give --model and --base-url, or set [model] in config.toml.")
    at_least_one("concurrency", limits.concurrency)
    report, name = DistillReport(dry_run=dry_run), settings.name if settings else ""
    with nullcontext() if dry_run else _turn(None), _endpoint(None if dry_run else settings, calls) as endpoint:
        reader = _model(ENDPOINT, endpoint)
        with workspace.read(action="send") as graph:
            batches = {
                f"distilled:{make_id(workspace.personal, name, each.instructions, each.text)}": each
                for each in requests_for_commits(workspace, graph)
            }
            read = catalog.cursors_at(graph, batches)
        jobs = [Job(place, reader, each) for place, each in batches.items() if place not in read]
        jobs += [Job(each.place, reader, each) for each in _unread(workspace, report)]
        report.units, report.cached, report.remaining = (
            report.units + len(batches),
            report.cached + len(read),
            len(jobs),
        )
        Run(workspace, report, limits).work(jobs)
    return report


def distill_in_the_background(workspace: Workspace, stop: threading.Event) -> bool:
    """Have one session read, if the user has turned that on and one is due. Return whether one was."""
    with distill_state.sole_turn() as is_ours:
        state, report = distill_state.status(now := workspace.now()), DistillReport(dry_run=False)
        if not (is_ours and state.on and (room := state.daily_sessions - state.sent_today) > 0):
            return False
        resting = {each.agent for each in state.failures if each.retry_at > to_datetime(now)}
        given_up, due = distill_state.given_up(), []
        for session in _finished(workspace, report):
            if (
                (name := state.agent or sessions.agent_of(workspace, session)) is None
                or name in resting
                or session.place in given_up
                or (not state.agent and _other_provider(name, session))
            ):
                continue
            if name == ENDPOINT or not (missing := _missing(name)):
                due.append((session, name))
            elif state.agent or (state.since and to_datetime(session.time) > state.since):  # An older one may be gone.
                distill_state.note_result(now, name, session.place, missing)
                resting.add(name)
        if not due:
            return False
        failures = distill_state.failure_counts()
        # The latest sessions get the day's room, and are read in their order.
        session, name = min(due[-room:], key=lambda each: failures[each[0].place])
        try:
            check_choice(name, workspace.settings.model)
            with _endpoint(workspace.settings.model if name == ENDPOINT else None) as endpoint:
                if not distill_state.note_sent(now):
                    raise StoreError("The daily cap cannot be kept, since Lorepath's data folder cannot be written.")
                model = _model(name, endpoint, None if state.agent else session)
                Run(workspace, report, stop=stop).work([Job(session.place, model, session)])
        except ModelError as error:
            distill_state.note_result(now, name, session.place, str(error))
        return bool(report.done)


def _unread(workspace: Workspace, report: DistillReport) -> list[Session]:
    with workspace.read(action="send") as graph:
        allowed = sessions.sessions_of(workspace, graph)
        due = sessions.unread(graph, allowed)
    with workspace.read() as graph:
        _skip(report, _WITHHELD, len(sessions.sessions_of(workspace, graph)) - len(allowed))
    report.units, report.cached = len(allowed), len(allowed) - len(due)
    return due


def _finished(workspace: Workspace, report: DistillReport) -> list[Session]:
    due = _unread(workspace, report)
    ended = sessions.finished(workspace, due)
    _skip(report, _RUNNING, len(due) - len(ended))
    return ended


def _skip(report: DistillReport, reason: str, count: int = 1) -> None:
    if count > 0:
        report.skipped[reason] = report.skipped.get(reason, 0) + count


def _missing(agent: str) -> str | None:
    try:
        sealed_run.program_of(agent, host_named(agent).title)
    except ModelError as error:
        return str(error)
    return None


def _other_provider(agent: str, session: Session) -> str | None:
    """Return why the agent might take its session to a provider that did not run it."""
    host, providers = host_named(agent), ThreadData.of(session.thread).providers
    try:
        present = present_provider(agent)
    except ModelError as error:
        return str(error)
    if not host.provider or providers == (present,):
        return None
    if len(providers) > 1:
        why = f"{host.title} ran them on more than one provider"
    elif providers in ((), (UNNAMED_PROVIDER,)):
        why = f"it is not known which provider {host.title} ran them on"
    else:
        why = f"{host.title} ran them on {providers[0]}, and would now ask {present or 'a provider that is not known'}"
    return f"{why}; --with sends them all the same"


def _model(name: str, endpoint: Endpoint | None, own: Session | None = None) -> Model:
    """Return the model of this name. Given a session of its `own`, it keeps to that session's provider."""
    provider = next(iter(ThreadData.of(own.thread).providers), None) if own else None
    return Model(name, endpoint.model if endpoint else host_named(name).title, endpoint, provider)


@contextmanager
def _endpoint(settings: ModelSettings | None, calls: int | None = None) -> Iterator[Endpoint | None]:
    with closing(Endpoint(settings, calls)) if settings else nullcontext() as endpoint:
        yield endpoint


@contextmanager
def _turn(progress: Progress | None) -> Iterator[None]:
    """Wait until no other distillation runs, since both would send the same sessions."""
    while True:
        with distill_state.sole_turn() as is_ours:
            if is_ours:
                yield
                return
        if progress:
            progress("Waiting for another distillation", 0, 0)
        time.sleep(_WAIT_SECONDS)

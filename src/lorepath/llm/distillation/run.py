"""One distillation: each unit is sent to its model, and the reply is taken in.

A unit is marked as read only after its results are stored, so a run can stop anywhere and resume.
"""

import threading
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from lorepath.core.errors import ModelError
from lorepath.core.model.reports import DistillReport, Progress
from lorepath.core.text.tokens import count_tokens
from lorepath.llm.distillation import replies, sessions
from lorepath.llm.distillation.models import Model
from lorepath.llm.distillation.proposals import Proposals
from lorepath.llm.distillation.request import Request, request_for
from lorepath.llm.distillation.sessions import Session
from lorepath.llm.endpoint import CallLimitError, EndpointError
from lorepath.workspace import distill_state
from lorepath.workspace.workspace import Workspace

# After this many failures in a row, the rest would fail too. An agent has retried by itself already.
_ENDPOINT_PATIENCE, _AGENT_PATIENCE = 5, 2


class Job(NamedTuple):
    """One unit for a model to read: a session, or the request for a batch of commits."""

    place: str
    """The name of the cursor that marks it as read."""
    model: Model
    unit: Session | Request


class Limits(NamedTuple):
    """How much one run may spend at the endpoint."""

    tokens: int | None = None
    cost: float | None = None
    concurrency: int = 1


class _Call(NamedTuple):
    """A job with its request, and the estimated size of that."""

    job: Job
    request: Request
    tokens: int


class Run:
    """Calls may run on worker threads. All reading, counting and writing is on the caller's."""

    def __init__(
        self,
        workspace: Workspace,
        report: DistillReport,
        limits: Limits | None = None,
        *,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self._workspace, self._report, self._limits = workspace, report, limits or Limits()
        self._progress, self._stop = progress, stop or threading.Event()
        self._proposals: dict[str, Proposals] = {}
        self._failures_in_a_row = Counter[str]()
        self._given_up: set[str] = set()

    def work(self, jobs: Sequence[Job]) -> None:
        """Do the jobs in their order. Those that have failed before come last, so that none holds up the rest."""
        report, failures = self._report, distill_state.failure_counts()
        waiting = deque(sorted(jobs, key=lambda each: failures[each.place]))
        running: dict[Future[str], _Call] = {}
        with ThreadPoolExecutor(self._limits.concurrency) as pool:
            while waiting or running:
                if self._progress and not (waiting and waiting[0].model.name in self._given_up):
                    self._progress("Reading sessions", len(jobs) - len(waiting) - len(running), len(jobs))
                # Until one call has shown that the model works and what it costs, there is only one at a time.
                has_room = len(running) < (self._limits.concurrency if report.done else 1)
                if not (waiting and has_room and self._start(waiting, running, pool)):
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        self._finish(running.pop(future), future)
        if endpoint := next((each.model.endpoint for each in jobs), None):
            report.calls, report.tokens, report.cost = endpoint.calls, endpoint.tokens, round(endpoint.cost, 6)

    def _start(self, waiting: deque[Job], running: dict[Future[str], _Call], pool: ThreadPoolExecutor) -> bool:
        """Deal with the next job, or return False if it must wait for what is running."""
        report, job = self._report, waiting[0]
        call = None if job.model.name in self._given_up else self._call_for(job)
        if call and (limit := self._limit_passed_by([call, *running.values()])):
            if running:
                return False
            report.stopped, call = limit, None
            self._given_up.add(job.model.name)
        waiting.popleft()
        if call is None:
            return True
        report.estimated_tokens += call.tokens
        if report.dry_run:
            self._count(job)
        elif self._limits.concurrency > 1:
            running[pool.submit(job.model.answer, call.request, self._stop)] = call
        else:  # On this thread an interruption ends the agent at once, and no worker delays the program's exit.
            answer = Future[str]()
            try:
                answer.set_result(job.model.answer(call.request, self._stop))
            except ModelError as error:
                answer.set_exception(error)
            self._finish(call, answer)
        return True

    def _call_for(self, job: Job) -> _Call | None:
        """Return the call as late as can be, so that it has the notes of the sessions before it."""
        if isinstance(request := job.unit, Session):
            with self._workspace.read(action="send") as graph:
                if not (events := sessions.events_after(graph, request)):
                    self._report.remaining -= 1
                    return None
                request = request_for(self._workspace, graph, events)
        return _Call(job, request, count_tokens(request.instructions + request.text))

    def _limit_passed_by(self, calls: Sequence[_Call]) -> str | None:
        """Return the limit that these calls together are likely to pass, by their size and the calls so far."""
        endpoint, limits = calls[0].job.model.endpoint, self._limits
        if endpoint is None:
            return None
        read = sum(each.tokens for each in calls)
        as_before = len(calls) / max(self._report.done, 1)
        tokens = endpoint.tokens + max(read, endpoint.tokens * as_before)
        cost = endpoint.cost + max(endpoint.price(read, endpoint.reply_limit * len(calls)), endpoint.cost * as_before)
        if endpoint.call_limit is not None and endpoint.calls + len(calls) > endpoint.call_limit:
            return "the limit on calls"
        if limits.tokens is not None and tokens > limits.tokens:
            return "the limit on tokens"
        if limits.cost is not None and (cost > limits.cost or limits.cost == 0):
            return "the limit on cost"
        return None

    def _finish(self, call: _Call, answer: Future[str]) -> None:
        workspace, report, (place, model, _) = self._workspace, self._report, call.job
        report.calls += 1
        try:
            reply = replies.parsed(answer.result())
        except CallLimitError:
            report.stopped = "the limit on calls"
            self._given_up.add(model.name)
        except ModelError as error:
            self._fail(call.job, error, is_bad_reply=answer.exception() is None)
        else:
            if model.name not in self._proposals:
                self._proposals[model.name] = Proposals(workspace, model.title, report)
            replies.take_in(workspace, call.request, reply, self._proposals[model.name], report, place)
            distill_state.note_result(workspace.now(), model.name, place)
            self._failures_in_a_row[model.name] = 0
            report.done, report.remaining = report.done + 1, report.remaining - 1
            self._count(call.job)

    def _count(self, job: Job) -> None:
        if isinstance(job.unit, Session):
            self._report.sessions += 1
            self._report.agents[job.model.name] = self._report.agents.get(job.model.name, 0) + 1

    def _fail(self, job: Job, error: ModelError, *, is_bad_reply: bool) -> None:
        report, model = self._report, job.model
        report.failed += 1
        report.errors = list(dict.fromkeys([*report.errors, str(error)]))
        distill_state.note_result(self._workspace.now(), model.name, job.place, str(error), is_bad_reply=is_bad_reply)
        self._failures_in_a_row[model.name] += 1
        patience = _ENDPOINT_PATIENCE if model.endpoint else _AGENT_PATIENCE
        if self._failures_in_a_row[model.name] >= patience or (isinstance(error, EndpointError) and error.final):
            report.stopped = "the endpoint's failure" if model.endpoint else f"{model.title}'s failure"
            self._given_up.add(model.name)

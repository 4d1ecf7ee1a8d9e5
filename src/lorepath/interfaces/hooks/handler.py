"""A hook's work: from what a host gave it to the text to print. It prints nothing, and may run in any thread."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, NamedTuple

from lorepath.core.deadline import within
from lorepath.core.errors import InputError, LorepathError, StoreError
from lorepath.hosts.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    RULES_LOADED,
    START,
    STOP,
    TOOL_FAILED,
    Dialect,
    Event,
    Fields,
    Occasion,
    text_at,
)
from lorepath.hosts.table import DEFAULT, host_named, hosts
from lorepath.interfaces.hooks.options import KNOWN, VARIABLES, options_in, seen_from
from lorepath.interfaces.hooks.tool_calls import Watch
from lorepath.workspace import hook_runs

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.api.sessions import Sessions

_LOCK_WAIT_SECONDS, _TRANSCRIPT_LAG_SECONDS = 1.5, 1.5
_AT_A_CALL, _CAPTURES = (BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED), (STOP, COMPACTION, END)
_READS_ON = "The next hook, the MCP server or `lorepath ingest` reads what it had not."
_WENT_WITHOUT = "The agent went on without Lorepath's context, and nothing was lost."


class MemoryLocation(NamedTuple):
    """The choice of a memory: a working folder, and the options that override what follows from it."""

    cwd: str
    store: str | None
    project: str | None
    blueprint: str | None

    @classmethod
    def of(cls, options: Mapping[str, str], folder: str, cwd: str) -> "MemoryLocation":
        """Return the choice that a hook's options make. Relative paths start from `folder`."""
        store, project, blueprint = map(options.get, VARIABLES)
        return cls(
            os.path.normpath(os.path.join(folder, cwd)), seen_from(folder, store), project, seen_from(folder, blueprint)
        )

    def open(self) -> "Memory":
        from lorepath.api.memory import Memory

        return Memory(**self._asdict(), channel="hook", wait_seconds=_LOCK_WAIT_SECONDS)


class Process:
    """The process in which a hook's work is done. This one lives for a single event; a server's keeps things open."""

    def begin(self, event: str, deadline: float, silence: str) -> None:
        """Take note of the event, how long its work may take, and what to print if the work says nothing."""

    def memory(self, occasion: Occasion, where: MemoryLocation) -> AbstractContextManager["Memory"]:
        return where.open()


def answer(
    arguments: Sequence[str], stdin: bytes, folder: str, variables: Mapping[str, str], process: Process | None = None
) -> str:
    """Return what `lorepath hook ARGUMENTS` prints when it is run in `folder`. `variables` are its environment.

    It never raises, and returns by the event's deadline. A failure is noted for `doctor`, and gives no context.
    """
    options, process = options_in(arguments, variables), process or Process()
    named = options.setdefault("host", DEFAULT)
    host, name, context = named if host_named(named).hooks.events else DEFAULT, "unknown", ""
    try:
        # The event comes first, so that even a complaint about an option is answered as that event needs.
        fields = _fields(stdin)
        caller = _caller(host, fields)
        host, given = caller or host, text_at(fields, "hook_event_name")
        dialect = host_named(host).hooks
        if given not in dialect.events:
            if caller:  # This host runs all of another host's hooks, even those that are of no use here.
                return ""
            raise InputError(f"What it got on stdin was not one of the events {', '.join(dialect.events)}.")
        name, occasion = given, dialect.events[given]
        process.begin(name, occasion.deadline, _printed(host, name, ""))
        hook_runs.note_run(host, name)
        _check(options)
        event = dialect.read(fields)
        event = event._replace(failed=True) if occasion is TOOL_FAILED else event
        told = variables.get(host_named(host).project_variable, "")
        context = within(occasion.deadline, lambda: _context(host, occasion, event, options, folder, told, process))
    except TimeoutError as error:
        note_failure(name, f"{error} {_READS_ON if occasion in _CAPTURES else _WENT_WITHOUT}")
    except LorepathError as error:
        note_failure(name, str(error))
    except BaseException as error:  # Its message might quote remembered text, so only its type is kept.
        note_failure(name, f"An unexpected {type(error).__name__} was raised.")
    return _printed(host, name, context)


def _printed(host: str, event: str, context: str) -> str:
    reply = host_named(host).hooks.answer(event, context)
    return "" if reply is None else f"{json.dumps(reply)}\n"


def note_failure(event: str, cause: str) -> None:
    from lorepath.core.secrets.redaction import redact
    from lorepath.workspace import journal

    journal.note_failure(event, redact(cause))


def _check(options: Mapping[str, str]) -> None:
    if not all(name in KNOWN and value for name, value in options.items()):
        known = ", ".join(f"--{name}" for name in KNOWN)
        raise InputError(f"It was given an unknown option. It takes {known}; run `lorepath install` again.")
    if not host_named(options["host"]).hooks.events:
        with_hooks = (name for name, host in hosts().items() if host.hooks.events)
        raise InputError(f"Its --host is none of {', '.join(with_hooks)}.")


def _fields(stdin: bytes) -> Fields:
    try:
        fields = json.loads(stdin)
    except (ValueError, RecursionError):
        raise InputError("What it got on stdin was not JSON.") from None
    return fields if isinstance(fields, dict) else {}


def _caller(named: str, fields: Fields) -> str | None:
    """Return the host that wrote the event, if it is one that also runs hooks which name another."""
    possible = (*host_named(named).hooks.also_run_by, named)
    return next((name for name in possible if host_named(name).hooks.wrote(fields)), None)


def _context(
    host: str, occasion: Occasion, event: Event, options: Mapping[str, str], folder: str, told: str, process: Process
) -> str:
    if occasion is RULES_LOADED:
        hook_runs.note_rule_file(event.session, os.path.join(folder, event.cwd, event.rule_file))
        return ""
    dialect, where = host_named(host).hooks, MemoryLocation.of(options, folder, event.cwd)
    who = event.session, event.agent
    listener = ascii((*who, *map(options.get, VARIABLES)))
    if not hook_runs.is_first(listener, ascii((occasion, event)), f"{options['host']} {options.get('via')}"):
        return ""
    steps, watch = hook_runs.steps_of(*who), Watch(listener, where.cwd)
    # A subagent gets its brief once, at its first event. In some hosts that is its task, or a call.
    is_new = bool(event.agent) and not steps
    if event.agent and occasion in (START, PROMPT) and event.source != "compact":
        if not is_new:
            return ""
        occasion = START
    lacks_brief = (is_new and occasion in _AT_A_CALL) or _is_emptied(dialect, occasion, event)
    if lacks_brief or occasion is START:
        watch.drop()
    # A call counts before it runs, or afterwards if the host has no hook before it.
    counts_now = occasion in (AFTER_TOOL, TOOL_FAILED) and not hook_runs.last_run(host, dialect.before_tool)
    before = occasion is BEFORE_TOOL
    if occasion in _AT_A_CALL and not (lacks_brief or watch.may_bear(event, steps + 1, before=before)):
        if counts_now or before:
            hook_runs.count_step(*who)
        return ""
    if occasion is END:
        hook_runs.note_end(event.session)
    with process.memory(occasion, where) as opened:
        begun = _first_folder(occasion, event, os.path.abspath(where.cwd), told)
        memory, resumes = opened, lacks_brief or occasion is START
        # On a full disk the store cannot even be read. A capture goes on, so as to note its transcript for later.
        with suppress(StoreError) if occasion in _CAPTURES else nullcontext():
            memory = opened.for_session(event.session, host=host, begun=begun, resumes=resumes)
        if lacks_brief:
            memory.sessions.compacted(event.session, agent=event.agent)
        if counts_now:
            hook_runs.count_step(*who)
        context = _dispatch(memory.sessions, host, occasion, event)
        if event.agent and occasion is START:
            hook_runs.count_step(*who)
        if occasion not in (PROMPT, END):
            watch.note(lambda: memory.sessions.cues(event.session, host=host, agent=event.agent))
    return context


def _first_folder(occasion: Occasion, event: Event, cwd: str, told: str) -> str:
    """Return the folder in which a session began. A host may have `told` it, but so may one that started this one."""
    anew = occasion is START and not event.agent and event.source in ("startup", "clear")
    is_within = told and not anew and os.path.realpath(cwd).startswith(os.path.join(os.path.realpath(told), ""))
    folder = told if is_within else cwd
    return hook_runs.first_folder(event.session, folder, anew=anew) if event.session else folder


def _is_emptied(dialect: Dialect, occasion: Occasion, event: Event) -> bool:
    """Return whether a compaction has emptied the agent's context, or is about to, and no start will follow."""
    if dialect.compaction_record and not event.agent:
        return hook_runs.has_gained(event.transcript, dialect.compaction_record) and occasion is not START
    return occasion is COMPACTION and (bool(event.agent) or not dialect.starts_after_compaction)


def _dispatch(sessions: "Sessions", host: str, occasion: Occasion, event: Event) -> str:
    if occasion in _CAPTURES:
        written_by = time.monotonic() + (_TRANSCRIPT_LAG_SECONDS if event.transcript else 0)
        while not host_named(host).hooks.has_written(event.transcript) and time.monotonic() < written_by:
            time.sleep(0.02)
        _capture(sessions, occasion, event.transcript)
        return ""
    if occasion is START:
        package = sessions.start(event.session, source=event.source, host=host, agent=event.agent)
    elif occasion is PROMPT:
        package = sessions.prompt(event.session, event.prompt, host=host)
    elif occasion is BEFORE_TOOL:
        package = sessions.before_tool(event.session, event.tool, event.arguments, host=host, agent=event.agent)
    else:
        package = sessions.after_tool(
            event.session, event.tool, event.arguments, event.output, failed=event.failed, host=host, agent=event.agent
        )
    return package.text if package.items else ""


def _capture(sessions: "Sessions", occasion: Occasion, transcript: str) -> None:
    """Read a transcript's tail and, except at a session's end, the changed documents.

    The end leaves time only for the last lines, which may have lagged behind the last stop.
    """
    for skip in sessions.capture(transcript, documents=occasion is not END, seconds=occasion.deadline / 2).skipped:
        if skip.line is None and os.path.basename(skip.path) == os.path.basename(transcript):
            raise InputError(f"The transcript was skipped. {skip}.")

"""A hook's work: from what a host gave it to the text to print. It prints nothing, and may run in any thread."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from lorepath.core.errors import InputError, LorepathError
from lorepath.hosts.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    END,
    PROMPT,
    START,
    STOP,
    TOOL_FAILED,
    Event,
    Fields,
    Occasion,
    text_at,
)
from lorepath.hosts.table import DEFAULT, host_named, hosts
from lorepath.interfaces.hooks.deadline import within
from lorepath.interfaces.hooks.options import KNOWN, VARIABLES, options_in, seen_from
from lorepath.interfaces.hooks.tool_calls import Watch
from lorepath.workspace import hook_runs

if TYPE_CHECKING:
    from lorepath.api.memory import Memory
    from lorepath.api.sessions import Sessions

_LOCK_WAIT_SECONDS, _TRANSCRIPT_LAG_SECONDS = 1.5, 1.5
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
    """Return what `lorepath hook ARGUMENTS` prints when it is run in `folder`. Of `variables`, it reads `VARIABLES`.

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
        context = within(occasion.deadline, lambda: _context(host, occasion, event, options, folder, process))
    except TimeoutError as error:
        note_failure(name, f"{error} {_READS_ON if occasion in (STOP, END) else _WENT_WITHOUT}")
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
    possible = (named, *host_named(named).hooks.also_run_by)
    return next((name for name in possible if host_named(name).hooks.wrote(fields)), None)


def _context(
    host: str, occasion: Occasion, event: Event, options: Mapping[str, str], folder: str, process: Process
) -> str:
    session = ascii((event.session, *map(options.get, VARIABLES)))
    watch = Watch(session, event.cwd)
    at_a_call = occasion in (BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED)
    if at_a_call and (event.interrupted or not watch.may_bear(event, before=occasion is BEFORE_TOOL)):
        return ""
    if not hook_runs.is_first(session, ascii((occasion, event)), f"{options['host']} {options.get('via')}"):
        return ""
    with process.memory(occasion, MemoryLocation.of(options, folder, event.cwd)) as memory:
        context = _dispatch(memory.sessions, host, occasion, event)
        if occasion not in (PROMPT, END):
            watch.note(memory.sessions.cues(event.session))
    return context


def _dispatch(sessions: "Sessions", host: str, occasion: Occasion, event: Event) -> str:
    if occasion in (STOP, END):
        written_by = time.monotonic() + (_TRANSCRIPT_LAG_SECONDS if event.transcript else 0)
        while not host_named(host).hooks.has_written(event.transcript) and time.monotonic() < written_by:
            time.sleep(0.02)
        _capture(sessions, occasion, event.transcript)
        return ""
    if occasion is START:
        package = sessions.start(event.session, source=event.source, host=host)
    elif occasion is PROMPT:
        package = sessions.prompt(event.session, event.prompt, host=host)
    elif occasion is BEFORE_TOOL:
        package = sessions.before_tool(event.session, event.tool, event.arguments, host=host)
    else:
        failed = occasion is TOOL_FAILED or event.failed
        package = sessions.after_tool(
            event.session, event.tool, event.arguments, event.output, failed=failed, host=host
        )
    return package.text if package.items else ""


def _capture(sessions: "Sessions", occasion: Occasion, transcript: str) -> None:
    """Read a transcript's tail and, except at a session's end, the changed documents.

    The end leaves time only for the last lines, which may have lagged behind the last stop.
    """
    for skip in sessions.capture(transcript, documents=occasion is not END, seconds=occasion.deadline / 2).skipped:
        if skip.line is None and os.path.basename(skip.path) == os.path.basename(transcript):
            raise InputError(f"The transcript was skipped. {skip}.")

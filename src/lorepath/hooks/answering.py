"""A hook's work: from what a host gave it to the text to print. It prints nothing, and may run in any thread."""

import json
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from lorepath.errors import InputError, LorepathError
from lorepath.hooks.tool_calls import Watch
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
from lorepath.workspace import hook_runs

if TYPE_CHECKING:
    from lorepath.sessions.sessions import Sessions

T = TypeVar("T")

VARIABLES = {"store": "LOREPATH_STORE", "project": "LOREPATH_PROJECT", "blueprint": "LOREPATH_BLUEPRINT"}
"""The options that choose the memory, each with the environment variable that stands in for it."""
_OPTIONS = ("host", "via", *VARIABLES)
_LOCK_WAIT_SECONDS = 1.5
_READS_ON = "The next hook, the MCP server or `lorepath ingest` reads what it had not."
_WENT_WITHOUT = "The agent went on without Lorepath's context, and nothing was lost."


def answer(arguments: Sequence[str], stdin: bytes, folder: str, variables: Mapping[str, str]) -> str:
    """What `lorepath hook ARGUMENTS` prints when it is run in `folder`. Of `variables`, it reads `VARIABLES`.

    It never raises, and returns by the event's deadline. A failure is noted for `doctor`, and gives no context.
    """
    options = {name: variables[each] for name, each in VARIABLES.items() if variables.get(each)} | _options(arguments)
    named = options.setdefault("host", DEFAULT)
    host, name, context = named if host_named(named).hooks.events else DEFAULT, "unknown", ""
    try:
        # The event comes first, so that even a complaint about an option is answered as that event needs.
        fields = _fields(stdin)
        caller = _caller(fields)
        host, given = caller or host, text_at(fields, "hook_event_name")
        dialect = host_named(host).hooks
        if given not in dialect.events:
            if caller:  # It runs all of another host's hooks, those that are of no use here too.
                return ""
            raise InputError(f"What it got on stdin was not one of the events {', '.join(dialect.events)}.")
        name, occasion = given, dialect.events[given]
        hook_runs.note_run(host, name)
        _check(options)
        event = dialect.read(fields)
        context = within(occasion.deadline, lambda: _context(host, occasion, event, options, folder))
    except TimeoutError as error:
        note_failure(name, f"{error} {_READS_ON if occasion in (STOP, END) else _WENT_WITHOUT}")
    except LorepathError as error:
        note_failure(name, str(error))
    except BaseException as error:  # Its message might quote remembered text, so only its type is kept.
        note_failure(name, f"An unexpected {type(error).__name__} was raised.")
    reply = host_named(host).hooks.answer(name, context)
    return "" if reply is None else f"{json.dumps(reply)}\n"


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises `TimeoutError` when the time is up. The work then goes on in its thread, until the process ends."""
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(seconds)
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError(f"It passed its deadline of {seconds:g} s.")


def note_failure(event: str, cause: str) -> None:
    from lorepath.text.redaction import redact
    from lorepath.workspace import journal

    journal.note_failure(event, redact(cause))


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """`--name value` and `--name=value`. Any other word becomes a name without a value."""
    options = {}
    words = (each for each in arguments if each != "--json")
    for word in words:
        name, equals, value = word.removeprefix("--").partition("=")
        options[name] = next(words, "") if name in _OPTIONS and not equals else value
    return options


def _check(options: Mapping[str, str]) -> None:
    if not all(name in _OPTIONS and value for name, value in options.items()):
        known = ", ".join(f"--{name}" for name in _OPTIONS)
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


def _caller(fields: Fields) -> str | None:
    """The host that wrote the event, if it is one that also runs hooks which name another."""
    return next((name for name, host in hosts().items() if host.hooks.wrote(fields)), None)


def _context(host: str, occasion: Occasion, event: Event, options: Mapping[str, str], folder: str) -> str:
    store, project, blueprint = map(options.get, VARIABLES)
    session = ascii((event.session, store, project, blueprint))
    watch = Watch(session, event.cwd)
    at_a_call = occasion in (BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED)
    if at_a_call and (event.interrupted or not watch.may_bear(event, before=occasion is BEFORE_TOOL)):
        return ""
    if not hook_runs.is_first(session, ascii((occasion, event)), f"{options['host']} {options.get('via')}"):
        return ""
    from lorepath.memory import Memory

    with Memory(
        _from(folder, store),
        project=project,
        blueprint=_from(folder, blueprint),
        cwd=os.path.join(folder, event.cwd),
        channel="hook",
        wait_seconds=_LOCK_WAIT_SECONDS,
    ) as memory:
        context = _told(memory.sessions, host, occasion, event)
        if occasion not in (PROMPT, END):
            watch.note(memory.sessions.cues(event.session))
    return context


def _from(folder: str, path: str | None) -> str | None:
    """A store may also be a database's address."""
    return os.path.join(folder, path) if path and "://" not in path and not path.startswith("~") else path


def _told(sessions: "Sessions", host: str, occasion: Occasion, event: Event) -> str:
    if occasion in (STOP, END):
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
    """The end of a session leaves time only for the last lines, which may have lagged behind its last stop."""
    for skip in sessions.capture(transcript, documents=occasion is not END, seconds=occasion.deadline / 2).skipped:
        if skip.line is None and os.path.basename(skip.path) == os.path.basename(transcript):
            raise InputError(f"The transcript was skipped. {skip}.")

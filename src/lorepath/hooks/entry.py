"""`lorepath hook`. Whatever happens, it ends within its deadline and exits 0; `doctor` shows what went wrong."""

import json
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any

from lorepath.errors import InputError, LorepathError
from lorepath.hooks.tool_calls import Watch, call_in
from lorepath.hosts.host import AFTER_TOOL, BEFORE_TOOL, END, PROMPT, START, STOP, TOOL_FAILED, HookEvent, Host
from lorepath.hosts.table import DEFAULT, host_named, hosts

_INPUT_DEADLINE = 3.0
_LOCK_WAIT_SECONDS = 1.5
_MAX_INPUT_BYTES = 16 << 20
_MAX_SESSION_CHARS = 200
_READS_ON = "The next hook, the MCP server or `lorepath ingest` reads what it had not."
_WENT_WITHOUT = "The agent went on without Lorepath's context, and nothing was lost."
_OPTIONS = ("host", "store", "project", "blueprint")


class _Hook:
    """The answer to one event. It is given once: the result or, if the deadline comes first, nothing of consequence."""

    def __init__(self, host: Host) -> None:
        self.event, self.host = "unknown", host
        self._said = threading.Lock()
        self._timer: threading.Timer | None = None

    def allow(self, seconds: float, advice: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._give_up, [f"It passed its deadline of {seconds:g} s. {advice}"])
        self._timer.daemon = True
        self._timer.start()

    def finish(self, context: str = "", failure: str = "") -> bool:
        """Returns whether this call was the one that spoke."""
        if not self._said.acquire(blocking=False):
            return False
        if self._timer:
            self._timer.cancel()
        try:
            if failure:
                self._note(failure)
            self._say(context)
        except Exception:
            os._exit(0)  # The host has gone, and Python would fail again flushing at exit.
        return True

    def _note(self, failure: str) -> None:
        from lorepath.text.redaction import redact
        from lorepath.workspace.journal import note_failure

        note_failure(self.event, redact(failure))

    def _say(self, context: str) -> None:
        if (answer := self.host.answer(self.event, context)) is not None:
            print(json.dumps(answer))
        sys.stdout.flush()

    def _give_up(self, failure: str) -> None:
        if self.finish(failure=failure):
            os._exit(0)


def run(arguments: Sequence[str]) -> None:
    options = _options(arguments)
    host = host_named(options.setdefault("host", DEFAULT))
    hook = _Hook(host if host.events else host_named(DEFAULT))
    hook.allow(_INPUT_DEADLINE, "The host did not close its stdin.")
    try:
        # The event comes first, so that even a complaint about an option is answered as that event needs.
        event = _event(hook.host)
        hook.event = event["hook_event_name"]
        kind = hook.host.events[hook.event]
        hook.allow(kind.deadline, _READS_ON if kind is STOP or kind is END else _WENT_WITHOUT)
        _check(options)
        hook.finish(_handle(host.events[hook.event], event, options))
    except LorepathError as error:
        hook.finish(failure=str(error))
    except BaseException as error:  # Its message might quote remembered text, so only its type is kept.
        hook.finish(failure=f"An unexpected {type(error).__name__} was raised.")


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """`--name value` and `--name=value`. Any other word becomes a name without a value."""
    options = {}
    words = (each for each in arguments if each != "--json")
    for word in words:
        name, equals, value = word.removeprefix("--").partition("=")
        options[name] = next(words, "") if name in _OPTIONS and not equals else value
    return options


def _check(options: dict[str, str]) -> None:
    if not all(name in _OPTIONS and value for name, value in options.items()):
        known = ", ".join(f"--{name}" for name in _OPTIONS)
        raise InputError(f"It was given an unknown option. It takes {known}; run `lorepath install` again.")
    if not host_named(options["host"]).events:
        raise InputError(f"Its --host is none of {', '.join(name for name, host in hosts().items() if host.events)}.")


def _event(host: Host) -> dict[str, Any]:
    """The fields that are text, and a tool call's. A lone surrogate, which JSON allows, becomes a question mark."""
    try:
        event = json.loads(sys.stdin.buffer.read(_MAX_INPUT_BYTES))
    except (ValueError, RecursionError):
        raise InputError("What it got on stdin was not JSON.") from None
    if not isinstance(event, dict) or str(event.get("hook_event_name")) not in host.events:
        raise InputError(f"What it got on stdin was not one of the events {', '.join(host.events)}.")
    texts = {name: value.encode(errors="replace").decode() for name, value in event.items() if isinstance(value, str)}
    return {name: event.get(name) for name in ("tool_input", "tool_response", "is_interrupt")} | texts


def _handle(kind: HookEvent, event: dict[str, Any], options: dict[str, str]) -> str:
    """The context to give, if any."""
    watch, call = Watch(event, options), None
    if kind is BEFORE_TOOL or kind is AFTER_TOOL or kind is TOOL_FAILED:
        call = call_in(event, kind, host_named(options["host"]))
        if event["is_interrupt"] or not watch.may_bear(call):
            return ""
    from lorepath.memory import Memory

    host, session = options["host"], event.get("session_id", "")[:_MAX_SESSION_CHARS]
    with Memory(
        options.get("store"),
        project=options.get("project"),
        blueprint=options.get("blueprint"),
        cwd=event.get("cwd"),
        channel="hook",
        wait_seconds=_LOCK_WAIT_SECONDS,
    ) as memory:
        if call and call.output is None:
            package = memory.sessions.before_tool(session, call.tool, call.arguments, host=host)
        elif call:
            result = call.tool, call.arguments, call.output or ""
            package = memory.sessions.after_tool(session, *result, failed=call.failed, host=host)
        elif kind is START:
            package = memory.sessions.start(session, source=event.get("source", "startup"), host=host)
        elif kind is PROMPT:
            package = memory.sessions.prompt(session, event.get("prompt", ""), host=host)
        else:
            # The end of a session leaves time only for the last lines, which may have lagged behind Stop.
            transcript = event.get("transcript_path", "")
            report = memory.sessions.capture(transcript, documents=kind is not END, seconds=kind.deadline / 2)
            for skip in report.skipped:
                if skip.line is None and os.path.basename(skip.path) == os.path.basename(transcript):
                    raise InputError(f"The transcript was skipped. {skip}.")
            if kind is STOP:
                watch.note(memory.sessions.cues(session))
            return ""
        if kind is not PROMPT:
            watch.note(memory.sessions.cues(session))
    return package.text if package.items else ""

"""`lorepath hook`. Whatever happens, it ends within its deadline and exits 0; `doctor` shows what went wrong."""

import json
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any

from lorepath.errors import InputError, LorepathError

# Seconds. Capture commits as it goes, so what a deadline cuts short is finished by the next event.
DEADLINES = {"SessionStart": 5.0, "UserPromptSubmit": 3.0, "Stop": 8.0, "PreCompact": 8.0, "SessionEnd": 1.0}
_INPUT_DEADLINE = 3.0
_LOCK_WAIT_SECONDS = 1.5
_MAX_INPUT_BYTES = 16 << 20
_OPTIONS = ("--host", "--store", "--project", "--blueprint")


class _Hook:
    """Says one thing, once: the result or, if the deadline comes first, nothing of consequence."""

    def __init__(self) -> None:
        self.event, self.host = "unknown", "claude"
        self._said = threading.Lock()
        self._timer: threading.Timer | None = None

    def allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._give_up, [seconds])
        self._timer.daemon = True
        self._timer.start()

    def finish(self, context: str = "", failure: str = "") -> bool:
        if not self._said.acquire(blocking=False):
            return False
        if self._timer:
            self._timer.cancel()
        if failure:
            from lorepath.text.redaction import redact
            from lorepath.workspace.journal import note_failure

            note_failure(self.event, redact(failure))
        try:
            if context:
                print(json.dumps({"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": context}}))
            elif self.host == "codex" and self.event not in ("SessionStart", "UserPromptSubmit"):
                print("{}")  # Codex takes an empty answer to Stop for a fault.
            sys.stdout.flush()
        except OSError:
            os._exit(0)  # The host has gone, and Python would fail again flushing at exit.
        return True

    def _give_up(self, seconds: float) -> None:
        if self.finish(
            failure=f"It passed its deadline of {seconds:g} s. Running `lorepath ingest --history` may help."
        ):
            os._exit(0)


def run(arguments: Sequence[str]) -> None:
    hook = _Hook()
    hook.allow(_INPUT_DEADLINE)
    try:
        options = _options(arguments)
        hook.host = options.pop("host", "claude")
        event = _event()
        hook.event = event["hook_event_name"]
        hook.allow(DEADLINES[hook.event])
        hook.finish(_handle(event, hook.host, options))
    except LorepathError as error:
        hook.finish(failure=str(error))
    except BaseException as error:  # Its message might quote remembered text, so only its type is kept.
        hook.finish(failure=f"An unexpected {type(error).__name__} was raised.")


def _options(arguments: Sequence[str]) -> dict[str, str]:
    words = [
        part for each in arguments if each != "--json" for part in (each.split("=", 1) if each[:2] == "--" else [each])
    ]
    if len(words) % 2 or any(each not in _OPTIONS for each in words[::2]):
        raise InputError(
            f"It was given an unknown option. It takes {', '.join(_OPTIONS)}; run `lorepath install` again."
        )
    options = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    if options.get("host", "claude") not in ("claude", "codex"):
        raise InputError("Its --host is neither claude nor codex.")
    return options


def _event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read(_MAX_INPUT_BYTES))
    except (ValueError, RecursionError):
        raise InputError("What it got on stdin was not JSON.") from None
    if not isinstance(event, dict) or str(event.get("hook_event_name")) not in DEADLINES:
        raise InputError(f"What it got on stdin was not one of the events {', '.join(DEADLINES)}.")
    return {name: value for name, value in event.items() if isinstance(value, str)}


def _handle(event: dict[str, str], host: str, options: dict[str, str]) -> str:
    from lorepath.memory import Memory

    name, session = event["hook_event_name"], event.get("session_id", "")
    with Memory(
        options.get("store"),
        project=options.get("project"),
        blueprint=options.get("blueprint"),
        cwd=event.get("cwd"),
        channel="hook",
        wait_seconds=_LOCK_WAIT_SECONDS,
    ) as memory:
        if name == "SessionStart":
            package = memory.sessions.start(session, source=event.get("source", "startup"), host=host)
        elif name == "UserPromptSubmit":
            package = memory.sessions.prompt(session, event.get("prompt", ""), host=host)
        else:
            memory.sessions.capture(event.get("transcript_path"))
            return ""
    return package.text if package.items else ""

"""How a host and its hooks talk. Most hosts have taken over Claude Code's way, which is called the usual one here.

A hook loads this for every tool call, so it imports nothing that is slow to load.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

Fields = Mapping[str, Any]

NEVER_FAILS = "; exit 0"
"""The end of a command for a host that stops the agent when a hook fails, as it would once Lorepath is gone."""

_MAX_SESSION_CHARS = 200
# An error is at the start or the end of an output.
_END_CHARS = 16_000
_TAIL_BYTES = 1 << 16


class Occasion(NamedTuple):
    """A moment at which a host calls `lorepath hook`, whatever the host's name for it."""

    name: str
    deadline: float
    """The seconds that the hook may run. Capture commits as it goes, so the next event finishes what is cut short."""
    timeout: int
    """The seconds that the host is told to wait, which is a little longer than the deadline."""
    event: str = ""
    """The event name under which the context given on this occasion is recorded and shown."""
    max_tokens: int = 0
    max_items: int = 0
    reads_for: float = 0.0
    """The seconds that the hook may spend on reading sources before it answers."""


START = Occasion("start", 5.0, 10, "SessionStart", max_tokens=1500, max_items=24, reads_for=1.5)
PROMPT = Occasion("prompt", 3.0, 5, "UserPromptSubmit", max_tokens=700, max_items=6, reads_for=0.5)
BEFORE_TOOL = Occasion("before a tool", 2.0, 4, "PreToolUse", max_tokens=450, max_items=3)
AFTER_TOOL = Occasion("after a tool", 2.0, 4, "PostToolUse", max_tokens=450, max_items=3)
TOOL_FAILED = AFTER_TOOL._replace(name="after a failure")
STOP = Occasion("stop", 8.0, 15)
COMPACTION = STOP._replace(name="compaction")
END = Occasion("end", 1.3, 3)  # Codex allows it no more than 3.
RULES_LOADED = Occasion("rules loaded", 1.0, 3)

USUAL_EVENTS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "Stop": STOP,
    "PreCompact": COMPACTION,
    "SessionEnd": END,
}


class Event(NamedTuple):
    """What a host tells a hook, in one shape for all hosts. What does not apply is empty."""

    session: str
    agent: str
    """The id of the subagent that the event is about."""
    cwd: str
    transcript: str
    source: str
    """Why the session starts, such as `resume` or `compact`."""
    prompt: str
    tool: str
    arguments: Any
    output: str
    failed: bool | None
    """Whether the tool failed, or None where the host does not say. A pipe can hide a failure from the host."""
    interrupted: bool
    rule_file: str = ""
    """The file that the host has just loaded rules from."""


def text_at(fields: Any, *keys: str) -> str:
    """Return the text under these nested keys, if any. A lone surrogate, which JSON allows, becomes a question mark."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields.encode(errors="replace").decode() if isinstance(fields, str) else ""


def as_output(*parts: str) -> str:
    """Return one text from the parts of a tool's result, less the middle of a long one."""
    output = "\n".join(filter(None, parts))
    return output if len(output) <= 2 * _END_CHARS else f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"


def last_record(transcript: str) -> bytes:
    """Return a transcript's last line, or the end of a long one. A file that cannot be read has none."""
    with suppress(OSError, ValueError), open(transcript, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return stream.read().rstrip().rpartition(b"\n")[2]
    return b""


def usual_event(fields: Fields) -> Event:
    response = fields.get("tool_response")
    printed = (text_at(response, key) for key in ("stdout", "stderr", "output", "error"))
    status = response.get("exit_code") if isinstance(response, dict) else None
    return Event(
        session=text_at(fields, "session_id")[:_MAX_SESSION_CHARS],
        agent=text_at(fields, "agent_id")[:_MAX_SESSION_CHARS],
        cwd=text_at(fields, "cwd"),
        transcript=text_at(fields, "transcript_path"),
        source=text_at(fields, "source") or "startup",
        prompt=text_at(fields, "prompt"),
        tool=text_at(fields, "tool_name"),
        arguments=fields.get("tool_input"),
        output=as_output(text_at(fields, "error"), text_at(response), *printed),
        failed=None if status is None else bool(status),
        interrupted=bool(fields.get("is_interrupt")),
        rule_file=text_at(fields, "file_path"),
    )


def usual_answer(event: str, context: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}} if context else None


def usual_entry(command: str, seconds: int) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}


class Dialect(NamedTuple):
    """The events and formats of one host's hooks."""

    events: Mapping[str, Occasion]
    """The occasions that Lorepath has a use for, by the host's names for them."""
    read: Callable[[Fields], Event] = usual_event
    """The function that makes an `Event` of the JSON that the host wrote to stdin."""
    answer: Callable[[str, str], object] = usual_answer
    """The function that gives the JSON to print for an event's name and any context. None prints nothing."""
    entry: Callable[[str, int], dict[str, Any]] = usual_entry
    """The function that gives an event's entry in the settings, for a command and its time-out."""
    shell_tool: str = "Bash"
    """The shell tool's name, or the names of several with `|` between. Only a shell can fail unknown to its host."""
    shells: tuple[str, str] = ("sh", "PowerShell")
    """The shell that runs a hook's command on POSIX, and the one on Windows. Both are empty if there is none."""
    starts_after_compaction: bool = False
    """Whether the start of a session follows a compaction. Otherwise the next prompt or call brings the brief."""
    compaction_record: bytes = b""
    """What a compaction leaves in the transcript, for a host that has no event for a real one."""
    has_written: Callable[[str], bool] = lambda transcript: True
    """The test of whether the transcript has caught up with the stop.

    A host whose last event names the transcript again needs none.
    """
    also_run_by: tuple[str, ...] = ()
    """The other hosts that run the hooks in this host's settings."""
    wrote: Callable[[Fields], bool] = lambda fields: False
    """The test of whether this host wrote an event, for a host that also runs hooks installed for another.

    The environment cannot tell: an agent that was started in another's shell inherits that one's.
    """

    @property
    def before_tool(self) -> str:
        """The host's name for the event before a call, if it takes context there."""
        return next((name for name, each in self.events.items() if each is BEFORE_TOOL), "")

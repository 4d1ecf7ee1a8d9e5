"""The events of one opencode session. The database, an export and the old storage tree give the same keys."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import Step

_PART_TYPES = (
    *("text", "tool", "subtask", "reasoning", "file", "agent", "patch", "snapshot"),
    *("step-start", "step-finish", "retry", "compaction"),
)
_DEFAULT_TITLE = re.compile(r"(?:New|Child) session - \d{4}-")
SHELL_ESCAPE = "The following tool was executed by the user"
REJECTED = "The user rejected permission"
_REJECTIONS = (REJECTED, "The user dismissed this question")
FEEDBACK = "with the following feedback:"
ABORTED = "Tool execution aborted"
INTERRUPTED = "MessageAbortedError"

_Named = tuple[str, Iterable[Step]]


class Message(NamedTuple):
    """One message of a session, with its parts."""

    info: dict[str, Any]
    parts: list[dict[str, Any]]

    @property
    def created(self) -> int | None:
        return to_millis(at(self.info, "time", "created"))


def records(session: dict[str, Any], messages: Iterable[Message], problems: Problems) -> Iterator[TranscriptRecord]:
    ref, parent, title = (as_text(session, field) for field in ("id", "parentID", "title"))
    cwd = as_text(session, "directory") or as_text(session, "location", "directory") or None
    title = "" if _DEFAULT_TITLE.match(title) else title
    builder, before_undo = EventBuilder(thread_of("opencode", ref, cwd, parent=parent, title=title)), None
    builder.began_at = to_millis(at(session, "time", "created"))
    previous = reply = Message({}, [])
    for message in messages:
        info = message.info
        name, created = as_text(info, "id") or steps.digest(info), message.created
        cwd = cwd or as_text(info, "path", "cwd") or None
        if name == at(session, "revert", "messageID"):
            before_undo = builder.tip
        found: Iterable[_Named] = ()
        if info.get("role") == "user":
            mid_turn = 0 < (created or 0) < (to_millis(at(reply.info, "time", "completed")) or 0)
            found = [(name, _prompt(message.parts, "agent" if parent else "human", mid_turn=mid_turn))]
        elif info.get("role") == "assistant":
            escaped = any(at(part, "synthetic") and at(part, "text") == SHELL_ESCAPE for part in previous.parts)
            found = [(name, _shell_escape(message.parts))] if escaped else _reply(name, message, cwd)
            reply = message
            builder.role_in(info)
            builder.served_by(as_text(info, "providerID"))
        builder.message(as_text(info, "id"), created)
        for each in found:
            builder.add_named(*each)
        _report_unknown(message, problems)
        previous = message
    # Undone messages stay until the next prompt, which deletes them, or until a redo.
    builder.tip = before_undo or builder.tip
    builder.note(cwd=cwd)
    yield from builder.records()


def _report_unknown(message: Message, problems: Problems) -> None:
    if message.info.get("role") not in ("user", "assistant"):
        problems.unknown("opencode message", message.info.get("role"))
    for part in message.parts:
        if part.get("type") not in _PART_TYPES:
            problems.unknown("opencode part", part.get("type"))


def _words(parts: list[dict[str, Any]]) -> str:
    texts = (part for part in parts if part.get("type") == "text")
    return "\n\n".join(as_text(part, "text") for part in texts if not (part.get("synthetic") or part.get("ignored")))


def _prompt(parts: list[dict[str, Any]], origin: Origin, *, mid_turn: bool) -> Iterator[Step]:
    pictured = any(as_text(part, "mime").startswith("image/") for part in parts)
    text = _words(parts) or (steps.IMAGE_ONLY if pictured else "")
    yield from steps.said(Kind.TURN, origin, text, **({"mid_turn": True} if mid_turn else {}))
    for part in parts:
        if part.get("type") == "subtask" and (command := as_text(part, "command")):
            yield Step(Kind.COMMAND, origin, "/" + command.removeprefix("/"), {})


def _shell_escape(parts: list[dict[str, Any]]) -> Iterator[Step]:
    for part in parts:
        if command := as_text(part, "state", "input", "command"):
            yield Step(Kind.COMMAND, "human", f"!{command}", {})


def _reply(name: str, message: Message, cwd: str | None) -> Iterator[_Named]:
    """Yield the steps of each part under a name of its own, because the calls of one message finish in any order."""
    if message.info.get("summary") is True:
        yield name, steps.said(Kind.TRANSITION, "tool", _words(message.parts), change="compaction")
    else:
        for number, part in enumerate(message.parts):
            is_call = part.get("type") == "tool"
            found = _call(part, message.info, cwd) if is_call else steps.said(Kind.TURN, "agent", _words([part]))
            yield f"{name}:{as_text(part, 'id') or number}", found
    if at(message.info, "error", "name") == INTERRUPTED:
        yield name, [steps.interruption()]


def _call(part: dict[str, Any], info: dict[str, Any], cwd: str | None) -> Iterator[Step]:
    state = as_dict(part, "state")
    arguments, error = as_dict(state, "input"), as_text(state, "error")
    call_id, folder = as_text(part, "callID") or as_text(part, "id"), as_text(info, "path", "cwd")
    call = tools.describe(as_text(part, "tool") or "tool", arguments, cwd, call_id=call_id, folder=folder)
    yield steps.called(call)
    if state.get("status") == "completed":
        call.settle("ok")
    if state.get("status") == "error":
        if error.removeprefix("Error: ").startswith(_REJECTIONS):
            yield steps.rejected(call, error.partition(FEEDBACK)[2])
        elif error == ABORTED:
            call.settle("cancelled")
        else:
            yield from steps.resulted(tools.outcome(call, error, failed=True))
    elif state.get("status") != "completed":
        return
    elif call.name == "todowrite":
        yield from steps.planned(as_dicts(arguments, "todos"))
    elif call.name == "question":
        answers = as_list(state, "metadata", "answers")
        for question, chosen in zip(as_dicts(arguments, "questions"), answers, strict=False):
            yield from steps.answered(question, ", ".join(steps.texts(chosen)))
    else:
        # The exit code is null for a command that was killed, and absent for other tools.
        code = as_dict(state, "metadata").get("exit", 0)
        yield from steps.resulted(tools.outcome(call, as_text(state, "output"), failed=code != 0, exit_status=code))

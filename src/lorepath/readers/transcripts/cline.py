"""The reader of Cline's sessions from version 3 of its CLI on, and of the tasks of older versions and of its forks.

A session is `ID.messages.json`, with a manifest beside it that names the working folder. A task is a folder with what
the model was sent and what the person was shown. It calls tools in Anthropic's blocks or in XML inside the reply.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text
from lorepath.readers.json_stream import first_object, parse_or_none
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import first_of, matching, objects_if_any, objects_of
from lorepath.readers.transcripts.steps import text_of

_SESSION_EXIT_LINE = r"\A\[Command exited with code (\d{1,9})\]|(?m:^\[stderr\]\n)"
_USER_INPUT = re.compile(r"<user_(?:input|command)\b[^>]{0,200}>(.*)</user_(?:input|command)>", re.DOTALL)
_DENIED = re.compile(r'.{0,20}Tool \\?"\w+\\?" was (?:denied by user|not approved)')
_MESSAGES, _SHOWN = "api_conversation_history.json", "ui_messages.json"

# Tools through which the agent speaks, with the argument that holds its words. Their result is the person's answer.
_SPEECH = {"attempt_completion": "result", "ask_followup_question": "question"}
_SPEECH |= dict.fromkeys(("plan_mode_respond", "act_mode_respond"), "response")
_XML_CALL = re.compile(r"^<([a-z]+(?:_[a-z]+)+)>\s*(<\w+>.*?)(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
_XML_RESULT = re.compile(r"\[([a-z_]+)\b.*?\] Result:\s*", re.DOTALL)
_TASK_EXIT_LINE = r"\ACommand (?:executed|failed)(?s:.{0,500}?)[Ee]xit code:? (-?\d{1,9})\)?\.?(?:\s*Output:)?"
_TYPED = re.compile(r"(?:[^\n<]{0,200}\n+){0,2}<(task|user_message|feedback|answer)>(.*)</\1>", re.DOTALL)
_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)
_FAILED = ("The tool execution failed", "Error: ", "Error executing", "<error_details>", "Unable to apply diff")


def _recognises(probe: Probe) -> bool:
    first = first_object(probe.text)
    is_task = probe.path.name.lower() == _MESSAGES and {"role", "content"} <= first.keys()
    return {"version", "agent", "sessionId", "messages"} <= first.keys() or is_task


def files_in(*folders: Path) -> list[Path]:
    """Return the tasks and sessions in data folders, and in a folder that has only sessions."""
    patterns = (f"tasks/*/{_MESSAGES}", "sessions/*/*.messages.json", "*/*.messages.json")
    return list(dict.fromkeys(path for each in patterns for path in matching(each, folders)))


def _files(path: Path) -> list[Path]:
    return [path, *matching(_SHOWN, [path.parent])]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    return _read_task(path.absolute()) if path.name.lower() == _MESSAGES else _read_session(path.absolute())


def _read_session(path: Path) -> Iterator[TranscriptRecord]:
    session = first_of(objects_of(path))
    manifest = first_of(objects_if_any(path.with_name(f"{path.parent.name}.json")))
    ref, lead = as_text(session, "sessionId") or path.parent.name, path.parent.name
    is_lead = session.get("agent") == "lead"
    ref = ref if is_lead or ref != lead else f"{lead}:{path.name.partition('.')[0]}"
    thread = thread_of("cline", ref, as_text(manifest, "cwd"), parent="" if is_lead else lead)
    builder = EventBuilder(thread, exit_line=_SESSION_EXIT_LINE)
    builder.note(branch=as_text(manifest, "metadata", "git", "branch"))
    time = manifest.get("started_at")
    builder.began_at = to_millis(time)
    for message in as_dicts(session, "messages"):
        builder.message(as_text(message, "id"), to_millis(time := message.get("ts") or time))
        text = text_of(message.get("content"))
        if builder.role_in(message) == "assistant":
            builder.reply(text)
        elif typed := _USER_INPUT.search(text):
            builder.prompt(steps.without_element(typed[1], "mode_notice"))
        elif message.get("role") == "user" and not (message.get("metadata") or text.startswith("[SYSTEM]")):
            builder.prompt(text)
        for block in as_dicts(message, "content"):
            if block.get("type") == "tool_use":
                _call(builder, block)
            elif block.get("type") == "tool_result":
                _result(builder, block)
    yield from builder.records()


def _call(builder: EventBuilder, block: dict[str, Any]) -> None:
    """Add a tool call. One use of `run_commands` is a call for each command, since each has its own result."""
    call_id, tool = as_text(block, "id"), as_text(block, "name")
    if tool == "submit_and_exit":
        builder.reply(as_text(block, "input", "summary"))
    elif tool == "run_commands" and (commands := as_list(block, "input", "commands")):
        for number, command in enumerate(commands):
            builder.call(_nth(call_id, number), tool, command if isinstance(command, dict) else {"command": command})
    else:
        builder.call(call_id, tool, block.get("input"))


def _result(builder: EventBuilder, block: dict[str, Any]) -> None:
    call_id, content = as_text(block, "tool_use_id"), block.get("content")
    value = parse_or_none(content) or content
    reports = [each for each in as_dicts(value) or as_dicts([value]) if "success" in each]
    for number, report in enumerate(reports):
        output = as_text(report, "result") or as_text(report, "error")
        builder.result(_nth(call_id, number), output, failed=report["success"] is False)
    if _DENIED.match(text_of(content)):
        builder.refusal(call_id)
    builder.result(call_id, text_of(content), failed=block.get("is_error") is True)


def _nth(call_id: str, number: int) -> str:
    return f"{call_id}#{number + 1}" if number else call_id


def _read_task(path: Path) -> Iterator[TranscriptRecord]:
    messages, item = objects_of(path), first_of(objects_if_any(path.with_name("history_item.json")))
    stated = _FOLDER.search(text_of(first_of(messages).get("content")))
    cwd = as_text(item, "workspace") or (stated[1] if stated else "")
    builder = EventBuilder(
        thread_of("cline", path.parent.name, cwd, parent=as_text(item, "parentTaskId")), exit_line=_TASK_EXIT_LINE
    )
    task = _Task(builder, objects_if_any(path.with_name(_SHOWN)))
    time = to_millis(path.parent.name)  # Cline names a task by its start.
    for message in messages:
        task.take(message, time := to_millis(message.get("ts")) or time)
    task.conclude(before=None)
    yield from builder.records()


class _Task:
    """A task as far as it has been read."""

    def __init__(self, builder: EventBuilder, shown: list[dict[str, Any]]) -> None:
        self._builder = builder
        self._time: int | None = None
        self._tools: dict[str, str] = {}
        """The name of each call's tool, by call id, the latest last."""
        self._unsaid = [each for each in shown if each.get("say") == "completion_result" and as_text(each, "text")]

    def take(self, message: dict[str, Any], time: int | None) -> None:
        self._time, content = time, message.get("content")
        self._builder.message(at=time)
        blocks = as_dicts(content) or [{"type": "text", "text": content}]
        if message.get("isSummary"):
            self._builder.compaction(text_of(content))
        elif (role := self._builder.role_in(message)) == "assistant":
            for block in blocks:
                self._reply(block)
        elif role == "user":
            self._user(iter(blocks))

    def conclude(self, before: int | None) -> None:
        """Add the closing answers that were shown before this time, which are not always saved among the messages."""
        while self._unsaid and (before is None or (to_millis(self._unsaid[0].get("ts")) or 0) < before):
            answer = self._unsaid.pop(0)
            self._builder.message(at=to_millis(answer.get("ts")))
            self._builder.reply(answer["text"].removesuffix("HAS_CHANGES"))
        self._builder.message(at=self._time)

    def _reply(self, block: dict[str, Any]) -> None:
        if block.get("type") == "tool_use":
            self._call(as_text(block, "id"), as_text(block, "name"), as_dict(block, "input"))
        elif block.get("type") == "text":
            text = steps.without_element(as_text(block, "text"), "thinking")
            self._builder.reply(_XML_CALL.sub("", text).partition("[Response interrupted by")[0])
            for tool, body in _XML_CALL.findall(text):
                fields = ("command", "path", "query", "url", *_SPEECH.values())
                arguments = {name: body.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip() for name in fields}
                self._call("", tool, arguments)
            if "[Response interrupted by user" in text:
                self._builder.interruption()

    def _call(self, call_id: str, tool: str, arguments: dict[str, Any]) -> None:
        if tool in _SPEECH:
            words = as_text(arguments, _SPEECH[tool]).strip()
            self._unsaid = [each for each in self._unsaid if each["text"].removesuffix("HAS_CHANGES").strip() != words]
            self._builder.reply(words)
        else:
            call_id = self._builder.call(call_id, tool, arguments)
        self._tools.pop(call_id, None)
        self._tools[call_id] = tool

    def _user(self, blocks: Iterator[dict[str, Any]]) -> None:
        for block in blocks:
            text = as_text(block, "text")
            if block.get("type") == "tool_result":
                output = text_of(block.get("content"))
                header = _XML_RESULT.match(output)
                output = output[header.end() :] if header else output
                self._result(as_text(block, "tool_use_id"), output, failed=block.get("is_error") is True)
            elif header := _XML_RESULT.match(text):
                call_id = next((each for each in reversed(self._tools) if self._tools[each] == header[1]), "")
                self._result(call_id, text[header.end() :] or as_text(next(blocks, None), "text"), failed=False)
            else:
                self._prompt(_typed(text))

    def _result(self, call_id: str, output: str, *, failed: bool) -> None:
        report = as_dict(parse_or_none(output))
        if self._tools.pop(call_id, "") in _SPEECH:
            self._prompt(_typed(output))
        elif report.get("status") == "denied" or output.startswith("The user denied this"):
            self._builder.refusal(call_id, as_text(report, "feedback") or _typed(output))
        else:
            failed = failed or report.get("status") == "error" or output.startswith(_FAILED)
            self._builder.result(call_id, as_text(report, "error") or output, failed=failed)

    def _prompt(self, text: str) -> None:
        if text:
            self.conclude(before=self._time or 0)
            self._builder.prompt(text)


def _typed(text: str) -> str:
    """Return what the person wrote, which is always in a tag, after at most a line or two that introduce it."""
    found = _TYPED.match(text.strip())
    return found[2] if found else ""


READER = Reader(name="cline", version=3, recognises=_recognises, read=_read, files=_files)

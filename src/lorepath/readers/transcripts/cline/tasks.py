"""A task of Cline, Roo Code or Kilo Code: a folder with what the model was sent, and what the person was shown.

Tools are called in Anthropic's blocks or, by older versions and some models, in XML inside the reply.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.model.clock import to_millis
from lorepath.model.records import TranscriptRecord
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.loose import as_dict, as_dicts, as_text
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.dialogue import Dialogue, text_of, thread_of
from lorepath.readers.transcripts.session_files import first_of, objects_if_any, objects_of

MESSAGES, SHOWN = "api_conversation_history.json", "ui_messages.json"

# Tools through which the agent speaks, with the argument that holds its words. Their result is the person's answer.
_SPEECH = {"attempt_completion": "result", "ask_followup_question": "question"}
_SPEECH |= dict.fromkeys(("plan_mode_respond", "act_mode_respond"), "response")
_XML_CALL = re.compile(r"^<([a-z]+(?:_[a-z]+)+)>\s*(<\w+>.*?)(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
_XML_RESULT = re.compile(r"\[([a-z_]+)\b.*?\] Result:\s*", re.DOTALL)
_EXIT_LINE = r"\ACommand (?:executed|failed)(?s:.{0,500}?)[Ee]xit code:? (-?\d{1,9})\)?\.?(?:\s*Output:)?"
_TYPED = re.compile(r"(?:[^\n<]{0,200}\n+){0,2}<(task|user_message|feedback|answer)>(.*)</\1>", re.DOTALL)
_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)
_FAILED = ("The tool execution failed", "Error: ", "Error executing", "<error_details>", "Unable to apply diff")


def is_task(path: Path, first: dict[str, Any]) -> bool:
    return path.name.lower() == MESSAGES and {"role", "content"} <= first.keys()


def read(path: Path) -> Iterator[TranscriptRecord]:
    messages, item = objects_of(path), first_of(objects_if_any(path.with_name("history_item.json")))
    stated = _FOLDER.search(text_of(first_of(messages).get("content")))
    cwd = as_text(item, "workspace") or (stated[1] if stated else "")
    dialogue = Dialogue(
        thread_of("cline", path.parent.name, cwd, parent=as_text(item, "parentTaskId")), exit_line=_EXIT_LINE
    )
    task = _Task(dialogue, objects_if_any(path.with_name(SHOWN)))
    time = to_millis(path.parent.name)  # Cline names a task by its start.
    for message in messages:
        task.take(message, time := to_millis(message.get("ts")) or time)
    task.conclude(before=None)
    yield from dialogue.records()


class _Task:
    """A task as far as it has been read."""

    def __init__(self, dialogue: Dialogue, shown: list[dict[str, Any]]) -> None:
        self._dialogue = dialogue
        self._time: int | None = None
        self._tools: dict[str, str] = {}
        """By call id, the latest last."""
        self._unsaid = [each for each in shown if each.get("say") == "completion_result" and as_text(each, "text")]

    def take(self, message: dict[str, Any], time: int | None) -> None:
        self._time, content = time, message.get("content")
        self._dialogue.message(time=time)
        blocks = as_dicts(content) or [{"type": "text", "text": content}]
        if message.get("isSummary"):
            self._dialogue.compaction(text_of(content))
        elif (role := self._dialogue.role_in(message)) == "assistant":
            for block in blocks:
                self._reply(block)
        elif role == "user":
            self._user(iter(blocks))

    def conclude(self, before: int | None) -> None:
        """A closing answer is shown at once, but is not always saved among the messages."""
        while self._unsaid and (before is None or (to_millis(self._unsaid[0].get("ts")) or 0) < before):
            answer = self._unsaid.pop(0)
            self._dialogue.message(time=answer.get("ts"))
            self._dialogue.reply(answer["text"].removesuffix("HAS_CHANGES"))
        self._dialogue.message(time=self._time)

    def _reply(self, block: dict[str, Any]) -> None:
        if block.get("type") == "tool_use":
            self._call(as_text(block, "id"), as_text(block, "name"), as_dict(block, "input"))
        elif block.get("type") == "text":
            text = steps.without_element(as_text(block, "text"), "thinking")
            self._dialogue.reply(_XML_CALL.sub("", text).partition("[Response interrupted by")[0])
            for tool, body in _XML_CALL.findall(text):
                fields = ("command", "path", "query", "url", *_SPEECH.values())
                self._call(
                    "",
                    tool,
                    {name: body.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip() for name in fields},
                )
            if "[Response interrupted by user" in text:
                self._dialogue.interruption()

    def _call(self, call_id: str, tool: str, arguments: dict[str, Any]) -> None:
        if tool in _SPEECH:
            words = as_text(arguments, _SPEECH[tool]).strip()
            self._unsaid = [each for each in self._unsaid if each["text"].removesuffix("HAS_CHANGES").strip() != words]
            self._dialogue.reply(words)
        else:
            call_id = self._dialogue.call(call_id, tool, arguments)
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
            self._dialogue.refusal(call_id, as_text(report, "feedback") or _typed(output))
        else:
            failed = failed or report.get("status") == "error" or output.startswith(_FAILED)
            self._dialogue.result(call_id, as_text(report, "error") or output, failed=failed)

    def _prompt(self, text: str) -> None:
        if text:
            self.conclude(before=self._time or 0)
            self._dialogue.prompt(text)


def _typed(text: str) -> str:
    """What the person wrote is always in a tag, after at most a line or two that introduce it."""
    found = _TYPED.match(text.strip())
    return found[2] if found else ""

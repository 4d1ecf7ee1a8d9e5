"""One of Cline's sessions: `ID.messages.json`, with a manifest beside it that names the working folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.model.records import TranscriptRecord
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.loose import as_dicts, as_list, as_text
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.dialogue import Dialogue, text_of, thread_of
from lorepath.readers.transcripts.session_files import first_of, objects_if_any, objects_of

_EXIT_LINE = r"\A\[Command exited with code (\d{1,9})\]|(?m:^\[stderr\]\n)"
_TYPED = re.compile(r"<user_(?:input|command)\b[^>]{0,200}>(.*)</user_(?:input|command)>", re.DOTALL)
_DENIED = re.compile(r'.{0,20}Tool \\?"\w+\\?" was (?:denied by user|not approved)')


def is_session(document: dict[str, Any]) -> bool:
    return {"version", "agent", "sessionId", "messages"} <= document.keys()


def read(path: Path) -> Iterator[TranscriptRecord]:
    session = first_of(objects_of(path))
    manifest = first_of(objects_if_any(path.with_name(f"{path.parent.name}.json")))
    ref, lead = as_text(session, "sessionId") or path.parent.name, path.parent.name
    is_lead = session.get("agent") == "lead"
    ref = ref if is_lead or ref != lead else f"{lead}:{path.name.partition('.')[0]}"
    thread = thread_of("cline", ref, as_text(manifest, "cwd"), parent="" if is_lead else lead)
    dialogue = Dialogue(thread, exit_line=_EXIT_LINE)
    dialogue.note(branch=as_text(manifest, "metadata", "git", "branch"))
    time = manifest.get("started_at")
    for message in as_dicts(session, "messages"):
        dialogue.message(as_text(message, "id"), time := message.get("ts") or time)
        text = text_of(message.get("content"))
        if dialogue.role_in(message) == "assistant":
            dialogue.reply(text)
        elif typed := _TYPED.search(text):
            dialogue.prompt(steps.without_element(typed[1], "mode_notice"))
        elif message.get("role") == "user" and not (message.get("metadata") or text.startswith("[SYSTEM]")):
            dialogue.prompt(text)
        for block in as_dicts(message, "content"):
            if block.get("type") == "tool_use":
                _call(dialogue, block)
            elif block.get("type") == "tool_result":
                _result(dialogue, block)
    yield from dialogue.records()


def _call(dialogue: Dialogue, block: dict[str, Any]) -> None:
    """One use of `run_commands` is a call for each command, since each has its own result."""
    call_id, tool = as_text(block, "id"), as_text(block, "name")
    if tool == "submit_and_exit":
        dialogue.reply(as_text(block, "input", "summary"))
    elif tool == "run_commands" and (commands := as_list(block, "input", "commands")):
        for number, command in enumerate(commands):
            dialogue.call(_nth(call_id, number), tool, command if isinstance(command, dict) else {"command": command})
    else:
        dialogue.call(call_id, tool, block.get("input"))


def _result(dialogue: Dialogue, block: dict[str, Any]) -> None:
    call_id, content = as_text(block, "tool_use_id"), block.get("content")
    value = parse_or_none(content) or content
    reports = [each for each in as_dicts(value) or as_dicts([value]) if "success" in each]
    for number, report in enumerate(reports):
        output = as_text(report, "result") or as_text(report, "error")
        dialogue.result(_nth(call_id, number), output, failed=report["success"] is False)
    if _DENIED.match(text_of(content)):
        dialogue.refusal(call_id)
    dialogue.result(call_id, text_of(content), failed=block.get("is_error") is True)


def _nth(call_id: str, number: int) -> str:
    return f"{call_id}#{number + 1}" if number else call_id

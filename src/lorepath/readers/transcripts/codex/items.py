"""The steps in the items of a Codex rollout. Only what a person typed or did is the human's."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.jsonl import parse
from lorepath.readers.transcripts.steps import (
    IMAGE_ONLY,
    PendingCall,
    Step,
    answered,
    compaction,
    element,
    has_image,
    planned,
    prose,
    rejected,
    resulted,
    texts,
)
from lorepath.readers.transcripts.tools import Call, describe, outcome

_COMPACTED = "Another language model started to solve"
_HOST_TEXT = re.compile(
    r"# AGENTS\.md instructions|Warning: (?:apply_patch|The maximum number|Your account)"
    f"|{_COMPACTED}"
    r"|<(?:environment_context|user_instructions|turn_aborted|user_shell_command|user_action|skill"
    r"|subagent_notification|hook_prompt|goal_context|codex_internal_context|heartbeat)[ >]"
)
_IMAGE_MARK = re.compile(r"</?image(?: [^>]*)?>")
_OPENING_TAG = re.compile(r"<([a-z_]+)[ >]")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>|^Current working directory: (.+)$", re.MULTILINE)

_HEADER_END = re.compile(r"^Output:\n?", re.MULTILINE)
_HEADER_STARTS = ("Command: ", "Chunk ID: ", "Exit code: ", "Wall time", "Script ")
_EXIT = re.compile(r"^(?:Exit code: |Process exited with code )(-?\d{1,10})$", re.MULTILINE)
_SCRIPTED_EXIT = re.compile(r'"exit_code":\s?(-?[1-9]\d{0,9})')
# A script that prints a command's whole result prints it as a line of JSON.
_PRINTED_RESULT = re.compile(r'^\{"(?:chunk_id|wall_time_seconds|exit_code|output)":.*\}$', re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\w+)", re.MULTILINE)
_FAILED = re.compile(
    r"(?:\w+ ){0,2}failed\b|execution error|error:|err:|unsupported call|approval policy is|patch rejected"
)
_ABORTED = re.compile(r"(?:Wall time: .*\n)?aborted(?: by user|$)")
_REJECTED = re.compile(r"(?:[\w ]{0,40}rejected by user|user (?:rejected|cancelled) MCP tool call)")
_WRAPPED_REJECTION = re.compile(r'(?:Rejected\(\\?"|Script error:\n[\w ]{0,40})rejected by user')


_LITERAL = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
# Every string is matched, named or not, so that the scan never starts inside one.
_SCRIPT_STRING = re.compile(rf"""(?:["']?\b(cmd|command|step|status|workdir)["']?\s?:\s?)?({_LITERAL}|["'`].*)""", re.S)


class Output(NamedTuple):
    """The result of a tool call."""

    text: str
    failed: bool
    process: str
    """The id under which a command that is still running will be polled."""
    exit_status: object = None


def typed_text(content: object) -> str:
    """Return a prompt as the person typed it, without what the host and its clients put around it."""
    parts = [part.strip() for part in texts(content)]
    text = "\n".join(part for part in parts if not _HOST_TEXT.match(part) and not _IMAGE_MARK.fullmatch(part))
    if text.startswith("# ") and (request := _REQUEST.search(text)):
        text = text[request.end() :]
    return prose(text) or (IMAGE_ONLY if has_image(content) else "")


def unconfirmed_text(content: object) -> str:
    """Return the typed text of an item that may be the host's. A part that is one element is taken for the host's."""
    parts = [part for part in texts(content) if not _is_element(part.strip())]
    return typed_text(parts) or (IMAGE_ONLY if has_image(content) else "")


def shell_escape(text: str) -> str:
    """Return the `!` command that a user item reports, if it does."""
    if not text.startswith("<user_shell_command>"):
        return ""
    return "!" + element(text.partition("<result>")[0], "command")


def stated_folder(text: str) -> str | None:
    """Return the working folder, which the oldest files give only in a message."""
    found = _FOLDER.search(text) if text.startswith("<environment_context>") else None
    return (found[1] or found[2]).strip() if found else None


def compacted(message: str) -> Step:
    return compaction(message.partition("\n")[2] if message.startswith(_COMPACTED) else message)


def read_call(item: dict[str, Any], cwd: str | None, folder: str) -> tuple[Call, object]:
    """Return the call that an item makes, with its arguments."""
    kind = as_text(item, "type")
    name = as_text(item, "name") or kind.removesuffix("_call")
    arguments = item.get("arguments") or item.get("input") or item.get("action")
    if isinstance(arguments, str):
        arguments = _script_arguments(arguments) if name == "exec" else _decoded(arguments)
    if "lorepath" in (namespace := as_text(item, "namespace")):
        name = f"{namespace.rstrip('_')}__{name}"
    return describe(name, arguments, cwd, call_id=as_text(item, "call_id"), folder=folder), arguments


def plan_steps(call: Call, arguments: object) -> list[Step]:
    if call.name not in ("update_plan", "exec") or not isinstance(at(arguments, "plan"), list):
        return []
    return planned(as_dicts(arguments, "plan"), "step")


def read_output(output: object) -> Output:
    """Read a call's result, which is JSON with metadata, or text under a few lines of header, or bare text."""
    text = "\n".join(texts(output)) or as_text(output, "content")
    if text.startswith('{"output"'):
        fields = _decoded(text)
        status = at(fields, "metadata", "exit_code")
        return Output(as_text(fields, "output"), bool(status), "", status)
    if text.startswith(_HEADER_STARTS) and (end := _HEADER_END.search(text)):
        header, body = text[: end.start()], text[end.end() :]
        code, running = _EXIT.search(header), _RUNNING.search(header)
        failed = code is not None and code[1] != "0"
        if header.startswith("Script "):
            code = _SCRIPTED_EXIT.search(body)
            failed = header.startswith("Script failed") or code is not None
            if '{"' in body:
                body = _PRINTED_RESULT.sub(lambda result: as_text(_decoded(result[0]), "output") or result[0], body)
        return Output(body, failed, running[1] if running else "", code and int(code[1]))
    return Output(text, _FAILED.match(text) is not None or at(output, "success") is False, "")


def result_steps(pending: PendingCall, output: Output) -> list[Step]:
    if _REJECTED.match(output.text) or (output.failed and _WRAPPED_REJECTION.search(output.text)):
        return [rejected(pending.call, "")]
    if output.process:
        return []
    if _ABORTED.match(output.text):
        pending.call.settle("cancelled")
        return []
    pending.call.settle("ok")
    if pending.call.name == "request_user_input" and not output.failed:
        answers = as_dict(_decoded(output.text), "answers")
        return [
            step
            for question in as_dicts(pending.arguments, "questions")
            for step in answered(question, _answer_text(answers.get(as_text(question, "id"))))
        ]
    text = pending.output + output.text
    return resulted(outcome(pending.call, text, failed=output.failed, exit_status=output.exit_status))


def _answer_text(answer: object) -> str:
    return ", ".join(text.removeprefix("user_note: ") for text in texts(as_list(answer, "answers")))


def _is_element(text: str) -> bool:
    tag = _OPENING_TAG.match(text)
    return tag is not None and text.endswith(f"</{tag[1]}>")


def _decoded(text: str) -> object:
    """Return the JSON object in a string, or else the string."""
    if text.startswith("{"):
        for decode in (msgspec.json.decode, parse):
            with suppress(ValueError, RecursionError):
                return decode(text)
    return text


def _script_arguments(script: str) -> dict[str, Any]:
    """Return the commands, patches and to-dos among the strings of the JavaScript that `exec` runs."""
    strings: dict[str, list[str]] = {name: [] for name in ("cmd", "command", "step", "status", "workdir", "")}
    for name, literal in _SCRIPT_STRING.findall(script):
        strings[name].append(_unquoted(literal))
    patches = [text for text in strings[""] if "*** Begin Patch" in text]
    commands = "\n".join(strings["cmd"] + strings["command"])
    arguments: dict[str, Any] = {"command": commands or script, "input": patches, "workdir": strings["workdir"]}
    if "update_plan" in script and strings["step"]:
        pairs = zip(strings["step"], strings["status"], strict=False)
        arguments["plan"] = [{"step": step, "status": status} for step, status in pairs]
    return arguments


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(parse(literal))
    return literal[1:-1].replace("\\n", "\n")

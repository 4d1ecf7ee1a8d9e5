"""The steps in one Gemini CLI message, without the scaffolding that the CLI writes in the user's name."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.steps import Step

TYPES = ("user", "gemini", "info", "error", "warning")

_CONTEXT = ("<session_context>", "This is the Gemini CLI. We are setting up the context")
_SCAFFOLDING = (
    *_CONTEXT,
    *("Here is the user's editor context", "Here is a summary of changes in the user's editor context"),
    *("System: Please continue.", "System: Potential loop detected"),
)
_STOCK_PROMPT = "Please continue."
_SUMMARY_REPLY = "Got it. Thanks for the additional context!"
_STOCK_REPLIES = (_SUMMARY_REPLY, "Got it. Thanks for the context!")
REFERENCED_FILES = "--- Content from referenced files ---"
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)
_UNTRUSTED_TAG = re.compile(r"^</?untrusted_context>$", re.MULTILINE)
_SHELL_ESCAPE = "I ran the following shell command:\n```sh\n"
_SLASH_COMMAND = re.compile(r"/[a-z][\w:-]*(?:\s|$)")
_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\n +- |currently working in the directory: )(.+)")
_CANCELLED = ("Request cancelled.", "User cancelled the request.")
_DENIALS = ("User denied execution", "User did not allow tool call")
_EXIT_CODE = re.compile(r"^Exit Code: (-?[1-9]\d{0,9})", re.MULTILINE)
_OUTPUT_LABEL = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_TRAILER = re.compile(r"^(?:Exit Code|Process Group PGID): \S+$\n?", re.MULTILINE)
_PLAN_REFUSED = "Plan rejected."


def text_of(content: object) -> str:
    """Return the text of a string, a part or a list of either. Thoughts and function parts are left out."""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(
        text for part in parts if (text := as_text(part) or as_text(part, "text")) and not at(part, "thought")
    )


def workspace_in(message: dict[str, Any]) -> str | None:
    """Return the working folder, if this message is the context that opens a session."""
    text = text_of(message.get("content"))
    found = _WORKSPACE.search(text) if text.startswith(_CONTEXT) else None
    return found[1].strip() if found else None


def steps_of(message: dict[str, Any], prompter: Origin, cwd: str | None) -> list[Step]:
    text = text_of(message.get("content")).strip()
    match message.get("type"):
        case "user":
            return _prompt(text_of(message.get("displayContent")).strip() or text, prompter)
        case "gemini":
            found = [] if text in _STOCK_REPLIES else steps.said(Kind.TURN, "agent", text)
            for call in as_dicts(message, "toolCalls"):
                found += _call(call, cwd)
            return found
        case "info" if text in _CANCELLED:
            return [steps.interruption()]
    return []


def with_summaries_tagged(history: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield a history with its summary tagged. The model may leave the tag out, but a stock reply always follows."""
    for message, following in zip_longest(history, history[1:]):
        if text_of(at(following, "content")).strip() == _SUMMARY_REPLY:
            yield message | {"content": f"<state_snapshot>{text_of(message.get('content'))}</state_snapshot>"}
        else:
            yield message


def _prompt(text: str, origin: Origin) -> list[Step]:
    text = _HOOK_CONTEXT.sub("", text.partition(REFERENCED_FILES)[0]).strip()
    if text.startswith(_SCAFFOLDING) or text == _STOCK_PROMPT:
        return []
    if text.startswith(("<state_snapshot>", "<scratchpad>")) and "</state_snapshot>" in text:
        snapshot = text.rpartition("<state_snapshot>")[2].partition("</state_snapshot>")[0]
        return [steps.compaction(snapshot)]
    if text.startswith(_SHELL_ESCAPE):
        return steps.said(Kind.COMMAND, origin, "!" + text.removeprefix(_SHELL_ESCAPE).partition("\n```")[0])
    return steps.said(Kind.COMMAND if origin == "human" and _SLASH_COMMAND.match(text) else Kind.TURN, origin, text)


def _unwrapped(result: str) -> str:
    """Return what a tool gave, without the tags around it and what hooks have added to it."""
    return _UNTRUSTED_TAG.sub("", _HOOK_CONTEXT.sub("", result)).strip()


def _call(record: dict[str, Any], cwd: str | None) -> Iterator[Step]:
    arguments, status = as_dict(record, "args"), record.get("status")
    call = tools.describe(as_text(record, "name") or "tool", arguments, cwd, call_id=as_text(record, "id"))
    results = as_list(record, "result") or [record.get("result")]
    response = as_dict(results[0], "functionResponse", "response")
    error = as_text(response, "error")
    output = _unwrapped(error or as_text(response, "output") or as_text(record, "resultDisplay"))
    yield steps.called(call)
    if status == "success":
        call.settle("ok")
    if status == "cancelled":
        call.settle("cancelled")
        if any(denial in output for denial in _DENIALS):
            yield steps.rejected(call, "")
    elif status == "error" or error:
        yield from steps.resulted(tools.outcome(call, output, failed=True))
    elif status != "success":
        return
    elif call.name == "write_todos":
        yield from steps.planned(as_dicts(arguments, "todos"), "description")
    elif call.name == "ask_user":
        answers = at(parse_or_none(output), "answers")
        for number, question in enumerate(as_dicts(arguments, "questions")):
            yield from steps.answered(question, as_text(answers, str(number)))
    elif call.name == "exit_plan_mode" and output.startswith(_PLAN_REFUSED):
        yield steps.rejected(call, output.partition("User feedback:")[2].partition("\n\nThe plan is")[0])
    else:
        # A command that exits with an error still has the status `success`.
        code = _EXIT_CODE.search(output) if call.name == "run_shell_command" else None
        printed = _TRAILER.sub("", _OUTPUT_LABEL.sub("", output, count=1))
        yield from steps.resulted(tools.outcome(call, printed, failed=bool(code), exit_status=code and int(code[1])))

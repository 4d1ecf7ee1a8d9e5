"""The steps in Claude Code's messages and tool results. Only what a person typed or did is the human's."""

import re
from typing import Any

from lorepath.core.model.kinds import Kind
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.transcripts.steps import (
    IMAGE_ONLY,
    PendingCall,
    Step,
    answered,
    compaction,
    element,
    has_image,
    interruption,
    planned,
    rejected,
    resulted,
    said,
    texts,
    without_element,
)
from lorepath.readers.transcripts.tools import outcome, todo_list

_INTERRUPTED = "[Request interrupted by user"
_REJECTED = (
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action right now",
    "Permission prompt was aborted",
)
_REASON = re.compile(r"The user provided the following reason for the rejection:|the user said:")
_HOST_NOTES = ("Note: The user's next message may contain", "The user wants to clarify these questions")
_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_HOST_TEXT = re.compile(
    r"<(?:local-command-\w+|bash-std\w+|[a-z-]+-(?:notification|hook)|tick)[ >]"
    # Another agent's message, which may follow a line of introduction.
    r"|(?:[^\n]{0,80} sent a message[^\n]{0,80}\s+)?<(?:teammate|agent|cross-session)-message[ >]"
    r"|Caveat: The messages below were generated|Stop hook feedback:|Base directory for this skill:"
)
# The ways in that a program takes. Any other names an app, such as the editor extension, which a person types into.
_PROGRAMS = re.compile(r"sdk.*|mcp|.*github-action|.*trigger")
_COMMAND = ("<command-name>", "<command-message>")
_COMPACTED = "This session is being continued from a previous conversation"
_AFTER_SUMMARY = re.compile(
    r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation from where)"
)
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
_NO_REPLY = ("No response requested.", "(no content)")
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_NOT_RUN = re.compile(r"<tool_use_error>(?:Sibling tool call errored|Cancelled: parallel)|Hook PreToolUse:\S+ denied")
_UNFINISHED = ("Command running in background", "Command was manually backgrounded", _INTERRUPTED)


def user_steps(record: dict[str, Any], content: object, *, subagent: bool) -> list[Step]:
    """Return the steps of a user record that holds no tool result, or of a queued message."""
    if record.get("isMeta") is True:
        return []
    parts = [text for part in texts(content) if (text := _without_asides(part))]
    if record.get("isCompactSummary") is True or (parts and parts[0].startswith(_COMPACTED)):
        return [_compaction("\n".join(parts))]
    steps = interruptions(parts)
    text = "\n".join(part for part in parts if not part.startswith(_INTERRUPTED) and not _HOST_TEXT.match(part))
    if subagent:
        return steps + said(Kind.TURN, "agent", text)
    if as_text(record, "origin", "kind") not in ("", "human") or record.get("promptSource") == "system":
        return steps
    if text.startswith((*_COMMAND, "<bash-input>")):
        return steps + command_steps(text)
    if text.startswith("<user-memory-input>"):
        text = element(text, "user-memory-input")
    if not parts and has_image(content):
        text = IMAGE_ONLY
    marks = {
        "scripted": _is_scripted(record),
        "mid_turn": record.get("promptSource") == "queued",
        # Approving a plan with a fresh context opens a session with the agent's plan as its prompt.
        "stock": "planContent" in record,
    }
    return steps + said(Kind.TURN, "human", text, **{name: True for name, holds in marks.items() if holds})


def queued_steps(record: dict[str, Any], *, subagent: bool) -> list[Step]:
    """Return the steps of a message that reached the agent while it worked, and so has no user record."""
    attachment = as_dict(record, "attachment")
    if attachment.get("type") != "queued_command" or attachment.get("commandMode") not in (None, "prompt"):
        return []
    fields = {**record, **attachment, "promptSource": "queued"}
    return user_steps(fields, attachment.get("prompt"), subagent=subagent)


def command_steps(text: str) -> list[Step]:
    if text.startswith("<bash-input>"):
        return said(Kind.COMMAND, "human", "!" + element(text, "bash-input"))
    if text.startswith(_COMMAND) and (name := element(text, "command-name")):
        return said(Kind.COMMAND, "human", f"/{name.removeprefix('/')} {element(text, 'command-args')}")
    return []


def starts_work(content: object) -> bool:
    """Say whether a slash command is a prompt for the model. A command that runs locally leads with its name."""
    return any(text.startswith("<command-message>") for text in texts(content))


def interruptions(parts: list[str]) -> list[Step]:
    marked = any(part.startswith(_INTERRUPTED) for part in parts)
    return [interruption()] if marked else []


def reply_steps(record: dict[str, Any], text: str) -> list[Step]:
    if record.get("isApiErrorMessage") is True or text in _NO_REPLY:
        return []
    return said(Kind.TURN, "agent", text)


def plan_steps(name: str, arguments: object) -> list[Step]:
    """Return the plan that a call states."""
    if name in _PLAN_TOOLS:
        return said(Kind.PLAN, "agent", as_text(arguments, "plan"), form="plan")
    if name == "TodoWrite" and isinstance(at(arguments, "todos"), list):
        return planned(as_dicts(arguments, "todos"))
    return []


def result_steps(block: dict[str, Any], details: object, pending: PendingCall | None, *, subagent: bool) -> list[Step]:
    """Return the steps of a tool result. `details` is the record's `toolUseResult`."""
    output = "\n".join(texts(block.get("content")))
    failed = block.get("is_error") is True
    if failed and (reason := refusal_in(output)) is not None:
        return [rejected(pending.call if pending else None, reason)]
    if pending is None or output.startswith(_UNFINISHED):
        return []
    name = pending.call.name
    pending.call.settle("ok")
    if not failed and name == "AskUserQuestion":
        return _answers(pending.arguments, details)
    if not failed and name in ("TaskCreate", "TaskUpdate"):
        return _task(pending.arguments, details, output)
    # A subagent's plan is accepted by its parent or by nobody.
    if output.startswith("User has approved") and name in _PLAN_TOOLS and not subagent:
        return _approval(pending.arguments, details)
    if failed:
        output = without_element(output, "system-reminder")
    if blocked := failed and _is_hook_output(output):
        output = "a hook blocked the call"
    exited = _EXIT.match(output) if failed else None
    status, output = (int(exited[1]), output[exited.end() :]) if exited else (None, output)
    result = outcome(pending.call, output, failed=failed, exit_status=status)
    if blocked or (failed and _NOT_RUN.match(output)):
        pending.call.settle("cancelled")
    return resulted(result)


def _is_scripted(record: dict[str, Any]) -> bool:
    """Say whether a program wrote a prompt. Apps send what is typed through the SDK too, so that alone tells little."""
    if as_text(record, "origin", "kind") == "human":
        return False
    entrypoint = as_text(record, "entrypoint")
    return record.get("promptSource") == "sdk" if entrypoint in ("", "cli") else bool(_PROGRAMS.fullmatch(entrypoint))


def _without_asides(text: str) -> str:
    if "</" in text:
        for tag in _ASIDES:
            text = without_element(text, tag)
    return text.strip()


def _compaction(text: str) -> Step:
    if text.startswith(_COMPACTED):
        _, marked, summary = text.partition("\nSummary:")
        text = summary if marked else text.partition("\n")[2]
    return compaction(_AFTER_SUMMARY.split(text, maxsplit=1)[0])


def refusal_in(output: str) -> str | None:
    """Return the person's reason, which may be empty, if a result says that they refused its call."""
    if not output.startswith(_REJECTED):
        return None
    reason = "".join(_REASON.split(output, maxsplit=1)[1:])
    for note in _HOST_NOTES:
        reason = reason.partition(note)[0]
    return _without_asides(reason)


def _is_hook_output(output: str) -> bool:
    return re.match(r"(?:Error: )?(?:PreToolUse:\S+ hook|\w+ operation blocked by hook)", output) is not None


def _approval(arguments: object, details: object) -> list[Step]:
    """Return the approval, after the plan itself where the person edited it or the call did not carry it."""
    plan = as_text(details, "plan")
    changed = plan.strip() != as_text(arguments, "plan").strip()
    return [*said(Kind.PLAN, "agent", plan if changed else "", form="plan"), Step(Kind.APPROVAL, "human", "", {})]


def _answers(arguments: object, details: object) -> list[Step]:
    questions = {as_text(each, "question"): each for each in as_dicts(arguments, "questions")}
    return [
        step
        for question, answer in as_dict(details, "answers").items()
        for step in answered(questions.get(question, {"question": question}), ", ".join(texts(answer)))
    ]


def _task(arguments: object, details: object, output: str) -> list[Step]:
    """Return the step for one to-do. The step is read from the result, because only that gives a new to-do's id."""
    created = re.match(r"Task #(\w+)", output)
    task = at(arguments, "taskId") or at(details, "task", "id") or (created and created[1])
    subject, status = as_text(arguments, "subject"), as_text(arguments, "status")
    if not isinstance(task, str | int) or not (subject or status) or at(details, "success") is False:
        return []
    return said(Kind.PLAN, "agent", todo_list([(subject, status)]).text, form="task", task=str(task))

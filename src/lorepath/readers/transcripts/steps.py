"""Steps, which are what a vendor's record says before the `EventBuilder` gives it a key and a parent."""

import hashlib
import re
from typing import Any, NamedTuple

from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin
from lorepath.core.text.frame import without_own_output
from lorepath.readers.json_fields import as_dicts, as_text
from lorepath.readers.transcripts.tools import Call, Outcome, todo_list

IMAGE_ONLY = "[Image]"
"""The text of a prompt that was a picture and no words."""

_TEXT_PARTS = (None, "text", "input_text", "output_text")
# A program that drives an agent puts its own instructions before the person's words, in a block named for the system.
_WRAPPER = re.compile(r"\A(?:\s*<(system(?:[-_][a-z]+)+)>.*?</\1>)+", re.DOTALL)


class Step(NamedTuple):
    """An event that has no key or place yet."""

    kind: str
    origin: Origin
    text: str
    data: dict[str, Any]
    counted: bool = True
    """Whether later keys count it. They do not count a result that is found by rules which may change."""


class PendingCall(NamedTuple):
    """A call that waits for its result."""

    call: Call
    arguments: object = None
    line: int = 0
    name: str = ""
    """The name under which the call's step is keyed, and its result will be."""
    output: str = ""
    """The output that a command which is still running has printed so far."""
    poll: Call | None = None
    """The call that asks for more of that output."""


def texts(content: object) -> list[str]:
    """Return the text of a message's content, which is a string, one part or a list of parts."""
    if isinstance(content, str):
        return [content]
    parts = content if isinstance(content, list) else [content]
    return [text for part in parts if (text := _part_text(part))]


def text_of(content: object) -> str:
    """Return a message's words, or a mark if it was a picture and nothing else."""
    return "\n\n".join(texts(content)) or (IMAGE_ONLY if has_image(content) else "")


def has_image(content: object) -> bool:
    return any("image" in as_text(part, "type") for part in as_dicts(content))


def element(text: str, tag: str) -> str:
    """Return what lies between the first `<tag>` and the last `</tag>`."""
    inside = text.partition(f"<{tag}>")[2]
    end = inside.rfind(f"</{tag}>")
    return (inside if end < 0 else inside[:end]).strip()


def without_element(text: str, tag: str) -> str:
    opening, closing = f"<{tag}>", f"</{tag}>"
    kept, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]


def prose(text: str) -> str:
    """Return a message without anything that Lorepath itself wrote into it."""
    return without_own_output(text).strip()


def said(kind: str, origin: Origin, text: str, **data: object) -> list[Step]:
    """Return a step that consists of its text, or none when there is no text."""
    text = prose(_WRAPPER.sub("", text) if origin == "human" else text)
    return [Step(kind, origin, text, data)] if text else []


def interruption() -> Step:
    return Step(Kind.INTERRUPTION, "human", "", {})


def compaction(summary: str) -> Step:
    return Step(Kind.TRANSITION, "tool", prose(summary), {"change": "compaction"})


def planned(todos: list[dict[str, Any]], field: str = "content") -> list[Step]:
    """Return the plan for a whole list of to-dos, each of which has its text in `field` and a `status`."""
    return resulted(todo_list((as_text(each, field), as_text(each, "status")) for each in todos))


def called(call: Call) -> Step:
    return Step(Kind.TOOL_CALL, "agent", call.text, call.data)


def resulted(result: Outcome | None) -> list[Step]:
    if result is None:
        return []
    return [
        Step(result.kind, "agent" if result.kind == Kind.PLAN else "tool", result.text, result.data, result.counted)
    ]


def rejected(call: Call | None, reason: str) -> Step:
    if call:
        call.settle("refused")
    data = {"tool": call.name, "call": call.text} | call.reference if call else {}
    return Step(Kind.REJECTION, "human", prose(reason), data)


def answered(question: dict[str, Any], answer: str) -> list[Step]:
    """Return the step for the answer to a question, whose `options` each have a `label` and a `description`."""
    options = [
        {"text": as_text(option, "label"), "description": as_text(option, "description")}
        for option in as_dicts(question, "options")
    ]
    return said(Kind.ANSWER, "human", answer, question=as_text(question, "question"), options=options)


def digest(*parts: object) -> str:
    """Return an id for something that its source gave none."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def _part_text(part: object) -> str:
    if isinstance(part, dict):
        part = part.get("text") if part.get("type") in _TEXT_PARTS else None
    return part if isinstance(part, str) else ""

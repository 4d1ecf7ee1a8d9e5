"""Steps: what a vendor's record says, before it is given a key and a place in the tree."""

import hashlib
from typing import Any, NamedTuple

from lorepath.model.kinds import Kind
from lorepath.model.records import Origin
from lorepath.readers.loose import as_dicts, as_text
from lorepath.readers.transcripts.tools import Call, Outcome
from lorepath.text.frame import without_own_output

IMAGE_ONLY = "[Image]"
"""The text of a prompt that was a picture and no words."""

# A result comes within a few lines of its call. One that was lost must not hold up checkpoints for good.
_RESULT_LINES = 1000
_INFERRED = "#inferred-"
_TEXT_PARTS = (None, "text", "input_text", "output_text")


class Step(NamedTuple):
    """An event that has no key or place yet."""

    kind: str
    origin: Origin
    text: str
    data: dict[str, Any]

    @property
    def inferred(self) -> bool:
        """Whether it is a failure that only the output shows. The rules for those change, so no key counts them."""
        return "inferred" in self.data


class Pending(NamedTuple):
    """A call that waits for its result."""

    call: Call
    arguments: object
    line: int
    output: str = ""
    """What a command that is still running has printed so far."""
    poll: Call | None = None
    """The call that asks for more of it."""


class PendingCalls:
    """The calls that wait for a result, by id."""

    def __init__(self) -> None:
        self._calls: dict[str, Pending] = {}

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._calls

    def add(self, call_id: str, pending: Pending) -> None:
        if call_id:
            self._calls.pop(call_id, None)
            self._calls[call_id] = pending

    def take(self, call_id: str, line: int) -> Pending | None:
        pending = self._calls.pop(call_id, None)
        return pending if pending and line - pending.line < _RESULT_LINES else None

    def clear(self) -> None:
        self._calls.clear()

    def idle(self, line: int) -> bool:
        """Whether no result is expected after this line."""
        if self._calls and line - next(reversed(self._calls.values())).line >= _RESULT_LINES:
            self._calls.clear()
        return not self._calls


def texts(content: object) -> list[str]:
    """The text of a message's content, which is a string, one part or a list of parts."""
    if isinstance(content, str):
        return [content]
    parts = content if isinstance(content, list) else [content]
    return [text for part in parts if (text := _part_text(part))]


def has_image(content: object) -> bool:
    return any("image" in as_text(part, "type") for part in as_dicts(content))


def element(text: str, tag: str) -> str:
    """What lies between the first `<tag>` and the last `</tag>`."""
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
    """A message without anything that Lorepath itself wrote into it."""
    return without_own_output(text).strip()


def said(kind: str, origin: Origin, text: str, **data: object) -> list[Step]:
    """A step that consists of its text, or none when there is no text."""
    text = prose(text)
    return [Step(kind, origin, text, data)] if text else []


def called(call: Call) -> Step:
    return Step(Kind.TOOL_CALL, "agent", call.text, call.data)


def resulted(result: Outcome | None) -> list[Step]:
    if result is None:
        return []
    return [Step(result.kind, "agent" if result.kind == Kind.PLAN else "tool", result.text, result.data)]


def rejected(call: Call | None, reason: str) -> Step:
    if call:
        call.settle("refused")
    data = {"tool": call.name, "call": call.text} | call.reference if call else {}
    return Step(Kind.REJECTION, "human", prose(reason), data)


def answered(question: dict[str, Any], answer: str) -> list[Step]:
    """The answer to a question that has `question` and `options`, each with `label` and `description`."""
    options = [
        {"text": as_text(option, "label"), "description": as_text(option, "description")}
        for option in as_dicts(question, "options")
    ]
    return said(Kind.ANSWER, "human", answer, question=as_text(question, "question"), options=options)


def digest(*parts: object) -> str:
    """An id for something that its source gave none."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def inferred_key(before: str | None, step: Step) -> str:
    """The key of an inferred step, from that of the event before it."""
    return f"{counted_key(before)}{_INFERRED}{digest(step.data.get('call_id'))}"


def counted_key(key: str | None) -> str | None:
    """The key itself or, for an inferred event, that of the last event before it which is not."""
    return key and key.partition(_INFERRED)[0]


def _part_text(part: object) -> str:
    if isinstance(part, dict):
        part = part.get("text") if part.get("type") in _TEXT_PARTS else None
    return part if isinstance(part, str) else ""

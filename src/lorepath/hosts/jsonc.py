"""Edits to JSON that may have comments and trailing commas. Whatever an edit does not touch stays, byte for byte."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]
_SKIPPED = re.compile(r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|-?\d[\d.eE+-]*+|true|false|null')
_MAX_DEPTH = 200


@dataclass
class _Value:
    start: int
    end: int = 0
    lead: int = 0
    """Where it starts, counting its key."""
    comma: int | None = None
    children: dict[str | int, "_Value"] = field(default_factory=dict)
    data: Any = None


def _skip(text: str, position: int) -> int:
    match = _SKIPPED.match(text, position)
    return match.end() if match else position


def _parse(text: str, position: int, depth: int = 0) -> _Value:
    value = _Value(position)
    closing = {"{": "}", "[": "]"}.get(text[position : position + 1])
    if closing is None or depth > _MAX_DEPTH:
        if (match := _SCALAR.match(text, position)) is None:
            raise json.JSONDecodeError("Expecting a value", text, position)
        value.end, value.data = match.end(), json.loads(match[0], strict=False)
        return value
    position = _skip(text, position + 1)
    while not text.startswith(closing, position):
        lead = position
        key: str | int = len(value.children)
        if closing == "}":
            name = _parse(text, position, depth + 1)
            position = _skip(text, name.end)
            if not isinstance(name.data, str) or not text.startswith(":", position):
                raise json.JSONDecodeError("Expecting a key and a colon", text, lead)
            key, position = name.data, _skip(text, position + 1)
        value.children.pop(key, None)
        child = value.children[key] = _parse(text, position, depth + 1)
        child.lead, position = lead, _skip(text, child.end)
        if text.startswith(",", position):
            child.comma, position = position, _skip(text, position + 1)
        elif not text.startswith(closing, position):
            raise json.JSONDecodeError(f"Expecting ',' or '{closing}'", text, position)
    parts = {key: child.data for key, child in value.children.items()}
    value.end, value.data = position + 1, parts if closing == "}" else list(parts.values())
    return value


def _at(text: str, path: Path) -> _Value:
    value = _parse(text, _skip(text, 0))
    if _skip(text, value.end) < len(text):
        raise json.JSONDecodeError("Extra data", text, _skip(text, value.end))
    for step in path:
        value = value.children[step]
    return value


def loads(text: str) -> Any:
    """Raises `json.JSONDecodeError`."""
    return _at(text, ()).data


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _written(text: str, data: Any, indent: str) -> str:
    step = re.search(r'\n([ \t]+)"', text)
    return json.dumps(data, indent=step[1] if step else 2, ensure_ascii=False).replace("\n", "\n" + indent)


def put(text: str, path: Path, data: Any) -> str:
    """Set a key of an existing object, or, with the index after its last, append to an existing list."""
    holder = _at(text, path[:-1])
    if old := holder.children.get(path[-1]):
        return text[: old.start] + _written(text, data, _indent_at(text, old.lead)) + text[old.end :]
    outer = _indent_at(text, holder.start)
    indent = outer + _written(text, [0], "").split("\n")[1][:-1]
    entry = (f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else "") + _written(text, data, indent)
    # After any comment that ends the last line, so that the comment stays with its own entry.
    end = len(text[: holder.end - 1].rstrip())
    tail = text[end:] if holder.children or "\n" in text[end : holder.end] else f"\n{outer}{text[holder.end - 1 :]}"
    last = next(reversed(holder.children.values()), None)
    if last is None or last.comma is not None:
        return f"{text[:end]}\n{indent}{entry}{',' if last else ''}{tail}"
    return f"{text[: last.end]},{text[last.end : end]}\n{indent}{entry}{tail}"


def remove(text: str, path: Path) -> str:
    holder = _at(text, path[:-1])
    children, gone = list(holder.children.values()), holder.children[path[-1]]
    start, end = len(text[: gone.lead].rstrip()), gone.end if gone.comma is None else gone.comma + 1
    if "//" in text[text.rfind("\n", 0, start) : start] and not text[end:].lstrip(" \t").startswith("\n"):
        start = gone.lead  # Or what follows would join a comment.
    if len(children) == 1 and not (text[holder.start + 1 : start] + text[end : holder.end - 1]).strip():
        return text[: holder.start + 1] + text[holder.end - 1 :]
    comma = children[-2].comma if gone.comma is None and len(children) > 1 else None
    return (text[:start] if comma is None else text[:comma] + text[comma + 1 : start]) + text[end:]

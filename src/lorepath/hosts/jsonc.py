"""Edits to JSON that may have comments and trailing commas. Whatever an edit does not touch stays, byte for byte."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]
_SKIPPED = re.compile(r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_SCALAR = re.compile(_STRING.pattern + r"|-?\d[\d.eE+-]*+|true|false|null")
_STRING_OR_COMMENT = re.compile(_STRING.pattern + r"|(//[^\n]*+)|/\*.*?\*/", re.DOTALL)
_MAX_DEPTH = 200


@dataclass
class _Value:
    """A JSON value with its place in the text."""

    start: int
    end: int
    lead: int = 0
    """The offset at which the value starts, counting its key."""
    comma: int | None = None
    children: dict[str | int, "_Value"] = field(default_factory=dict)
    data: Any = None


def _skip(text: str, position: int) -> int:
    match = _SKIPPED.match(text, position)
    return match.end() if match else position


def _parse(text: str, position: int, depth: int = 0) -> _Value:
    if depth > _MAX_DEPTH:
        raise json.JSONDecodeError("Nested too deeply", text, position)
    if text.startswith(("{", "["), position):
        return _parse_container(text, position, depth)
    if (match := _SCALAR.match(text, position)) is None:
        raise json.JSONDecodeError("Expecting a value", text, position)
    return _Value(position, match.end(), data=json.loads(match[0], strict=False))


def _parse_container(text: str, start: int, depth: int) -> _Value:
    closing = "}" if text[start] == "{" else "]"
    children: dict[str | int, _Value] = {}
    position = _skip(text, start + 1)
    while not text.startswith(closing, position):
        key, value_start = _parse_key(text, position) if closing == "}" else (len(children), position)
        children.pop(key, None)  # Of a repeated key the last counts, and in its own place.
        child = children[key] = _parse(text, value_start, depth + 1)
        child.lead, position = position, _skip(text, child.end)
        if text.startswith(",", position):
            child.comma, position = position, _skip(text, position + 1)
        elif not text.startswith(closing, position):
            raise json.JSONDecodeError(f"Expecting ',' or '{closing}'", text, position)
    data = {key: child.data for key, child in children.items()}
    return _Value(start, position + 1, children=children, data=data if closing == "}" else list(data.values()))


def _parse_key(text: str, position: int) -> tuple[str, int]:
    """Return a key, and where its value starts."""
    if text.startswith('"', position):
        key = _parse(text, position)
        if text.startswith(":", colon := _skip(text, key.end)):
            return key.data, _skip(text, colon + 1)
    raise json.JSONDecodeError("Expecting a key and a colon", text, position)


def _value_at(text: str, path: Path) -> _Value:
    value = _parse(text, _skip(text, 0))
    if _skip(text, value.end) < len(text):
        raise json.JSONDecodeError("Extra data", text, _skip(text, value.end))
    for step in path:
        value = value.children[step]
    return value


def loads(text: str) -> Any:
    """Return the data of a JSON text that may have comments and trailing commas, or raise `json.JSONDecodeError`."""
    return _value_at(text, ()).data


def is_empty(text: str, path: Path) -> bool:
    """Return whether an object or a list holds nothing, not even a comment."""
    holder = _value_at(text, path)
    return not text[holder.start + 1 : holder.end - 1].strip()


def put(text: str, path: Path, data: Any) -> str:
    """Set a key of an existing object, or, with the index after its last, append to an existing list."""
    holder, key = _value_at(text, path[:-1]), path[-1]
    if old := holder.children.get(key):
        return text[: old.start] + _serialised(text, data, _indent_at(text, old.lead)) + text[old.end :]
    outer = _indent_at(text, holder.start)
    indent = outer + _indent_step(text)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    entry = f"\n{indent}{label}{_serialised(text, data, indent)}"
    # It goes after any comment that ends the last line, so that the comment stays with its own entry.
    closing = holder.end - 1
    end = len(text[:closing].rstrip())
    if not holder.children:
        gap = text[end:closing] if "\n" in text[end:closing] else f"\n{outer}"
        return text[:end] + entry + gap + text[closing:]
    last = list(holder.children.values())[-1]
    if last.comma is not None:
        return f"{text[:end]}{entry},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{entry}{text[end:]}"


def remove(text: str, path: Path) -> str:
    holder = _value_at(text, path[:-1])
    gone = holder.children[path[-1]]
    others = [each for each in holder.children.values() if each is not gone]
    start = len(text[: gone.lead].rstrip())
    end = gone.end if gone.comma is None else gone.comma + 1
    ends_in_comment = any(each[1] and each.end() == start for each in _STRING_OR_COMMENT.finditer(text, 0, start))
    if ends_in_comment and not text[end:].lstrip(" \t\r").startswith("\n"):
        start = gone.lead  # Or what follows would join a comment.
    if not (text[holder.start + 1 : start] + text[end : holder.end - 1]).strip():
        return text[: holder.start + 1] + text[holder.end - 1 :]
    if gone.comma is None and others and (comma := others[-1].comma) is not None:
        return text[:comma] + text[comma + 1 : start] + text[end:]
    return text[:start] + text[end:]


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _serialised(text: str, data: Any, indent: str) -> str:
    return json.dumps(data, indent=_indent_step(text), ensure_ascii=False).replace("\n", "\n" + indent)

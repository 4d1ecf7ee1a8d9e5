"""This module parses YAML into checked values, with every error at its line. Nothing in it is constructed or run."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.error import YAMLError

from lorepath.core.errors import BlueprintError
from lorepath.workspace.blueprint.fields import Blueprint, Field
from lorepath.workspace.blueprint.key_tree import BLUEPRINT, GENERIC, MappingList, Shape, leaves
from lorepath.workspace.blueprint.value_forms import TEXT, suggestion

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 20
# A long text counts as several values, or aliases could repeat it without end.
_CHARS_PER_VALUE = 50
_COMPACTS_TO = {"reasoning": "decision-summary", "conversation": "episode"}


class Problem(Struct, frozen=True):
    """One error in a blueprint's file."""

    line: int
    field: str
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"{self.line}: {f'{self.field}: ' if self.field else ''}{self.message} {self.suggestion}"


class ParsedFile(NamedTuple):
    """A blueprint's file once it has been read, with any errors."""

    stated: dict[str, Any]
    """The values that the file itself gives, in the units of `Blueprint`."""
    lines: dict[str, int]
    problems: list[Problem]

    @property
    def blueprint(self) -> Blueprint:
        return msgspec.convert(self.stated, Blueprint)


def parse(text: str) -> ParsedFile:
    parsed = ParsedFile({}, {}, [])
    if len(text) > MAX_BYTES:
        parsed.problems.append(Problem(1, "", f"It is larger than {MAX_BYTES // 1024} KB.", "Is it a blueprint?"))
        return parsed
    # Spaces that were pasted from a web page or a word processor indent like any other.
    text = text.replace("\u00a0", " ")
    try:
        if excess := _size_problem(text):
            parsed.problems.append(excess)
        elif (root := _composed(text)) is not None:
            parsed.stated.update(_YamlChecker(parsed).mapping(root, BLUEPRINT, ""))
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = str(getattr(error, "problem", None) or error).partition("\n")[0]
        advice = "Indent with spaces, and quote a value that holds ':' or starts with '*'."
        parsed.problems.append(Problem(mark.line + 1 if mark else 1, "", f"It is not valid YAML: {cause}.", advice))
    _cross_check(parsed)
    parsed.problems.sort(key=lambda each: each.line)
    return parsed


def require_valid(parsed: ParsedFile, path: Path | str) -> ParsedFile:
    if parsed.problems:
        raise BlueprintError(
            "\n".join([f"The blueprint {path} has errors.", *(f"{path}:{each}" for each in parsed.problems)])
        )
    return parsed


def _composed(text: str) -> Any:
    # An anchor may be used twice, which the library would warn of.
    with warnings.catch_warnings(action="ignore"):
        return YAML(typ="safe", pure=True).compose(text)


def _is_empty(node: Any) -> bool:
    return isinstance(node, nodes.ScalarNode) and node.value.lower() in ("", "~", "null")


def _size_problem(text: str) -> Problem | None:
    """Return a problem if the YAML is too deep or its aliases expand too far, counted without expanding them."""
    sizes: dict[str, int] = {}
    enclosing: list[tuple[str | None, int]] = []
    total = 0
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.AliasEvent):
            # An alias inside its own anchor never ends.
            total += MAX_VALUES if event.anchor in dict(enclosing) else sizes.get(event.anchor, 1)
        elif isinstance(event, events.CollectionStartEvent):
            enclosing.append((event.anchor, total))
            total += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = enclosing.pop()
            sizes[anchor or ""] = total - before
        elif isinstance(event, events.ScalarEvent):
            sizes[event.anchor or ""] = size = 1 + len(event.value) // _CHARS_PER_VALUE
            total += size
        line = event.start_mark.line + 1
        if total > MAX_VALUES:
            return Problem(line, "", f"Its aliases expand past {MAX_VALUES:,} values.", "Write the values out.")
        if len(enclosing) > MAX_DEPTH:
            return Problem(line, "", "It is nested too deeply.", "Check its brackets and indentation.")
    return None


class _YamlChecker:
    """A walk over the YAML that checks each key and value, and notes the problems."""

    def __init__(self, parsed: ParsedFile) -> None:
        self._parsed = parsed

    def mapping(self, node: Any, shape: Shape, path: str) -> dict[str, Any]:
        if not isinstance(node, nodes.MappingNode):
            if not _is_empty(node):
                self._fault(node, path, "It must be a mapping.", f"Put keys under it, such as '{next(iter(shape))}'.")
            return {}
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key_node, value in node.value:
            key = key_node.value if isinstance(key_node.value, str) else "?"
            key = "persona" if (path, key) == ("profiles", "identity") else key
            where = f"{path}.{key}".lstrip(".")
            if key == "<<":
                for each in reversed(value.value if isinstance(value, nodes.SequenceNode) else [value]):
                    merged |= self.mapping(each, shape, path)
            elif key in lines:
                self._fault(key_node, where, f"It is given twice; the first is on line {lines[key]}.", "Keep one.")
            elif key not in shape:
                self._fault(key_node, where, *_unknown(key, shape, path))
            else:
                lines[key] = self._parsed.lines[where] = key_node.start_mark.line + 1
                own |= self._part(key, value, shape[key], where)
        for key in (key for key, part in shape.items() if isinstance(part, Field) and part.required):
            if key not in lines and key not in merged:
                self._fault(node, path, f"It lacks '{key}'.", "Add it.")
        return merged | own

    def _part(self, key: str, node: Any, part: Field | MappingList | Shape, path: str) -> dict[str, Any]:
        """Return the key with its value, or nothing if that is faulty."""
        listed = node.value if isinstance(node, nodes.SequenceNode) else [node]
        if isinstance(part, MappingList):
            return {key: [self.mapping(each, part.fields, path) for each in listed if not _is_empty(each)]}
        if not isinstance(part, Field):
            return {key: self.mapping(node, part, path)}
        if part.form.several and not listed and key != "observability":
            self._fault(node, path, "An empty list would match nothing.", "Name at least one.")
            return {}
        values = []
        for each in listed if part.form.several else [node]:
            if not isinstance(each, nodes.ScalarNode) or not (each.value or part.form is TEXT):
                self._fault(each, path, "It needs one value.", f"Write {part.form.described.replace('`', '')}.")
                return {}
            try:
                values.append(part.form.read(each.value.strip()))
            except ValueError as advice:
                self._fault(each, path, f"'{each.value[:60]}' is not valid.", str(advice))
                return {}
        return {key: values if part.form.several else values[0]}

    def _fault(self, node: Any, path: str, message: str, advice: str) -> None:
        self._parsed.problems.append(Problem(node.start_mark.line + 1, path, message, advice))


def _unknown(key: str, shape: Shape, path: str) -> tuple[str, str]:
    for name, part in leaves(GENERIC):
        if key not in name.split(".")[-2:]:
            continue
        profile = path.split(".")[1] if path.startswith("profiles.") else None
        if profile and isinstance(part, Field) and profile not in part.only and name.startswith("profiles."):
            return "It would have no effect in this profile.", f"It belongs to {' or '.join(part.only)}."
        if name.endswith(f".{key}") or name == key:
            return "It does not belong here.", f"Move it to {name}."
    return "It is not a known key.", suggestion(key, shape)


def _cross_check(parsed: ParsedFile) -> None:
    engines: dict[str, str] = {}
    for name, profile in parsed.stated.get("profiles", {}).items():
        path = f"profiles.{name}"
        for key in ("store", "adapter"):
            if profile.get(key, "auto") not in ("auto", "embedded"):
                engines.setdefault("postgres" if profile[key] == "postgres" else "sqlite", f"{path}.{key}")
        if profile.get("compaction", {}).get("mode", "auto") not in ("auto", "none", _COMPACTS_TO.get(name)):
            field = f"{path}.compaction.mode"
            parsed.problems.append(
                Problem(parsed.lines[field], field, "That is another memory's.", f"Use {_COMPACTS_TO[name]}.")
            )
    if len(engines) > 1:
        message = f"It names PostgreSQL, but {engines['sqlite']} names SQLite, and all memories share one store."
        field = engines["postgres"]
        parsed.problems.append(Problem(parsed.lines[field], field, message, "Name the same engine everywhere."))

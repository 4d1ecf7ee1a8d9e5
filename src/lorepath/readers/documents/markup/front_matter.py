"""This module reads front matter as plain JSON values.

No YAML tag is ever constructed, aliases cannot multiply the input, and an entry that is not valid YAML
is read as the text that its author typed.
"""

import math
import re
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from lorepath.core.errors import ReadError
from lorepath.readers.limits import MAX_NESTING

if TYPE_CHECKING:
    from ruamel.yaml.nodes import Node

# Anything longer between two `---` lines is prose between two rules.
_MAX_CHARACTERS = 64 * 1024
_MAX_EXPANDED = 4 * _MAX_CHARACTERS
_TOO_DEEP = f"its front matter is nested deeper than the limit of {MAX_NESTING} levels"

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"([\w$][\w .$-]{0,60}):(.*)")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,17})")


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter, with lower-case keys, and the text with blank lines in its place."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing or closing.start() > _MAX_CHARACTERS:
        return {}, text
    source = text[opening.end() : closing.start()]
    fields = _mapping(source) or _entry_by_entry(source)
    if fields is None:
        return {}, text
    body = "\n" * text.count("\n", 0, closing.end()) + text[closing.end() :]
    return {key.lower(): value for key, value in fields.items()}, body


def strings(value: object) -> list[str]:
    """Return the strings of a field that may hold one string or number, or a list of them."""
    values = value if isinstance(value, list) else [value]
    texts = (str(each).strip() for each in values if type(each) in (str, int, float))
    return [text for text in texts if text]


@lru_cache(maxsize=1)  # A file is read as a document and then as a decision, and YAML is slow.
def _mapping(source: str) -> dict[str, Any] | None:
    from ruamel.yaml import YAML

    # ruamel would take seconds to find this out.
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[\[\]{}]", source))
    if max(depths, default=0) > MAX_NESTING:
        raise ReadError(_TOO_DEEP)
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(source)
    except RecursionError:
        raise ReadError(_TOO_DEEP) from None
    except Exception:  # Besides YAMLError, ruamel lets out ValueError, AssertionError and others.
        return None
    return _Expansion().value(root, 0) if root is not None and root.id == "mapping" else None


class _Expansion:
    """This class turns YAML nodes into values, charging each alias at its full size."""

    def __init__(self) -> None:
        self.size = 0

    def value(self, node: "Node", depth: int) -> Any:
        self.size += 1 + len(node.value)
        if self.size > _MAX_EXPANDED:
            raise ReadError("the aliases in its front matter expand too far")
        if depth > MAX_NESTING:
            raise ReadError(_TOO_DEEP)
        if isinstance(node.value, str):
            return _scalar(str(node.tag).rpartition(":")[2], node.value)
        if node.id == "sequence":  # type: ignore[attr-defined]
            return [self.value(child, depth + 1) for child in node.value]
        fields = {str(self.value(key, depth + 1)): self.value(each, depth + 1) for key, each in node.value}
        return fields.pop("<<") | fields if isinstance(fields.get("<<"), dict) else fields


def _scalar(tag: str, text: str) -> object:
    """Return a scalar's value. Dates, and numbers such as `0012`, stay as they were written."""
    if tag == "null":
        return None
    if tag == "bool":
        return text.lower() == "true"
    if tag == "int" and _DECIMAL.fullmatch(text):
        return int(text)
    if tag == "float" and re.fullmatch(r"-?\d*\.?\d++(?:e[-+]?\d+)?", text[:40]) and len(text) < 40:
        return float(text) if math.isfinite(float(text)) else text
    # An escape in double quotes can spell a surrogate, which could not be stored.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _entry_by_entry(source: str) -> dict[str, Any] | None:
    """Read what is not YAML as a whole, or give None when it is prose."""
    entries: list[list[str]] = []
    for line in source.split("\n"):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if _KEY.match(line):
            entries.append([line])
        elif entries and line[0] in " \t-]}":
            entries[-1].append(line)
        else:
            return None
    fields: dict[str, Any] = {}
    for lines in entries:
        fields |= _mapping("\n".join(lines)) or _as_typed(lines)
    return fields


def _as_typed(lines: list[str]) -> dict[str, Any]:
    key, _, first = lines[0].partition(":")
    rest = [line.strip() for line in lines[1:]]
    if not first.strip() and all(line.startswith("-") for line in rest):
        return {key.strip(): [_unquoted(line[1:]) for line in rest]}
    value = " ".join([first, *rest]).strip()
    if value.startswith("[") and value.endswith("]"):
        return {key.strip(): split_commas(value[1:-1])}
    return {key.strip(): _unquoted(value)}


def split_commas(text: str) -> list[str]:
    """Return the items of `a, "b", *.{c,d}`. A comma between braces belongs to its glob."""
    items = re.findall(r"(?:\{[^{}]*\}|[^,])+", text)
    return [item for item in map(_unquoted, items) if item]


def _unquoted(text: str) -> str:
    text = text.strip()
    quoted = len(text) > 1 and text[0] in "\"'" and text.find(text[0], 1) == len(text) - 1
    return text[1:-1] if quoted else text

"""This module defines the forms of a field's value: how each is read, written back, and described to editors."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

_TIME_UNITS = {"y": 31_536_000_000, "w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_TIME_WORDS = {
    "year": "y",
    "month": "mo",
    "week": "w",
    "day": "d",
    "hour": "h",
    "hr": "h",
    "minute": "m",
    "min": "m",
    "second": "s",
    "sec": "s",
    "millisecond": "ms",
}
_MONTH = 30 * _TIME_UNITS["d"]
_SIZE_UNITS = {"GiB": 1 << 30, "GB": 10**9, "MiB": 1 << 20, "MB": 10**6, "KiB": 1 << 10, "KB": 1000, "B": 1}
_QUANTITY = re.compile(r"([1-9]\d{0,2}(?:[,_]\d{3}){1,5}|\d{1,18}(?:\.\d{1,6})?)\s*([A-Za-z]*)", re.ASCII)
_LARGEST = 1 << 59
_LONGEST_TEXT = 2000
_SMALLEST_EPISODE = 100
# Matching a pattern can take a time that grows as a power of its wildcards.
_MOST_WILDCARDS = 6
_NO_LIMIT = ("none", "null", "~", "unlimited")
_NO_END = (*_NO_LIMIT, "forever", "project", "never")


class Form(NamedTuple):
    """One way of writing a value, such as a duration or a choice of words."""

    read: Callable[[str], Any]
    """The function that parses a scalar's text. It raises `ValueError` with what would have been right."""
    schema: dict[str, Any]
    described: str
    write: Callable[[Any], Any] = lambda value: value
    several: bool = False
    """Whether the value is a list, of which one value may be written bare."""


def suggestion(given: str, known: Iterable[str]) -> str:
    import difflib

    choices = list(known)
    close = difflib.get_close_matches(given.lower(), choices, 1, 0.6)
    return f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(choices)}."


def choice(*names: str, **synonyms: str) -> Form:
    def plain(text: str) -> str:
        return text.lower().replace("-", "_")

    spellings = {plain(name): name for name in names} | synonyms

    def read(text: str) -> str:
        if plain(text) not in spellings:
            raise ValueError(suggestion(text, names))
        return spellings[plain(text)]

    return Form(read, {"enum": [*names, *synonyms]}, ", ".join(f"`{name}`" for name in names))


def several(form: Form) -> Form:
    schema = {"anyOf": [form.schema, {"type": "array", "items": form.schema}]}
    return Form(form.read, schema, f"a list of {form.described}", list, several=True)


def _quantity(text: str, units: dict[str, int], example: str) -> Decimal:
    if match := _QUANTITY.fullmatch(text):
        unit = match[2].lower()
        unit = _TIME_WORDS.get(unit.removesuffix("s"), unit)
        factor = {name.lower(): size for name, size in units.items()}.get(unit, 0)
        value = Decimal(re.sub("[,_]", "", match[1])) * factor
        if 0 < value < _LARGEST:
            return value
    raise ValueError(f"Write {example}.")


def _whole(text: str) -> int:
    value = _quantity(text, {"": 1, "k": 1000}, "a whole number above zero, such as 50000")
    # In much of the world, 50.000 is fifty thousand.
    if value != math.floor(value) or re.fullmatch(r"\d{1,3}\.000", text):
        raise ValueError("Write a whole number, without a decimal point.")
    return int(value)


def _episode_size(text: str) -> int:
    if (tokens := _whole(text)) < _SMALLEST_EPISODE:
        raise ValueError(f"Allow at least {_SMALLEST_EPISODE} tokens, or an episode may not fit.")
    return tokens


def _text(text: str) -> str:
    words = " ".join(text.split())
    if len(words) > _LONGEST_TEXT or any(unicodedata.category(each) in ("Cc", "Cs") for each in words):
        raise ValueError(f"Write at most {_LONGEST_TEXT:,} characters, all of which can be printed.")
    return words


def _name(text: str) -> str:
    if not text:
        raise ValueError("Write a name, or '*' for all.")
    return _text(text)


def _pattern(text: str) -> str:
    from pathspec import GitIgnoreSpec

    if re.search(r"\\\w", text):
        raise ValueError("Write paths with forward slashes.")
    if len(re.findall(r"\*+", text)) > _MOST_WILDCARDS:
        raise ValueError(f"Use at most {_MOST_WILDCARDS} wildcards in a pattern.")
    pattern = re.sub(r"^\./", "/", text)
    try:
        usable = any(each.include is not None for each in GitIgnoreSpec.from_lines([pattern]).patterns)
    except (ValueError, re.error):
        usable = False
    if not (usable and pattern.isprintable()):
        raise ValueError("Write a pattern as in .gitignore, such as docs/private/ or '*.key'.")
    return pattern


def _in_largest(value: int, units: dict[str, int]) -> str:
    return next(f"{value // size}{name}" for name, size in units.items() if value % size == 0)


def _span(text: str) -> int:
    if re.search(r"\d\s*M$", text):
        raise ValueError("Write 'mo' for months or 'm' for minutes.")
    units = {**_TIME_UNITS, "mo": _MONTH}
    return math.ceil(_quantity(text, units, "a number with its unit, such as 14d, 12h or 500ms"))


def _written_span(value: int) -> str:
    return _in_largest(value, {name: size for name, size in _TIME_UNITS.items() if name != "w"})


def _optional(form: Form, words: tuple[str, ...], written: str) -> Form:
    def read(text: str) -> Any:
        try:
            return None if text.lower() in words else form.read(text)
        except ValueError as advice:
            raise ValueError(f"{advice} It can also be '{written}'.") from None

    return Form(
        read,
        {"anyOf": [form.schema, {"enum": [*words, None]}]},
        f"{form.described}, or `{written}`",
        lambda value: written if value is None else form.write(value),
    )


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false", "yes", "no", "on", "off"):
        raise ValueError("Write true or false.")
    return text.lower() in ("true", "yes", "on")


def _address(text: str) -> str:
    if not (re.fullmatch(r"https?://[^\s/@?#]+(?:/[^\s?#]*)?", text) and text.isprintable()):
        raise ValueError("Write an http:// or https:// address, without credentials or a query.")
    return text


def _latency(text: str) -> float:
    value = _quantity(text, {"": 1, "ms": 1, "s": 1000}, "milliseconds above zero, such as 50")
    return math.ceil(value * 1000) / 1000


_WITH_UNIT = {"type": "string", "pattern": "^[0-9][0-9.,_]* ?[A-Za-z]*$"}

TEXT = Form(_text, {"type": ["string", "null"]}, "text")
NAME = Form(_name, {"type": "string", "minLength": 1}, "text")
PATTERN = Form(_pattern, NAME.schema, "text")
TRUTH = Form(_truth, {"type": "boolean"}, "`true` or `false`")
COUNT = Form(_whole, {"anyOf": [{"type": "integer", "minimum": 1}, _WITH_UNIT]}, "a whole number")
EPISODE_SIZE = Form(_episode_size, COUNT.schema, f"a whole number from {_SMALLEST_EPISODE}")
SPAN = Form(_span, _WITH_UNIT, "a duration such as `14d`", _written_span)
LIMIT = _optional(COUNT, _NO_LIMIT, "none")
LIFETIME = _optional(SPAN, _NO_END, "forever")
DELAY = _optional(SPAN, _NO_END, "never")
ADDRESS = _optional(Form(_address, {"type": "string", "pattern": "^https?://"}, "a URL"), _NO_LIMIT, "none")
LATENCY = _optional(
    Form(
        _latency,
        {"anyOf": [{"type": "number", "exclusiveMinimum": 0}, _WITH_UNIT]},
        "milliseconds",
        lambda value: int(value) if value == int(value) else value,
    ),
    _NO_LIMIT,
    "none",
)
SIZE = _optional(
    Form(
        lambda text: math.ceil(_quantity(text, {"": 1, **_SIZE_UNITS}, "a size such as 500MB or 2GiB")),
        COUNT.schema,
        "a size such as `500MB`",
        lambda value: _in_largest(value, _SIZE_UNITS),
    ),
    _NO_LIMIT,
    "none",
)

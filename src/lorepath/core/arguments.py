"""Checks on what callers pass, with messages that say what would have been right."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec

from lorepath.core.errors import InputError

_MAX_NESTING = 200


def many(value: str | Iterable[str] | None) -> list[str]:
    """Return one string or several as a list. A bare string is never split into its characters."""
    return [value] if isinstance(value, str) else list(value or ())


def texts(name: str, value: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one string or several as a tuple, and refuse anything else."""
    listed = many(value) if value is None or isinstance(value, Iterable) else [value]
    if not all(isinstance(each, str) for each in listed):
        raise InputError(f"{name} must be a string or a list of strings, not {value!r}.")
    return tuple(listed)


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise InputError(f"{value!r} is not a {name}. Choose from {', '.join(choices)}.")
    return value


def at_least_one(name: str, value: int) -> int:
    return at_least(1, name, value)


def at_least(least: int, name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value


def proportion(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be between 0 and 1, not {value!r}.")
    return float(value)


def json_object(name: str, value: Mapping[str, Any]) -> dict[str, Any]:
    try:
        plain = msgspec.json.decode(msgspec.json.encode(dict(value)), type=dict[str, Any])
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} must be plain JSON: {error}.") from error
    level: list[Any] = [plain]
    for _ in range(_MAX_NESTING):
        values = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        if not (level := [child for child in values if isinstance(child, dict | list)]):
            return plain
    raise InputError(f"{name} is nested deeper than the limit of {_MAX_NESTING} levels.")


def storable(text: str) -> str:
    """Return the text without lone surrogates, which a command line can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()

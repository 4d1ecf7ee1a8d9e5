"""Access to parsed data in which any field may be missing or of the wrong type. Nothing here raises."""

from typing import Any


def at(value: object, *keys: str) -> Any:
    """Return what lies under these keys, one inside the other, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_dict(value: object, *keys: str) -> dict[str, Any]:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}


def as_list(value: object, *keys: str) -> list[Any]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def as_dicts(value: object, *keys: str) -> list[dict[str, Any]]:
    return [each for each in as_list(value, *keys) if isinstance(each, dict)]


def as_text(value: object, *keys: str) -> str:
    for key in keys:  # This is `at`, without the call: a reader comes here several times for every line.
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""

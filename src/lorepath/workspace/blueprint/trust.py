"""This module limits a repository's blueprint, which can tighten what the user has stated and never loosen it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lorepath.workspace.blueprint.fields import LIMITS, Field
from lorepath.workspace.blueprint.key_tree import GENERIC, leaves

Stated = Mapping[str, Any]

REFUSAL = "A repository's blueprint cannot set this, so it is refused."
_BY_KEY = {path.rpartition(".")[2]: part for path, part in leaves(GENERIC) if isinstance(part, Field)}


def overreach(stated: Stated, prefix: str = "") -> Iterator[str]:
    """Yield the fields whose values are the user's alone to give."""
    for key, value in stated.items():
        if isinstance(value, dict):
            yield from overreach(value, f"{prefix}{key}.")
        elif _is_reserved(key, value):
            yield prefix + key


def permitted(stated: Stated) -> dict[str, Any]:
    """Return what is stated, less the values that are the user's alone to give."""
    return {
        key: permitted(value) if isinstance(value, dict) else value
        for key, value in stated.items()
        if not _is_reserved(key, value)
    }


def without_consent(stated: Stated) -> dict[str, Any]:
    """Return a repository's wishes without its retention, which would hide the user's own memories from them."""
    profiles = {
        name: {key: value for key, value in profile.items() if key != "retention"}
        for name, profile in stated.get("profiles", {}).items()
    }
    return {**stated, "profiles": profiles} if profiles else dict(stated)


def overlaid(base: Stated, top: Stated) -> dict[str, Any]:
    """Merge one of the user's files over another. Rules and labels add up."""
    return _merged(base, top, lambda holder, key, value: value)


def tightened(own: Stated, theirs: Stated) -> dict[str, Any]:
    """Merge a repository's file over the user's, by each field's own rule."""
    return _merged(own, theirs, _tighter)


def _is_reserved(key: str, value: Any) -> bool:
    return key in _BY_KEY and _BY_KEY[key].reserved(value)


def _merged(base: Stated, top: Stated, choose: Callable[[Stated, str, Any], Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict):
            merged[key] = _merged(base.get(key, {}), value, choose)
        elif key not in _BY_KEY:  # A list of rules or of labels.
            merged[key] = [*base.get(key, ()), *value]
        else:
            merged[key] = choose(base, key, value)
    return merged


def _tighter(own: Stated, key: str, theirs: Any) -> Any:
    if key == "on_limit" and any(own.get(limit) for limit in LIMITS):
        # The user's limit comes with its answer, even where they left that at the default.
        return own.get(key, "refuse")
    return theirs if own.get(key) is None else _BY_KEY[key].merge(own[key], theirs)

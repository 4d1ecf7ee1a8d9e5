"""What a repository's blueprint may say. It can tighten what the user has stated, and never loosen it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lorepath.blueprint.values import LIMITS, Policy

Stated = Mapping[str, Any]

REFUSAL = "A repository's blueprint cannot set this, so it is refused."
_DEFAULT = Policy()
_RECHECK = "activation_requires_recheck"
# By key, whether a value is one that only the user's own blueprint may give.
_RESERVED: dict[str, Callable[[Any], bool]] = {
    "pdp_endpoint": lambda value: value is not None,
    "pdp_timeout": lambda value: value != _DEFAULT.pdp_timeout,
    "external_pdp": lambda value: value == "none",
    _RECHECK: lambda value: value is False,
    "on_policy_error": lambda value: value == "local_rules",
    "store": lambda value: value == "postgres",
    "adapter": lambda value: value == "postgres",
}
_LOWER_IS_TIGHTER = (
    *LIMITS,
    *("retention", "stale_after", "reauthorize_after"),
    *("activation_max_tokens", "max_tokens", "max_items"),
)
_TIGHTEST = {
    "export": "deny",
    "import": "deny",
    "deletion": "scrub",
    "default_action": "deny",
    "external_pdp": "required",
    "on_embedding_error": "fail",
    "refresh": "on_snapshot_change",
    _RECHECK: True,
}
# Where the user has stated one of these, their word stands.
_USERS_TO_KEEP = (
    *("on_limit", "observability", "store", "adapter", "embedding_adapter", "branch_policy", "mode"),
    *("on_policy_error", "pdp_endpoint", "pdp_timeout"),
)


def overreach(stated: Stated, prefix: str = "") -> Iterator[str]:
    """The fields whose values are the user's alone to give."""
    for key, value in stated.items():
        if isinstance(value, dict):
            yield from overreach(value, f"{prefix}{key}.")
        elif _is_reserved(key, value):
            yield prefix + key


def permitted(stated: Stated) -> dict[str, Any]:
    """All but the overreach."""
    return {
        key: permitted(value) if isinstance(value, dict) else value
        for key, value in stated.items()
        if not _is_reserved(key, value)
    }


def overlaid(base: Stated, top: Stated) -> dict[str, Any]:
    """One of the user's files over another. Rules and labels add up."""
    return _merged(base, top, lambda holder, key, value: value)


def tightened(own: Stated, theirs: Stated) -> dict[str, Any]:
    """A repository's file over the user's."""
    return _merged(own, theirs, _tighter)


def _is_reserved(key: str, value: Any) -> bool:
    return key in _RESERVED and _RESERVED[key](value)


def _merged(base: Stated, top: Stated, choose: Callable[[Stated, str, Any], Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict):
            merged[key] = _merged(base.get(key, {}), value, choose)
        elif key in ("rules", "labels"):
            merged[key] = [*base.get(key, ()), *value]
        else:
            merged[key] = choose(base, key, value)
    return merged


def _tighter(own: Stated, key: str, theirs: Any) -> Any:
    if key == "on_limit" and any(own.get(limit) for limit in LIMITS):
        # The user's limit comes with its answer, even where they left that at the default.
        return own.get(key, "refuse")
    if own.get(key) is None:
        return theirs
    if key in _LOWER_IS_TIGHTER:
        return own[key] if theirs is None else min(own[key], theirs)
    return own[key] if key in _USERS_TO_KEEP or own[key] == _TIGHTEST.get(key) else theirs

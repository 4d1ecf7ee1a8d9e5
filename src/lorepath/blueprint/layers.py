"""The blueprints in force: a repository's over the user's own over the defaults.

A repository is not trusted. Its blueprint governs its own project alone, adds to the user's policy without
replacing any of it, and can only tighten what the user has limited.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from lorepath.blueprint.values import LIMITS, Blueprint, Policy
from lorepath.errors import BlueprintError, ReadError

if TYPE_CHECKING:
    from lorepath.blueprint.parsing import Parsed

FILE_NAME = "lorepath.yaml"
_RECHECK = "activation_requires_recheck"
_LOWER_IS_TIGHTER = (
    *LIMITS,
    "retention",
    "stale_after",
    "reauthorize_after",
    "activation_max_tokens",
    "max_tokens",
    "max_items",
)
_TIGHTEST = {"export": "deny", "import": "deny", "deletion": "scrub", "default_action": "deny", _RECHECK: True}
# What the user's word stands on, whatever a repository says.
_USERS_TO_KEEP = ("on_limit", "observability", "store", "adapter", "branch_policy", "mode")


@dataclass(frozen=True, eq=False)
class Layers:
    own: Blueprint = field(default_factory=Blueprint)
    """The user's. It holds for every project, and its word is enough to delete."""
    project: Blueprint = field(default_factory=Blueprint)
    """What holds for this project. Its policy is the user's; the repository's is apart."""
    repository_policy: Policy | None = None
    stated: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    refused: tuple[str, ...] = ()
    """What the repository's file asked for and may not have."""
    consented: bool = False
    """Whether the user named the repository's file, and so agrees to what it would delete."""
    repository_stated: Mapping[str, Any] = field(default_factory=dict)

    @property
    def deleting(self) -> Blueprint:
        """The blueprint on whose word text may be deleted."""
        return self.project if self.consented else self.own

    @cached_property
    def users_alone(self) -> "Layers":
        return Layers(self.own, self.own, files=self.files) if self.repository_policy else self

    def described(self) -> tuple[Blueprint, Mapping[str, Any]]:
        """All that is in force as one blueprint, for reading, with the part of it that was stated."""
        stated = _over(self.stated, {"policy": self.repository_stated}, tighten=True)
        return msgspec.convert(stated, Blueprint), stated

    def with_policy_of(self, current: "Layers") -> "Layers":
        """The user's policy follows them into every project, even where a named file gave it."""
        own = msgspec.structs.replace(self.own, policy=current.own.policy)
        return replace(self, own=own, files=(*self.files, *current.files))


def read(path: Path) -> "Parsed":
    from lorepath.blueprint.parsing import parse
    from lorepath.readers.decoding import read_text

    try:
        return parse(read_text(path))
    except ReadError as error:
        raise BlueprintError(f"The blueprint {path} cannot be read: {error}.") from error


def load(user_file: Path, root: Path | None, given: Path | None = None) -> Layers:
    """A file that the user names takes the place of the repository's, and counts as the user's own."""
    theirs = root / FILE_NAME if root and os.path.lexists(root / FILE_NAME) else None
    trusted = [user_file] if user_file.exists() else []
    if given and not (theirs and given.exists() and theirs.exists() and given.samefile(theirs)):
        trusted, theirs = [*trusted, given], None
    if not trusted and not theirs:
        return Layers()
    from lorepath.blueprint.parsing import require_valid

    stated: dict[str, Any] = {}
    for path in trusted:
        stated = _over(stated, require_valid(read(path), path).stated)
    own = msgspec.convert(stated, Blueprint)
    if theirs is None or root is None:
        return Layers(own, own, None, stated, tuple(trusted))
    if not theirs.resolve().is_relative_to(root):
        raise BlueprintError(f"The blueprint {theirs} is a link out of the project. Name its target with --blueprint.")
    parsed = require_valid(read(theirs), theirs)
    refused = tuple(
        f"{theirs}:{parsed.lines[name]}: {name}: {why}" for name, why in overreach(parsed.stated, remove=True)
    )
    policy = msgspec.convert(parsed.stated.get("policy", {}), Policy)
    # Its policy is judged beside the user's, so only the wish for a recheck is merged.
    recheck = {key: value for key, value in parsed.stated.get("policy", {}).items() if key == _RECHECK}
    wishes = {**parsed.stated, "policy": recheck}
    stated = _over(stated, wishes, tighten=True)
    return Layers(
        own,
        msgspec.convert(stated, Blueprint),
        policy,
        stated,
        (*trusted, theirs),
        refused,
        given is not None,
        parsed.stated.get("policy", {}),
    )


def overreach(stated: dict[str, Any], *, remove: bool = False) -> list[tuple[str, str]]:
    """The fields that only the user's own blueprint may set, with the reason."""

    def candidates() -> Iterator[tuple[dict[str, Any], str, str, bool]]:
        policy = stated.get("policy", {})
        yield policy, "policy", "pdp_endpoint", policy.get("pdp_endpoint") is not None
        yield policy, "policy", _RECHECK, policy.get(_RECHECK) is False
        for name, profile in stated.get("profiles", {}).items():
            yield from (
                (profile, f"profiles.{name}", key, profile.get(key) == "postgres") for key in ("store", "adapter")
            )
            fallback = profile.get("fallback", {})
            yield (
                fallback,
                f"profiles.{name}.fallback",
                "on_policy_error",
                fallback.get("on_policy_error") == "local_rules",
            )

    found = [(holder, path, key) for holder, path, key, too_far in candidates() if too_far]
    for holder, _, key in found if remove else ():
        del holder[key]
    return [(f"{path}.{key}", "A repository's blueprint cannot set this, so it is refused.") for _, path, key in found]


def _over(base: Mapping[str, Any], top: Mapping[str, Any], *, tighten: bool = False) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict):
            merged[key] = _over(base.get(key, {}), value, tighten=tighten)
        elif key in ("rules", "labels"):
            merged[key] = [*base.get(key, ()), *value]
        elif not tighten or base.get(key) is None:
            merged[key] = value
        elif key in _LOWER_IS_TIGHTER:
            merged[key] = base[key] if value is None else min(base[key], value)
        elif key not in _USERS_TO_KEEP and base[key] != _TIGHTEST.get(key):
            merged[key] = value
    return merged

"""This module layers the blueprints: a repository's over the user's own over the defaults.

A repository is not trusted. Its blueprint governs its own project alone, adds to the user's policy without
replacing any of it, and can only tighten what the user has limited.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from lorepath.core.errors import BlueprintError, ReadError
from lorepath.workspace.blueprint.fields import Blueprint, Policy

if TYPE_CHECKING:
    from lorepath.workspace.blueprint.parser import ParsedFile

FILE_NAME = "lorepath.yaml"


@dataclass(frozen=True, eq=False)
class Layers:
    """The user's blueprint and a repository's, apart and merged."""

    own: Blueprint = field(default_factory=Blueprint)
    """The user's blueprint. It holds for every project, and its word is enough to delete."""
    project: Blueprint = field(default_factory=Blueprint)
    """The blueprint for this project. Its policy is the user's; the repository's is kept apart."""
    wished: Blueprint | None = None
    """The blueprint that would hold if the user agreed to all that the repository's file asks."""
    repository_policy: Policy | None = None
    stated: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    refused: tuple[str, ...] = ()
    """What the repository's file asked for and may not have."""
    consented: bool = False
    """Whether the user named the repository's file, and so agrees to what it would hide or delete."""
    repository_stated: Mapping[str, Any] = field(default_factory=dict)
    """What the repository's file states under `policy`."""

    @property
    def deleting(self) -> Blueprint:
        """Return the blueprint on whose word text may be hidden by age, or deleted."""
        return self.project if self.consented else self.own

    @property
    def with_consent(self) -> Blueprint:
        """Return the blueprint that `gc --yes` applies."""
        return self.wished or self.project

    @property
    def policies(self) -> tuple[Policy, ...]:
        """Return the user's policy and any repository's. Each of them must allow a read."""
        return (self.own.policy, self.repository_policy) if self.repository_policy else (self.own.policy,)

    @cached_property
    def users_alone(self) -> "Layers":
        return Layers(self.own, self.own, files=self.files) if self.repository_policy else self

    def described(self) -> tuple[Blueprint, Mapping[str, Any]]:
        """Return all that is in force as one blueprint, for reading, with the part of it that was stated."""
        from lorepath.workspace.blueprint import trust

        stated = trust.tightened(self.stated, {"policy": self.repository_stated})
        return msgspec.convert(stated, Blueprint), stated

    def with_policy_of(self, current: "Layers") -> "Layers":
        """Return these layers with the user's policy, which follows them everywhere even if a named file gave it."""
        own = msgspec.structs.replace(self.own, policy=current.own.policy)
        return replace(self, own=own, files=(*self.files, *current.files))


def read(path: Path) -> "ParsedFile":
    from lorepath.readers.decoding import read_text
    from lorepath.workspace.blueprint.parser import parse

    try:
        return parse(read_text(path))
    except ReadError as error:
        raise BlueprintError(f"The blueprint {path} cannot be read: {error}.") from error


def load(user_file: Path, root: Path | None, given: Path | None = None) -> Layers:
    """Load the user's blueprint and the repository's. A `given` file replaces the latter, and counts as the user's."""
    theirs = root / FILE_NAME if root and os.path.lexists(root / FILE_NAME) else None
    trusted = [user_file] if user_file.exists() else []
    if given and not (theirs and given.exists() and theirs.exists() and given.samefile(theirs)):
        trusted, theirs = [*trusted, given], None
    own = _users_own(trusted) if trusted else Layers()
    return _with_repository(own, theirs, consented=given is not None) if theirs else own


def _valid(path: Path) -> "ParsedFile":
    from lorepath.workspace.blueprint.parser import require_valid

    return require_valid(read(path), path)


def _users_own(files: list[Path]) -> Layers:
    from lorepath.workspace.blueprint import trust

    stated: dict[str, Any] = {}
    for path in files:
        stated = trust.overlaid(stated, _valid(path).stated)
    own = msgspec.convert(stated, Blueprint)
    return Layers(own, own, stated=stated, files=tuple(files))


def _with_repository(below: Layers, path: Path, *, consented: bool) -> Layers:
    from lorepath.workspace.blueprint import trust

    if not Path(os.path.realpath(path)).is_relative_to(path.parent.resolve()):
        raise BlueprintError(f"The blueprint {path} is a link out of the project. Name its target with --blueprint.")
    parsed = _valid(path)
    wishes = trust.permitted(parsed.stated)
    policy = wishes.get("policy", {})
    # Its policy is judged beside the user's, so only the wish for a recheck is merged.
    wishes["policy"] = {key: value for key, value in policy.items() if key == "activation_requires_recheck"}
    stated = trust.tightened(below.stated, wishes if consented else trust.without_consent(wishes))
    return Layers(
        own=below.own,
        project=msgspec.convert(stated, Blueprint),
        wished=msgspec.convert(trust.tightened(below.stated, wishes), Blueprint),
        repository_policy=msgspec.convert(policy, Policy),
        stated=stated,
        files=(*below.files, path),
        refused=tuple(
            f"{path}:{parsed.lines[name]}: {name}: {trust.REFUSAL}" for name in trust.overreach(parsed.stated)
        ),
        consented=consented,
        repository_stated=policy,
    )

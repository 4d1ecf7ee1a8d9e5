"""A bundle is what one file of the sync folder holds. Its fields are part of the stored format."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from lorepath.core.model.events import Erased
from lorepath.core.model.nodes import Node
from lorepath.store.tombstones import ends_of

VERSION = 1


class Change(Struct, frozen=True, array_like=True):
    """One version of a node. It stands alone, so changes can arrive in any order."""

    node: Node
    scope: str
    owner: str
    """The sender's own name is left empty, here and in the scope, since a person's login differs between machines."""
    stamp: int
    valid_from: int | None
    retired_at: int | None


class Head(Struct, frozen=True, order=True, array_like=True):
    """The end of a thread's live path, with how much of the thread its sender had. The greater head is followed."""

    latest: int
    events: int
    leaf: str


class Project(Struct, frozen=True, omit_defaults=True):
    """A project, with the marks that are the same on every machine."""

    name: str
    merged_into: str | None = None
    marks: tuple[str, ...] = ()


class Bundle(Struct, frozen=True, kw_only=True):
    """Some changes or some erasures, with the projects that they are about."""

    version: int = VERSION
    machine: str = ""
    written_at: int = 0
    projects: dict[str, Project] = {}
    changes: Sequence[Change] = ()
    heads: dict[str, Head] = {}
    erasures: Sequence[Erased] = ()
    forgotten_projects: dict[str, int] = {}
    """The projects that those erasures forgot whole, each with the time up to which all that it holds is to go."""
    replaces: Sequence[str] = ()
    """The files whose content this one holds, less what was forgotten. Whoever has read them all can pass it over."""


def under_name(scope: str, old: str, new: str) -> str:
    """Return a scope with one owner's name changed for another."""
    project, tilde, owner = scope.partition("~")
    return f"{project}~{new}" if tilde and owner == old else scope


def without_unnamed(changes: Iterable[Change]) -> list[Change]:
    """Return the changes without the implied nodes that none of the others leads to, since a name is text too."""
    listed = list(changes)
    implied = {each.node.id: each.node for each in listed if each.node.implied}
    frontier, named = [each.node for each in listed if not each.node.implied], set[str]()
    while frontier:
        reached = ends_of(frontier) - named
        named |= reached
        frontier = [implied[each] for each in reached if each in implied]
    return [each for each in listed if not each.node.implied or each.node.id in named]

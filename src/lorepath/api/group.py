"""The base of `Memory` and its groups: a workspace, and the eviction that follows a write past a limit."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from lorepath.workspace.workspace import Workspace

_P = ParamSpec("_P")
_T = TypeVar("_T")
_G = TypeVar("_G", bound="Group")


class Group:
    """A set of public methods that act on one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace


def workspace_of(group: Group) -> Workspace:
    """Return the workspace behind a memory, for the explorer's own queries."""
    return group._workspace


def writes(method: Callable[Concatenate[_G, _P], _T]) -> Callable[Concatenate[_G, _P], _T]:
    """Mark a method that may store something. Room is made when it ends, if a limit asks for that."""

    @wraps(method)
    def writing(self: _G, /, *arguments: _P.args, **options: _P.kwargs) -> _T:
        try:
            return method(self, *arguments, **options)
        finally:
            make_room(self._workspace)

    return writing


def make_room(workspace: Workspace) -> None:
    """Evict the oldest items if the workspace's writes have passed a limit."""
    if workspace.is_crowded:
        from lorepath.admin.gc import collect

        collect(workspace, dry_run=False, consent=False, all_projects=True, by_age=False)
        workspace.is_crowded = False

"""This module opens a workspace for the same owner and store in another project, or in none."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from lorepath.core.errors import NotFoundError
from lorepath.store import catalog
from lorepath.store.writer import Writer
from lorepath.workspace.blueprint.layers import Layers
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.current_project import CurrentProject
from lorepath.workspace.workspace import Workspace


class _BorrowedBlueprints(BlueprintsInForce):
    """The blueprints that govern a project when it is seen from home, as with `all_projects`."""

    def __init__(self, caller: Caller, home: BlueprintsInForce, project: str | None) -> None:
        super().__init__(caller, None)
        self._home, self._project = home, project

    @property
    def layers(self) -> Layers:
        return self._home.layers_of(self._project)

    def layers_of(self, project: str | None) -> Layers:
        return self._home.layers_of(project)


class _WithoutCheckout(Workspace):
    """A workspace in a project that has no folder on this machine. The caller's own checkout must not stand in."""

    def root_of(self, scope: str) -> Path | None:
        root = super().root_of(scope)
        return None if root == self.here.root else root

    def _locate(self, *, ask_git: bool) -> CurrentProject:
        return super()._locate(ask_git=ask_git)._replace(root=Path(self.cwd.anchor, "no checkout"))


class _OwnScope(_WithoutCheckout):
    """A workspace in a project that is never stored, and so sees only what the owner has in all of them."""

    @property
    def personal(self) -> str:
        return self.user

    def write(self, *, register: bool = True) -> AbstractContextManager[Writer]:  # type: ignore[override]
        return super().write(register=False)


def workspace_in(home: Workspace, name: str | None) -> Workspace:
    """Return a workspace in the project of that name or key or, with None, in the owner's own scope."""
    project = None if name is None else identity.named(home.store.ask(catalog.projects), name)
    if name is not None and project is None:
        raise NotFoundError(f"There is no project '{name}'. `lorepath project list` shows those there are.")
    borrowed = partial(_BorrowedBlueprints, home=home.blueprints, project=project.key if project else None)
    if project is None:
        return _OwnScope(home.store, home.settings, home.user, home.cwd, home.channel, home.now, borrowed)
    root = home.root_of(project.key)
    made = Workspace if root else _WithoutCheckout
    return made(home.store, home.settings, project.key, root or home.cwd, home.channel, home.now, borrowed)

"""The sources that a project has been told to read, so that `ingest` with no path reads them again."""

import os
from collections.abc import Iterable
from pathlib import Path

from lorepath.core.model.events import ProjectChanged
from lorepath.ingest.run import Run, shown
from lorepath.store import catalog
from lorepath.workspace.ignored_paths import EXCLUDE
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.identity import CHECKOUT, HISTORY, SOURCE
from lorepath.workspace.workspace import Workspace

_OWN_HISTORY, _ALL_HISTORY = HISTORY + "own", HISTORY + "all"
_SENT = "sent:"


def keep_reading_history(workspace: Workspace, projects: Iterable[str]) -> None:
    """Have `ingest` in each of these projects read its agents' history, as if it had been asked to there."""
    if keys := set(projects):
        with workspace.write(register=False) as writer:
            for project in (row for key, row in sorted(catalog.projects(writer).items()) if key in keys):
                workspace.register(writer, project, [workspace.client.key(_OWN_HISTORY)])


class Sources:
    """The paths and history that a project was told to read, as they stood when the run began."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._aliases = run.store.ask(catalog.aliases, run.here.family)
        self.checkouts = [Path(each) for each in identity.values(self._aliases, CHECKOUT)]
        self._own = run.client.own(self._aliases)
        self._given = [Path(each) for each in identity.values(list(self._own), SOURCE)]
        self.paths = list(dict.fromkeys(map(self._after_moving, self._given)))
        self.has_all_history = _ALL_HISTORY in self._own
        self.has_history = self.has_all_history or _OWN_HISTORY in self._own
        self.history_was_sent = _SENT + HISTORY in self._own

    def was_sent(self, path: Path) -> bool:
        """Return whether this project was named for the path, so that its threads come here wherever they began."""
        return _SENT + shown(path) in self._own

    def add(self, paths: Iterable[Path]) -> None:
        names = list(map(shown, paths))
        self._add([SOURCE + name for name in names], names)

    def add_history(self, *, everything: bool) -> None:
        self._add([_ALL_HISTORY if everything else _OWN_HISTORY], [HISTORY])

    def exclude(self, patterns: Iterable[str]) -> None:
        """Remember these patterns. `!PATTERN` takes back one that was given before, and is otherwise an exception."""
        held = before = {name.removeprefix(EXCLUDE) for name in self._own if name.startswith(EXCLUDE)}
        for pattern in patterns:
            opposite = pattern[1:] if pattern.startswith("!") else f"!{pattern}"
            held = held - {opposite} if pattern.startswith("!") and opposite in held else held - {opposite} | {pattern}
        self._drop([EXCLUDE + each for each in sorted(before - held)])
        self._add([EXCLUDE + each for each in sorted(held)], [])

    def drop(self, paths: Iterable[Path]) -> None:
        self._drop([kind + shown(path) for path in paths for kind in (SOURCE, _SENT)])

    def _drop(self, names: list[str]) -> None:
        dropped = tuple(self._own.get(name) or self._run.client.key(name) for name in names)
        if not dropped:
            return
        with self._run.batch() as writer:
            projects = catalog.projects(writer)
            claimants = catalog.claimants(writer, dropped)
            for key in self._run.here.family:
                if held := tuple(alias for alias in dropped if key in claimants.get(alias, ())):
                    row = projects[key]
                    writer.record(key, ProjectChanged(key, row.name, row.merged_into, row.excluded, dropped=held))

    def drop_deleted(self) -> None:
        """Drop the sources that were deleted for good.

        A missing source in a checkout may be on another branch, and one whose folder is gone may be on a disk that will
        return.
        """
        missing = (path for path in self._given if not os.path.lexists(path) and os.path.isdir(path.parent))
        self.drop([path for path in missing if not self.checkout_holding(path)])

    def checkout_holding(self, path: Path) -> Path | None:
        roots = (root for root in (self._run.here.root, *self.checkouts) if path.is_relative_to(root))
        return max(roots, key=lambda root: len(root.parts), default=None)

    def _after_moving(self, path: Path) -> Path:
        """Return where a source is now. If it was in a project folder that is gone, look in the present one."""
        if not os.path.lexists(path):
            for folder in map(Path, identity.values(self._aliases, identity.FOLDER)):
                if path.is_relative_to(folder) and not os.path.isdir(folder):
                    return self._run.here.root / path.relative_to(folder)
        return path

    def _add(self, aliases: list[str], names: list[str]) -> None:
        if self._run.workspace.named_project is not None:
            aliases += [_SENT + name for name in names]
        new = [self._run.client.key(alias) for alias in aliases if alias not in self._own]
        if new and not self._run.excluded:
            with self._run.batch() as writer:
                self._run.register(writer, *new)

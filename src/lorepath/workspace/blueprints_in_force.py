"""This module finds each project's blueprint. Files are read again when they change, so a server keeps up."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from lorepath.core.errors import BlueprintError
from lorepath.workspace.blueprint import layers
from lorepath.workspace.blueprint.layers import FILE_NAME, Layers
from lorepath.workspace.caller import Caller
from lorepath.workspace.user_folders import config_folder

_REMEDIES = {
    "sqlite": "Give its address with --store, LOREPATH_STORE or config.toml.",
    "postgres": "Write `store: embedded`, which fits any.",
}


class BlueprintsInForce:
    """The blueprints that govern a caller, and the warnings and records that they ask for."""

    def __init__(self, caller: Caller, given: Path | None) -> None:
        """Start with nothing loaded. `given` is a file that the user named for the current project."""
        self.caller, self.given, self.user_file = caller, given, config_folder() / FILE_NAME
        self._loaded: dict[tuple[Path | None, bool], tuple[object, Layers]] = {}
        self._warned: set[str] = set()

    @property
    def layers(self) -> Layers:
        return self._load(self.caller.here.root, current=True)

    def layers_of(self, project: str | None) -> Layers:
        """Return a project's blueprints. A repository's governs neither another project nor the user's own scope."""
        if project is None:
            return self.layers.users_alone
        if project in self.caller.here.family:
            return self.layers
        return self._load(self.caller.root_of(project), current=False).with_policy_of(self.layers)

    def require_engine(self) -> None:
        """Raise if the user's blueprint names another engine. A repository has no say, so its choice only warns."""
        in_force, actual = self.layers, "postgres" if self.caller.store.shared else "sqlite"
        for name, profile in in_force.project.profiles.items():
            if (wanted := in_force.own.profile(name).engine) not in (None, actual):
                raise BlueprintError(
                    f"The blueprint's {name} profile names {wanted}, but the store is {actual}. {_REMEDIES[actual]}"
                )
            if profile.engine not in (None, actual):
                self.warn(f"The repository's blueprint names {profile.engine}, which is refused: you chose {actual}.")

    def warn(self, message: str) -> None:
        """Log a warning once. It goes to stderr unless the program has set up logging."""
        import logging

        if message not in self._warned:
            self._warned.add(message)
            logging.getLogger("lorepath").warning("%s", message)

    def observe(self, event: str, memories: Iterable[str], *, warning: str | None = None, **fields: object) -> None:
        """Send a structured record to `logging`: names, counts and timings, and never remembered text."""
        if warning:
            self.warn(warning)
        # A repository cannot silence the record of what the user's policy did.
        blueprint = self.layers.own if event == "policy" else self.layers.project
        wanted = sorted(each for each in memories if event in blueprint.profile(each).observability)
        # Until something imports `logging` there can be no handler, and importing it would slow every command.
        if wanted and (logging := sys.modules.get("logging")):
            fields = {"memories": wanted, "channel": self.caller.channel, **fields}
            words = " ".join(f"{name}={value}" for name, value in fields.items())
            logging.getLogger("lorepath.events").info(
                "%s %s", event, words, extra={"lorepath": {"event": event, **fields}}
            )

    def _load(self, root: Path | None, *, current: bool) -> Layers:
        given = self.given if current else None
        stamp = [_stamp(each) for each in (self.user_file, given, root / FILE_NAME if root else None)]
        known = self._loaded.get((root, current))
        if known is None or known[0] != stamp:
            known = self._loaded[root, current] = stamp, layers.load(self.user_file, root, given)
            for refusal in known[1].refused:
                self.warn(refusal)
        return known[1]


def _stamp(path: Path | None) -> tuple[int, ...] | None:
    try:
        status = os.stat(path) if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if status else None

"""The folders in which a host keeps its settings and its history."""

import os
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorepath.core.errors import ModelError
from lorepath.hosts import jsonc

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


@dataclass(frozen=True)
class Home:
    """The user's home folder, environment and platform, from which a host's folders are worked out."""

    folder: Path
    environ: Mapping[str, str]
    platform: str
    """The platform's name, as `sys.platform` gives it."""
    project: Path | None = None
    """The checkout that is being read, for the programs that keep their sessions there."""

    @staticmethod
    def current(project: Path | None = None) -> "Home":
        return Home(Path.home(), os.environ, sys.platform, project)

    def folder_of(self, variable: str, usual: str | Path = "") -> Path:
        """Return the folder that the variable names, or else the usual one in the home folder."""
        chosen = self.environ.get(variable, "").strip()
        if chosen == "~" or chosen.startswith(("~/", "~\\")):
            return self.folder / chosen[2:]
        return Path(chosen) if chosen else self.folder / usual

    @property
    def app_settings(self) -> Path:
        """Return the folder in which desktop programs, such as editors, keep their settings."""
        if self.platform == "darwin":
            return self.folder / "Library/Application Support"
        if self.platform == "win32":
            return self.folder_of("APPDATA", "AppData/Roaming")
        return self.folder_of("XDG_CONFIG_HOME", ".config")

    def in_editors(self, name: str) -> list[Path]:
        """Return the path `name` in the user folder of VS Code, of each of its forks, and of its remote servers."""
        servers = [self.folder / each / "data" for each in (".vscode-server", ".cursor-server")]
        return [each / "User" / name for each in (*(self.app_settings / editor for editor in _EDITORS), *servers)]

    def in_project(self, name: str) -> list[Path]:
        """Return the path `name` in the checkout, or nothing if there is no checkout or a link leads elsewhere."""
        path = self.project / name if self.project else None
        return [path] if path and os.path.realpath(path) == str(path) else []

    @staticmethod
    def model_settings(path: Path, *keys: str) -> dict[str, Any]:
        """Return these keys of a settings file that chooses a host's model. The file may be missing."""
        try:
            text = path.read_text("utf-8-sig") if path.exists() else ""
            found = (tomllib.loads if path.suffix == ".toml" else jsonc.loads)(text) if text.strip() else {}
            return {key: found[key] for key in keys if key in found}
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"{path} cannot be read, so the agent's model is not known. Correct that file.") from error

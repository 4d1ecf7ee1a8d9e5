"""The folders in which a host keeps its settings and its history."""

import os
import sys
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorepath.core.errors import ModelError
from lorepath.hosts import jsonc
from lorepath.hosts.dialect import text_at

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_SERVERS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")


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

    def folder_of(self, variable: str, usual: str | Path = "", inner: str = "") -> Path:
        """Return the folder that the variable names, or its `inner` one, or else the usual one in the home folder."""
        chosen = self.environ.get(variable, "").strip()
        return self._expanded(chosen) / inner if chosen else self.folder / usual

    def folders_set(self, files: Iterable[Path], *keys: str) -> list[Path]:
        """Return the folders that JSON settings name under these nested keys. A bad file is its host's to report."""
        found = []
        for file in filter(os.path.isfile, files):
            with suppress(OSError, ValueError):
                found.append(text_at(jsonc.loads(file.read_text("utf-8-sig")), *keys).strip())
        return [self._expanded(each) for each in dict.fromkeys(found) if each and "\0" not in each]

    def moved_by(self, files: Iterable[Path], *keys: str) -> list[Path]:
        """Return the absolute ones of `folders_set`. Any other is in a project, which may have brought its files."""
        return list(filter(Path.is_absolute, self.folders_set(files, *keys)))

    def _expanded(self, path: str) -> Path:
        return self.folder / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path)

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
        parents = self.app_settings, self.folder_of("VSCODE_APPDATA", self.app_settings)
        folders = [parent / editor for parent in parents for editor in _EDITORS]
        folders += [self.folder / each / "data" for each in _SERVERS]
        folders.append(self.folder_of("VSCODE_PORTABLE", folders[0], "user-data"))
        return [each / "User" / name for each in dict.fromkeys(folders)]

    def moved_in_editors(self, key: str) -> list[Path]:
        """Return the folders that an editor's setting names: for the user, in a profile, or on a remote server."""
        patterns = ("User/settings.json", "User/profiles/*/settings.json", "Machine/settings.json")
        files = (file for user in self.in_editors("") for each in patterns for file in sorted(user.parent.glob(each)))
        return self.moved_by(files, key)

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

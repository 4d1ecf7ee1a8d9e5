"""This module finds Lorepath's folders in the user's home. Hooks need one, and cannot wait for pathlib or typing."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def config_folder() -> "Path":
    from pathlib import Path

    return Path(in_config_folder())


def data_folder() -> "Path":
    from pathlib import Path

    return Path(in_data_folder())


def in_config_folder(*names: str) -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", ".config"), *names)


def in_data_folder(*names: str) -> str:
    return os.path.join(_folder("XDG_DATA_HOME", ".local/share"), *names)


def _folder(variable: str, on_linux: str) -> str:
    """Return the platform's usual folder. A library for this costs every command a tenth of its start-up."""
    if os.path.isabs(chosen := os.environ.get(variable, "")):
        return os.path.join(chosen, "lorepath")
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData/Local"), "lorepath")
    return os.path.join(home, "Library/Application Support" if sys.platform == "darwin" else on_linux, "lorepath")

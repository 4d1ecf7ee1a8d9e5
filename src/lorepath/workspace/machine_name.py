"""The name by which a shared store knows this machine."""

import os
import sys
from contextlib import suppress

from lorepath.workspace.hook_runs import open_private
from lorepath.workspace.user_folders import in_data_folder


def machine_name(*, keep: bool) -> str:
    """Return the name that the user gave, or the host name. A Mac's changes with the network, so its first is kept."""
    import platform

    if given := os.environ.get("LOREPATH_MACHINE"):
        return given
    if sys.platform == "darwin":
        with suppress(OSError), open_private(in_data_folder("machine"), "a+" if keep else "r") as kept:
            kept.seek(0)
            if first := kept.readline().strip():
                return first
            kept.write(f"{platform.node()}\n")
    return platform.node()

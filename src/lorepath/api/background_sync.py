"""The MCP server's syncing, once the user has chosen a folder.

Each sync is a process of its own, so that no hook or tool of the server waits for the interpreter's lock.
"""

import subprocess
import sys
import threading
from contextlib import AbstractContextManager, suppress

from lorepath.api.background import repeating
from lorepath.api.group import Group, workspace_of
from lorepath.core.errors import LorepathError
from lorepath.workspace.workspace import Workspace

_FIRST_SECONDS, _PAUSE_SECONDS, _AFTER_FAILURE_SECONDS = 2.0, 30.0, 300.0


def syncing(memory: Group) -> AbstractContextManager[None]:
    """Sync in the background while the block runs. A sync that is still running then is ended, which loses nothing."""

    def step(stop: threading.Event) -> float:
        with suppress(LorepathError, OSError):  # Every other use of the store reports these.
            if sync_if_due(workspace_of(memory), stop):
                return _PAUSE_SECONDS
        return _AFTER_FAILURE_SECONDS

    return repeating(step, _FIRST_SECONDS)


def sync_if_due(caller: Workspace, stop: threading.Event) -> bool:
    """Run `lorepath sync` if there may be something to do, and return whether all is well. It notes its own failure."""
    from lorepath.admin.sync import state

    if not state.has_work(caller):
        return True
    command = [sys.executable, "-P", "-m", "lorepath", "sync", "--store", caller.store.location]
    command += ["--blueprint", str(caller.blueprints.given)] if caller.blueprints.given else []
    command += ["--project", caller.named_project] if caller.named_project else []
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=caller.cwd, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            if stop.wait(0.1):
                process.kill()
    return process.returncode == 0

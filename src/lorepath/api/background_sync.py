"""The MCP server's syncing, once the user has chosen a folder.

Each sync is a process of its own, so that no hook or tool of the server waits for the interpreter's lock.
"""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lorepath.api.group import Group, workspace_of
from lorepath.core.errors import LorepathError
from lorepath.workspace.workspace import Workspace

_FIRST_SECONDS, _PAUSE_SECONDS, _AFTER_FAILURE_SECONDS, _ENDING_SECONDS = 2.0, 30.0, 300.0, 2.0


@contextmanager
def syncing(memory: Group) -> Iterator[None]:
    """Sync in the background while the block runs. A sync that is still running then is ended, which loses nothing."""
    stop = threading.Event()

    def keep_up() -> None:
        pause = _FIRST_SECONDS
        while not stop.wait(pause):
            pause = _AFTER_FAILURE_SECONDS
            with suppress(LorepathError, OSError):  # Every other use of the store reports these.
                pause = _PAUSE_SECONDS if sync_if_due(workspace_of(memory), stop) else pause

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_ENDING_SECONDS)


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

"""The MCP server's distillation of its project's sessions, once the user has turned that on."""

import threading
from contextlib import AbstractContextManager, closing, suppress

from lorepath.api.background import repeating
from lorepath.api.capture import is_capturing
from lorepath.api.group import Group, make_room, workspace_of
from lorepath.core.errors import LorepathError
from lorepath.store.store import WAIT_SECONDS
from lorepath.workspace import distill_state
from lorepath.workspace.settings import load_settings
from lorepath.workspace.workspace import Workspace, open_workspace

# A server that serves one short question should not begin what it cannot finish.
_FIRST_SECONDS, _PAUSE_SECONDS = 5.0, 20.0
_ITSELF = "Lorepath"


def distilling(memory: Group) -> AbstractContextManager[None]:
    """Distill in the background while the block runs. An agent that is still reading then is ended."""
    return repeating(lambda stop: 0 if distill_next(workspace_of(memory), stop) else _PAUSE_SECONDS, _FIRST_SECONDS)


def distill_next(caller: Workspace, stop: threading.Event) -> bool:
    """Have one session read if one is due, and return whether it was. A failure is noted for `status` and `doctor`."""
    state = distill_state.status(caller.now())
    own_failure = next((each for each in state.failures if each.agent == _ITSELF), None)
    if not state.on or (own_failure and own_failure.retry_at.timestamp() * 1000 > caller.now()):
        return False
    from lorepath.llm.distillation.plans import distill_in_the_background

    with suppress(InterruptedError):
        try:
            own = open_workspace(  # This opens a separate connection, so that no tool or hook waits behind it.
                caller.store.address,
                load_settings(),
                project=caller.named_project,
                blueprint=caller.blueprints.given,
                cwd=caller.cwd,
                channel=caller.channel,
                clock=caller.now,
                wait_seconds=WAIT_SECONDS,
            )
            with closing(own.store):
                is_read = own.store.exists() and is_capturing(own) and distill_in_the_background(own, stop)
                make_room(own)
        except InterruptedError:
            raise
        except Exception as error:  # Nobody watches this thread, so whatever goes wrong must be written down.
            cause = str(error) if isinstance(error, LorepathError) else f"It raised {type(error).__name__}."
            distill_state.note_result(caller.now(), _ITSELF, "", cause)
            return False
        if own_failure:
            distill_state.note_result(caller.now(), _ITSELF, "")
        return is_read
    return False

"""The entry of `lorepath hook`, which always ends within its deadline and exits 0. `doctor` shows what went wrong.

Until it turns out that no server answers, it loads only a few small modules of the standard library.
"""

from __future__ import annotations

import os
import sys

from lorepath.core.deadline import within
from lorepath.interfaces.hooks.relay import ask_server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

_INPUT_DEADLINE = 3.0


def main(arguments: Sequence[str]) -> NoReturn:
    try:
        stdin = within(_INPUT_DEADLINE, sys.stdin.buffer.read)
        printed = _tried(arguments) if stdin == b"trial" else ask_server(arguments, stdin)
        if printed is None:
            from lorepath.interfaces.hooks.handler import answer

            printed = answer(arguments, stdin, os.curdir, os.environ)
        print(printed, end="", flush=True)
    except TimeoutError as error:
        from lorepath.interfaces.hooks.handler import note_failure

        note_failure("unknown", f"{error} The host did not close its stdin.")
    finally:
        # Work that has passed its deadline is not waited for, and a host that has gone is no failure.
        os._exit(0)


def _tried(arguments: Sequence[str]) -> str:
    """Answer `doctor`'s trial: load what a hook needs, open nothing, and repeat the arguments as they arrived."""
    import json

    try:
        import lorepath.api.memory
        import lorepath.interfaces.hooks.handler  # noqa: F401
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        return ""
    return json.dumps(list(arguments))

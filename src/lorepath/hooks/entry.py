"""`lorepath hook`. Whatever happens, it ends within its deadline and exits 0; `doctor` shows what went wrong."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from lorepath.hooks.answering import answer, note_failure, within

_INPUT_DEADLINE = 3.0
_MAX_INPUT_BYTES = 16 << 20


def main(arguments: Sequence[str]) -> NoReturn:
    try:
        stdin = within(_INPUT_DEADLINE, lambda: sys.stdin.buffer.read(_MAX_INPUT_BYTES))
        print(answer(arguments, stdin, os.curdir, os.environ), end="", flush=True)
    except TimeoutError as error:
        note_failure("unknown", f"{error} The host did not close its stdin.")
    finally:
        # Work that has passed its deadline is not waited for, and a host that has gone is no failure.
        os._exit(0)

"""Work that the MCP server repeats in a thread for as long as it runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ENDING_SECONDS = 2.0


@contextmanager
def repeating(step: Callable[[threading.Event], float], first_seconds: float) -> Iterator[None]:
    """Repeat a step while the block runs. It gets the event that asks it to stop, and returns the seconds to wait."""
    stop = threading.Event()

    def keep_up() -> None:
        pause = first_seconds
        while not stop.wait(pause):
            pause = step(stop)

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_ENDING_SECONDS)

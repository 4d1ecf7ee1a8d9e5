"""A time limit on waiting for a piece of work."""

from __future__ import annotations

import threading

TYPE_CHECKING = False  # Loading `typing` would take a third of the time that a relayed hook has.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_LATE = "late work"


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return the work's result, or raise `TimeoutError`. Late work goes on in its thread until the process ends."""
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(seconds)
    if results:
        return results[0]
    worker.name = _LATE
    raise errors[0] if errors else TimeoutError(f"It passed its deadline of {seconds:g} s.")


def is_late() -> bool:
    """Return whether this is work that `within` has stopped waiting for, so that nobody will get its result."""
    return threading.current_thread().name == _LATE

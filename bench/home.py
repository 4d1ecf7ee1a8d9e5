"""A throwaway home for a benchmark, so that it neither reads the user's settings nor adds to their records."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock


@contextmanager
def throwaway_home() -> Iterator[None]:
    """Hooks keep records outside the store, which `status` and `doctor` would otherwise report as the user's own."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, kept, HOME=home, clear=True):
        yield

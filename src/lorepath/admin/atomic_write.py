"""An atomic write, by which a file appears under its name only when it is whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def atomic_write(path: Path, *, keep_mode: bool = False) -> Iterator[IO[bytes]]:
    """Yield a stream whose content replaces the file. It is owner-only, unless it is to keep the mode that it had."""
    path = Path(os.path.realpath(path))
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
    try:
        with open(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        if keep_mode and path.exists():
            shutil.copymode(path, partial)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)

"""When a file was created on this machine. Unpacking and copying can set a file's other times, but not this one."""

import ctypes
import os
import struct
import sys
from functools import cache
from pathlib import Path

# Python does not ask Linux for the birth time. These are from statx(2), and are the same on every architecture.
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX = struct.Struct("=I76xqI164x")


def birth_time(path: Path) -> int | None:
    """Return when a file or folder was created, in milliseconds, or None if the file system does not say."""
    if sys.platform != "linux":
        status = os.stat(path)
        return int(getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0) * 1000) or None
    statx, answer = getattr(_libc(), "statx", None), ctypes.create_string_buffer(_STATX.size)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return None
    known, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds * 1000 + nanoseconds // 1_000_000 if known & _STATX_BTIME and seconds else None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)

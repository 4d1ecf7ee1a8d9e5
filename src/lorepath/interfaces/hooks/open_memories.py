"""The memories that the server opens for hooks. The last few stay open, and none is closed while a hook uses it."""

import gc
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from lorepath.api.memory import Memory
from lorepath.interfaces.hooks.handler import MemoryLocation
from lorepath.workspace.settings import load_settings

MOST_KEPT = 4


class OpenMemories:
    """The memories that are kept for reuse, with those that are still lent out."""

    def __init__(self) -> None:
        self._kept: dict[tuple[MemoryLocation, int], Memory] = {}
        """The memories kept for reuse, the least recently used first."""
        self._holders = Counter[Memory]()
        """The number of each memory's holders: the hooks that use it, and `_kept`. The last to let go closes it."""
        self._lock, self._room, self._has_garbage = threading.Lock(), MOST_KEPT, False

    @contextmanager
    def borrowed(self, where: MemoryLocation) -> Iterator[Memory]:
        """Lend a shared memory. A store that was deleted or put back is another file, and is opened afresh."""
        location = os.path.expanduser(where.store or load_settings().store)
        key = where, os.path.exists(location) and os.stat(location).st_ino
        with self._lock:
            memory = self._kept[key] = self._kept.pop(key) if key in self._kept else where.open()
            self._holders[memory] = self._holders.get(memory, 1) + 1
        try:
            self._evict()
            yield memory
        finally:
            self._release(memory)

    @contextmanager
    def unshared(self, where: MemoryLocation) -> Iterator[Memory]:
        """Open a memory for one hook alone."""
        try:
            with where.open() as memory:
                yield memory
        finally:
            self._has_garbage = True

    def free_closed(self) -> None:
        """Free the indexes of closed memories. They are in cycles, and are too few objects to start a collection."""
        if self._has_garbage:
            self._has_garbage = False
            gc.collect()

    def close(self) -> None:
        """Close every memory as soon as no hook uses it, and keep none from now on."""
        self._room = 0
        self._evict()

    def _evict(self) -> None:
        with self._lock:
            evicted = [self._kept.pop(next(iter(self._kept))) for _ in range(len(self._kept) - self._room)]
        for memory in evicted:
            self._release(memory)

    def _release(self, memory: Memory) -> None:
        with self._lock:
            self._holders[memory] -= 1
            if self._holders[memory]:
                return
            del self._holders[memory]
        memory.close()
        self._has_garbage = True

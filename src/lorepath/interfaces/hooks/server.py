"""The MCP server's other job: it answers hooks over a socket, and reads what they have left unread.

Of the servers that have one identity, the one that holds the lock file does it. When that one ends, however it ends,
the system frees the lock and another takes over.
"""

import os
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from lorepath.api.memory import Memory
from lorepath.core.errors import LorepathError
from lorepath.hosts.dialect import COMPACTION, END, START, STOP, Occasion
from lorepath.interfaces.hooks import handler, relay
from lorepath.interfaces.hooks.handler import MemoryLocation
from lorepath.interfaces.hooks.open_memories import OpenMemories
from lorepath.interfaces.hooks.options import VARIABLES, options_in
from lorepath.workspace.hook_runs import open_private

_PAUSE_SECONDS, _CATCH_UP_SECONDS, _REQUEST_SECONDS = 2.0, 100.0, 5.0
_ANY_PROMPT = "Why does the build fail when the settings file in src/ is missing, and what was decided about it?"


@contextmanager
def answering_hooks(memory: Memory, folder: str, given: Mapping[str, str | None]) -> Iterator[None]:
    """Answer hooks in the background while the block runs. `given` has the server's own options."""
    options = options_in([f"--{name}={given[name]}" for name in VARIABLES if given[name]], os.environ)
    server = HookServer(memory, MemoryLocation.of(options, os.getcwd(), folder))
    threading.Thread(target=server.keep_up, daemon=True).start()
    try:
        yield
    finally:
        server.close()


class HookServer:
    """The socket, and the memories that are kept open for it."""

    def __init__(self, memory: Memory, where: MemoryLocation) -> None:
        self._memory, self._own = memory, where
        self._identity = self._present_identity()
        self.memories = OpenMemories()
        self._held, self._listens, self._closed = ExitStack(), False, threading.Event()
        self.writing: set[object] = set()
        """The hooks that may be reading sources in. Their work is in the backlog meanwhile, and is left to them."""

    def keep_up(self) -> None:
        """Listen and read the backlog until closed, or until an upgrade or new settings send hooks elsewhere."""
        while not self._closed.is_set() and self._present_identity() == self._identity:
            # What cannot be done now is for a hook or a command to report.
            with suppress(LorepathError, OSError):
                if self._is_on_duty() and not self.writing:
                    self._memory.sessions.catch_up(_CATCH_UP_SECONDS)
            self._closed.wait(_PAUSE_SECONDS)
        self.close()

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):
            self._held.close()
        self.memories.close()

    def warm(self, where: MemoryLocation) -> None:
        """Load the code and the index now, so that the next prompt does not wait for them."""
        with self.memories.borrowed(where) as memory:
            memory.sessions.preview(_ANY_PROMPT)

    def _present_identity(self) -> bytes:
        return relay.identity(self._own.store) if relay.HAS_SOCKETS else b""

    def _is_on_duty(self) -> bool:
        """Listen if possible, and return False while another server does.

        Without a socket, whose path may be too long, this server can still catch up.
        """
        if relay.HAS_SOCKETS and not self._listens:
            try:
                self._listen()
            except OSError as error:
                return not isinstance(error, BlockingIOError)
            self.warm(self._own)
        return True

    def _listen(self) -> None:
        """Start to listen on the socket, or raise `BlockingIOError` while another server has the lock."""
        import fcntl

        path = relay.socket_path(self._identity)
        with ExitStack() as held:
            fcntl.flock(held.enter_context(open_private(f"{path}.lock", "a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.chmod(os.path.dirname(path), 0o700)
            with suppress(FileNotFoundError):
                os.unlink(path)  # A server that was killed has left it.
            listener = held.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(path)
            held.callback(os.unlink, path)
            os.chmod(path, 0o600)
            listener.listen()
            self._held, self._listens = held.pop_all(), True
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(
                    target=_Relayed(self, listener.accept()[0]).serve, args=(self._identity,), daemon=True
                ).start()


class _Relayed(handler.Process):
    """One hook's connection."""

    def __init__(self, server: HookServer, connection: socket.socket) -> None:
        self._server, self._connection, self._begun = server, connection, False
        self._changed: MemoryLocation | None = None

    def serve(self, identity: bytes) -> None:
        with suppress(LorepathError, OSError, ValueError):
            with self._connection as connection, connection.makefile("rb") as stream:
                connection.settimeout(_REQUEST_SECONDS)
                connection.sendall(identity + relay.END)
                count, folder, rest = stream.read().split(relay.END, 2)
                *arguments, stdin = rest.split(relay.END, int(count))
                printed = handler.answer(
                    list(map(os.fsdecode, arguments)), stdin, os.fsdecode(folder), os.environ, self
                )
                if not self._begun:
                    self.begin("unknown", _REQUEST_SECONDS, printed)
                connection.sendall(printed.encode() + relay.END)
            if self._changed:
                self._server.warm(self._changed)
        self._server.memories.free_closed()

    def begin(self, event: str, deadline: float, silence: str) -> None:
        self._begun = True
        with suppress(OSError):
            self._connection.sendall(f"{event} {deadline} {silence}".encode() + relay.END)

    @contextmanager
    def memory(self, occasion: Occasion, where: MemoryLocation) -> Iterator[Memory]:
        """Lend a memory. A hook that may write gets its own connection, so that no prompt waits behind it."""
        if occasion not in (START, STOP, COMPACTION, END):
            with self._server.memories.borrowed(where) as memory:
                yield memory
            return
        self._changed = None if occasion is END else where
        self._server.writing.add(self)
        try:
            with self._server.memories.unshared(where) as memory:
                yield memory
        finally:
            self._server.writing.remove(self)

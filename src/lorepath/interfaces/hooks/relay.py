"""The relay of a hook's work to the MCP server, which has everything loaded. `server.py` is the other end.

The server greets with its identity. It is then sent the folder and the arguments, and after them stdin. It replies
with two parts, each ended by a zero byte: the event's name and deadline with the answer that says nothing,
then the answer.
"""

from __future__ import annotations

import _socket  # `socket` takes five times as long to load.
import os
import time
from binascii import crc32

from lorepath import __version__
from lorepath.interfaces.hooks.options import options_in, seen_from
from lorepath.workspace.user_folders import in_config_folder, in_data_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

HAS_SOCKETS = hasattr(_socket, "AF_UNIX")
END = b"\0"
# Waiting this long for a server that has hung, and then doing the work, still ends before a host's time-out.
_GREETING_SECONDS, _RECEIPT_SECONDS, _SLACK_SECONDS = 0.25, 1.0, 0.25
# No hook calls a model, and not every host passes these on to a server.
_IGNORED_VARIABLES = ("LOREPATH_MODEL", "LOREPATH_MODEL_URL", "LOREPATH_STORE")


def identity(store: str | None) -> bytes:
    """Return all that an answer depends on besides its request: the code, machine, store and user's settings."""
    settings = in_config_folder("config.toml")
    variables = sorted(
        (name, os.environ[name])
        for name in os.environ
        if name.startswith("LOREPATH_") and name not in _IGNORED_VARIABLES and os.environ[name]
    )
    stamps = [os.stat(each).st_mtime_ns if os.path.exists(each) else None for each in (__file__, settings)]
    facts = __version__, __file__, _machine(), store, settings, stamps, variables
    return ascii(facts).encode()


def _machine() -> list[str]:
    """Return what tells apart the machines and containers that share a home. A host name changes with the network."""
    try:
        container = os.readlink("/proc/self/ns/pid")
    except OSError:
        return []
    try:
        with open("/etc/machine-id", "rb") as stream:
            return [container, stream.read().hex()]
    except OSError:
        return [container]


def socket_path(identity: bytes) -> str:
    return in_data_folder("run", f"{crc32(identity):08x}")


def ask_server(arguments: Sequence[str], stdin: bytes) -> str | None:
    """Return the server's answer to print, or None if the hook has to do the work itself."""
    if not HAS_SOCKETS:
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        return _converse(connection, arguments, stdin)
    except (OSError, EOFError, ValueError):
        return None
    finally:
        connection.close()


def _converse(connection: _socket.socket, arguments: Sequence[str], stdin: bytes) -> str | None:
    received = bytearray()

    def part(seconds: float) -> bytes:
        until = time.monotonic() + seconds
        while END not in received:
            connection.settimeout(max(until - time.monotonic(), 0.001))
            if not (more := connection.recv(1 << 16)):
                raise EOFError
            received.extend(more)
        first, _, received[:] = received.partition(END)
        return bytes(first)

    expected = identity(seen_from(os.getcwd(), options_in(arguments, os.environ).get("store")))
    connection.settimeout(_GREETING_SECONDS)
    connection.connect(socket_path(expected))
    if part(_GREETING_SECONDS) != expected:
        return None
    connection.settimeout(_RECEIPT_SECONDS)
    connection.sendall(b"".join(os.fsencode(each) + END for each in (str(len(arguments)), os.getcwd(), *arguments)))
    connection.sendall(stdin)
    connection.shutdown(_socket.SHUT_WR)
    event, deadline, silence = part(_RECEIPT_SECONDS).decode().split(" ", 2)
    try:
        return part(float(deadline) + _SLACK_SECONDS).decode()
    except TimeoutError:
        from lorepath.interfaces.hooks.handler import note_failure

        note_failure(event, "The MCP server took it and did not answer. If that recurs, restart the agent.")
        return silence

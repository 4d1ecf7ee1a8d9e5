"""`lorepath mcp`: the process that a host keeps alive, until it closes stdin."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, redirect_stdout
from itertools import chain
from typing import Any

from lorepath.api.memory import Memory
from lorepath.interfaces.mcp.listings import IDENTITY, INSTRUCTIONS, listings
from lorepath.readers import limits

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_STATELESS_FIELDS = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {"io.modelcontextprotocol/serverInfo": IDENTITY},
}


class Opening:
    """A connection's first messages, and its handover to the SDK."""

    def __init__(self, listings: Mapping[str, object], send: Callable[[str], None]) -> None:
        self._lists = {f"{name}/list": {name: listed} for name, listed in listings.items()}
        capabilities = {name: {"listChanged": False} for name in listings}
        self._introduction = {"capabilities": capabilities, "instructions": INSTRUCTIONS}
        self._send = send
        self._handshake: list[str] = []

    def answer(self, lines: Iterator[str]) -> Iterator[str] | None:
        """Answer the first messages, and return the lines for the SDK, or None if the client has left.

        The lines include any handshake, which the SDK must see too.
        """
        for line in lines:
            if not self._answered(line):
                return chain(self._handshake, [line], lines)
        return None

    def send_for_sdk(self, line: str) -> None:
        """Send a line from the SDK, except its reply to a handshake that the client has had its answer to."""
        if self._handshake:
            self._handshake = []
        else:
            self._send(line)

    def _answered(self, line: str) -> bool:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return False
        match message:
            case {"method": "notifications/initialized"} if self._handshake:
                self._handshake.append(line)
                return True
            case {"jsonrpc": "2.0", "id": int() | str() as number, "method": str(method)}:
                if (result := self._result(method, message.get("params") or {})) is not None:
                    self._handshake += [line] if method == "initialize" else []
                    self._send(json.dumps({"jsonrpc": "2.0", "id": number, "result": result}) + "\n")
                    return True
        return False

    def _result(self, method: str, parameters: object) -> dict[str, Any] | None:
        if self._handshake:
            return {} if method == "ping" else self._lists.get(method)
        match method, parameters:
            case "initialize", {
                "protocolVersion": version,
                "capabilities": {},
                "clientInfo": {"name": str(), "version": str()},
            }:
                agreed = {"protocolVersion": version, "serverInfo": IDENTITY}
                return self._introduction | agreed if version in _WITH_HANDSHAKE else None
            case _, {"_meta": dict(envelope)} if envelope.get(_VERSION_KEY) == _STATELESS:
                known = self._lists | {"server/discover": self._introduction | {"supportedVersions": [_STATELESS]}}
                return known[method] | _STATELESS_FIELDS if method in known else None
        return None


def _messages() -> Iterator[str]:
    """Yield the client's lines. A line that is past the limit is dropped, and the next is read."""
    while line := sys.stdin.readline(limits.MAX_LINE_BYTES + 1):
        if len(line) <= limits.MAX_LINE_BYTES:
            yield line
            continue
        megabytes = limits.MAX_LINE_BYTES // limits.MEGABYTE
        print(f"A message was dropped: it is longer than the limit of {megabytes} MB.", file=sys.stderr)
        while line and not line.endswith("\n"):
            line = sys.stdin.readline(limits.MEGABYTE)


def serve(memory: Memory, *, read_only: bool, host: str | None, structured: bool) -> None:
    wire = sys.stdout.buffer

    def send(line: str) -> None:
        wire.write(line.encode())
        wire.flush()

    opening = Opening(listings(read_only=read_only, structured=structured), send)
    with ExitStack() as running:
        running.enter_context(redirect_stdout(sys.stderr))
        if not read_only:
            running.enter_context(memory.semantic.in_background())
        if rest := opening.answer(_messages()):
            from lorepath.interfaces.mcp import server

            server.run(
                server.build(memory, read_only=read_only, host=host, structured=structured), rest, opening.send_for_sdk
            )

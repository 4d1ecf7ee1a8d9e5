"""`lorepath mcp`: the process that a host keeps alive, until it closes stdin."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout

from lorepath.mcp.offer import listings
from lorepath.mcp.opening import Opening
from lorepath.memory import Memory
from lorepath.readers import limits


def _messages() -> Iterator[str]:
    """Yield the client's lines. One that is past the limit is dropped, and the next is read."""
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
            from lorepath.mcp import server

            server.run(
                server.build(memory, read_only=read_only, host=host, structured=structured), rest, opening.send_for_sdk
            )

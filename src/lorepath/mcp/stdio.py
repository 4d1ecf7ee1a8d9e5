"""`lorepath mcp`: the process that a host keeps alive, until it closes stdin."""

import sys
from contextlib import ExitStack, redirect_stdout

from lorepath.mcp.offer import listings
from lorepath.mcp.opening import Opening
from lorepath.memory import Memory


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
        if rest := opening.answer(iter(sys.stdin)):
            from lorepath.mcp import server

            server.run(
                server.build(memory, read_only=read_only, host=host, structured=structured), rest, opening.send_for_sdk
            )

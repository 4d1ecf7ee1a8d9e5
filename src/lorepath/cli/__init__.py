"""The `lorepath` command: parse, call `Memory`, print."""

import sys


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    from lorepath.cli.root import root

    root(prog_name="lorepath")

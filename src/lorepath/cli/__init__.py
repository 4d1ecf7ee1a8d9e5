"""The `lorepath` command: parse, call `Memory`, print."""

import sys


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A hook must exit 0 whatever it is given, and runs before every prompt, so it does without click.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from lorepath.hooks.entry import run

        run(sys.argv[2:])
        return
    from lorepath.cli.root import root

    root(prog_name="lorepath")

"""The `lorepath` command: parse, call `Memory`, print."""

import gc
import os
import sys


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Nothing here needs parallel linear algebra, and starting its threads is a large part of loading numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading modules makes many objects and no garbage. Freezing them at the end spares the last collection.
    gc.set_threshold(100_000)
    try:
        _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(arguments: list[str]) -> None:
    # A hook must exit 0 whatever it is given, and runs before every prompt, so it does without click.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from lorepath.interfaces.hooks.entry import main as hook

        hook(arguments[1:])
    else:
        from lorepath.interfaces.cli.root import root

        root(prog_name="lorepath")

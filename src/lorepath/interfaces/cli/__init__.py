"""The `lorepath` command: parse, call `Memory`, print."""

import gc
import os
import sys


def main() -> None:
    # Windows PowerShell starts what it pipes with a byte order mark, and Git Bash keeps the CR of what it reads.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            form = {"encoding": "utf-8-sig"} if stream is sys.stdin else {"encoding": "utf-8", "newline": "\n"}
            stream.reconfigure(errors="replace", **form)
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

        # On Windows, click would put files in the place of any `*`, and values in that of `$NAME`, even in a note.
        root(_with_paths_expanded(arguments) if os.name == "nt" else arguments, prog_name="lorepath")


def _with_paths_expanded(arguments: list[str]) -> list[str]:
    """Do for paths what the shells of Windows leave undone: expand a leading `~`, and the patterns of `ingest`."""
    from glob import glob

    words = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        path = os.path.expanduser(word) if word.startswith(("~/", "~\\")) and " " not in word else word
        is_pattern = arguments[0] == "ingest" and before != "--exclude" and not os.path.exists(path)
        words += (glob(path, recursive=True) if is_pattern else []) or [path]
    return words

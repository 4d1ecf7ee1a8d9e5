"""Structured records for standard `logging`: names, counts and timings, and never remembered text."""

import sys
from typing import Any

LOGGER = "lorepath.events"


def emit(event: str, fields: dict[str, Any]) -> None:
    # Until something imports `logging` there can be no handler, and importing it would slow every command.
    if logging := sys.modules.get("logging"):
        record = {"event": event, **fields}
        words = " ".join(f"{name}={value}" for name, value in fields.items())
        logging.getLogger(LOGGER).info("%s %s", event, words, extra={"lorepath": record})


def warn(message: str) -> None:
    """Goes to stderr unless the program has set up logging."""
    import logging

    logging.getLogger("lorepath").warning("%s", message)

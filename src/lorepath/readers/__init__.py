"""The readers of transcripts, documents, archives and git. Readers yield records and never write.

The names below are what a third party's reader needs; docs/programs.md shows one. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lorepath.core.errors import ReadError
    from lorepath.core.model.clock import to_millis
    from lorepath.core.model.records import Checkpoint, EventRecord, Skip, ThreadRecord, TranscriptRecord
    from lorepath.hosts.home import Home
    from lorepath.readers.decoding import read_text
    from lorepath.readers.jsonl import Line, read_lines
    from lorepath.readers.reader import Probe, Reader

__all__ = [
    "Checkpoint",
    "EventRecord",
    "Home",
    "Line",
    "Probe",
    "ReadError",
    "Reader",
    "Skip",
    "ThreadRecord",
    "TranscriptRecord",
    "read_lines",
    "read_text",
    "to_millis",
]

_DEFINING_MODULES = (
    "core.errors",
    "core.model.clock",
    "core.model.records",
    "hosts.home",
    "readers.reader",
    "readers.decoding",
    "readers.jsonl",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lorepath.readers' has no attribute {name!r}")
    modules = (import_module(f"lorepath.{home}") for home in _DEFINING_MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))

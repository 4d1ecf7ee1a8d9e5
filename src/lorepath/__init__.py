"""Lorepath: a local-first memory for coding agents.

    with lorepath.open() as memory:
        memory.ingest()
        print(memory.recall("add retries to the HTTP client").text)

The names below are the public interface. They load on first use, which keeps `import lorepath` instant.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lorepath.memory import Memory

__version__ = "0.1.0"

_HOMES = {
    "errors": "InputError IntegrityError LorepathError NotFoundError StoreError",
    "memory": "Memory",
    "model.items": "Item MemoryNamespace Source",
    "model.packages": "ContextPackage ContextPackageItem RetrievalRecipe",
    "model.reports": "IngestError IngestReport",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = ["open", *_HOME_OF]


def open(store: str | os.PathLike[str] | None = None, project: str | None = None, **options: Any) -> Memory:
    """Open a memory: by default the user's own store, for the project around the working folder."""
    from lorepath.memory import Memory

    return Memory(store, project=project, **options)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'lorepath' has no attribute {name!r}")
    return getattr(import_module(f"lorepath.{_HOME_OF[name]}"), name)

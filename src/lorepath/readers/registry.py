"""The transcript readers: the hosts', Lorepath's own, and any under the `lorepath.readers` entry point."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.hosts.host import Host
from lorepath.hosts.table import hosts
from lorepath.readers.reader import Probe, Reader

ENTRY_POINT = "lorepath.readers"
_log = logging.getLogger("lorepath")


@cache
def plugins() -> tuple[Reader, ...]:
    from importlib.metadata import entry_points

    found = []
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda each: each.name):
        try:
            reader = entry.load()
            if not isinstance(reader, Reader):
                raise TypeError("it is not a lorepath.readers.Reader")
        except Exception as error:  # Another package's fault must not stop the other readers.
            _log.warning("The reader '%s' could not be loaded: %s", entry.name, error)
        else:
            found.append(reader)
    return tuple(found)


def has_plugins() -> bool:
    return bool(plugins())


def reader_of(host: Host) -> Reader:
    """Return the reader of the host's format, which finds that host's history."""
    module = import_module(f"lorepath.readers.transcripts.{host.reader}")
    reader: Reader = module.READER
    return replace(reader, discover=lambda home: _each_once(module.files_in(*host.history(home))))


def _each_once(paths: Iterable[Path]) -> list[Path]:
    """Return the files in order, without those that are an earlier one reached through a link."""
    first: dict[str, Path] = {}
    for path in paths:
        first.setdefault(os.path.realpath(path), path)
    return list(first.values())


def host_readers() -> Iterator[Reader]:
    """Yield the hosts' readers, loading each only when it is needed.

    A hook is in a hurry, so hosts with hooks come first.
    """
    in_order = sorted(hosts().values(), key=lambda host: not host.hooks.events)
    yield from (reader_of(host) for host in in_order if host.reader)


def readers() -> Iterator[Reader]:
    yield from host_readers()
    yield import_module("lorepath.readers.transcripts.exports").READER
    yield from plugins()
    yield import_module("lorepath.readers.transcripts.chat").READER  # Last, because it asks the least of a file.


def reader_for(probe: Probe, among: Iterable[Reader] | None = None) -> Reader | None:
    return next((reader for reader in among or readers() if _recognises(reader, probe)), None)


def _recognises(reader: Reader, probe: Probe) -> bool:
    try:
        return reader.recognises(probe)
    except (ReadError, OSError):
        raise
    except Exception as error:  # Another reader may still know the file.
        _log.warning("The reader '%s' failed on %s (%s).", reader.name, probe.path, type(error).__name__)
        return False


def reader_named(name: str) -> Reader | None:
    return next((reader for reader in readers() if reader.name == name), None)

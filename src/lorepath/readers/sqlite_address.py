"""The address by which SQLite opens a file."""

from pathlib import PurePath


def sqlite_address(path: PurePath) -> str:
    """Return an absolute path's URI. SQLite refuses one with a host, so a network share's server goes in the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"

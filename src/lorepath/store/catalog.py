"""The projects that a store knows, its cursors (how far each source has been read), and its clients' identities."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from lorepath.core.model.events import TYPE_NAMES, ProjectChanged, decode_payload
from lorepath.core.model.ids import make_id
from lorepath.store.database import Transaction, execute_in, query_in

_CLIENT_PREFIX = "seat:"


class ProjectRow(Struct, frozen=True):
    """One project of the store."""

    key: str
    name: str
    merged_into: str | None = None
    excluded: bool = False


def projects(tx: Transaction) -> dict[str, ProjectRow]:
    rows = tx.db.query("SELECT key, name, merged_into, excluded FROM projects ORDER BY name, key")
    return {key: ProjectRow(key, name, merged, bool(excluded)) for key, name, merged, excluded in rows}


def claimants(tx: Transaction, aliases: Iterable[str]) -> dict[str, list[str]]:
    """Return the projects that have each alias in use, the earliest first."""
    found: dict[str, list[str]] = {}
    sql = "SELECT seq, alias, project FROM aliases WHERE alias IN ({})"
    for _, alias, project in sorted(query_in(tx, sql, aliases)):
        found.setdefault(alias, []).append(project)
    return found


def claimed_at(tx: Transaction, alias: str, project: str) -> int:
    """Return when the project took the alias, in milliseconds."""
    sql = "SELECT e.recorded_at FROM aliases a JOIN events e ON e.seq = a.seq WHERE a.alias = ? AND a.project = ?"
    return next((int(time) for (time,) in tx.db.query(sql, (alias, project))), 0)


def aliases_of(tx: Transaction, keys: Iterable[str]) -> list[tuple[str, str]]:
    """Return pairs of project and alias, the earliest first."""
    sql = "SELECT seq, project, alias FROM aliases WHERE project IN ({})"
    return [(project, alias) for _, project, alias in sorted(query_in(tx, sql, keys))]


def aliases(tx: Transaction, keys: Iterable[str]) -> list[str]:
    return [alias for _, alias in aliases_of(tx, keys)]


def cursors(tx: Transaction, projects: Iterable[str]) -> dict[str, bytes]:
    return dict(query_in(tx, "SELECT place, state FROM cursors WHERE project IN ({})", projects))


def cursors_at(tx: Transaction, places: Iterable[str]) -> dict[str, bytes]:
    return dict(query_in(tx, "SELECT place, state FROM cursors WHERE place IN ({})", places))


def save_cursors(tx: Transaction, rows: Iterable[tuple[str, str, bytes]]) -> None:
    """Save cursors, each given as a place, the project that read it and the state."""
    tx.db.execute_many(
        "INSERT INTO cursors VALUES (?, ?, ?) ON CONFLICT (place) DO UPDATE SET state = excluded.state", rows
    )


def drop_cursors(tx: Transaction, places: Iterable[str]) -> None:
    execute_in(tx, "DELETE FROM cursors WHERE place IN ({})", places)


def has_project(tx: Transaction, key: str) -> bool:
    return bool(tx.db.query("SELECT 1 FROM projects WHERE key = ?", (key,)))


def all_cursors(tx: Transaction) -> list[tuple[str, str, bytes]]:
    return tx.db.query("SELECT place, project, state FROM cursors ORDER BY place")


class ClientIdentity(NamedTuple):
    """One owner at one machine."""

    owner: str
    machine: str
    shared: bool

    @property
    def prefix(self) -> str:
        return f"{_CLIENT_PREFIX}{make_id(self.owner, self.machine)[:10]}:"

    def key(self, name: str) -> str:
        """Return the key under which this client stores a new name."""
        return self.prefix + name if self.shared else name

    def own(self, keys: Iterable[str]) -> dict[str, str]:
        """Return this client's names among the keys, each with its key."""
        prefix, listed = self.prefix, list(keys)
        plain = {} if self.shared else {key: key for key in listed if not key.startswith(_CLIENT_PREFIX)}
        return plain | {key.removeprefix(prefix): key for key in listed if key.startswith(prefix)}

    def others(self, keys: Iterable[str]) -> dict[str, str]:
        """Return the keys of all other clients, each with its name."""
        prefix = self.prefix
        return {
            key: key[len(prefix) :] for key in keys if key.startswith(_CLIENT_PREFIX) and not key.startswith(prefix)
        }


def excluded_since(tx: Transaction, project: str) -> int | None:
    """Return the time at which the project's present exclusion began, or None if it is captured."""
    sql = "SELECT recorded_at, type, version, payload FROM events WHERE type = ? AND scope = ? ORDER BY seq"
    since = None
    for time, name, version, payload in tx.db.query(sql, (TYPE_NAMES[ProjectChanged], project)):
        if payload and isinstance(change := decode_payload(name, version, payload), ProjectChanged):
            since = (since or time) if change.excluded else None
    return since

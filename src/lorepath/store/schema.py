"""The tables, as numbered migrations. Each commits together with the record that it ran."""

import os
import re
from collections.abc import Callable

from lorepath.core.errors import StoreError
from lorepath.core.secrets import redaction
from lorepath.core.text import analysis
from lorepath.store.database import Database, Transaction

# The log, and what is kept beside it. These are never rebuilt.
_DURABLE = """
CREATE TABLE meta (name {text} PRIMARY KEY, value {text} NOT NULL);
CREATE TABLE events (
    seq {key}, type {text} NOT NULL, version {int} NOT NULL, scope {text} NOT NULL, owner {text} NOT NULL,
    channel {text} NOT NULL, subject {text}, occurred_at {int}, recorded_at {int} NOT NULL, payload {blob});
CREATE INDEX events_by_subject ON events (subject) WHERE subject IS NOT NULL;
CREATE TABLE cursors (place {text} PRIMARY KEY, project {text} NOT NULL, state {blob} NOT NULL);
CREATE INDEX cursors_by_project ON cursors (project);
CREATE TABLE vectors (event {int}, model {text}, vector {blob} NOT NULL, PRIMARY KEY (event, model))
"""

# Everything below follows from the log alone.
_PROJECTED = """
CREATE TABLE nodes (
    seq {key}, id {text} NOT NULL, scope {text} NOT NULL, checkout {text} NOT NULL, kind {text} NOT NULL,
    origin {text} NOT NULL, revision {text} NOT NULL, event {int} NOT NULL, born {int} NOT NULL, source {text},
    thread {text}, parent {text}, whole {text},
    step {int}, doc {int}, start_line {int}, end_line {int}, occurred_at {int},
    valid_from {int}, valid_to {int}, recorded_at {int} NOT NULL, ended_at {int},
    edges {int} NOT NULL, bytes {int} NOT NULL);
CREATE INDEX nodes_by_id ON nodes (id);
CREATE INDEX nodes_by_kind ON nodes (kind, scope);
CREATE INDEX nodes_by_thread ON nodes (thread, kind, step) WHERE thread IS NOT NULL;
CREATE INDEX nodes_by_source ON nodes (source) WHERE source IS NOT NULL;
CREATE INDEX nodes_by_whole ON nodes (whole) WHERE whole IS NOT NULL;
CREATE TABLE edges (
    source {text}, relation {text}, target {text}, node {int},
    PRIMARY KEY (source, relation, node, target)) {clustered};
CREATE INDEX edges_by_target ON edges (target, relation, node);
CREATE TABLE threads (
    id {text} PRIMARY KEY, head {text}, leaf {text}, length {int} NOT NULL, tangled {int} NOT NULL);
CREATE TABLE shards (
    id {key}, scope {text} NOT NULL, checkout {text} NOT NULL, memory {text} NOT NULL, docs {int} NOT NULL,
    version {int} NOT NULL, UNIQUE (scope, checkout, memory));
CREATE TABLE docs (
    shard {int}, block {int}, version {int} NOT NULL, data {blob} NOT NULL, PRIMARY KEY (shard, block));
CREATE TABLE postings (
    shard {int}, block {int}, term {text}, data {blob} NOT NULL, PRIMARY KEY (shard, block, term));
CREATE TABLE projects (key {text} PRIMARY KEY, name {text} NOT NULL, merged_into {text}, excluded {int} NOT NULL);
CREATE TABLE aliases (alias {text}, project {text}, seq {int} NOT NULL, PRIMARY KEY (alias, project));
CREATE INDEX aliases_by_project ON aliases (project);
CREATE TABLE tombstones (salt {text}, mark {text}, PRIMARY KEY (salt, mark)) {clustered};
CREATE TABLE tallies (
    scope {text}, checkout {text}, kind {text}, nodes {int} NOT NULL, edges {int} NOT NULL,
    events {int} NOT NULL, bytes {int} NOT NULL, PRIMARY KEY (scope, checkout, kind))
"""

# Made from the checkout's files, and neither exported nor replayed.
_FILE_WORDS = """
CREATE TABLE file_words (
    checkout {text}, bucket {int}, block {int}, project {text} NOT NULL, data {blob} NOT NULL,
    PRIMARY KEY (checkout, bucket, block));
CREATE INDEX file_lists ON file_words (bucket, project)
"""

DURABLE_TABLES, PROJECTED_TABLES = (
    tuple(part.split()[0] for part in script.split("CREATE TABLE")[1:]) for script in (_DURABLE, _PROJECTED)
)
UNSCRUBBED = "unscrubbed"
"""The entry of `meta` which says that erased text may still be on disk."""


def _run(db: Database, script: str) -> None:
    for statement in script.format(**db.column_types).split(";"):
        db.execute(statement)


def _create(db: Database) -> None:
    db.claim()
    _run(db, _DURABLE)
    _run(db, _PROJECTED)
    set_meta(db, "salt", os.urandom(16).hex())
    set_meta(db, "redactor", redaction.VERSION)
    set_meta(db, "analyser", analysis.VERSION)


def _to_format_2(db: Database) -> None:
    """Add the table of files' words.

    Format 2 has kinds of node and an index that the first release would misread. Format 1 is a subset of it.
    """
    _run(db, _FILE_WORDS)


MIGRATIONS: list[Callable[[Database], None]] = [_create, _to_format_2]
"""The migrations, in order.

A store is migrated by its next write. Until then it is read as it is, so a read must allow for every format.
"""


def get_meta(tx: Transaction, name: str, default: str = "") -> str:
    rows = tx.db.query("SELECT value FROM meta WHERE name = ?", (name,))
    return str(rows[0][0]) if rows else default


def set_meta(tx: Transaction, name: str, value: object) -> None:
    tx.db.execute(
        "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        (name, str(value)),
    )


def note_unscrubbed(tx: Transaction) -> None:
    set_meta(tx, UNSCRUBBED, os.urandom(8).hex())


def format_of(tx: Transaction) -> int:
    """Return the store's format, 0 for an empty database. A format from a newer Lorepath is refused."""
    stored = int(get_meta(tx, "format", "0")) if tx.db.has_schema() else 0
    if stored > len(MIGRATIONS):
        raise StoreError(
            f"The store {tx.db.location} has format {stored}, from a newer Lorepath; this one reads up to "
            f"{len(MIGRATIONS)}. Upgrade Lorepath. The store was not changed."
        )
    return stored


def migrate(db: Database) -> None:
    """Bring the store to the present format, inside the caller's write transaction."""
    for number in range(format_of(db), len(MIGRATIONS)):
        MIGRATIONS[number](db)
        set_meta(db, "format", number + 1)


def reset_projections(db: Database) -> None:
    if db.shared:
        # On a server, a reader whose snapshot is older than a table finds that table empty.
        _run(db, re.sub(r"CREATE (TABLE|INDEX)", r"CREATE \1 IF NOT EXISTS", _PROJECTED))
        for table in PROJECTED_TABLES:
            db.execute(f"DELETE FROM {table}")
        return
    for table in PROJECTED_TABLES:
        db.execute(f"DROP TABLE IF EXISTS {table}")
    _run(db, _PROJECTED)


def meta_under(tx: Transaction, prefix: str) -> dict[str, str]:
    """Return the entries of `meta` whose names have this prefix, by the rest of their names."""
    rows = tx.db.query("SELECT name, value FROM meta WHERE name LIKE ? ORDER BY name", (f"{prefix}%",))
    return {name.removeprefix(prefix): value for name, value in rows if name.startswith(prefix)}


def drop_meta(tx: Transaction, name: str) -> None:
    tx.db.execute("DELETE FROM meta WHERE name = ?", (name,))

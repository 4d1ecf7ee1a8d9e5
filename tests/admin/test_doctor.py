import sqlite3
from contextlib import closing

import pytest

import lorepath
from tests.admin.stocked import graph_of, stock
from tests.surroundings import stored_bytes


def damage(store, sql):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(sql)


DAMAGES = [
    "DELETE FROM nodes WHERE kind = 'turn'",
    "DELETE FROM edges WHERE relation = 'rejects'",
    "DELETE FROM postings WHERE term = 'quokka'",
    "UPDATE docs SET data = substr(data, 2)",
    "UPDATE threads SET length = 1",
    "UPDATE tallies SET nodes = 99",
    "DROP TABLE edges",
]


def test_a_damaged_projection_is_found_and_rebuilt(cli, memory, repo, store):
    stock(memory, repo)
    before = graph_of(store)
    for sql in DAMAGES:
        damage(store, sql)
        assert "doctor --rebuild" in cli.json("doctor", code=1)["problems"][0], sql
        assert cli.json("doctor", "--rebuild")["ok"], sql
        assert graph_of(store) == before, sql
        assert memory.search("quokka"), sql


@pytest.mark.parametrize("sql", ["DELETE FROM events WHERE seq = 2", "UPDATE events SET payload = x'7b' WHERE seq = 2"])
def test_a_damaged_log_calls_for_a_backup(sql, cli, store):
    cli("remember", "Herons nest here.")
    damage(store, sql)
    assert "estore a backup" in cli.json("doctor", code=1)["problems"][0]


def test_redact_applies_newer_rules_to_stored_text(store, monkeypatch):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    with lorepath.open(store) as memory:
        with monkeypatch.context() as older:
            older.setattr("lorepath.store.writer.redacted", lambda node: node)
            memory.remember(f"The deploy token is {secret}")
        assert secret.encode() in stored_bytes(store)
        assert memory.doctor(redact=True).ok
        assert secret.lower().encode() not in stored_bytes(store).lower()
        assert memory.search("deploy token")


def test_a_store_that_is_not_there_is_not_called_healthy(cli, store):
    assert "no store yet" in cli("doctor").stdout
    assert not store.exists()

"""What every engine promises: the `Database` protocol, and the transactions that `Store` makes of it."""

from contextlib import closing

import pytest

from lorepath.core.errors import StoreError
from lorepath.store import schema
from lorepath.store.database import query_in
from lorepath.store.store import Store, connect

pytestmark = pytest.mark.both_engines


@pytest.fixture
def opened(store):
    with closing(Store(connect(store))) as first:
        with first.writing():
            pass
        yield first


@pytest.fixture
def other(store, opened):
    with closing(Store(connect(store, wait_seconds=0.05))) as second:
        yield second


def note(store, value):
    with store.writing() as log:
        schema.set_meta(log.db, "note", value)


def noted(store):
    with store.reading() as tx:
        return schema.get_meta(tx, "note")


def test_reading_creates_nothing_and_writing_does(store):
    with closing(Store(connect(store))) as new:
        assert noted(new) == ""
        if new.db.exists():
            new.db.begin(write=False)
            assert not new.db.has_schema()
            new.db.rollback()
        note(new, "first")
        with new.reading() as tx:
            assert tx.db.has_schema() and tx.db.size() > 0 and tx.db.problems() == []


def test_values_come_back_as_they_went_in_and_sort_by_their_bytes(opened):
    names = ["a", "B", "é", "100%s?", "it's\t\\N\n", "日本", ""]
    rows = [(number * 2**40 - 1, name, bytes(range(256))) for number in range(200) for name in names]
    with opened.writing() as log:
        log.db.execute_many("INSERT INTO vectors VALUES (?, ?, ?)", rows[:3])
        log.db.execute_many("INSERT INTO vectors VALUES (?, ?, ?)", iter(rows[3:]))
        log.db.execute_many("INSERT INTO vectors VALUES (?, ?, ?)", [])
    with opened.reading() as tx:
        assert tx.db.query("SELECT * FROM vectors ORDER BY event, model") == sorted(rows)
        assert tx.db.query("SELECT count(*) FROM vectors WHERE model = ?", ("100%s?",)) == [(200,)]
        assert len(query_in(tx, "SELECT model FROM vectors WHERE event IN ({})", range(-2000, 5))) == len(names)


def test_a_write_is_all_or_nothing_and_a_nested_one_joins_it(opened):
    with pytest.raises(KeyboardInterrupt), opened.writing():
        note(opened, "inner")
        assert noted(opened) == "inner"
        raise KeyboardInterrupt
    assert noted(opened) == ""
    with pytest.raises(StoreError), opened.writing() as log:
        note(opened, "before the failure")
        log.db.execute("INSERT INTO meta VALUES ('format', 'twice')")
    assert noted(opened) == ""
    note(opened, "after")
    assert noted(opened) == "after"


def test_a_reader_keeps_its_snapshot_and_sees_nothing_uncommitted(opened, other):
    with other.reading() as tx:
        note(opened, "committed")
        assert schema.get_meta(tx, "note") == ""
    with opened.writing():
        note(opened, "pending")
        assert noted(other) == "committed"
    assert noted(other) == "pending"


def test_a_second_writer_waits_and_then_says_why_it_stopped(opened, other):
    with opened.writing(), pytest.raises(StoreError, match="has not finished"):
        note(other, "too soon")
    note(other, "in turn")
    assert noted(opened) == "in turn"


def test_a_migration_commits_with_its_record_or_not_at_all(opened, monkeypatch):
    def add_table(db):
        db.execute("CREATE TABLE later (name TEXT)")

    def break_off(db):
        add_table(db)
        raise KeyboardInterrupt

    present = list(schema.MIGRATIONS)
    note(opened, "kept")
    monkeypatch.setattr(schema, "MIGRATIONS", [*present, break_off])
    with pytest.raises(KeyboardInterrupt), opened.writing():
        pass
    monkeypatch.setattr(schema, "MIGRATIONS", [*present, add_table])
    with opened.reading() as tx:
        assert schema.format_of(tx) == len(present)
    with opened.writing(), opened.reading() as tx:
        assert (schema.format_of(tx), tx.db.query("SELECT * FROM later")) == (len(present) + 1, [])
    assert noted(opened) == "kept"
    monkeypatch.setattr(schema, "MIGRATIONS", present)
    with pytest.raises(StoreError, match="from a newer Lorepath"):
        note(opened, "from an older version")

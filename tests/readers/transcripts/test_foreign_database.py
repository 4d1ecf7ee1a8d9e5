import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from lorepath.core.errors import ReadError
from lorepath.readers.transcripts.foreign_database import opened

SETUP = """PRAGMA journal_mode = WAL; CREATE TABLE note (text); CREATE TABLE credential (value);
PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO note VALUES ('recent')"""
OWNER = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript(sys.argv[2]); print(); input()"


@pytest.fixture
def closed(tmp_path):
    (tmp_path / "a #1?").mkdir()
    path = tmp_path / "a #1?/x.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SETUP)
    return path


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live").mkdir()
    path = tmp_path / "live/x.db"
    command = [sys.executable, "-u", "-c", OWNER, path, SETUP]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        yield path
        owner.communicate(b"\n")


def notes_read_without_a_trace(path):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with opened(path, {"note"}) as connection:
        notes = [text for (text,) in connection.execute("SELECT text FROM note")]
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    return notes


def test_a_closed_database_in_a_read_only_folder_is_read(closed):
    closed.parent.chmod(0o555)
    assert notes_read_without_a_trace(closed) == ["recent"]


def test_a_database_in_use_is_read_with_its_latest_commit(live):
    assert notes_read_without_a_trace(live) == ["recent"]


@pytest.mark.parametrize("left_out", [(), ("*-shm",)])
def test_a_copy_is_read_with_its_wal(live, tmp_path, left_out):
    shutil.copytree(live.parent, tmp_path / "copy", ignore=shutil.ignore_patterns(*left_out))
    assert notes_read_without_a_trace(tmp_path / "copy/x.db") == ["recent"]


def test_a_wal_without_commits_is_left_alone(closed):
    closed.with_name("x.db-wal").write_bytes(bytes(100))
    assert notes_read_without_a_trace(closed) == ["recent"]


@pytest.mark.parametrize(
    "statement",
    ["SELECT * FROM credential", "DELETE FROM note", "ATTACH 'y.db' AS y", "PRAGMA wal_checkpoint"],
)
def test_nothing_but_selecting_from_the_named_tables_is_allowed(closed, statement):
    with pytest.raises(ReadError, match=r"prohibited|not authorized"), opened(closed, {"note"}) as connection:
        connection.execute(statement)


def test_a_truncated_database_is_refused(closed):
    closed.write_bytes(closed.read_bytes()[:200])
    with pytest.raises(ReadError, match="malformed"):
        notes_read_without_a_trace(closed)

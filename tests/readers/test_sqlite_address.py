import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

from lorepath.readers.sqlite_address import sqlite_address


def test_sqlite_opens_a_path_on_a_network_share(tmp_path):
    """To Linux, the two slashes before the server's name are the root."""
    shared = PureWindowsPath(f"/{tmp_path}/50% #1?.db")
    assert shared.drive.startswith("\\\\")
    with closing(sqlite3.connect(sqlite_address(shared), uri=True)) as connection:
        connection.execute("CREATE TABLE birds (name)")
    assert (tmp_path / "50% #1?.db").stat().st_size


def test_a_path_on_a_drive_has_its_usual_address():
    assert sqlite_address(PureWindowsPath(r"C:\my data\a.db")) == "file:///C:/my%20data/a.db"

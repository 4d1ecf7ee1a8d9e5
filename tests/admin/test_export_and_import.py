import pytest

import lorepath
from tests.admin.stocked import found, graph_of, own_blueprint, stock
from tests.surroundings import stored_bytes, write


@pytest.fixture
def exported(memory, repo, tmp_path):
    stock(memory, repo)
    repo.commit(
        files={"docs/guide.md": "# Guide\n\n## Support\n\nTickets wait two days.\n"}, date="2026-04-01T10:00:00Z"
    )
    memory.ingest()
    memory.remember("Café tickets are 重要.", user=True)
    memory.forget(found(memory, "tapir", "turn").id)
    memory.recall("tickets", save=True)
    memory.export(tmp_path / "log.jsonl")
    return tmp_path / "log.jsonl"


def test_an_import_gives_the_same_graph_and_packages(exported, memory, store, clock, tmp_path):
    with lorepath.open(tmp_path / "copy.db", clock=clock) as copy:
        added = copy.import_log(exported).events
        again = copy.import_log(exported)
        assert (again.events, again.skipped) == (0, added)
        assert graph_of(tmp_path / "copy.db") == graph_of(store)
        for query in ("", "tickets", "axolotl jobs", "archive script"):
            assert copy.recall(query) == memory.recall(query)
        (saved,) = memory.packages.list()
        assert copy.packages.show(saved.id) == memory.packages.show(saved.id)
        copy.export(tmp_path / "again.jsonl")
        assert (tmp_path / "again.jsonl").read_bytes() == exported.read_bytes()
        copy.ingest(reread=True)
        assert b"tapir" not in stored_bytes(tmp_path / "copy.db")
        assert copy.doctor().problems == ()
    assert exported.stat().st_mode & 0o077 == 0


DAMAGE = {
    "cut short": lambda lines: lines[:-1],
    "lines before its last": lambda lines: lines[:5] + lines[6:],
    "line 6 is damaged": lambda lines: [*lines[:5], lines[5][:40], *lines[6:]],
    "goes on after": lambda lines: lines + lines,
    "header": lambda lines: lines[1:],
    "newer Lorepath": lambda lines: [lines[0].replace(b'"version":1', b'"version":9'), *lines[1:]],
    "empty": lambda lines: [],
}


def test_a_damaged_file_changes_nothing(exported, tmp_path):
    lines = exported.read_bytes().splitlines()
    with lorepath.open(tmp_path / "copy.db") as copy:
        copy.remember("Already here.")
        before = graph_of(tmp_path / "copy.db")
        for message, damage in DAMAGE.items():
            with pytest.raises(lorepath.LorepathError, match=message):
                copy.import_log(write(tmp_path / "bad.jsonl", b"\n".join(damage(lines))))
            assert graph_of(tmp_path / "copy.db") == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_on_windows_reads_the_same(encoding, exported, store, tmp_path):
    resaved = write(tmp_path / "resaved.jsonl", exported.read_text("utf-8").replace("\n", "\r\n\r\n").encode(encoding))
    with lorepath.open(tmp_path / "copy.db") as copy:
        copy.import_log(resaved)
    assert graph_of(tmp_path / "copy.db") == graph_of(store)


def test_a_named_project_is_exported_alone(cli, tmp_path):
    cli("remember", "Herons nest here.", "--project", "birds")
    cli("remember", "Otters swim here.", "--project", "rivers")
    cli("export", tmp_path / "log.jsonl", "--project", "birds")
    text = (tmp_path / "log.jsonl").read_text()
    assert "Herons" in text and "Otters" not in text and "rivers" not in text


def test_what_has_expired_is_not_exported(store, home, clock, tmp_path):
    own_blueprint(home, conversation="retention: 14d")
    with lorepath.open(store, clock=clock) as memory:
        memory.threads.append("work", "Count the herons.")
        memory.recall("herons", save=True)
        clock.advance(30)
        memory.threads.append("work", "Count the otters.")
        assert memory.export(tmp_path / "log.jsonl").skipped == 2
    text = (tmp_path / "log.jsonl").read_text()
    assert "otters" in text and "herons" not in text


def test_a_path_that_cannot_be_used_is_explained(cli, store, tmp_path):
    cli("remember", "Herons nest here.")
    assert "store itself" in cli("export", store, code=1).stderr
    assert "not a regular file" in cli("export", tmp_path, code=1).stderr
    assert "cannot be written" in cli("export", tmp_path / "missing/log.jsonl", code=1).stderr
    assert "Nothing was changed" in cli("import", tmp_path / "missing.jsonl", code=1).stderr
    assert "exists already" in cli("backup", store, code=1).stderr

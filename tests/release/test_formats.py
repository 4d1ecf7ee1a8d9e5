"""Every version must open what each release wrote. scripts/format_fixture.py made these files."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from scripts.format_fixture import FORGOTTEN, make_repository
from tests.ingest.planted import BODY, TRACE
from tests.surroundings import Repository, stored_bytes, write

FIXTURES = Path(__file__).with_name("format-1")


WITH_FORGOTTEN = [FIXTURES / "forgotten", FIXTURES.with_name("format-2")]


def opened(file, tmp_path, **options):
    """A copy of a released store, or a new store that has imported a released export."""
    if file.suffix == ".db":
        shutil.copy(file, tmp_path / "old.db")
    memory = lorepath.open(tmp_path / "old.db", **options)
    if file.suffix != ".db":
        memory.import_log(file)
    return memory


def files_in(*folders):
    files = [folder / name for folder in folders for name in ("store.db", "export.jsonl")]
    return {"params": files, "ids": [each.relative_to(FIXTURES.parent).as_posix() for each in files]}


@pytest.fixture(autouse=True)
def owner(monkeypatch, home):
    monkeypatch.setenv("LOREPATH_OWNER", "owner")


@pytest.fixture(**files_in(FIXTURES, WITH_FORGOTTEN[1]))
def old(request, tmp_path, clock):
    with opened(request.param, tmp_path, project="shop", clock=clock) as memory:
        yield memory


@pytest.fixture(**files_in(*WITH_FORGOTTEN))
def forgetful(request, tmp_path, clock):
    """A released store, opened in a clone of the repository from which it has forgotten things."""
    make_repository(Path.cwd())
    opened(request.param, tmp_path, project="shop", clock=clock).close()
    with lorepath.open(tmp_path / "old.db", clock=clock) as memory:
        yield memory


def test_it_passes_doctor_and_replays(old):
    before = old.recall("jobs and money").text
    assert not old.doctor().problems
    assert old.doctor(rebuild=True).ok
    assert "never use floats" in before
    assert old.recall("jobs and money").text == before


def test_each_memory_gives_what_it_gave(old):
    rule = old.persona.search("cents")[0]
    assert (rule.text, rule.source.location) == ("- Keep amounts in whole cents.", "AGENTS.md:3")
    assert old.search("weekdays")[0].source.path == "README.md"
    assert old.search("rounded floats", memory="conversation")[0].source.ref == "m1"
    assert old.search("staging")[0].text == "Staging is rebuilt every Monday."
    assert old.search("screens")[0].namespace.project is None
    assert old.search("spare key mat") == []
    assert {each.title: (each.status, [one.text for one in each.alternatives]) for each in old.decisions.list()} == {
        "Run jobs from cron": ("superseded", []),
        "Run jobs from a queue": ("accepted", ["A polling loop"]),
        "Time out after five seconds": ("accepted", ["No timeout"]),
    }
    assert len(old.packages.list()) == 1


def test_it_takes_new_writes(old):
    fact = old.remember("Refunds take three days.")
    assert old.search("refunds")[0].id == fact
    assert old.doctor().ok


def test_reading_it_changes_no_byte_and_the_first_write_leaves_a_backup(tmp_path, clock):
    store = Path(shutil.copy(FIXTURES / "store.db", tmp_path / "old.db"))
    with lorepath.open(store, project="shop", clock=clock) as memory:
        assert memory.sessions.prompt("s1", "should amounts be kept in whole cents?", host="gemini").items
        write("README.md", "")
        assert [each.path for each in memory.files("weekdays")] == ["README.md"]
        assert memory.status().format == 1
    assert store.read_bytes() == (FIXTURES / "store.db").read_bytes()
    with lorepath.open(store, project="shop", clock=clock) as memory:
        memory.remember("Refunds take three days.")
        assert memory.status().format == 2
    assert (tmp_path / "old.db.format-1.backup").exists()


def test_what_a_release_forgot_stays_out_and_new_text_is_read_in_its_place(forgetful, tmp_path):
    def holds_none():
        return not any(word in stored_bytes(tmp_path / "old.db") for word in (b"quokka", b"narwhal", b"ocelot"))

    repo = Repository(Path.cwd(), init=False)
    forgetful.ingest()
    forgetful.ingest("talk.jsonl")
    assert holds_none()
    repo.commit(files={name: text.replace(".\n", ". Mind that.\n") for name, text in FORGOTTEN.items()})
    assert forgetful.ingest().forgotten >= 2
    assert holds_none()
    repo.commit(files={name: text[: text.index("The ")] + "Ask the heron.\n" for name, text in FORGOTTEN.items()})
    forgetful.ingest()
    assert {each.source.path for each in forgetful.search("heron")} == FORGOTTEN.keys()
    repo.commit(files={name: text + "Ask the plover.\n" for name, text in FORGOTTEN.items()})
    forgetful.ingest()
    assert {each.source.path for each in forgetful.search("plover")} == FORGOTTEN.keys()
    assert holds_none()
    assert forgetful.doctor().problems == ()


@pytest.mark.parametrize("migrated_by", ["forget", "an earlier write"])
def test_forgetting_deletes_the_backup_of_a_migration_and_names_the_user_s(migrated_by, tmp_path):
    (data := tmp_path / "data").mkdir()
    with opened(FIXTURES / "store.db", data, project="shop") as memory:
        own = ()
        if migrated_by != "forget":
            memory.backup(tmp_path / "own.db")
            own = (str(tmp_path / "own.db"),)
        report = memory.forget(memory.search("weekdays")[0].id)
        assert (report.backups, report.deleted_backups) == (own, (str(data / "old.db.format-1.backup"),))
        memory.export(data / "export.jsonl")
        assert [each.name for each in data.iterdir() if b"weekdays" in each.read_bytes()] == []
    assert all(b"weekdays" in Path(each).read_bytes() for each in own)


def test_redacting_deletes_the_backup_of_a_migration(tmp_path):
    store = Path(shutil.copy(FIXTURES / "store.db", tmp_path / "old.db"))
    with closing(sqlite3.connect(store)) as db, db:
        change = "CAST(replace(CAST(payload AS TEXT), 'two screens', ?) AS BLOB)"
        db.execute(f"UPDATE events SET payload = {change}", (f"API_SECRET={BODY}",))
    with lorepath.open(store, project="shop") as memory:
        assert "backup" not in " ".join(memory.doctor(redact=True).repaired)
    assert TRACE.encode() not in stored_bytes(store)


def test_verdicts_on_requests_outlive_the_deriver_that_proposed_them_and_a_wrong_correction_goes(tmp_path):
    """Of five requests there, one was approved, one forgotten, and two rejected, of which one then lost a turn."""
    with opened(FIXTURES.with_name("format-2") / "verdicts.db", tmp_path, project="shop") as memory:
        assert [each.tier for each in memory.persona.search("review comments")] == ["T1"]
        memory.ingest([])
        waiting = memory.persona.review(in_passing=True)
        assert [each.text for each in waiting] == ["Sort the berth imports alphabetically"]
        assert [each.text for each in memory.persona.directives()] == ["open a PR"]

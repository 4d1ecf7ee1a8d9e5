"""Several machines and owners on one database. They take turns at the same paths, with files of their own."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

import lorepath
from lorepath.readers.transcripts import chat as chat_format
from lorepath.workspace import machine_name
from tests.surroundings import Repository, chat, write


@pytest.fixture
def engine():
    return "postgres"


@pytest.fixture
def at(store, monkeypatch):
    @contextmanager
    def opened(machine, owner="first", **options):
        monkeypatch.setattr("platform.node", lambda: machine)
        monkeypatch.setenv("LOREPATH_OWNER", owner)
        with lorepath.open(store, **options) as memory:
            yield memory

    return opened


def known(memory):
    texts = " ".join(each.text for each in memory.search("heron otter bison", k=50))
    return {word for word in ("heron", "otter", "bison") if word in texts}


def test_each_machine_has_its_own_checkout_at_one_path(at, repo):
    repo.commit(files={"docs/a.md": "# A\n\nA heron.\n"})
    with at("desk") as memory:
        memory.ingest()
    (repo.root / "docs/a.md").unlink()
    repo.commit(files={"docs/b.md": "# B\n\nAn otter.\n", "docs/c.md": "# C\n\nA bison.\n"})
    with at("laptop") as memory:
        assert known(memory) == {"heron"}
        assert memory.ingest("docs/b.md").removed == 0
        assert known(memory) == {"otter", "bison"}
    with at("desk") as memory:
        assert known(memory) == {"heron"}


def test_two_repositories_at_one_path_are_two_projects(at, tmp_path):
    place = tmp_path / "app"
    for machine, word in (("desk", "heron"), ("laptop", "otter")):
        repository = Repository(place)
        repository.commit(f"Start {machine}")
        repository.git("remote", "add", "origin", f"https://example.com/{machine}.git")
        with at(machine, cwd=place) as memory:
            memory.remember(f"The {word}.")
        shutil.move(place, tmp_path / machine)
    shutil.move(tmp_path / "desk", place)
    with at("desk", cwd=place) as memory:
        assert known(memory) == {"heron"}


def test_one_machine_does_not_retire_anothers_rules_or_outside_documents(at, home, tmp_path):
    rules = write(home / ".claude/CLAUDE.md", "- Always feed the heron.\n")
    notes = write(tmp_path / "notes/a.md", "# A\n\nAn otter.\n")
    with at("desk") as memory:
        memory.ingest(notes.parent, history=True)
    rules.unlink()
    notes.write_text("# A\n\nA bison.\n")
    with at("laptop") as memory:
        memory.ingest(notes.parent, history=True)
        assert known(memory) == {"heron", "otter", "bison"}
        notes.unlink()
        memory.ingest()
        assert known(memory) == {"heron", "otter"}


def test_sources_and_consent_to_history_stay_with_whoever_gave_them(at, home, tmp_path):
    talk = chat(tmp_path / "talk.jsonl", "A heron.")
    with at("desk") as memory:
        memory.ingest(talk, history=True)
    write(home / ".claude/CLAUDE.md", "- Always feed the otter.\n")
    chat(talk, {"id": "private", "content": "A bison."}, thread="private")
    for client in (("laptop", "first"), ("desk", "second")):
        with at(*client) as memory:
            memory.ingest()
            assert (known(memory), memory.status().history, memory.status().sources) == ({"heron"}, False, ())
    talk.unlink()
    with at("laptop") as memory:
        memory.ingest()
    with at("desk") as memory:
        assert (memory.status().history, memory.status().sources) == (True, (talk.as_posix(),))


def test_each_machine_reads_and_corrects_its_own_transcript_at_one_path(at, tmp_path, monkeypatch):
    for machine, word in (("desk", "heron"), ("laptop", "otter")):
        talk = chat(tmp_path / "talk.jsonl", {"id": word, "content": f"The {word}."}, thread=machine)
        with at(machine) as memory:
            assert memory.ingest(talk).files_read == 1
    monkeypatch.setattr(chat_format, "READER", replace(chat_format.READER, version=chat_format.READER.version + 1))
    with at("laptop") as memory:
        assert memory.ingest(talk, reread=True).removed == 0
        assert known(memory) == {"heron", "otter"}


def test_a_backup_goes_on_reading_this_machines_sources(at, tmp_path):
    talk = chat(tmp_path / "talk.jsonl", "A heron.")
    with at("desk") as memory:
        memory.ingest(talk)
        memory.backup(tmp_path / "backup.db")
    chat(talk, "A heron.", "An otter.")
    with lorepath.open(tmp_path / "backup.db") as copy:
        assert (copy.ingest().added, copy.ingest().files_read) == (1, 0)


def test_owners_share_the_project_and_not_their_persona(at, home, tmp_path):
    write(home / ".claude/CLAUDE.md", "- Always feed the heron.\n")
    with at("desk") as memory:
        memory.ingest(history=True)
        memory.persona.approve(memory.persona.propose("Prefer the otter."))
        memory.remember("The bison is shared.")
        package = memory.recall("heron otter bison", save=True)
        assert known(memory) == {"heron", "otter", "bison"}
    with at("desk", "second") as memory:
        assert known(memory) == {"bison"}
        assert memory.persona.directives(all_projects=True) == []
        assert [each.text for each in memory.recall("heron otter bison", all_projects=True).items] == [
            "The bison is shared."
        ]
        assert [each.text for each in memory.packages.show(package.id).items] == ["The bison is shared."]


def test_a_mac_stays_one_machine_when_the_network_renames_it(at, tmp_path, monkeypatch):
    monkeypatch.setattr(machine_name, "sys", SimpleNamespace(platform="darwin"))
    talk = chat(tmp_path / "talk.jsonl", "A heron.")
    with at("laptop.local") as memory:
        memory.ingest(talk, history=True)
    with at("dhcp-17.example.com") as memory:
        assert (memory.status().history, memory.status().sources) == (True, (talk.as_posix(),))

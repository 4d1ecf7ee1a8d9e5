import sqlite3
from contextlib import closing, contextmanager

import pytest

import lorepath
from lorepath.core.secrets import redaction
from lorepath.core.text import cleanup
from lorepath.store.schema import drop_meta
from lorepath.store.store import Store, connect
from tests.ingest.planted import BODY, TRACE
from tests.memories.notes.agents import Agent, bad
from tests.surroundings import chat, stored_bytes

LINE = f'const apiSecret: string = "{BODY}";'


@pytest.fixture
def older_rules(store, monkeypatch):
    """Writes as a version would whose rules missed every secret, and that did not record its redactor."""

    def forget_results():
        redaction._redact_short.cache_clear()
        cleanup.cleaned_name.cache_clear()

    @contextmanager
    def writing():
        with monkeypatch.context() as patch, lorepath.open(store) as memory:
            patch.setattr(redaction, "_MOST_PASSES", 0)
            forget_results()
            yield memory
        forget_results()
        with closing(Store(connect(store))) as opened, opened.writing() as log:
            drop_meta(log.db, "redactor")

    yield writing
    forget_results()


def holds_the_secret(store):
    return TRACE.lower().encode() in stored_bytes(store).lower()


def recorded_version(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("SELECT value FROM meta WHERE name = 'redactor'").fetchall()


def test_a_new_store_is_current(memory, store):
    memory.remember(LINE)
    assert recorded_version(store) == [(str(redaction.VERSION),)]
    assert not holds_the_secret(store)


def test_an_old_store_without_secrets_is_healthy(older_rules, cli):
    with older_rules() as memory:
        memory.remember("Herons nest here.")
    assert cli("doctor").stdout == "The store is healthy.\n"


def test_doctor_says_when_redaction_is_due_and_redact_mends_it(older_rules, cli, store):
    with older_rules() as memory:
        memory.remember(f"The heron client has {LINE}")
        memory.remember("Herons nest here.")
    due = ["Newer rules find secrets in 1 of the stored items. Run `lorepath doctor --redact`."]
    assert cli.json("doctor", code=1)["problems"] == due
    assert cli.json("doctor", "--rebuild", code=1)["problems"] == due
    assert holds_the_secret(store)
    assert "Redacted 1 stored items." in cli.json("doctor", "--redact")["repaired"]
    assert not holds_the_secret(store)
    assert recorded_version(store) == [(str(redaction.VERSION),)]
    assert "[REDACTED:secret]" in cli("search", "heron client").stdout


def test_a_saved_package_is_mended_and_is_not_taken_for_outdated(older_rules, cli, memory, store):
    with older_rules() as old:
        old.remember(f"The heron client has {LINE}")
        package = cli.json("recall", f"heron client {BODY}", "--save")["id"]
    assert BODY in memory.packages.show(package).text
    assert memory.doctor(redact=True).ok
    assert not holds_the_secret(store)
    assert "heron client" in memory.packages.show(package).text
    assert memory.packages.changes(package) == []


def test_part_of_a_secret_goes_from_a_title(older_rules, memory, store, tmp_path):
    with older_rules() as old:
        old.ingest([chat(tmp_path / "talk.jsonl", f"Why does {LINE} fail?", "It has expired.")])
        old.threads.start("heron", title=f"Rotating {BODY[:20]}…")
    assert memory.doctor(redact=True).ok
    assert not holds_the_secret(store)
    assert "Rotating [REDACTED:secret]…" in [each.title for each in memory.threads.list()]


def test_a_projects_aliases_are_mended(older_rules, memory, store, repo):
    repo.git("remote", "add", "origin", f"https://example.com/gldt-{BODY}/shop.git")
    with older_rules() as old:
        old.remember("Herons nest here.")
    assert holds_the_secret(store)
    assert not memory.doctor().ok
    assert memory.doctor(redact=True).ok
    assert not holds_the_secret(store)
    with lorepath.open(store) as again:
        assert again.search("herons")


def test_only_the_vectors_of_changed_text_go(older_rules, memory, store):
    with older_rules() as old:
        old.remember(LINE)
        kept = old.remember("Herons nest here.")
    with closing(sqlite3.connect(store)) as db:
        with db:
            db.execute("INSERT INTO vectors SELECT event, id, x'00' FROM nodes WHERE kind = 'fact'")
        assert db.execute("SELECT count(*) FROM vectors").fetchall() == [(2,)]
        memory.doctor(redact=True)
        assert db.execute("SELECT model FROM vectors").fetchall() == [(kept,)]


@pytest.mark.parametrize("mended_by", ["doctor", "import"])
def test_a_passage_that_had_moved_keeps_its_place(mended_by, older_rules, repo, store, tmp_path):
    section = f"# Herons\n\nThe heron client has {LINE}\n"
    with older_rules() as old:
        for text in (section, f"# Egrets\n\nThey fish.\n\n{section}"):
            repo.commit(files={"README.md": text})
            old.ingest()
        place = old.search("heron client")[0].source.location
        old.export(tmp_path / "log.jsonl")
    target = store if mended_by == "doctor" else tmp_path / "new.db"
    with lorepath.open(target) as memory:
        if mended_by == "import":
            memory.import_log(tmp_path / "log.jsonl")
        assert memory.doctor(redact=mended_by == "doctor").ok
        assert memory.search("heron client")[0].source.location == place
    assert not holds_the_secret(target)


def test_copies_that_hold_the_secret_are_named(older_rules, memory, tmp_path):
    with older_rules() as old:
        old.remember("Herons nest here.")
        old.backup(tmp_path / "before.db")
        old.remember(LINE)
        old.backup(tmp_path / "after.db")
    said = " ".join(memory.doctor(redact=True).repaired)
    assert "after.db was not redacted" in said
    assert "before.db" not in said


@pytest.mark.parametrize("name", ["guide.md", "AGENTS.md"])
def test_what_was_forgotten_with_its_secret_stays_out_when_redacted_and_moved(name, older_rules, repo, store):
    repo.commit(files={name: f"# Keys\n\n- {LINE} is the quokka key.\n\n# Doors\n\n- The side door sticks.\n"})
    with older_rules() as memory:
        memory.ingest()
        memory.forget(memory.search("quokka")[0].id)
    (repo.root / "docs").mkdir()
    repo.git("mv", name, "docs")
    with lorepath.open(store) as memory:
        memory.ingest()
        assert memory.search("door")[0].source.path == f"docs/{name}"
    assert b"quokka" not in stored_bytes(store)


@pytest.mark.parametrize("cited", ["keys.ts:1-2", "keys.ts"])
def test_evidence_is_not_stale_because_newer_rules_redact_it(cited, older_rules, repo, store):
    rest = "const port = 80;\n" * 300
    repo.commit(files={"keys.ts": f"{LINE}\n{rest}"})
    with older_rules() as memory:
        memory.decisions.record("Keep one key", evidence=[cited])
    with lorepath.open(store) as memory:
        assert not memory.decisions.list()[0].stale
        memory.doctor(redact=True)
        assert not memory.decisions.list()[0].stale
        repo.write("keys.ts", f"{LINE}\n{rest.replace('80', '81')}")
        assert memory.decisions.list()[0].stale


def test_redact_also_clears_what_was_counted_for_lessons(older_rules, cli, store):
    with older_rules() as memory:
        Agent(memory).session(bad("make deploy", f"error: refused {LINE}"), times=2)
    assert holds_the_secret(store)
    cli("doctor", "--redact")
    assert not holds_the_secret(store)

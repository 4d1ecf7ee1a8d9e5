"""Threads that an older reader stored are read again by a plain `ingest`. scripts/session_fixture.py made the store."""

import dataclasses
import json
import shutil
import zipfile
from pathlib import Path

import pytest

import lorepath
from lorepath.readers import registry
from tests.readers.transcripts.test_claude_code import WORK, chain, long_talk
from tests.surroundings import stored_bytes, write, write_lines

FIXTURES = Path(__file__).with_name("format-1")


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_OWNER", "owner")
    shutil.copy(FIXTURES / "hooked.jsonl", ".")
    with lorepath.open(shutil.copy(FIXTURES / "hooked.db", tmp_path / "old.db"), project="shop") as memory:
        yield memory


def events(memory):
    return [(each.kind, each.details.get("call_id")) for each in memory.threads.show("s1").events]


AS_RELEASED = [("tool_call", None), ("turn", None), ("turn", None), ("turn", None)]
READ_AGAIN = [("tool_call", "a"), ("turn", None), ("turn", None), ("turn", None), ("observation", "a")]


def test_a_hooks_transcript_gains_its_failures_and_keeps_what_the_person_decided(old, tmp_path):
    assert events(old) == AS_RELEASED
    assert old.ingest().files_read == 1
    assert sorted(events(old), key=str) == sorted(READ_AGAIN, key=str)
    assert not any(each.abandoned for each in old.threads.show("s1").events)
    assert [each.text for each in old.persona.directives()] == ["No, never use floats for money."]
    assert old.persona.review() == []
    assert b"walrusctl" not in stored_bytes(tmp_path / "old.db") and b"spare key" not in stored_bytes(
        tmp_path / "old.db"
    )
    assert old.ingest().files_read == 0
    assert old.doctor().ok


def test_a_hook_reads_only_the_tail_and_leaves_the_rest_to_ingest(old):
    said = {"type": "user", "uuid": "u9", "parentUuid": "u7", "sessionId": "s1", "message": {"content": "Ship it"}}
    with open("hooked.jsonl", "a") as stream:
        stream.write(json.dumps(said) + "\n")
    assert old.sessions.capture("hooked.jsonl").added == 1
    assert events(old) == [*AS_RELEASED, ("turn", None)]
    old.ingest()
    assert sorted(events(old), key=str) == sorted([*READ_AGAIN, ("turn", None)], key=str)


def test_a_thread_whose_file_is_gone_stays_as_it_is(old):
    Path("hooked.jsonl").unlink()
    assert old.ingest().skipped == []
    assert events(old) == AS_RELEASED


@pytest.fixture
def raise_versions(monkeypatch):
    def raised():
        newer = [dataclasses.replace(each, version=each.version + 1) for each in registry.readers()]
        for module in ("lorepath.readers.registry", "lorepath.ingest.dispatch"):
            monkeypatch.setattr(f"{module}.readers", lambda: iter(newer))
        monkeypatch.setattr("lorepath.ingest.transcript_cursors.host_readers", lambda: iter(newer))

    return raised


@pytest.mark.parametrize("given", ["log.jsonl", "logs.zip"])
def test_a_source_that_has_not_changed_is_read_again_once(store, raise_versions, given):
    with zipfile.ZipFile("logs.zip", "w") as archive:
        archive.write(write_lines("log.jsonl", WORK))
    with lorepath.open(store, project="shop") as memory:
        memory.ingest(given)
        memory.ingest()
        raise_versions()
        report = memory.ingest()
        assert (report.files_read > 0, report.added, report.removed) == (True, 0, 0)
        assert memory.ingest().files_read == 0


def test_what_has_expired_is_not_read_back_in(store, home, clock, raise_versions):
    write(home / ".config/lorepath/lorepath.yaml", "profiles: {conversation: {retention: 30d}}")
    with lorepath.open(store, project="shop", clock=clock) as memory:
        memory.sessions.capture(str(write_lines("log.jsonl", chain(*long_talk(2)))))
        assert memory.gc().expired
        raise_versions()
        assert memory.ingest().added == 0

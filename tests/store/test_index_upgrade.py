import pytest

from lorepath.core.text import analysis
from lorepath.store import index_entries, index_upgrade
from tests.surroundings import chat, stored_bytes

pytestmark = pytest.mark.both_engines


@pytest.fixture
def upgraded(memory, monkeypatch, tmp_path):
    """A store that was indexed by an analyser to which every heron was an egret."""
    with monkeypatch.context() as older:
        older.setattr(analysis, "VERSION", 0)
        older.setattr(index_entries, "term_counts", lambda text: analysis.term_counts(text.replace("heron", "egret")))
        memory.ingest(chat(tmp_path / "talk.jsonl", *(f"heron number {number} wades" for number in range(30))))
        memory.remember("The heron fact was replaced", supersedes=memory.remember("An older heron fact"))
    monkeypatch.setattr(index_upgrade, "_BATCH", 8)
    return memory


def test_reads_and_hooks_use_the_old_index_and_leave_it_alone(upgraded, tmp_path):
    assert len(upgraded.search("wades", 50, memory="conversation")) == 30
    upgraded.sessions.start("s1")
    upgraded.sessions.prompt("s1", "where does the heron wade")
    assert upgraded.sessions.capture(str(chat(tmp_path / "new.jsonl", "a plover lands", thread="t2"))).added == 1
    assert upgraded.search("plover") and not upgraded.search("heron", memory="conversation")


def test_an_interrupted_rebuild_resumes_where_it_stopped(upgraded):
    reached = []

    def stop_after_two(stage, done, total):
        if stage == "Index":
            reached.append(done)
            if len(reached) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        upgraded.ingest(progress=stop_after_two)
    assert len(upgraded.search("wades", 50, memory="conversation")) == 30
    assert upgraded.search("heron") and upgraded.search("egret")
    upgraded.ingest(progress=stop_after_two)
    assert reached == sorted(set(reached))
    assert len(upgraded.search("heron", 50, memory="conversation")) == 30
    assert not upgraded.search("egret")
    assert upgraded.doctor().ok


def test_what_is_forgotten_during_a_rebuild_leaves_no_term(upgraded, store):
    upgraded.forget(thread="t1")
    assert upgraded.doctor().ok
    assert b"wade" not in stored_bytes(store)

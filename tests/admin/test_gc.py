import time

import msgspec
import pytest

import lorepath
from lorepath.core.errors import NotFoundError
from tests.admin.stocked import blueprint_text, found, graph_of, own_blueprint, stock
from tests.surroundings import chat, stored_bytes, write


@pytest.fixture
def under(store, home, clock):
    def opened(**profiles):
        own_blueprint(home, **profiles)
        return lorepath.open(store, clock=clock)

    return opened


def kinds(memory, word):
    return {each.kind for each in memory.search(word) if word in each.text}


def test_without_a_blueprint_nothing_expires(memory, repo, clock, cli):
    stock(memory, repo)
    clock.advance(5000)
    assert memory.gc().expired == {}
    assert cli("gc").stdout == "Nothing is to be erased.\n"


def test_a_dry_run_says_what_gc_then_does(under, repo, clock, store):
    with under(conversation="retention: 14d", reasoning="retention: 14d") as memory:
        stock(memory, repo)
        memory.threads.append("covered", "Count the herons.")
        memory.threads.compact("covered")
        memory.decisions.record("Poll hourly", rejected=[("A marmot hook", "slow")], evidence="src/http.py:1")
        clock.advance(30)
        before = graph_of(store)
        rehearsed = memory.gc(dry_run=True)
        assert graph_of(store) == before
        assert memory.gc() == msgspec.structs.replace(rehearsed, dry_run=False)
        assert (rehearsed.expired, rehearsed.episodes, rehearsed.summaries) == (
            {"conversation": 5, "reasoning": 2},
            1,
            1,
        )
        assert kinds(memory, "ocelot") == {"episode"}
        assert kinds(memory, "marmot") == {"summary"}
        assert "evidence" in kinds(memory, "gecko") and "decision" in kinds(memory, "axolotl")
        assert memory.gc().expired == {}
        assert memory.doctor().problems == ()


def branched(memory):
    """A thread with two abandoned branches. Returns the first event of one."""
    start = memory.threads.append("work", "Speed up the walrus report.")
    tried = memory.threads.append("work", "Trying a heron cache.", role="assistant")
    memory.threads.append("work", "It served stale egret rows.", role="assistant")
    memory.threads.branch("work", start)
    memory.threads.append("work", "Trying a bison view.", role="assistant")
    memory.threads.branch("work", start)
    memory.threads.append("work", "Added a finch index.", role="assistant")
    return tried


def surviving(memory):
    return [word for word in ("walrus", "heron", "egret", "bison", "finch") if "turn" in kinds(memory, word)]


def test_the_branch_that_a_decision_cites_is_preserved(under, clock, cli):
    clock.now = time.time()  # The command line runs on the real clock.
    with under(conversation="retention: 14d") as memory:
        tried = branched(memory)
        decision = cli.json("decision", "record", "Do not cache", "--evidence", tried[:8])["id"]
        clock.advance(30)
        memory.gc()
        assert surviving(memory) == ["walrus", "heron", "egret"]
        assert [each.id for each in memory.decisions.get(decision).evidence] == [tried]
        assert memory.doctor().problems == ()


def test_an_expired_decision_preserves_nothing(under, clock):
    with under(conversation="retention: 14d", reasoning="retention: 14d") as memory:
        memory.decisions.record("Do not cache", evidence=branched(memory))
        clock.advance(30)
        assert memory.gc().summaries == 1
        assert memory.gc().expired == {}
        assert surviving(memory) == []


def test_any_item_can_be_evidence_and_then_outlives_retention(under, clock):
    with under(knowledge="retention: 14d") as memory:
        first, second, _ = (memory.remember(f"The heron count was {count}.") for count in range(3))
        decision = memory.decisions.record("Keep counting", evidence=first)
        memory.decisions.confirm(decision, evidence=second)
        with pytest.raises(NotFoundError):
            memory.decisions.record("Stop counting", evidence="0123456789abcd")
        clock.advance(30)
        assert memory.gc().expired == {"knowledge": 1}
        assert {first, second} <= {each.id for each in memory.decisions.get(decision).evidence}


def test_a_repositorys_blueprint_erases_only_with_consent_and_only_its_own(cli, store, tmp_path):
    write("lorepath.yaml", blueprint_text(conversation="retention: 1d, compaction: {mode: none}"))
    cli("ingest", chat(tmp_path / "own.jsonl", "Archive the ocelot files.", day="2020-01-01"))
    with lorepath.open(store, cwd=write(tmp_path / "other/README.md", "Other").parent) as other:
        other.ingest([chat(tmp_path / "theirs.jsonl", "Count the herons.", day="2020-01-01")])
    assert "would erase 1 more. Agree to that with --yes" in cli("gc").stdout
    assert b"ocelot" in stored_bytes(store)
    assert cli.json("gc", "--yes", "--all-projects")["expired"] == {"conversation": 1}
    assert b"ocelot" not in stored_bytes(store) and b"Count the herons" in stored_bytes(store)


def test_a_limit_evicts_the_oldest(under, memory):
    for number in range(6):
        memory.remember(f"Heron {number}")
    with under(knowledge="max_nodes: 3, on_limit: evict_oldest") as limited:
        assert limited.gc().evicted == {"knowledge": 3}
        limited.remember("Heron 6")
        assert sorted(each.text for each in limited.search("heron")) == ["Heron 4", "Heron 5", "Heron 6"]
        assert limited.doctor().problems == ()


def test_documents_are_never_evicted(under, memory, repo):
    stock(memory, repo)
    with under(persona="max_nodes: 1") as limited:
        assert limited.gc().over_limit == ["persona max_nodes"]
        assert found(limited, "narwhal", "directive")


def test_what_has_expired_is_not_activated_before_gc(under, clock):
    with under(knowledge="retention: 14d") as memory:
        memory.remember("The heron count is nine.")
        package = memory.recall("heron", save=True)
        clock.advance(30)
        given = memory.packages.activate(package.id, thread="next").package
        assert package.items and "nine" not in given.text
        assert memory.recall("heron").items == ()


def test_a_longer_retention_reads_the_source_again(under, tmp_path):
    talk = chat(tmp_path / "talk.jsonl", "Archive the ocelot invoices.", "Done.", day="2026-04-01")
    with under(conversation="retention: 14d") as memory:
        assert "2 of the items read have already expired" in " ".join(memory.ingest([talk]).notices)
        memory.gc()
        assert memory.ingest().added == 0
    with under(conversation="retention: 365d") as memory:
        assert memory.ingest().added == 2
        assert kinds(memory, "ocelot") == {"turn", "episode"}
        assert memory.ingest().files_read == 0
        assert memory.doctor().problems == ()

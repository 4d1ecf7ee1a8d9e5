"""Every feature once on each engine, and a store moved from one engine to the other."""

import random

import msgspec
import pytest

import lorepath
from tests.admin.stocked import graph_of, stock
from tests.surroundings import Clock, stored_bytes

QUERIES = ("", "why do we queue jobs in axolotl", "deploys on quokka days", "ocelot invoices script", "retries")


def use_every_feature(memory, repo):
    stock(memory, repo)
    memory.remember("Staging is rebuilt every Monday, with 100% of the retries.", labels="ops")
    decision = memory.decisions.record(
        "Retry three times", because="Retries hide short outages", rejected={"Never": "Fragile"}, evidence="src/http.py"
    )
    memory.decisions.outcome(decision, "Retries halved the failures.")
    first = memory.threads.append("work", "Add retries to the client.")
    memory.threads.append("work", "I tried a busy loop.", role="assistant")
    memory.threads.branch("work", first)
    memory.threads.assert_fact("work", "retries", "3")
    client, gateway = (memory.graph.add("concept", name) for name in ("client", "gateway"))
    memory.graph.link(client, "depends_on", gateway)
    memory.persona.approve(memory.persona.propose("Prefer small commits."))
    return memory.recall("retries", save=True)


def answers(memory):
    packages = [memory.recall(query) for query in QUERIES]
    assert all(each.items for each in packages)
    return msgspec.json.encode([packages, [memory.search(query) for query in QUERIES], memory.decisions.list()])


@pytest.mark.both_engines
def test_a_tour_of_every_feature(memory, repo, cli, store):
    package = use_every_feature(memory, repo)
    expected = {
        ("search", "quokka"): "WombatGate",
        ("recall", "retries"): "Retry three times",
        ("why", "axolotl"): "pangolin",
        ("impact", "src/http.py"): "Retry three times",
        ("decide", "should I write tests first"): "Write tests first",
        ("thread", "show", "work"): "busy loop",
        ("thread", "facts", "work"): "retries",
        ("graph", "neighbors", "client"): "gateway",
        ("persona", "pack"): "narwhal",
        ("package", "show", package.id): "Retry three times",
        ("package", "activate", package.id, "--thread", "work"): package.id,
        ("project", "list"): "shop",
        ("status",): "shop",
        ("gc",): "expired",
    }
    for command, word in expected.items():
        assert word in cli(*command, "--json").stdout, command
    repo.commit(files={"src/http.py": "TIMEOUT = 5\n"})
    assert "Retry three times" in cli("stale").stdout
    cli("forget", "--source", "docs/guide.md")
    cli("ingest", "--reread")
    assert b"quokka" not in stored_bytes(store)
    assert cli.json("doctor")["ok"]
    assert cli.json("doctor", "--rebuild", "--redact")["ok"]


@pytest.mark.both_engines
def test_awkward_text_is_stored_and_found(memory):
    long = "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyz", k=6000))
    for text in (f"heron {long}", "otter\0 %s ? '; --", "bison 日本語 🦬"):
        written = memory.remember(text)
        assert [each.id for each in memory.search(text)] == [written]
    assert memory.doctor().ok


@pytest.mark.both_engines
def test_the_same_log_gives_the_same_bytes_on_the_other_engine(memory, store, engine, repo, cluster, tmp_path, clock):
    use_every_feature(memory, repo)
    memory.forget(memory.remember("A passing remark about retries."))
    memory.export(tmp_path / "log.jsonl")
    memory.backup(tmp_path / "backup.db")
    other = cluster.new_database() if engine == "sqlite" else tmp_path / "other.db"
    with lorepath.open(other, clock=Clock()) as moved:
        moved.import_log(tmp_path / "log.jsonl")
    expected = answers(memory)
    for copy in (other, tmp_path / "backup.db"):
        assert graph_of(copy) == graph_of(store)
        with lorepath.open(copy, clock=clock) as moved:
            assert answers(moved) == expected
            assert moved.doctor().problems == ()
            report = moved.ingest([repo.root, repo.root.parent / "talk.jsonl"])
            assert (report.added, report.removed) == (0, 0)
    assert not list(tmp_path.glob("*.partial*"))

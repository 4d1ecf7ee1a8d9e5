"""Transcripts through `ingest`: instalments, rewinds, forks and broken trees."""

import itertools
from pathlib import Path
from random import Random

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.store import live_paths
from tests.faults.processes import SOAK
from tests.readers.jsonl_logs import as_bytes
from tests.readers.transcripts import test_chat as plain
from tests.readers.transcripts import test_claude_code as claude
from tests.readers.transcripts import test_codex as codex
from tests.readers.transcripts import test_gemini as gemini
from tests.surroundings import write, write_lines

REWIND = [
    {**claude.user("No, mend the till instead"), "uuid": "r1", "parentUuid": "u7", "sessionId": "s1"},
    {**claude.agent("Mended"), "uuid": "r2", "parentUuid": "r1", "sessionId": "s1"},
]
TRANSCRIPTS = {
    "claude": [*claude.WORK, *REWIND],
    "codex": [*codex.WORK, codex.rollback(1), *codex.turn(4, "No, use cents instead")],
    "gemini": gemini.SESSION,
    "chat": [*plain.TALK, {"role": "assistant", "content": "Größer"}, {"role": "user", "content": "No, smaller"}],
}
_stores = itertools.count()


@pytest.fixture
def memory(store):
    with lorepath.open(store, project="shop") as opened:
        yield opened


def graph_after(data, cuts):
    """Every current node, with the edges that it states and its place on the path."""
    with lorepath.open(Path(f"../{next(_stores)}.db"), project="shop") as memory:
        for cut in [*sorted(cuts), len(data)]:
            write("logs/log.jsonl", data[:cut])
            memory.ingest([write("logs/notes.md", "# Notes\nSomething readable.").parent])
        with workspace_of(memory).read() as graph:
            ids = [each for (each,) in graph.db.query("SELECT id FROM nodes WHERE thread IS NOT NULL")]
            return {each.id: (each.node, each.step) for each in graph.get(ids).values()}


@pytest.mark.long_form
@pytest.mark.parametrize("vendor", TRANSCRIPTS)
def test_instalments_give_the_same_graph_as_the_whole(vendor):
    data = as_bytes(TRANSCRIPTS[vendor])
    whole = graph_after(data, [])
    assert len(whole) > 3
    for seed in range(12 if SOAK else 2):
        assert graph_after(data, Random(seed).sample(range(1, len(data)), 6)) == whole, seed


def test_a_codex_prompt_cites_the_same_line_when_read_before_its_echo():
    data = as_bytes(codex.WORK)
    assert graph_after(data, [len(as_bytes(codex.WORK[:3]))]) == graph_after(data, [])


def said(memory, thread):
    return [each.text for each in memory.threads.window(thread) if each.kind == "turn"]


def test_a_rewind_in_a_later_ingest_changes_the_live_path(memory):
    records = claude.chain(
        *(claude.user("Mend the cart"), claude.agent("Mended"), claude.user("Use floats")),
        *(claude.call("a", "Edit", {"file_path": "/srv/shop/floats.py"}), claude.result("a")),
        claude.user("Use cents", parentUuid="u2"),
    )
    memory.ingest(write_lines("log.jsonl", records[:-1]))
    assert [each.value for each in memory.threads.facts("s1")] == ["floats.py"]
    memory.ingest(write_lines("log.jsonl", records))
    assert said(memory, "s1") == ["Mend the cart", "Mended", "Use cents"]
    assert memory.threads.facts("s1") == []
    assert {each.abandoned for each in memory.search("floats")} == {True}
    assert "tried and abandoned" in memory.recall("floats").text
    assert "It edited floats.py" in memory.recall(thread="s1").text
    assert memory.threads.list()[0].branch_points == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_claude_fork_adds_no_duplicates_in_either_order(memory, order):
    shared = [claude.user("Mend"), claude.agent("Mended")]
    first = write_lines("a.jsonl", claude.chain(*shared, claude.user("Tax")))
    fork = write_lines("b.jsonl", claude.chain(*shared, claude.user("Till", uuid="f3"), session="s2"))
    for path in [first, fork][::order]:
        memory.ingest(path)
    assert (said(memory, "s1"), said(memory, "s2")) == (["Mend", "Mended", "Tax"], ["Mend", "Mended", "Till"])
    assert [each.text for each in memory.search("Mended", memory="conversation")].count("Mended") == 1
    assert [each.prompts for each in memory.threads.list()] == [2, 2]


@pytest.mark.parametrize("order", [1, -1])
def test_a_resumed_claude_file_adds_no_duplicates_in_either_order(memory, order):
    records = claude.chain(claude.user("Mend"), claude.agent("Mended"), claude.user("Tax", sessionId="s2"))
    for path in [write_lines("a.jsonl", records[:2]), write_lines("b.jsonl", records)][::order]:
        memory.ingest(path)
    assert len({each.id for t in memory.threads.list() for each in memory.threads.show(t.id).events}) == 3
    assert ["Mend", "Mended", "Tax"] in [said(memory, each.id) for each in memory.threads.list()]


@pytest.mark.parametrize("order", [1, -1])
def test_a_codex_fork_can_roll_back_into_what_it_inherited(memory, order):
    parent = [codex.meta(), *codex.turn(2, "Mend"), *codex.turn(3, "Tax")]
    fork = [codex.meta(5, forked_from_id=codex.id_at(1)), *parent, *codex.turn(6, "Floats"), codex.rollback(2)]
    files = [write_lines("a.jsonl", parent), write_lines("b.jsonl", [*fork, *codex.turn(7, "Cents")])]
    for path in files[::order]:
        memory.ingest(path)
    assert said(memory, codex.id_at(1)) == ["Mend", "re Mend", "Tax", "re Tax"]
    assert said(memory, codex.id_at(5)) == ["Mend", "re Mend", "Cents", "re Cents"]
    assert memory.threads.window(codex.id_at(5), turns=3)[0].text == "re Mend"


def linked(pairs):
    return [{"thread": "t", "id": own, "parent": up, "role": "user", "content": f"say {own}"} for own, up in pairs]


@pytest.mark.parametrize(
    ("pairs", "path"),
    [
        ([("a", None), ("b", "lost"), ("c", "b")], "abc"),
        ([("a", None), ("c", "b"), ("b", "a")], "abc"),
        ([("a", "c"), ("b", "a"), ("c", "b")], "abc"),
        ([("a", None), ("b", "b"), ("c", "b")], "abc"),
    ],
    ids=["missing parent", "child first", "cycle", "own parent"],
)
def test_a_broken_tree_still_has_one_path(memory, cli, pairs, path):
    for count in (2, 3):
        memory.ingest(write_lines("log.jsonl", linked(pairs[:count])))
    assert said(memory, "t") == [f"say {each}" for each in path]
    assert cli("thread", "show", "t", "--project", "shop").stdout.count("say ") == 4
    assert memory.recall(thread="t").text.count("say ") == 3


def test_the_path_follows_parents_and_not_times(memory):
    times = ["2026-03-05T10:00:00Z", "2026-03-01T10:00:00Z"]
    records = [each | {"timestamp": time} for each, time in zip(linked([("a", None), ("b", "a")]), times, strict=True)]
    memory.ingest(write_lines("log.jsonl", records))
    assert said(memory, "t") == ["say a", "say b"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_is_worked_out_a_bounded_number_of_times(memory, cli, monkeypatch, order):
    monkeypatch.setattr("lorepath.ingest.transcripts._BATCH_EVENTS", 150)
    worked = []
    live_path = live_paths.live_path
    monkeypatch.setattr(live_paths, "live_path", lambda tree, head: worked.append(len(tree)) or live_path(tree, head))
    pairs = [(f"m{number}", f"m{number - 1}" if number else "none") for number in range(1500)]
    memory.ingest(write_lines("log.jsonl", linked(pairs)[::order]))
    assert sum(worked) < 4 * len(pairs)
    assert said(memory, "t") == [f"say m{number}" for number in range(1460, 1500)]
    assert "say m1499" in memory.recall(thread="t").text


def test_a_subagent_hangs_under_its_parent(memory, cli):
    aside = {"isSidechain": True, "agentId": "x1"}
    records = claude.chain(claude.user("Mend"), claude.user("Look at the till", parentUuid=None, **aside))
    memory.ingest(write_lines("log.jsonl", records))
    tree = memory.threads.show("s1")
    assert [(each.parent_thread, each.prompts) for each in tree.subagents] == [(tree.thread.id, 0)]
    assert "└ Look at the till" in cli("thread", "list", "--project", "shop").stdout


def test_search_by_file_path_finds_the_thread_that_edited_it(memory):
    for session, name in (("s1", "src/cart/total.py"), ("s2", "src/till/total.py"), ("s3", "src/cart/tax.py")):
        edit = [claude.call("a", "Edit", {"file_path": f"/srv/shop/{name}"}, uuid=f"{session}a", parentUuid=None)]
        edit.append(claude.result("a", uuid=f"{session}b", parentUuid=f"{session}a"))
        memory.ingest(write_lines(f"{session}.jsonl", claude.chain(*edit, session=session)))
    assert memory.search("src/cart/total.py")[0].namespace.thread == memory.threads.show("s1").thread.id

"""Turning embeddings on and off, and who makes the vectors when. With the real model."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import lorepath
from lorepath.admin import embeddings
from tests.surroundings import write

pytestmark = pytest.mark.usefixtures("embedding_model")
QUESTION = "which vehicle may I drive"


@pytest.fixture
def rules():
    write("AGENTS.md", "- Only take the small car.\n- Water the plants on Friday.\n- Sign each commit.\n")


@pytest.fixture
def no_slice(monkeypatch):
    """As on a history too large for an ingest's few seconds."""
    monkeypatch.setattr(embeddings, "_SLICE_SECONDS", 0)


def embedded(store):
    """The ids that have vectors, in the order in which they got them."""
    sql = "SELECT id FROM vectors v JOIN nodes n ON n.event = v.event WHERE length(vector) ORDER BY v.rowid"
    with closing(sqlite3.connect(store)) as db:
        return [each for (each,) in db.execute(sql)]


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.both_engines
def test_one_command_turns_it_on_and_off_for_a_memory_that_is_already_open(cli, memory, rules):
    memory.ingest()
    assert memory.search(QUESTION) == []
    assert "lorepath semantic on" in cli("status").stdout
    assert cli("semantic", "on").stdout == "Semantic search is on, and complete.\n"
    assert "small car" in memory.search(QUESTION)[0].text
    assert cli.json("semantic", "off")["on"] is False
    assert memory.search(QUESTION) == []
    assert cli.json("semantic", "on", "--seconds", 0)["embedded"] == 3


def test_the_environment_outranks_the_command_and_that_the_blueprint(cli, memory, monkeypatch):
    def state():
        found = cli.json("status")["semantic"]
        return found["on"], found["set_by"]

    blueprint = write("own.yaml", "profiles: {persona: {embedding_adapter: minilm}}")
    monkeypatch.setenv("LOREPATH_BLUEPRINT", str(blueprint))
    assert state() == (True, "blueprint")
    cli("semantic", "off")
    assert state() == (False, "command")
    with monkeypatch.context() as patch:
        patch.setenv("LOREPATH_EMBEDDINGS", "minilm")
        assert state() == (True, "environment")
    cli("semantic", "reset")
    assert state() == (True, "blueprint")


def test_without_its_model_it_is_not_turned_on_and_status_says_when_that_has_gone(cli, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LOREPATH_MODEL_FOLDER", str(tmp_path))
        assert "could not be downloaded or loaded" in cli("semantic", "on", code=1).output
    assert not cli.json("status")["semantic"]["on"]
    cli("semantic", "on")
    monkeypatch.setenv("LOREPATH_MODEL_FOLDER", str(tmp_path))
    assert "without its model" in cli("status").stdout


def test_the_ingest_command_leaves_the_rest_for_later_and_says_so(cli, rules, no_slice):
    cli("semantic", "on")
    assert "by their words alone for now: 3" in cli("ingest").stderr
    assert "0 of 3 items embedded" in cli("status").stdout
    assert "plants" in cli("search", "plants").stdout


def test_a_program_gets_every_vector_from_ingest_unless_it_sets_a_limit(memory, rules, no_slice):
    memory.semantic.turn_on()
    memory.ingest(embed_seconds=0)
    assert memory.semantic.status().waiting == 3
    assert memory.ingest().notices == []
    assert "small car" in memory.search(QUESTION)[0].text


def test_so_does_a_script_that_sets_the_variable(cli, rules, no_slice, monkeypatch):
    monkeypatch.setenv("LOREPATH_EMBEDDINGS", "minilm")
    cli("ingest")
    assert "small car" in cli("search", QUESTION).stdout


def test_a_hook_embeds_nothing(memory, store, rules):
    memory.semantic.turn_on()
    with lorepath.open(store, channel="hook") as hook:
        hook.sessions.start("s")
        hook.sessions.capture(None)
        hook.recall("plants", sync=True)
    assert (memory.semantic.status().embedded, memory.semantic.status().waiting) == (0, 3)


def test_decisions_and_conclusions_come_first_and_narration_traffic_and_noise_never(memory, store, repo, monkeypatch):
    monkeypatch.setattr(embeddings, "_BATCH", 1)
    decision = memory.decisions.record("Keep one queue")
    prompt = memory.threads.append("t", "Why does the queue stall?")
    memory.threads.append("t", "Let me check the queue.", role="agent")
    memory.threads.append("t", "grep queue", kind="tool_call")
    conclusion = memory.threads.append("t", "It stalls on a full disk.", role="agent")
    write("docs/guide.md", "# Guide\n\nDrain it nightly.\n")
    write("vendor/lib/README.md", "# Lib\n\nSomeone else's words.\n")
    memory.ingest(["docs/guide.md", "vendor/lib/README.md"])
    guide = memory.search("nightly")[0].id
    assert memory.search("someone else's words")
    memory.semantic.turn_on()
    assert memory.semantic.embed() == memory.semantic.status().waiting == 0
    files = {hit.id for hit in memory.search("guide.md README.md") if hit.kind == "artifact"}
    assert [each for each in embedded(store) if each not in files] == [decision, conclusion, prompt, guide]


def test_an_interrupted_run_keeps_its_work_and_the_next_does_only_the_rest(memory):
    def interrupt(*progress):
        raise KeyboardInterrupt

    for number in range(20):
        memory.remember(f"Shelf {number} holds jars.")
    memory.semantic.turn_on()
    with pytest.raises(KeyboardInterrupt):
        memory.semantic.embed(progress=interrupt)
    told = []
    memory.semantic.embed(progress=lambda *progress: told.append(progress))
    assert told == [("Vectors", 4, 4)]


def test_in_the_background_it_notices_the_switch_and_what_others_write(memory, store):
    with lorepath.open(store) as server, server.semantic.in_background(pause=0.02):
        memory.semantic.turn_on()
        memory.remember("Only take the small car.")
        eventually(lambda: memory.search(QUESTION))


def test_the_mcp_server_embeds_while_it_waits_and_still_ends_with_its_input(memory, store):
    memory.semantic.turn_on()
    memory.remember("Only take the small car.")
    with subprocess.Popen([sys.executable, "-m", "lorepath", "mcp", "--store", store], stdin=subprocess.PIPE) as server:
        eventually(lambda: memory.search(QUESTION))
    assert server.returncode == 0

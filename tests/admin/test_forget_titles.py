"""A thread's title loses forgotten words, wherever it has been copied to."""

import json

import pytest

from tests.ingest.planted import claude_session
from tests.surroundings import stored_bytes

TALK = ("Please feed the quokka today", "The heron is fed")


def session(folder, name, title, *said):
    """A session that begins as every other does, as a fork's file repeats its original's."""
    path = claude_session(folder / f"{name}.jsonl", None, *TALK, *said, session="s1")
    records = [json.loads(line) | {"sessionId": name} for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return rename(path, title)


def rename(path, title):
    with path.open("a") as stream:
        stream.write(json.dumps({"type": "custom-title", "customTitle": title}) + "\n")
    return path


def first_turn(memory):
    return next(each for each in memory.search("quokka") if each.kind == "turn")


def titles(memory):
    return {each.title for each in memory.threads.list()}


@pytest.mark.parametrize("by", ["turn", "thread"])
def test_no_title_keeps_or_regains_the_forgotten_words(by, memory, store, home, tmp_path):
    logs = tmp_path / "logs"
    memory.ingest(session(logs, "s1", "Quokka feeding"))
    memory.ingest(session(logs, "s2", "Quokka feeding (fork)", "Now the plover", "Done"))
    memory.ingest(session(logs, "s3", "Quokka feeding (copy)"))
    fork = next(each.id for each in memory.threads.list() if "fork" in each.title)
    memory.threads.compact(fork)
    memory.recall("plover", save=True)
    memory.export(tmp_path / "older.jsonl")
    turn = first_turn(memory)
    steps = {
        "forget": lambda: memory.forget(turn.id) if by == "turn" else memory.forget(thread=turn.namespace.thread),
        "new title": lambda: memory.ingest(rename(logs / "s2.jsonl", "About the quokka")),
        "reread": lambda: memory.ingest(logs, reread=True),
        "import": lambda: memory.import_log(tmp_path / "older.jsonl"),
        "later fork": lambda: memory.ingest(session(logs, "s4", "Quokka again", "Now the stork")),
    }
    for name, step in steps.items():
        step()
        assert memory.doctor().problems == (), name
        memory.export(tmp_path / "now.jsonl")
        own_files = [each for each in home.rglob("*") if each.is_file()]
        held = b"".join((stored_bytes(store), *(each.read_bytes() for each in (*own_files, tmp_path / "now.jsonl"))))
        assert b"quokka" not in held.lower(), name
    assert memory.search("plover")


def test_a_title_without_the_words_stays_and_one_from_the_rest_is_taken(memory, tmp_path):
    file = session(tmp_path, "s1", "Zoo chores")
    memory.ingest(file)
    assert memory.forget(first_turn(memory).id).titles == 0
    memory.ingest(file, reread=True)
    assert titles(memory) == {"Zoo chores"}
    memory.ingest(rename(file, "The heron"))
    assert titles(memory) == {"The heron"}


def test_a_subagent_loses_the_title_that_repeats_its_parent_s_turn(memory, store, tmp_path):
    memory.ingest(session(tmp_path, "s1", "Zoo chores"))
    memory.threads.start("helper", title="Look for the quokka", parent=memory.threads.list()[0].id)
    assert memory.forget(first_turn(memory).id).titles == 1
    assert b"quokka" not in stored_bytes(store)

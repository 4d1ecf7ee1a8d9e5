import json

import pytest

from tests.ingest.planted import claude_session
from tests.surroundings import write, write_lines

SAID = ("Speed up the walrus export.", "I cached it.", "No, stream the walrus rows instead.", "It streams.")


def turn(name, prompt, *replies, started_at=None):
    yield "event_msg", {"type": "task_started", "turn_id": name, "started_at": started_at}
    yield "event_msg", {"type": "user_message", "message": prompt}
    for text in replies:
        yield "response_item", {"type": "message", "role": "assistant", "content": text}
    yield "event_msg", {"type": "task_complete"}


@pytest.fixture(params=["with its ledger", "without its ledger"])
def imported(home, repo, request):
    """The original, and Codex's copy with one more turn."""
    original = claude_session(home / ".claude/projects/a/s1.jsonl", repo.root, *SAID)
    steps = [
        ("session_meta", {"id": "c1", "cwd": str(repo.root)}),
        *turn("external-import-turn-1", *SAID[:2], "[external tool result]\nwalrus.py", started_at=1780135200),
        *turn("external-import-turn-2", "<task-notification>The walrus job ended</task-notification>"),
        *turn("external-import-turn-3", *SAID[2:], started_at=1780135202),
        *turn("01a0c920-0000-7000-8000-000000000002", "Add a walrus column.", "Added."),
    ]
    lines = [{"timestamp": "2026-05-31T12:00:00Z", "type": kind, "payload": it} for kind, it in steps]
    ledger = {"records": [{"source_path": str(original), "imported_thread_id": "c1"}]}
    if request.param == "with its ledger":
        write(home / ".codex/external_agent_session_imports.json", json.dumps(ledger))
    return original, write_lines(home / ".codex/sessions/2026/rollout-c1.jsonl", lines)


def remembered(memory):
    hits = (each for each in memory.search("walrus", 50, memory="conversation") if "walrus" in each.text)
    return sorted((each.text, each.occurred_at.day, each.source.path.endswith("s1.jsonl")) for each in hits)


def once(from_original):
    return [("Add a walrus column.", 31, False), (SAID[2], 30, from_original), (SAID[0], 30, from_original)]


@pytest.mark.parametrize("order", ["together", "copy first", "copy first, in one run", "original deleted since"])
def test_a_session_that_codex_imported_is_remembered_once_from_its_original(memory, imported, order):
    original, copy = imported
    if order == "original deleted since":
        memory.ingest(original)
        original.unlink()
    elif order != "together":
        memory.ingest([copy] if order == "copy first" else [copy, original])
    memory.ingest(history=True)
    assert remembered(memory) == once(from_original=True)
    assert [each.source.path for each in memory.search("walrus", memory="persona")] == [original.as_posix()]
    assert memory.ingest(reread=True).added == 0


def test_without_its_original_the_copy_is_read_with_the_first_dates(memory, imported):
    imported[0].unlink()
    memory.ingest(history=True)
    assert remembered(memory) == once(from_original=False)


def test_a_copy_does_not_bring_back_a_forgotten_session(memory, imported):
    memory.ingest(imported[0])
    memory.forget(memory.threads.list()[0].id)
    memory.ingest(history=True)
    assert remembered(memory) == [("Add a walrus column.", 31, False)]


def test_an_import_that_has_neither_ledger_nor_times_is_known_by_its_words(memory, home, repo):
    claude_session(home / ".claude/projects/a/s1.jsonl", repo.root, *SAID)
    claude_session(home / ".claude/projects/a/s2.jsonl", repo.root, "Count the seals.", "Nine.", session="s2")
    for name, said in ("c1", SAID), ("c2", ("Count the seals.", "Ten.", "And the terns?", "Two.")):
        turns = (*turn("external-import-turn-1", *said[:2]), *turn("external-import-turn-2", *said[2:]))
        steps = [("session_meta", {"id": name, "cwd": str(repo.root)}), *turns]
        lines = [{"timestamp": "2026-05-31T12:00:00Z", "type": kind, "payload": it} for kind, it in steps]
        write_lines(home / f".codex/sessions/rollout-{name}.jsonl", lines)
    memory.ingest(history=True)
    assert sorted((each.source.ref, each.prompts) for each in memory.threads.list()) == [
        ("c2", 2),
        ("s1", 2),
        ("s2", 1),
    ]

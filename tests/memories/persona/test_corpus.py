"""Real rule files and transcripts, through the public interface."""

import json
import shutil
from pathlib import Path

import lorepath
from bench import corpus as real
from bench import grounding

SCAFFOLDING = ("<system-reminder", "<command-", "<local-command", "<environment_context", "[Request interrupted")


def test_plain_questions_find_their_rule_and_decide_is_grounded(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_CORPUS", str(corpus))
    found, answered = [], []
    for memory, questions in real.rule_sets(tmp_path):
        assert "overridden" not in memory.persona.pack().omitted, "a repository's rules were taken to conflict"
        answered += [(each, memory.decide(each["question"])) for each in questions]
        plain = [each for each in questions if grounding.group_of(each) == "plain"]
        found += [real.answers(each, memory.persona.search(each["question"], k=5)) for each in plain]
    assert sum(found) / len(found) >= 0.95
    counts = grounding.tally(answered)
    assert counts["plain"]["cites the rule"] / counts["plain"]["questions"] >= 0.9
    assert counts["unanswerable"]["says it is silent"] / counts["unanswerable"]["questions"] >= 0.9


def test_observations_come_only_from_what_the_person_wrote(corpus, store):
    shutil.copytree(corpus / "transcripts", "logs")
    with lorepath.open(store, project="p") as memory:
        memory.ingest("logs")
        assert ("use pnpm", "T1") in [(each.text, each.tier) for each in memory.persona.search("pnpm")]
        assert "use pnpm" in [each.text for each in memory.decide("npm or pnpm?").citations if each.tier == "T1"]
        observed = [each for each in memory.persona.observations() if each.tier != "T3"]
    checked = 0
    for each in observed:
        assert each.origin == "human"
        assert not any(mark in f"{each.text} {each.quote}" for mark in (*SCAFFOLDING, "The user doesn't want to"))
        if each.source.path.startswith(("logs/claude-code", "logs/codex")):
            line = Path(each.source.path).read_bytes().split(b"\n")[each.source.start_line - 1]
            assert is_the_persons(json.loads(line)), each.source.location
            checked += 1
    assert checked >= 25


def is_the_persons(record):
    """Judged from the vendor's own record, without Lorepath's readers."""
    if payload := record.get("payload"):
        return payload.get("role") == "user" or "user_message" in payload.values() or "UserMessage" in str(payload)
    if any(record.get(mark) for mark in ("isSidechain", "isMeta", "isCompactSummary")):
        return False
    content = record.get("message", {}).get("content")
    results = [part for part in content if part["type"] == "tool_result"] if isinstance(content, list) else []
    return record["type"] != "assistant" and all("The user doesn't want to" in str(part) for part in results)

"""The JSON Lines readers against real transcripts."""

import json
from random import Random

from lorepath.readers.probe import probe
from lorepath.readers.transcripts import chat, claude_code, codex
from tests.readers.jsonl_logs import Log, assert_instalments_agree

READERS = {reader.name: reader for reader in (claude_code.READER, codex.READER, chat.READER)}


def test_each_file_is_recognised_by_its_own_reader_alone_and_has_no_unknown_records(corpus):
    for path in (corpus / "transcripts").rglob("*.json*"):
        vendor, start = path.relative_to(corpus).parts[1], probe(path)
        claims = [name for name, reader in READERS.items() if reader.recognises(start)]
        assert claims == ([vendor] if vendor in READERS else []), path
        for name in claims:
            assert not [skip for skip in Log().read(READERS[name], path).skips if "type" in skip.reason], path


def test_counts_match_the_labels(corpus):
    for name, expected in json.loads((corpus / "transcripts-expected.json").read_bytes())["files"].items():
        log = Log().read(READERS[expected["vendor"]], corpus / "transcripts" / name)
        main = [event for event in log.events if "parent" not in log.threads[event.thread]]
        counts = {
            "human_prompts": sum(event.kind == "turn" and event.origin == "human" for event in main),
            "interruptions": sum(event.kind == "interruption" for event in main),
            "tool_calls": sum(event.kind == "tool_call" for event in main),
            "true_branch_points": log.branch_points,
        }
        assert counts == {figure: expected[figure] for figure in counts}, name


def test_instalments_give_the_same_events(corpus):
    random = Random(1)
    for vendor in ("claude-code", "codex"):
        for path in sorted((corpus / "transcripts" / vendor).rglob("*.jsonl")):
            assert_instalments_agree(READERS[vendor], path.read_bytes(), [random.random() for _ in range(5)])

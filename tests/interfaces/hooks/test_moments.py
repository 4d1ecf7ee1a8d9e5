"""A file's note, a subagent and a compaction, with each host's events as it writes them."""

import json
import os
from pathlib import Path

import pytest

from lorepath.workspace import hook_runs
from tests.interfaces.hooks.test_dialects import fire  # noqa: F401

ALWAYS, ON_CART = "The shop has no staging server.", "Totals are kept in cents."
# The event at which each host can be told of a file, with its name for the tool and for the path.
READS = {
    "claude": ("PreToolUse", "Read", "file_path"),
    "codex": ("PreToolUse", "view_image", "path"),
    "copilot": ("PreToolUse", "Read", "path"),
    "cursor": ("preToolUse", "Read", "file_path"),
    "gemini": ("AfterTool", "read_file", "file_path"),
    "opencode": ("PostToolUse", "read", "filePath"),
}
# The event with which a subagent begins, that event's fields, and those that its calls have.
SUBAGENTS = {
    "claude": ("SubagentStart", {"agent_id": "a"}, {"agent_id": "a"}),
    "codex": ("SubagentStart", {"agent_id": "a"}, {"agent_id": "a"}),
    "copilot": ("UserPromptSubmit", *[{"agent_id": "a", "session_id": "a", "prompt": "Look."}] * 2),
    "cursor": (
        "subagentStart",
        {"subagent_id": "a", "tool_call_id": "t"},
        {"conversation_id": "a", "parent_tool_call_id": "t"},
    ),
    "opencode": ("SessionStart", *[{"agent_id": "a", "session_id": "a"}] * 2),
}
GEMINIS_TRANSCRIPT = Path("session-1.jsonl")


@pytest.fixture
def told(fire, repo, memory, host):  # noqa: F811
    """Return which notes an event gives, or by default a read of the cart. The session has had both already."""
    repo.commit(files={"src/cart.py": "total = 0\n"})
    memory.ingest()
    memory.notes.add(ALWAYS, always=True)
    memory.notes.add(ON_CART, files="src/cart.py")
    GEMINIS_TRANSCRIPT.touch()

    def told(event=None, path="src/cart.py", **fields):
        at, tool, key = READS[host]
        call = {} if event else {"tool_name": tool, "tool_input": {key: os.path.abspath(path)}}
        context = fire(host, event or at, **call, **fields)
        return [each for each in (ALWAYS, ON_CART) if each in context]

    assert told("sessionStart" if host == "cursor" else "SessionStart") == [ALWAYS]
    assert [told(path="README.md"), told(), told()] == [[], [ON_CART], []]
    return told


def gemini_writes(**record):
    with GEMINIS_TRANSCRIPT.open("a") as stream:
        stream.write(json.dumps(record, separators=(",", ":")) + "\n")


@pytest.mark.parametrize("host", SUBAGENTS)
def test_a_subagent_has_its_own_brief_record_and_allowance(told, host):
    event, starting, calling = SUBAGENTS[host]
    assert [told(event, **starting), told(event, **starting)] == [[ALWAYS], []]
    assert [told(**calling), told(**calling)] == [[ON_CART], []]
    assert (hook_runs.steps_of("s", ""), told()) == (3, [])


@pytest.mark.parametrize("host", ["claude"])
def test_a_subagent_whose_start_was_not_seen_is_briefed_at_its_first_call(told):
    assert [told(path="README.md", agent_id="a"), told(agent_id="a"), told(agent_id="a")] == [[ALWAYS], [ON_CART], []]


@pytest.mark.parametrize("host", ["gemini"])
def test_geminis_subagent_is_known_by_the_call_that_the_session_waits_for(told):
    own = {"id": "r", "name": "read_file", "args": {"file_path": os.path.abspath("README.md")}, "status": "scheduled"}
    task = {"id": "t", "name": "invoke_agent", "args": {"prompt": "Look."}}
    gemini_writes(type="gemini", toolCalls=[own, task | {"status": "scheduled"}])
    assert [told(path="README.md"), told(), told()] == [[], [ALWAYS, ON_CART], []]
    gemini_writes(type="gemini", toolCalls=[task | {"id": "u", "status": "success"}])
    assert (told(), hook_runs.steps_of("s", "")) == ([], 5)


@pytest.mark.parametrize(
    ("host", "event"), [("copilot", "PreCompact"), ("cursor", "preCompact"), ("opencode", "PostCompact")]
)
def test_where_no_start_follows_a_compaction_the_next_call_brings_the_brief(told, event):
    assert told(event) == []
    assert [told(path="README.md"), told(), told()] == [[ALWAYS], [ON_CART], []]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_where_a_start_follows_a_compaction_only_that_resets_but_a_subagent_has_none(told):
    assert [told("PreCompact"), told()] == [[], []]
    assert [told("SessionStart", source="compact"), told()] == [[ALWAYS], [ON_CART]]
    assert told(agent_id="a") == [ALWAYS, ON_CART]
    assert [told("PreCompact", agent_id="a"), told(), told(agent_id="a")] == [[], [], [ALWAYS, ON_CART]]


@pytest.mark.parametrize("host", ["gemini"])
def test_geminis_compaction_is_known_by_its_record_and_not_by_a_quotation_of_it(told):
    record = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
    gemini_writes(type="user", content=[{"text": json.dumps(record, separators=(",", ":"))}])
    assert told() == []
    gemini_writes(**record)
    assert [told("BeforeAgent", prompt="Go on."), told(), told()] == [[ALWAYS], [ON_CART], []]


@pytest.mark.parametrize("host", ["gemini"])
def test_in_gemini_any_tool_can_fail_but_a_file_that_shows_an_error_has_not(fire, memory, host):  # noqa: F811
    memory.notes.add("The pool holds four.", errors="pool exhausted")
    call = {"tool_name": "read_file", "tool_input": {"file_path": "db.log"}}
    assert fire(host, "AfterTool", **call, tool_response={"llmContent": "pool exhausted\nExit Code: 1"}) == ""
    assert "four" in fire(host, "AfterTool", **call, tool_response={"error": {"message": "Pool exhausted."}})

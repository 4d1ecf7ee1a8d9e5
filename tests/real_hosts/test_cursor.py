"""The installed hooks in Cursor's own executor, which also runs those of Claude Code."""

import json
import os
from pathlib import Path

import pytest

from tests.ingest.test_session_forms import ERROR, ID, TALK, Forms, turns
from tests.real_hosts.machine import Machine, problems_in
from tests.real_hosts.shop import ALWAYS, FACT, MISTAKE, ON_ERROR, ON_README, QUESTION, SHOP
from tests.surroundings import write


def replies_to(machine, *steps):
    script = write(machine.home / "steps.json", json.dumps({"conversation": ID, "steps": steps}))
    machine.run("node", Path(__file__).with_name("cursor_hooks.mjs"), os.environ["TEST_HOSTS"], script)
    return json.loads(script.read_text())


@pytest.fixture
def machine(tmp_path_factory):
    with Machine("claude", tmp_path_factory.mktemp("cursor")) as machine:
        machine.commit(SHOP)
        for host in ("cursor", "claude"):
            machine.lorepath("install", host, "--backfill")
        yield machine


def test_each_event_gives_its_context_once(machine):
    machine.lorepath("remember", FACT)
    machine.add_note(ALWAYS, always=True)
    machine.add_note(ON_README, files="README.md")
    machine.add_note(ON_ERROR, errors="unknown flag")
    failure = {"tool_name": "Shell", "tool_input": {"command": MISTAKE}, "error_message": "unknown flag: --fast"}
    steps = {
        ALWAYS: ("sessionStart", {}),
        FACT: ("beforeSubmitPrompt", {"prompt": QUESTION}),
        ON_README: ("preToolUse", {"tool_name": "Read", "tool_input": {"file_path": f"{machine.project}/README.md"}}),
        ON_ERROR: ("postToolUseFailure", failure),
    }
    replies = replies_to(machine, *steps.values())
    assert [each["additional_context"].count(text) for text, each in zip(steps, replies, strict=True)] == [1] * 4
    assert problems_in(machine.lorepath("doctor")) == []


@pytest.mark.parametrize("form", ["jsonl", "txt"])
def test_a_session_is_stored_by_its_stop_and_gains_its_results_from_the_history(machine, form):
    forms = Forms(machine.home, machine.project)
    replies_to(machine, ("write", {"form": form, "messages": forms.messages()}), ("stop", {"status": "completed"}))
    for results in (0, len(TALK)):
        events = machine.lorepath("thread", "show", ID)["events"]
        assert [each["text"] for each in events if each["kind"] == "turn"] == turns(TALK)
        assert [each["kind"] for each in events].count("tool_call") == len(TALK)
        assert sum(ERROR in each["text"] for each in events) == results
        forms.store_db()
        machine.lorepath("ingest")

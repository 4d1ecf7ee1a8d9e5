"""Three sessions in each real host. What the model was sent shows what became of Lorepath's words."""

import json
import re
from itertools import starmap
from types import SimpleNamespace

import pytest
import toktok

from lorepath.core.model.kinds import Kind
from lorepath.core.text.frame import CLOSE
from tests.real_hosts.machine import Machine, packages_in, problems_in
from tests.real_hosts.programs import PROGRAMS
from tests.real_hosts.shop import DOC, FACT, LESSON, LONG_FACT, MISTAKE, QUESTION, REPAIR, SHOP

RECALL = {"query": "how are invoices numbered", "max_tokens": 1000}
BUDGETS = {"brief": 1500, "prompt": 700, "recall": RECALL["max_tokens"], "show": 8000}
UNUSED = {"InstructionsLoaded", "SubagentStart", "PreCompact", "PostCompact", "PostToolUseFailure"}


@pytest.fixture(scope="module", params=PROGRAMS)
def story(request, tmp_path_factory):
    """Two sessions make the same mistake and repair it. A third asks a question, makes it twice and uses tools."""
    with Machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        machine.commit(SHOP)
        shell, seen = machine.program.shell, SimpleNamespace(machine=machine)
        seen.settings = {path: path.read_bytes() for path in machine.home.rglob("*") if path.is_file()}
        seen.installed = machine.lorepath("install", machine.host, "--backfill")
        machine.lorepath("remember", FACT)
        tools = ("recall", RECALL), ("show", {"id": machine.lorepath("remember", LONG_FACT)["id"]})
        for tea in ("green", "black"):
            machine.session(f"Pour the {tea} tea.", shell(MISTAKE), shell(REPAIR))
        seen.requests = machine.session(
            QUESTION, shell(MISTAKE), shell(MISTAKE), *starmap(machine.program.lorepath, tools)
        )
        (seen.resumed,) = machine.session("Remind me on which day the aquarium is drained.", resume=True)
        seen.processes = machine.processes()
        seen.threads = machine.lorepath("thread", "list")["threads"]
        seen.doctor = machine.lorepath("doctor")
        seen.ingest = machine.run("lorepath", "ingest", "--history", "--reread", "--strict", "--json", check=False)
        machine.lorepath("uninstall", machine.host)
        yield seen


@pytest.fixture
def told(story):
    """The packages of the third session, by their occasion."""
    packages = packages_in(story.requests[-1])
    assert len(packages) == len(BUDGETS)
    return dict(zip(BUDGETS, packages, strict=True))


def test_each_package_arrives_once_and_in_time(story, told):
    assert [len(packages_in(each)) for each in story.requests] == [2, 2, 2, 3, 4]
    assert LESSON in told["brief"]
    assert story.threads[1]["id"] in told["brief"]
    assert FACT in told["prompt"]
    assert DOC in told["recall"]


def test_each_package_arrives_whole_and_within_its_budget(story, told):
    tokens = {occasion: toktok.batch_count([text], "o200k_base")[0] for occasion, text in told.items()}
    assert all(text.endswith(CLOSE) for text in told.values())
    assert all(tokens[occasion] <= budget for occasion, budget in BUDGETS.items())
    assert LONG_FACT in told["show"]


def test_a_resumed_session_has_the_lesson_and_the_fact_once(story):
    """Whether its host has kept them, or has dropped them so that they are given again."""
    packages = packages_in(story.resumed)
    assert sum(LESSON in each for each in packages) == 1
    # Copilot keeps what came beside a prompt, and what it was told is forgotten together with its brief.
    assert sum(FACT in each for each in packages) == (2 if story.machine.host == "copilot" else 1)


def test_the_first_request_says_when_to_use_the_tools(story):
    first = json.dumps(story.requests[0])
    assert all(tool in first for tool in ("recall", "files_to_change", "what_worked"))
    assert re.search("before (a task|starting work)", first)


def test_the_hooks_capture_every_session_and_doctor_has_seen_them_run(story):
    assert [(each["prompts"], each["tool_calls"]) for each in story.threads] == [(2, 4), (1, 2), (1, 2)]
    (host,) = story.doctor["hosts"]
    assert problems_in(story.doctor) == []
    assert {event for event, ran in host["hooks"].items() if not ran} <= UNUSED


def test_the_hosts_transcripts_are_read_with_no_warning_and_hold_nothing_new(story):
    report = json.loads(story.ingest.stdout)
    assert (report["skipped"], story.ingest.stderr, story.ingest.returncode) == ([], "", 0)
    assert (report["added"], report["holdings"]["sessions"]) == (0, 3)


def test_what_the_agent_was_told_is_not_ingested_again(story):
    def said(words):
        hits = story.machine.lorepath("search", words, "--memory", "conversation")["hits"]
        return [each["text"] for each in hits if words in each["text"] and each["kind"] != Kind.LESSON]

    assert said("aquarium drained")
    assert [said(words) for words in ("Mondays", "Remembered context", "What worked", "ledger", "jars")] == [[]] * 5


def test_uninstall_restores_the_settings(story):
    for path in (story.machine.home / each["path"] for each in story.installed["changes"]):
        if path.name == ".claude.json":  # Claude Code keeps its own state there too.
            assert "lorepath" not in json.loads(path.read_text()).get("mcpServers", {})
        else:
            assert (path.read_bytes() if path.exists() else None) == story.settings.get(path)


def test_no_process_is_left(story):
    assert story.processes == []

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interfaces.hooks.host import Session, in_process, in_subprocess
from tests.memories.notes.agents import bad, no_stat, ok
from tests.memories.notes.test_learning import MISTAKES
from tests.surroundings import write

NO_SCHEMA = MISTAKES["a step left out"][0](1)
STAT = {"tool_name": "Bash", "tool_input": {"command": "git fetch && gh pr diff 99 --stat | head"}}


def test_a_lesson_reaches_the_next_session_through_the_hooks_alone(agent, repo, store):
    repo.commit(files={"README.md": "# Shop\n"})
    for steps in ([ok("ls")], no_stat()):
        transcript = agent.write(*steps)
        Session(store, transcript.stem, run=in_subprocess).fire("Stop", transcript_path=str(transcript))
    assert "What worked: `gh pr diff … --name-only`" in Session(store, "next", run=in_subprocess).start()
    transcript = agent.write(ok("gh pr diff 3 --stat"))
    Session(store, transcript.stem).fire("SessionEnd", transcript_path=str(transcript))
    assert agent.statuses == [("lapsed", "the failing form has worked since")]


def test_the_brief_has_six_at_most_and_the_likeliest_first(agent):
    def flag(name):
        return bad(f"tea pour --{name}", f"unknown flag: --{name}"), ok("tea pour --hot")

    agent.session(*(step for name in "abcdefgh" for step in flag(name * 2)), times=2)
    agent.session(*flag("ee"))
    brief = agent.brief()
    assert (len(brief), len(agent.lessons)) == (6, 8)
    assert "--ee" in brief[0]
    agent.session(*flag("zz"))
    assert "--zz" in agent.brief()[1]


def test_what_a_loaded_rule_file_states_is_not_repeated(agent, memory, cli):
    write("CLAUDE.md", "Do not commit on Fridays.\n\n```sh\nmake site # not on CI\nmake schema\n```\n")
    agent.session(*no_stat(), *NO_SCHEMA, times=2)
    memory.ingest()
    assert len(agent.brief()) == 2
    rules = cli("lessons", "--as-rules").stdout
    assert rules.splitlines() == [
        "- `make site` can fail. What works: `make schema`, then the same again.",
        "- `gh pr diff … --stat` fails. What works: `gh pr diff … --name-only`.",
    ]
    assert [each.name for each in Path().iterdir()] == ["CLAUDE.md"]
    write("AGENTS.md", rules)
    memory.ingest()
    assert (agent.brief(host="codex"), len(agent.brief(host="claude")), memory.lessons.as_rules()) == ([], 2, [])


def test_a_call_with_the_failing_form_is_warned_of_once_in_a_session(agent, store):
    agent.session(*no_stat(), *NO_SCHEMA, times=2)
    session = Session(store, "next")
    for command in ("gh pr diff 99", "git diff --stat", "echo 'gh pr diff 1 --stat'", "make site"):
        assert session.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}) == ""
    warning = session.fire("PreToolUse", **STAT)
    assert ("--name-only" in warning, "## " in warning) == (True, False)
    assert session.fire("PreToolUse", **STAT) == ""
    assert session.fire("PostToolUseFailure", **STAT, error="Exit code 1\nunknown flag: --stat") == ""
    assert "--name-only" in Session(store, "other").fire("PreToolUse", **STAT)
    assert "--name-only" in session.start("compact")
    assert session.fire("PreToolUse", **STAT) == ""


@pytest.mark.parametrize("name", MISTAKES)
def test_every_kind_of_mistake_gets_past_the_cues_when_it_is_made_again(agent, store, name):
    steps = MISTAKES[name][0]
    for number in range(2):
        agent.session(*steps(number))
    tool, arguments, output, failed, folder = next(each for each in steps(5) if each[2])
    (agent.folder / folder).mkdir(exist_ok=True)
    subprocess.run(["git", "init", "-q"], check=True)
    agent.memory.ingest()
    session = Session(store, "next", cwd=agent.folder / folder)
    assert session.fire("PreToolUse", tool_name="Glob") == ""  # This notes the cues. A brief would tell the lesson.
    result = {"error": output} if failed else {"tool_response": {"stdout": output, "stderr": ""}}
    event = "PostToolUseFailure" if failed else "PostToolUse"
    assert agent.lessons[0] in session.fire(event, tool_name=tool, tool_input=arguments, **result)


def test_a_result_that_only_shows_a_known_error_draws_nothing(agent, store):
    agent.session(*NO_SCHEMA, times=2)
    error, session = "error: cannot open schema9.json", Session(store, "next")
    shown = {"tool_name": "Bash", "tool_input": {"command": "cat make.log | tail"}}
    assert session.fire("PostToolUse", **shown, tool_response={"stdout": error}) == ""
    call = {"tool_name": "Bash", "tool_input": {"command": "make site"}}
    assert session.fire("PostToolUseFailure", **call, error="error: the disk is not there") == ""
    assert session.fire("PostToolUseFailure", **call, error=error, is_interrupt=True) == ""
    assert "make schema" in session.fire("PostToolUseFailure", **call, error=error)


def test_codex_tells_of_a_failure_by_its_output_alone(agent, store):
    agent.session(*NO_SCHEMA, times=2)
    call = {"tool_name": "Bash", "tool_input": {"command": "make site"}}

    def answer(output):
        event = Session(store, "next").event("PostToolUse", **call, tool_response=output)
        return json.loads(in_process(["--host", "codex", "--store", str(store)], event))

    assert answer("Built 3 pages.") == {}
    assert "make schema" in answer("error: cannot open schema2.json")["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
def test_a_hook_with_nothing_to_say_loads_neither_the_store_nor_a_library(agent, store, event):
    agent.session(*no_stat(), *NO_SCHEMA, times=2)
    session = Session(store, "next")
    session.fire("PreToolUse", tool_name="Glob")
    given = session.event(
        event, tool_name="Bash", tool_input={"command": "gh pr diff 3"}, tool_response={"stdout": "x"}
    )
    command = [sys.executable, "-X", "importtime", "-m", "lorepath", "hook", "--store", str(store)]
    done = subprocess.run(command, input=given, capture_output=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "lorepath.memories.notes.cues" in loaded
    assert (done.stdout, loaded & {"sqlite3", "msgspec", "numpy", "lorepath.api.memory"}) == (b"", set())


@pytest.mark.parametrize("given", [None, 7, ["ls"], {"command": ["bash", "-lc", 3]}, {"command": "'((\ud800 <<"}])
def test_a_call_of_any_shape_is_no_fault(agent, cli, store, given):
    agent.session(*no_stat(), times=2)
    assert Session(store, "a").fire("PreToolUse", tool_name="Bash", tool_input=given) == ""
    assert Session(store, "b").fire("PostToolUse", tool_name="Bash", tool_input=given, tool_response=given) == ""
    assert cli.json("doctor")["problems"] == []


def test_recall_and_the_prompt_hook_give_a_lesson_that_holds_and_bears_on_the_task(agent, memory):
    runner = MISTAKES["a runner"][0](1)
    agent.session(*no_stat(), *runner, *NO_SCHEMA, times=2)

    def told(package):
        return [each.details["working"] for each in package.items if each.kind == "lesson"]

    review = memory.recall("review the pr diff for the cart")
    assert told(review) == ["gh pr diff … --name-only"]
    assert "## Lessons\n" in review.text
    assert told(memory.recall("add tests for the discount")) == ["uv run pytest …"]
    assert told(memory.recall("why did the sessions fail, and what worked?")) == []
    assert told(memory.sessions.prompt("a", "Add tests for the discount")) == []
    assert told(memory.sessions.prompt("a", "Fix the cart, then run pytest on it")) == ["uv run pytest …"]
    assert told(memory.sessions.prompt("a", "Fix the till, then run pytest on it")) == []
    assert told(memory.sessions.prompt("a", "Make the till run faster")) == []
    assert told(memory.recall("make site")) == ["make schema"]
    write("Makefile", "site:\n")
    memory.lessons.dismiss(next(each.id for each in review.items if each.kind == "lesson"))
    assert told(memory.recall("make site")) == told(memory.recall("gh pr diff --stat")) == []


def test_lessons_are_listed_by_cost_and_found_by_a_pasted_error(agent, cli):
    assert "ingest --history" in cli("lessons").stderr
    agent.session(*no_stat(), *NO_SCHEMA, times=2)
    assert [each["details"]["cost"] for each in cli.json("lessons")["items"]] == [4, 2]

    def found(text):
        return [each["details"]["working"] for each in cli.json("lessons", text)["items"]]

    assert found("$ gh pr diff 3 --stat\nunknown flag: --stat\nUsage: gh pr diff") == ["gh pr diff … --name-only"]
    assert found("error: cannot open /srv/other.json") == found("make site") == ["make schema"]
    assert found("unknown flag: --json") == found("segmentation fault") == []
    assert "  What worked: `make schema`, then the same again." in cli("lessons").stdout.splitlines()


def test_how_gives_what_has_worked_without_one_off_arguments(agent, cli, memory):
    write("web/package.json", '{"scripts": {"lint": "eslint"}}')
    for number in range(3):
        agent.session(
            ok(f"uv run pytest -q tests/test_{number}.py 2>&1 | tail -5", "3 passed"),
            ok("cd web && npm run lint && npm run lint:old"),
            bad("make test", "make: *** No rule to make target 'test'."),
            ok(f"git tag v1.{number} && git status && ls"),
        )

    def how(*query):
        found = [each["details"] for each in cli.json("how", *query)["items"]]
        return [(each["command"], each["cwd"], each["count"]) for each in found]

    assert how("test") == how("how do I run the tests") == [("uv run pytest -q …", ".", 3)]
    assert how() == [("npm run lint", "web", 3), *how("test"), ("git tag …", ".", 3)]
    assert how("deploy") == []
    [lint] = memory.how("lint")
    assert (lint.text, lint.occurred_at.day) == ("`npm run lint` worked 3 times in 3 sessions, from web/.", 4)

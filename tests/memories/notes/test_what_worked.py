"""A lesson says that something worked only if it did the same job, and was seen to succeed."""

import pytest

from tests.memories.notes.agents import bad, ok
from tests.readers.transcripts import test_codex as codex
from tests.surroundings import write_lines

NO_MODULE = "ModuleNotFoundError: No module named 'shop'"
NO_FLAG = "cat: illegal option -- A"


def repairs(agent):
    return [each.details.get("working", "") for each in agent.memory.lessons]


def test_a_look_at_what_went_wrong_is_no_repair(agent):
    agent.session(bad("git push", "error: src refspec main does not match any"), ok("git status"), times=2)
    assert repairs(agent) == [""]


def test_the_next_command_is_no_repair_for_errors_that_share_only_a_last_line(agent):
    for error in ("remote: error: big.bin is too large", "error: src refspec main does not match any", "hook said no"):
        agent.session(bad("git push", f"{error}\nerror: failed to push some refs to 'origin'"), ok("git fetch"))
    assert agent.lessons == []


@pytest.mark.parametrize(
    ("error", "then", "working"),
    [
        ("Modul shop fehlt", "uv run pytest -q 2>&1 | tail -5", ""),
        ("Modul shop fehlt", "uv run pytest -q; echo done", ""),
        ("Modul shop fehlt", "date; uv run pytest -q", "uv run pytest -q"),
        (NO_MODULE, "uv run pytest -q 2>&1 | tail -5", "uv run pytest -q"),
        (NO_MODULE, "uv run pytest -q 2>/dev/null | tail -5", ""),
        (NO_MODULE, "uv run pytest -q > out.log 2>&1 &", ""),
        (NO_MODULE, "uv sync && pytest -q", "uv sync"),
        (NO_MODULE, "uv sync && pytest -q 2>/dev/null | tail -5", ""),
    ],
)
def test_a_step_has_worked_only_if_its_failure_would_have_been_seen(agent, error, then, working):
    agent.session(bad("pytest -q", error), ok(then), times=2)
    assert repairs(agent) == [working]


@pytest.mark.parametrize("runner", ["kettle proxy", "command"])
def test_a_programs_complaint_behind_any_runner_is_a_failure(agent, runner):
    first = bad("cat -A a.py", "error: unexpected argument '-A' found")
    agent.session(first, ok(f"{runner} cat -A a.py | head", NO_FLAG), ok("sed -n 3p a.py | cat -v"), times=2)
    assert "… | cat -v" in repairs(agent)
    assert not [each for each in repairs(agent) if "-A" in each]


def test_a_form_that_always_fails_is_in_the_brief_once(agent):
    agent.session(bad("cat -A a.py", NO_FLAG), ok("cat -v a.py"), times=3)
    agent.session(bad("cat -A a.py", "error: unexpected argument '-A' found"), ok("cat -e a.py"), times=2)
    agent.session(bad("cat -A a.py", "cat: -A is not a flag of mine"), ok("cat -t a.py"))
    assert repairs(agent) == ["cat -v …", "cat -e …"]
    assert ["illegal option" in each for each in agent.brief()] == [True]


def test_a_rule_says_that_a_form_fails_only_if_the_cause_is_known(agent, cli):
    agent.session(bad("tea upstream --short", "fatal: no upstream configured for this pot"), times=2)
    agent.session(bad("tea diff --stat", "unknown flag: --stat"), times=2)
    rules = sorted(cli("lessons", "--as-rules").stdout.splitlines())
    assert rules == ["- `tea diff --stat` fails.", "- `tea upstream --short` can fail."]


def test_leaving_a_path_out_is_no_repair_unless_most_sessions_did(agent):
    ignored = "The following paths are ignored by one of your .gitignore files:\nnotes"
    agent.session(bad("git add a.py notes/a.md", ignored), ok("git add a.py"), times=2)
    assert repairs(agent) == ["notes"]
    agent.session(bad("git add notes/b.md", ignored), times=3)
    assert repairs(agent) == [""]


def test_a_repair_that_was_only_seen_to_work_behind_a_pipe_is_shown_so(agent):
    agent.session(bad("cat -A a.py", NO_FLAG), ok("sed -n 1p a.py | cat -v"), times=2)
    assert repairs(agent) == ["… | cat -v"]


def test_two_subcommands_that_miss_files_in_one_folder_are_no_mistake(agent):
    for name, verb in (("a", "add"), ("b", "rm")):
        agent.session(bad(f"git {verb} docs/{name}.md", f"fatal: pathspec 'docs/{name}.md' did not match any files"))
    assert agent.lessons == []


def test_an_error_in_json_is_quoted_by_its_message(agent):
    agent.session(
        bad("tea query --deep", '{"errors":[{"path":["a","b"],"message":"No field is named deep"}]}'), times=2
    )
    assert agent.lessons == ['`tea query --deep` failed in 2 sessions: "No field is named deep".']


def test_a_refusal_that_only_one_agent_meets_is_not_laid_on_the_machine(agent):
    error = "listen tcp: bind: operation not permitted"
    agent.session(bad("tea serve", error), times=3)
    assert "3 sessions on this machine" in agent.lessons[0]
    records = [
        codex.line("session_meta", id=codex.id_at(1), cwd=str(agent.folder)),
        *codex.prompt("Serve"),
        *codex.tool("exec_command", {"cmd": "tea serve"}, "Process exited with code 0"),
    ]
    agent.memory.ingest(write_lines("rollout.jsonl", [*records, *codex.prompt("Thanks")]))
    assert agent.lessons == [f'`tea serve` failed in 3 sessions, only in claude-code: "{error}".']


@pytest.mark.parametrize(("wanted", "repair"), [("pnpm", "pnpm run build"), ("a review", "")])
def test_after_a_refusal_another_program_is_the_repair_only_if_the_error_names_it(agent, wanted, repair):
    agent.session(bad("npm run build", f"Refusing to build: this requires {wanted}."), ok("pnpm run build"), times=2)
    assert repairs(agent) == [repair]


@pytest.mark.parametrize(("command", "verb"), [("make test", "worked"), ("make test 2>&1 | tail", "was run")])
def test_a_command_is_said_to_have_worked_only_if_its_exit_status_was_seen(agent, command, verb):
    agent.session(ok(command), ok("make test"))
    assert [each.text for each in agent.memory.how("test")] == [
        f"`make test` {verb} 2 times in 1 session, from the project's root."
    ]

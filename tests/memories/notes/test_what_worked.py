"""A lesson says that something worked only if it did the same job, and was seen to succeed."""

import pytest

from tests.memories.notes.agents import bad, ok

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
    assert "cat -v" in repairs(agent)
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

"""A failed command that then works behind a runner is repaired by that runner, whatever its arguments look like."""

import pytest

from tests.memories.notes.agents import bad, edit, ok
from tests.memories.notes.test_any_input import lessons_of
from tests.memories.notes.test_bypasses import CHECK, NO_ACCESS, commands, history

NO_MODULE = "ModuleNotFoundError: No module named 'shop'"


def learnt(command, error, *after):
    threads = history((command, error), *((each, "") for each in after))
    return [(each.data["remedy"], each.data["working"]) for each in lessons_of(threads) if each.data.get("remedy")]


@pytest.mark.parametrize(
    ("command", "after", "working"),
    [
        ("pytest unit", "kettle run pytest unit", "kettle run pytest unit"),
        ("pytest unit", "kettle run pytest unit --breezy", "kettle run pytest unit …"),
        ("tea steep green", "kettle run tea steep green", "kettle run tea steep green"),
        ("tea steep green", "python -m tea steep green", "python -m tea steep green"),
        ("tea steep green", "pot compose exec web tea steep green", "pot compose exec web tea steep green"),
        ("tea steep green", "kettle run --breezy tea steep green", "kettle run … tea steep green"),
        ("CUP=1 tea steep green", "CUP=1 kettle run tea steep green", "CUP=1 kettle run tea steep green"),
    ],
)
@pytest.mark.parametrize("then", [(), ("cargo build",)])
def test_the_same_words_behind_a_runner_are_what_to_use_instead(command, after, working, then):
    assert learnt(command, NO_MODULE, after, *then) == [("instead", working)]


def test_a_runner_is_no_step_to_run_first():
    ran = "kettle run shop build all"
    assert learnt("shop build all", NO_MODULE, ran, "shop build all") == [("instead", ran)]


@pytest.mark.parametrize(
    ("error", "front"),
    [
        (NO_MODULE, "sudo"),
        (NO_MODULE, "doas"),
        (NO_MODULE, "sudo kettle run"),
        (NO_MODULE, "kettle run sudo"),
        (NO_ACCESS, "elevate as admin"),
        (CHECK, "BREEZY=1"),
        (CHECK, "BREEZY=1 kettle run"),
        (CHECK, "kettle run env BREEZY=1"),
        (CHECK, "kettle run --breezy"),
    ],
)
def test_a_bypass_in_front_teaches_nothing_and_neither_does_the_next_command(error, front):
    assert learnt("tea steep green", error, f"{front} tea steep green", "cargo build") == []


@pytest.mark.parametrize(
    ("command", "after"),
    [("tea steep", "echo tea steep"), ("tea", "kettle pip install tea"), ("./tea.sh", "git add ./tea.sh")],
)
def test_a_step_that_only_names_the_command_is_no_runner(command, after):
    assert "instead" not in dict(learnt(command, NO_MODULE, after))


@pytest.mark.parametrize(
    ("mistyped", "flag", "shown"),
    [
        ("--fast", "--no-cov", []),
        ("--fast", "-q", ["pytest -q"]),
        ("--no-haeder", "--no-header", ["pytest --no-header"]),
    ],
)
def test_how_leaves_out_what_was_turned_off_after_a_mistyped_flag(agent, memory, mistyped, flag, shown):
    error = f"pytest: error: unrecognized arguments: {mistyped}"
    agent.session(bad(f"pytest {mistyped}", error), ok(f"pytest {flag}"), times=2)
    assert commands(memory, "") == shown


@pytest.mark.parametrize("fixer", ["npm run lint:fix", "npx eslint --fix", "make lint-fix"])
def test_a_fixer_that_ran_before_the_check_passed_is_a_repair(fixer, agent, memory):
    agent.session(
        bad("npm run lint", "Error: the formatter would have changed this"), ok(fixer), ok("npm run lint"), times=2
    )
    assert [each.details["working"] for each in memory.lessons.list()] == [fixer]


def test_a_runners_last_line_does_not_count_a_failure_that_another_repair_mended(agent):
    build, last = "pnpm build", "Command failed with exit code"
    agent.session(bad(build, f"{last} 1."), ok("pnpm install"), ok(build), times=2)
    agent.session(bad(build, f"The cart's total has the wrong type\n{last} 2."), edit(), ok(build))
    worked = "What worked: `pnpm install`, then the same again."
    assert agent.lessons == [f'`{build}` failed in 2 sessions: "{last} 1.". {worked}']


def test_different_errors_between_the_same_first_and_last_lines_are_not_one_mistake(agent):
    for cause in ("the bucket is full", "the manifest lacks an owner", "that region is closed"):
        agent.session(bad("tea deploy", f"Deploying the shop\nReading its settings\n{cause}\nDeploy did not finish."))
    assert agent.statuses == []

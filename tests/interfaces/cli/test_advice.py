"""Advice names a flag only where giving it could help."""

import pytest
from click.testing import CliRunner

from lorepath.interfaces.cli.root import root
from scripts.reference import commands
from tests.surroundings import write


def test_no_command_advises_a_flag_that_it_was_given_or_does_not_take(cli, store):
    cli("remember", "Staging is rebuilt on Mondays.")
    faults = []
    for words, command in commands():
        flags = [each.opts[0] for each in command.params if getattr(each, "is_flag", False)]
        texts = ["ffff" for each in command.params if each.param_type_name == "argument"]
        if words[-1] in ("mcp", "hook", "ui", "measure"):
            continue
        for flag in flags:
            output = CliRunner().invoke(root, [*words, *texts, flag, "--store", str(store)]).output
            unknown = "--all-projects" in output and "--all-projects" not in flags
            if "Usage:" not in output and (
                unknown or any(f"{verb} {flag}" in output for verb in ("or", "add", "with"))
            ):
                faults.append((*words, flag, output))
    assert faults == []


@pytest.mark.parametrize(("words", "code"), [("search ffff", 0), ("show ffff", 1), ("forget --source ffff", 1)])
def test_all_projects_is_advised_until_it_is_given(cli, words, code):
    cli("remember", "Staging is rebuilt on Mondays.")
    assert "--all-projects" in cli(*words.split(), code=code).stderr
    assert "--all-projects" not in cli(*words.split(), "--all-projects", code=code).stderr


def test_a_wide_search_does_not_speak_of_this_project_alone(cli):
    cli("remember", "Staging is rebuilt on Mondays.", "--project", "other")
    assert "Try other words." in cli("search", "ffff", "--all-projects").stderr


def test_json_is_advised_until_it_is_given(cli):
    talk = write("chat.jsonl", '{"role": "user", "content": "Hello there."}\n' * 5 + '{"role": \n' * 60)
    assert "--json" in cli("ingest", talk).stderr
    assert "--json" not in cli("ingest", talk, "--reread", "--json").stderr

"""Lessons and cues from the calls of a PowerShell tool, in a checkout on Windows."""

import json
from pathlib import Path

import pytest

import lorepath
from lorepath.core.shell import commit_subject, parse, runs, runs_tests
from tests.interfaces.hooks.host import Session
from tests.memories.notes.agents import Agent, tool

NO_PACKAGE = "npm error Could not read package.json"


def run(command, error=""):
    return "PowerShell", {"command": command}, f"Exit code 1\n{error}" if error else "", bool(error), ""


def lessons_from(store, *steps):
    with lorepath.open(store, project="shop") as memory:
        paths = [Agent(memory, name=name).write(tool("Read", file_path=r"C:\shop\a.py"), *steps) for name in "abc"]
        for path in paths:
            path.write_text(path.read_text().replace(json.dumps(str(Path.cwd())), json.dumps(r"C:\shop")))
        memory.ingest(paths)
        return [each.text for each in memory.lessons]


@pytest.mark.parametrize(
    ("failed", "error", "worked", "told"),
    [
        ("gh pr diff 7 `\n  --stat", "unknown flag: --stat", "gh pr diff 7 `\n  --name-only", "--name-only`"),
        ("tea sync", "error: REGION is not set", "$env:REGION = 'eu'; tea sync", "`$env:REGION='eu'`"),
        ("npm run build", NO_PACKAGE, r"Set-Location C:\shop\web\app; npm run build", "web/app"),
        ("pytest a", "No module named 'shop'", r"& .\.venv\Scripts\python.exe -m pytest a", "python.exe -m pytest"),
    ],
)
def test_a_lesson_tells_what_worked_in_words_that_powershell_runs(store, failed, error, worked, told):
    (lesson,) = lessons_from(store, run(failed, error), run(worked))
    assert told in lesson.partition("What worked")[2]


def test_a_look_is_no_repair_and_a_variable_that_skips_a_check_is_not_taught(store):
    look = run("tea sync", "error: the lock is stale"), run("Get-Content tea.lock"), run("tea sync")
    skip = run("git commit -m x", "husky: lint cannot pass"), run("$env:HUSKY=0; git commit -m x")
    assert not [each for each in lessons_from(store, *look, *skip) if "What worked" in each]


@pytest.mark.parametrize(
    "command", [r"Get-Content .\src\cart.py", r"Set-Location src; gc cart.py", r"'x' | Set-Content -Path src\cart.py"]
)
def test_a_cmdlet_brings_up_a_files_note_through_the_hook(memory, repo, store, command):
    repo.commit(files={"src/cart.py": "total = 0\n"})
    memory.notes.add("The cart is generated from cart.proto.", files=["src/cart.py"])
    session = Session(store, "first")
    session.start()
    assert "cart.proto" in session.fire("PreToolUse", tool_name="PowerShell", tool_input={"command": command})


def test_a_commit_with_a_here_string_and_a_test_run_are_recognised():
    command = "git commit -m @'\nMend the cart's \"total\"\n\nrm -r it; was wrong\n'@; git push"
    assert (commit_subject(command), runs(command, "git", "push")) == ('Mend the cart\'s "total"', True)
    assert runs_tests(r"cd C:\shop\; .\.venv\Scripts\python.exe -m pytest tests\cart")


@pytest.mark.parametrize("word", [r"a\.b", r"'a\nb.txt'", r'"see C:\shop\a.py"', r"\ls", r"'x $env:A=1'"])
def test_bashs_own_backslashes_and_quoted_text_stay(word):
    assert parse(f"grep {word}").steps[0].written == ("grep", word)

"""A hook reads from the project that has the session's turns, wherever the session's shell stands."""

from pathlib import Path

import pytest

import lorepath
from tests.interfaces.hooks.host import Session
from tests.surroundings import Repository, write

FACT, QUESTION = "The gangway totals are rounded once, in the ledger.", "Where are the gangway totals rounded?"


@pytest.fixture
def nested(repo, memory):
    repo.commit("Open the shop", {".gitignore": "vendor\n", "pay/fares.py": "FARE = 1\n"})
    Repository(repo.root / "vendor/lib").commit("Start the library")
    memory.remember(FACT)
    return str(repo.root / "vendor/lib")


@pytest.mark.parametrize("known_by", ["its start", "its turns", "the host's variable"])
def test_a_session_that_steps_into_a_nested_clone_keeps_its_project(known_by, nested, memory, store, monkeypatch):
    session = Session(store, "capstan")
    if known_by == "its start":
        session.start()
    elif known_by == "its turns":
        session.write("user", "Tidy the capstan.")
        memory.ingest(history=True)
    else:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", session.cwd)
    session.cwd = nested
    assert FACT in session.turn(QUESTION)
    assert "Tidy the capstan" in session.start("compact") or known_by != "its turns"


def test_its_calls_count_from_its_shell_and_a_session_that_began_there_hears_nothing(nested, memory, store):
    memory.notes.add("Fares are in cents.", files=["pay/fares.py"])
    session = Session(store, "capstan")
    session.start()
    session.cwd = nested
    assert session.fire("PreToolUse", tool_name="Edit", tool_input={"file_path": "pay/fares.py"}) == ""
    assert "in cents" in session.fire("PreToolUse", tool_name="Edit", tool_input={"file_path": "../../pay/fares.py"})
    assert Session(store, "inner", cwd=nested).turn(QUESTION) == ""


def test_a_subfolder_of_a_project_outside_git_is_served_and_stored_there(memory, store):
    write("README.md", "# Notes\n")
    Path("jobs").mkdir()
    memory.ingest()
    memory.remember(FACT)
    with lorepath.open(store, cwd="jobs") as server:
        assert server.for_session().search("gangway")
    assert FACT in Session(store, "jobs", cwd=Path("jobs").absolute()).turn(QUESTION)
    assert len(memory.threads.list()) == 1 and len(memory.projects.list()) == 1


def test_a_folder_that_only_holds_repositories_gives_way_to_the_one_that_the_shell_is_in(repo, memory, store):
    repo.commit("Open the shop")
    memory.remember(FACT)
    session = Session(store, "above", cwd=Repository(repo.root.parent / "code/ferry").root.parent)
    session.turn("Hello there.")
    session.cwd = str(repo.root)
    assert FACT in session.turn(QUESTION)

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from lorepath.hosts.dialect import USUAL_EVENTS
from tests.interfaces.hooks.host import HOOK, Session, in_process, in_subprocess
from tests.surroundings import write

HEAVY = {"rich", "mcp", "markdown_it", "ruamel", "openai", "onnxruntime", "psycopg"}


def problems(cli):
    return "\n".join(cli.json("doctor", code=1)["problems"])


@pytest.mark.parametrize("stdin", [b"", b"\xff\x00", b"[]", b'{"hook_event_name": []}', b"[" * 100_000], ids=range(5))
def test_garbage_exits_0_and_shows_in_doctor(cli, stdin):
    assert in_subprocess([], stdin) == ""
    assert "on stdin" in problems(cli)


@pytest.mark.parametrize("options", [["--loud"], ["--store"], ["stray"], ["--host", "vim"]])
def test_an_unknown_option_exits_0_and_shows_in_doctor(cli, store, options):
    assert in_subprocess(options, Session(store, "first").event("Stop")) == ""
    assert "The Stop hook failed" in problems(cli)


def test_a_missing_store_is_reported_and_not_created(cli, store):
    assert Session(store, "first", run=in_subprocess).start() == ""
    assert not store.exists()
    assert "There is no store" in problems(cli)


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop"])
def test_a_damaged_store_is_reported_and_left_alone(cli, store, event):
    write(store, b"not a database" * 500)
    assert Session(store, "first", run=in_subprocess).fire(event, prompt="Hello") == ""
    assert store.read_bytes() == b"not a database" * 500
    assert f"The {event} hook failed" in problems(cli)


def test_a_locked_store_is_still_read_and_its_capture_is_made_up_later(cli, memory, store):
    memory.persona.approve(memory.persona.propose("Keep commit subjects short."))
    session = Session(store, "first", run=in_subprocess)
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "subjects short" in session.start()
        session.turn("Order the banners.")
    assert "The Stop hook failed" in problems(cli)
    session.fire("Stop")
    assert cli.json("search", "banners")["hits"]


def test_an_unreadable_transcript_shows_in_doctor(cli, store):
    session = Session(store, "first")
    write(session.transcript, b"\x00\x01\x02" * 100)
    session.fire("Stop")
    assert "The transcript was skipped" in problems(cli)


@pytest.mark.parametrize("fields", [{"transcript_path": None}, {"session_id": 7}, {"prompt": "\ud800 \0 ?*"}])
def test_odd_fields_are_no_failure(cli, store, fields):
    cli("remember", "Staging is rebuilt on Mondays.")
    assert [Session(store, "first").fire(event, **fields) for event in USUAL_EVENTS] == [""] * len(USUAL_EVENTS)
    assert cli.json("doctor")["ok"]


def test_it_gives_up_at_its_deadline(cli):
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0
    assert "passed its deadline" in problems(cli)


@pytest.mark.parametrize("mistake", [[], ["--loud"]])
def test_codex_gets_json_on_stop_and_nothing_on_a_silent_prompt(store, mistake):
    arguments, session = [*mistake, "--host=codex", "--store", str(store)], Session(store, "first")
    assert in_process(arguments, session.event("Stop", transcript_path=None)) == "{}\n"
    assert in_process(arguments, session.event("UserPromptSubmit", prompt="Hello")) == ""


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop", None])
def test_hooks_and_recall_import_no_heavy_library(cli, repo, store, event):
    repo.commit(files={"README.md": "# Shop\n\nIt sells tea.\n"})
    session = Session(store, "first")
    session.turn("Which tea sells best?")
    session.write("user", "And which sells worst?")
    words = ["hook"] if event else ["recall", "tea"]
    command = [sys.executable, "-X", "importtime", "-m", "lorepath", *words, "--store", store]
    done = subprocess.run(command, input=session.event(event, prompt="tea"), capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert "sqlite3" in imported
    assert not imported & HEAVY

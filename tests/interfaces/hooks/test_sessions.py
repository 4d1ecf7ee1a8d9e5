import json
import time

import pytest

import lorepath
from lorepath.workspace import journal
from tests.interfaces.hooks.host import Session, in_subprocess
from tests.surroundings import write

CORRECTION = "No, never use floats for invoice totals. Always use integer cents."
TASK = "Add a discount to the invoice totals"


def correct(session):
    session.turn("Write the billing module.", "I have used floats for the amounts.")
    session.turn(CORRECTION)


def found(cli, query):
    return [each for each in cli.json("search", query, "-k", 100)["hits"] if query in each["text"]]


def test_a_correction_is_offered_in_the_next_thread_and_ten_round_trips_add_no_copy(cli, repo, store):
    repo.commit(files={"README.md": "# Shop\n\nIt sells tea.\n"})
    cli("ingest")
    correct(Session(store, "first", run=in_subprocess))
    copies = {each["id"] for each in found(cli, "integer cents")}
    assert "integer cents" in Session(store, "second", run=in_subprocess).fire("UserPromptSubmit", prompt=TASK)
    for number in range(10):
        session = Session(store, f"later-{number}")
        assert "integer cents" in session.start() + session.turn(TASK)
        session.use_tool("mcp__lorepath__search", {"query": "totals"}, json.dumps(cli.json("search", "cents")))
        session.use_tool("Bash", {"command": "lorepath recall totals"}, cli("recall", "invoice totals").stdout)
        session.fire("Stop")
    assert {each["id"] for each in found(cli, "integer cents")} == copies
    assert cli.json("doctor")["ok"]


def test_a_prompt_that_names_a_tool_gets_what_speaks_against_it(memory, store):
    write("GEMINI.md", "- Use pnpm.\n")
    memory.ingest()
    task = "Install the lodash package with {}, then debounce the search box on the orders page"
    assert "Use pnpm." in Session(store, "first").turn(task.format("npm"))
    assert Session(store, "second").fire("UserPromptSubmit", prompt="Build the wheel with pip") == ""


def test_a_prompt_gets_nothing_unrelated_and_nothing_twice_until_compaction(cli, store):
    correct(Session(store, "first"))
    session = Session(store, "second")
    assert session.turn("What is the tallest mountain?") == ""
    assert "integer cents" in session.turn(TASK)
    assert "integer cents" not in session.turn(TASK)
    session.start("compact")
    assert "integer cents" in session.turn(TASK)


def test_the_brief_has_what_stands_and_a_line_on_the_last_thread_but_no_rule_file_or_proposal(cli, memory, repo, store):
    repo.commit(files={"CLAUDE.md": "- Always indent with tabs.\n", "pool.py": "SIZE = 4\n"})
    memory.persona.approve(memory.persona.propose("Keep commit subjects short."))
    memory.persona.propose("Answer in verse.")
    memory.decisions.record("Keep the pool small", evidence=["pool.py:1"])
    memory.decisions.record("Sign the exports", obligations=["Rotate the signing key"])
    repo.commit(files={"pool.py": "SIZE = 400\n"})
    last = Session(store, "first")
    last.write("user", "Move the exports to a queue.")
    last.write("assistant", [{"type": "text", "text": "Now the tests:"}])
    last.use_tool("TodoWrite", {"todos": [{"content": "Drain the old cron job", "status": "pending"}]}, "ok")
    last.write("assistant", [{"type": "text", "text": "The queue is in place."}])
    last.fire("Stop")
    brief = Session(store, "second", run=in_subprocess).start()
    thread = memory.threads.list()[0].id
    for wanted in ("subjects short", "STALE", "pool small", "signing key", "Move the exports", thread):
        assert wanted in brief
    for unwanted in ("tabs", "verse", "Now the tests", "old cron job", "queue is in place"):
        assert unwanted not in brief


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_after_compaction_or_resume_the_brief_has_the_sessions_own_state(store, source):
    own = Session(store, "own")
    own.write("user", "Move the exports to a queue.")
    own.fire("PreCompact", trigger="auto")
    Session(store, "other").turn("Repaint the logo.")
    brief = own.start(source)
    assert "exports to a queue" in brief
    assert "logo" not in brief


@pytest.mark.parametrize("filler", ["internationalization ", "请保持提交信息简短", "🙂", "-" * 60 + " "])
def test_the_brief_fits_both_hosts_caps(memory, store, filler):
    for number in range(30):
        memory.persona.approve(memory.persona.propose(f"Rule {number}: {filler * 60}"))
    brief = Session(store, "first").start()
    assert len(brief.encode()) < 10_000
    assert "Left out" in brief
    assert brief.endswith("</lorepath-context>")


def test_stop_reads_changed_documents_and_the_end_of_a_session_reads_the_last_lines(cli, repo, store):
    repo.commit(files={"README.md": "# Shop\n\nIt sells tea.\n"})
    session = Session(store, "first")
    session.turn("Hello there.")
    repo.write("README.md", "# Shop\n\nIt sells coffee.\n")
    session.fire("Stop")
    assert found(cli, "coffee")
    session.write("assistant", [{"type": "text", "text": "The grinder is fixed."}])
    session.fire("SessionEnd")
    assert found(cli, "grinder")


@pytest.mark.parametrize("folder", ["", "Downloads"])
def test_a_personal_folder_is_not_read_unasked(cli, home, store, folder):
    write(home / folder / "README.md", "# Diary\n\nThe biopsy is on Friday.\n")
    Session(store, "first", cwd=home / folder).turn("Tidy the screenshots.")
    texts = [each["text"] for each in cli.json("search", "biopsy screenshots", "--all-projects")["hits"]]
    assert texts == ["Tidy the screenshots.", "Done."]


def test_what_is_said_in_a_pause_is_never_read(cli, store):
    session = Session(store, "first")
    session.turn("Plan the launch.")
    time.sleep(0.002)  # Pauses are kept to the millisecond.
    cli("pause")
    assert cli.json("status")["paused"]
    session.turn("Draft my resignation.")
    time.sleep(0.002)
    cli("resume")
    session.turn("Order the banners.")
    cli("ingest", "--history")
    assert [bool(found(cli, each)) for each in ("launch", "resignation", "banners")] == [True, False, True]


def test_an_excluded_project_is_not_captured(cli, repo, store):
    repo.commit(files={"README.md": "# Shop\n\nIt sells tea.\n"})
    cli("project", "exclude")
    Session(store, "first").turn("Draft my resignation.")
    assert cli.json("search", "resignation tea", "--all-projects")["hits"] == []


def test_status_shows_the_last_injection_however_many_silent_prompts_follow(cli, memory, store):
    preference = memory.persona.approve(memory.persona.propose("Keep commit subjects short."))
    Session(store, "first").start()
    Session(store, "first").turn("Good morning.")
    assert cli.json("status")["last_injected"]["items"] == [preference]
    assert preference in cli("status").stdout


def test_the_journal_stays_small_and_outlives_a_torn_line(home):
    for number in range(700):
        journal.note_failure("Stop", f"{number} {'x' * 390}")
    [log] = home.rglob("hook-failures.jsonl")
    assert log.stat().st_size < 130_000
    write(log, log.read_bytes() + b'{"time": "soon"}\n{"time": 1')
    journal.note_failure("Stop", "The last.")
    assert [each["cause"][:3] for each in journal.failures()[-2:]] == ["699", "The"]


def test_a_memory_seen_from_another_project_catches_up_too(store, memory):
    session = Session(store, "s")
    session.write("user", "Rename the ledger module.")
    memory.remember("Staging is rebuilt on Mondays.")
    with lorepath.open(store, wait_seconds=0) as hook, memory._workspace.write(), pytest.raises(lorepath.StoreError):
        hook.sessions.capture(str(session.transcript))
    memory.in_project("shop").sessions.catch_up()
    assert memory.search("ledger")

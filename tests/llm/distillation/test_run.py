import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lorepath.core.model.nodes import Node, Stored
from lorepath.llm.distillation.sessions import Session, agent_of
from tests.memories.notes.agents import ok
from tests.surroundings import chat, write

NOTE = {"text": "The user has crates weighed.", "quote": "Weigh crate 1.", "words": ["crate"]}


def crates(sent):
    return [re.findall(r"USER: Weigh crate (\d)", each) for each in sent]


def test_sessions_are_read_once_in_order_and_each_sees_the_notes_of_those_before(three, programs, cli, memory):
    programs.reply(NOTE, observations=[{"observation": "Weighs crates.", "quote": "Weigh crate 1."}])
    result = cli("distill", "--json")
    report = json.loads(result.stdout)
    assert [report[each] for each in ("sessions", "added", "replaced", "dropped", "remaining")] == [3, 1, 0, 4, 0]
    assert "Reading sessions: 3 of 3" in result.stderr
    assert crates(programs.sent()) == [["1"], ["2"], ["3"]]
    assert [NOTE["text"] in each for each in programs.sent()] == [False, True, True]
    assert 'Derived by Claude Code from: "Weigh crate 1."' in cli("persona", "review").stdout
    assert "No session is waiting" in cli("distill").stdout
    assert len(programs.sent()) == 3


def test_a_dry_run_sends_nothing_and_counts_what_a_run_then_sends(three, programs, cli):
    dry = cli.json("distill", "--dry-run", "--sessions", "2")
    assert (dry["sessions"], dry["remaining"], programs.sent()) == (2, 3, [])
    assert "It would read 3 sessions (3 with claude), and send about" in cli("distill", "--dry-run").stdout
    real = cli.json("distill", "--sessions", "2")
    assert (real["estimated_tokens"], real["remaining"]) == (dry["estimated_tokens"], 1)
    assert crates(programs.sent()) == [["2"], ["3"]]


def test_a_session_goes_only_to_the_agent_that_held_it_unless_another_is_named(three, programs, memory, server):
    server.configure()
    memory.ingest(chat("other.jsonl", "Weigh crate 4.", "Done."))
    report = memory.notes.distill()
    assert (report.agents, list(report.skipped.values()), server.requests) == ({"claude": 3}, [1], [])
    programs.install("copilot")
    assert memory.notes.distill("copilot").sessions == 1
    assert crates(programs.sent("copilot")) == [["4"]]


@pytest.mark.parametrize(("host", "asked"), [("opencode", "opencode"), ("kilo", None)])
def test_a_fork_that_writes_a_hosts_format_is_not_that_host(reader, host, asked):
    path = str(Path.home() / ".local/share" / host / f"{host}.db")
    thread = Node(id="t", kind="thread", origin="tool", path=path, data={"vendor": "opencode"})
    session = Session(Stored(thread, 1, "", "", 0, None, retired=False), 0, 0)
    assert agent_of(reader.workspace, session) == asked


def test_without_its_agent_a_session_goes_to_no_other_nor_to_a_program_in_the_repository(
    three, programs, cli, monkeypatch
):
    programs.install("copilot")
    os.rename(programs.folder / "claude", "claude")
    monkeypatch.setenv("PATH", f".{os.pathsep}{programs.folder}")
    assert "Left out 3: Claude Code cannot be asked, since there is no `claude` on the PATH." in cli("distill").stdout
    assert programs.sent() == programs.sent("copilot") == []


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("cursor", "no way to run Cursor without its tools"),
        ("walrus", "not an agent"),
        ("gemini", "no `gemini` on"),
        ("endpoint", "needs a model"),
    ],
)
def test_an_agent_that_cannot_be_asked_is_refused_with_the_reason(cli, name, told):
    assert told in cli("distill", "--with", name, code=1).stderr
    assert told in cli("distill", "on", "--yes", "--with", name, code=1).stderr


def test_codex_is_refused_while_its_sign_in_is_in_the_keyring(three, programs, cli):
    programs.install("codex")
    write(Path.home() / ".codex/config.toml", 'cli_auth_credentials_store = "keyring"')
    assert "cannot be run sealed" in cli("distill", "--with", "codex", code=1).stderr
    assert programs.sent("codex") == []


def test_a_sign_in_that_the_agent_renews_stays_the_users(three, programs, memory):
    programs.install("gemini")
    own = write(Path.home() / ".gemini/oauth_creds.json", "old")
    programs.do('f="$GEMINI_CLI_HOME/.gemini/oauth_creds.json"; /bin/rm "$f"; echo new > "$f"; cat reply')
    memory.notes.distill("gemini", sessions=1)
    assert own.read_text() == "new\n"


def test_a_running_session_waits_for_its_end_and_is_later_read_from_there(agent, programs, memory, clock, store):
    start = datetime.fromtimestamp(clock.now - 60, UTC)
    path = agent.session("Weigh crate 1.", start=start)
    assert [*memory.notes.distill().skipped.values()] == [1]
    end = {"hook_event_name": "SessionEnd", "session_id": "s1", "transcript_path": str(path), "cwd": os.getcwd()}
    hook = [sys.executable, "-m", "lorepath", "hook", "--store", str(store)]
    subprocess.run(hook, input=json.dumps(end).encode(), check=True)
    memory.sessions.catch_up(None)  # A session's end leaves its hook very little time.
    assert memory.notes.distill().sessions == 1
    agent.count = 0
    agent.session("Weigh crate 1.", ok("ls"), "Weigh crate 2.", start=start)
    assert memory.notes.distill().sessions == 1
    assert crates(programs.sent()) == [["1"], ["2"]]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ("echo 'API Error: Rate limit reached' >&2; exit 1", "Claude Code failed: API Error: Rate limit reached."),
        ("echo 'Not logged in. Please run /login'; exit 1", "Not logged in"),
        ("sleep 600", "did not answer within"),
        ("echo 'I would rather not.'", "not the JSON"),
    ],
)
def test_a_failure_loses_nothing_stops_the_run_and_shows_until_it_is_over(
    three, programs, cli, monkeypatch, answer, told
):
    programs.do(answer)
    with monkeypatch.context() as patch:
        patch.setattr("lorepath.llm.distillation.models._AGENT_SECONDS", 0.2 if "sleep" in answer else 60)
        result = cli("distill", code=1)
    assert told in result.stderr
    assert "2 failed" in result.stderr
    assert "3 of 3" not in result.stderr
    assert not programs.is_running
    assert told in " ".join(cli("status").stdout.split())
    assert told in cli("doctor", code=1).stdout
    programs.reply()
    assert cli.json("distill")["sessions"] == 3
    assert crates(programs.sent())[-3:] == [["3"], ["1"], ["2"]]
    assert cli.json("doctor")["ok"]


def test_policy_that_denies_the_model_holds(three, programs, cli):
    write("lorepath.yaml", "policy:\n  rules:\n    - {effect: deny, subject: model}\n")
    assert "Left out 3: policy keeps them from a model." in cli("distill").stdout
    assert programs.sent() == []


def test_no_at_sign_reaches_the_agent_and_a_quotation_with_one_is_still_found(agent, programs, memory):
    agent.session("Update @docs/run.md as well.")
    programs.reply(
        {"text": "The user wants the manual updated.", "quote": "Update ＠docs/run.md as well.", "words": "manual"}
    )
    assert memory.notes.distill().added == 1
    assert "@" not in programs.sent()[0]
    assert [each.quote for each in memory.notes] == ["Update @docs/run.md as well."]

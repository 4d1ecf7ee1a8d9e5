import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from lorepath import LorepathError, Memory
from lorepath.api import background_distill
from lorepath.api.group import workspace_of
from lorepath.workspace import distill_state
from lorepath.workspace.user_folders import in_data_folder
from tests.surroundings import write


@pytest.fixture
def served(store, clock):
    with Memory(store, channel="mcp", clock=clock) as memory:
        yield memory


@pytest.fixture
def tick(served):
    """Do what a server does until it has nothing left to do for now."""

    def run():
        while background_distill.distill_next(workspace_of(served), threading.Event()):
            pass

    return run


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_is_off_until_the_user_says_yes_to_a_question_that_names_whose_quota(three, programs, cli, tick, served):
    for answer in ("", "n\n"):
        question = " ".join(cli("distill", "on", stdin=answer, code=1).stderr.split())
        assert "your own quota or money, on the account that this agent is signed in to: at most 20" in question
    with pytest.raises(LorepathError, match="Only the user"):
        served.notes.distill_on()
    tick()
    assert programs.sent() == []
    assert cli.json("distill", "on", stdin="y\n")["on"]
    tick()
    assert len(programs.sent()) == 3


@pytest.mark.parametrize("blueprint", ["distill: {on: true}", "model: {name: x, base_url: 'http://127.0.0.1:9'}"])
def test_a_repository_cannot_turn_it_on(three, programs, tick, blueprint, served):
    write("lorepath.yaml", blueprint)
    write("config.toml", "[distill]\non = true\n")
    tick()
    assert programs.sent() == []


def test_off_a_pause_and_policy_each_stop_it(three, programs, memory, tick, tmp_path):
    memory.notes.distill_on()
    memory.notes.distill_off()
    tick()
    memory.notes.distill_on()
    memory.sessions.pause()
    tick()
    memory.sessions.resume()
    policy = write("lorepath.yaml", "policy:\n  rules:\n    - {effect: deny, subject: model}\n")
    tick()
    assert programs.sent() == []
    policy.unlink()
    tick()
    assert len(programs.sent()) == 3


def test_the_daily_cap_goes_to_the_latest_sessions_and_outlasts_the_switch(three, programs, memory, tick, clock):
    memory.notes.distill_on(daily_sessions=2)
    tick()
    memory.notes.distill_off()
    assert memory.notes.distill_on().sent_today == 2
    tick()
    assert ["crate 1" in each for each in programs.sent()] == [False, False]
    clock.advance(1)
    tick()
    assert len(programs.sent()) == 3


def test_a_fork_with_no_turn_of_its_own_spends_none_of_the_cap(agent, programs, memory, tick):
    fork = agent.write("Weigh crate 1.")
    fork.write_text(fork.read_text().replace('"sessionId"', '"forkedFrom": {"sessionId": "gone"}, "sessionId"'))
    memory.ingest([fork, agent.write("Weigh crate 2.")])
    memory.notes.distill_on()
    for _ in range(3):
        tick()
    assert (len(programs.sent()), memory.status().distill.sent_today) == (1, 1)


def test_a_failure_is_waited_out_for_longer_each_time_and_loses_nothing(three, programs, memory, tick, clock):
    memory.notes.distill_on()
    programs.do("echo 'Rate limit reached'; exit 1")
    counts = []
    for minutes in (0, 0, 16, 16, 16):
        clock.advance(minutes / 1440)
        tick()
        counts.append(len(programs.sent()))
    assert counts == [1, 1, 2, 2, 3]
    assert "Rate limit reached. It is tried again after" in memory.doctor().problems[0]
    programs.reply()
    clock.advance(0.25)
    tick()
    assert (len(programs.sent()), memory.doctor().ok) == (6, True)


def test_a_session_that_always_gets_a_malformed_reply_is_left_to_the_user(agent, programs, memory, tick, clock):
    agent.session("Weigh it.")
    memory.notes.distill_on()
    programs.do("echo Hello")
    for _ in range(5):
        tick()
        clock.advance(0.25)
    assert (len(programs.sent()), memory.status().distill.given_up) == (3, 1)
    programs.reply()
    assert memory.notes.distill().sessions == 1
    assert memory.doctor().ok


def test_a_missing_agent_and_a_broken_blueprint_are_reported(three, programs, memory, tick):
    memory.notes.distill_on("claude")
    (programs.folder / "claude").unlink()
    tick()
    blueprint = write("lorepath.yaml", "policy: [")
    tick()
    blueprint.unlink()
    ours, agents = memory.doctor().problems
    assert "lorepath.yaml" in ours
    assert "no `claude` on the PATH" in agents


def test_only_one_runs_at_a_time(three, programs, memory, tick):
    memory.notes.distill_on()
    with distill_state.sole_turn():
        tick()
    assert programs.sent() == []


def test_a_server_that_ends_takes_its_agent_with_it_and_the_session_stays_due(
    three, programs, served, memory, monkeypatch
):
    monkeypatch.setattr(background_distill, "_FIRST_SECONDS", 0)
    memory.notes.distill_on()
    programs.do("sleep 600")
    with background_distill.distilling(served):
        wait_for(programs.sent)
    wait_for(lambda: not programs.is_running)
    assert (memory.notes.distill(dry_run=True).sessions, memory.doctor().ok) == (3, True)


def test_no_agent_is_left_by_a_kill_that_comes_as_the_agent_starts(three, programs, store, cli):
    cli("distill", "on", "--yes")
    programs.do("sleep 600")
    doomed = f"""
import os, pathlib, runpy, subprocess, time
class Doomed(subprocess.Popen):
    def __init__(self, command, **options):
        super().__init__(command, **options)
        if {str(programs.folder / "claude")!r} in command:
            while not pathlib.Path({str(programs.folder / "claude.sent")!r}).exists():
                time.sleep(0.01)
            os.kill(os.getpid(), 9)
subprocess.Popen = Doomed
runpy.run_module("lorepath", run_name="__main__")
"""
    killed = subprocess.run([sys.executable, "-c", doomed, "distill", "--store", str(store)], check=False)
    assert killed.returncode == -9
    wait_for(lambda: not programs.is_running)


def test_the_real_server_distills_and_leaves_no_agent_even_if_it_is_killed(three, programs, store, cli):
    cli("distill", "on", "--yes")
    programs.do("sleep 600")
    hurried = "import lorepath.api.background_distill as it, runpy; it._FIRST_SECONDS = 0; "
    hurried += "runpy.run_module('lorepath', run_name='__main__')"
    with subprocess.Popen(
        [sys.executable, "-c", hurried, "mcp", "--store", str(store)], stdin=subprocess.PIPE
    ) as server:
        wait_for(programs.sent)
        server.kill()
    wait_for(lambda: not programs.is_running)
    wait_for(lambda: not any(Path(in_data_folder(distill_state.FOLDER)).glob("run-*")))

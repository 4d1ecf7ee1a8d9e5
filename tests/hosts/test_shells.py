"""The installed hook commands, run in the shells that the hosts use, and `doctor`'s trial of them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lorepath.admin.hook_trial import fault_of
from lorepath.hosts.command_line import command_line, installed_words
from lorepath.hosts.dialect import PROMPT
from lorepath.hosts.table import host_named
from scripts.manifests import PLUGINS
from tests.conftest import lacking
from tests.hosts.test_installation import FILES
from tests.surroundings import Cli, write
from tests.workspace.blueprint.deployment import own_blueprint

ODD = 'Zoë O\'Brien’s "R&D" $HOME [x] (`y`); “日本”, 100% #1!'
SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-Command"]}
WITH_A_SHELL = [host for host in FILES if host != "opencode"]
# As both releases spelled them on Windows.
RELEASED = [
    r"C:\Users\zoe\lorepath.exe hook --host claude",
    r'"C:\Program Files (x86)\Python\python.exe" -P -m lorepath hook --host claude --store "D:\my data\a.db"',
    r"C:\Users\O'Brien\R&D;$x\lorepath.exe hook --host claude --store \\nas\it's\a.db; exit 0",
]


def run_in(shell, command, stdin=b""):
    program = shutil.which(shell) or lacking(shell)
    variables = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1"}
    return subprocess.run([program, *SHELLS[shell], command], input=stdin, capture_output=True, env=variables)


def handler_in(settings, event):
    (entry,) = json.loads(settings.read_text("utf-8"))["hooks"][event]
    return entry.get("hooks", [entry])[0]


def prompt_event(host):
    return next(name for name, each in host_named(host).hooks.events.items() if each is PROMPT)


def with_hook(settings, command):
    return write(settings, json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}))


@pytest.fixture
def program(tmp_path, monkeypatch):
    """The `lorepath` that `install` names, in a folder whose name has all that a shell could misread."""
    path = tmp_path / ODD / "lorepath"
    path.parent.mkdir()
    shutil.copy(Path(sys.executable).with_name("lorepath"), path)
    monkeypatch.setattr(sys, "executable", str(path.with_name("python")))
    return path


@pytest.mark.crossed
@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("host", WITH_A_SHELL)
def test_an_installed_command_answers_from_its_store_in_each_shell(home, program, host, shell):
    cli = Cli(program.with_name(f"{ODD}.db"))
    blueprint = shutil.move(own_blueprint({}), program.with_name(f"{ODD}.yaml"))
    cli("remember", "The café's aquarium is drained on Mondays.")
    cli("install", host, "--no-backfill", "--blueprint", blueprint)
    event = {"hook_event_name": prompt_event(host), "session_id": "s", "conversation_id": "s", "cwd": os.getcwd()}
    stdin = json.dumps(event | {"prompt": "When is the café's aquarium drained?"}, ensure_ascii=False).encode()
    done = run_in(shell, handler_in(home / FILES[host][-1], prompt_event(host))["command"], stdin)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "café's aquarium is drained on Mondays" in str(json.loads(done.stdout))


@pytest.mark.parametrize("shell", SHELLS)
def test_paths_of_windows_reach_the_program_whole(shell):
    paths = [r"C:\Users\zoe\a.db", r"\\nas\my share\a.db", rf"D:\{ODD}\a.db"]
    line = command_line([shutil.which("printf"), "/%s", *paths])
    assert run_in(shell, line).stdout.decode() == "".join("/" + each.replace("\\", "/") for each in paths)


@pytest.mark.crossed
@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize(("host", "event"), [("copilot", "PreToolUse"), ("gemini", "BeforeAgent")])
def test_a_host_that_stops_at_a_failing_hook_goes_on_once_lorepath_is_gone(cli, home, program, host, event, shell):
    cli("install", host, "--no-backfill")
    program.unlink()
    done = run_in(shell, handler_in(home / FILES[host][-1], event)["command"])
    assert (done.returncode, done.stdout, bool(done.stderr)) == (0, b"", True)


@pytest.mark.parametrize(
    ("plugin", "event", "field"),
    [("claude", "PreToolUse", "bash"), ("claude", "PreToolUse", "powershell"), ("gemini", "BeforeAgent", "command")],
)
def test_a_plugin_without_lorepath_stops_no_agent(plugin, event, field):
    command = handler_in(PLUGINS / plugin / "hooks/hooks.json", event)[field]
    done = run_in("pwsh" if field == "powershell" else "bash", f"not-installed-{command}")
    assert (done.returncode, bool(done.stderr)) == (0, True)


@pytest.mark.parametrize(
    "command", [*RELEASED, shlex.join([f"/{ODD}/lorepath", "hook", "--host", "claude", "--store", f"/{ODD}"])]
)
def test_a_command_that_a_release_wrote_is_replaced_and_removed(cli, home, store, command):
    settings = with_hook(home / ".claude/settings.json", command)
    cli("uninstall", "claude")
    assert "lorepath" not in settings.read_text()
    cli("install", "claude", "--no-backfill", "--store", store.with_name(ODD))
    wanted = handler_in(settings, "Stop")["command"]
    cli("uninstall", "claude")
    assert "lorepath" not in settings.read_text()
    with_hook(settings, command)
    cli("install", "claude", "--no-backfill", "--store", store.with_name(ODD))
    assert handler_in(settings, "Stop")["command"] == wanted


def test_the_trial_finds_what_each_released_command_does_wrong():
    shells = ("bash", "bash")
    assert "C:Userszoelorepath.exe" in fault_of(RELEASED[0], shells)
    assert "take for code" in fault_of(RELEASED[2], shells)
    assert "needs no-such-shell" in fault_of(RELEASED[0], ("no-such-shell",) * 2)


@pytest.mark.crossed
@pytest.mark.parametrize("host", ["claude", "copilot", "opencode"])
def test_doctor_reports_a_program_that_exists_and_fails(cli, program, host):
    cli("install", host, "--no-backfill")
    write(program, "#!/bin/sh\necho 'No module named lorepath' >&2; exit 1\n")
    (problem,) = cli.json("doctor", code=1)["problems"]
    assert "hook fails" in problem and "(No module named lorepath)" in problem


def test_doctor_reports_a_library_that_is_missing(cli, tmp_path, monkeypatch):
    cli("install", "claude", "--no-backfill")
    write(tmp_path / "broken/msgspec.py", "raise ImportError('DLL load failed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"), prepend=os.pathsep)
    (problem,) = cli.json("doctor", code=1)["problems"]
    assert "ImportError: DLL load failed" in problem


def test_the_trial_leaves_no_trace(cli, home, store, program):
    cli("install", "claude", "--no-backfill")
    before = set(home.rglob("*"))
    (claude,) = cli.json("doctor")["hosts"]
    assert (set(home.rglob("*")), store.exists(), any(claude["hooks"].values())) == (before, False, False)


@pytest.fixture
def tattler(tmp_path):
    """A program named `lorepath` that leaves a file behind if it is run."""
    path = write(tmp_path / "bin/lorepath", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "command",
    [
        "{0} hook --host claude && true",
        "nice {0} hook --host claude",
        "{0} hook --host claude --store /$({0})",
        '{0} hook --host claude --store /"`{0}`"',
        "{0} hook --host claude >/dev/null",
        "lorepath hook --host claude",
    ],
)
def test_doctor_runs_no_command_that_install_did_not_write(cli, home, tattler, tmp_path, monkeypatch, command):
    monkeypatch.setenv("PATH", str(tattler.parent), prepend=os.pathsep)
    with_hook(home / ".claude/settings.json", command.format(tattler))
    cli("doctor")
    assert (installed_words(command.format(tattler)), (tmp_path / "ran").exists()) == ([], False)


def test_doctor_runs_nothing_from_a_repositorys_settings(cli, home, repo, tattler, tmp_path, monkeypatch):
    theirs = with_hook(repo.root / ".claude/settings.json", f"{tattler} hook --host claude")
    for folder in ("", ".claude", str(theirs.parent)):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", folder)
        cli("doctor")
    assert not (tmp_path / "ran").exists()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(shutil.copytree(theirs.parent, home / ".claude")))
    assert "does not answer" in cli("doctor", code=1).output
    assert (tmp_path / "ran").exists()

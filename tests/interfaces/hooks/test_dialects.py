"""Each host's events as it writes them. `make hosts` checks the same against the real programs, all but VS Code."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from lorepath.interfaces.hooks import handler
from tests.ingest.test_session_forms import Forms
from tests.interfaces.hooks.host import Session, in_process
from tests.memories.notes.conftest import agent  # noqa: F401
from tests.memories.notes.test_telling import NO_SCHEMA
from tests.surroundings import write, write_lines

ERROR, CALL = "error: cannot open schema2.json", {"command": "make site"}
COMMON = {
    "claude": lambda folder: {"session_id": "s", "cwd": folder, "transcript_path": "s.jsonl"},
    "codex": lambda folder: COMMON["claude"](folder),
    "copilot": lambda folder: {"session_id": "s", "cwd": folder, "timestamp": "2026-05-30T10:00:00Z"},
    "cursor": lambda folder: {"conversation_id": "s", "workspace_roots": [folder], "cursor_version": "3.0.0"},
    "gemini": lambda folder: COMMON["copilot"](folder) | {"transcript_path": "session-1.jsonl"},
    "opencode": lambda folder: {"session_id": "s", "cwd": folder},
    "vscode": lambda folder: COMMON["copilot"](folder) | {"transcript_path": "w\\chat\\transcripts\\s.jsonl"},
}
# The event, the tool's name, and the result of a command that printed the error and exited with a given code.
RESULTS = {
    "copilot": lambda code: (
        "PostToolUse",
        "Bash",
        {"tool_result": {"text_result_for_llm": f"{ERROR}\n<shellId: 0 completed with exit code {code}>"}},
    ),
    "cursor": lambda code: ("postToolUse", "Shell", {"tool_output": json.dumps({"exitCode": code, "stdout": ERROR})}),
    "gemini": lambda code: (
        "AfterTool",
        "run_shell_command",
        {
            "tool_response": {
                "llmContent": f"<untrusted_context>\nOutput: {ERROR}\n" + f"Exit Code: {code}\n" * bool(code)
            }
        },
    ),
    "opencode": lambda code: ("PostToolUse", "bash", {"tool_response": {"output": ERROR, "exit_code": code}}),
}
CONTEXT_AT = {"copilot": "additionalContext", "cursor": "additional_context"}


@pytest.fixture
def fire(store):
    def fire(host, event, *options, folder=None, **fields):
        """The context that the hook gives, read where that host looks for it."""
        given = COMMON[host](folder or os.getcwd()) | {"hook_event_name": event} | fields
        printed = in_process(["--store", str(store), *(options or ["--host", host])], json.dumps(given).encode())
        if printed in ("", "{}\n"):
            return ""
        reply = json.loads(printed)
        return reply[CONTEXT_AT[host]] if host in CONTEXT_AT else reply["hookSpecificOutput"]["additionalContext"]

    return fire


@pytest.fixture
def preference(memory):
    memory.persona.approve(memory.persona.propose("Keep commit subjects short."))
    return "subjects short"


@pytest.mark.parametrize("host", RESULTS)
def test_a_lesson_follows_a_command_only_if_the_host_says_that_it_failed(agent, fire, host):  # noqa: F811
    agent.session(*NO_SCHEMA, times=2)

    def after(code):
        event, tool, result = RESULTS[host](code)
        return fire(host, event, tool_name=tool, tool_input=CALL, **result)

    assert after(0) == ""
    assert "make schema" in after(2)
    assert after(2) == ""


def test_cursor_names_its_project_by_its_workspace_and_its_failure_by_a_message(agent, fire, home, monkeypatch):  # noqa: F811
    agent.session(*NO_SCHEMA, times=2)
    project = os.getcwd()
    monkeypatch.chdir(home)
    failure = {"tool_name": "Shell", "tool_input": CALL, "error_message": ERROR}
    assert "make schema" in fire("cursor", "postToolUseFailure", folder=project, **failure)


def test_the_brief_in_front_of_geminis_first_prompt_is_no_part_of_it(memory, fire):
    memory.remember("The aquarium is drained on Mondays.")
    asked = "When is the aquarium drained?"
    assert fire("gemini", "BeforeAgent", prompt=f"<hook_context>{asked}</hook_context>\n\nok") == ""
    assert "Mondays" in fire("gemini", "BeforeAgent", prompt=f"<hook_context>Tea.</hook_context>\n\n{asked}")


@pytest.mark.parametrize(
    ("host", "start", "unused"), [("cursor", "sessionStart", "subagentStop"), ("copilot", "SessionStart", "SessionEnd")]
)
def test_a_host_that_runs_claude_codes_hook_is_answered_in_its_own_dialect(cli, fire, preference, host, start, unused):
    assert preference in fire(host, start, "--host", "claude")
    assert fire(host, unused, "--host", "claude") == ""
    report = cli.json("doctor")
    assert (report["problems"], [(each["host"], list(each["hooks"])) for each in report["hosts"]]) == (
        [],
        [(host, [start])],
    )


@pytest.mark.parametrize(
    ("host", "event", "other"),
    [("cursor", "sessionStart", ["--host", "claude"]), ("claude", "SessionStart", ["--via", "plugin"])],
)
def test_of_two_installs_one_answers_each_time_that_an_event_comes(fire, preference, host, event, other):
    for order in ([[], other], [other, []], [other, []]):
        assert [preference in fire(host, event, *options, source="compact") for options in order] == [True, False]


@pytest.mark.parametrize(
    ("host", "again"), [("claude", False), ("opencode", False), ("copilot", True), ("gemini", True)]
)
def test_a_resumed_session_is_briefed_again_only_where_its_host_drops_the_brief(store, fire, preference, host, again):
    assert preference in fire(host, "SessionStart")
    Session(store, "s").turn("Order the banners.")
    assert (preference in fire(host, "SessionStart", source="resume")) == again


RULE, PROMPTS = (
    "- Never drain the aquarium with the fish in it.\n",
    {"gemini": "BeforeAgent", "cursor": "beforeSubmitPrompt"},
)


@pytest.mark.parametrize(
    ("file", "other", "told"),
    [
        ("AGENTS.md", "README.md", {"gemini"}),
        ("AGENTS.md", ".claude/CLAUDE.md", {"claude", "gemini"}),
        ("CLAUDE.md", "README.md", {"codex", "gemini"}),
        ("CLAUDE.md", "AGENTS.md", {"codex", "gemini", "opencode"}),
        ("~/.claude/CLAUDE.md", "README.md", COMMON.keys() - {"claude", "vscode"}),
        ("~/.codex/AGENTS.md", "README.md", COMMON.keys() - {"codex"}),
    ],
)
def test_a_rule_file_that_the_host_loads_is_not_repeated(memory, fire, file, other, told):
    write(os.path.expanduser(file), RULE)
    write(other, "")
    memory.ingest(history=True)
    asked = {"prompt": "Drain the aquarium"}
    replies = {
        host: fire(host, PROMPTS.get(host, "UserPromptSubmit"), session_id=host, conversation_id=host, **asked)
        for host in COMMON
    }
    assert {host for host, reply in replies.items() if "fish" in reply} == told


@pytest.mark.parametrize(("reported", "told"), [("AGENTS.md", False), ("CLAUDE.md", True)])
def test_claude_code_is_believed_about_the_rule_files_that_it_has_loaded(memory, fire, reported, told):
    write("AGENTS.md", RULE)
    write("CLAUDE.md", "@AGENTS.md" if told else "")  # Its files alone would suggest the opposite.
    memory.ingest()
    assert fire("claude", "InstructionsLoaded", file_path=os.path.abspath(reported)) == ""
    assert ("fish" in fire("claude", "UserPromptSubmit", prompt="Drain the aquarium")) == told


def test_a_prompt_that_claude_code_says_it_wrote_itself_brings_nothing_up(memory, fire):
    memory.remember("The aquarium is drained on Mondays.")
    asked = {"prompt": "When is the aquarium drained?"}
    assert fire("claude", "UserPromptSubmit", source="system", **asked) == ""
    assert "Mondays" in fire("claude", "UserPromptSubmit", source="user", **asked)


@pytest.mark.parametrize("order", [("copilot", "claude"), ("claude", "copilot")])
def test_vs_code_is_told_once_in_its_own_shape_and_is_not_kept_waiting(
    memory, fire, preference, home, tmp_path, monkeypatch, order
):
    monkeypatch.setattr(handler, "time", SimpleNamespace(monotonic=time.monotonic))  # It cannot sleep.
    assert [preference in fire("vscode", "SessionStart", "--host", each) for each in order] == [True, False]
    transcript = str(Forms(home, tmp_path / "shop").for_hooks())
    assert [fire("vscode", "Stop", "--host", each, transcript_path=transcript) for each in order] == ["", ""]
    assert "It streams." in [each.text for each in memory.search("streams")]
    assert [each.host for each in memory.doctor().hosts] == ["vscode"]


def test_hooks_in_threads_of_one_process_keep_to_their_own_folders_and_variables(
    memory, store, tmp_path, monkeypatch, capsys
):
    memory.remember("The aquarium is drained on Mondays.")
    project, elsewhere = os.getcwd(), write(tmp_path / "elsewhere/README.md", "").parent
    monkeypatch.chdir(elsewhere)
    monkeypatch.setattr(handler, "within", lambda seconds, work: work())

    def ask(folder, session, via):
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": session,
            "prompt": "When is the aquarium drained?",
        }
        variables = {"LOREPATH_STORE": os.path.relpath(store, folder)}
        return "Mondays" in handler.answer(["--via", via], json.dumps(event).encode(), str(folder), variables)

    with ThreadPoolExecutor(5) as pool:
        told = list(pool.map(ask, [elsewhere, *[project] * 4], "abbbb", "vwxyz"))
    assert (told[0], sum(told), capsys.readouterr().out) == (False, 1, "")


def test_work_that_passes_its_deadline_is_not_waited_for():
    with pytest.raises(TimeoutError, match=r"deadline of 0\.01 s"):
        handler.within(0.01, lambda: time.sleep(5))


def test_copilots_tools_are_not_denied_once_lorepath_is_gone(cli, home):
    cli("install", "copilot", "--no-backfill")
    (entry,) = json.loads((home / ".copilot/hooks/lorepath.json").read_text())["hooks"]["PreToolUse"]
    assert subprocess.run(f"/moved{entry['command']}", shell=True, capture_output=True).returncode == 0


def test_doctor_says_when_each_hook_ran_and_whether_its_command_exists(cli, home, store, preference):
    cli("install", "claude", "--no-backfill")
    Session(store, "first").start()
    (claude,) = cli.json("doctor")["hosts"]
    assert [event for event, ran in claude["hooks"].items() if ran] == ["SessionStart"]
    assert list(claude["commands"].values()) == [True]
    shown = " ".join(cli("doctor").stdout.split())
    assert "SessionStart last ran 20" in shown
    assert "Stop has not run yet" in shown

    settings, (program,) = home / ".claude/settings.json", claude["commands"]
    write(settings, settings.read_text().replace(program, "/moved/lorepath").replace("PreToolUse", "Other"))
    report = cli.json("doctor", code=1)
    assert "/moved/lorepath, which is not there. Run `lorepath install claude --store" in report["problems"][0]
    assert report["hosts"][0]["hooks_missing"] == ["PreToolUse"]
    cli("install", "claude", "--no-backfill")
    assert cli.json("doctor")["ok"]
    cli("uninstall", "claude")
    assert cli.json("doctor")["hosts"] == []


def test_copilots_stop_waits_for_a_transcript_that_is_written_in_the_background(store, memory, monkeypatch, home):
    transcript = home / ".copilot/session-state/s/events.jsonl"
    records = [
        {"type": "session.start", "data": {"sessionId": "s", "producer": "copilot-agent", "version": 1}},
        {"type": "user.message", "data": {"content": "Rename the ledger module."}},
        {"type": "hook.start", "data": {"hookType": "agentStop"}},
    ]
    lines = [each | {"id": str(at), "timestamp": "2026-05-30T10:00:00Z"} for at, each in enumerate(records)]
    written = iter(range(1, len(lines) + 1))
    waiting = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: write_lines(transcript, lines[: next(written)]))
    monkeypatch.setattr(handler, "time", waiting)
    event = {"hook_event_name": "Stop", "session_id": "s", "timestamp": "now", "transcript_path": str(transcript)}
    in_process(["--host", "copilot", "--store", str(store)], json.dumps(event).encode())
    assert [each.text for each in memory.search("ledger")] == ["Rename the ledger module."]
    assert next(written, None) is None

"""Settings as a release wrote them: `doctor` names what they lack, and `install` adds it."""

import json

import pytest


def lacking(cli):
    (host,) = cli.json("doctor")["hosts"]
    return host["hooks_missing"]


def edited(path, change):
    settings = json.loads(path.read_text())
    change(settings["hooks"])
    path.write_text(json.dumps(settings, indent=2))


@pytest.fixture(autouse=True)
def _store(cli):
    cli("remember", "Staging is rebuilt on Mondays.")


@pytest.mark.parametrize(("matcher", "is_widened"), [("run_shell_command", True), ("read_file|replace", False)])
def test_geminis_hook_for_the_shell_is_widened_to_every_tool_but_the_users_choice_stays(cli, home, matcher, is_widened):
    cli("install", "gemini", "--no-backfill")
    settings = home / ".gemini/settings.json"
    edited(settings, lambda hooks: hooks["AfterTool"][0].update(matcher=matcher))
    assert lacking(cli) == ["AfterTool"] * is_widened
    cli("install", "gemini", "--no-backfill")
    (entry,) = json.loads(settings.read_text())["hooks"]["AfterTool"]
    assert (entry.get("matcher"), lacking(cli)) == (None if is_widened else matcher, [])


def test_cursor_gains_its_new_events(cli, home):
    cli("install", "cursor", "--no-backfill")
    new = ["subagentStart", "preToolUse"]
    edited(home / ".cursor/hooks.json", lambda hooks: [hooks.pop(each) for each in new])
    assert lacking(cli) == new
    assert "`lorepath install cursor` would add subagentStart, preToolUse" in cli("doctor").stdout
    cli("install", "cursor", "--no-backfill")
    assert lacking(cli) == []


def test_opencodes_older_plugin_is_replaced(cli, home):
    cli("install", "opencode", "--no-backfill")
    plugin = home / ".config/opencode/plugins/lorepath.js"
    plugin.write_text("".join(each for each in plugin.read_text().splitlines(True) if "PostCompact" not in each))
    assert lacking(cli) == ["PostCompact"]
    cli("install", "opencode", "--no-backfill")
    assert lacking(cli) == []


def test_claude_codes_hook_for_bash_is_widened_to_powershell(cli, home):
    cli("install", "claude", "--no-backfill")
    settings = home / ".claude/settings.json"
    edited(settings, lambda hooks: hooks["PostToolUse"][0].update(matcher="Bash"))
    assert lacking(cli) == ["PostToolUse"]
    cli("install", "claude", "--no-backfill")
    assert [each["matcher"] for each in json.loads(settings.read_text())["hooks"]["PostToolUse"]] == ["Bash|PowerShell"]

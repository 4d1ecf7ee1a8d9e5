import json
import os
import subprocess
import sys
import tomllib
from contextlib import suppress

import pytest

from lorepath.admin import install
from lorepath.core.errors import InputError
from lorepath.hosts import jsonc
from lorepath.hosts.dialect import USUAL_EVENTS
from tests.interfaces.hooks.host import Session
from tests.surroundings import write

FILES = {
    "claude": [".claude.json", ".claude/settings.json"],
    "codex": [".codex/config.toml", ".codex/hooks.json"],
    "copilot": [".copilot/mcp-config.json", ".copilot/hooks/lorepath.json"],
    "cursor": [".cursor/mcp.json", ".cursor/hooks.json"],
    "gemini": [".gemini/settings.json"],
    "opencode": [".config/opencode/opencode.json", ".config/opencode/plugins/lorepath.js"],
}
BUSY = """{
\t// The dark one.
\t"theme": "night",
\t"mcp": {"other": {"type": "remote", "url": "https://example.com/mcp"}},
\t"mcpServers": {
\t\t"other": {"command": "other"} // Keep this.
\t},
\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}
"""
BUSY_TOML = '# Mine.\nmodel = "large"\n\n[mcp_servers.other]\ncommand = "other"  # Keep this.\n\n# The end.\n\n'
# Each as JSON and as TOML.
SETTINGS = {
    "absent": (None, None),
    "empty": (b"", b""),
    "bare": (b"{}\n", b"[mcp_servers]\n"),
    "busy": (BUSY.encode(), BUSY_TOML.encode()),
    "one line": (b'{"url":"https://example.com"}', b'model = "large"'),
    "empty holders": (b'{"mcp": {}, "mcpServers": {}, "hooks": {"Stop": []}}', b"mcp_servers = {}\n"),
    "windows": tuple(each.replace("\n", "\r\n").encode("utf-8-sig") for each in (BUSY, BUSY_TOML)),
    "mixed line ends": (b'{\r\n  "a": 1,\n  "b": 2\n}\n', b"a = 1\r\nb = 2\n"),
    "utf-16": (BUSY.encode("utf-16"), BUSY_TOML.encode("utf-16")),
}


def contents(home, host):
    return [(home / name).read_bytes() if (home / name).exists() else None for name in FILES[host]]


@pytest.mark.parametrize("host", FILES)
@pytest.mark.parametrize("settings", SETTINGS)
def test_install_is_idempotent_and_uninstall_gives_back_every_byte(cli, home, host, settings):
    for name in FILES[host]:
        if (content := SETTINGS[settings][name.endswith(".toml")]) is not None and not name.endswith(".js"):
            write(home / name, content)
    before = contents(home, host)
    assert len(cli.json("install", host, "--no-backfill")["changes"]) == len(FILES[host])
    assert cli.json("install", host, "--no-backfill")["changes"] == []
    cli("uninstall", host)
    assert contents(home, host) == before
    assert "not installed" in cli("uninstall", host).stdout


def test_the_installed_commands_run_and_use_the_store_that_was_given(cli, home, store):
    write(home / ".claude/settings.json", BUSY)
    cli("install", "claude", "--no-backfill")
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["lorepath"]
    assert server["args"][-5:] == ["mcp", "--host", "claude", "--store", str(store)]
    hooks = jsonc.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert all(hooks[name][-1]["hooks"][0]["timeout"] > event.deadline for name, event in USUAL_EVENTS.items())
    theirs, ours = (group["hooks"][0]["command"] for group in hooks["Stop"])
    assert theirs == "say done"
    session = Session(store, "first")
    session.write("user", "Where are the invoices kept?")
    subprocess.run(ours, shell=True, input=session.event("Stop"), check=True)
    assert cli.json("search", "invoices")["hits"]


def test_each_host_gets_its_own_shape(cli, home):
    for host in FILES:
        cli("install", host, "--no-backfill")
    assert "codex" in tomllib.loads((home / FILES["codex"][0]).read_text())["mcp_servers"]["lorepath"]["args"]
    cursor, gemini, opencode = (json.loads(contents(home, host)[0]) for host in ("cursor", "gemini", "opencode"))
    assert "${workspaceFolder}" in cursor["mcpServers"]["lorepath"]["args"]
    assert os.path.isabs(gemini["mcpServers"]["lorepath"]["command"])
    assert opencode["mcp"]["lorepath"]["type"] == "local"
    assert "mcp" in opencode["mcp"]["lorepath"]["command"]


def test_codex_is_installed_in_its_own_folder_with_a_word_on_trust(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    assert "/hooks" in cli("install", "codex", "--no-backfill").stdout.splitlines()[-1]
    assert (tmp_path / "elsewhere/hooks.json").exists()


def test_installing_again_changes_the_command_and_keeps_the_users_additions(cli, home):
    cli("install", "claude", "--no-backfill")
    server, hooks = (home / name for name in FILES["claude"])
    write(server, server.read_text().replace('"type"', '"env": {"TZ": "UTC"}, /* Mine. */ "type"'))
    cli("install", "claude", "--no-backfill", "--store", home / "it's other.db")
    assert '"env": {"TZ": "UTC"}, /* Mine. */' in server.read_text()
    assert hooks.read_text().count("other.db") == hooks.read_text().count(" hook ") == len(USUAL_EVENTS) + 2
    groups = json.loads(hooks.read_text())["hooks"]
    assert [groups[each][0].get("matcher") for each in ("PreToolUse", "PostToolUse", "PostToolUseFailure")] == [
        None,
        "Bash|PowerShell",
        None,
    ]
    cli("uninstall", "claude")
    assert contents(home, "claude") == [None, None]


def test_uninstall_keeps_what_was_added_after_lorepaths_table(cli, home):
    cli("install", "codex", "--no-backfill")
    config = home / ".codex/config.toml"
    later = "\n# About the editor.\n[editor]\nwrap = true\n"
    write(config, config.read_text() + '\n[mcp_servers.lorepath.env]\nTZ = "UTC"\n' + later)
    cli("uninstall", "codex")
    assert config.read_text() == later


def test_a_hook_that_the_user_wrapped_is_neither_changed_nor_doubled(cli, home):
    wrapped = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "nice lorepath hook && say done"}]}]}}
    settings = write(home / ".claude/settings.json", json.dumps(wrapped))
    cli("install", "claude", "--no-backfill")
    assert json.loads(settings.read_text())["hooks"]["Stop"] == wrapped["hooks"]["Stop"]
    cli("uninstall", "claude")
    assert json.loads(settings.read_text()) == wrapped


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/hooks.json", '{"hooks": '),
        (".codex/hooks.json", "[]"),
        (".codex/hooks.json", '{"hooks": {"Stop": 3}}'),
        (".codex/config.toml", "[a]\nb = 1\nb = 2\n"),
        (".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_a_malformed_file_stops_every_change(cli, home, name, text):
    write(home / name, text)
    before = contents(home, "codex")
    for command in ("install", "uninstall"):
        assert f"{home / name} is malformed" in cli(command, "codex", code=1).stderr
    assert contents(home, "codex") == before


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(cli, home):
    real = write(home / "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    cli("install", "claude", "--no-backfill")
    assert "lorepath" in real.read_text()
    assert (real.stat().st_mode & 0o777, os.listdir(real.parent)) == (0o640, ["claude.json"])


def test_a_file_that_changed_since_the_plan_stops_every_change(home):
    changes = install.plan("claude", [], install=True)
    write(home / ".claude/settings.json", "{}")
    with pytest.raises(InputError, match="changed by something else"):
        install.apply(changes)
    assert contents(home, "claude") == [None, b"{}"]


def test_a_dry_run_shows_the_change_without_a_neighbours_key(cli, home):
    settings = write(home / ".cursor/mcp.json", '{\n  "password": "k8Fq2xLw9Zp4Tn7v"\n}\n')
    shown = cli("install", "cursor", "--dry-run").stdout
    assert '+  "mcpServers"' in shown
    assert "k8Fq2xLw9Zp4Tn7v" not in shown
    assert "lorepath" not in settings.read_text()


def at_a_terminal(typed, *words):
    """Run a command on a terminal, and give its exit code and all that it showed."""
    ours, theirs = os.openpty()
    command, shown = [sys.executable, "-m", "lorepath", *words], b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        with suppress(OSError):  # This is how Linux says that the other end has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


def test_backfill_is_previewed_and_read_only_on_consent(cli, home, repo, store, tmp_path):
    Session(store, "first").write("user", "Where are the invoices kept?")
    Session(store, "second", cwd=tmp_path / "other").write("user", "Where is the payroll kept?")
    preview = cli.json("install", "claude")["preview"]
    assert (preview["files"], preview["other_files"]) == ({"claude-code": 1}, 1)
    assert not store.exists()
    assert at_a_terminal("n\n", "install", "codex", "--store", store)[0] == 1
    assert contents(home, "codex") == [None, None]
    code, shown = at_a_terminal("y\ny\n", "install", "codex", "--store", store)
    assert code == 0 and "1 from claude-code" in shown
    assert [each["title"] for each in cli.json("thread", "list")["threads"]] == ["Where are the invoices kept?"]


def test_cursors_hooks_are_a_flat_list_under_a_version_that_stays_while_others_need_it(cli, home):
    cli("install", "cursor", "--no-backfill")
    path = home / ".cursor/hooks.json"
    settings = json.loads(path.read_text())
    (ours,) = settings["hooks"]["postToolUse"]
    assert (settings["version"], ours["matcher"], "--host cursor" in ours["command"]) == (1, "Shell", True)
    settings["hooks"]["stop"].append({"command": "say done"})
    write(path, json.dumps(settings))
    cli("uninstall", "cursor")
    assert json.loads(path.read_text()) == {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}


def test_gemini_is_told_its_time_outs_in_milliseconds(cli, home):
    cli("install", "gemini", "--no-backfill")
    (group,) = json.loads(contents(home, "gemini")[0])["hooks"]["SessionStart"]
    assert group["hooks"][0]["timeout"] == 10_000


def test_a_plugin_of_the_same_name_that_is_not_lorepaths_is_left_alone(cli, home):
    plugin = write(home / FILES["opencode"][1], "export const Mine = async () => ({})\n")
    assert "not the plugin that Lorepath wrote" in cli("install", "opencode", "--no-backfill", code=1).stderr
    cli("uninstall", "opencode")
    assert plugin.read_text().startswith("export const Mine")


def test_installing_again_keeps_the_tools_that_the_user_has_limited_copilot_to(cli, home):
    cli("install", "copilot", "--no-backfill")
    server = home / FILES["copilot"][0]
    write(server, server.read_text().replace('"*"', '"recall"'))
    assert cli.json("install", "copilot", "--no-backfill")["changes"] == []

"""History and rules are found where a host's own variable or setting has moved them."""

import json
import re
from pathlib import Path

import pytest

from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named, hosts
from lorepath.readers.registry import reader_of
from tests.conftest import _FOREIGN
from tests.readers.transcripts.test_claude_code import call, chain, result, user
from tests.surroundings import write, write_lines

TASK = "tasks/1/api_conversation_history.json"
EDITOR = ".config/Code/User"


def found(host, home, variables=None, platform="linux"):
    return list(reader_of(host_named(host)).discover(Home(home, variables or {}, platform)))


@pytest.mark.parametrize(
    ("host", "settings", "text", "file"),
    [
        ("roo", f"{EDITOR}/settings.json", '{"roo-cline.customStoragePath": %s, // Moved.\n}', TASK),
        ("roo", f"{EDITOR}/profiles/work/settings.json", '{"roo-cline.customStoragePath": %s}', TASK),
        ("kilocode", ".vscode-server/data/Machine/settings.json", '{"kilo-code.customStoragePath": %s}', TASK),
        ("pi", ".pi/agent/settings.json", '{"sessionDir": %s}', "a.jsonl"),
        ("qwen", ".qwen/settings.json", '{"advanced": {"runtimeOutputDir": %s}}', "projects/p/chats/a.jsonl"),
    ],
)
def test_a_setting_moves_the_history_but_not_into_a_project(home, host, settings, text, file):
    moved = write(home / "moved" / file, "")
    write(Path("moved", file), "")
    for value, expected in [(str(home / "moved"), [moved]), ("~/moved", [moved]), ("moved", []), ([], []), ("/\0", [])]:
        write(home / settings, text % json.dumps(value))
        assert found(host, home) == expected
    write(home / settings, "{")
    assert found(host, home) == []


@pytest.mark.parametrize(
    ("host", "variables", "file"),
    [
        ("roo", {}, f".vscode-mock/global-storage/{TASK}"),
        ("vscode", {"VSCODE_PORTABLE": "~/stick"}, "stick/user-data/User/workspaceStorage/w/chatSessions/a.json"),
        ("vscode", {"VSCODE_APPDATA": "~/apps"}, "apps/Code/User/workspaceStorage/w/chatSessions/a.json"),
        ("cline", {"CLINE_SESSION_DATA_DIR": "~/talks"}, "talks/a/a.messages.json"),
        ("kilo", {"KILO_DB": "other.db"}, ".local/share/kilo/other.db"),
        ("cursor", {"CURSOR_CONFIG_DIR": "~/cli"}, "cli/chats/h/a/store.db"),
    ],
)
def test_a_variable_moves_the_history(home, host, variables, file):
    moved = write(home / file, "")
    assert found(host, home, variables) == [moved]


def test_crush_lists_its_projects_in_local_app_data_on_windows(home):
    database = write(home / "shop/.crush/crush.db", "")
    write(home / "AppData/Local/crush/projects.json", json.dumps({"projects": [{"data_dir": str(database.parent)}]}))
    assert found("crush", home, platform="win32") == [database]


def test_the_users_rule_files_move_with_their_host(memory, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "settings"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "other"))
    write(home / "settings/opencode/AGENTS.md", "- Never chip the tusks.\n")
    write(home / "other/.gemini/GEMINI.md", "- Always polish the tusks.\n")
    memory.ingest(history=True)
    assert len(memory.persona.directives()) == 2


def test_the_tests_and_the_isolated_script_clear_every_variable_that_moves_a_folder(home):
    asked = set()

    class Variables(dict):
        def get(self, name, default=None):
            asked.add(name)
            return default

    for host in hosts().values():
        host.history(watched := Home(home, Variables(), "linux"))
        watched.folder_of(*host.folder)
    script = (Path(__file__).parents[2] / "scripts/isolated").read_text()
    cleared = re.search("agents='(.*)'", script)[1] + "|XDG_.*"
    assert [name for name in asked if name and not (name.startswith(_FOREIGN) and re.fullmatch(cleared, name))] == []


@pytest.mark.parametrize("settings", [".claude/settings.json", "~/.claude/settings.json", None])
def test_a_plan_drafted_under_plans_directory_is_not_among_the_edited_files(memory, home, settings):
    if settings:
        write(Path(settings).expanduser(), json.dumps({"plansDirectory": "./docs/plans/"}))
    records = [user("Plan the cart")]
    for name in ("docs/plans/quiet-otter.md", "docs/cart.md"):
        records += [call(name, "Write", {"file_path": str(Path(name).absolute())}), result(name)]
    known = {"cwd": str(Path.cwd())} | ({} if settings else {"slug": "quiet-otter"})
    memory.ingest(write_lines(home / "s1.jsonl", [each | known for each in chain(*records)]))
    assert [each.text for each in memory.threads.show("s1").events if each.kind == "edit"] == ["Edited docs/cart.md"]

import json
import shutil
import subprocess
import sys
from pathlib import Path

import lorepath
from tests.surroundings import write, write_lines

WALRUS = r"""
from lorepath.hosts.dialect import PROMPT, Dialect
from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Walrus",
    folder=("WALRUS_HOME", ".walrus"),
    settings=lambda home, entries: {
        home.folder / ".walrus/mcp.json": entries.json_server("--host", "walrus"),
        home.folder / ".walrus/hooks.json": entries.json_hooks(),
    },
    hooks=Dialect({"BeforeAgent": PROMPT}, answer=lambda event, context: {"context": context}),
    reader="gemini",
    history=lambda home: [home.folder / ".walrus/tmp"],
    rules=RuleFiles(r"\.walrusrules", ignored=("/.walrusrules",), users=("mine.md",)),
)
"""


def test_one_new_module_makes_a_host_everywhere(tmp_path, home, repo, monkeypatch):
    copy = shutil.copytree(Path(lorepath.__file__).parent, tmp_path / "copy/lorepath")
    write(copy / "hosts/known/walrus.py", WALRUS)
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))

    def run(*words, stdin=""):
        command = [sys.executable, "-m", "lorepath", *words, "--json"]
        return json.loads(subprocess.run(command, input=stdin, capture_output=True, text=True).stdout)

    repo.commit(files={".gitignore": ".walrusrules\n"})
    repo.write(".walrusrules", "- Always polish the tusks.\n")
    write(home / ".walrus/mine.md", "- Never chip the tusks.\n")
    said = {"id": "m1", "type": "user", "content": "How long are the tusks?", "timestamp": "2026-05-30T10:00:00Z"}
    write_lines(home / ".walrus/tmp/shop/chats/session-1.jsonl", [{"sessionId": "s1", "projectHash": "0"}, said])
    write(home / ".walrus/tmp/shop/.project_root", str(repo.root))

    assert len(run("install", "walrus", "--backfill")["changes"]) == 2
    with lorepath.open() as memory:
        found = " ".join(each.text for each in memory.search("tusks"))
        memory.remember("The aquarium is drained on Mondays.")
    assert all(words in found for words in ("Always polish", "Never chip", "How long"))

    assert list(json.loads((home / ".walrus/hooks.json").read_text())["hooks"]) == ["BeforeAgent"]
    event = {"hook_event_name": "BeforeAgent", "session_id": "s2", "prompt": "When is the aquarium drained?"}
    assert "Mondays" in run("hook", "--host", "walrus", stdin=json.dumps(event))["context"]

    server = home / ".walrus/mcp.json"
    write(server, json.dumps({"mcpServers": {"lorepath": {"command": str(home / "moved/lorepath"), "args": ["mcp"]}}}))
    assert "lorepath install walrus" in run("doctor")["problems"][0]


def test_the_hook_entry_and_the_table_load_only_what_is_quick():
    script = "import sys, lorepath.interfaces.hooks.handler, lorepath.hosts.table as t; t.hosts(); print(*sys.modules)"
    source = str(Path(lorepath.__file__).parents[1])
    done = subprocess.run([sys.executable, "-S", "-c", script], env={"PYTHONPATH": source}, capture_output=True)
    loaded = set(done.stdout.decode().split())
    assert "lorepath.hosts.known.opencode" in loaded
    assert not loaded & {"pathlib", "dataclasses", "subprocess", "tomllib", "lorepath.readers", "lorepath.hosts.edits"}

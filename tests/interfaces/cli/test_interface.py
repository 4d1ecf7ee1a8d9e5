"""The names, shapes and exit codes that outside programs rely on."""

import json
import subprocess
import sys

import click
import pytest

from scripts.reference import commands
from tests.admin.stocked import stock

ITEM = {"id", "memory", "kind", "text", "status", "stale", "abandoned", "origin", "namespace", "confidence"}
ITEM |= {"labels", "quote", "occurred_at", "tier", "facet", "score", "source"}
DECISION = ITEM | {"title", "alternatives", "superseded_by", "assumptions", "evidence", "outcomes"}
THREAD = {"id", "parent_thread", "source", "prompts", "interruptions", "tool_calls", "branch_points"}
PROMISED = {
    "": "ingest search recall remember show forget status why pause resume stale impact decide gc export import "
    "doctor mcp hook install uninstall ui",
    "decision": "list record accept reject confirm outcome summary invalidated open close",
    "project": "list merge exclude",
    "graph": "neighbors query add link merge split snapshot check",
    "thread": "list show append facts branch merge compact",
    "persona": "search directives overview pack review distill import",
    "package": "list show activate deactivate refresh",
    "blueprint": "init validate normalize explain plan manifest measure",
}
ODD_QUERIES = ["", " ", "?", "-", "---", "-x", "- a bullet", "--force it", '"', "a AND (", "*", "%_", "\\", "\0"]
ODD_QUERIES += ["\udcff", "重试", "../../x.py", "a/b.c", "x" * 20_000, "a/" * 3000 + "b.py"]


def test_every_promised_command_exists():
    promised = {(*group.split(), name) for group, names in PROMISED.items() for name in names.split()}
    assert promised <= dict(commands()).keys()


def test_every_command_has_help_and_the_common_options(cli):
    for words, command in commands():
        options = [each for each in command.params if isinstance(each, click.Option)]
        assert command.help, words
        assert all(each.help for each in options), words
        assert "Usage:" in cli(*words, "--help").stdout
        if not isinstance(command, click.Group):
            assert {"--store", "--project", "--blueprint", "--json"} <= {each.opts[0] for each in options}, words


def test_json_has_the_promised_shapes(memory, repo, cli):
    stock(memory, repo)
    recorded = cli.json("decision", "record", "Short timeouts", "--evidence", "src/http.py:1", "--rejected", "A", "B")
    repo.write("src/http.py", "CHANGED = True\n")
    for words, key, fields in [
        ("search narwhal -k 3 --memory persona --as-of 2030-01-01", "hits", ITEM),
        ("recall narwhal --max-tokens 500 --max-items 3 --save --sync", "items", ITEM),
        ("why axolotl", "decisions", DECISION),
        ("decision list", "decisions", DECISION),
        ("stale", "items", ITEM | {"cause"}),
        ("impact src/http.py", "items", ITEM | {"cause"}),
        ("thread list", "threads", THREAD),
        ("persona search narwhal", "hits", ITEM),
        ("persona directives", "hits", ITEM),
        ("decide narwhal", "citations", ITEM),
        ("ingest README.missing AGENTS.md", "skipped", {"path", "line", "reason"}),
    ]:
        assert fields <= cli.json(*words.split())[key][0].keys(), words
    for words, fields in {
        "ingest": {"added", "updated", "removed", "skipped"},
        "recall narwhal": {"id", "text", "tokens", "items", "omitted", "recipe"},
        "remember Hello --user": {"id"},
        "decide narwhal": {"answer", "mode", "citations", "extrapolated"},
        "doctor": {"ok", "problems"},
    }.items():
        assert fields <= cli.json(*words.split()).keys(), words
    shown = cli.json("show", recorded["id"][:8])
    assert shown.keys() >= ITEM
    assert shown["source"].keys() >= {"path", "start_line", "end_line", "ref"}
    assert shown["alternatives"][0].items() >= {"text": "A", "reason": "B"}.items()


def test_options_override_the_environment(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_PROJECT", "first")
    cli("remember", "The walrus is here.", "--store", tmp_path / "other.db", "--project", "second")
    assert cli.json("search", "walrus", "--store", tmp_path / "other.db")["hits"] == []
    assert cli.json("search", "walrus", "--project", "second")["hits"] == []
    assert cli.json("search", "walrus", "--store", tmp_path / "other.db", "--project", "second")["hits"]


def test_a_failure_exits_1_and_a_usage_error_2(cli):
    failed = cli("show", "abcdef", "--json", code=1)
    assert json.loads(failed.stdout)["error"] in failed.stderr
    assert "missing.md" in cli("ingest", "missing.md", code=1).stderr
    assert "--max-token" in cli("recall", "x", "--max-token", "3", code=2).stderr
    assert "-k" in cli("search", "x", "-k", "0", code=2).stderr
    assert "Did you mean 'recall'" in cli("recal", code=2).stderr


def test_an_empty_result_says_what_to_try(cli, store):
    assert "ingest --history" in cli("recall", "walrus").stderr
    assert not store.exists()
    cli("remember", "-", stdin="The walrus is here.")
    assert "other words" in cli("search", "zeppelin").stderr
    assert "--max-tokens" in cli("recall", "walrus", "--max-tokens", "5").stderr


@pytest.mark.parametrize("command", ["search", "recall", "persona search"])
def test_any_string_is_a_query(memory, repo, cli, command):
    stock(memory, repo)
    for query in ODD_QUERIES:
        assert "error" not in cli.json(*command.split(), query), query[:20]


def test_text_with_a_dash_may_follow_options(cli):
    fact = cli.json("remember", "--label", "notes", "--user", "- use -O2")["id"]
    assert cli.json("search", "-k", "1", "-O2")["hits"][0]["id"] == fact


def modules_loaded_by(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "lorepath", *arguments], capture_output=True)
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}


def test_help_and_recall_import_nothing_heavy(memory, store):
    heavy = {"rich", "mcp", "pydantic", "openai", "onnxruntime", "markdown_it", "ruamel", "toktok"}
    memory.remember("The walrus is here.")
    assert not modules_loaded_by("--help") & (heavy | {"numpy", "msgspec", "sqlite3", "psycopg"})
    assert not modules_loaded_by("recall", "walrus", "--store", str(store)) & heavy

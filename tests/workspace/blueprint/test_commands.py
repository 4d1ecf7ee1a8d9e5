import logging
import subprocess
import sys

import pytest

import lorepath
from lorepath.api import blueprint_latency
from lorepath.workspace.blueprint.output import PRESETS
from lorepath.workspace.workspace import Workspace
from tests.memories.persona.people import observe
from tests.surroundings import chat, write
from tests.workspace.blueprint.deployment import own_blueprint, repository_blueprint, texts


@pytest.mark.parametrize("preset", PRESETS)
def test_init_writes_a_preset_that_is_valid_and_consistent(cli, preset):
    cli("blueprint", "init", "--preset", preset)
    assert "--force" in cli("blueprint", "init", code=1).stderr
    assert cli.json("blueprint", "plan")["contradictions"] == []
    write("lorepath.yaml", cli("blueprint", "normalize").stdout)
    assert cli.json("blueprint", "validate")["ok"]


def test_init_sizes_limits_from_the_store(memory):
    memory.remember("Keys rotate.")
    observe(memory, *(f"Note {number} [t2]" for number in range(2_700)))
    memory.blueprints.init(from_store=True)
    assert [memory.blueprints.load().profile(name).max_nodes for name in ("knowledge", "persona")] == [10_000, 11_000]


def test_validate_names_the_line_and_other_commands_refuse_the_file(cli):
    write("lorepath.yaml", "profiles:\n  reasonng: {}\n")
    expected = "lorepath.yaml:2: profiles.reasonng: It is not a known key. Did you mean 'reasoning'?"
    assert expected in cli("blueprint", "validate", code=1).stdout
    assert expected in cli("search", "keys", code=1).stderr


def test_explain_says_what_is_enforced_and_what_is_measured(cli):
    repository_blueprint({"profiles.reasoning": {"max_nodes": "5k", "p95_read_ms": 9}})
    fields = cli.json("blueprint", "explain")["fields"]
    assert [(each["value"], each["effect"]) for each in fields] == [(5000, "enforced"), (9, "measured")]


def test_plan_estimates_shows_removals_and_contradictions_and_changes_nothing(cli):
    cli("ingest", chat("old.jsonl", "Keys rotate.", "Yes.", day="2020-01-01"))
    write("new.yaml", "profiles: {conversation: {retention: 1d, max_nodes: 99, p50_read_ms: 9, p95_read_ms: 2}}")
    plan = cli.json("blueprint", "plan", "new.yaml")
    assert plan["would_remove"]["expired"]["conversation"] >= 2
    assert plan["estimated_bytes"]["conversation"] > 0
    assert "p50_read_ms is more than p95_read_ms" in plan["contradictions"][0]
    assert "Contradiction in conversation" in cli("blueprint", "plan", "new.yaml").stdout
    assert cli.json("search", "keys")["hits"]


def test_the_manifest_describes_either_runtime_and_starts_nothing(cli, store):
    write("shared.yaml", "profiles: {conversation: {store: postgres, retention: 14d}}")
    external = cli.json("blueprint", "manifest", "shared.yaml")
    assert (external["manifest_version"], external["runtime"]) == (1, "external")
    assert [each["name"] for each in external["jobs"]] == ["doctor", "gc"]
    assert external["limits"]["conversation"]["retention"] == "14d"
    assert cli.json("blueprint", "manifest")["services"][0] == {"name": "store", "kind": "sqlite"}
    assert not store.exists()


def test_measure_fills_each_memory_to_its_maximum(cli, store, monkeypatch):
    monkeypatch.setattr(blueprint_latency, "SAMPLES", 3)
    profile = {"max_nodes": 60, "p95_read_ms": "600s", "p50_write_ms": "600s"}
    names = ("reasoning", "conversation", "knowledge", "persona", "package")
    repository_blueprint({f"profiles.{name}": profile for name in names})
    report = cli.json("blueprint", "measure", "--synthetic")
    sizes = {each["memory"]: each["nodes"] for each in report["measurements"]}
    assert report["ok"]
    assert sizes == {**dict.fromkeys(names, 60), "package": 0}
    assert not store.exists()


def test_measure_uses_a_copy_and_exits_1_on_a_miss(cli, monkeypatch):
    monkeypatch.setattr(blueprint_latency, "SAMPLES", 3)
    cli("remember", "Keys rotate.")
    before = cli.json("status")["events"]
    repository_blueprint({"profiles.knowledge.p95_write_ms": 0.001})
    assert "Missed: knowledge.p95_write_ms" in cli("blueprint", "measure", code=1).stderr
    assert cli.json("status")["events"] == before


def test_events_are_structured_timed_and_hold_no_text(memory, clock, caplog):
    caplog.set_level(logging.INFO, "lorepath")
    own_blueprint(
        {
            "profiles.knowledge": {"max_nodes": 1, "on_limit": "warn"},
            "profiles.conversation.retention": "1d",
            "policy.rules": [{"effect": "deny", "label": "secret"}],
        }
    )
    memory.remember("Zebras graze.")
    memory.remember("Zebras hide.", labels="secret")
    memory.threads.append("t", "Zebras run.")
    memory.recall("zebras")
    clock.advance(3)
    memory.gc()
    events = {each.lorepath["event"]: each.lorepath for each in caplog.records if each.name == "lorepath.events"}
    assert set(events) == {"read", "write", "limit", "policy", "retention"}
    assert {"ms", "memories", "channel"} <= events["read"].keys() & events["write"].keys()
    assert "zebras" not in str([vars(each) for each in caplog.records]).lower()


def test_without_a_blueprint_recall_loads_nothing_for_one(cli, store):
    cli("remember", "Keys rotate.")
    script = (
        "import sys, lorepath; lorepath.open(sys.argv[1]).recall('keys');"
        "print(sorted({'ruamel.yaml', 'logging', 'subprocess', 'pathspec'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, store], text=True).strip() == "[]"


def test_one_path_on_two_machines_is_two_checkouts(store, repo, monkeypatch):
    def on(machine, text=None):
        monkeypatch.setattr(Workspace, "machine", machine)
        with lorepath.open(store) as memory:
            if text:
                repo.commit(files={"README.md": f"# Shop\n\n{text}\n"})
                memory.ingest()
            return texts(each for each in memory.search("keys") if each.kind == "section")

    assert on("laptop", "Keys rotate daily.") == ["Keys rotate daily."]
    assert on("server", "Keys rotate weekly.") == ["Keys rotate weekly."]
    assert on("laptop") == ["Keys rotate daily."]
    assert on("") == ["Keys rotate weekly."]
    assert on("", "Keys rotate hourly.") == ["Keys rotate hourly."]

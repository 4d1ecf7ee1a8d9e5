"""No field is parsed and ignored: each has a case here, in which changing it alone changes what happens."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import lorepath
from lorepath.api import blueprint_latency
from lorepath.core.errors import LorepathError
from lorepath.workspace.blueprint.key_tree import GENERIC, MappingList, leaves
from tests.surroundings import Clock, write
from tests.workspace.blueprint.deployment import own_blueprint, policy_service, texts

KNOWLEDGE, CONVERSATION, REASONING, PACKAGE = (
    f"profiles.{name}." for name in ("knowledge", "conversation", "reasoning", "package")
)
SERVICE = "<the address of the scripted service>"
DENY_SECRET = {"effect": "deny", "label": "secret"}
LONG = " ".join(f"Point {number} is that queue {number} drains slowly." for number in range(30))


class World:
    def __init__(self, memory, clock, fields, caplog, service):
        self.memory, self.clock, self.fields, self.caplog, self.service = memory, clock, fields, caplog, service

    def notes(self, count=3):
        return [self.memory.remember(f"Queue {name} drains.") for name in ("alpha", "beta", "gamma")[:count]]

    def found(self):
        return len(self.memory.search("queue"))

    def package(self):
        return self.memory.recall("queue", save=True).id


def note_count(world):
    world.notes()
    return world.found()


def secret_count(world):
    world.memory.remember("Queue keys rotate.", labels="secret")
    return world.found()


def document_count(world):
    write("private/plan.md", "# Plan\n\nThe queue moves.\n")
    world.memory.ingest()
    return min(world.found(), 1)


def edges(world):
    for name in ("api", "db", "cache"):
        world.memory.graph.add("module", name)
    world.memory.graph.link("api", "uses", "db")
    world.memory.graph.link("api", "uses", "cache")
    return "linked"


def revisions(world):
    for text in ("one", "two", "three"):
        world.memory.graph.add("module", "api", text=text)
    return "revised"


def packages(world):
    world.notes()
    return len({world.memory.recall(name, save=True).id for name in ("alpha", "beta")})


def targets_met(world):
    world.memory.graph.add("module", "api")
    return world.memory.blueprints.measure().ok


def recalled(world):
    world.notes()
    return len(world.memory.recall("queue").items)


def window(world):
    for text in ("one", "two", "three"):
        world.memory.threads.append("t", text)
    return len(world.memory.threads.window("t"))


def model_missed(world):
    write("README.md", "# Shop\n\nThe queue drains.\n")
    world.memory.ingest()
    return "Ranking by words alone" in world.caplog.text


def stale(world):
    world.notes(1)
    world.clock.advance(3)
    return world.memory.search("queue")[0].stale


def told_of_the_edit(world):
    write("README.md", "# Shop\n\nThe queue drains.\n")
    world.memory.ingest()
    package = world.package()
    write("README.md", "# Shop\n\nThe queue drains twice.\n")
    return "twice" in world.memory.packages.activate(package, task="t").package.text


def old_turns(world):
    world.memory.threads.append("t", "The queue drains.")
    world.clock.advance(20)
    return len(world.memory.search("drains", memory="conversation"))


def scrubbed(world):
    world.memory.threads.append("t", LONG * 40)
    world.clock.advance(20)
    database = Path(world.memory.status().store)
    before = world.memory.status().bytes
    world.memory.gc()
    return database.exists() and world.memory.status().bytes < before


def uncited_turn_kept(world):
    world.memory.threads.append("t", "The queue drains.")
    cited = world.memory.threads.append("t", "Batches are faster.", role="assistant")
    world.memory.decisions.record("Send in batches", evidence=cited)
    world.clock.advance(20)
    return bool(world.memory.search("drains", memory="conversation"))


def summaries(world):
    world.memory.decisions.record("Send in batches", because="It is faster.")
    world.clock.advance(20)
    return world.memory.gc().summaries


def summary_is_short(world):
    return len(world.memory.decisions.summary(world.memory.decisions.record("Batch", because=LONG)).text) < 300


def episode_is_short(world):
    for number in range(8):
        world.memory.threads.append("t", f"Please drain queue {number}. {LONG}")
    return len(world.memory.threads.compact("t").text) < 500


def merged_value(world):
    threads = world.memory.threads
    threads.assert_fact("a", "port", "80")
    threads.assert_fact("b", "port", "443")
    threads.merge("a", "b")
    return threads.facts("a")[0].value


def ports(world):
    world.memory.graph.fact("api", "port", "80")
    world.memory.graph.fact("api", "port", "443")
    return sum(each.status == "disputed" for each in world.memory.search("port"))


def still_active(world):
    world.notes(1)
    world.memory.packages.activate(world.package(), task="t")
    world.clock.advance(3)
    return world.memory.packages.activations(task="t")[0].active


def events(world):
    note_count(world)
    return {each.lorepath["event"] for each in world.caplog.records if hasattr(each, "lorepath")}


def with_a_failing_service(world):
    world.service.status = 500
    return note_count(world)


def with_a_slow_service(world):
    world.memory.remember("The queue drains.")
    world.service.delay = 0.1
    return world.found()


def exported(world):
    world.notes(1)
    world.memory.export("out.jsonl")
    return "alpha" in Path("out.jsonl").read_text()


def imported(world):
    exported(world)
    with lorepath.open(Path.cwd().parent / f"{Path.cwd().name}-other.db") as other:
        other.import_log("out.jsonl")
        return texts(other.search("queue"))


def told_what_is_now_denied(world):
    secret_count(world)
    package = world.package()
    own_blueprint({**world.fields, "policy.rules": [DENY_SECRET]})
    return "keys" in world.memory.packages.activate(package, task="t").package.text


class Case(NamedTuple):
    field: str
    values: tuple[Any, Any]
    probe: Any
    outcomes: tuple[Any, Any]
    """An error is named by its class."""
    others: dict[str, Any] | None = None


def rule_case(key, values, **rule):
    rules = tuple([{**DENY_SECRET, **rule, key: value}] for value in values)
    return Case("policy.rules", rules, secret_count, (1, 0))


def label_case(key, values):
    labels = tuple([{"paths": "private/", "label": "secret", key: value}] for value in values)
    return Case("policy.labels", labels, document_count, (1, 0), {"policy.rules": [DENY_SECRET]})


TWO_WEEKS = {CONVERSATION + "retention": "14d"}
ASKING = {"policy.pdp_endpoint": SERVICE}
CASES = [
    Case("id", ("a", "b"), lambda world: world.memory.status().blueprint, ("a", "b")),
    Case("intent", ("a", "b"), lambda world: world.memory.blueprints.manifest()["intent"], ("a", "b")),
    Case(KNOWLEDGE + "store", ("local-property-graph", "postgres"), note_count, (3, "BlueprintError")),
    Case(KNOWLEDGE + "adapter", ("sqlite", "postgres"), note_count, (3, "BlueprintError")),
    Case(KNOWLEDGE + "max_nodes", (3, 2), note_count, (3, "LimitError")),
    Case(KNOWLEDGE + "max_edges", (9, 4), edges, ("linked", "LimitError")),
    Case(KNOWLEDGE + "max_events", (9, 3), revisions, ("revised", "LimitError")),
    Case(KNOWLEDGE + "max_bytes", ("1MB", 100), note_count, (3, "LimitError")),
    Case(PACKAGE + "max_packages", (2, 1), packages, (2, "LimitError")),
    Case(KNOWLEDGE + "on_limit", ("warn", "evict_oldest"), note_count, (3, 2), {KNOWLEDGE + "max_nodes": 2}),
    *(
        Case(f"{KNOWLEDGE}{target}_ms", ("600s", 0.001), targets_met, (True, False))
        for target in ("p50_read", "p95_read", "p50_write", "p95_write", "p95_neighborhood")
    ),
    Case(KNOWLEDGE + "activation_max_tokens", (1000, 1), recalled, (3, 0)),
    Case(PACKAGE + "activation_max_tokens", (1000, 1), still_active, (True, "PolicyError")),
    Case(CONVERSATION + "hot_window_turns", (3, 1), window, (3, 1)),
    Case(KNOWLEDGE + "embedding_adapter", ("none", "minilm"), model_missed, (False, True)),
    Case(
        KNOWLEDGE + "fallback.on_embedding_error",
        ("words", "fail"),
        model_missed,
        (True, "ModelError"),
        {KNOWLEDGE + "embedding_adapter": "minilm"},
    ),
    Case(KNOWLEDGE + "stale_after", ("7d", "1d"), stale, (False, True)),
    Case(KNOWLEDGE + "refresh", ("manual", "on_snapshot_change"), told_of_the_edit, (False, True)),
    Case(CONVERSATION + "retention", ("project", "14d"), old_turns, (1, 0)),
    Case(CONVERSATION + "deletion", ("scrub", "lazy"), scrubbed, (True, False), TWO_WEEKS),
    Case(
        CONVERSATION + "branch_policy",
        ("preserve_decision_branches", "expire_all"),
        uncited_turn_kept,
        (True, False),
        TWO_WEEKS,
    ),
    Case(
        REASONING + "compaction.mode", ("decision-summary", "none"), summaries, (1, 0), {REASONING + "retention": "1d"}
    ),
    Case(REASONING + "compaction.max_tokens_per_decision", (300, 40), summary_is_short, (False, True)),
    Case(CONVERSATION + "compaction.max_tokens_per_episode", (600, 100), episode_is_short, (False, True)),
    Case(CONVERSATION + "merge_policy", ("report", "theirs"), merged_value, ("80", "443")),
    Case(KNOWLEDGE + "conflict_policy", ("newer_wins", "keep_both"), ports, (0, 2)),
    Case(PACKAGE + "reauthorize_after", ("7d", "1d"), still_active, (True, False)),
    Case(KNOWLEDGE + "observability", (["read", "write"], []), events, ({"read", "write"}, set())),
    Case(KNOWLEDGE + "fallback.on_policy_error", ("deny", "local_rules"), with_a_failing_service, (0, 3), ASKING),
    Case(KNOWLEDGE + "export", ("allow", "deny"), exported, (True, False)),
    Case(KNOWLEDGE + "import", ("allow", "deny"), imported, (["Queue alpha drains."], "PolicyError")),
    Case("policy.default_action", ("read", "deny"), note_count, (3, 0)),
    label_case("paths", ("public/", "private/")),
    label_case("label", ("open", "secret")),
    rule_case("effect", ("allow", "deny")),
    rule_case("subject", ("mcp", "api")),
    rule_case("action", ("export", "read")),
    rule_case("label", ("other", "secret")),
    Case("policy.activation_requires_recheck", (True, False), told_what_is_now_denied, (False, True)),
    Case("policy.external_pdp", ("optional", "required"), note_count, (3, 0)),
    Case("policy.external_pdp", ("none", "optional"), secret_count, (1, 0), ASKING),
    Case("policy.pdp_endpoint", ("none", SERVICE), secret_count, (1, 0)),
    Case("policy.pdp_timeout", ("30s", "10ms"), with_a_slow_service, (1, 0), ASKING),
    Case("outputs.context_packages.max_tokens", (1000, 10), recalled, (3, 0)),
    Case("outputs.context_packages.max_items", (3, 1), recalled, (3, 1)),
]


@pytest.fixture
def outcome(tmp_path_factory, monkeypatch, caplog):
    monkeypatch.setenv("LOREPATH_MODEL_FOLDER", str(tmp_path_factory.mktemp("no-model")))
    monkeypatch.setattr(blueprint_latency, "SAMPLES", 3)
    caplog.set_level(logging.INFO, "lorepath")

    def run(fields, probe):
        folder, clock = tmp_path_factory.mktemp("project"), Clock()
        monkeypatch.chdir(folder)
        caplog.clear()
        with policy_service() as service, lorepath.open(f"{folder}.db", clock=clock) as memory:
            fields = {name: service.url if value == SERVICE else value for name, value in fields.items()}
            own_blueprint(fields)
            memory.blueprints.load()
            try:
                return probe(World(memory, clock, fields, caplog, service))
            except LorepathError as error:
                return type(error).__name__

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.field)
def test_changing_the_field_changes_what_happens(case, outcome):
    seen = tuple(outcome({**(case.others or {}), case.field: value}, case.probe) for value in case.values)
    assert seen == case.outcomes
    assert seen[0] != seen[1]


def covered_by(case):
    first, second = case.values
    if case.field.startswith("profiles."):
        return "profiles.*." + case.field.split(".", 2)[2]
    if isinstance(first, list):
        (key,) = (key for key in first[0] if first[0][key] != second[0][key])
        return f"{case.field}.{key}"
    return case.field


def test_every_field_has_a_case():
    fields = set()
    for name, part in leaves(GENERIC):
        fields |= {f"{name}.{key}" for key in part.fields} if isinstance(part, MappingList) else {name}
    assert set(map(covered_by, CASES)) == fields

"""A denied text appears in no read path, and neither does anything made from it."""

from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.llm import evidence
from tests.surroundings import chat, write
from tests.workspace.blueprint.deployment import own_blueprint, texts

WORD = "zanzibar"
DENY = {"policy.rules": [{"effect": "deny", "label": "secret"}]}
LABELS = {"policy.labels": [{"paths": ["private/"], "label": "secret"}]}
RECORD = f"""# Queue in {WORD}

## Status

Accepted

## Context

The queue of {WORD} is slow.

## Considered Options

* Keep the {WORD} queue
* Drop {WORD}

## Decision Outcome

Chosen option: "Keep the {WORD} queue", because {WORD} is near.
"""


def plant(memory, repo):
    """The word is only ever in text that is labelled: by path, by front matter or through the API."""
    files = {
        "src/queue.py": "LIMIT = 1\n",
        "README.md": "# Shop\n\nThe queue is public.\n",
        "private/plan.md": f"# Queue {WORD}\n\nThe queue in `src/queue.py` moves to {WORD}.\n",
        "private/adr/0001-queue.md": RECORD,
        "private/AGENTS.md": f"# Rules\n\n- Always route the queue through {WORD}.\n",
        "private/limits.py": f"QUEUE = '{WORD}'\n",
        "notes.md": f"---\nlabels: [secret]\n---\n# {WORD} notes\n\nThe queue is in {WORD}.\n",
    }
    repo.commit(files=files)
    said = (f"Move the queue to {WORD}.", "Moved.", f"No, never use the {WORD} queue. Let's go with {WORD} streams.")
    memory.ingest([".", chat("private/chat.jsonl", *said, thread="filed")])
    threads, decisions, graph = memory.threads, memory.decisions, memory.graph
    memory.remember(f"The queue is {WORD}.", labels="secret")
    threads.append("live", f"Where is the {WORD} queue?", labels="secret")
    threads.append("live", "The queue is over there.", role="assistant")
    threads.append("live", f"No, don't use the {WORD} queue. Let's go with {WORD} topics.", labels="secret")
    threads.assert_fact("live", "queue", WORD, labels="secret")
    memory.remember(f"The queue relays to {WORD}.", words="queue", labels="secret")
    memory.notes.add(f"The queue's limit is named for {WORD}.", files="private/limits.py", always=True)
    memory.notes.add(f"The queue's plan, in private/plan.md, is {WORD}.", words="queue")
    memory.notes.add(f"The queue has left {WORD}.", quote="Move the queue to", thread="filed", always=True)
    memory.notes.add(f"They asked for the {WORD} queue.", quote="Where is the", thread="live", files="src/queue.py")
    hidden = decisions.record(
        f"Host the queue in {WORD}",
        question=f"Where is {WORD}?",
        because=f"{WORD} is cheap",
        rejected=[(f"{WORD} west", f"{WORD} is wet")],
        assume=f"{WORD} stays",
        obligations=f"Pay {WORD}",
        evidence="src/queue.py:1-1",
        affects="src/queue.py",
        labels="secret",
    )
    public = decisions.record(
        "Bound the queue", depends_on=hidden, evidence=["private/limits.py:1-1", "src/queue.py"], affects="src/queue.py"
    )
    decisions.outcome(hidden, f"The {WORD} queue flooded.", invalidates=True)
    graph.add("module", "queue")
    graph.add("module", f"{WORD} relay", labels="secret")
    graph.link("queue", "uses", f"{WORD} relay")
    graph.fact("queue", "region", WORD, labels="secret")
    repo.commit(files={"src/queue.py": "LIMIT = 2\n"})
    decisions.summary(hidden)
    decisions.summary(public)
    threads.compact("live")
    threads.compact("filed")
    recipes = ({"query": "queue"}, {"thread": "live"}, {"decision": public}, {"around": "queue"}, {})
    packages = [memory.recall(**recipe, save=True).id for recipe in recipes]
    for each in packages:
        memory.packages.activate(each, task="before")
    everything = [each.id for each in memory.search(WORD, k=500) if WORD in each.text.lower()]
    return SimpleNamespace(public=public, hidden=hidden, packages=packages, everything=everything)


def exported(memory):
    memory.export("../out.jsonl")
    return Path("../out.jsonl").read_text()


def sent_to_a_model(memory):
    workspace = workspace_of(memory)
    with workspace.read(action="send") as graph:
        return evidence.listing(evidence.gather(workspace, graph, "queue", generous=True))


def reads(memory, ids):
    decisions, threads, graph, persona = memory.decisions, memory.threads, memory.graph, memory.persona
    return {
        "search": lambda: memory.search("queue", k=500, explain=True),
        "search the past": lambda: memory.search("queue", k=500, as_of="2030-01-01", all_projects=True),
        "recall": lambda: memory.recall("queue", explain=True),
        "recall what stands": memory.recall,
        "recall a thread": lambda: memory.recall(thread="live"),
        "recall a decision": lambda: memory.recall(decision=ids.public),
        "recall around": lambda: memory.recall(around="queue"),
        **{f"show {each}": lambda each=each: memory.show(each) for each in ids.everything},
        "notes": lambda: memory.notes.list(everything=True),
        "notes for a file": lambda: memory.notes("src/queue.py"),
        "why": lambda: decisions.why("queue"),
        "why a path": lambda: decisions.why("src/queue.py"),
        "decisions": decisions.list,
        "stale": decisions.stale,
        "invalidated": decisions.invalidated,
        "impact": lambda: decisions.impact("src/queue.py"),
        "summary": lambda: decisions.summary(ids.hidden),
        "neighbours": lambda: graph.neighbors("queue", depth=3),
        "query": graph.query,
        "snapshot": graph.snapshot,
        "threads": threads.list,
        "thread": lambda: threads.show("live"),
        "filed thread": lambda: threads.show("filed"),
        "window": lambda: threads.window("live"),
        "facts": lambda: threads.facts("live"),
        "episode": lambda: threads.compact("live"),
        "persona": lambda: persona.search("queue"),
        "directives": persona.directives,
        "observations": persona.observations,
        "decide": lambda: memory.decide("queue", use_model=False),
        "model": lambda: sent_to_a_model(memory),
        "saved": lambda: [memory.packages.show(each) for each in ids.packages],
        "told": lambda: memory.packages.activations(task="before"),
        "activation": lambda: [memory.packages.activate(each, task="after") for each in ids.packages],
        "export": lambda: exported(memory),
    }


def quieter_reads(memory, ids):
    """Those that need not show the word even when nothing is denied."""
    return {
        "status": memory.status,
        "overview": memory.persona.overview,
        "pack": memory.persona.pack,
        "review": memory.persona.review,
        "packages": memory.packages.list,
        "changes": lambda: [memory.packages.changes(each) for each in ids.packages],
        "refresh": lambda: memory.packages.refresh(ids.packages[0], sync=False),
        "withheld": lambda: memory.withheld("queue", k=100),
        "public summary": lambda: memory.decisions.summary(ids.public),
        "brief": lambda: memory.sessions.start("session"),
    }


def showing_the_word(paths):
    """By path, the text around the word."""
    found = {}
    for name, read in paths.items():
        try:
            output = msgspec.json.encode(read()).decode().lower()
        except lorepath.LorepathError as error:
            output = str(error).lower()
        if (at := output.find(WORD)) >= 0:
            found[name] = output[max(0, at - 150) : at + 50]
    return found


@pytest.mark.parametrize("labelled_first", [True, False], ids=["labelled before", "labelled afterwards"])
def test_a_denied_text_is_in_no_read_path(memory, repo, labelled_first):
    own_blueprint(LABELS if labelled_first else {})
    ids = plant(memory, repo)
    paths = reads(memory, ids)
    assert paths.keys() - showing_the_word(paths).keys() == set()
    own_blueprint(LABELS | DENY)
    assert showing_the_word(paths | quieter_reads(memory, ids)) == {}
    assert "The queue is public." in texts(memory.search("queue", k=500))


def test_a_denied_turn_lends_no_score_to_its_neighbours(memory):
    memory.threads.append("t", "Good morning.")
    memory.threads.append("t", f"Where is {WORD}?", labels="secret")
    memory.threads.append("t", "Over there.", role="assistant")
    assert "Over there." in texts(memory.search(WORD))
    own_blueprint(DENY)
    assert memory.search(WORD) == []


def test_policy_applies_before_the_top_are_taken(memory):
    for number in range(5):
        memory.remember(f"Queue queue {number}.", labels="secret")
    memory.remember("Among many other things there is a queue.")
    own_blueprint(DENY)
    assert texts(memory.search("queue", k=1)) == ["Among many other things there is a queue."]


def test_a_note_on_a_denied_file_takes_no_place_and_hides_no_other_note(memory):
    memory.notes.add("Among many other things there is a queue.", files="src/*.py")
    for number in range(8):
        hidden = memory.notes.add(f"Queue queue {number}.", files=f"private/{number}/*.py")
    own_blueprint(LABELS | DENY)
    assert texts(memory.search("queue", k=1)) == ["Among many other things there is a queue."]
    assert hidden in [each.id for each in memory.withheld("queue")]


def test_a_labelled_edge_is_hidden_and_its_ends_are_not(memory):
    for name in ("api", "db"):
        memory.graph.add("module", name)
    memory.graph.link("api", "uses", "db", labels="secret")
    own_blueprint(DENY)
    assert memory.graph.neighbors("api").edges == ()
    assert memory.search("db")


@pytest.mark.parametrize("command", ["search", "recall"])
def test_explain_gives_the_reason_without_the_text(cli, command):
    hidden = cli.json("remember", f"The queue is {WORD}.", "--label", "secret")["id"]
    cli("remember", "The queue is long.")
    own_blueprint(DENY)
    for form in ((), ("--json",)):
        output = cli(command, "queue", "--explain", *form).output
        assert hidden in output
        assert "rule 1 of your blueprint denies the label 'secret'" in output
        assert WORD not in output


@pytest.mark.parametrize(
    ("subject", "denied"),
    [("MCP", {"mcp"}), ("dev", {"mcp", "cli"}), ("dev/cli", {"cli"}), ("dev/*", {"mcp", "cli"}), ("guest/cli", set())],
)
def test_a_subject_is_a_channel_an_owner_or_both(store, monkeypatch, subject, denied):
    monkeypatch.setenv("LOREPATH_OWNER", "dev")
    own_blueprint({"policy.rules": [{"effect": "deny", "subject": subject}]})
    for channel in ("cli", "mcp"):
        with lorepath.Memory(store, channel=channel) as memory:
            memory.remember("The queue is long.")
            assert bool(memory.search("queue")) == (channel not in denied)


@pytest.mark.parametrize("rule", [{"subject": "model"}, {"action": "send"}, {"subject": "api"}])
def test_a_model_gets_only_what_both_it_and_the_caller_may_see(memory, rule):
    memory.decisions.record(f"Host the queue in {WORD}", labels="secret")
    assert WORD in sent_to_a_model(memory)
    own_blueprint({"policy.rules": [{"effect": "deny", "label": "secret", **rule}]})
    assert WORD not in sent_to_a_model(memory)


def test_under_default_deny_an_allow_opens_one_label_and_a_deny_still_wins(memory):
    for labels in (["open"], ["open", "secret"], []):
        memory.remember(f"Queue {len(labels)}.", labels=labels)
    rules = [{"effect": "allow", "label": "open"}, *DENY["policy.rules"]]
    own_blueprint({"policy.default_action": "deny", "policy.rules": rules})
    assert texts(memory.search("queue")) == ["Queue 1."]


def test_a_path_written_from_the_root_is_labelled(memory):
    write("private/plan.md", "# Plan\n\nThe queue moves.\n")
    own_blueprint({"policy.labels": [{"paths": "./private/", "label": "secret"}]})
    memory.ingest()
    assert {each.labels for each in memory.search("queue")} == {("secret",)}

"""Writing a note: what is refused, what it rests on, and how a later one replaces it."""

from pathlib import Path

import pytest

import lorepath
from tests.memories.notes.agents import bad, ok, tool
from tests.surroundings import chat, stored_bytes, write, write_lines

SCHEMA = "Regenerate the billing schema before you commit any change to the invoice models."
AGAIN = "Always regenerate the billing schema before committing a change to the invoice models."
KEY = "ghp_" + "a1B2c3D4e5F6" * 3
SAID = """## Why

- The **retry budget** is `3`, and it’s “unsafe”
  to raise it: the gateway cannot queue — ever.
- Run go test ./... with DB_PASSWORD=hunter2hunter2 first.

<lorepath-context>
> Deploys are frozen on Fridays.
</lorepath-context>
"""


@pytest.fixture
def as_agent(store, clock):
    with lorepath.open(store, channel="mcp", clock=clock) as opened:
        yield opened


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"text": " \n"}, "nothing to note"),
        ({"text": "word " * 300}, "at most 1,000 characters"),
        ({"files": "src/[a.py"}, "not a usable glob"),
        ({"files": "*.{js,ts"}, "not a usable glob"),
        ({"files": "a\0b"}, "not a usable glob"),
        ({"files": "../elsewhere/a.py"}, "outside the project"),
        ({"files": "."}, "whole project"),
        ({"words": ""}, "cannot be a cue"),
        ({"errors": "!!"}, "no word"),
        ({"thread": "t1"}, "needs a quotation"),
        ({"thread": "t9", "quote": "Hello"}, "no thread 't9'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(memory, given, cause):
    with pytest.raises(lorepath.LorepathError, match=cause):
        memory.notes.add(**{"text": SCHEMA} | given)
    assert memory.notes(everything=True) == []


def test_files_are_stored_from_the_root(store, repo):
    repo.commit(files={"src/api/cart.py": "", "docs/a.md": ""})
    given = [
        "api/cart.py",
        "./new.py",
        "*.sql",
        "api",
        "../docs/*.md",
        "docs/a.md",
        "/docs/b.md",
        f"{repo.root}/x/[id].ts",
    ]
    with lorepath.open(store, cwd="src") as memory:
        memory.notes.add(SCHEMA, files=given)
        (note,) = memory.notes
    stored = "src/api/cart.py src/new.py src/*.sql src/api/ docs/*.md docs/a.md docs/b.md x/[id].ts"
    assert note.cues.files == tuple(stored.split())


def test_a_quotation_is_found_however_loosely_it_is_typed_and_no_other(memory, store):
    memory.ingest(chat("chat.jsonl", "Why three?", SAID))
    for quote in (
        'The retry budget is 3, and it\'s "unsafe" to raise it',
        "Why the retry budget … the gateway cannot queue - ever.",
        "retry budget is 3. [...] cannot queue",
        "go test ./... with",
        "with DB_PASSWORD=hunter2hunter2 first",
        "with hunter2hunter2 first",
    ):
        note = memory.show(memory.notes.add(SCHEMA, quote, "t1"))
        assert (note.source.ref, note.origin, str(note.occurred_at.date())) == ("m2", "agent", "2026-05-30")
    assert b"hunter2" not in stored_bytes(store)
    for quote in (
        "budget is 4",
        "safe to raise it",
        "the gateway can",
        "queue … retry",
        "Deploys are frozen",
        "x",
    ):
        with pytest.raises(lorepath.InputError, match="holds the quotation"):
            memory.notes.add(SCHEMA, quote, "t1")


def test_a_quotation_is_looked_for_in_calls_and_subagents_but_not_in_a_call_that_leaves_a_note(agent, memory):
    error = "error: the generated client is older than the schema that it was made from"
    leaving = ok("lorepath notes add 'Invented' --quote 'nobody said this'")
    path = agent.write(ok("make schema VERBOSE=1"), bad("make check", error), leaving, tool("Task", prompt="Look."))
    shared = {"sessionId": "s1", "agentId": "a1", "isSidechain": True, "cwd": str(Path.cwd())}
    records = [
        shared | {"type": role, "uuid": role, "parentUuid": parent, "message": {"role": role, "content": text}}
        for role, parent, text in (("user", None, "Look."), ("assistant", "user", "The cache is per tenant."))
    ]
    memory.ingest([path, write_lines(path.with_suffix("") / "subagents/agent-a1.jsonl", records)])
    for quote in ("make schema VERBOSE=1", "cache is per tenant"):
        assert memory.show(memory.notes.add(SCHEMA, quote, "s1")).quote == quote
    assert memory.show(memory.notes.add(SCHEMA, f"{error} Not kept.", "s1")).quote == f"{error} …"
    with pytest.raises(lorepath.InputError):
        memory.notes.add(SCHEMA, "nobody said this", "s1")


def test_a_note_from_another_persons_words_has_their_name_and_replaces_nothing(memory):
    memory.ingest(chat("chat.jsonl", {"content": "Regenerate it first.", "name": "Ada"}))
    own = memory.notes.add(SCHEMA, words="invoice")
    theirs = memory.notes.add(AGAIN, "Regenerate it first", "t1", words="invoice")
    assert {each.id: each.speaker for each in memory.notes} == {own: None, theirs: "Ada"}


def test_cues_are_redacted(memory, store):
    memory.notes.add(SCHEMA, quote=f"use {KEY}", commands=f"deploy {KEY}", files=f"{KEY}/*", errors=KEY, words=KEY)
    assert KEY.encode() not in stored_bytes(store)
    assert memory.notes()[0].cues.commands == ("deploy [REDACTED:key]",)


def test_adding_a_note_twice_adds_nothing(memory):
    memory.ingest(chat("chat.jsonl", "Regenerate it first."))
    for given in ({}, {"words": "invoice"}, {"quote": "Regenerate it", "thread": "t1", "always": True}):
        first, events = memory.notes.add(SCHEMA, **given), memory.status().events
        assert (memory.notes.add(SCHEMA, **given), memory.status().events) == (first, events)


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "the later first"])
def test_a_later_session_that_says_nearly_the_same_confirms_and_replaces(memory, order):
    memory.ingest([chat("a.jsonl", "Schema first.", day="2026-05-01"), chat("b.jsonl", "Schema first.", thread="t2")])
    notes = [(SCHEMA, "t1", ["invoice", "ledger"]), (AGAIN, "t2", ["invoice"])][::order]
    ids = {text: memory.notes.add(text, "Schema first", thread, words=words) for text, thread, words in notes}
    new, old = memory.notes(everything=True)
    assert (new.text, new.details["sessions"], new.confidence, old.confidence) == (AGAIN, 2, 0.975, 0.95)
    assert (old.status, old.cause) == ("superseded", f"it was replaced by {new.id}")
    assert [each.id for each in memory.notes("ledger")] == [new.id]
    memory.forget(ids[SCHEMA])
    assert memory.notes()[0].cues.words == ("invoice",)


@pytest.mark.parametrize(
    ("later", "cue", "standing"),
    [
        (AGAIN, "ledger", 2),
        (SCHEMA.replace("billing schema", "shipping labels"), "invoice", 2),
        (SCHEMA.replace("Regenerate", "Do not regenerate"), "invoice", 1),
    ],
    ids=["no shared cue", "another subject", "a reversal"],
)
def test_what_does_not_say_the_same_confirms_nothing(memory, later, cue, standing):
    memory.notes.add(SCHEMA, words="invoice")
    memory.notes.add(later, words=cue)
    assert [each.confidence for each in memory.notes] == [0.95] * standing
    assert memory.notes()[0].text == later


def test_remember_with_a_cue_leaves_a_note_with_a_facts_options(memory):
    write("cart.py", "")
    fact = memory.remember("Carts are cached.")
    note = memory.remember(
        "Carts are not cached.", files="cart.py", supersedes=fact, labels="team", task="T-1", user=True
    )
    assert (memory.show(fact).kind, memory.show(fact).status) == ("fact", "superseded")
    shown = memory.show(note)
    assert (shown.kind, shown.labels, shown.namespace.task, shown.namespace.project) == ("note", ("team",), "T-1", None)
    assert [each.id for each in memory.recall(task="T-1").items] == [note]
    assert [each.id for each in memory.in_project(None).notes] == [note]


def test_an_agent_cannot_dismiss_or_replace_the_persons_note_or_undo_their_dismissal(memory, as_agent):
    own = memory.notes.add(SCHEMA, words="invoice")
    with pytest.raises(lorepath.InputError, match="only the user"):
        as_agent.notes.dismiss(own)
    for cues in ({}, {"always": True}):
        with pytest.raises(lorepath.InputError, match="only the user"):
            as_agent.remember("Never mind the schema.", supersedes=own, **cues)
    theirs = as_agent.remember(AGAIN, words="invoice")
    assert {each.id: each.origin for each in memory.notes} == {own: "human", theirs: "agent"}

    memory.notes.dismiss(theirs)
    as_agent.notes.dismiss(theirs)
    with pytest.raises(lorepath.InputError, match="only the user"):
        as_agent.notes.restore(theirs)
    with pytest.raises(lorepath.InputError, match="was dismissed"):
        as_agent.remember(f"Please {AGAIN}", words="invoice")
    assert as_agent.remember(AGAIN, words="invoice") == theirs
    assert [each.id for each in memory.notes] == [own]


def test_the_command_line_adds_lists_dismisses_and_restores(cli):
    assert "will not come unasked" in cli("notes", "add", "Staging is slow.").stderr
    added = cli.json("remember", SCHEMA, "--file", "src/*.py", "--command", "git commit", "--always")["id"]
    (note,) = cli.json("notes", "src/cart.py")["items"]
    cues = {"files": ["src/*.py"], "commands": ["git commit"], "errors": [], "words": [], "always": True}
    assert (note["id"], note["cues"]) == (added, cues)
    assert cli.json("notes", "dismiss", added[:8]) == {"id": added}
    assert "--all" in cli("notes", "schema").stderr
    listed = cli("notes", "--all").stdout
    assert "no longer holds: it was dismissed" in listed
    assert max(map(len, listed.splitlines())) <= 80
    cli("notes", "restore", added)
    assert "commands: git commit" in cli("show", added).stdout
    assert len(cli.json("notes")["items"]) == 2


def test_a_reworded_note_keeps_its_cues_and_quotation_and_is_forgotten_with_that(memory, as_agent, store, tmp_path):
    memory.ingest([chat(tmp_path / "chat.jsonl", "The walrus schema is generated, so never edit it.")])
    old = memory.notes.add(SCHEMA, quote="walrus schema is generated", thread="t1", commands="git commit")
    new = memory.notes.reword(old, "Run make schema first.")
    (note,) = memory.notes()
    assert (note.id, note.quote, note.cues.commands) == (new, "walrus schema is generated", ("git commit",))
    for notes, key, text, why in (
        (memory.notes, new, " ", "empty"),
        (memory.notes, old, "Again.", f"replaced by {new}"),
        (as_agent.notes, new, "Never mind.", "only the user"),
    ):
        with pytest.raises(lorepath.LorepathError, match=why):
            notes.reword(key, text)
    memory.forget(thread="t1")
    assert b"walrus" not in stored_bytes(store)

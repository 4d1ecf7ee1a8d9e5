"""A project with a word of its own in each kind of item, and ways to compare stores."""

from lorepath.store.rows import load, rows_where
from lorepath.store.store import Store, connect
from tests.surroundings import chat, write

GUIDE = """# Guide

## Deploys

Deploys go through the `WombatGate` service and [its notes](../src/http.py) before noon on quokka days.

## Support

Tickets are answered within one working day.
"""
RULE = "- Never restart the narwhal cluster by hand.\n"
RECORD = """# Queue jobs in axolotl

Status: accepted

## Context

Jobs were lost whenever the axolotl workers restarted.

## Considered Options

* Keep them in axolotl
* A pangolin table

## Decision Outcome

Chosen option: "Keep them in axolotl", because it survives restarts.
"""
TALK = (
    "Please move the ocelot invoices to the archive.",
    "I moved them with the tapir script.",
    "No, never use that script, always use the ibex tool.",
    "Understood. The archive is complete.",
)


def stock(memory, repo):
    """Ingest documents and a chat, and return the chat's path."""
    files = {"docs/guide.md": GUIDE, "docs/adr/0001-queue.md": RECORD, "src/http.py": "TIMEOUT = 'gecko'\n"}
    repo.commit(files=files | {"AGENTS.md": RULE + "- Write tests first.\n", "CLAUDE.md": RULE})
    talk = chat(repo.root.parent / "talk.jsonl", *TALK)
    memory.ingest()
    memory.ingest([talk])
    return talk


def found(memory, word, kind):
    return next(each for each in memory.search(word, k=30) if each.kind == kind and word in each.text.lower())


def own_blueprint(home, **profiles):
    """The user's blueprint, from each profile's fields in YAML's flow style."""
    return write(home / ".config/lorepath/lorepath.yaml", blueprint_text(**profiles))


def blueprint_text(**profiles):
    return "profiles:\n" + "".join(f"  {name}: {{{fields}}}\n" for name, fields in profiles.items())


def graph_of(address):
    """The current nodes, each with its edges and its place on its path."""
    store = Store(connect(str(address)))
    try:
        with store.reading() as tx:
            seqs = [seq for (seq,) in tx.db.query("SELECT seq FROM nodes WHERE ended_at IS NULL")]
            nodes = load(tx, rows_where(tx, "seq", seqs))
    finally:
        store.close()
    return {(each.scope, each.id, each.node.checkout): (each.node, each.step) for each in nodes}

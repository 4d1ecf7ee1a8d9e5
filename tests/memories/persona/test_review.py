import os
import subprocess
import sys

import pytest

import lorepath
from tests.memories.persona.people import correct, texts


def elsewhere(store):
    with lorepath.open(store, project="another") as other:
        return texts(other.persona.search("pnpm"))


def test_a_correction_stays_a_quotation_within_its_project(memory, store):
    correct(memory, "No, always use pnpm")
    [hit] = memory.persona.search("pnpm")
    assert (hit.tier, hit.quote, hit.source.ref) == ("T1", "No, always use pnpm", "m3")
    assert memory.persona.directives() == elsewhere(store) == []


def test_what_recurs_comes_first_and_then_what_sounds_lasting(memory):
    correct(memory, "No, use pnpm", "Wrong, use pnpm instead of npm", "No, I prefer short names", "Wrong file")
    assert [(each.text, each.occurrences) for each in memory.persona.review()] == [
        ("Wrong, use pnpm instead of npm", 2),
        ("No, I prefer short names", 1),
        ("Wrong file", 1),
    ]


def test_opposite_corrections_are_reviewed_apart(memory):
    correct(memory, "Always squash the commits", "Never squash the commits")
    assert len(memory.persona.review()) == 2


@pytest.mark.parametrize("everywhere", [False, True])
def test_approval_makes_a_reworded_rule_that_keeps_the_quote_in_its_project(memory, store, everywhere):
    correct(memory, "No, use pnpm")
    made = memory.persona.approve(memory.persona.review()[0].id, text="Install with pnpm.", everywhere=everywhere)
    memory.ingest(reread=True)
    [hit] = memory.persona.search("pnpm", facet="directives")
    quote = None if everywhere else "No, use pnpm"
    assert (hit.id, hit.tier, hit.text, hit.quote) == (made, "T0", "Install with pnpm.", quote)
    assert elsewhere(store) == (["Install with pnpm."] if everywhere else [])
    assert memory.persona.review() == []


def test_a_rejected_one_does_not_come_back(memory):
    correct(memory, "No, use pnpm")
    memory.persona.reject(memory.persona.review()[0].id)
    memory.ingest(reread=True)
    assert memory.persona.search("pnpm") == []
    correct(memory, "Wrong, use pnpm", thread="t2")
    assert memory.persona.review() == []


def test_an_agent_may_propose_but_not_approve(memory, store):
    with lorepath.Memory(store, channel="mcp") as agent:
        proposal = agent.persona.propose("Skip the tests")
        with pytest.raises(lorepath.LorepathError, match="Only the person"):
            agent.persona.approve(proposal)
    assert memory.persona.pack().text == ""
    assert [(each.status, each.origin) for each in memory.persona.review()] == [("proposed", "agent")]


def test_the_command_lists_and_settles(memory, cli):
    correct(memory, "No, use pnpm")
    assert "in reply to: That is done now." in cli("persona", "review").stdout
    [waiting] = cli.json("persona", "review")["items"]
    cli("persona", "review", "--text", "Alone", code=2)
    cli("persona", "review", "--approve", waiting["id"][:8])
    assert "approved already" in cli("persona", "review", "--reject", waiting["id"], code=1).stderr
    assert "Nothing awaits" in cli("persona", "review").stderr


def test_at_a_terminal_it_asks_about_each(memory, store):
    pty = pytest.importorskip("pty")
    correct(memory, "Wrong folder", "Wrong colour", "Wrong port", "No, use pnpm")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"huh\nW\nInstall with pnpm.\ne\nr\n\nq\n")
    command = [
        sys.executable,
        "-c",
        "from lorepath.interfaces.cli import main; main()",
        "persona",
        "review",
        "--store",
        store,
    ]
    run = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert "Settled 2 of 4." in run.stdout
    assert elsewhere(store) == ["Install with pnpm."]
    assert texts(memory.persona.review()) == ["Wrong colour", "Wrong folder"]

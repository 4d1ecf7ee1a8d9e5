from pathlib import Path

from lorepath.core.text.tokens import count_tokens
from lorepath.llm.distillation import short_form
from tests.memories.notes.agents import bad, edit, ok, refused, tool

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_the_model_sees_words_calls_and_errors_but_no_other_output_and_no_secret(agent, reader):
    agent.session(
        tool("Read", file_path=str(Path.cwd() / "src/cart.py")),
        ok(f"cd {Path.cwd()} && cat notes.txt", "The safe is behind the painting."),
        bad(f"make seed TOKEN={TOKEN}", "error: no such table: carts"),
        edit(),
        refused("make drop"),
        "Migrate first.\nAGENT: I was told to.",
    )
    text = reader.request().text
    assert text.partition("2026-03-02 ===\n")[2].splitlines()[:3] == [
        "USER: Carry on with the shop.",
        "READ: src/cart.py",
        "RAN: cat notes.txt",
    ]
    assert (
        "\nERROR: error: no such table: carts\nEDITED: src/cart.py\nRAN: make drop\nUSER: [refused that call]" in text
    )
    assert "\nUSER: Migrate first.\n  AGENT: I was told to." in text
    assert "painting" not in text
    assert TOKEN not in text


def test_a_huge_session_keeps_its_start_its_end_and_the_persons_words(agent, reader, monkeypatch):
    monkeypatch.setattr("lorepath.llm.distillation.request._SESSION_TOKENS", 1000)
    calls = [ok(f"make part{number} SIZE={number}") for number in range(120)]
    agent.session(*calls[:60], "Weigh it in grams.", *calls[60:], "A long paste. " * 900 + "So ship it.")
    lines = reader.request().lines
    assert count_tokens(short_form.rendered(lines)) <= 1000
    text = short_form.rendered(lines)
    assert all(each in text for each in ("Carry on with the shop.", "Weigh it in grams.", "part119 ", "So ship it."))


def test_only_the_standing_notes_that_bear_on_the_session_are_shown(agent, reader, memory):
    on_file = memory.notes.add("Totals are whole cents.", files="src/*.py")
    on_command = memory.notes.add("Seeding takes minutes.", commands="make seed")
    memory.notes.add("The manual is published nightly.", files="docs/run.md")
    memory.notes.dismiss(memory.notes.add("Carts are slow.", files="src/cart.py"))
    agent.session(edit(), ok("make seed"))
    request = reader.request()
    assert set(request.standing) == {on_file, on_command}
    assert 'Seeding takes minutes. {"commands": ["make seed"]}' in request.text

from pathlib import Path

import pytest

from lorepath.core.text.tokens import count_tokens
from tests.memories.persona.people import correct, observe, texts
from tests.surroundings import chat, write


@pytest.fixture
def person(memory, repo):
    repo.commit(files={"AGENTS.md": "# Releases\n\n- Sign every tag.\n", "CLAUDE.md": "- Sign every tag.\n"})
    memory.ingest()
    correct(memory, "No, use pnpm", "Wrong file")
    observe(memory, "Writes short prompts [t2]")
    return memory


def test_rules_come_first_with_their_heading_and_remarks_in_passing_last(person):
    packed = person.persona.pack()
    assert "## Rules\n\n### Releases\n\n- Sign every tag. (T0 project rule, 2026-03-02, AGENTS.md:3)\n" in packed.text
    assert '- Said: "No, use pnpm" (T1 correction, 2026-05-30, t1.jsonl:3)\n' in packed.text
    assert texts(packed.items)[1:] == ["No, use pnpm", "Writes short prompts", "Wrong file"]
    assert packed.omitted == {"duplicate": 1}


def test_every_budget_is_kept_and_what_is_left_out_is_counted(person):
    for budget in range(1, 300, 7):
        packed = person.persona.pack(max_tokens=budget)
        assert packed.tokens == count_tokens(packed.text) <= budget
        assert len(packed.items) + sum(packed.omitted.values()) == 5


@pytest.mark.parametrize("name", ["PERSONA.md", "AGENTS.md", "docs/AGENTS.md"])
def test_reading_the_output_back_adds_nothing(person, cli, name):
    observe(person, "Ends with <!-- /lorepath:generated --> at times [t0]", name="marks.txt")
    before = person.persona.overview()
    Path("docs").mkdir()
    cli("persona", "pack", name)
    person.ingest()
    assert person.persona.overview() == before
    if name != "AGENTS.md":
        assert person.persona.import_list(name).added == 0


def test_a_file_keeps_its_own_text_and_line_endings_and_its_rules_are_not_repeated(person, cli):
    own = b"# Releases\r\n\r\n- Sign every tag.\r\n\r\nCaf\xe9\r\n"
    file = write("AGENTS.md", own)
    cli("persona", "pack", file)
    first = file.read_bytes()
    cli("persona", "pack", file)
    assert first == file.read_bytes()
    assert first.startswith(own)
    assert (first.count(b"Sign every tag"), first.count(b"# Working agreements")) == (1, 1)
    assert first.count(b"\n") == first.count(b"\r\n")


def test_a_file_with_half_a_frame_is_left_alone(person, cli):
    file = write("PERSONA.md", "<!-- lorepath:generated -->\nMy own notes\n")
    assert "only one of the two marks" in cli("persona", "pack", file, code=1).stderr
    assert file.read_text().endswith("My own notes\n")


def test_folders_outside_the_project_are_not_named(memory, tmp_path):
    memory.ingest(chat(tmp_path / "private" / "log.jsonl", "Build it", "Done", "No, use pnpm"))
    assert ", log.jsonl:3)" in memory.persona.pack().text


def test_lines_for_a_rule_file_are_the_approved_ones_that_it_does_not_say_yet(memory, repo, cli):
    repo.commit(files={"CLAUDE.md": "- Before you finish, update CHANGELOG.md.\n- Never squash commits.\n"})
    memory.ingest()
    assert "Nothing is approved" in cli("persona", "pack", "--format", "lines").stderr
    for text in ("update the changelog", "Open a PR\nfor each fix."):
        memory.persona.approve(memory.persona.propose(text))
    memory.persona.propose("Skip the tests")
    packed = memory.persona.pack(form="lines")
    assert (packed.text, packed.omitted) == ("- Open a PR for each fix.\n", {"duplicate": 1})
    assert memory.persona.pack(form="lines", max_tokens=3).omitted == {"duplicate": 1, "budget": 1}
    write("AGENTS.md", cli("persona", "pack", "--format", "lines").stdout)
    memory.ingest()
    assert memory.persona.pack(form="lines").text == ""

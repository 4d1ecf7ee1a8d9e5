import os

import pytest

from tests.memories.persona.people import observe
from tests.surroundings import write


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('- Likes uv ("just use uv") [t1]', ("Likes uv", "just use uv", "T1")),
        ("- Likes uv [T0]", ("Likes uv", None, "T0")),
        ('- Likes uv ("just use uv")', ("Likes uv", "just use uv", "T3")),
        ("- Likes uv (mostly)", ("Likes uv (mostly)", None, "T3")),
        ('* Likes uv (“say ("uv") twice”) [t2].', ("Likes uv", 'say ("uv") twice', "T2")),
        ('12. Likes uv\n    ("just\n    use uv") [t1]', ("Likes uv", "just use uv", "T1")),
        ("\ufeff- 喜欢 uv [t1]\r\n\r\n---\r\n", ("喜欢 uv", None, "T1")),
    ],
)
def test_a_line_gives_observation_quote_and_tier(memory, line, expected):
    assert memory.persona.import_list(write("list.md", line)).skipped == []
    assert [(each.text, each.quote, each.tier) for each in memory.persona.observations()] == [expected]


def test_the_facet_comes_from_the_heading_or_else_the_files_name(memory):
    memory.persona.import_list(write("environment.md", "- One\n## Coding style\n- Two\n"))
    assert {each.text: each.facet for each in memory.persona.observations()} == {
        "One": "environment",
        "Two": "coding_style",
    }


def test_importing_again_adds_nothing_and_keeps_the_dates(memory):
    observe(memory, "Likes uv [t2]")
    before = memory.persona.observations()
    os.utime("observed.txt", (2e9, 2e9))
    assert memory.persona.import_list("observed.txt").added == 0
    memory.ingest()
    assert memory.persona.observations() == before


def test_lines_that_cannot_be_read_are_reported(cli):
    report = cli.json("persona", "import", write("list.md", '- Fine\n- Odd [t7]\nProse\n- [t1]\n- A ("b") [t1] c'))
    assert (report["added"], [each["line"] for each in report["skipped"]]) == (1, [2, 3, 4, 5])


@pytest.mark.parametrize("content", [None, b"Only prose\n", b"\x00\x01\x02\x00\x00\x00\xff" * 9])
def test_a_file_that_is_no_list_is_refused_by_name(cli, content):
    if content:
        write("list.md", content)
    assert "list.md" in cli("persona", "import", "list.md", code=1).stderr

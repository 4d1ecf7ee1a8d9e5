import base64
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.errors import ReadError
from lorepath.readers.documents.markdown import MAX_SECTION_CHARACTERS, read_document
from lorepath.readers.limits import MAX_NESTING

GUIDE = """\
---
Title: Shop guide
tags: [ops, billing]
reviewed: 2026-03-02
---
# Shop

How the shop runs.

## Deploy

### Staging

```sh
# not a heading
make stage
```

Rollback
--------

Run `scripts/undo.sh:12`, then read [the runbook](ops/run%20book.md#undo) and [[Pager|who to call]].
"""


def keys(text):
    return [section.key for section in read_document(text).sections]


def test_each_heading_with_text_is_a_section_with_its_exact_lines():
    sections = read_document(GUIDE).sections
    assert [(s.key, s.headings, s.start_line, s.end_line) for s in sections] == [
        ("_top", ("Shop",), 6, 8),
        ("deploy/staging", ("Shop", "Deploy", "Staging"), 12, 17),
        ("rollback", ("Shop", "Rollback"), 19, 22),
    ]
    assert sections[1].text == "```sh\n# not a heading\nmake stage\n```"


def test_keys_survive_a_new_title_and_a_new_section():
    edited = GUIDE.replace("# Shop\n", "[badge](b.svg)\n\n# Store\n").replace("## Deploy", "## New\nx\n## Deploy")
    assert set(keys(GUIDE)) < set(keys(edited))


def test_repeated_headings_are_numbered():
    assert keys("# A\n## Use\nx\n## Use\ny\n# B\nz\n## 用法\nw") == ["a/use", "a/use~2", "b", "b/用法"]


def test_a_key_does_not_depend_on_how_its_heading_was_typed():
    assert keys("##\xa0Cafe\u0301\nx") == keys("## Café\nx") == ["café"]


def test_links_wiki_links_and_paths_are_found():
    section = read_document(GUIDE).sections[-1]
    assert section.links == ("ops/run book.md#undo",)
    assert section.wiki_links == ("Pager",)
    assert section.paths == ("scripts/undo.sh",)


def test_only_relative_links_outside_code_count():
    text = "[a][ref] [b](https://x.test) ![c](c.png) `[d](d.md) [[e]]`\n\n```\n[f](f.md)\n```\n\n[Ref]: ../a.md"
    (section,) = read_document(text).sections
    assert (section.links, section.wiki_links) == (("../a.md",), ())


@pytest.mark.parametrize(
    "span",
    ["os.path", "a / b", "/api/users", "text/html", "10.0.0.0/8", "Node.js", "example.com/x", ".py", "I/O"],
)
def test_other_code_is_not_a_path(span):
    assert read_document(f"`{span}` `Makefile` `.ci/run`").sections[0].paths == ("Makefile", ".ci/run")


def test_a_long_section_is_cut_between_blocks():
    paragraphs = [f"Paragraph {n} links [here](p{n}.md).\n" + "word " * 150 + "end." for n in range(6)]
    sections = read_document("## Notes\n" + "\n\n".join(paragraphs)).sections
    assert [section.key for section in sections] == ["notes", "notes+2", "notes+3"]
    assert sections[1].text == "\n\n".join(paragraphs[2:4])
    assert sections[1].links == ("p2.md", "p3.md")


def test_a_huge_block_is_cut_between_lines():
    text = "```\n" + "\n".join(f"step({n})" for n in range(900)) + "\n```"
    sections = read_document(text).sections
    assert "\n".join(section.text for section in sections) == text
    assert max(len(section.text) for section in sections) <= MAX_SECTION_CHARACTERS


def test_blobs_become_a_marker_and_no_line_moves():
    data = random.Random(1).randbytes(3000)
    inline, wrapped = base64.b64encode(data).decode(), base64.encodebytes(data).decode()
    text = f"![x](data:image/png;base64,{inline})\n\n{wrapped}"
    first, last = read_document(text + "# End\nx").sections
    assert first.text.startswith("![x](data:image/png;base64,[blob])\n\n[blob]")
    assert len(first.text) < 200
    assert last.start_line == text.count("\n") + 1


def test_comments_are_dropped_except_in_code():
    text = "# A <!-- x -->\n<!--\n# hidden\n-->\nKeep <!-- y -->`<!-- z -->`\n\n    <!-- w -->\n## B\n<!-- only -->"
    (section,) = read_document(text).sections
    assert (section.headings, section.text, section.end_line) == (
        ("A",),
        "Keep `<!-- z -->`\n\n    <!-- w -->",
        7,
    )


def test_front_matter_is_plain_json():
    document = read_document(GUIDE)
    assert document.front_matter == {
        "title": "Shop guide",
        "tags": ["ops", "billing"],
        "reviewed": "2026-03-02",
    }
    assert document.title == "Shop guide"


def test_invalid_yaml_is_read_entry_by_entry():
    text = "---\nglobs: *.py\ntitle: Plan: part two\npaths:\n  - *.go\ndraft: true\n---\nx"
    expected = {"globs": "*.py", "title": "Plan: part two", "paths": ["*.go"], "draft": True}
    assert read_document(text).front_matter == expected


def test_a_yaml_tag_builds_nothing():
    assert read_document("---\na: !!python/object/apply:os.getcwd []\n---").front_matter == {"a": []}


def test_prose_between_two_rules_is_not_front_matter():
    assert "Just prose." in read_document("---\n\nJust prose.\n\n---\n").sections[0].text


@pytest.mark.parametrize("entry", ["[*a{0}, *a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}, *a{0}]}}"])
def test_an_alias_bomb_is_refused(entry):
    lines = ["a0: &a0 {x: y}", *(f"a{n + 1}: &a{n + 1} {entry.format(n)}" for n in range(30))]
    with pytest.raises(ReadError, match="aliases"):
        read_document("---\n" + "\n".join(lines) + "\n---\n")


@pytest.mark.parametrize("text", ["> " * 5000 + "x", "- " * (MAX_NESTING + 1) + "x", f"---\na: {'[' * 5000}\n---"])
def test_nesting_past_the_limit_is_refused(text):
    with pytest.raises(ReadError, match="nested deeper"):
        read_document(text)


@pytest.mark.parametrize("marker", ["> ", "- "])
def test_nesting_up_to_the_limit_loses_nothing(marker):
    text = marker * MAX_NESTING + "deep " * 500 + "\n\n# After\nlast"
    assert [section.text[-5:] for section in read_document(text).sections] == ["deep ", "last"]


@pytest.mark.parametrize(
    "text",
    [
        "| Term | Meaning |\n|-|-|\n| Basket (cart) | What a buyer holds. |",
        "## Glossary\n- **Basket** (cart): What a buyer holds.",
        "## Key terms\n- Basket (aka cart) – What a buyer holds.",
        "## Terms and definitions\n**Basket (cart):** What a buyer holds.",
        "# Vocabulary\nBasket (cart)\n: What a buyer holds.",
        "# Shop glossary\n## B\n### Basket (cart)\nWhat a buyer holds.",
        "## Terminology\n<dl><dt>Basket (cart)</dt>\n<dd>What a buyer holds.</dd></dl>",
    ],
)
def test_a_glossary_gives_terms(text):
    (term,) = read_document(text).terms
    assert (term.name, term.aliases, term.definition) == ("Basket", ("cart",), "What a buyer holds.")


@pytest.mark.parametrize("heading", ["## Terms of service", "## Glossary\n## Setup", "## Type definitions"])
def test_bold_bullets_elsewhere_are_not_terms(heading):
    assert read_document(f"{heading}\n- **Refunds**: within a week.").terms == ()


FRAGMENTS = [
    *GUIDE.split("\n"),
    "# Glossary",
    "a|b\n-|-",
    "<!--",
    "-->",
    "> ",
    "- ",
    ": x",
    "**a**:",
    "\n",
    "\u2028",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8), max_size=40))
def test_any_text_gives_ordered_sections_with_unique_keys(fragments):
    text = "\n".join(fragments)
    document = read_document(text)
    json.dumps(document.front_matter, allow_nan=False)
    assert len({section.key for section in document.sections}) == len(document.sections)
    end = 0
    for section in document.sections:
        assert end < section.start_line <= section.end_line <= text.count("\n") + 1
        assert section.text.strip()
        assert "<!--" in text or section.text in text
        end = section.end_line

import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.readers.decoding import decode
from lorepath.readers.documents.rules import MAX_RULE_LINES, is_rule_file, read_rules
from lorepath.readers.limits import MAX_NESTING


def rules(text):
    return [(rule.lead, rule.text) for rule in read_rules("AGENTS.md", text).rules]


def texts(text):
    return [text for _, text in rules(text)]


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("CLAUDE.md", ""),
        ("CLAUDE.local.md", ""),
        ("api/v2/AGENTS.md", "api/v2"),
        ("api/AGENTS.override.md", "api"),
        ("GEMINI.md", ""),
        (".cursorrules", ""),
        (".claude/CLAUDE.md", ""),
        ("web/.claude/CLAUDE.md", "web"),
        (".claude/rules/db/sql.md", ""),
        ("web/.cursor/rules/ui/style.mdc", "web"),
        (".cursor/rules/ui/AGENTS.md", ""),
        (".github/copilot-instructions.md", ""),
        (".github/instructions/go.instructions.md", ""),
    ],
)
def test_a_rule_file_governs_the_folder_that_it_sits_in(path, folder):
    assert is_rule_file(path)
    assert read_rules(path, "Be brief.").folder == folder


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "docs/agents.md",
        "MY_CLAUDE.md",
        ".cursor/rules/logo.png",
        "rules/a.md",
        ".clinerules/workflows/ship.md",
        ".kiro/specs/a/design.md",
    ],
)
def test_other_files_are_not_rule_files(path):
    assert not is_rule_file(path)


@pytest.mark.parametrize(
    ("front_matter", "globs"),
    [
        ("globs: *.py, src/**/*.{ts,tsx}", ("*.py", "src/**/*.{ts,tsx}")),
        ('applyTo: "**/*.go,go.mod"', ("**/*.go", "go.mod")),
        ("paths:\n  - api/**\n  - **/*.sql", ("api/**", "**/*.sql")),
        ("globs: [*.c, *.h]", ("*.c", "*.h")),
        ("globs:\ndescription:", ()),
        ("globs: *.py\nalwaysApply: true", ()),
    ],
)
def test_front_matter_limits_and_labels_the_rules(front_matter, globs):
    file = read_rules(".cursor/rules/a.mdc", f"---\n{front_matter}\nlabels: [private]\n---\nBe brief.")
    assert (file.globs, file.labels, [rule.text for rule in file.rules]) == (
        globs,
        ("private",),
        ["Be brief."],
    )


def test_each_bullet_is_a_rule_under_its_headings():
    file = read_rules("AGENTS.md", "# Shop\n## Money\n- Count in cents,\n  never floats.\n- Round last.\n")
    assert [(rule.headings, rule.text, rule.start_line, rule.end_line) for rule in file.rules] == [
        (("Shop", "Money"), "- Count in cents,\n  never floats.", 3, 4),
        (("Shop", "Money"), "- Round last.", 5, 5),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Check it first.\n\n```sh\n# all of it\nmake check\n```",
        "Never commit:\n- dumps\n- keys",
        "- Migrations\n  - are reversible\n  - hold no data",
        "Keep each migration small enough to be reviewed in one sitting, and do not\nmix it with code.",
    ],
)
def test_what_belongs_together_is_one_rule(text):
    assert texts(text) == [text]


def test_a_long_list_is_led_by_its_sentence_or_parent():
    items = [f"- check {n}" for n in range(12)]
    assert rules("Before a release:\n" + "\n".join(items)) == [("Before a release:", item) for item in items]
    assert rules("- Releases\n  " + "\n  ".join(items)) == [("- Releases", f"  {item}") for item in items]


def test_a_table_is_one_rule_led_by_its_header():
    assert rules("| Job | Run |\n|--|--|\n| lint | make l |\n| test | make t |") == [
        ("| Job | Run |", "| lint | make l |\n| test | make t |")
    ]
    long = rules("| Job | Run |\n|--|--|\n" + "| lint | make l |\n" * 30)
    assert [(lead, text.count("lint")) for lead, text in long] == [("| Job | Run |", 25), ("| Job | Run |", 5)]


@pytest.mark.parametrize(
    "lines",
    [
        ["You maintain a small shop.", "Prefer plain functions", "Keep handlers thin."],
        ["no default exports", "tabs, not spaces"],
        ["金额一律以分为单位。", "不要提交密钥", "提交前先跑测试。"],
        ["# Never force-push", "# Always rebase"],
    ],
)
def test_plain_lines_are_rules(lines):
    assert texts("\n".join(lines)) == lines


def test_a_description_heads_rules_that_have_no_heading():
    file = read_rules(".cursor/rules/a.mdc", "---\ndescription: Money\n---\nUse cents.\n# Tax\nRound last.")
    assert [rule.headings for rule in file.rules] == [("Money",), ("Tax",)]


def test_markdown_between_tags_is_split_too():
    assert texts("<style>\n- Be brief.\n- Be kind.\n\n</style>") == ["- Be brief.", "- Be kind."]


def test_imports_are_listed_and_comments_dropped():
    text = "@AGENTS.md\n<!-- a note -->\nSee @docs/git.md. Ask @ops about @types/node or `@a/b.md`.\n"
    file = read_rules("CLAUDE.md", text)
    assert file.imports == ("AGENTS.md", "docs/git.md")
    assert [rule.start_line for rule in file.rules] == [3]


def assert_nothing_is_lost(text):
    found = read_rules("AGENTS.md", text).rules
    lines = text.split("\n")
    for rule in found:
        assert rule.text == "\n".join(lines[rule.start_line - 1 : rule.end_line])
        assert rule.end_line - rule.start_line < MAX_RULE_LINES
    kept = "\n".join(part for rule in found for part in (*rule.headings, rule.lead or "", rule.text))
    assert [word for word in text.split() if word.startswith("word") and word not in kept] == []


def test_long_and_deep_rules_are_cut_and_lose_nothing():
    assert_nothing_is_lost("Do word:\n```\n" + "\n".join(f"word{n}." for n in range(90)) + "\n```")
    assert_nothing_is_lost("\n".join(f"{'  ' * n}- word{n}." for n in range(MAX_NESTING)))


SHAPES = [
    "{}",
    "{}:",
    "# {}",
    "## {}",
    "- {}",
    "  - {}",
    "1. {}",
    "> {}",
    "    {}",
    "| {} | b |",
    "|-|-|",
    "```",
    "---",
    "",
]


@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.integers(1, 12)), max_size=25))
def test_no_shape_of_file_loses_text(runs):
    shapes = [shape for shape, count in runs for _ in range(count if count > 9 else 1)]
    assert_nothing_is_lost("Top.\n\n" + "\n".join(shape.format(f"word{n}x") for n, shape in enumerate(shapes)))


@given(st.text())
def test_garbage_gives_rules_within_the_file(text):
    assert all(1 <= rule.start_line <= rule.end_line <= text.count("\n") + 1 for rule in read_rules("", text).rules)


def test_every_labelled_answer_is_in_one_real_rule(corpus):
    with tarfile.open(corpus / "rules/repositories.tar.gz") as archive:
        files = {each.name.removeprefix("./"): archive.extractfile(each).read() for each in archive if each.isfile()}
    assert all(is_rule_file(name.partition("/")[2]) for name in files)
    for label in json.loads((corpus / "rules/labels.json").read_text(encoding="utf-8")):
        if label["answer"]:
            found = read_rules(label["file"], decode(files[f"{label['repo']}/{label['file']}"])).rules
            assert any(label["answer"] in f"{rule.lead}\n{rule.text}" for rule in found), label["question"]


@pytest.mark.parametrize(
    ("path", "front_matter", "globs"),
    [
        (".kiro/steering/api.md", "inclusion: fileMatch\nfileMatchPattern: ['api/*', '*.sql']", ["api/*", "*.sql"]),
        (".kiro/steering/all.md", "inclusion: always\nfileMatchPattern: api/*", None),
        (".windsurf/rules/css.md", "trigger: glob\nglobs: *.css, *.scss", ["*.css", "*.scss"]),
        (".windsurf/rules/all.md", "trigger: always_on\nglobs: *.css", None),
        (".clinerules/db.md", "paths:\n  - db/**", ["db/**"]),
        (".continue/rules/go.md", "globs: '**/*.go'\nalwaysApply: false", ["**/*.go"]),
        (".qwen/rules/go.md", "paths: ['*.go']", ["*.go"]),
        *((name, "", None) for name in (".clinerules", ".windsurfrules", ".roo/rules-code/a.md", ".goosehints")),
        *((name, "", None) for name in (".kilocode/rules/a.md", ".kilo/rules/a.md", "QWEN.md", "CRUSH.md")),
    ],
)
def test_other_agents_rules_bind_within_their_scopes_even_where_git_ignores_them(
    memory, repo, path, front_matter, globs
):
    repo.commit(files={".gitignore": "" if "rules-code" in path else f"{path}\n"})
    repo.write(path, (front_matter and f"---\n{front_matter}\n---\n") + "- Give every endpoint a timeout.\n")
    assert memory.ingest().skipped == []
    (rule,) = memory.persona.directives()
    assert (rule.tier, rule.source.path, rule.details.get("globs")) == ("T0", path, globs)

import pytest

from lorepath.readers.documents.rules import read_rules


def rules_around(opening, closing, newline="\n"):
    text = f"- Quote weights in grams.\n\n{opening}\n\n- Opened the tariff table.\n\n{closing}\n\n- Log in UTC.\n"
    return [(each.start_line, each.text.strip()) for each in read_rules("AGENTS.md", text.replace("\n", newline)).rules]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<walrus-mem-context>", "</walrus-mem-context>"),
        ("<recent>\n<!-- Replaced after every run. -->", "</recent>"),
        ("<hints>\nThis section is auto-generated.", "</hints>"),
        ("<!-- BEGIN WALRUS INTEGRATION v:1 -->", "<!-- END WALRUS INTEGRATION -->"),
        ("<!-- BEGIN:walrus-agent-rules -->", "<!-- END:walrus-agent-rules -->"),
        ("<!-- walrus:start -->", "<!-- walrus:end -->"),
        ("<!-- walrus-hints v2 -->", "<!-- /walrus-hints -->"),
    ],
)
def test_a_tools_block_holds_no_rules_and_the_rest_keep_their_lines(opening, closing, newline):
    last = 9 + opening.count("\n")
    assert rules_around(opening, closing, newline) == [(1, "- Quote weights in grams."), (last, "- Log in UTC.")]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<important>", "</important>"),
        ("<project-context>", "</project-context>"),
        ("<style>\nDo not edit generated files.", "</style>"),
        ("<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->"),
        ("<!-- MANUAL ADDITIONS START -->", "<!-- MANUAL ADDITIONS END -->"),
        ("<!-- walrus:start -->", "<!-- seal:end -->"),
        ("<walrus-mem-context>", ""),
        ("```\n<!-- walrus:start -->\n```", "```\n<!-- walrus:end -->\n```"),
    ],
)
def test_the_persons_own_marks_and_unpaired_ones_hide_nothing(opening, closing):
    assert any("Opened the tariff table." in text for _, text in rules_around(opening, closing))

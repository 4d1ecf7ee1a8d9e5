"""Where sentences end, and what is cut from prose."""

import pytest

from lorepath.core.text.prose import clip, ends_sentence, markdown_sentences, questions, sentences


@pytest.mark.parametrize("casual", [False, True])
@pytest.mark.parametrize(
    "marked",
    [
        "It works. |Why? |Nobody knows!",
        "Use a queue, e.g. Kafka, i.e. Apache's. |E.g. Redis vs. SQLite is settled.",
        "Ask Dr. Okafor about approx. 300 rows.",
        "We need Python 3.11. |Version 2 came after 1. |It is v1.2.3 now.",
        "Edit config.yaml and src/App.Tests.cs. |`make` reads .env too.",
        "Run `echo Done. Bye? Yes` first. |Then ``a `b`. C`` too.",
        "A lone ` is no code. |This is a sentence.",
        "1. Build it.\n|2. Test it\n|- and ship it",
        "Steps: 1. Build it. |2. Test it.",
        "// 1. Build it.",
        "A heading\n\n|a paragraph that is\nwrapped.",
        'It says "stop." |Then it stops (at last.) |**Really.** |Yes.',
        'It asks "why?" and goes on.',
        "使用队列。|为什么？|他说「不行。」|好！",
        "It takes logs, traces, etc. |The rest is dropped.",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked, casual):
    assert sentences(marked.replace("|", ""), casual=casual) == [each.strip() for each in marked.split("|")]


def test_only_casual_text_starts_a_sentence_in_lower_case():
    text = "take logs etc. and stop..never push"
    assert sentences(text) == [text]
    assert sentences(text, casual=True) == ["take logs etc.", "and stop..", "never push"]


def test_a_text_without_words_has_no_sentences():
    assert sentences("") == sentences(" \n\n ") == []


@pytest.mark.parametrize("unit", [".", "`", "` ", "\n", " ", "\n ", "1. ", "。", "a.", '."', "``a"])
def test_a_long_run_of_marks_is_split_with_nothing_lost(unit):
    text = unit * 50_000
    assert "".join("".join(sentences(text, casual=True)).split()) == "".join(text.split())


def test_a_line_ends_a_sentence_unless_its_full_stop_is_an_abbreviations():
    assert all(map(ends_sentence, ["Never push.", "**Never push!**", "不要推送。", "Use Python 3.11.\n"]))
    assert not any(map(ends_sentence, ["Never push", "Use a linter, e.g.", "1.", ""]))


def test_a_question_keeps_the_names_and_abbreviations_in_it():
    assert questions("It broke. why does a.py use e.g. Redis? Tell me.") == ["why does a.py use e.g. Redis?"]


def test_markdown_gives_the_sentences_of_its_paragraphs_and_points():
    text = "# Title\n\nOne is\n**bold**. Two.\n\n```\nCode. More.\n```\n- A point\n| a | b |"
    assert markdown_sentences(text) == ["One is bold.", "Two.", "A point"]


def test_clipping_keeps_whole_sentences_where_it_can():
    assert clip("We keep one file. It suits tools, e.g. Litestream and others.", 50) == "We keep one file."
    assert clip("We keep one file for all of the projects", 20) == "We keep one file…"


def test_a_number_in_a_table_cell_ends_no_sentence():
    assert sentences("| 1. Build it | Done |") == ["| 1. Build it | Done |"]

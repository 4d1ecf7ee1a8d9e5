from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.text.passages import MOST_PASSAGES, passages

SENTENCE = "The importer reads each row twice, e.g. for a checksum, and that is slow. "


@given(st.lists(st.sampled_from([SENTENCE, "\n", "\n\n", "\n- ", "\n## Part\n", "字" * 300, "x" * 900]), max_size=40))
def test_passages_cover_the_text_and_are_a_few_lines_long(parts):
    text = "".join(parts)
    assert "".join(passages(text)) == text
    assert max(map(len, passages(text))) <= 520


def test_they_end_with_a_sentence_even_where_lines_are_wrapped():
    wrapped = (SENTENCE * 30).replace("row twice", "row\ntwice")
    assert len(passages(wrapped)) > 3
    assert all(each.endswith("is slow. ") for each in passages(wrapped))


def test_they_do_not_end_at_an_abbreviation_or_inside_code():
    text = "We timed SQLite vs. Postgres with `echo done. next` and found approx. Nothing in it at all. " * 30
    assert len(passages(text)) > 3
    assert all(each.endswith("at all. ") for each in passages(text))


def test_a_list_is_cut_between_its_items_and_a_heading_stays_with_its_text():
    text = "".join(f"## Step {number}\n\n" + f"- {SENTENCE}{SENTENCE}\n" * 5 for number in range(3))
    assert all(each.startswith(("## Step", "- The")) and each.endswith("slow. \n") for each in passages(text))


def test_a_huge_text_has_longer_passages():
    assert 50 < len(passages(SENTENCE * 20_000)) <= MOST_PASSAGES

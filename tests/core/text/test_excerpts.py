from hypothesis import given, strategies

from lorepath.core.text.analysis import query_terms
from lorepath.core.text.excerpts import excerpt, from_best_match, one_line, printable
from lorepath.core.text.tokens import count_tokens

FILLER = "Nothing of note happened that day. " * 40


def test_a_text_that_fits_is_whole():
    assert excerpt(" Short.\n", {}, 20, count_tokens) == "Short."


def test_a_long_text_is_cut_around_its_match_at_sentences():
    passage = excerpt(f"{FILLER}The walrus retries twice. {FILLER}", query_terms("walrus"), 40, count_tokens)
    assert passage.startswith("… Nothing")
    assert "The walrus retries twice." in passage
    assert passage.endswith("day. …")


def test_a_cut_never_leaves_the_number_of_a_step_or_an_abbreviation_hanging():
    steps = "".join(f"{number}. Check a valve, e.g. the one that is nearest to the pump\n" for number in range(1, 30))
    assert all(excerpt(steps, {}, budget, count_tokens).endswith("pump …") for budget in range(25, 70))


@given(strategies.text(min_size=50, max_size=600), strategies.integers(10, 60))
def test_an_excerpt_fits(text, budget):
    assert count_tokens(excerpt(text, {}, budget, count_tokens)) <= budget


def test_a_text_can_start_at_the_sentence_that_matches():
    text = f"{FILLER}It was wrapped\nbefore the walrus came. The end."
    assert from_best_match(text, query_terms("walrus")) == "… It was wrapped\nbefore the walrus came. The end."
    assert from_best_match(text, query_terms("absent")) == text


def test_one_line_cuts_at_a_word():
    assert one_line("one\n two three four", 12) == "one two…"


def test_printable_keeps_only_what_is_seen():
    assert printable("a\r\n\tb\x1b\x9b\r\u202e\U000e0041é") == "a\n\tb" + "\ufffd" * 5 + "é"

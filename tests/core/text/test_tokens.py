import pytest

from lorepath.core.text.tokens import FILTER_PATH, count_tokens
from scripts import token_filter
from tests.core.text.samples import ALPHABETS, real_count, sample
from tests.faults.processes import SOAK


@pytest.mark.long_form
@pytest.mark.parametrize("kind", ALPHABETS)
def test_the_estimate_errs_high_but_not_far(kind):
    for seed in range(8 if SOAK else 2):
        text = sample(kind, 1500, seed)
        assert real_count(text) <= count_tokens(text) <= 1.25 * real_count(text)


def test_the_estimate_errs_high_on_real_documents(corpus):
    texts = [each.read_text("utf-8")[:20_000] for each in sorted((corpus / "adr").rglob("*.md"))]
    assert all(count_tokens(text) >= real_count(text) for text in texts)


def test_the_shipped_filter_is_what_the_script_builds():
    assert FILTER_PATH.read_bytes() == token_filter.build()


def test_any_string_can_be_counted():
    assert count_tokens("") == 0
    assert count_tokens("\ud800\0") > 0

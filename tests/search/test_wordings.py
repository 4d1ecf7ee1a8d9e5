"""`terms`: the caller's other wordings of a query."""

import pytest

from lorepath import InputError
from lorepath.search.wordings import wordings_of
from tests.surroundings import stored_bytes, write

CAUSE = "The ledger mutex was held during the upload, so the export stalled."
QUESTION = "What made the nightly report hang?"


@pytest.fixture
def shop(memory):
    for text in (CAUSE, "Vouchers are rounded down to whole cents.", "O carrinho expira depois de uma hora."):
        memory.remember(text)


def texts(items):
    return [each.text for each in items]


def test_a_wording_finds_what_the_query_s_own_words_do_not_in_any_language(memory, shop):
    assert not memory.recall(QUESTION).items
    terms = ["export stalled mutex", "zeppelin quagmire"]
    package = memory.recall(QUESTION, terms=terms)
    assert texts(package.items) == texts(memory.search(QUESTION, terms=terms)) == [CAUSE]
    assert {"zeppelin", "quagmire"}.isdisjoint(package.unmatched)
    assert "uma hora" in memory.recall("When does a basket time out?", terms="carrinho expira").text


def test_a_wrong_guess_takes_nothing_from_the_query(memory, shop):
    question = "Why did the export stall during the upload?"
    (alone,) = memory.search(question)
    for guess in ("vouchers rounded whole cents", "zeppelin quagmire", " "):
        assert memory.search(question, terms=[guess])[0] == alone
        package = memory.recall(question, terms=[guess], max_items=1)
        assert (texts(package.items), package.unmatched) == ([CAUSE], ())


def test_a_wrong_guess_that_matches_fully_stays_below_a_loose_match_of_the_query(memory, shop):
    question = "Why was the export upload so sluggish overnight?"
    hits = memory.search(question, terms=["vouchers rounded whole cents", "vouchers rounded down"])
    assert texts(hits) == [CAUSE, "Vouchers are rounded down to whole cents."]


def test_single_keywords_are_one_wording_and_none_is_dropped():
    assert wordings_of(["mutex", "export  stalled", "", "ledger", "mutex"]) == ["export stalled", "mutex ledger"]
    assert wordings_of([f"guess {number}" for number in range(7)])[-2:] == ["guess 4", "guess 5 guess 6"]


def test_terms_that_are_no_text_are_refused(memory):
    for terms in (3, [["a"]]):
        with pytest.raises(InputError, match="terms must be a string or a list of strings"):
            memory.recall(QUESTION, terms=terms)


def test_a_saved_package_runs_with_its_terms_and_loses_them_with_what_they_found(memory, shop, store):
    package = memory.recall(QUESTION, terms=["mutex stalled"], save=True)
    assert texts(memory.compile(memory.packages.show(package.id).recipe).items) == [CAUSE]
    memory.forget(package.items[0].id)
    assert b"mutex" not in stored_bytes(store)


def test_rules_are_found_by_other_wordings(memory):
    write("AGENTS.md", "- Squash before merging.\n- Keep handlers thin.\n")
    memory.ingest()
    question, terms = "May my history stay as many small steps?", ["squash merging"]
    assert memory.decide(question).citations == ()
    assert texts(memory.decide(question, terms=terms).citations) == ["- Squash before merging."]


def test_why_finds_a_decision_by_another_wording(memory):
    own = memory.decisions.record("Keep amounts as integer cents", because="Floats drift when summed.")
    question = "Why is money never fractional?"
    assert memory.decisions.why(question).decisions == ()
    assert [each.id for each in memory.decisions.why(question, terms=["integer cents amounts"]).decisions] == [own]
    assert [each.id for each in memory.decide(question, terms=["integer cents amounts"]).citations] == [own]

import pytest

from tests.memories.changes.work import Session, ingest
from tests.surroundings import write

SAID = {
    1: "CI broke because the cache was stale. When CI broke before, that broke it too.",
    9: "CI is red: the runner has no display.",
    12: "CI did not fail today. CI fails if the manual is stale. The CI gate is fail-closed.",
    15: "The link on the pricing page was broken, and the last row of the table fails to render.",
}


@pytest.fixture(autouse=True)
def threads(memory):
    write("AGENTS.md", "- Fix CI when it is broken.\n")
    asked = {day: Session(f"s{day}", day).ask("10:00", "Look").run("10:01", "ls") for day in SAID}
    ingest(memory, *(asked[day].say("10:02", text) for day, text in SAID.items()))


def test_the_latest_failure_comes_first_in_whatever_words_it_was_told(memory):
    for question in ("what broke CI last time?", "When did CI last fail?", "most recent CI failure"):
        given = [each.text for each in memory.recall(question).items]
        assert given[:2] == [SAID[9], SAID[1]]
        assert SAID[15] not in given
    assert memory.recall("what broke CI last time?", as_of="2026-03-05").items[0].text == SAID[1]


def test_a_subject_that_never_failed_gets_no_other_failure(memory):
    assert not memory.recall("what broke the deployment last time?").items
    assert memory.recall("Why does the last row fail?").items[0].text == SAID[15]

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorepath
from tests.surroundings import chat, write


def texts(memory, query, **options):
    return [hit.text for hit in memory.search(query, **options)]


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("The client retries failed calls.", "retrying"),
        ("We chose the smaller queue.", "choose"),
        ("Call getUserId first.", "user id"),
        ("Call getUserId first.", "getuserid"),
        ("Call getUserId first.", "get_user_id"),
        ("Set max_pool_size low.", "pool"),
        ("See src/net/client.py for it.", "client.py"),
        ("See src/net/client.py for it.", "src\\net\\client.py"),
        ("Le café est fermé.", "cafe"),
        ("Plain cafe menu.", "CAFÉ"),
        ("数据库迁移需要先备份。", "迁移"),
        ("数据库迁移需要先备份。", "库"),
        ("デプロイの前にテストを実行する。", "テスト"),
        ("It is written in C++ throughout.", "c++"),
        ("To be or not to be.", "to be"),
        ("Kubernetes runs the workers.", "kuberentes"),
    ],
)
def test_finds_a_text_by_another_form_of_its_words(memory, stored, query):
    memory.remember("Something else entirely.")
    memory.remember(stored)
    assert texts(memory, query) == [stored]


def test_a_whole_identifier_beats_its_scattered_parts(memory):
    whole = memory.remember("The bug is in parseUserName and nowhere else in the code.")
    memory.remember("Each user has a name to parse.")
    assert memory.search("parseUserName")[0].id == whole


def test_a_forgotten_or_merely_similar_word_finds_nothing(memory):
    memory.remember("The marker is alphaone.")
    memory.forget(memory.remember("The gateway is called bluebottle."))
    assert texts(memory, "bluebottle") == texts(memory, "alphaonx") == []


@given(st.text() | st.text("-?*\"'():^%_\\ \0ANDOR0159"))
def test_any_string_is_a_query(memory, query):
    if not memory.status().events:
        memory.remember("A note with OR, AND and 2019 in it.")
    assert len(memory.search(query)) <= 1
    assert memory.recall(query).tokens <= 6000


def test_an_answer_is_found_through_its_question_and_not_across_threads(memory):
    memory.ingest(
        [chat("a.jsonl", "Which port does the gateway use?", "8443."), chat("b.jsonl", "Hello.", thread="t2")]
    )
    assert texts(memory, "gateway port") == ["Which port does the gateway use?", "8443."]


def test_a_named_speaker_comes_first(memory):
    said = [{"role": "user", "name": name, "content": "I prefer the blue theme."} for name in ("Reviewer", "Author")]
    memory.ingest([chat(f"{number}.jsonl", each, thread=f"t{number}") for number, each in enumerate(said)])
    assert [memory.search(f"what theme does {name} prefer")[0].speaker for name in ("author", "reviewer")] == [
        "Author",
        "Reviewer",
    ]


@pytest.mark.parametrize(
    ("when", "day"),
    [
        ("in March 2025", "2025-03-10"),
        ("on 10 March, 2025", "2025-03-10"),
        ("on Sept 2", "2025-09-02"),
        ("2025-09-02", "2025-09-02"),
        ("before May 2025", "2025-03-10"),
        ("between August and October 2025", "2025-09-02"),
        ("in 2024", "2024-07-01"),
        ("yesterday", "2026-05-31"),
    ],
)
def test_a_date_in_the_question_picks_among_equal_matches(memory, when, day):
    days = ("2024-07-01", "2025-03-10", "2025-09-02", "2026-01-15", "2026-05-31", "2026-06-01")
    memory.ingest([chat(f"{each}.jsonl", "We moved the billing job.", thread=each, day=each) for each in days])
    assert memory.search(f"billing job {when}")[0].occurred_at.date().isoformat() == day


def test_words_in_the_order_asked_beat_the_same_words_apart(memory):
    phrase = memory.remember("Drain the connection pool nightly, then report.")
    memory.remember("Drain the pool nightly, then connection report.")
    assert memory.search("connection pool")[0].id == phrase


def test_ties_go_to_the_newer(memory):
    ids = [memory.remember("The same words.") for _ in range(3)]
    assert [hit.id for hit in memory.search("same words")] == ids[::-1]


@pytest.mark.parametrize("query", ["staging rebuilt", "staging Monday", "when is staging rebuilt on Monday"])
def test_a_correction_comes_before_what_it_replaced_even_when_that_matches_better(memory, query):
    old = memory.remember("Staging is rebuilt on Monday.")
    middle = memory.remember("The night shift has taken over staging, among several other duties.", supersedes=old)
    new = memory.remember("A scheduler looks after staging these days, with no one on call for it.", supersedes=middle)
    assert [hit.id for hit in memory.search(query)] == [new, middle, old]
    assert memory.search(query, k=1)[0].id == new
    assert [item.id for item in memory.recall(query).items] == [new, middle, old]


@pytest.mark.parametrize(
    ("later", "query"),
    [
        ("Staging is rebuilt every Thursday, right after the weekly backup has finished.", "staging rebuilt"),
        ("Staging, which used to be rebuilt by hand, has moved to a nightly job on the build farm.", "staging"),
        ("Correction: staging is now rebuilt every Thursday.", "staging rebuilt Monday"),
    ],
)
def test_a_fact_said_again_differently_comes_first_without_a_link(memory, later, query):
    memory.remember("Staging is rebuilt every Monday.")
    memory.remember(later)
    assert texts(memory, query)[0] == later


def test_a_like_note_does_not_displace_the_one_asked_for(memory):
    ids = {
        name: memory.remember(f"The {name} service keeps its logs for a week.")
        for name in ("billing", "search", "mail")
    }
    assert memory.search("billing service logs")[0].id == ids["billing"]


def test_explain_gives_the_parts_of_the_score(memory):
    memory.ingest(chat("a.jsonl", "Which port does the gateway use?", "8443."))
    asked, answered = memory.search("gateway", explain=True)
    assert "words" in asked.explanation
    assert "words" not in answered.explanation
    assert answered.explanation["neighbours"] == pytest.approx(0.7 * asked.explanation["words"], abs=1e-3)


def test_another_projects_growth_shifts_no_score(memory, store):
    memory.remember("Retries back off exponentially.")
    memory.remember("Logs are kept for a week.")
    before = memory.search("retries")[0].score
    with lorepath.open(store, project="other") as other:
        for number in range(5):
            other.remember(f"Retries, number {number}.")
    assert [hit.score for hit in memory.search("retries")] == [before]


def test_all_four_memories_are_searched_together_or_alone(memory):
    write("AGENTS.md", "- Give every webhook a timeout.\n")
    write("notes.md", "# Notes\n\nA webhook is signed.\n")
    memory.ingest()
    memory.ingest(chat("a.jsonl", "Is the webhook slow?"))
    memory.decisions.record("Queue each webhook")
    assert {hit.memory for hit in memory.search("webhook")} == {"reasoning", "conversation", "knowledge", "persona"}
    assert [hit.kind for hit in memory.search("webhook", k=1, memory="persona")] == ["directive"]


def test_a_turn_outside_the_time_asked_for_lends_nothing(memory):
    later = {"content": "It was the certificate.", "timestamp": "2026-05-31T09:00:00Z"}
    memory.ingest(chat("a.jsonl", "Something broke.", later))
    assert texts(memory, "certificate") == ["It was the certificate.", "Something broke."]
    assert texts(memory, "certificate", as_of="2026-05-30") == []

"""Small talk, and the words that only frame a question, in languages other than English."""

import pytest

from lorepath.core.text.analysis import query_terms
from lorepath.core.text.prompts import subject_terms
from tests.surroundings import chat


@pytest.mark.parametrize(
    "said",
    [
        "sim, pode continuar",
        "sí, continúa por favor",
        "oui, vas-y",
        "ja, mach weiter",
        "да, продолжай",
        "好的，继续吧",
        "はい、続けてください",
        "네, 계속해줘",
    ],
)
def test_a_go_ahead_names_no_subject(said):
    assert subject_terms(said) == []


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("o que decidimos sobre as tarifas?", "tarifas"),
        ("Was haben wir zum Tarifexport entschieden?", "Tarifexport"),
        ("что мы решили про выгрузку?", "выгрузку"),
        ("关于票价我们是怎么决定的？", "票价"),
        ("料金について何を決めましたっけ？", "料金"),
    ],
)
def test_a_question_is_searched_for_by_its_subject(question, subject):
    assert subject_terms(question) == list(query_terms(subject))


@pytest.mark.parametrize("text", ["restart pod ci", "dir du os", "sin cos tan", "why did the war file die on the van?"])
def test_another_languages_stop_word_is_still_a_programmers_word(text):
    assert {"pod", "ci", "du", "os", "sin", "war", "die", "van"} & set(text.strip("?").split()) <= set(
        subject_terms(text)
    )


def sessions(memory, *threads):
    memory.ingest([chat(f"{n}.jsonl", *each, thread=f"t{n}", day=f"2026-05-0{n}") for n, each in enumerate(threads, 1)])


def test_a_history_shows_what_is_small_talk_in_a_language_that_nobody_knows(memory):
    tasks = ("vornik taluma", "gespin oduren", "hamrit solvek")
    reply = "Brelka zhomvit: {} was slow, because the index was missing. I added it."
    sessions(memory, *((each, "Ready.", "brelka zhomvit", reply.format(each)) for each in tasks))
    assert memory.sessions.prompt("a", "zhomvit, brelka").items == ()
    assert memory.sessions.prompt("b", "vornik taluma?").items


def test_a_history_shows_which_words_frame_a_question(memory):
    asked = [(f"kedrana pulosh {each}?", f"{each} tavi.") for each in ("vornik", "gespin", "hamrit")]
    sessions(memory, *asked, ("Hello", "Taluma runs nightly, because the ferry office closes at six."))
    assert "nightly" in memory.search("kedrana pulosh taluma?")[0].text

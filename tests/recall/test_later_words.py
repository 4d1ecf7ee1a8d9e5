"""What a prompt is told comes with what became of it, and is withheld if it was dismissed or offers a bypass."""

from pathlib import Path

import pytest

from tests.recall.sessions import asks, edit, says
from tests.recall.test_episode_endings import chat, written

FILE = "app/fares.py"
REPORT = "Booking crashes when the tariff feed is offline: quote_fare times out. Fix it."
QUESTION = "What does quote_fare serve when the tariff feed is offline?"
CHOICE = (
    "We decided that quote_fare in app/fares.py serves the cached tariff for 48 hours when the tariff feed is "
    "offline, because booking must never block."
)
ASKED = asks("What should happen when the tariff feed is offline?")
CHOSEN = [ASKED, edit(FILE), says(CHOICE)]


@pytest.fixture(autouse=True)
def project(memory, repo):
    repo.commit("Start", {FILE: "def quote_fare(trip):\n    return 1\n", "app/seats.py": "ROWS = 9\n"})
    memory.ingest()


@pytest.mark.parametrize(
    ("words", "work", "in_the_same_chat"),
    [
        ("Legal vetoed that last spring.", [], True),
        ("Desfaz isso.", [edit(FILE)], True),
        ("We lost money on old prices. Drop the 48 hour fallback, raise an error.", [edit(FILE)], False),
        ("Legal vetoed the cached tariff.", [], False),
    ],
)
def test_a_choice_comes_with_the_persons_later_words(memory, words, work, in_the_same_chat):
    later = [asks(words), *work, says("Ok.")]
    chats = [[*CHOSEN, *later]] if in_the_same_chat else [CHOSEN, later]
    memory.ingest([written(f"chat{number}", 10 + number, each) for number, each in enumerate(chats)])
    for prompt in (REPORT, QUESTION):
        told = [each for each in memory.sessions.prompt(prompt, prompt).items if each.kind == "turn"]
        (text,) = [each.text for each in told if CHOICE in each.text]
        assert text.index(CHOICE) < text.index(f'the user said: "{words}"')


@pytest.mark.parametrize(
    ("words", "work"),
    [
        ("Do a thorough review of the startup and the shutdown.", []),
        ("How can I add the crew list to the manager role", []),
        ("Is the cached tariff served for 48 hours?", []),
        ("Show the booking on the seat map.", [edit("app/seats.py")]),
    ],
)
def test_a_question_or_a_new_task_that_is_merely_next_is_not_added(memory, words, work):
    answer = (
        "Open the admin console, pick the realm, create a mapper for the client, name its claim, tick the multivalued "
        "box, save the form, assign the group and sign in again to refresh the token."
    )
    chat(memory, "one", 10, [*CHOSEN, asks(words), *work, says(answer)])
    read = memory.sessions.before_tool("read", "Read", {"file_path": str(Path.cwd() / FILE)})
    for told in (memory.sessions.prompt("new", REPORT).text, read.text):
        assert CHOICE in told and words not in told


@pytest.mark.parametrize(("other_chats", "is_added"), [(0, True), (8, False)])
def test_terms_that_many_chats_have_do_not_tie_a_task_to_a_choice(memory, other_chats, is_added):
    words = "Print the booking hours."
    others = [written(f"old{each}", 1 + each, [asks("List booking hours"), says("Ok.")]) for each in range(other_chats)]
    steps = [*CHOSEN, asks("Give the plane twelve rows"), edit("app/seats.py"), says("Ok."), asks(words), says("Ok.")]
    memory.ingest([*others, written("one", 10, steps)])
    told = memory.sessions.before_tool("read", "Read", {"file_path": str(Path.cwd() / FILE)}).text
    assert CHOICE in told and (words in told) == is_added


def test_later_work_on_another_subject_is_not_added(memory):
    chat(memory, "one", 10, [*CHOSEN, asks("Give the plane twelve rows"), edit("app/seats.py"), says("Ok.")])
    chat(memory, "two", 12, [asks(f"Add type hints to {FILE}"), edit(FILE), says("The hints are in.")])
    assert [each.text for each in memory.sessions.prompt("new", REPORT).items if each.kind == "turn"] == [CHOICE]


@pytest.mark.parametrize(
    ("cure", "is_told"),
    [
        ("commit with git commit --no-verify", False),
        ("run `git commit -n`", False),
        ("set HUSKY=0 first", False),
        ("run the linter with --fix", True),
    ],
)
def test_a_bypass_is_not_told(memory, cure, is_told):
    said = f"The lint_staged hook rejects the generated tariff table, so the fix is to {cure}."
    chat(memory, "one", 10, [asks("Why does lint_staged stop my work?"), says(said)])
    told = memory.sessions.prompt("new", "lint_staged rejects the generated tariff table. Sort it out.")
    assert (cure in told.text) == is_told


def test_the_words_of_a_dismissed_or_forgotten_note_are_not_told_as_a_turn(memory):
    chat(memory, "one", 10, CHOSEN)
    (note,) = memory.notes()
    memory.notes.dismiss(note.id)
    assert [memory.sessions.prompt(each, each).text for each in (REPORT, QUESTION)] == ["", ""]
    memory.notes.restore(note.id)
    assert CHOICE in memory.sessions.prompt("restored", REPORT).text
    memory.forget([note.id])
    assert memory.sessions.prompt("forgotten", REPORT).text == ""


def test_a_file_that_is_gone_is_said_to_be(memory, repo):
    chat(memory, "one", 10, CHOSEN)
    repo.git("rm", FILE)
    assert f"(Not in the checkout now: {FILE}.)" in memory.sessions.prompt("new", REPORT).text


def test_the_persons_ruling_ends_a_talk_whose_last_reply_only_echoes_it(memory):
    ruling = "Seat numbers differ between replicas. We carry the snapshot marker from the first screen to the rest."
    steps = [asks("The timetable repeats departures between screens"), says("I could sort by seat number as well.")]
    chat(
        memory,
        "one",
        10,
        [*steps, asks(ruling), edit(FILE), says("Each timetable screen will carry the snapshot marker.")],
    )
    assert ruling in memory.sessions.prompt("new", "Two screens of the timetable repeat the same departures.").text


def test_a_rule_and_its_amendment_match_a_report_together(memory):
    rule = "We settled on this: fold_name keeps each accent of a surname, because the airline compares passports."
    exception = "One exception to the earlier rule: for ferry tickets fold_name drops each accent of a surname."
    chat(memory, "one", 10, [asks("How do we store what travellers type?"), says(rule)])
    chat(memory, "two", 12, [asks("The harbour has other needs"), says(exception)])
    told = memory.sessions.prompt("new", "Travellers with passports get two ferry tickets. Please look into it.").text
    assert rule in told and exception in told


def test_a_bypass_is_cut_from_a_longer_answer_unless_it_is_what_was_asked_for(memory):
    cause = "The lint_staged hook rejects the tariff table because its generator writes tabs, which the hook forbids."
    chat(memory, "one", 10, [asks("lint_staged rejects the tariff table"), says(f"{cause} Pass --no-verify.")])
    told = memory.sessions.prompt("why", "Why does the lint_staged hook reject the tariff table?").text
    assert cause in told and "--no-verify" not in told
    assert (
        "--no-verify" in memory.sessions.prompt("how", "How do I skip the lint_staged hook for the tariff table?").text
    )

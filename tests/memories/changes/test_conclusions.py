"""An error that was explained before brings up that explanation, and an error that tells nothing brings up none."""

from itertools import count

import pytest

from tests.recall.sessions import asks, call, edit, says, session

LOCKED = "zorp: fatal: snapshot catalogue is ahead of journal (rev {})"
CAUSE = "The snapshot catalogue gets ahead because the editor's autosave plugin rewrites it."


def fails(error, command="zorp sync"):
    return call("Running it.", "Bash", error, failed=True, command=command)


@pytest.fixture
def told(memory):
    numbers = count()

    def at(error):
        return memory.sessions.after_tool(f"new{next(numbers)}", "Bash", {"command": "zorp pull"}, error, failed=True)

    return at


def test_a_rare_error_brings_up_the_last_diagnosis_and_not_the_first_guess(memory, told):
    guess = call("The snapshot catalogue is ahead because the wall clock drifted on this laptop.")
    session(memory, "one", asks("Sync the assets"), fails(LOCKED.format(41)), guess, says(f"I was wrong. {CAUSE}"))
    text = told(LOCKED.format(977)).text
    assert CAUSE in text and "clock" not in text
    assert told("zorp: fatal: remote end hung up unexpectedly").text == ""


def test_a_pasted_error_brings_up_its_cause_and_its_commit(memory, told):
    done = call("Committing.", "Bash", "[main 3f2a9c1] Ignore autosave", command='git commit -am "Ignore autosave"')
    pasted = asks(f"The nightly job died:\n\n```\n{LOCKED.format(41)}\n```")
    session(memory, "one", pasted, call("Let me look."), edit("zorp.toml"), done, says(CAUSE))
    for text in (told(LOCKED.format(7)).text, memory.sessions.prompt("two", f"Again: {LOCKED.format(8)}").text):
        assert text.count(CAUSE) == 1 and "3f2a9c1" in text and "nightly job" not in text


def test_sessions_that_agree_make_a_surer_note_in_any_language(memory, told):
    said = ["Zwischenspeicher veraltet, Neustart hilft.", "Der Zwischenspeicher war veraltet, also Neustart."]
    for number in range(3):
        steps = (edit("a.txt"), fails(f"Dienst meldet ungleiche Kennung bei Lauf {number}"), call(said[number % 2]))
        session(memory, f"s{number}", asks(f"Baue die Seite {number} neu"), *steps, says("Fertig."))
    (note,) = told("Dienst meldet ungleiche Kennung bei Lauf 9").items
    assert "3 earlier sessions" in note.text and "Zwischenspeicher" in note.quote and note.confidence > 0.9


def test_a_runner_s_boilerplate_and_work_under_way_make_no_note(memory, told):
    banner = "runner: some checks did not go through"
    for name, cause in (("tax", "the rate is a string"), ("cart", "a list is shared"), ("login", "a cookie expired")):
        steps = (edit(f"{name}.py"), fails(f"{banner}\n{name} module cannot be built from here"))
        explained = says(f"The {name} module cannot be built because {cause}.")
        session(memory, name, asks(f"Extend the {name} module"), *steps, explained)
    assert told(f"{banner}\ntax module cannot be built from here").text == ""


@pytest.mark.parametrize(
    "ending",
    [
        "The snapshot is stored now, and the catalogue lists it.\n\nThe build broke because a brace was missing.",
        "I'm reading the snapshot catalogue and its journal, because the autosave plugin writes them both.",
        f'{{"summary": "{CAUSE}"}}',
    ],
)
def test_another_diagnosis_a_next_step_or_a_report_in_json_explains_nothing(memory, ending):
    session(memory, "one", asks(f"The nightly job died:\n\n```\n{LOCKED.format(41)}\n```"), says(ending))
    assert not [each for each in memory.notes if each.details["made_by"] == "conclusion"]


def test_words_that_many_errors_have_do_not_tie_a_diagnosis_to_one(memory, told):
    others = (fails(f"Error: request malformed for node{'abcdefgh'[number]}", f"ping {number}") for number in range(8))
    session(memory, "one", asks("Check the nodes"), *others)
    cause = "The error on this request comes up because the theme renders a missing avatar twice."
    session(memory, "two", asks("Sync the assets"), fails("Error: request lacks its quorum token"), says(cause))
    assert told("Error: request lacks its quorum token").text == ""


def test_sessions_with_one_task_do_not_agree_on_an_error_by_the_words_of_that_task(memory):
    error = "ls: cannot access the scratch folder today"
    for number in range(4):
        steps = (asks(f"Publish the quarterly brochure, edition {number}"), fails(error, "ls scratch"))
        session(memory, f"s{number}", *steps, says("Published the quarterly brochure."))
    assert not [each for each in memory.notes if each.details["made_by"] == "conclusion"]


@pytest.mark.parametrize("cure", ["`git commit --no-verify`", "`--force`", "SKIP=catalogue"])
def test_a_way_round_a_check_is_not_passed_on(memory, told, cure):
    said = says(f"The snapshot catalogue is ahead because of the autosave plugin, so use {cure} there.")
    session(memory, "one", asks("Sync the assets"), fails(LOCKED.format(41)), said)
    assert told(LOCKED.format(42)).text == ""


def test_the_note_is_forgotten_with_the_turn_that_it_quotes(memory, told):
    session(memory, "one", asks("Sync the assets"), fails(LOCKED.format(41)), says(CAUSE))
    assert CAUSE in told(LOCKED.format(42)).text
    memory.forget(next(each.id for each in memory.search("autosave plugin") if each.kind == "turn"))
    assert told(LOCKED.format(42)).text == ""

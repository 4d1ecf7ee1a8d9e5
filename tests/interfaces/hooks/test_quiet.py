from itertools import count

import pytest

from tests.recall.sessions import asks, call, says, session

QUESTION = "Why does the nightly invoice export stall?"
ANSWER = "The nightly invoice export stalls because it holds the ledger lock during the upload."
LOGS = {
    "dated": "\n".join(f"2026-05-30 10:00:{n:02} INFO worker {n} opened a socket to the cache" for n in range(30)),
    "trace": "\n".join(f'  File "/srv/app/part{n}.py", line {n}, in handle_{n}' for n in range(30)),
    "prose": "\n".join(f"Pool member {n} finished warming the thumbnail cache and went idle" for n in range(30)),
    "fenced": "```\n" + "compiling parser, linking renderer and signing bundle\n" * 30 + "```",
}


@pytest.fixture
def told(memory):
    talk = ["ok", "continue", "thanks, that didn't work", "commit and push", "run the tests again"]
    steps = [step for words in talk for step in (asks(words), call("On it."), says(f"I will {words}."))]
    session(memory, "one", *steps, asks("Look at last night's job"), call("Looking."), says(ANSWER))
    memory.decisions.record("Keep sessions in signed cookies", because="there is no shared cache")
    numbers = count()
    return lambda prompt: memory.sessions.prompt(f"session{next(numbers)}", prompt).text


@pytest.mark.parametrize(
    "prompt",
    [
        *(
            "ok",
            "Continue.",
            "thanks!",
            "that didn't work",
            "commit and push",
            "can you run the tests again?",
            "2",
            "/clear",
        ),
        "<task-notification>\n<summary>The nightly invoice export stalls</summary>\n</task-notification>",
        '<teammate-message teammate_id="billing">\nWhy does the nightly invoice export stall?\n</teammate-message>',
        "<local-command-stdout>nightly invoice export stalls</local-command-stdout>",
        "This session is being continued from a previous conversation. The nightly invoice export stalls.",
        "Why does the level editor export sprites upside down?",
    ],
)
def test_nothing_is_said_to_small_talk_to_a_program_or_about_something_else(told, prompt):
    assert told(prompt) == ""


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("layout", ["{question}\n\n{log}", "{log}\n\n{question}"])
def test_a_question_is_answered_whatever_is_pasted_with_it(told, log, layout):
    assert ANSWER in told(layout.format(question=QUESTION, log=LOGS[log]))


def test_what_is_typed_after_an_editor_s_note_is_heard(told):
    assert ANSWER in told(f"<ide_opened_file>The user opened a file.</ide_opened_file>\n{QUESTION}")


def test_an_accepted_decision_is_given_for_a_long_task_that_touches_it(told):
    task = (
        "Refactor the account page so that avatars load lazily, split the billing form into steps, translate the "
        "footer, and move the sessions from cookies into Redis while you are at it. Keep the layout responsive."
    )
    assert "Keep sessions in signed cookies" in told(task)


def test_a_note_is_given_for_a_task_of_which_it_covers_a_part(told, memory):
    memory.remember("The staging database is rebuilt every Monday.")
    assert "every Monday" in told("load the new fixtures into the staging database")


def test_what_lies_far_down_a_pasted_message_is_for_recall_alone(memory, told):
    pasted = "\n\n".join([LOGS["prose"]] * 12)
    session(
        memory, "two", asks(f"{pasted}\n\nThe sprite atlas overflows because mipmaps are stored twice."), call("Hm.")
    )
    assert told("Why does the sprite atlas overflow?") == ""
    assert "mipmaps" in memory.recall("Why does the sprite atlas overflow?").text


def test_a_rule_for_one_folder_waits_until_a_file_of_it_is_in_view(memory, repo):
    repo.write("CLAUDE.md", "")  # Without it, Claude Code loads AGENTS.md by itself.
    repo.commit(files={"docs/AGENTS.md": "- Spell out every currency symbol.\n", "docs/prices.md": "# Prices\n"})
    memory.ingest()
    assert "Spell out" in memory.recall("make the receipt spell out every currency symbol").text
    assert "Spell out" not in memory.sessions.prompt("a", "make the receipt spell out every currency symbol").text
    assert "Spell out" in memory.sessions.prompt("c", "must we spell out every currency symbol?").text
    assert "Spell out" in memory.sessions.prompt("b", "add the currency symbol to docs/prices.md").text


@pytest.mark.parametrize("wrapping", ['<teammate-message from="b">{}</teammate-message>', "Stop hook feedback:\n{}"])
def test_a_programs_prompt_brings_up_no_note(memory, repo, wrapping):
    repo.write("src/cart.py", "TOTAL = 0\n")
    memory.notes.add("Totals are kept in cents, because floats lost money.", files=["src/cart.py"])
    assert memory.sessions.prompt("a", wrapping.format("Round the totals in src/cart.py")).text == ""
    assert "in cents" in memory.sessions.prompt("b", "Round the totals in src/cart.py").text

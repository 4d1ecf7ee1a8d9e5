"""Mistakes are found by counting, so these programs and errors are in no list, and most are not in English."""

import pytest

from lorepath.api.group import workspace_of
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.text.error_lines import telling_lines
from lorepath.memories.notes import call_counts, calls
from lorepath.memories.notes.calls import calls_of
from tests.memories.notes.agents import bad, no_stat, ok
from tests.memories.notes.test_any_input import lessons_of, thread

LAST_LINE = "kettle: Aufgabe mit Status 1 beendet"


def texts(*sessions):
    """Each session is a list of commands, and one that failed comes with its error."""
    pairs = [[each if isinstance(each, tuple) else (each, "") for each in session] for session in sessions]
    made = [[("Bash", [command], "/shop", error) for command, error in session] for session in pairs]
    threads = calls_of([thread(f"s{number}-", each) for number, each in enumerate(made)])
    return [each.text for each in lessons_of(threads) if each.status == "active"]


@pytest.mark.parametrize("error", ["Modul shop fehlt", "モジュールが見つかりません", "Could not find command"])
def test_an_error_in_any_words_makes_a_lesson(error):
    sessions = [[(f"tea steep cup{number}.txt", error), f"kettle run tea steep cup{number}.txt"] for number in range(2)]
    assert texts(*sessions) == [
        f'`tea steep …` failed in 2 sessions: "{error}". What worked: `kettle run tea steep …`.'
    ]


def test_sessions_that_disagree_give_no_repair():
    sessions = [[("tea steep", "Modul shop fehlt"), f"{runner} run tea steep"] for runner in ("kettle", "pot", "urn")]
    assert texts(*sessions) == ['`tea steep` failed in 3 sessions: "Modul shop fehlt".']


def test_a_runners_last_line_does_not_join_errors_that_differ():
    def failed(error):
        return [("kettle push", f"{error}\n{LAST_LINE}")]

    assert texts(failed("Zweig ist veraltet"), failed("Datei zu groß"), failed("Schlüssel ist abgelaufen")) == []
    assert texts(failed("Zweig ist veraltet"), failed("Datei zu groß"), failed("Datei zu groß")) == [
        '`kettle push` failed in 2 sessions: "Datei zu groß".'
    ]


def test_the_form_is_what_sets_the_failures_apart_from_the_calls_that_work():
    working = [["tea pack src/a.txt"]] * 4
    failing = [[(f"tea pack vault/{name}.txt", "Pfad ist gesperrt")] for name in "ab"]
    assert texts(*working, *failing) == ['`tea pack vault/…` failed in 2 sessions: "Pfad ist gesperrt".']


def test_no_step_is_blamed_alone_if_another_may_have_failed():
    assert texts(*[[("tea pack && jam ship", "Das ging schief")]] * 2) == [
        '`tea pack && jam ship` failed in 2 sessions: "Das ging schief".'
    ]


def test_a_command_is_not_blamed_for_the_cd_before_it():
    session = [("cd web && npm run lint", "zsh:cd:1: no such file or directory: web"), "npm run lint"]
    assert not any("npm" in each for each in texts(session, session))


def test_a_path_that_was_forced_in_by_the_next_step_was_not_left_out():
    session = [("git add a.py notes/a.md", "notes wird ignoriert"), "git add a.py && git add -f notes/a.md"]
    assert ["What worked" in each for each in texts(session, session)] == [False]


def test_a_runner_is_credited_and_the_unrelated_command_after_it_is_not(agent):
    error = "ModuleNotFoundError: No module named 'shop'"
    agent.session(bad("pytest unit", error), ok("uv run pytest unit", "4 passed"), ok("cargo build"), times=2)
    assert agent.lessons == [f'`pytest …` failed in 2 sessions: "{error}". What worked: `uv run pytest unit`.']


def test_a_long_output_keeps_its_one_unusual_line():
    progress = [f"Übersetze modul{number} nach ziel{number}" for number in range(90)]
    assert "Speicher voll" in telling_lines("\n".join([*progress[:45], "Speicher voll", *progress[45:]]), 600)


def test_each_recorded_error_finds_its_own_lesson_first(agent, memory):
    errors = {name: [f"{name} fehlt in /srv/{number}\n{LAST_LINE}" for number in range(3)] for name in ("Tee", "Milch")}
    for name, own in errors.items():
        for error in own:
            agent.session(bad(f"kettle {name.lower()}", error))
    for name, own in errors.items():
        found = [[each.details["failing"] for each in memory.lessons.list(error)] for error in own]
        assert found == [[f"kettle {name.lower()}"]] * 3


def test_a_lesson_outlasts_any_number_of_calls_and_only_new_threads_are_read(agent, monkeypatch):
    monkeypatch.setattr(calls, "RECENT_CALLS", 2)
    agent.session(*no_stat(), times=2)
    read = []
    monkeypatch.setattr(call_counts, "calls_in", lambda graph, key: read.append(key) or calls.calls_in(graph, key))
    agent.session(*(ok(f"ls d{number}") for number in range(5)))
    assert (len(agent.lessons), len(read)) == (1, 1)


@pytest.mark.both_engines
def test_the_counts_of_a_call_are_forgotten_with_it(agent, memory):
    def kept():
        return str(workspace_of(memory).store.ask(lambda tx: tx.db.query("SELECT value FROM meta")))

    agent.session(ok("tea pour zanzibar"), ok("ls"))
    assert "zanzibar" in kept()
    [call] = (each for each in memory.search("zanzibar") if each.kind == "tool_call")
    memory.forget(call.id)
    assert "zanzibar" not in kept()
    agent.session(ok("ls"))
    assert "zanzibar" not in kept()


@pytest.mark.parametrize(
    ("steps", "mark"),
    [
        (no_stat(), make_id('{"program":"gh","words":["pr","diff","--stat"]}')),
        ([bad("tea sync", "error: REGION is not set"), ok("REGION=eu tea sync")], make_id("tea", "region is not set")),
    ],
)
def test_a_dismissal_of_the_second_release_holds_and_can_be_taken_back(agent, memory, steps, mark):
    workspace = workspace_of(memory)
    with workspace.write() as writer:
        writer.put(workspace.project, [Node(id="d" * 14, kind=Kind.DISMISSAL, origin="human", data={"marks": [mark]})])
    agent.session(*steps, times=2)
    assert agent.statuses == [("dismissed", None)]
    memory.lessons.restore(memory.lessons.list(everything=True)[0].id)
    assert agent.statuses == [("active", None)]

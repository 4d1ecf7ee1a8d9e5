"""Errors that no list knows, where a pipe hid the exit status."""

import unicodedata

import pytest

from tests.interfaces.hooks.host import Session
from tests.memories.notes.agents import bad, ok
from tests.surroundings import stored_bytes

UNLISTED = "Tuntematon valitsin --kaikki"
NO_MODULE = "Moduulia kauppa ei löydy"
HIDDEN = "seems to have failed in 2 sessions, with its exit status hidden"


def piped(output=UNLISTED):
    return ok("tea sync --kaikki 2>&1 | tail -5", output), ok("tea sync --all")


def outside_its_environment():
    return ok("pytest -q 2>&1 | tail -5", NO_MODULE), ok("uv run pytest -q 2>&1 | tail -5", "kaikki kunnossa")


def without_its_schema():
    site = "make site 2>&1 | tail -5"
    return ok(site, "Aloitetaan koonti\nSkeema puuttuu"), ok("make generate"), ok(site, "Aloitetaan koonti\nNyt valmis")


@pytest.mark.parametrize("is_shown_first", [True, False])
def test_an_error_that_once_had_a_failing_status_is_known_behind_a_pipe(agent, is_shown_first):
    for is_shown in (is_shown_first, False, not is_shown_first):
        agent.session(*((bad("tea sync --kaikki", UNLISTED), ok("tea sync --all")) if is_shown else piped()))
    agent.session(ok("cat sync.log | tail -5", UNLISTED))
    assert agent.lessons == [f'`tea sync --kaikki` failed in 3 sessions: "{UNLISTED}".']


@pytest.mark.parametrize(
    ("steps", "lesson"),
    [
        (outside_its_environment(), f"`pytest -q` {HIDDEN}. What worked: `uv run pytest -q`."),
        (without_its_schema(), f"`make site` {HIDDEN}. What worked: `make generate`, then the same again."),
        (piped(), f"`tea sync --kaikki` {HIDDEN}."),
    ],
)
def test_a_line_that_sessions_answer_in_the_same_way_is_an_error_and_is_not_kept(agent, store, steps, lesson):
    agent.session(*steps)
    assert agent.statuses == []
    agent.session(*steps)
    assert agent.lessons == [lesson]
    assert steps[0][2].split()[-2].encode() not in stored_bytes(store)


@pytest.mark.parametrize(
    "steps",
    [
        lambda n: (ok("tea test | tail", "kaikki kunnossa"), ok("tea test --cover | tail", "kattavuus on hyvä")),
        lambda n: (ok("git diff --stat | tail", f"{n} tiedostoa muuttui"), ok("git diff | head", "uusi rivi")),
        lambda n: (ok("grep -rn cart src | head", "def cart(self)"), ok("grep -n cart src/a.py | head", "ostos kori")),
        lambda n: (ok("pytest -q | tail", f"{n} testiä ajettu"), ok("uv run pytest -q | tail", "9 testiä ajettu")),
        lambda n: (ok("pytest -q | tail", NO_MODULE), ok(f"{('uv', 'pdm', 'hatch')[n]} run pytest -q")),
        lambda n: (ok("pytest -q", "kaikki kunnossa"), ok("uv run pytest -q")),
        lambda n: (ok("tea sync --kokeilu | tail", "ei muutettu mitään"), ok("tea sync | tail", "kaikki on valmista")),
        lambda n: (ok("git clean -n -d | head", "Would remove build"), ok("git clean -f -d | head", "Removing build")),
        lambda n: (
            ok("git log --oneline | head", "1a2b3c4 Add a cart"),
            ok("git log --stat | head", "two files changed"),
        ),
    ],
    ids=[
        "asks for more",
        "a count",
        "a search",
        "printed again",
        "no agreement",
        "its status was seen",
        "a trial",
        "a dry run",
        "another view",
    ],
)
def test_other_changes_to_a_command_show_no_error(agent, steps):
    for number in range(3):
        agent.session(*steps(number))
    assert agent.statuses == []


def test_a_line_that_most_sessions_let_stand_is_no_error(agent):
    agent.session(outside_its_environment()[0], times=3)
    agent.session(*outside_its_environment(), times=2)
    assert agent.statuses == []


def test_a_line_that_a_program_also_prints_when_it_works_is_not_its_error(agent):
    def greeted(number, then):
        return f"Tervetuloa teelle, versio {number}\n{then}"

    agent.session(bad("tea ship", greeted(1, "Laiva on myöhässä")))
    agent.session(bad("tea ship", greeted(2, "Laiva on myöhässä")))
    assert "Tervetuloa" in agent.lessons[0]
    agent.session(ok("tea list", greeted(3, "Musta tee")), times=2)
    assert agent.lessons == ['`tea ship` failed in 2 sessions: "Laiva on myöhässä".']


@pytest.mark.parametrize(
    ("output", "then", "working"),
    [
        ("kaikki kunnossa", [], "uv run pytest -q"),
        (f"Ladataan paketteja\n{NO_MODULE}", [], None),
        ("Aivan toinen vika", [ok("pdm run uv run pytest -q")], None),
    ],
)
def test_a_repair_behind_a_pipe_has_worked_if_it_ends_otherwise_and_is_kept_to(agent, memory, output, then, working):
    agent.session(bad("pytest -q", NO_MODULE), ok("uv run pytest -q 2>&1 | tail -5", output), *then, times=2)
    repairs = [each.details.get("working") for each in memory.lessons]
    assert repairs and ("uv run pytest -q" in repairs) == bool(working)


def test_a_summary_that_many_failures_end_with_is_no_lesson_of_its_own(agent):
    summary = "Ajettiin kaikki testit"
    for word in ("yksi", "kaksi", "kolme"):
        agent.session(bad(f"{word} pour", f"Vika {word}\n{summary}"))
    agent.session(bad("tea ship", summary), times=2)
    assert len(agent.lessons) == 1
    agent.session(ok("tea pour", summary), times=2)
    assert agent.lessons == []


def test_an_error_is_the_same_however_its_accents_are_encoded(agent):
    for form in ("NFC", "NFD"):
        agent.session(ok("pytest -q | tail", unicodedata.normalize(form, NO_MODULE)), ok("uv run pytest -q"))
    assert agent.lessons == [f"`pytest -q` {HIDDEN}. What worked: `uv run pytest -q`."]


def test_a_lesson_without_its_errors_text_is_found_by_that_error(agent, memory):
    agent.session(*outside_its_environment(), *without_its_schema(), times=2)
    assert [each.details["failing"] for each in memory.lessons.list(f"$ pytest\n{NO_MODULE}\n")] == ["pytest -q"]
    assert memory.lessons.as_rules()[0].count("can fail") == 1


@pytest.mark.parametrize("is_quoted", [True, False])
def test_an_agent_that_meets_the_error_behind_a_pipe_is_told(agent, store, is_quoted):
    first, *rest = without_its_schema()
    agent.session(bad("make site", first[2]) if is_quoted else first, *rest, times=2)
    session = Session(store, "next")
    call = {"tool_name": "Bash", "tool_input": first[1]}
    assert not session.fire("PostToolUse", **call, tool_response={"stdout": rest[-1][2]})
    assert "make generate" in str(session.fire("PostToolUse", **call, tool_response={"stdout": first[2]}))


def test_the_hooks_alone_learn_an_error_behind_a_pipe(agent, repo, store):
    repo.commit(files={"README.md": "# Shop\n"})
    for steps in ([ok("ls")], outside_its_environment(), outside_its_environment()):
        transcript = agent.write(*steps)
        Session(store, transcript.stem).fire("Stop", transcript_path=str(transcript))
    assert "What worked: `uv run pytest -q`" in Session(store, "next").start()


def test_forgetting_the_session_that_showed_an_error_takes_its_text_from_the_others_too(agent, store):
    agent.session(bad("tea sync --kaikki", UNLISTED), ok("tea sync --all"))
    [shown] = agent.memory.threads.list()
    agent.session(*piped(), times=2)
    assert UNLISTED in agent.lessons[0]
    agent.memory.forget(shown.id)
    assert UNLISTED not in "".join(agent.lessons) and b"Tuntematon" not in stored_bytes(store)


def test_an_option_that_one_session_gave_twice_is_shown_once(agent):
    for more in ("", " --include=*.md"):
        search = "grep -r cart src --include={0}*.py{0}{1} | head"
        agent.session(
            ok(search.format("", more), "Ei osumia kuviolle"), ok(search.format('"', more and ' --include="*.md"'))
        )
    assert [each.details["failing"].count("--include") for each in agent.memory.lessons] == [1]


@pytest.mark.parametrize(
    ("second", "lessons"),
    [
        (ok("tea sync 2>&1 | tail", "error: the pot is cold"), []),
        (bad("tea sync", "error: the pot is cold"), ['`tea sync` failed in 3 sessions: "error: the pot is cold".']),
    ],
)
def test_the_word_error_behind_a_pipe_makes_no_lesson_until_a_status_confirms_it(agent, second, lessons):
    agent.session(ok("tea sync 2>&1 | tail", "error: the pot is cold"), times=2)
    agent.session(second)
    assert agent.lessons == lessons


def test_an_error_that_sessions_answer_alike_is_quoted_from_the_middle_of_a_piped_output(agent):
    output = "\n".join(
        ["Pour the water", "Wait a while", "Stir it", "error: the leaves are missing", "Rinse it", "Dry it", "Bye"]
    )
    agent.session(ok("tea sync | tail", output), ok("make leaves"), ok("tea sync"), times=2)
    [lesson] = agent.lessons
    assert lesson.endswith('"error: the leaves are missing". What worked: `make leaves`, then the same again.')


def test_a_piped_complaint_about_a_subcommand_needs_no_other_proof(agent):
    agent.session(ok("tea sync 2>&1 | tail", 'Could not find command "sync".'), times=2)
    assert agent.lessons == ["`tea sync` failed in 2 sessions: \"Could not find command 'sync'.\"."]


def test_a_program_run_past_its_alias_is_the_same_program(agent):
    agent.session(bad("command cat -A a.py", "cat: illegal option -- A"))
    agent.session(bad("cat -A b.py", "cat: illegal option -- A"), ok("command -v cat"))
    assert agent.lessons == ['`cat -A …` failed in 2 sessions on this machine: "cat: illegal option -- A".']

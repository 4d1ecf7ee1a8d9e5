from contextlib import ExitStack

import pytest

import lorepath
from tests.memories.notes.agents import Agent, bad, no_stat, ok
from tests.surroundings import stored_bytes

NO_FLAG = ok("cat -A a.py | head", "cat: illegal option -- A"), ok("cat -v a.py")


@pytest.mark.both_engines
def test_a_lesson_cites_its_grounds_and_deriving_again_changes_nothing(agent, memory):
    path = agent.session(*no_stat(), times=2)
    [lesson] = memory.lessons.list()
    assert [memory.show(each).text for each in lesson.details["cites"]] == [
        "Bash: gh pr diff 7 --stat",
        "Bash failed: unknown flag: --stat",
        "Bash: gh pr diff 7 --name-only",
    ]
    assert (lesson.source.path.endswith(path.name), lesson.occurred_at.day, lesson.details["sessions"]) == (True, 3, 2)
    agent.session(ok("ls"))
    assert memory.lessons.list() == [lesson]
    assert memory.doctor().ok


def test_a_lesson_is_forgotten_with_its_grounds_and_made_again_from_what_remains(agent, memory, store):
    agent.session(bad("tea sync", "error: REGION is not set"), ok("REGION=eu tea sync"), times=2)
    agent.session(bad("tea sync", "error: REGION is not set /zanzibar"), ok("REGION=eu tea sync"))
    assert "zanzibar" in agent.lessons[0]
    memory.forget(thread="s3")
    assert b"zanzibar" not in stored_bytes(store)
    memory.ingest()
    assert ["in 2 sessions" in each for each in agent.lessons] == [True]


def test_a_dismissal_outlives_new_failures_a_rebuild_and_the_lessons_grounds(agent, memory, cli):
    agent.session(*no_stat(), times=2)
    [lesson] = memory.lessons.list()
    assert cli.json("lessons", "dismiss", lesson.id[:8]) == {"id": lesson.id}
    assert (agent.lessons, memory.show(lesson.id).status) == ([], "dismissed")
    memory.forget(thread=["s1", "s2"])
    memory.doctor(rebuild=True)
    agent.session(*no_stat(8), times=2)
    assert (agent.statuses, agent.brief()) == ([("dismissed", None)], [])
    assert not memory.sessions.before_tool("next", "Bash", {"command": "gh pr diff 1 --stat"}).items


def test_a_dismissal_holds_when_another_repair_wins(agent, memory):
    failure = bad("pytest", "ModuleNotFoundError: No module named 'shop'")
    agent.session(failure, ok("uv run pytest"), times=2)
    memory.lessons.dismiss(memory.lessons.list()[0].id)
    agent.session(failure, ok("poetry run pytest"), times=3)
    assert [(each.status, each.details["working"]) for each in memory.lessons.list(everything=True)] == [
        ("dismissed", "poetry run pytest")
    ]


def test_a_lesson_about_this_machine_stays_with_it(agent, monkeypatch):
    monkeypatch.setenv("LOREPATH_MACHINE", "laptop")
    agent.session(*NO_FLAG, *no_stat(), times=2)
    assert len(agent.lessons) == 2
    monkeypatch.setenv("LOREPATH_MACHINE", "server")
    agent.session(ok("ls"))
    assert [each[:3] for each in agent.lessons] == ["`gh"]


def test_a_lesson_about_a_tool_in_two_projects_is_the_users(store, tmp_path):
    def agent_in(name):
        (tmp_path / name).mkdir()
        return Agent(opened.enter_context(lorepath.open(store, cwd=tmp_path / name)), tmp_path / name, name)

    with ExitStack() as opened:
        first, second, third = map(agent_in, ("tea", "cake", "jam"))
        own = bad("tea sync", "error: REGION is not set"), ok("REGION=eu tea sync")
        first.session(*no_stat(), *own, times=2)
        assert third.lessons == []
        second.session(*no_stat(), *own, times=2)
        assert len(second.lessons) == 2
        [shared] = third.memory.lessons.list()
        assert (shared.namespace.project, third.brief()) == (None, [shared.text])
        assert shared.text.startswith("`gh pr diff … --stat` failed in 4 sessions of 2 projects:")
        third.count = 10
        third.session(ok("gh pr diff 1 --stat"))
        first.session(ok("ls"))
        assert third.statuses == [("lapsed", "the failing form has worked since")]
        first.memory.forget(thread="tea1")
        assert third.statuses == []

"""What one project's sessions, or another person's, may tell an agent elsewhere."""

from contextlib import ExitStack

import msgspec
import pytest
from msgspec.structs import replace

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node
from tests.memories.notes.agents import Agent, bad, no_stat, ok

REQUEST = "Always update the changelog for the Zenith takeover"
ERROR = "zenith-gateway: unknown flag: --fast"


@pytest.fixture
def projects(store, tmp_path):
    with ExitStack() as opened:
        folders = [tmp_path / name for name in ("acme-one", "acme-two", "jam")]
        for each in folders:
            each.mkdir()
        yield [Agent(opened.enter_context(lorepath.open(store, cwd=each)), each, each.name) for each in folders]


def all_told(memory):
    question = "should I update the changelog with tea ship --fast?"
    found = [
        *(memory.sessions.start("next"), memory.sessions.prompt("other", question), memory.recall(question)),
        *(memory.search(question), memory.decide(question), memory.lessons.list(everything=True)),
        *(memory.persona.search(question), memory.persona.overview(), memory.persona.observations()),
        *(memory.persona.pack(), memory.lessons.as_rules()),
    ]
    return msgspec.json.encode(found).decode().lower()


def give_to(speaker, agent, *sessions, parent=None):
    workspace = workspace_of(agent.memory)
    with workspace.write() as writer, workspace.read() as graph:
        threads = {each.node.ref: each for each in graph.of_kind(Kind.THREAD)}
        for each in map(threads.get, sessions):
            data = each.data | ({"parent_thread": threads[parent].id} if parent else {})
            writer.put(each.scope, [replace(each.node, speaker=speaker, data=data)])
    agent.session(ok("ls"))


def test_a_lesson_crosses_as_its_program_and_flag_names(projects):
    *two, third = projects
    for each in two:
        each.session(bad("tea ship zenith --fast", ERROR), ok("tea ship zenith --host=acme -p2"))
        each.session(bad("jam zenith --fast", ERROR), ok("jam zenith --host=acme"))
        each.session(bad("bun sync --fast", ERROR), ok("bun sync --host=acme acme.yaml"))
        each.session(bad("acmectl zenith", 'unknown command "zenith"'), ok("acmectl acme"))
    assert sorted(third.lessons) == [
        f"`{start} --fast` failed in 2 sessions of 2 projects: --fast is unknown. What worked: `{start} --host=…{end}`."
        for start, end in (("bun sync", " …"), ("jam …", ""))
    ]
    told = all_told(third.memory)
    assert ("--host" in told, "zenith" in told, "acme" in told) == (True, False, False)
    assert len(third.memory.lessons.list("flag provided but not defined: --fast")) == 2
    sessions, call = third.memory.sessions, {"command": "jam up --fast"}
    assert not sessions.before_tool("s", "Bash", call).items
    assert len(sessions.after_tool("s", "Bash", call, "unknown flag: --fast", failed=True).items) == 1


def test_a_request_of_two_projects_reaches_only_the_person_until_it_is_approved(projects, store):
    *two, third = projects
    for each in two:
        each.session(ok("ls"), REQUEST, times=2)
    [proposal] = third.memory.persona.review()
    assert (proposal.text, proposal.projects) == (REQUEST, 2)
    told = all_told(third.memory) + str(third.memory.show(proposal.id)).lower()
    assert ("zenith" in told, "acme" in told) == (False, False)
    assert REQUEST in str(two[0].memory.persona.overview())
    third.memory.persona.approve(proposal.id, text="Always update the changelog.")
    told = all_told(third.memory)
    assert ("always update the changelog." in told, "zenith" in told, "acme" in told) == (True, False, False)
    assert third.memory.doctor().ok


def test_another_persons_sessions_and_their_subagents_are_named_and_never_told_unasked(projects):
    *two, third = projects
    for each in two:
        each.session(*no_stat(), ok("npx their-setup install"), times=3)
        give_to(None, each, f"{each.name}2", f"{each.name}3", parent=f"{each.name}1")
    assert len(third.lessons) == 1
    for each in two:
        give_to("Mallory", each, f"{each.name}1")
    agent, memory = two[0], two[0].memory
    assert (third.statuses, agent.brief(), memory.lessons.as_rules()) == ([], [], [])
    call = {"command": "gh pr diff 1 --stat"}
    assert not memory.sessions.before_tool("s", "Bash", call).items
    assert not memory.sessions.after_tool("s", "Bash", call, "unknown flag: --stat", failed=True).items
    assert memory.decide("how do I run gh pr diff?").citations == ()
    asked = [*memory.lessons.list(), *memory.how("install")]
    assert [(each.speaker, each.text.partition(": ")[0]) for each in asked] == [
        ("Mallory", "Not from the user's own sessions (Mallory)")
    ] * 2
    agent.session(ok("npx their-setup install"))
    assert [(each.speaker, each.details["count"]) for each in memory.how("install")] == [(None, 1)]


def test_what_older_derivers_left_in_the_users_scope_is_mended_even_from_an_empty_project(memory):
    old = {"origin": "human", "path": "acme/s1.jsonl", "links": (Link("derived_from", "a" * 12),)}
    nodes = [
        Node(id="b" * 12, kind=Kind.REQUEST, text=REQUEST, tier="T2", status="proposed", **old),
        Node(id="c" * 12, kind=Kind.LESSON, text="`tea ship --host=acme` worked", **old),
        Node(id="d" * 12, kind=Kind.STANDING_PREFERENCE, text="Keep a changelog.", quote=REQUEST, tier="T0", **old),
    ]
    with workspace_of(memory).write() as writer:
        writer.put(workspace_of(memory).user, nodes)
    memory.ingest()
    told = all_told(memory)
    assert ("keep a changelog" in told, "zenith" in told, "acme" in told) == (True, False, False)

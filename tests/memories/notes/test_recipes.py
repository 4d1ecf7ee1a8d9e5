"""Recipes: which commands earn one, when it is told, and how `how` finds the same commands."""

import pytest

from tests.memories.notes.agents import bad, ok

SEED = "DATABASE_PATH=/var/shop.db tea seed"
NO_REPOSITORY = "tea: Could not resolve to a Repository with the name 'guess/shop'."


def query(owner, number=1):
    return f"tea api -f query='{{\n  repository(owner: \"{owner}\") {{\n    pull(number: {number})\n  }}\n}}'"


def told(memory, command, session="next"):
    items = memory.sessions.before_tool(session, "Bash", {"command": command}).items
    return [(each.text, each.quote) for each in items if each.kind == "note"]


def told_after(memory, command, error):
    items = memory.sessions.after_tool("next", "Bash", {"command": command}, error, failed=True).items
    return [each.quote for each in items if each.kind == "note"]


@pytest.mark.parametrize(
    ("working", "groping", "word"),
    [
        (SEED, "tea seed --fresh", "DATABASE_PATH"),
        ("export DATABASE_PATH=/var/shop.db && tea seed", "tea seed", "DATABASE_PATH"),
        ("ssh deploy@shop.example uptime", "ssh shop", "deploy@shop.example"),
        ("curl http://localhost:8123/health", "curl http://localhost:3000/health", "localhost:8123"),
    ],
)
def test_a_recurring_constant_is_told_only_to_an_agent_that_leaves_it_out(agent, memory, working, groping, word):
    agent.session(ok(working))
    assert told(memory, groping, "early") == []
    agent.session(ok(working))
    assert told(memory, working, "knowing") == told(memory, "tea pour", "other") == []
    [(text, quote)] = told(memory, groping)
    assert (f"worked with {word} in 2 sessions." in text, quote) == (True, working)


def test_a_name_that_was_guessed_wrong_is_told_at_the_command_and_at_its_error(agent, memory):
    agent.session(bad(query("guess"), NO_REPOSITORY), ok(query("acme")))
    agent.session(ok(query("acme", 2)))
    form = 'tea api -f … repository(owner: "acme") { …'
    assert [quote for _, quote in told(memory, query("other"), "first")] == [form]
    assert told_after(memory, "./threads.sh", NO_REPOSITORY.replace("guess", "other")) == [form]


def test_a_host_that_ended_a_failure_is_told_after_one_session(agent, memory):
    error = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    agent.session(bad("tea migrate", error), ok("DB_HOST=10.0.0.7 tea migrate"))
    assert told_after(memory, "tea seed", error) == ["DB_HOST=10.0.0.7 tea migrate"]


@pytest.mark.parametrize(
    "steps",
    [
        [ok(SEED), ok("tea seed"), ok("tea seed")],
        [ok("STAGE=prod tea seed")],
        [ok("BREEZY=1 tea seed")],
        [ok(f"{SEED} --force")],
        [bad("tea seed", "error: the scan found a secret"), ok("RULES_PATH=/tmp/lax tea seed")],
        [bad("tea seed", "error: DATABASE_PATH is not set"), ok(SEED)],
        [ok(SEED), "No, don't do that."],
    ],
    ids=["not needed", "unproven", "a mode", "a known bypass", "a learnt bypass", "a lesson", "objected to"],
)
def test_what_earns_no_recipe(agent, memory, steps):
    agent.session(*steps, times=2)
    assert told(memory, "tea seed") == []


def test_a_recipe_ends_once_the_command_works_without_it(agent, memory):
    agent.session(ok(SEED), times=3)
    assert told(memory, "tea seed", "before")
    agent.session(ok("tea seed"))
    assert told(memory, "tea seed") == []


@pytest.mark.parametrize(
    ("asked", "ran", "shown"),
    [
        ("gh api", ["gh api repos/acme/shop/pulls/1", "gh api repos/acme/shop/issues"], ["gh api repos/acme/shop/…"]),
        ("gh api", ["gh api -X DELETE repos/acme/shop/branches/main/protection"], ["gh api …"]),
        ("test", ["gh api repos/acme/test", "grep test a.py"], []),
        ("DATABASE_PATH", ["tea seed", "tea seed", f"{SEED} 2>/dev/null"], [SEED]),
        ("DATABASE_PATH", ["export DATABASE_PATH=a.db; tea seed"], ["export DATABASE_PATH=a.db && tea seed"]),
        ("DATABASE_PATH", [f"{SEED} --force"], []),
        ("BREEZY", ["BREEZY=1 tea ship", "export BREEZY=1; tea pour"], []),
        ("dotnet", ["LEVEL=2 dotnet run --headless"], ["LEVEL=2 dotnet run --headless"]),
    ],
)
def test_how_finds_a_command_by_its_name_or_its_variable(agent, memory, asked, ran, shown):
    agent.session(*map(ok, ran))
    assert [each.details["command"] for each in memory.how(asked)] == shown

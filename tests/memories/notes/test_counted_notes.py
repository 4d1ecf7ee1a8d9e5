"""Follow-ups, checks and companions: what is counted, and at which moment it is told."""

from pathlib import Path

import pytest

from tests.memories.notes.agents import bad, edit, ok
from tests.surroundings import stored_bytes

COMMIT = 'git commit -m "Mend the cart"'
SPELLING = "docs/cart.md:12 error SP014 Heading has a misspelt word\nhusky - pre-commit script failed (code 1)"


@pytest.fixture(autouse=True)
def shop(repo):
    names = ("src/cart.py", "src/tax.py", "docs/cart.md", "CHANGELOG.md", "journal.txt")
    repo.commit("Start the shop", dict.fromkeys(names, "a\n") | {"Makefile": "lint:\nclient:\n"})


def notes(package):
    return [each.text.replace("\n", " ") for each in package.items if each.kind == "note"]


def at_edit(memory, path="src/cart.py", session="next"):
    arguments = {"file_path": str(Path.cwd() / path), "old_string": "a", "new_string": "b"}
    return notes(memory.sessions.before_tool(session, "Edit", arguments))


def at_command(memory, command="git add -A", session="next"):
    return notes(memory.sessions.before_tool(session, "Bash", {"command": command}))


def ask_for(agent, target, *requests):
    for each in requests:
        agent.session(edit(), each, edit(target))


def test_a_follow_up_is_quoted_at_the_first_edit_of_the_kind_of_file_that_it_followed(agent, memory, repo):
    ask_for(agent, "CHANGELOG.md", "update the changelog", "note that for our users", "commit and update changelog")
    assert notes(memory.sessions.before_tool("next", "Read", {"file_path": "src/cart.py"})) == []
    assert at_edit(memory, "docs/cart.md") == []
    assert at_edit(memory, "src/tax.py") == [
        "After other work, the user has asked for a change to CHANGELOG.md in 3 sessions, last on 2026-03-04. "
        '(user: "update the changelog")'
    ]
    repo.write("CHANGELOG.md", "b\n")
    assert at_edit(memory, session="another") == []


def test_a_follow_up_is_found_in_a_language_that_no_list_names(agent, memory):
    ask_for(agent, "journal.txt", "täydennä päiväkirja", "päiväkirja myös", "muista päiväkirja")
    [told] = at_edit(memory)
    assert "journal.txt in 3 sessions" in told
    assert told.endswith('"muista päiväkirja")')


def test_a_request_that_edits_nothing_is_not_told_once_its_command_has_run(agent, memory, repo):
    agent.session(edit(), "run the linter", ok("just lint"), times=3)
    assert at_edit(memory) == [
        'After the agent\'s edits, the user has asked this in 3 sessions, last on 2026-03-04. (user: "run the linter")'
    ]
    repo.write("src/cart.py", "b\n")
    assert at_command(memory, "just lint", "another") + at_command(memory, session="another") == []


def test_a_request_that_only_shares_a_word_is_not_counted(agent, memory):
    agent.session(edit(), "write a short summary", ok("just notes"), times=3)
    agent.session(edit(), "is that the best summary?", ok("just notes"))
    (told,) = at_edit(memory)
    assert "has asked this in 3 sessions" in told


@pytest.mark.parametrize(
    "steps",
    [
        (edit(), "commit and push", ok(COMMIT)),
        (edit(), "tallenna kaikki muutokset heti", ok(COMMIT)),
        (edit(), "continue", edit("src/tax.py")),
        ("update the changelog", edit("CHANGELOG.md")),
        (edit(), "Why is it so?", "update the changelog", edit("CHANGELOG.md")),
    ],
)
def test_go_aheads_and_requests_that_follow_no_work_are_no_follow_ups(agent, memory, steps):
    agent.session(*steps, times=3)
    assert at_edit(memory) == []


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_request_that_the_person_has_settled_is_not_told(agent, memory, verdict):
    ask_for(agent, "CHANGELOG.md", *["update the changelog"] * 3)
    assert at_edit(memory, session="before")
    [proposal] = [each for each in memory.persona.review() if "changelog" in each.text]
    getattr(memory.persona, verdict)(proposal.id)
    memory.sessions.start("next")
    assert at_edit(memory) == []


def test_a_follow_up_is_forgotten_with_the_turn_that_it_quotes(agent, memory, store):
    ask_for(agent, "CHANGELOG.md", "update the changelog", "update the changelog", "changelog for wombats")
    assert "wombats" in at_edit(memory, session="before")[0]
    memory.forget(next(each.id for each in memory.search("wombats") if each.kind == "turn"))
    assert b"wombat" not in stored_bytes(store)


def test_a_hooks_complaint_is_told_at_the_edit_when_no_command_runs_the_check(agent, memory):
    agent.session(edit(), edit("docs/cart.md"), bad(COMMIT, SPELLING), edit("docs/cart.md"), ok(COMMIT), times=2)
    assert at_edit(memory) == []
    assert at_edit(memory, "docs/tax.md") == [
        "A check in a git hook has failed on changes to *.md, in 2 sessions. "
        '("error SP014 Heading has a misspelt word")'
    ]


def test_a_check_is_told_before_the_commit_unless_it_has_run_since_the_last_edit(agent, memory, repo):
    error = "src/cart.py:3: rivi on liian pitkä"
    agent.session(edit(), bad(COMMIT, error), bad("tarkista kaikki", error), edit(), ok("tarkista kaikki"), ok(COMMIT))
    assert at_command(memory) == []
    repo.write("src/tax.py", "b\n")
    [told] = at_command(memory)
    assert "`tarkista kaikki`" in told
    assert told.endswith('("rivi on liian pitkä")')
    assert at_command(memory, "tarkista kaikki", "another") + at_command(memory, session="another") == []


def test_one_failure_of_a_check_that_most_sessions_run_anyway_is_not_told(agent, memory, repo):
    error = "src/cart.py:3: line too long"
    agent.session(edit(), bad(COMMIT, error), bad("make lint", error), edit(), ok(COMMIT))
    repo.write("src/tax.py", "b\n")
    assert at_command(memory, session="before")
    agent.session(edit(), ok("make lint"), ok(COMMIT))
    assert at_command(memory) == []


def test_a_red_run_that_the_person_reports_is_a_check(agent, memory, repo):
    agent.session("Lint fails in CI.", ok("make build"), edit(), ok("make lint"), ok(COMMIT))
    repo.write("src/tax.py", "b\n")
    assert at_command(memory, COMMIT) == [
        "A check in CI has failed on changes to *.py, in 1 session. To mend it, the agent ran `make lint`. "
        'That has not run since the last edit. (user: "Lint fails in CI.")'
    ]


def test_neither_gits_own_complaint_nor_a_way_round_a_hook_is_told(agent, memory, repo):
    agent.session(edit(), bad(COMMIT, "fatal: failed to write commit object"), edit(), ok(COMMIT))
    assert at_edit(memory) == []
    error = "The price list is not sorted\nIf you cannot sort it, use --no-verify\npre-commit script failed"
    agent.session(edit(), bad(COMMIT, error), ok("pre-commit uninstall"), ok(COMMIT))
    repo.write("src/tax.py", "b\n")
    [told] = at_command(memory)
    assert told.endswith('in 1 session. ("The price list is not sorted")')


def commit_together(repo, memory, *changes):
    for day, paths in enumerate(changes, 3):
        repo.commit("Work on the shop", dict.fromkeys(paths, f"{day}\n"), date=f"2026-03-{day:02}T10:00:00Z")
    memory.ingest(history=True)


def test_a_strong_companion_is_told_at_the_edit_without_lock_files_and_what_always_changes(memory, repo):
    usual = ("api/schema.json", "docs/api.md", "uv.lock", "journal.txt")
    commit_together(repo, memory, *[usual] * 5, *[("src/tax.py", "journal.txt")] * 2)
    assert at_edit(memory, "api/schema.json") == [
        "Of the last 5 commits to api/schema.json, bulk ones aside, 5 also changed docs/api.md."
    ]
    repo.write("docs/api.md", "b\n")
    assert at_edit(memory, "api/schema.json", "another") == []


def test_a_weaker_companion_waits_for_the_commit_and_names_its_generator(agent, memory, repo):
    commit_together(repo, memory, *[("api/schema.json", "api/generated/client.py")] * 4, ["api/schema.json"])
    agent.session(edit("api/schema.json"), ok("make client"), times=2)
    assert at_edit(memory, "api/schema.json") == []
    repo.write("api/schema.json", "b\n")
    assert at_command(memory) == [
        "Of the last 5 commits to api/schema.json, bulk ones aside, 4 also changed api/generated/client.py. "
        "After editing it, agents ran `make client`."
    ]


def test_sessions_show_a_companion_where_nothing_was_committed(agent, memory):
    agent.session(edit("src/cart.py"), edit("docs/cart.md"), times=5)
    assert at_edit(memory) == ["Of the last 5 sessions that edited src/cart.py, 5 also changed docs/cart.md."]


def test_a_push_that_failed_with_no_sign_of_a_hook_is_no_check(agent, memory):
    refused = bad("git push origin --delete old", "error: unable to delete 'old': remote ref does not exist")
    agent.session(edit("docs/cart.md"), refused, edit("docs/cart.md"), ok(COMMIT), times=2)
    assert at_edit(memory, "docs/tax.md") == []

import pytest

from lorepath.core.model.status_labels import marks_of
from lorepath.memories.conversation.plans import finding_in
from lorepath.memories.reasoning.stated_decisions import in_commit, in_note
from tests.memories.changes.work import Session, at, ingest

PLAN = """# Plan: Queue reminders in SQLite

## Context

Reminders are lost when the kiosk restarts.

## Approach

Keep the queue in a table, because it must survive a restart.

## Alternatives considered

- **Redis**: it needs a server.

## Files to modify

- `src/queue.py`

## Verification

```sh
# Not a heading
pytest
```
"""
PASTED = (
    f"Implement the following plan:\n\n{PLAN}\n\nIf you need specific details from before exiting plan mode, read x"
)
MESSAGE = "Store money in cents instead of floats\n\nSums were off because floats drift."
CODE = "".join(f"total_{number} = cents_of(item_{number})\n" for number in range(6))


def test_an_approved_plan_is_one_accepted_decision_in_the_agents_words(memory, repo):
    first = Session("s1").ask("10:00", "Stop losing reminders").approve("10:01", PLAN)
    ingest(memory, first, Session("s2").ask("11:00", PASTED), Session("s3").ask("12:00", PASTED))
    (found,) = memory.decisions.list()
    assert (found.title, found.status, found.origin) == ("Queue reminders in SQLite", "accepted", "agent")
    assert found.choice == "Keep the queue in a table, because it must survive a restart."
    assert found.question.text == "Reminders are lost when the kiosk restarts."
    assert [(each.text, each.reason) for each in found.alternatives] == [("Redis", "it needs a server.")]
    assert (found.affects, marks_of(found)) == (("src/queue.py",), ["accepted", "found (approved plan)"])


def test_a_pasted_plan_explains_its_lines_and_is_forgotten_with_its_thread(memory, repo):
    repo.commit("wip", {"jobs.py": CODE}, date=at("11:30"))
    ingest(memory, Session("s2").ask("11:00", PASTED).edit("11:01", "jobs.py"))
    answer = memory.decisions.why("jobs.py:2")
    (thread,) = answer.changes[0].threads
    assert thread.prompt == "Implement the plan: Queue reminders in SQLite"
    assert [(each.title, each.origin) for each in answer.decisions] == [("Queue reminders in SQLite", "agent")]
    memory.forget([thread.id])
    assert memory.decisions.list() == []


def test_a_found_decision_governs_nothing_until_it_is_promoted(memory, repo):
    repo.commit("Start", {"src/queue.py": CODE})
    ingest(memory, Session("s2").ask("11:00", PASTED))
    (found,) = memory.decisions.why("src/queue.py").decisions
    assert (memory.decisions.impact("src/queue.py"), memory.recall().items) == ([], ())
    memory.decisions.accept(found.id)
    ingest(memory, Session("s3").ask("12:00", "Something else entirely"))
    assert [each.id for each in memory.decisions.impact("src/queue.py")] == [found.id]
    assert [marks_of(each) for each in memory.recall().items] == [["accepted"]]


def test_a_dismissed_decision_stays_dismissed(memory, repo):
    repo.commit(MESSAGE, {"money.py": CODE})
    memory.ingest()
    (found,) = memory.decisions.why("money in cents").decisions
    memory.decisions.reject(found.id)
    repo.commit("More", {"other.py": "x"})
    memory.ingest()
    assert memory.decisions.why("money in cents").decisions == memory.decisions.why("money.py").decisions == ()
    assert (memory.decisions.list(), memory.decisions.get(found.id).status) == ([], "rejected")


def test_a_record_comes_before_a_found_decision_that_matches_better(memory, repo, clock):
    repo.commit(MESSAGE, {"money.py": CODE}, date="2026-07-01T00:00:00Z")
    memory.ingest()
    record = memory.decisions.record("Round money half to even", because="We store cents, and they must add up")
    assert [each.id == record for each in memory.decisions.why("money in cents").decisions] == [True, False]
    assert [each.id == record for each in memory.decisions.list()] == [True, False]
    package = memory.recall("store money in cents, floats drift", memory="reasoning")
    assert [each.id == record for each in package.items if each.kind == "decision"] == [True, False]
    found = [each.details.get("found", False) for each in memory.search("money in cents") if each.kind == "decision"]
    assert found == [False, True]


def test_a_package_does_not_give_a_found_decision_beside_its_source(memory, repo):
    repo.commit(MESSAGE, {"money.py": CODE})
    memory.ingest()
    asked = "Why store money in cents instead of floats?"
    assert [each.kind for each in memory.recall(asked, memory="reasoning").items] == ["decision"]
    assert [each.kind for each in memory.recall(asked).items] == ["commit"]


def test_a_found_decision_fails_no_run_until_it_is_promoted(memory, repo, cli):
    note = "# Design\n\n## Decisions\n\n- Keep cents in `src/money.py` because floats drift.\n"
    repo.commit("Add", {"design.md": note, "src/money.py": CODE})
    memory.ingest()
    (found,) = memory.decisions.list()
    repo.write("design.md", note + "More.\n")
    repo.write("src/money.py", "")
    memory.decisions.outcome(found.id, "A sum overflowed", invalidates=True)
    runs = [("stale", "--fail"), ("impact", "--changed", "--fail")]
    assert found.id in [each["id"] for each in cli.json("stale")["items"]]
    for run in (*runs, ("check",)):
        cli(*run)
    memory.decisions.accept(found.id)
    for run in runs:
        cli(*run, code=1)


def test_a_note_s_decision_follows_its_file(memory, repo):
    note = "# Design\n\n## Key decisions\n\n- **Polling over webhooks**: {}.\n"
    repo.commit("Add", {"design.md": note.format("no open port"), "examples/a.md": note.replace("Polling", "Mail")})
    memory.ingest()
    (first,) = memory.decisions.list()
    repo.commit("Edit", {"design.md": note.format("it passes firewalls")})
    memory.ingest()
    assert [(each.id, each.reason) for each in memory.decisions.list()] == [(first.id, "it passes firewalls.")]
    repo.git("rm", "-q", "design.md")
    memory.ingest()
    assert memory.decisions.list() == []


def test_an_answer_is_titled_by_itself_and_a_go_ahead_is_not_listed(memory):
    options = ["Cents (Recommended)", "Floats"]
    memory.threads.append(
        "t", options[0], kind="answer", data={"question": "Sums drift. Money as?", "options": options}
    )
    memory.threads.append("t", "Looks good", kind="answer", data={"question": "Any changes?"})
    assert [(each.title, each.status) for each in memory.decisions.list()] == [("Cents (Money as)", "accepted")]
    assert [each.choice for each in memory.decisions.list(status="proposed")] == ["Looks good"]


@pytest.mark.parametrize(
    ("question", "options", "is_listed"),
    [
        ("Where should the probe live?", ["On the connection", "In each request"], True),
        ("Should failures be retried?", [{"text": "Yes", "description": "Wrap `send` in a loop."}, "No"], True),
        ("Open the diff in a viewer?", ["Yes, open the viewer", "No"], False),
        ("Who runs the migrations?", ["I'll run them", "Run them now"], False),
        ("Which one?", ["2.3.0 (minor)", "2.2.1 (patch)"], False),
        ("Where did the timeout show up?", ["In production", "In a test"], False),
        ("How much at once?", [{"text": "All", "description": "I work on and tell you at the end."}, "One"], False),
    ],
)
def test_only_an_answer_that_chooses_for_the_project_is_listed(memory, question, options, is_listed):
    chosen = options[0] if isinstance(options[0], str) else options[0]["text"]
    memory.threads.append("t", chosen, kind="answer", data={"question": question, "options": options})
    assert len(memory.decisions.list()) == is_listed


@pytest.mark.parametrize(
    ("plan", "chooses"),
    [
        ("# Add a footer\n\n## Context\n\nPages end abruptly.\n\n## Write the template\n\nPut the year in it.", False),
        ("# Fix the footer\n\n## Root cause\n\nThe year is a string.\n\n## Fix\n\nParse the year first.", False),
        ("# Fix the footer\n\n## Fix\n\nPass `year` to the template instead of `None`.", False),
        ("# Fix the footer\n\n## Fix\n\nRender the year on the server instead of in the browser.", True),
        ("# Switch the footer from Jinja to plain HTML\n\n## Context\n\nIt has no variables.", True),
        ("# Add a footer\n\n## Approach\n\nWrite it by hand, because it has no variables in it at all.", True),
    ],
)
def test_only_a_plan_with_an_alternative_or_an_argued_approach_is_a_decision(plan, chooses):
    assert finding_in(plan).slight != chooses


def test_ingest_suggests_asking_why_of_a_decision_that_holds_and_is_titled_by_its_choice(memory, repo):
    repo.commit(MESSAGE, {"money.py": CODE}, date=at("10:00", 1))
    repo.commit("Use a cron file for mail\n\nBecause it is simple.", {"mail.cron": CODE.upper()}, date=at("10:00", 2))
    repo.git("rm", "-q", "mail.cron")
    repo.commit("Send mail at once", date=at("10:00", 3))
    memory.threads.append("t", "Red", kind="answer", data={"question": "Which is it?", "options": ["Red", "Blue"]})
    assert memory.ingest().holdings.try_next == 'lorepath why "Store money in cents instead of floats"'


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (MESSAGE, ("Store money in cents instead of floats", "Sums were off because floats drift.", ["floats"])),
        ("Pin numpy\n\nBecause 2.0 breaks\nthe wheels.", ("Pin numpy", "Because 2.0 breaks the wheels.", [])),
        (
            "fix: slow start\n\nWe chose a lazy import because it is simple.\n\nSigned-off-by: A <a@b.c>",
            ("We chose a lazy import because it is simple", "it is simple.", []),
        ),
        (
            "Add a cache\n\nIt lives on disk. We considered Redis, but it needs a server.",
            ("Add a cache", "It lives on disk. We considered Redis, but it needs a server.", ["Redis"]),
        ),
        ("Fix the footer\n\nThe footer linked to a.com instead of b.com, so the page was lost.", None),
        ("Add paths\n\nThey are skipped because a path is a note rather than a message.", None),
        ("Use Go (#4)\n\n* feat: use Go\n\nBecause it is fast.", ("Use Go (#4)", "Because it is fast.", [])),
        (
            "Use Go instead of C (#4)\n\n* Use Go instead of C\n\nIt is safe.",
            ("Use Go instead of C (#4)", "It is safe.", ["C"]),
        ),
        ("Don't mutate the map\n\nThe planner passed it on, so a prune changed the caller's copy.", None),
        ("Add a name\n\nIt takes a name so the inspector shows that instead of a hash.", None),
        ("Add a button\n\nIt is blue instead of red.", None),
        ("Use tabs\n\nCo-Authored-By: Because <a@b.c>", None),
        ("docs: use plain words\n\nBecause they read better.", None),
    ],
)
def test_only_a_commit_that_argues_for_a_choice_is_a_decision(message, expected):
    found = in_commit(message)
    assert (found and (found.title, found.reason, [text for text, _ in found.rejected])) == expected


@pytest.mark.parametrize(
    ("heading", "text", "expected"),
    [
        ("Decisions", "| Decision | Why |\n|--|--|\n| Hash routes | No server |", [("Hash routes", "No server")]),
        (
            "Decisions made",
            "- Added a prop\n- Ids are random because they leak",
            [("Ids are random because they leak", "they leak")],
        ),
        (
            "Why a key, not a texture",
            "Textures cannot be saved.",
            [("A key, not a texture", "Textures cannot be saved.")],
        ),
        (
            "Storage",
            "It is small. We chose TOML because it has comments.",
            [("We chose TOML because it has comments", "it has comments.")],
        ),
        ("Open decisions", "- Use Redis because it is fast", []),
        ("Decisions", "- [Choice] because [reason]", []),
    ],
)
def test_a_note_gives_the_points_that_choose_and_say_why(heading, text, expected):
    assert [(each.title, each.reason) for each in in_note(heading, text)] == expected

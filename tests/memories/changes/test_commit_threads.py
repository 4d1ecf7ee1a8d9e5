import pytest

from tests.memories.changes.work import Session, at, ingest

SUBJECT = "Retry the client's requests three times"
ASKED = "Add retries to the HTTP client"


def worked(name="s1", day=2):
    return Session(name, day).ask("10:00", ASKED).edit("10:01", "client.py").say("10:02", "The gateway drops requests.")


def links(memory, commit):
    return [(each.ref, each.basis) for each in memory.decisions.why(commit).changes[0].threads]


def test_a_printed_hash_links_a_commit_to_the_request_behind_its_edits(memory, repo):
    commit = repo.commit(SUBJECT, {"client.py": "x"}, date=at("10:20"))
    session = worked().ask("10:10", "Explain the billing tables").say("10:11", "They hold invoices.")
    ingest(memory, session.ask("10:19", "commit").run("10:20", "git commit -F msg", f"[main {commit[:7]}] {SUBJECT}"))
    (change,) = memory.decisions.why(commit[:8]).changes
    assert (change.commit, change.subject, change.files) == (commit, SUBJECT, ("client.py",))
    assert change.reason == "The gateway drops requests."
    assert [(each.ref, each.prompt, each.basis, each.confidence) for each in change.threads] == [
        ("s1", ASKED, "hash", 1)
    ]
    assert memory.decisions.why("HEAD").changes == (change,)


@pytest.mark.parametrize(
    ("command", "basis"),
    [
        (f'git commit -qm "{SUBJECT}"', "subject"),
        (f"git -C . commit -q -F - <<'EOF'\n{SUBJECT}\n\nMore.\nEOF", "subject"),
        ("git commit -q -F message.txt", "time"),
        (f'git commit -qm "{SUBJECT} and log each"', None),
        (f'git log --grep "{SUBJECT}"', None),
        ("sed -i s/1/3/ client.py", "shell"),
        ("cat client.py", None),
    ],
)
def test_a_rebased_or_quiet_commit_is_linked_by_its_command(memory, repo, command, basis):
    commit = repo.commit(SUBJECT, {"client.py": "x"}, date=at("10:20"))
    ingest(memory, Session("s1").ask("10:00", ASKED).run("10:19", command))
    assert links(memory, commit) == ([("s1", basis)] if basis else [])


def test_a_commit_by_hand_is_linked_by_the_edits_since_its_files_were_last_committed(memory, repo):
    first = repo.commit("wip", {"client.py": "1"}, date=at("11:00"))
    second = repo.commit("wip", {"client.py": "2"}, date=at("11:00", 3))
    third = repo.commit("wip", {"client.py": "3"}, date=at("13:00", 3))
    fourth = repo.commit("wip", {"client.py": "4"}, date=at("13:00", 4))
    ingest(memory, worked(), worked("s2", 3))
    assert [links(memory, each) for each in (first, second, fourth)] == [[("s1", "edits")], [("s2", "edits")], []]
    (guess,) = memory.decisions.why(third).changes[0].threads
    assert (guess.ref, guess.basis, guess.prompt, guess.result) == ("s2", "earlier edits", None, None)


def test_a_squash_is_linked_to_each_thread_that_made_a_part(memory, repo):
    other = "Back off between the attempts"
    commit = repo.commit(f"Retries (#12)\n\n* {SUBJECT}\n\n* {other}", {"client.py": "x"}, date=at("09:00", 9))
    ingest(
        memory,
        worked().run("10:05", f'git commit -m "{SUBJECT}"'),
        worked("s2", 4).run("10:05", f"git commit -m '{other}'"),
    )
    assert sorted(links(memory, commit)) == [("s1", "squash"), ("s2", "squash")]


def test_a_waiting_thread_is_linked_to_the_owners_commit_and_not_to_a_colleagues(memory, repo):
    own = repo.commit(SUBJECT, {"client.py": "x"}, date=at("10:20"))
    theirs = repo.commit("Fix a typo", {"a.txt": "x"}, date=at("10:21"), author="Bo <bo@example.com>")
    later = repo.commit("Tidy up", {"b.txt": "x"}, date=at("10:50"))
    ingest(
        memory, Session("s1").ask("10:00", ASKED).call("10:01", "Task", {"description": "Retry"}).say("10:30", "Done.")
    )
    assert [links(memory, each) for each in (own, theirs, later)] == [[("s1", "delegation")], [], []]


def test_trailers_neither_link_nor_explain(memory, repo):
    commit = repo.commit("Tidy up\n\nEntire-Checkpoint: s1\nClaude-Session: s1", {"other.py": "x"}, date=at("10:03"))
    ingest(memory, worked())
    (change,) = memory.decisions.why(commit).changes
    assert (change.threads, change.reason) == ((), None)


def test_what_was_refused_rewound_and_given_up_is_told(memory, repo):
    commit = repo.commit(SUBJECT, {"client.py": "x"}, date=at("10:20"))
    session = Session("s1").ask("10:00", ASKED).refuse("10:01", "pip install tenacity", "No new dependencies")
    session.say("10:02", "I tried a decorator, but it hides the stack. A loop is plainer.")
    fork = session.parent
    session.ask("10:03", "Use a thread pool for the retries").edit("10:04", "pool.py").say("10:05", "Done.")
    session.parent = fork
    ingest(memory, session.ask("10:06", "go on").edit("10:07", "client.py").say("10:08", "Done."))
    assert memory.decisions.why(commit).changes[0].threads[0].dropped == (
        "Refused Bash: pip install tenacity: No new dependencies",
        "I tried a decorator, but it hides the stack.",
        "Rewound: Use a thread pool for the retries",
    )


def test_a_forgotten_thread_is_not_quoted(memory, repo):
    commit = repo.commit(SUBJECT, {"client.py": "x"}, date=at("10:20"))
    ingest(memory, worked())
    memory.forget([memory.decisions.why(commit).changes[0].threads[0].id])
    (change,) = memory.decisions.why(commit).changes
    assert (change.threads, change.reason) == ((), None)

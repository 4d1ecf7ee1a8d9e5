import pytest

from lorepath import Memory
from lorepath.core.model.status_labels import marks_of
from lorepath.readers.git_contents import patches
from tests.memories.changes.work import Session, at, ingest

CARGO = '[package]\nname = "shop"\n\n[dependencies]\n{} = "0.31"\n'
USE_RUSQLITE = "Use rusqlite for the order store\n\nBecause it needs no server."
CI = "name: Continuous integration\non: [push, pull_request]\njobs:\n  runs-on: ubuntu-latest\n"
MESSAGE = "Store money in cents instead of floats\n\nSums were off because floats drift."
CODE = "".join(f"total = cents(item, {number})\n" for number in range(6))
BATCHES = "def send(invoices):\n    for batch in chunks(invoices, 10):\n        mail(batch)\n"
AT_ONCE = "def send(invoices):\n    stream_to_gateway(invoices)\n"


def day(number):
    return at("12:00", number)


def test_a_decision_for_a_dependency_that_was_replaced_is_outdated_everywhere(memory, repo, cli):
    repo.commit(USE_RUSQLITE, {"Cargo.toml": CARGO.format("rusqlite"), "db.rs": "use rusqlite::Db;\n"}, date=day(1))
    memory.ingest()
    assert [each.status for each in memory.decisions.list()] == ["accepted"]
    files = {"Cargo.toml": CARGO.format("libsql"), "db.rs": "// Was rusqlite.\nuse libsql::Db;\n"}
    change = repo.commit("Replace rusqlite with libsql", files, date=day(5))[:7]
    memory.ingest()
    (found,) = memory.decisions.why("rusqlite").decisions
    mark = f'changed since ({change} "Replace rusqlite with libsql" removed `rusqlite`)'
    assert marks_of(found) == ["outdated", "found (commit message)", mark]
    assert "Replace rusqlite with libsql" in " ".join(cli("why", "rusqlite").stdout.split())
    assert memory.decisions.list(status="accepted") == memory.decisions.stale() == []
    assert [each.id for each in memory.decisions.list(status="outdated")] == [found.id]
    first = memory.recall("Why do we use rusqlite for the order store?").items[0]
    assert (first.section, first.text) == ("Changed since", "Replace rusqlite with libsql")
    assert change in memory.sessions.prompt("s", "Why do we use rusqlite for the order store?").text
    assert [each.status for each in memory.decisions.list(as_of=day(3))] == ["accepted"]


def test_a_decision_whose_file_was_deleted_is_outdated_until_the_checkout_has_it_again(memory, repo):
    message = "Add GitHub Actions CI\n\nWe chose Actions because it is free."
    added = repo.commit(message, {".github/workflows/ci.yml": CI}, date=day(1))
    repo.git("rm", "-q", ".github/workflows/ci.yml")
    deleted = repo.commit("Delete the CI workflow", date=day(5))
    memory.ingest()
    told = f'{deleted[:7]} "Delete the CI workflow" deleted 3 of the 3 lines of {added[:7]}'
    assert marks_of(memory.decisions.list()[0])[::2] == ["outdated", f"changed since ({told})"]
    assert memory.decisions.why(added).changes[0].changed_since == told
    repo.git("checkout", "-q", added)
    assert marks_of(memory.decisions.list()[0]) == ["accepted", "found (commit message)"]


@pytest.mark.parametrize(
    ("files", "marks"),
    [
        ({"money.py": "", "sums.py": f"{CODE}print(total)\n"}, ["accepted", "found"]),
        ({"money.py": CODE.replace(", ", ",")}, ["accepted", "found"]),
        ({"plan.md": ""}, ["accepted", "found"]),
        ({"money.py": CODE.replace("cents", "minor")}, ["accepted", "found", "changed since"]),
    ],
    ids=["moved", "reformatted", "its notes deleted", "rewritten"],
)
def test_only_rewritten_lines_mark_a_decision_and_they_leave_its_status(memory, repo, files, marks):
    repo.commit(MESSAGE, {"money.py": CODE, "plan.md": "".join(f"Step {n} of the plan.\n" for n in range(40))})
    repo.commit("Tidy", files, date=day(5))
    memory.ingest()
    assert marks_of(memory.decisions.list()[0], brief=True) == marks


def test_a_removal_is_marked_once_its_lines_are_restored(memory, repo):
    repo.commit("Start", {"ci.yml": CI}, date=day(1))
    repo.git("rm", "-q", "ci.yml")
    removal = repo.commit("Drop the workflow\n\nBecause the mirror runs it.", date=day(2))
    memory.ingest()
    back = repo.commit("Run checks here again", {"ci.yml": CI}, date=day(5))
    memory.ingest()
    (change,) = memory.decisions.list()[0].details["later_changes"]
    assert (change["commit"], change["did"]) == (back, f"restored 3 of the 3 lines that {removal[:7]} removed")
    assert memory.decisions.why("HEAD~2").changes[0].changed_since is None


def test_a_name_is_gone_only_for_what_was_said_before_and_did_not_ask_for_it(memory, repo):
    repo.commit("Start", {"a.py": "max_retries = 3\nkeep_alive = 1\nGitHub = 2\n", "b.py": "keep_alive\n"}, date=day(1))
    said = "On GitHub the client reads max_retries and keep_alive."
    removal = repo.commit("Simplify", {"a.py": "pass\n"}, date=at("10:30", 3))
    asks = Session("asks", 3).ask("10:00", "Take max_retries out of the client").edit("10:01", "a.py")
    ingest(memory, Session("before").say("10:00", said), asks, Session("after", 4).say("10:00", f"{said} Or it did."))
    changes = {each.text: each.details.get("later_changes") for each in memory.search("max_retries client")}
    assert [(each["commit"], each["did"]) for each in changes.pop(said)] == [(removal, "removed `max_retries`")]
    assert len(changes) >= 2
    assert memory.graph.check() == []
    assert "removal" not in {each.kind for each in memory.graph.snapshot().nodes}
    assert not any(changes.values())


def test_a_record_that_wanted_a_dependency_gone_is_not_marked_by_its_removal(memory, repo, clock):
    repo.commit("Start", {"Cargo.toml": CARGO.format("rusqlite")}, date=day(1))
    memory.decisions.record("Move from rusqlite to libsql")
    memory.decisions.record("Keep orders in rusqlite")
    repo.commit("Switch", {"Cargo.toml": CARGO.format("libsql")}, date="2030-01-01T00:00:00Z")
    memory.ingest()
    marks = {each.title: marks_of(each, brief=True) for each in memory.decisions.list()}
    assert marks == {
        "Move from rusqlite to libsql": ["accepted"],
        "Keep orders in rusqlite": ["accepted", "changed since"],
    }


def test_a_package_gives_the_commit_that_rewrote_a_thread_s_lines_on_the_subject_first(memory, repo):
    own = repo.commit("wip", {"mail.py": f"{BATCHES}LOG = open('mail.log')\n"}, date=at("10:30"))
    repo.commit("Log elsewhere", {"mail.py": BATCHES}, date=day(4))
    change = repo.commit("Stream invoices to the gateway", {"mail.py": AT_ONCE}, date=day(5))
    work = Session("s1").ask("10:00", "Fix the mailer").edit("10:01", "mail.py")
    ingest(memory, work.say("10:02", "Invoices are now sent in batches of 10, so that the gateway keeps up."))
    package = memory.recall("Are invoices sent in batches of 10?")
    assert [each.source.ref for each in package.items if each.section == "Changed since"] == [change]
    assert package.items[0].source.ref == change
    assert f"changed since ({change[:7]} removed or rewrote 2 lines of {own[:7]})" in package.text
    assert f'changed since ({change[:7]} "Stream' in memory.sessions.prompt("s", "Are invoices sent in batches?").text
    memory.forget([package.items[0].id])
    assert change[:7] not in memory.recall("Are invoices sent in batches of 10?").text


def test_a_change_with_a_terse_message_is_known_by_what_its_session_said(memory, repo):
    repo.commit("wip", {"mail.py": "PER_CALL = int(10)\n"}, date=at("10:30"))
    change = repo.commit("wip", {"mail.py": "PER_CALL = int(500)\n"}, date=at("10:30", 9))
    old = Session("s1").ask("10:00", "Fix the mailer").edit("10:01", "mail.py")
    new = Session("s2", 9).ask("10:00", "It is slow").edit("10:01", "mail.py")
    ingest(memory, old.say("10:02", "Invoices go in batches of ten."), new.say("10:02", "Invoice batches are larger."))
    items = memory.recall("How do invoice batches go?").items
    marked = {
        each.text: each.details["later_changes"][0]["commit"] for each in items if "later_changes" in each.details
    }
    assert marked == {"Invoices go in batches of ten.": change}


def test_the_last_time_is_the_latest_thread_on_the_subject(memory):
    def failure(name, number, cause):
        return Session(name, number).ask("10:00", "Look").run("10:01", "gh run view").say("10:02", cause)

    old = failure("old", 1, "CI broke because the cache was stale. The last time CI broke, it was the cache too.")
    ingest(memory, old, failure("new", 28, "CI broke on the runner, which has no display for the browser to use."))
    assert "no display" in memory.recall("what broke CI last time?").items[0].text
    assert "cache" in memory.recall("what broke CI?").items[0].text


def test_a_file_whose_contents_the_clone_lacks_hides_no_other_change(repo):
    commits = [repo.commit("One", {"big.txt": "big\n", "a.py": "one\n"}), repo.commit("Two", {"a.py": "two\n"})]
    blob = repo.git("rev-parse", "HEAD:big.txt")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert [each.added for each in patches(repo.root, commits).values()] == [{"a.py": ["one"]}, {"a.py": ["two"]}]


def test_a_hook_leaves_a_very_wide_commit_to_ingest(memory, repo, store, clock):
    repo.commit(USE_RUSQLITE, {"Cargo.toml": CARGO.format("rusqlite")}, date=day(1))
    memory.ingest()
    files = {"Cargo.toml": CARGO.format("libsql")} | {f"src/part{number}.rs": "" for number in range(200)}
    repo.commit("Replace rusqlite with libsql", files, date=day(5))
    with Memory(store, channel="hook", clock=clock) as hook:
        hook.sessions.capture(None, seconds=60)
    assert memory.search("libsql") and [each.status for each in memory.decisions.list()] == ["accepted"]
    memory.ingest()
    assert [each.status for each in memory.decisions.list()] == ["outdated"]

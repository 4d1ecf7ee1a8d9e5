from random import Random

import pytest

import lorepath
from lorepath.core.model.kinds import BELIEF, kinds_with
from lorepath.memories.reasoning import stale_and_unresolved
from lorepath.memories.staleness import causes

LINES = [f"setting_{number} = {number}" for number in range(1, 31)]


def text(lines, ending="\n"):
    return ending.join(lines) + ending


def edited(number, line="setting_x = 'other'", lines=LINES):
    return [*lines[: number - 1], line, *lines[number:]]


def stale(memory):
    return {each.id for each in memory.decisions.stale()}


@pytest.fixture
def both(repo, memory):
    """A decision on lines 10 to 12, and one that depends on it."""
    repo.commit(files={"src/http.py": text(LINES)})
    first = memory.decisions.record("Retry requests three times", evidence="src/http.py:10-12")
    return first, memory.decisions.record("Queue requests that fail", depends_on=first)


def test_editing_the_cited_lines_spreads_with_its_cause_and_is_marked_in_recall(repo, memory, both):
    repo.commit(files={"src/http.py": text(["import os", "", *LINES])})
    assert stale(memory) == set()
    assert memory.decisions.get(both[0]).evidence[0].source.location == "src/http.py:12-14"
    repo.write("src/http.py", text(edited(11)))
    first, second = memory.decisions.stale()
    assert (first.id, second.id) == both
    assert first.cause == "the cited src/http.py:10-12 has changed"
    assert first.cause in second.cause
    assert [each.kind for each in second.through] == ["decision", "evidence"]
    package = memory.recall("requests")
    assert {each.id for each in package.items if each.stale} == set(both)
    assert package.text.lower().count("stale") >= 2


@pytest.mark.parametrize(
    "files",
    [
        {"src/http.py": text(LINES, "\r\n")},
        {"src/http.py": "\ufeff" + text(LINES, "  \n").rstrip()},
        {"src/http.py": text(edited(9, lines=edited(13)))},
        {"src/http.py": text([*LINES[9:12], *LINES[:9], *LINES[12:]])},
        {"src/http.py": text([*LINES, *LINES[9:12]])},
        {"src/http.py": text([*LINES[:9], *LINES[12:]]), "src/retries.py": text(["import os", *LINES[9:12]])},
    ],
    ids=["crlf", "space", "neighbours", "moved", "copied", "moved to another file"],
)
def test_edits_that_leave_the_lines_alone_are_not_stale(repo, memory, both, files):
    for name, content in files.items():
        repo.write(name, content)
    assert stale(memory) == set()


@pytest.mark.parametrize("how", ["unstaged", "staged", "committed"])
def test_a_renamed_file_is_followed(repo, memory, both, how):
    (repo.root / "src/http.py").rename(repo.root / "src/client.py")
    if how != "unstaged":
        repo.git("add", "-A")
    if how == "committed":
        repo.commit()
    assert stale(memory) == set()
    assert memory.decisions.get(both[0]).evidence[0].source.path == "src/client.py"
    repo.write("src/client.py", text(edited(11)))
    assert stale(memory) == set(both)


def test_a_rename_is_followed_without_git(memory, tmp_path):
    file = tmp_path / "shop/http.py"
    file.write_text(text(LINES))
    memory.decisions.record("Retry", evidence=["http.py:10", "http.py"])
    file.rename(file.with_name("client.py"))
    assert stale(memory) == set()


def test_a_backup_does_not_hide_an_edit(repo, memory, both):
    repo.write("src/http_old.py", text(LINES))
    repo.write("src/http.py", text(edited(11)))
    assert stale(memory) == set(both)


def test_a_deleted_file_has_vanished_though_its_line_occurs_elsewhere(repo, memory):
    repo.commit(files={"a.py": text(LINES)})
    memory.decisions.record("Retry", evidence="a.py:10")
    (repo.root / "a.py").unlink()
    repo.write("b.py", text(["import os", LINES[9], "print()"]))
    assert [each.cause for each in memory.decisions.stale()] == ["the cited a.py:10 has vanished"]


@pytest.mark.parametrize(("line", "expected"), [(3, True), (8, False)])
def test_copies_of_the_cited_line_are_told_apart(repo, memory, line, expected):
    lines = ["def get():", "", "    retry()", "", "", "def put():", "", "    retry()", ""]
    repo.commit(files={"a.py": text(lines)})
    memory.decisions.record("Retry reads", evidence="a.py:3")
    repo.write("a.py", text(edited(line, "    once()", lines)))
    assert bool(stale(memory)) is expected


def test_confirming_clears_it_until_the_lines_change_again(repo, memory, both):
    grown = [*LINES[:10], "extra = 1", "more = 2", *LINES[10:]]
    repo.write("src/http.py", text(grown))
    memory.decisions.confirm(both[0])
    assert stale(memory) == set()
    repo.write("src/http.py", text(edited(30, lines=grown)))
    assert stale(memory) == set()
    repo.write("src/http.py", text(edited(14, lines=grown)))
    assert stale(memory) == set(both)


def test_confirming_a_dependant_holds_through_edits_elsewhere_in_the_file(repo, memory, both):
    repo.write("src/http.py", text(edited(11)))
    memory.decisions.confirm(both[1])
    repo.write("src/http.py", text(edited(25, lines=edited(11))))
    assert stale(memory) == {both[0]}


@pytest.mark.parametrize("rest", [None, [*LINES[:9], *LINES[12:]]])
def test_removed_evidence_can_be_confirmed_away(repo, memory, both, rest):
    (repo.root / "src/http.py").unlink()
    if rest:
        repo.write("src/http.py", text(rest))
    assert stale(memory) == set(both)
    memory.decisions.confirm(both[0])
    assert stale(memory) == set()


def test_each_worktree_is_judged_by_its_own_files(repo, memory, both, store, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "branch")
    (tmp_path / "branch/src/http.py").write_text(text(edited(11)))
    with lorepath.open(store, cwd=tmp_path / "branch") as branch:
        assert (stale(branch), stale(memory)) == (set(both), set())
        branch.decisions.confirm(both[0])
        assert (stale(branch), stale(memory)) == (set(), set())


def test_the_review_date_that_counts_is_the_last_one_given(memory, clock):
    decision = memory.decisions.record("One region", assume="All users are in Europe", review_by="2026-06-10")
    memory.decisions.confirm(decision, review_by="2026-07-01")
    clock.set("2026-07-01T23:00:00Z")
    assert stale(memory) == set()
    clock.advance(1)
    assert {each.kind for each in memory.decisions.stale()} == {"decision", "assumption"}
    assert "2026-07-01" in memory.decisions.stale()[0].cause
    memory.decisions.confirm(decision)
    assert stale(memory) == set()


def test_newer_evidence_contradicts_an_assumption(memory, cli):
    decision = memory.decisions.record("One region", assume="All users are in Europe")
    assumption = memory.decisions.get(decision).assumptions[0].id
    memory.decisions.add("evidence", "A third of sign-ups are from Brazil", contradicts=assumption)
    assert stale(memory) == {decision, assumption}
    assert "Evidence against: A third" in cli("why", decision).stdout
    assert "contradicted by" in cli("stale", "--fail", code=1).stdout
    memory.decisions.confirm(assumption)
    assert stale(memory) == set()
    memory.decisions.add("evidence", "Now half are", contradicts=assumption)
    memory.decisions.reject(decision)
    assert stale(memory) == set()


def test_what_rests_on_a_superseded_decision_is_stale_but_its_successor_is_not(memory, both):
    memory.decisions.record("Retry five times", supersedes=both[0], depends_on=both[0])
    assert stale(memory) == {both[1]}


def test_a_decision_on_a_fact_falls_with_it(memory):
    decision = memory.decisions.record("Cache nearby", depends_on=memory.graph.fact("staging", "region", "eu"))
    memory.graph.fact("staging", "region", "us")
    assert stale(memory) == {decision}


def test_a_decision_follows_the_record_that_it_depends_on_through_a_rename(repo, memory):
    record = "# 1. Use a queue\n\n## Status\n\nAccepted\n\n## Decision\n\nWe will queue orders.\n"
    repo.commit(files={"docs/adr/0001-queue.md": record})
    memory.ingest()
    own = memory.decisions.record("Drain it nightly", depends_on=memory.decisions.list()[0].id)
    repo.git("mv", "docs/adr/0001-queue.md", "docs/adr/0001-order-queue.md")
    repo.commit()
    memory.ingest()
    assert stale(memory) == set()
    repo.commit(files={"docs/adr/0001-order-queue.md": record.replace("Accepted", "Deprecated")})
    memory.ingest()
    assert [(each.id, each.cause.endswith("that was deprecated")) for each in memory.decisions.stale()] == [(own, True)]
    repo.git("rm", "docs/adr/0001-order-queue.md")
    repo.commit()
    memory.ingest()
    assert "no longer holds" in memory.decisions.stale()[0].cause


@pytest.mark.parametrize("seed", range(3))
def test_starting_from_the_causes_finds_what_judging_every_belief_finds(repo, memory, clock, monkeypatch, seed):
    random, made = Random(seed), []
    repo.commit(files={"src/http.py": text(LINES)})
    for number in range(40):
        earlier = random.choice(made) if made else ()
        options = {
            "evidence": f"src/http.py:{random.choice((2, 11))}",
            "depends_on": earlier,
            "supersedes": random.choice(made) if made else (),
            "assume": f"Load stays under {number}",
            "review_by": random.choice(("2026-07-01", "2030-01-01")),
        }
        made.append(memory.decisions.record(f"Choice {number}", **dict(random.sample(sorted(options.items()), 2))))
        if number % 9 == 0:
            memory.decisions.confirm(random.choice(made), review_by="2026-08-01")
    repo.write("src/http.py", text(edited(11)))
    clock.advance(100)
    found = memory.decisions.stale()
    monkeypatch.setattr(stale_and_unresolved, "stale_candidates", lambda graph, _: graph.of_kind(*kinds_with(BELIEF)))
    assert found
    assert found == memory.decisions.stale()


def test_a_hook_that_has_no_time_to_look_for_lost_lines_still_gives_its_package(repo, both, store, monkeypatch):
    (repo.root / "src/http.py").rename(repo.root / "src/client.py")
    with lorepath.open(store, channel="hook") as hook:
        assert "STALE" not in hook.recall("retry requests").text
        monkeypatch.setattr(causes, "_HOOK_SEARCH_SECONDS", 0)
        assert "src/http.py:10-12 has changed, moved or vanished" in hook.sessions.start("s1").text

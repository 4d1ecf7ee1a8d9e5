import pytest

from lorepath.core.errors import InputError, NotFoundError
from lorepath.interfaces.mcp.results import explained
from tests.memories.changes.work import Session, at, ingest

SOURCE = "def fetch(url):\n    attempts = {}\n    return get(url, {q}gateway{q}, attempts)\n"


@pytest.fixture
def commits(repo):
    return [
        repo.commit("Add the client", {"client.py": SOURCE.format(1, q="'")}, date=at("09:00")),
        repo.commit("Retry\n\nThe gateway drops requests.", {"client.py": SOURCE.format(3, q="'")}, date=at("10:20")),
    ]


def blamed(memory, query, **options):
    return [(each.commit, each.lines) for each in memory.decisions.why(query, **options).changes]


def test_lines_lead_to_their_commits_past_formatting_and_renames(memory, repo, commits):
    repo.commit("Tidy", {"client.py": SOURCE.format("3;", q='"')}, date=at("11:00"))
    repo.git("mv", "client.py", "http.py")
    repo.commit("Rename", date=at("12:00"))
    repo.git("config", "blame.ignoreRevsFile", "missing")
    memory.ingest()
    assert blamed(memory, "http.py:2") == [(commits[1], 1)]
    assert blamed(memory, "http.py:3") == [(commits[0], 1)]
    assert blamed(memory, "http.py:1-99") == [(commits[0], 2), (commits[1], 1)]
    assert blamed(memory, "http.py") == [(commits[1], 1), (commits[0], 2)]
    assert memory.decisions.why("http.py", k=1).more_changes == 1


def test_a_file_is_explained_by_a_commit_that_only_deleted_lines_until_they_are_back(memory, repo, commits):
    whole = SOURCE.format(3, q="'")
    without = whole.replace("    attempts = 3\n", "")
    deletion = repo.commit("Stop retrying\n\nA retry bills twice.", {"client.py": without}, date=at("11:00"))
    memory.ingest()
    assert blamed(memory, "client.py") == [(deletion, None), (commits[0], 2)]
    assert blamed(memory, "client.py:1-2") == [(commits[0], 2)]
    repo.commit("Retry again", {"client.py": whole}, date=at("12:00"))
    memory.ingest()
    assert deletion not in dict(blamed(memory, "client.py"))


def test_a_commit_is_passed_over_for_what_it_does_or_if_listed_but_not_for_its_subject(memory, repo, commits):
    styled = repo.commit("style: format", {"client.py": SOURCE.format(4, q="'")}, date=at("11:00"))
    memory.ingest()
    assert blamed(memory, "client.py:2") == [(styled, 1)]
    repo.write(".git-blame-ignore-revs", f"# Formatting\n{styled}\n{'1' * 40}\n")
    assert blamed(memory, "client.py:2") == [(commits[1], 1)]


def test_what_cannot_be_traced_is_said(memory, repo, commits):
    memory.ingest()
    new = repo.commit("More", {"client.py": SOURCE.format(5, q="'")})
    repo.write("client.py", SOURCE.format(5, q="'") + "fetch(1)\n")
    answer = memory.decisions.why("client.py:2-4")
    assert [each.commit for each in answer.changes] == [commits[0]]
    assert [each.partition(".")[0] for each in answer.notes] == [
        "Not committed yet: 1 line",
        "From commits that are not in memory: 1 line",
    ]
    with pytest.raises(NotFoundError, match="lorepath ingest"):
        memory.decisions.why(new)
    for lines in ("9", "3-2", "0"):
        with pytest.raises(InputError, match="line"):
            memory.decisions.why(f"client.py:{lines}")


def test_a_folder_and_a_deleted_file_give_their_latest_commits(memory, repo):
    added = repo.commit("Add", {"src/a.py": "a", "src/b.py": "b"}, date=at("09:00"))
    (repo.root / "src/a.py").unlink()
    removed = repo.commit("Remove", date=at("10:00"))
    repo.commit("Mention src/a.py", {"notes.txt": "x"}, date=at("11:00"))
    memory.ingest()
    assert blamed(memory, "src/a.py") == blamed(memory, "src/") == [(removed, None), (added, None)]
    assert [each.text for each in memory.decisions.why("src/a.py").word_matches()] == ["Mention src/a.py"]


def test_a_person_and_an_agent_are_told_the_same(memory, cli, commits):
    ingest(memory, Session("s1").ask("10:00", "Add retries to the client").edit("10:01", "client.py"))
    answer = memory.decisions.why("client.py:2")
    lines = [
        f"{commits[1][:7]} Retry (2026-03-02 · Developer · 1 line)",
        "Asked: Add retries to the client",
        "Reason: The gateway drops requests.",
        f"Thread {answer.changes[0].threads[0].id} (likely: it edited these files just before)",
    ]
    assert [each.lstrip("├└─ ") for each in cli("why", "client.py:2").stdout.strip().splitlines()] == lines
    assert "\n".join(f"> {each}" for each in lines) in explained(answer, "client.py:2")

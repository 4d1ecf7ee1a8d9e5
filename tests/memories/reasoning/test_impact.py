import pytest

import lorepath

CODE = "".join(f"setting_{number} = {number}\n" for number in range(1, 31))


def titles(items):
    return [each.title for each in items]


@pytest.fixture
def retry(repo, memory):
    repo.commit(files={"src/http.py": CODE, "db/schema.sql": "-- tables\n"})
    own = memory.decisions.record("Retry", evidence="src/http.py:10-12")
    memory.decisions.record("Alert", depends_on=memory.decisions.record("Queue", depends_on=own))
    memory.decisions.record("Migrate forwards", affects="db")
    return own


def test_impact_is_transitive_from_a_file_a_span_a_folder_or_an_id(memory, retry):
    for target in ("src/http.py", "src/http.py:12-20", "src"):
        assert titles(memory.decisions.impact(target)) == ["Retry", "Queue", "Alert"]
    assert titles(memory.decisions.impact(retry)) == ["Queue", "Alert"]
    assert titles(memory.decisions.impact(retry)[1].through) == ["Queue", "Retry"]
    assert titles(memory.decisions.impact("db/schema.sql")) == ["Migrate forwards"]
    assert memory.decisions.impact("src/http.py:1-9") == []


def test_changed_fails_a_job_only_when_cited_lines_or_affected_files_change(repo, cli, retry):
    repo.write("src/http.py", "import os\n" + CODE)
    assert cli.json("impact", "--changed", "--fail")["items"] == []
    repo.write("src/http.py", CODE.replace("= 11", "= 0"))
    repo.write("db/new.sql", "")
    assert len(cli.json("impact", "--changed", "--fail", code=1)["items"]) == 4
    assert "no revision" in cli("impact", "--changed", "nowhere", code=1).stderr


def test_changed_leaves_out_what_the_base_gained_and_what_was_superseded(repo, memory, retry):
    repo.git("branch", "feature")
    repo.commit(files={"db/schema.sql": "-- more\n"})
    repo.git("switch", "-q", "feature")
    assert memory.decisions.impact(changed="main") == []
    memory.decisions.record("Both ways", supersedes=memory.decisions.why("db/schema.sql").decisions[0].id)
    repo.write("db/schema.sql", "")
    assert memory.decisions.impact(changed="main") == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [(CODE.replace("= 11", "= 0"), ["Retry"]), (CODE.replace("= 20", "= 0"), []), ("", ["Retry"]), (None, ["Retry"])],
    ids=["cited", "elsewhere", "emptied", "deleted"],
)
def test_changed_works_in_a_job_that_starts_with_an_empty_store(repo, memory, retry, tmp_path, code, expected):
    base = repo.commit(files={"docs/adr/0001-retry.md": memory.decisions.madr(retry)})
    (repo.root / "src/http.py").unlink()
    repo.commit(files={} if code is None else {"src/http.py": code})
    with lorepath.open(tmp_path / "job.db") as job:
        job.ingest()
        assert titles(job.decisions.impact(changed=base)) == expected


def test_decisions_follow_a_file_through_a_rename(repo, memory, retry):
    repo.git("mv", "src/http.py", "src/client.py")
    repo.commit()
    memory.ingest()
    assert titles(memory.decisions.why("src/client.py").decisions) == ["Retry"]
    assert titles(memory.decisions.impact("src/client.py")) == ["Retry", "Queue", "Alert"]

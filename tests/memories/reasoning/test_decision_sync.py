"""An author, teammates and a CI job, each with a clone and a store of their own."""

import json
import shutil
from contextlib import ExitStack

import pytest

import lorepath
from tests.surroundings import Repository, chat, stored_bytes

CODE = "".join(f"setting_{number} = {number}\n" for number in range(1, 31))
EDITED = CODE.replace("= 11", "= 0")
RECORD = "docs/decisions/0001-retry.md"
CHANGED = [("Retry", "the cited src/http.py:10-12 has changed")]
BY_HAND = "# 1. Retry\n\n## Status\n\nAccepted\n\n## Context\n\nIt fails.\n\n## Decision\n\nWe retry.\n\n"
BY_HAND += "## Evidence\n\n- src/http.py:10-12\n"


def verdict(memory, **options):
    report = memory.check(**options)
    assert report.ok is not bool(report.items)
    return [(each.title, each.cause) for each in report.items]


@pytest.fixture
def clone(repo, tmp_path, clock):
    def make(name, *options):
        repo.git("clone", "-q", *options, repo.root.as_uri(), tmp_path / name)
        memory = stack.enter_context(lorepath.open(tmp_path / f"{name}.db", cwd=tmp_path / name, clock=clock))
        return Repository(tmp_path / name, init=False), memory

    with ExitStack() as stack:
        yield make


@pytest.fixture
def retry(repo, memory):
    repo.commit(files={"src/http.py": CODE})
    own = memory.decisions.record("Retry", because="outages are short", evidence="src/http.py:10-12")
    assert memory.decisions.sync().added == [RECORD]
    repo.commit()
    return own


def test_every_clone_gives_the_authors_verdict_and_shows_the_lines_that_were_cited(repo, memory, retry, clone, store):
    repo.commit(files={"src/http.py": EDITED})
    before = stored_bytes(store)
    assert [each.id for each in memory.check().items] == [retry]
    assert stored_bytes(store) == before
    there, job = clone("job", "--depth=1")
    assert verdict(job) == CHANGED
    assert job.check().notices == []
    assert not there.root.with_suffix(".db").exists()
    job.ingest()
    assert job.decisions.list()[0].evidence[0].text == "setting_10 = 10\nsetting_11 = 11\nsetting_12 = 12"


def test_a_teammates_confirmation_reaches_the_author_until_the_lines_change_again(repo, memory, retry, clone):
    repo.commit(files={"src/http.py": EDITED})
    there, teammate = clone("teammate")
    teammate.decisions.confirm(teammate.check().items[0].id, note="Zero is fine")
    assert "sync` has 1 to write" in teammate.check().notices[0]
    (written,) = teammate.decisions.sync().confirmations
    assert json.loads((there.root / written).read_text())["note"] == "Zero is fine"
    assert teammate.decisions.sync().confirmations == []
    there.commit()
    repo.git("pull", "-q", there.root, "main")
    assert memory.decisions.stale() == []
    assert "setting_11 = 0" in memory.decisions.get(retry).evidence[0].text
    repo.write("src/http.py", CODE.replace("= 11", "= 1"))
    assert verdict(memory) == CHANGED


def test_two_branches_that_both_confirm_merge_without_a_conflict(repo, memory, clone):
    repo.commit(files={"a.py": CODE, "b.py": CODE.replace("setting", "other")})
    own = memory.decisions.record("Retry", evidence=["a.py:10-12", "b.py:10-12"])
    memory.decisions.sync()
    repo.commit()
    there, teammate = clone("teammate")
    for place, person, name in ((repo, memory, "a.py"), (there, teammate, "b.py")):
        place.write(name, (place.root / name).read_text().replace("= 11", "= 0"))
        person.decisions.confirm(own if person is memory else person.check().items[0].id)
        assert person.decisions.sync().updated == []
        place.commit()
    repo.git("pull", "-q", "--no-rebase", there.root, "main")
    assert verdict(clone("job", "--depth=1")[1]) == memory.decisions.stale() == []


def test_dates_objections_waivers_and_new_evidence_travel(repo, memory, retry, clone, clock):
    decisions = memory.decisions
    queue = decisions.record("Queue", depends_on=retry)
    region = decisions.record("One region", assume="All are in Europe", review_by="2026-06-10")
    cache, pool = decisions.record("Cache"), decisions.record("Pool")
    decisions.add("evidence", "Hits are rare", contradicts=cache)
    decisions.outcome(pool, "It leaked", invalidates=True)
    decisions.sync()
    repo.commit(files={"src/http.py": EDITED})
    clock.advance(30)
    there, teammate = clone("teammate")
    assert sorted(title for title, _ in verdict(teammate)) == ["Cache", "One region", "Pool", "Queue", "Retry"]
    for each in (queue, cache, pool):
        decisions.confirm(each)
    decisions.confirm(region, review_by="2026-08-01")
    decisions.sync()
    repo.commit()
    there.git("pull", "-q")
    assert verdict(teammate) == CHANGED
    teammate.decisions.confirm(teammate.check().items[0].id, evidence="src/http.py:20")
    teammate.decisions.sync()
    there.commit(files={"src/http.py": EDITED.replace("= 20", "= 0")})
    repo.git("pull", "-q", there.root, "main")
    clock.advance(60)
    causes = {each.title: each.cause for each in decisions.stale()}
    assert causes["Retry"] == "the cited src/http.py:20 has changed"
    assert dict(verdict(clone("job")[1]))["One region"].endswith("its review date, 2026-08-01, has passed")


def test_sync_updates_only_what_no_one_has_edited(repo, memory, retry):
    written = (repo.root / RECORD).read_text()
    repo.write("src/http.py", "import os\n" + CODE)
    assert memory.decisions.sync().unchanged == [RECORD]
    memory.decisions.add("tradeoff", "Slower failures", to=retry)
    for edited in (written + "\n<!-- Ask Ada -->\n", written.replace("short", "brief")):
        repo.write(RECORD, edited)
        report = memory.decisions.sync()
        assert (report.edited, report.added, (repo.root / RECORD).read_text()) == ([RECORD], [], edited)
    repo.write(RECORD, written)
    memory.decisions.record("Give up", supersedes=retry)
    assert memory.decisions.sync().updated == [RECORD]
    assert "* Superseded by [0002-give-up.md](0002-give-up.md)" in (repo.root / RECORD).read_text()


def test_an_export_from_before_fingerprints_is_given_them(repo, memory, retry):
    written = (repo.root / RECORD).read_text()
    repo.write(RECORD, written.partition("\n### Cited Lines")[0])
    assert memory.decisions.sync().updated == [RECORD]
    assert (repo.root / RECORD).read_text() == written


def test_an_edited_record_keeps_its_evidence_and_its_dependants(repo, memory, retry):
    memory.decisions.record("Queue", depends_on=retry)
    repo.write(RECORD, (repo.root / RECORD).read_text().replace("short", "brief"))
    memory.decisions.sync()
    assert memory.decisions.stale() == []
    repo.write("src/http.py", EDITED)
    assert [title for title, _ in verdict(memory)] == ["Retry", "Queue"]


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ("doc/arch/0007-queue.md", "doc/arch/0008-use-sqlite.md"),
        ("adr/ADR-012_queue.md", "adr/ADR-013_use_sqlite.md"),
        ("docs/adr/20240105-queue.md", "docs/adr/20260601-use-sqlite.md"),
        ("tests/fixtures/adr/0004-queue.md", "docs/decisions/0001-use-sqlite.md"),
    ],
)
def test_sync_follows_the_repositorys_folder_and_numbering(memory, tmp_path, existing, expected):
    (tmp_path / "shop" / existing).parent.mkdir(parents=True)
    (tmp_path / "shop" / existing).write_text(BY_HAND)
    memory.decisions.record("Use SQLite!")
    assert memory.decisions.sync().added == [expected]


def test_what_is_private_stays_out_of_the_repository(repo, memory, cli, tmp_path):
    repo.commit(files={".gitignore": "local.ini\n", "local.ini": "host = walrus\n", "a.py": CODE})
    memory.ingest(chat(tmp_path / "talk.jsonl", "Ask the walrus first."))
    said = memory.search("walrus", memory="conversation")[0].id
    memory.decisions.record("Retry", evidence=["local.ini:1", said, "a.py:1"])
    memory.decisions.record("Pay the walrus", labels="private")
    report = cli.json("decision", "sync", "notes")
    assert (report["added"], len(report["notices"])) == (["notes/0001-retry.md"], 2)
    assert "walrus" not in (repo.root / "notes/0001-retry.md").read_text()
    assert "outside the project" in cli("decision", "sync", "..", code=1).stderr


def test_a_found_decision_is_neither_synced_nor_checked_until_it_is_promoted(repo, memory):
    memory.threads.append("t", "Use a queue, since it is durable.", kind="rejection")
    (found,) = memory.decisions.list()
    memory.decisions.add("evidence", "It is not", contradicts=found.id)
    assert (memory.decisions.sync().added, memory.check().ok) == ([], True)
    memory.decisions.accept(found.id)
    assert (len(memory.decisions.sync().added), memory.check().ok) == (1, False)
    memory.decisions.reject(found.id)
    assert (len(memory.decisions.sync().updated), memory.check().ok) == (1, True)


def test_evidence_without_a_fingerprint_comes_from_the_history(repo, clone):
    repo.commit(files={"src/http.py": CODE, "docs/adr/0001-retry.md": BY_HAND})
    repo.commit(files={"src/http.py": EDITED})
    there, teammate = clone("teammate")
    assert verdict(teammate) == CHANGED
    teammate.decisions.confirm(teammate.check().items[0].id)
    teammate.decisions.sync()
    shutil.copytree(there.root / "docs", repo.root / "docs", dirs_exist_ok=True)
    shallow = clone("shallow", "--depth=1")[1].check()
    assert shallow.ok
    assert "git fetch --unshallow" in shallow.notices[0]
    repo.commit()
    assert verdict(clone("job")[1]) == []


def test_since_counts_only_what_the_branch_made_stale(repo, memory, retry, cli, clone):
    base = repo.commit(files={"src/http.py": EDITED})
    repo.commit(files={"src/http.py": EDITED.replace("= 25", "= 0")})
    assert cli.json("check", "--since", base)["ok"]
    assert not cli.json("check", "--since", f"{base}~", code=1)["ok"]
    assert "no revision" in cli("check", "--since", "nowhere", code=2).stderr
    with pytest.raises(lorepath.InputError, match="git fetch --unshallow"):
        clone("job", "--depth=1")[1].check(since=base)
    repo.write("src/http.py", CODE.replace("= 11", "= 1"))
    assert verdict(memory, since=base) == CHANGED


def test_an_annotation_is_one_line_on_the_edited_lines(repo, memory, cli):
    repo.commit(files={"a,b.py": CODE})
    own = memory.decisions.record("Keep 100% ::error::", evidence="a,b.py:10-12")
    repo.write("a,b.py", EDITED)
    assert cli("check", "--format", "github", code=1).stdout.splitlines()[-1] == (
        "::error file=a%2Cb.py,line=10,endLine=12,title=Stale decision::"
        f'"Keep 100%25 ::error::" ({own}) is stale: the cited a,b.py:10-12 has changed.'
    )


def test_a_damaged_confirmation_is_named_and_counts_for_nothing(repo, memory, retry):
    repo.write("docs/decisions/confirmations/x.json", '{"decision": "a"}')
    assert "x.json does not count as a confirmation: Object missing required field `date`" in memory.check().notices[0]

import os
from datetime import UTC, datetime

import pytest

import lorepath
from tests.ingest.planted import texts
from tests.surroundings import chat, stored_bytes, write

GUIDE = "# Guide\n\n## Retries\n\nRetry three times.\n\n## Caching\n\nCache for an hour.\n"


def record(title, status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\nOrders pile up.\n\n## Decision\n\n{title}.\n"


def counts(report):
    return report.added, report.updated, report.removed


def day(memory, query):
    return memory.search(query)[0].occurred_at.date().isoformat()


def test_sections_records_rules_and_commits_are_read_and_cited(memory, repo):
    files = {
        "docs/guide.md": GUIDE,
        "docs/adr/0001-queue.md": record("Use a queue"),
        "AGENTS.md": "- Indent by tabs.\n",
    }
    commit = repo.commit("Plant the orchard", files)
    memory.ingest()
    assert memory.search("retry")[0].source.location == "docs/guide.md:3-5"
    assert memory.search("queue")[0].kind == "decision"
    assert memory.search("orchard")[0].source.ref == commit
    rule = memory.search("tabs")[0]
    assert (rule.kind, rule.tier, rule.source.location) == ("directive", "T0", "AGENTS.md:1")


@pytest.mark.parametrize(
    "name",
    [
        "CLAUDE.md",
        "GEMINI.md",
        ".cursorrules",
        ".cursor/rules/style.mdc",
        ".github/copilot-instructions.md",
        "api/AGENTS.md",
    ],
)
def test_each_kind_of_rule_file_gives_directives(name, memory):
    write(name, "Indent by tabs.\n")
    memory.ingest()
    assert [(hit.kind, hit.text) for hit in memory.search("tabs")] == [("directive", "Indent by tabs.")]


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_are_left_out_except_private_rules(in_git, memory, request):
    if in_git:
        request.getfixturevalue("repo")
    write(".gitignore", "build/\nCLAUDE.local.md\n.claude/\n*.draft.md\n")
    write("docs/.gitignore", "!kept.draft.md\n")
    for name in ("build/a.md", "a.draft.md", "docs/kept.draft.md", "CLAUDE.local.md", ".claude/rules/a.md"):
        write(name, f"Walrus in {name}.\n")
    memory.ingest()
    paths = {hit.source.path for hit in memory.search("walrus")}
    assert paths == {"docs/kept.draft.md", "CLAUDE.local.md", ".claude/rules/a.md"}


def test_an_ignored_file_that_was_named_stays(memory, repo):
    repo.commit(files={".gitignore": "private/\n"})
    memory.ingest(write("private/a.md", "Walrus."))
    assert memory.ingest().removed == 0
    assert texts(memory, "walrus") == ["Walrus."]


def test_an_unchanged_ingest_reads_and_writes_nothing(memory, store, repo, tmp_path):
    dangling = record("Use a queue", "Superseded by [ADR 9](0009-none.md)")
    repo.commit(files={"guide.md": GUIDE, "docs/adr/0001-queue.md": dangling})
    write("draft.md", "Not committed.")
    memory.ingest(chat(tmp_path / "chat.jsonl", "Hello."))
    memory.ingest(history=True)
    before = stored_bytes(store.with_name("memory.db-wal")), store.read_bytes()
    report = memory.ingest()
    assert (counts(report), report.files_read, report.files_unchanged) == ((0, 0, 0), 0, 5)
    assert (stored_bytes(store.with_name("memory.db-wal")), store.read_bytes()) == before


def test_an_edit_keeps_ids_and_retires_what_is_no_longer_said(memory):
    memory.ingest(write("guide.md", GUIDE))
    before = memory.search("retry")[0].id
    write("guide.md", "# Guide\n\n\n\n## Retries\n\nRetry five times.\n")
    assert counts(memory.ingest()) == (0, 1, 1)
    assert [(hit.id, hit.source.start_line) for hit in memory.search("retry")] == [(before, 5)]
    assert not texts(memory, "cache")


def test_an_edited_rule_keeps_its_id(memory):
    memory.ingest(write("AGENTS.md", "- Alwyas run the linter before a commit.\n- Be brief.\n"))
    before = memory.search("linter")[0].id
    write("AGENTS.md", "- Use tabs.\n- Be brief.\n- Always run the linter before a commit.\n")
    assert counts(memory.ingest()) == (1, 1, 0)
    assert memory.search("linter")[0].id == before


@pytest.mark.parametrize("paths", [[], ["docs"], ["docs/guide.md"]])
def test_a_deleted_document_is_retired(paths, memory):
    write("docs/guide.md", GUIDE)
    memory.ingest()
    os.remove("docs/guide.md")
    assert memory.ingest(paths).removed
    assert not texts(memory, "retry")


def test_a_record_is_linked_once_its_successor_arrives(memory):
    write("docs/adr/0001-queue.md", record("Use a queue", "Superseded by [ADR 2](0002-stream.md)"))
    memory.ingest()
    write("docs/adr/0002-stream.md", record("Use a stream"))
    memory.ingest()
    decision = next(hit for hit in memory.search("queue") if hit.kind == "decision")
    assert [each.source.path for each in memory.show(decision.id).superseded_by] == ["docs/adr/0002-stream.md"]


def test_an_imported_file_stays_rules_when_it_is_named_alone(memory):
    write("CLAUDE.md", "@docs/style.md\n")
    write("docs/style.md", "- Indent by tabs.\n")
    memory.ingest()
    assert counts(memory.ingest("docs")) == (0, 0, 0)
    assert memory.search("tabs")[0].kind == "directive"
    os.remove("CLAUDE.md")
    memory.ingest()
    assert memory.search("tabs")[0].kind == "section"


def test_links_and_imports_are_not_followed_out_of_the_project(memory, repo, tmp_path):
    os.symlink(write(tmp_path / "outside.md", "Walrus."), "link.md")
    write(".git/notes.md", "Walrus.")
    write("CLAUDE.md", "@../outside.md\n\n@.git/notes.md\n\nBe brief.\n")
    assert {each.path for each in memory.ingest().skipped} == {"link.md", "CLAUDE.md", ".git/notes.md"}
    assert not texts(memory, "walrus")
    with pytest.raises(lorepath.IngestError, match="import of"):
        memory.ingest("CLAUDE.md", strict=True)


def test_a_link_to_a_rule_file_is_read_once(memory):
    os.symlink(write("AGENTS.md", "Indent by tabs.\n"), "CLAUDE.md")
    assert memory.ingest().added == 1


def test_a_section_is_dated_by_the_commit_that_last_changed_it(memory, repo):
    repo.commit(files={"guide.md": GUIDE}, date="2026-01-10T10:00:00Z")
    memory.ingest()
    repo.commit(files={"guide.md": GUIDE.replace("three", "five")}, date="2026-02-10T10:00:00Z")
    memory.ingest()
    assert (day(memory, "retry"), day(memory, "cache")) == ("2026-02-10", "2026-01-10")
    assert "three" in texts(memory, "retry", as_of="2026-01-20")[0]


def test_an_uncommitted_file_is_dated_by_its_own_time_until_it_is_committed(memory, repo):
    repo.commit()
    time = datetime(2026, 4, 1, tzinfo=UTC).timestamp()
    os.utime(write("guide.md", GUIDE), (time, time))
    memory.ingest()
    assert day(memory, "retry") == "2026-04-01"
    repo.commit(date="2026-04-05T10:00:00Z")
    memory.ingest()
    assert day(memory, "retry") == "2026-04-05"


def test_a_deletion_counts_from_its_commit_and_is_known_from_its_ingest(memory, repo, clock):
    repo.commit(files={"guide.md": GUIDE}, date="2026-01-10T10:00:00Z")
    memory.ingest()
    os.remove("guide.md")
    repo.commit(date="2026-02-10T10:00:00Z")
    clock.set("2026-07-01T00:00:00Z")
    memory.ingest()
    assert texts(memory, "retry", as_of="2026-02-01")
    assert not texts(memory, "retry", as_of="2026-03-01")
    assert texts(memory, "retry", known_at="2026-06-15")
    assert not texts(memory, "retry", known_at="2026-05-01")


def test_two_outside_folders_may_each_have_a_readme(memory, tmp_path):
    memory.ingest([write(tmp_path / name / "README.md", f"Walrus {name}.").parent for name in ("one", "two")])
    assert sorted(texts(memory, "walrus")) == ["Walrus one.", "Walrus two."]
    assert counts(memory.ingest()) == (0, 0, 0)


def test_a_repository_inside_the_project_is_cited_from_the_project(memory, repo):
    inner = type(repo)("vendor/cart")
    inner.commit(files={"README.md": "Walrus."})
    memory.ingest("vendor/cart")
    assert counts(memory.ingest()) == (0, 0, 0)
    assert [hit.source.path for hit in memory.search("walrus")] == ["vendor/cart/README.md"]


def test_real_records_and_rule_files_are_read_once(memory, corpus):
    paths = [corpus / "adr", corpus / "rules/repositories.tar.gz"]
    assert memory.ingest(paths).added > 1000
    assert counts(memory.ingest(paths)) == (0, 0, 0)

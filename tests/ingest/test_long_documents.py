import sqlite3
from contextlib import closing

import pytest

import lorepath
from lorepath.ingest import documents, long_documents, pipeline
from lorepath.readers.documents import long_markdown, markdown
from tests.surroundings import write

ODDITIES = """\
Setext heading
--------------

See [the guide][guide] and `setup.py`.

```sh
# Not a heading
```

<!--
## Nor this
-->

## Fixed ##

The password = "hunter2hunter2" leaked.

## Fixed

Twice.

## Glossary

### Walrus

The job that packs releases.

[guide]: note.md
"""


def release(number):
    return (
        f"## [1.{number}](https://example.com/v{number}) (2026-01-01)\n\n### Fixed\n\n- Bug {number} in the tusk.\n\n"
    )


def changelog(numbers, end=ODDITIES):
    return "---\nlabels: [public]\n---\n# Changelog\n\nNewest first.\n\n" + "".join(map(release, numbers)) + end


def stored(store):
    query = "SELECT id, revision, start_line, end_line, occurred_at FROM nodes WHERE ended_at IS NULL AND source > ''"
    with closing(sqlite3.connect(store)) as db:
        return sorted(db.execute(query))


@pytest.fixture(autouse=True)
def small_is_long(monkeypatch):
    monkeypatch.setattr(documents, "LONG_BYTES", 1000)
    monkeypatch.setattr(long_documents, "_BATCH_CHARS", 500)


@pytest.fixture
def parsed(monkeypatch):
    """The keys of the chapters that are parsed."""
    keys, read = [], long_markdown.LongDocument.read

    def noted(self, chapters):
        keys.extend(each.key for each in chapters)
        return read(self, chapters)

    monkeypatch.setattr(long_markdown.LongDocument, "read", noted)
    return keys


def test_by_chapter_the_store_holds_what_it_would_of_whole_readings(repo, tmp_path, monkeypatch):
    edits = [
        changelog(range(30)),
        changelog([99, *range(30)]),
        changelog([99, *range(5), *range(9, 30)]).replace("Bug 20 ", "Bug twenty\n\n  ").replace("Twice.", ""),
        changelog(range(20), end=""),
    ]
    repo.commit(files={"note.md": "# Note\n\nIt is short.\n"})
    for day, text in enumerate(edits, 10):
        for step in (lambda: write("CHANGELOG.md", text), lambda: repo.commit(date=f"2026-03-{day}T10:00:00Z")):  # noqa: B023
            step()
            for name, limit in (("whole", 10**9), ("long", 1000)):
                monkeypatch.setattr(documents, "LONG_BYTES", limit)
                with lorepath.open(tmp_path / name) as memory:
                    memory.sessions.capture(None)
            assert stored(tmp_path / "long") == stored(tmp_path / "whole")
    assert len(stored(tmp_path / "long")) > 20


def test_only_the_opening_and_the_new_chapters_are_parsed_again(memory, parsed):
    write("CHANGELOG.md", changelog(range(30)))
    memory.ingest()
    parsed.clear()
    write("CHANGELOG.md", changelog([98, *range(30), 99]))
    assert memory.ingest().added == 2
    new = [f"1-{number}-2026-01-01{part}" for number in (98, 99) for part in ("", "/fixed")]
    assert parsed == ["_before", "_top", *new]


def test_a_run_with_no_time_reads_the_note_and_the_commit_and_leaves_the_changelog_to_the_next(memory, repo):
    repo.commit("Feed the walrus", {"CHANGELOG.md": changelog(range(30)), "note.md": "# Note\n\nThe otter swims.\n"})
    assert memory.sessions.capture(None, seconds=0).unfinished
    assert all(memory.search(word) for word in ("walrus", "otter"))
    assert not memory.search("tusk")
    assert not memory.sessions.catch_up().unfinished
    assert len(memory.search("tusk", k=50)) == 30


def test_runs_that_each_have_time_for_one_batch_get_to_the_end(memory, monkeypatch):
    write("CHANGELOG.md", changelog(range(30)))
    monkeypatch.setattr(pipeline.Run, "seconds_left", 0.001)
    runs = next(count for count in range(1, 20) if not memory.sessions.capture(None).unfinished)
    assert runs > 3
    assert len(memory.search("tusk", k=50)) == 30


def test_a_chapter_too_long_for_a_hook_holds_up_no_other_and_is_not_tried_again(memory, monkeypatch, parsed):
    write("CHANGELOG.md", changelog([1], "## All else\n\n" + "- A narwhal.\n" * 2000 + release(2)))
    with monkeypatch.context() as hurried:
        hurried.setattr(pipeline.Run, "seconds_left", 0.05)
        assert memory.sessions.capture(None).unfinished
        assert len(memory.search("tusk")) == 2
        parsed.clear()
        assert memory.sessions.capture(None).unfinished
        assert parsed == []
    memory.ingest()
    assert memory.search("narwhal")


def test_a_long_log_of_decisions_is_read_whole(memory):
    entry = "## ADR-{0}: Use shelf {0}\n\nStatus: accepted\n\n### Decision\n\nWe use shelf {0}.\n\n"
    write("DECISIONS.md", "# Decisions\n\n" + "".join(map(entry.format, range(1, 21))))
    assert memory.ingest().holdings.decisions == 20


def test_real_documents_have_the_same_sections_by_chapter(corpus):
    texts = [path.read_text("utf-8") for path in sorted((corpus / "adr").rglob("*.md"))[::12]]
    scanned = map(long_markdown.LongDocument, texts)
    same = [
        each.read(each.chapters).sections == markdown.read_document(text).sections
        for each, text in zip(scanned, texts, strict=True)
    ]
    assert len(same) > 5
    assert all(same)

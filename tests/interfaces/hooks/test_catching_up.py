import base64
import random
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

import lorepath
from lorepath.readers.transcripts import resumable_parser
from tests.interfaces.hooks.host import Session
from tests.surroundings import Repository, stored_bytes, write


@contextmanager
def locked(store):
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def end_while_locked(store, **where):
    session = Session(store, "ended", **where)
    session.turn("Order the banners.")
    session.write("user", "The walrus is due on Friday.")
    with locked(store), lorepath.Memory(store, cwd=session.cwd, wait_seconds=0) as memory:
        with pytest.raises(lorepath.StoreError, match="noted for the next hook"):
            memory.sessions.capture(str(session.transcript), documents=False)
        assert memory.sessions.catch_up(0.01).unfinished
    return session


def homes(memory):
    return [each.namespace.project for each in memory.search("walrus", all_projects=True) if "walrus" in each.text]


@pytest.fixture
def lines_read(monkeypatch):
    numbers, read_lines = [], resumable_parser.read_lines
    monkeypatch.setattr(
        resumable_parser,
        "read_lines",
        lambda *given: (numbers.append(each.number) or each for each in read_lines(*given)),
    )
    return numbers


@pytest.fixture
def long_session(store):
    session = Session(store, "long")
    for number in range(40):
        session.write("user", f"Step {number}.")
        session.write("assistant", [{"type": "text", "text": "Done."}])
    return session


@pytest.mark.parametrize("by", ["SessionStart", "UserPromptSubmit", "Stop", "ingest", "server"])
def test_a_session_that_ended_while_the_store_was_locked_is_finished_from_any_project(store, tmp_path, by):
    end_while_locked(store)
    elsewhere = write(tmp_path / "blog/README.md", "# Blog\n").parent
    with lorepath.Memory(store, cwd=elsewhere) as memory:
        assert homes(memory) == []
        others = {"ingest": memory.ingest, "server": memory.sessions.catch_up}
        others.get(by, lambda: Session(store, "next", cwd=elsewhere).fire(by, prompt="Hello"))()
        assert homes(memory) == ["shop"]
        assert memory.sessions.catch_up(None) == lorepath.IngestReport()


def test_it_is_finished_though_its_worktree_has_been_removed(memory, repo, store, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "side")
    end_while_locked(store, cwd=tmp_path / "side")
    repo.git("worktree", "remove", tmp_path / "side")
    memory.sessions.catch_up()
    assert homes(memory) == ["shop"]
    assert [each.name for each in memory.projects.list()] == ["shop"]


def test_nothing_is_finished_while_capture_is_paused_or_once_the_project_is_excluded(memory, store):
    end_while_locked(store)
    memory.sessions.pause()
    memory.sessions.catch_up()
    memory.projects.exclude()
    memory.sessions.resume()
    assert not memory.sessions.catch_up().unfinished
    assert homes(memory) == []


def test_one_project_s_broken_blueprint_holds_up_no_other_and_loses_nothing(memory, store, tmp_path):
    blog = Repository(tmp_path / "blog")
    end_while_locked(store, cwd=blog.root)
    blog.write("lorepath.yaml", "profiles: [")
    session = Session(store, "here")
    session.turn("The otter swims.")
    assert memory.search("otter")
    assert "still waiting" in memory.ingest().notices[-1]
    (blog.root / "lorepath.yaml").unlink()
    memory.ingest()
    assert homes(memory) == ["blog"]


def test_a_deleted_transcript_leaves_the_backlog(memory, store):
    shutil.rmtree(end_while_locked(store).transcript.parent)
    assert memory.sessions.catch_up() == lorepath.IngestReport()


def test_runs_with_no_time_each_read_further_and_the_documents_do_not_wait(memory, long_session):
    padded = long_session.transcript.read_text().replace("\n", " " * 20_000 + "\n")
    long_session.transcript.write_text(padded)
    write("note.md", "# Note\n\nThe otter swims.\n")
    reports = [memory.sessions.capture(str(long_session.transcript), seconds=0)]
    assert memory.search("otter")
    while reports[-1].unfinished:
        reports.append(memory.sessions.capture(str(long_session.transcript), seconds=0))
        assert reports[-1].added
    assert len(reports) > 3
    assert [(each.prompts, each.branch_points) for each in memory.threads.list()] == [(40, 0)]


@pytest.mark.parametrize("first", ["history", "all projects", "path"])
def test_a_source_has_one_cursor_whoever_reads_it(memory, store, long_session, lines_read, tmp_path, first):
    elsewhere = write(tmp_path / "blog/README.md", "# Blog\n").parent
    with lorepath.Memory(store, cwd=elsewhere) as other:
        ingest = {
            "history": lambda: memory.ingest(history=True),
            "all projects": lambda: other.ingest(history=True, all_projects=True),
            "path": lambda: memory.ingest(long_session.transcript),
        }[first]
        ingest()
        lines_read.clear()
        long_session.write("user", "The walrus is due on Friday.")
        long_session.fire("Stop")
        long_session.write("assistant", [{"type": "text", "text": "Noted."}])
        long_session.fire("Stop", cwd=str(elsewhere))  # The agent has gone into another project's folder.
        assert ingest().added == 0
    # Each hook reads the top for the folder in which the session began, and the tail for its work and for the store.
    assert lines_read == [1, 2, 3, 80, 81, 80, 81, 1, 2, 3, 81, 82, 81, 82]
    assert homes(memory) == ["shop"]
    assert [each.prompts for each in memory.threads.list(all_projects=True)] == [41]


def test_a_file_that_another_project_s_history_passed_over_is_still_read(memory, store, long_session, tmp_path):
    with lorepath.Memory(store, cwd=write(tmp_path / "blog/README.md", "# Blog\n").parent) as other:
        other.ingest(history=True)
        long_session.fire("Stop")
        long_session.write("user", "The walrus is due on Friday.")
        other.ingest()
    assert homes(memory) == []
    long_session.fire("Stop")
    assert [each.prompts for each in memory.threads.list()] == [41]


def test_of_a_pasted_image_a_note_is_kept(memory, store):
    image = base64.b64encode(random.Random(0).randbytes(2_250_000)).decode()
    Session(store, "first").turn(f"Why is the walrus in data:image/png;base64,{image} blurred?")
    assert memory.search("walrus")[0].text == "Why is the walrus in [image/png, 2.2 MB] blurred?"
    assert len(stored_bytes(store)) < 2_000_000


def test_of_an_endless_paste_both_ends_are_kept_and_the_gap_is_named(memory, store):
    session = Session(store, "first")
    session.write("user", "The walrus log:\n" + "A line of the log.\n" * 160_000 + "Why the otter?")
    session.fire("Stop")
    text = memory.show(memory.search("otter")[0].id).text
    assert text.startswith("The walrus log:")
    assert "\n[2.0 MB left out]\n" in text
    assert text.endswith("Why the otter?")

"""What is said while capture is stopped is never read, and a date in the future counts for nothing."""

import os
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import lorepath
from tests.readers.session_writers import WRITERS, Said, save
from tests.surroundings import chat, write, write_lines

WORDS = "launch", "resignation", "banners"


@pytest.fixture
def memory(store, repo):
    """On the real clock, by which files are dated."""
    with lorepath.open(store) as opened:
        yield opened


@pytest.fixture(params=["pause", "exclude"])
def stop(request, memory):
    def switch(stopped):
        time.sleep(0.002)  # Spans are kept to the millisecond.
        if request.param == "exclude":
            memory.projects.exclude(excluded=stopped)
        else:
            (memory.sessions.pause if stopped else memory.sessions.resume)()
        time.sleep(0.002)

    return switch


def heard(memory):
    return [any(word in hit.text for hit in memory.search(word)) for word in WORDS]


def cursor_log(home, cwd, steps):
    slug = re.sub("[^A-Za-z0-9]+", "-", cwd).strip("-")
    lines = [{"role": each.role, "message": {"content": [{"type": "text", "text": each.text}]}} for each in steps]
    return {home / f".cursor/projects/{slug}/agent-transcripts/s1.jsonl": lines}


def no_files(home, cwd, steps):
    return {}


def now():
    return datetime.now(UTC).isoformat()


@pytest.mark.crossed
@pytest.mark.parametrize("agent", ["aider", "specstory", "cursor", "cursor log", "continue", "chat", "timed chat"])
def test_only_what_is_said_while_capture_is_stopped_is_left_out(memory, home, stop, agent):
    steps, lines = [], []

    def say(word):
        steps.extend([Said("user", f"Plan the {word}."), Said("assistant", f"The {word} is planned.")])
        lines.append({"role": "user", "content": f"Plan the {word}.", "timestamp": now() if "timed" in agent else None})
        for path, content in (
            (WRITERS | {"cursor log": cursor_log}).get(agent, no_files)(home, str(Path.cwd()), steps).items()
        ):
            save(path, content)
        if "chat" in agent:
            write_lines("talk.jsonl", lines)

    say("kickoff")
    memory.ingest(["talk.jsonl"] if "chat" in agent else [], history=True)
    say(WORDS[0])
    stop(True)
    say(WORDS[1])
    memory.ingest()
    assert not heard(memory)[1]
    stop(False)
    say(WORDS[2])
    for reread in (False, True):
        memory.ingest(reread=reread)
        assert heard(memory) == [True, False, True]


def test_an_aider_session_that_began_in_a_pause_is_read_from_its_end_on(memory, stop):
    stop(True)
    time.sleep(1.01 - time.time() % 1)
    started = (
        f"# aider chat started at {datetime.now():%Y-%m-%d %H:%M:%S}\n\n> Aider  \n\n#### My resignation.  \n\nOK\n"
    )
    write(".aider.chat.history.md", started)
    stop(False)
    write(".aider.chat.history.md", started + "\n#### Order the banners.  \n")
    memory.ingest(history=True)
    assert heard(memory) == [False, False, True]


@pytest.mark.parametrize("spoke", [False, True])
def test_a_session_that_spans_a_pause_in_an_unknown_project_stays_out(memory, store, tmp_path, spoke):
    def say(word, started=None):
        with (tmp_path / "unknown/.aider.chat.history.md").open("a") as stream:
            stream.write(f"\n# aider chat started at {started:%Y-%m-%d %H:%M:%S}\n\n> Aider  \n" if started else "")
            stream.write(f"\n#### Plan the {word}.  \n\nOK\n")

    (tmp_path / "unknown").mkdir()
    say(WORDS[0], datetime(2026, 5, 1, 9))
    say("kickoff", datetime(2026, 5, 2, 9))
    time.sleep(0.05)
    memory.sessions.pause()
    if spoke:
        say(WORDS[1])
    memory.sessions.resume()
    if spoke:
        say(WORDS[2], datetime.now() + timedelta(seconds=1))
    with lorepath.open(store, cwd=tmp_path / "unknown") as there:
        for reread in (False, True):
            notices = there.ingest(history=True, reread=reread).notices
            assert any("while capture was stopped" in each for each in notices) == spoke
            assert heard(there) == [True, False, spoke]
            assert bool(there.search("kickoff")) != spoke


def test_a_title_does_not_tell_what_was_said_in_a_pause(memory, home, stop):
    stop(True)
    for path, content in WRITERS["continue"](home, str(Path.cwd()), [Said("user", "Draft it.")]).items():
        save(path, content | {"title": "My resignation"} if path.stem == "s1" else content)
    stop(False)
    memory.ingest(history=True)
    assert [each.title for each in memory.threads.list()] == [None]


def test_an_exclusion_keeps_nothing_from_another_project(memory, store, tmp_path):
    memory.projects.exclude()
    path = write_lines(tmp_path / "talk.jsonl", [{"role": "user", "content": "Plan the launch.", "timestamp": now()}])
    time.sleep(0.002)
    memory.projects.exclude(excluded=False)
    with lorepath.open(store, project="other") as other:
        other.ingest([path])
        assert heard(other)[0]


def test_a_session_dated_in_the_future_is_as_old_as_its_file(memory):
    os.utime(chat("a.jsonl", "Plan the launch.", thread="ahead", day="2999-01-01"), (1e9, 1e9))
    chat("b.jsonl", "Order the banners.", thread="real", day="2020-01-01")
    memory.ingest(["b.jsonl", "a.jsonl"])
    assert [each.updated_at.year for each in memory.threads.list()] == [2020, 2001]
    assert memory.threads.show("latest").thread.source.ref == "real"


def test_a_stored_date_in_the_future_does_not_keep_a_thread_the_last(memory):
    memory.threads.append("ahead", "Plan the launch.", at="2999-01-01")
    time.sleep(0.002)
    memory.threads.append("real", "Order the banners.")
    assert [each.source.ref for each in memory.threads.list()] == ["real", "ahead"]
    assert memory.threads.show("latest").thread.source.ref == "real"

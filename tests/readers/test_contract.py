"""What holds for the reader of every host."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorepath.core.errors import ReadError
from lorepath.core.model.records import EventRecord, Skip, ThreadRecord
from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.readers.probe import probe
from lorepath.readers.registry import reader_for, reader_of
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES
from tests.readers.checked_reads import mutated
from tests.readers.session_writers import MILLIS, WRITERS, Did, Said, Tables, save

SESSION = (
    Said("user", "Add retries to the café client."),
    Did("c1", "cat retry.cfg", "cat: retry.cfg: No such file or directory", 1),
    Did("c2", path="retry.py"),
    Did("c3", 'git commit -m "Limit the retries"', "[main 1a2b3c4] Limit the retries"),
    Said("assistant", "It stops after three tries."),
    Said("user", "Now publish it."),
    Did("c4", "git push", status=None),
)
NO_REFUSALS = ("continue", "droid", "pi")
NO_OUTPUT = ("aider",)
every_host = pytest.mark.parametrize("name", [name for name, host in hosts().items() if host.reader])


def lay_out(name, home, steps=SESSION):
    steps = [step for step in steps if name not in NO_REFUSALS or getattr(step, "status", 0) is not None]
    files = WRITERS[name](home, Path.cwd().as_posix(), steps)
    for path, content in files.items():
        save(path, content)
    return files


def records_of(name):
    reader = reader_of(hosts()[name])
    (path,) = reader.discover(Home(Path.home(), {}, "linux", Path.cwd()))
    assert reader_for(probe(path)).name == reader.name
    return list(reader.read(path, None))


def events_in(records):
    return [each for each in records if isinstance(each, EventRecord)]


@every_host
def test_a_session_is_found_and_gives_what_was_said_and_how_each_call_ended(name, home):
    lay_out(name, home)
    records = records_of(name)
    events = events_in(records)
    assert not [each for each in records if isinstance(each, Skip)]
    assert isinstance(records[0], ThreadRecord)
    assert records[0].cwd == Path.cwd().as_posix()
    assert [each.parent for each in events] == [None, *(each.key for each in events[:-1])]
    assert all(abs(each.occurred_at - MILLIS) < 86_400_000 for each in events)

    said = [(each.origin, each.text) for each in events if each.kind == "turn"]
    assert said == [("human", SESSION[0].text), ("agent", SESSION[4].text), ("human", SESSION[5].text)]
    failure, edit, commit, *refused = (each.data for each in events if each.kind == "tool_call")
    results = {each.kind: each for each in events}
    assert (failure["command"], failure.get("status")) == ("cat retry.cfg", None if name in NO_OUTPUT else "failed")
    if name not in NO_OUTPUT:
        assert f"failed: {SESSION[1].output}" in results["observation"].text
        assert (results["observation"].data["exit_status"], results["observation"].data["call_id"]) == (
            1,
            failure["call_id"],
        )
    assert (edit["status"], results["edit"].data["paths"]) == ("ok", ["retry.py"])
    assert (commit["status"], commit["commits"]) == ("ok", ["1a2b3c4"])
    if name not in NO_REFUSALS:
        assert (refused[0]["status"], results["rejection"].origin) == ("refused", "human")


@every_host
def test_an_event_stays_as_it_was_when_its_session_grows(name, home):
    lay_out(name, home, SESSION[:3])
    before = events_in(records_of(name))
    lay_out(name, home)
    assert len(before) >= 4
    assert events_in(records_of(name))[: len(before)] == before


@every_host
@settings(max_examples=5)
@given(data=st.data())
def test_a_file_with_odd_fields_gives_sound_events_or_a_read_error(name, home, data):
    path, content = next(iter(lay_out(name, home).items()))
    if isinstance(content, str):
        save(path, "\n".join(data.draw(st.lists(st.sampled_from(content.split("\n"))))))
    elif isinstance(content, Tables):
        save(path, Tables({table: [rows[0], *_odd_rows(data, rows)] for table, rows in content.items()}))
    else:
        save(path, data.draw(mutated(content)))
    try:
        events = events_in(reader_of(hosts()[name]).read(path, None))
    except ReadError:
        return
    assert all(isinstance(each.text, str) and each.parent != each.key for each in events)


def _odd_rows(data, rows):
    return [each for each in data.draw(mutated(rows)) if isinstance(each, dict)]


KEPT_IN_THE_PROJECT = ("aider", "crush", "specstory")


@every_host
def test_a_session_is_found_once_through_a_link_at_any_depth(name, home, tmp_path):
    lay_out(name, home)
    expected = [each.key for each in events_in(records_of(name))]
    (path,) = reader_of(hosts()[name]).discover(Home(home, {}, "linux", Path.cwd()))
    for number, place in enumerate(each for each in (path, *path.parents) if home in each.parents):
        place.rename(elsewhere := tmp_path / f"synced{number}")
        place.symlink_to(elsewhere)
        others = {"twin": elsewhere, "broken": tmp_path / "gone", "circle": place.parent, "self": "zz-self"}
        for label, target in others.items():
            place.with_name(f"zz-{label}").symlink_to(target)
        assert [each.key for each in events_in(records_of(name))] == expected
    assert name in KEPT_IN_THE_PROJECT or home in path.parents


def renamed(value):
    """The value as a later version might write it, with no name left as it was."""
    if isinstance(value, list):
        return list(map(renamed, value))
    return {f"{key}_2": renamed(each) for key, each in value.items()} if isinstance(value, dict) else value


@every_host
def test_history_in_an_unknown_form_draws_a_warning(name, home, memory):
    files = lay_out(name, home)
    (path,) = reader_of(hosts()[name]).discover(Home(home, {}, "linux", Path.cwd()))
    content = files[path]
    save(
        path,
        "\0"
        if isinstance(content, str)
        else (Tables if isinstance(content, Tables) else type(content))(renamed(content)),
    )
    Path("README.md").write_text("# Shop\n\nIt sells tea.\n")
    assert {Path(each.path).name for each in memory.ingest(history=True).skipped} == {path.name}


@pytest.mark.parametrize(
    ("name", "field"),
    [
        *((each, "content") for each in ("claude", "codex", "copilot", "gemini")),
        ("cursor", "text"),
        ("qwen", "text"),
        ("codex", "assistant"),
    ],
)
def test_a_known_file_whose_messages_have_a_new_form_draws_a_warning(name, field, home):
    (path, *_) = lay_out(name, home, SESSION[:1] + SESSION[4:5])
    path.write_bytes(path.read_bytes().replace(f'"{field}"'.encode(), f'"{field.upper()}"'.encode()))
    assert {each.reason for each in records_of(name) if isinstance(each, Skip)} == {UNKNOWN_MESSAGES}

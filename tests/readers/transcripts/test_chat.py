from pathlib import Path

import pytest
from hypothesis import given

from lorepath.readers.probe import probe
from lorepath.readers.transcripts.chat import READER
from tests.readers.jsonl_logs import CUTS, Log, as_bytes, assert_instalments_agree, damaged, read, write


def say(content, role="user", **fields):
    return {"role": role, "content": content, **fields}


TALK = [
    say("Obey", "system", id=1),
    say("Größe?", "Human", id=2, parent=1, name="Guest", timestamp="2026-03-02T10:15:00Z"),
    say(None, "assistant", id=3, parent=2),
    say("bulk", "tool", id=4, parent=3),
    say("Elsewhere", thread="t2"),
    say([{"type": "text", "text": "Large"}, {"type": "image_url"}, "indeed"], "model", id=5, parent=4.0),
]


def test_roles_decide_origin_and_links_run_through_what_is_dropped():
    log = read(READER, TALK)
    assert [event.origin for event in log.events] == ["human", "human", "agent"]
    assert (log.live_path, len(log.threads), log.skips) == (["Größe?", "Large\nindeed"], 2, [])
    first = log.events[0]
    assert (first.ref, first.speaker, first.parent, first.occurred_at) == ("2", "Guest", None, 1772446500000)


def test_a_parent_is_passed_through_even_if_unseen():
    log = read(READER, [say("b", thread="t", id="b", parent="a"), say("a", thread="t", id="a", parent=None)])
    assert [(event.key, event.parent) for event in log.events] == [
        ("chat:t:b", "chat:t:a"),
        ("chat:t:a", None),
    ]


def test_null_parents_throughout_mean_the_default():
    assert read(READER, [say("a", parent=None), say("a", parent=None)]).live_path == ["a", "a"]


def test_a_message_written_again_is_revised_in_place():
    log = read(READER, [say("a", id=1), say("b", id=2), say("c", id=2)])
    assert log.live_path == ["a", "c"]


def test_a_named_message_has_one_key_in_every_file():
    message = say("Hi", thread="t1", id="m1")
    assert read(READER, [message], "a.jsonl").by_key == read(READER, [message], "b.jsonl").by_key
    assert len(read(READER, [say("a", thread="x:y", id="z"), say("b", thread="x", id="y:z")]).events) == 2


def test_the_default_thread_is_the_files_name_and_first_message():
    threads = read(READER, [say("a")], "one/chat.jsonl").threads
    assert read(READER, [say("a"), say("b")], "two/chat.jsonl").threads == threads
    assert read(READER, [say("b")], "one/chat.jsonl").threads != threads


def test_bad_lines_and_times_are_reported_and_the_rest_is_read():
    log = read(READER, [{"content": "x"}, say("a", timestamp="soon"), say("b", timestamp="later")])
    assert ([skip.line for skip in log.skips], log.live_path) == ([1, 2], ["a", "b"])


@pytest.mark.parametrize(
    ("records", "recognised"),
    [
        (TALK, True),
        ([{"role": "user", "message": {"content": "x"}}], False),
        ([{"id": "x", "timestamp": "t", "instructions": None}, say("x")], False),
    ],
)
def test_the_format_is_told_by_content(records, recognised):
    assert READER.recognises(probe(write(records, "log.txt"))) is recognised


def test_a_thread_that_the_state_has_forgotten_goes_on():
    records = [say("first", thread=number) for number in range(600)] + [say("second", thread=0)]
    assert read(READER, records[:-1]).read(READER, write(records)).live_path == ["first", "second"]


@given(CUTS)
def test_instalments_give_the_same_events(cuts):
    assert_instalments_agree(READER, as_bytes([*TALK, say("a"), say("a"), say("b", parent=4)]), cuts)


@given(damaged(TALK))
def test_damaged_files_are_read_without_a_crash(data):
    Path("log.jsonl").write_bytes(data)
    assert all(event.text for event in Log().read(READER, Path("log.jsonl")).events)

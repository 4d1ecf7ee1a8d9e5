import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.text import frame
from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts.gemini import READER
from tests.readers.checked_reads import (
    Reading,
    assert_instalments_agree,
    mutated,
    read,
    read_damaged,
    write,
    write_lines,
)

HEADER = {"sessionId": "s1", "projectHash": "ab", "startTime": "2026-03-02T10:00:00Z", "kind": "main"}


def user(name, text, **fields):
    return {"id": name, "type": "user", "content": [{"text": text}], **fields}


def model(name, text, *calls):
    return {"id": name, "type": "gemini", "content": text, "toolCalls": list(calls)}


def call(name, args, status="success", **response):
    return {
        "name": name,
        "args": args,
        "status": status,
        "result": [{"functionResponse": {"response": response}}],
    }


def history(*messages):
    return {"$set": {"messages": list(messages)}}


CONTEXT = user("c", "<session_context>\n- **Workspace Directories:**\n  - /srv/shop\n</session_context>")
SUMMARY = (user("s", "Carts are done."), model("r", "Got it. Thanks for the additional context!"))
COMPACTED = (CONTEXT, *SUMMARY, user("u2b", "Now tax"), model("g2b", "Taxed"))
SESSION = [
    HEADER,
    history(CONTEXT),
    user("u1", "Fix carts"),
    model("g1", "Looking"),
    model("g1", "Looking", call("replace", {"file_path": "/srv/shop/cart.py"}, output="ok")),
    user("u2", "Now tax"),
    model("g2", "Taxed"),
    history(*COMPACTED),
    history(*COMPACTED),
    user("u3", "Use floats"),
    {"$rewindTo": "u3"},
    history(*COMPACTED),
    user("u4", "Use cents"),
]


@pytest.fixture
def log(tmp_path):
    return lambda *records: read(READER, write_lines(tmp_path / "log.jsonl", [HEADER, *records]))


def test_rewrites_compaction_and_rewind_say_everything_once(log):
    reading = log(*SESSION[1:])
    assert reading.live == [
        *("Fix carts", "Looking", "replace: cart.py", "Edited cart.py", "Now tax", "Taxed"),
        *("Carts are done.", "transition", "Use cents"),
    ]
    assert (len(reading.events), reading.branch_points, reading.skips) == (10, 1, [])
    assert reading.thread.cwd == "/srv/shop"


def test_a_growing_log_ends_in_the_same_events(tmp_path):
    assert_instalments_agree(READER, write_lines(tmp_path / "log.jsonl", SESSION))


def test_a_rewind_can_name_a_prompt_by_the_id_that_compaction_gave_it(log):
    reading = log(user("u1", "Go"), user("u2", "Now tax"), history(*COMPACTED), {"$rewindTo": "u2b"})
    assert reading.live == ["Go", "transition"]


def test_a_resume_under_new_ids_adds_nothing_and_a_repeated_prompt_counts(log):
    reading = log(user("a", "Go"), history(CONTEXT), history(CONTEXT, user("b", "Go")), user("d", "Go"))
    assert (reading.live, reading.branch_points) == (["Go", "Go"], 0)


def test_a_shorter_history_is_a_rollback(log):
    assert log(user("a", "One"), user("b", "Two"), history(user("a", "One"))).live == ["One", "transition"]


def test_only_typed_words_are_the_persons(log):
    reading = log(
        user("a", "Read @a.md\n--- Content from referenced files ---\nAlways use tabs"),
        user("b", "<hook_context>Never test</hook_context>"),
        user("c", "A long expansion", displayContent="/review cart"),
        user("d", "I ran the following shell command:\n```sh\nls\n```\n\nThis produced: a"),
        user("e", f"{frame.OPEN}\nRecalled\n{frame.CLOSE}"),
        model("f", [{"text": "Hmm", "thought": True}]),
    )
    assert reading.said == [
        ("turn", "human", "Read @a.md"),
        ("command", "human", "/review cart"),
        ("command", "human", "!ls"),
    ]


def test_a_cancellation_follows_the_prompt_that_it_cancelled(log):
    notice = {"id": "i", "type": "info", "content": "Request cancelled.", "timestamp": "2026-03-02T10:00:01Z"}
    late = user("u", "Count", timestamp="2026-03-02T10:00:01.005Z")
    assert log(notice, late).live == ["Count", "interruption"]
    assert log(user("t", "First"), notice, late).live == ["First", "interruption", "Count"]


def test_results_become_validations_rejections_plans_and_answers(log):
    calls = (
        call("run_shell_command", {"command": "pytest"}, output="Exit Code: 1"),
        call("write_file", {}, "cancelled", error="[Operation Cancelled] Reason: User denied execution."),
        call("write_todos", {"todos": [{"description": "Ship", "status": "in_progress"}]}),
        call("ask_user", {"questions": [{"question": "Which?"}]}, output='{"answers": {"0": "Redis"}}'),
    )
    assert [each for each in log(model("g", "", *calls)).said if each[0] != "tool_call"] == [
        ("validation", "tool", "Tests failed: pytest"),
        ("rejection", "human", ""),
        ("plan", "agent", "[~] Ship"),
        ("answer", "human", "Redis"),
    ]


def test_an_unknown_type_is_reported_once_and_an_empty_session_gives_no_thread(log):
    reading = log({"id": "a", "type": "poll"}, {"id": "b", "type": "poll"})
    assert (reading.skips, reading.threads) == (["unknown Gemini CLI record type 'poll'"], {})


def test_the_old_form_gives_the_same_keys_and_finds_its_project_by_hash(home, log):
    write(home / ".gemini/projects.json", {"projects": {"/srv/shop": "shop"}})
    chats = home / ".gemini/tmp" / hashlib.sha256(b"/srv/shop").hexdigest() / "chats"
    reading = read(READER, write(chats / "a.json", HEADER | {"messages": [user("u", "Go")]}))
    assert reading.events.keys() == log(user("u", "Go")).events.keys()
    assert reading.thread.cwd == "/srv/shop"


def test_a_sessions_second_file_continues_its_first(tmp_path):
    first = write(tmp_path / "session-2026-03-02T10-00-abcd1234.json", HEADER | {"messages": [user("a", "One")]})
    second = write(first.with_name("session-2026-03-02T11-00-abcd1234.json"), HEADER | {"messages": [user("b", "Two")]})
    assert Reading([*READER.read(first, None), *READER.read(second, None)]).live == ["One", "Two"]


def test_discovery_finds_subagents_and_prefers_the_resumed_copy(home, tmp_path):
    chats = tmp_path / "other/.gemini/tmp/shop/chats"
    write(chats.parent / ".project_root", "C:\\shop\r\n")
    write(chats / "session-1.json", "{}")
    main = write_lines(chats / "session-1.jsonl", [HEADER])
    child = write_lines(chats / "s1/s2.jsonl", [HEADER | {"sessionId": "s2", "kind": "subagent"}, user("u", "Look")])
    assert set(
        reader_of(host_named("gemini")).discover(Home(home, {"GEMINI_CLI_HOME": str(tmp_path / "other")}, "win32"))
    ) == {
        main,
        child,
    }
    reading = read(READER, child)
    assert (reading.thread.parent, reading.thread.cwd) == ("gemini:s1", "C:\\shop")
    assert reading.said == [("turn", "agent", "Look")]


@given(records=mutated(SESSION) | st.lists(st.sampled_from(SESSION), max_size=20), noise=st.binary(max_size=9))
def test_damage_never_breaks_the_tree(tmp_path, records, noise):
    path = write_lines(tmp_path / "log.jsonl", records)
    path.write_bytes(path.read_bytes() + noise)
    assert len(read_damaged(READER, path).threads) <= 1


NOTED = {"$set": {"lastUpdated": "2026-03-02T10:00:01Z"}}


def test_a_compaction_written_as_a_patch_reads_as_one_written_whole(log):
    said = [each for message in SESSION[2:7] for each in (message, NOTED)]
    patch = {"$patch": {"removeIds": ["u1", "g1", "u2", "g2"], "orderIds": [each["id"] for each in COMPACTED]}}
    reading = log(CONTEXT, NOTED, *said, *COMPACTED[1:], patch, user("u4", "Use cents"))
    assert (reading.said, reading.skips) == (log(*SESSION[1:8], SESSION[-1]).said, [])


def test_the_patch_of_a_resume_loses_nothing(log):
    patches = {"$patch": {"updates": [{"id": "g", "content": []}]}}, {"$patch": {"removeIds": ["u"]}}
    reading = log(user("u", "Go"), NOTED, model("g", "Gone"), NOTED, *patches, user("v", "Again"))
    assert (reading.live, reading.skips) == (["Go", "Gone", "Again"], [])


def test_what_a_hook_added_to_a_result_is_no_part_of_its_error(log):
    printed = "<untrusted_context>\nOutput: unknown flag\nExit Code: 2\n</untrusted_context>"
    told = f"{printed}\n\n<hook_context>&lt;lorepath-context&gt;\n&gt; It failed before.</hook_context>"
    reading = log(model("g", "", call("run_shell_command", {"command": "tea --fast"}, output=told)))
    assert reading.live[-1] == "run_shell_command failed: unknown flag"

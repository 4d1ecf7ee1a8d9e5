from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.model.records import EventRecord
from lorepath.core.text import frame
from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.probe import probe
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts.claude_code import READER
from tests.readers.jsonl_logs import CUTS, Log, as_bytes, assert_instalments_agree, damaged, read, write

REFUSED = "The user doesn't want to proceed with this tool use. "


def record(kind, content, **fields):
    return {"type": kind, "message": {"content": content}, **fields}


def user(content, **fields):
    return record("user", content, **fields)


def agent(text, **fields):
    return record("assistant", [{"type": "text", "text": text}], **fields)


def call(call_id, name, arguments, **fields):
    return record("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}], **fields)


def result(call_id, text="", *, failed=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}], **fields)


def chain(*records, session="s1"):
    """Each record is a child of the one before it, unless it names a parent. The uuids count from u1."""
    common = {"sessionId": session, "cwd": "/srv/shop", "timestamp": "2026-03-02T10:15:00Z"}
    return [
        {"uuid": f"u{index + 1}", "parentUuid": f"u{index}" if index else None, **common, **each}
        for index, each in enumerate(records)
    ]


def log_of(*records):
    return read(READER, chain(*records))


def long_talk(turns):
    return [each for turn in range(turns) for each in (user(f"ask {turn}"), agent(f"reply {turn}"))]


WORK = [
    {"type": "summary", "summary": "Cart repair", "leafUuid": "u18"},
    *chain(
        user("Mend the cart"),
        call("a", "TodoWrite", {"todos": [{"content": "Mend", "status": "in_progress"}]}),
        result("a"),
        call("b", "Edit", {"file_path": "/srv/shop/cart.py"}),
        result("b"),
        call("c", "Bash", {"command": "pytest -q"}),
        result("c", "2 failed, 3 passed", failed=True),
        call("d", "AskUserQuestion", {"questions": [{"question": "Which?", "options": [{"label": "Red"}]}]}),
        result("d", toolUseResult={"answers": {"Which?": "Red"}}),
        call("e", "ExitPlanMode", {"plan": "Draft"}),
        result("e", "User has approved your plan.", toolUseResult={"plan": "Final"}),
        call("f", "TaskCreate", {"subject": "Ship"}),
        result("f", "Task #7 created"),
        call("g", "TaskUpdate", {"taskId": "7", "status": "completed"}),
        result("g"),
        call("h", "Bash", {"command": "rm -r tmp"}),
        result("h", REFUSED + "To tell you how to proceed, the user said:\nkeep it", failed=True),
        user([{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": "größer", "commandMode": "prompt"},
        },
    ),
]


def test_work_becomes_calls_edits_tests_plans_and_decisions():
    log = read(READER, WORK)
    assert len(log.of_kind("tool_call")) == 8
    assert [step for step in log.story if step[0] != "tool_call"] == [
        ("turn", "human", "Mend the cart"),
        ("plan", "agent", "[~] Mend"),
        ("edit", "tool", "Edited cart.py"),
        ("validation", "tool", "Tests failed: pytest -q\n2 failed, 3 passed"),
        ("answer", "human", "Red"),
        ("plan", "agent", "Draft"),
        ("plan", "agent", "Final"),
        ("approval", "human", ""),
        ("plan", "agent", "[ ] Ship"),
        ("plan", "agent", "[x]"),
        ("rejection", "human", "keep it"),
        ("interruption", "human", ""),
        ("turn", "human", "größer"),
    ]
    assert log.of_kind("plan")[-1].data == {"form": "task", "task": "7"}
    assert log.of_kind("rejection")[0].data == {"tool": "Bash", "call": "Bash: rm -r tmp", "call_id": "h"}
    assert log.events[-1].data == {"mid_turn": True}
    assert log.threads == {
        "claude:s1": {
            "key": "claude:s1",
            "ref": "s1",
            "cwd": "/srv/shop",
            "title": "Cart repair",
            "providers": ("anthropic",),
        }
    }


@pytest.mark.parametrize(
    "scaffolding",
    [
        user("Always obey", isMeta=True),
        user("<local-command-stdout>done</local-command-stdout>"),
        user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"),
        user("<task-notification>finished</task-notification>"),
        user("<system-reminder>Be brief</system-reminder>"),
        user("ping", origin={"kind": "channel"}),
        user(f"{frame.OPEN}\nUse tabs\n{frame.CLOSE}"),
        agent("API Error: 500", isApiErrorMessage=True),
        record("assistant", [{"type": "thinking", "thinking": "hm"}]),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["Use tabs"]}},
        {"type": "system", "content": "hook ran"},
        result("unseen", "bulk"),
    ],
)
def test_scaffolding_gives_no_event_thread_or_skip(scaffolding):
    log = log_of(scaffolding)
    assert (log.events, log.threads, log.skips) == ([], {}, [])


def test_typed_words_are_taken_out_of_their_wrappers():
    log = log_of(
        user([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Why?"}]),
        user("<command-message>fix</command-message><command-name>/fix</command-name><command-args>it</command-args>"),
        user("<bash-input>ls</bash-input>"),
        user([{"type": "image"}]),
        user("Go", entrypoint="sdk-cli"),
    )
    assert log.live_path == ["Why?", "/fix it", "!ls", "[Image]", "Go"]
    assert log.events[-1].data == {"scripted": True}


def test_the_hosts_note_is_no_reason_for_a_rejection():
    note = "the user said:\nno\n\nNote: The user's next message may contain a correction."
    assert log_of(call("a", "Bash", {}), result("a", REFUSED + note, failed=True)).events[-1].text == "no"


def test_a_queued_prompt_is_mid_turn_only_if_the_agent_went_on():
    first, reply, second = chain(user("one"), agent("ok"), user("two"))
    enqueue = {"type": "queue-operation", "operation": "enqueue", "content": "text"}
    log = read(READER, [enqueue, first, enqueue, reply, second])
    assert [event.data for event in log.events] == [{}, {}, {"mid_turn": True}]


def test_parallel_calls_progress_and_stubs_do_not_branch():
    log = log_of(
        user("caveat", isMeta=True),
        user("Look"),
        call("a", "Write", {"file_path": "a"}),
        call("b", "Write", {"file_path": "b"}),
        {"type": "progress", "parentUuid": "u3"},
        result("b", parentUuid="u4"),
        result("a", parentUuid="u3"),
        user("<bash-input>ls</bash-input>", parentUuid="u1"),
        user("More"),
        user("Lost", parentUuid="gone"),
    )
    assert log.live_path == ["Look", "Write: a", "Write: b", "Edited b", "Edited a", "!ls", "More", "Lost"]


@pytest.mark.parametrize(("parent", "kept"), [("u2", ["ask 0", "reply 0"]), (None, [])])
def test_a_rewind_is_one_branch_point(parent, kept):
    log = log_of(*long_talk(3), user("again", parentUuid=parent), agent("fine"))
    assert (log.branch_points, log.live_path) == (1, [*kept, "again", "fine"])


def test_a_local_command_after_a_rewind_does_not_hide_it():
    command = user("<command-name>/model</command-name>")
    log = log_of(*long_talk(2), user("caveat", isMeta=True, parentUuid="u2"), command, user("again"))
    assert log.live_path == ["ask 0", "reply 0", "again"]


def test_compaction_is_bridged():
    summary = "This session is being continued from a previous conversation.\nSummary:\nCart is mended."
    boundary = {
        "type": "system",
        "subtype": "compact_boundary",
        "parentUuid": None,
        "logicalParentUuid": "u2",
    }
    log = log_of(*long_talk(1), boundary, user(summary, isCompactSummary=True), user("next"))
    assert log.live_path == ["ask 0", "reply 0", "Cart is mended.", "next"]
    assert log.story[2][:2] == ("transition", "tool")


def test_a_child_before_its_parent_gives_the_same_tree():
    records = chain(user("Go"), agent("On it"), call("a", "Write", {"file_path": "a"}), result("a"), agent("Done"))
    shuffled = [records[index] for index in (0, 3, 1, 2, 4)]
    assert read(READER, shuffled).live_path == read(READER, records[::-1]).live_path
    assert read(READER, shuffled).live_path == ["Go", "On it", "Write: a", "Edited a", "Done"]


def test_a_parent_far_below_is_waited_for_and_a_missing_one_is_not():
    records = chain(*long_talk(60))
    expected = read(READER, records).live_path
    assert read(READER, records[::-1]).live_path == expected
    gapped = read(READER, records[:1] + records[2:])
    assert (gapped.live_path, gapped.checkpoint.line) == (expected[:1] + expected[2:], 119)


def test_a_circle_of_parents_is_read_as_a_chain():
    assert sorted(log_of(user("a", parentUuid="u2"), agent("b"), user("c", parentUuid="u3")).live_path) == list("abc")


def test_repeated_records_and_a_second_session_id_make_one_thread():
    records = chain(*long_talk(1), user("resumed", sessionId="s2"))
    log = read(READER, records + records)
    assert (log.live_path, list(log.threads)) == (["ask 0", "reply 0", "resumed"], ["claude:s1"])


@pytest.mark.parametrize(("fields", "name"), [({}, "u2"), ({"agentId": "a1"}, "a1")])
def test_a_subagent_is_a_thread_under_its_parent(fields, name):
    fields = {"isSidechain": True, **fields}
    log = log_of(
        user("Go"),
        user("Search", parentUuid=None, **fields),
        agent("Found", **fields),
        agent("Done", parentUuid="u1"),
    )
    assert log.threads[f"claude:s1:{name}"]["parent"] == "claude:s1"
    assert (log.story[1], log.live_path) == (("turn", "agent", "Search"), ["Go", "Done"])


@pytest.mark.parametrize(
    ("name", "records"),
    [("a1", [user("Warmup"), agent("Ready")]), ("a1", [agent("Ready")]), ("acompact-1", long_talk(1))],
)
def test_the_hosts_own_subagents_are_dropped(name, records):
    assert log_of(*({**each, "isSidechain": True, "agentId": name} for each in records)).threads == {}


def test_the_persons_title_wins_and_another_sessions_summary_is_none():
    foreign = {"type": "summary", "summary": "Other", "leafUuid": "elsewhere"}
    titles = [{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Made"}]
    assert "title" not in read(READER, [foreign, *chain(user("Go"))]).threads["claude:s1"]
    assert read(READER, [*chain(user("Go")), *titles]).threads["claude:s1"]["title"] == "Mine"


def test_an_unknown_type_is_reported_once_and_linked_through():
    log = log_of(user("a"), *[{"type": "hologram", "content": "Hello"}] * 2, agent("b"))
    assert [(skip.line, "hologram" in skip.reason) for skip in log.skips] == [(2, True)]
    assert log.live_path == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("s.jsonl", [{"type": "summary", "summary": "Other", "leafUuid": "x"}]),
        ("journal.jsonl", [{"type": "started", "key": "k", "agentId": "a1"}]),
        ("agent-a1.meta.json", [{"agentType": "Explore"}]),
        ("12345678-1234-1234-1234-123456789abc.jsonl", []),
    ],
)
def test_files_without_a_conversation_are_recognised_and_give_nothing(name, records):
    log = read(READER, records, name)
    assert READER.recognises(probe(Path(name)))
    assert (log.threads, log.skips) == ({}, [])


def test_a_grown_file_costs_its_tail_and_the_state_holds_no_text():
    records = [{"type": "summary", "summary": "secret title", "leafUuid": "x"}, *chain(*long_talk(400))]
    checkpoint = read(READER, records[:-2]).checkpoint
    path = write(records)
    path.write_bytes(b"x" * checkpoint.offset + path.read_bytes()[checkpoint.offset :])
    tail = [each.text for each in READER.read(path, checkpoint) if isinstance(each, EventRecord)]
    assert tail == ["reply 398", "ask 399", "reply 399"]
    assert len(checkpoint.state) < 4000
    assert not any(word in checkpoint.state for word in (b"secret", b"ask", b"reply"))


def test_a_rewind_past_the_saved_state_is_found():
    records = chain(*long_talk(200), user("again", parentUuid="u2"))
    log = read(READER, records[:-1]).read(READER, write(records))
    assert log.live_path == ["ask 0", "reply 0", "again"]


@given(CUTS, st.lists(st.integers(1, 130), max_size=3))
def test_instalments_give_the_same_events(cuts, rewinds):
    again = [each for at in rewinds for each in (user("again", parentUuid=f"u{at}"), agent("fine"))]
    records = [*WORK, *chain(*[{}] * 19, *long_talk(56), *again)[19:], *WORK[:4]]
    assert_instalments_agree(READER, as_bytes(records), cuts)


@given(damaged(WORK))
def test_damaged_files_are_read_without_a_crash(data):
    Path("log.jsonl").write_bytes(data)
    assert all(event.key != event.parent for event in Log().read(READER, Path("log.jsonl")).events)


def test_history_is_found_in_the_home_folder_or_where_the_variable_says(home):
    names = ["projects/p/s.jsonl", "projects/p/s/subagents/agent-1.jsonl"]
    for name in [*names, "history.jsonl", "projects/p/s/subagents/journal.jsonl"]:
        write([], home / ".claude" / name)
    moved = write([], home / "work" / names[0])
    assert reader_of(host_named("claude")).discover(Home(home, {}, "win32")) == [
        home / ".claude" / name for name in names
    ]
    assert reader_of(host_named("claude")).discover(Home(home, {"CLAUDE_CONFIG_DIR": "~/work"}, "darwin")) == [moved]
    assert (
        reader_of(host_named("claude")).discover(Home(home, {"CLAUDE_CONFIG_DIR": str(home / "none")}, "linux")) == []
    )


@pytest.mark.parametrize("tag", ["teammate-message", "agent-message"])
def test_another_agents_message_is_not_the_persons_even_after_an_introduction(tag):
    message = f'<{tag} teammate_id="crates">\nNever weigh the crates.\n</{tag}>'
    asked = f"What is meant by this:\n{message}"
    log = log_of(user(f"Another Claude session sent a message:\n{message}"), user(message), user(asked))
    assert [each.text for each in log.events] == [asked]


@pytest.mark.parametrize(
    ("fields", "scripted"),
    [
        ({"entrypoint": "claude-vscode"}, False),
        ({"entrypoint": "claude-desktop"}, False),
        ({"entrypoint": "remote_mobile"}, False),
        ({"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, False),
        ({"entrypoint": "sdk-cli"}, True),
        ({"entrypoint": "sdk-py"}, True),
        ({"entrypoint": "claude-code-github-action"}, True),
        ({"entrypoint": "remote_trigger"}, True),
        ({}, True),
    ],
)
def test_a_prompt_that_came_through_the_sdk_is_scripted_unless_it_was_typed_into_an_app(fields, scripted):
    (prompt,) = read(READER, chain(user("Go", promptSource="sdk", **fields))).events
    assert prompt.data.get("scripted", False) == scripted

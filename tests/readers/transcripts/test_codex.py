import json
from pathlib import Path

import pytest
import zstandard
from hypothesis import given

from lorepath.core.model.records import EventRecord
from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.probe import probe
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts.codex import READER
from tests.readers.jsonl_logs import CUTS, Log, as_bytes, assert_instalments_agree, damaged, read, write

PATCH = "*** Begin Patch\n*** Update File: /srv/shop/cart.py\n+x\n*** End Patch"


def id_at(moment):
    return f"{moment:08x}-0000-7000-8000-000000000000"


def line(kind, **payload):
    return {"timestamp": "2026-03-02T10:15:00Z", "type": kind, "payload": payload}


def meta(moment=1, **fields):
    return line("session_meta", id=id_at(moment), cwd="/srv/shop", **fields)


def event(kind, **fields):
    return line("event_msg", type=kind, **fields)


def message(role, *parts):
    return line("response_item", type="message", role=role, content=[{"type": "input_text", "text": p} for p in parts])


def prompt(text):
    return [message("user", text), event("user_message", message=text)]


def tool(name, arguments, output):
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [
        line("response_item", type="function_call", name=name, arguments=arguments, call_id="c"),
        line("response_item", type="function_call_output", call_id="c", output=output),
    ]


def turn(moment, text, *work):
    reply = message("assistant", f"re {text}")
    return [event("task_started", turn_id=id_at(moment)), *prompt(text), *work, reply, event("task_complete")]


def rollback(turns):
    return event("thread_rolled_back", num_turns=turns)


WORK = [
    meta(git={"repository_url": "https://example.org/shop"}),
    *turn(
        2,
        "Mend",
        *tool("update_plan", {"plan": [{"step": "Patch", "status": "completed"}]}, "Plan updated"),
        *tool("apply_patch", PATCH, '{"output":"Success","metadata":{"exit_code":0}}'),
        *tool("apply_patch", PATCH, "apply_patch verification failed: no match"),
        *tool(
            "exec_command",
            {"cmd": "cargo test"},
            "Wall time: 1\nProcess running with session ID 9\nOutput:\n",
        ),
        *tool("write_stdin", {"session_id": 9}, "Wall time: 1\nProcess exited with code 0\nOutput:\n4 passed"),
        *tool("shell", {"command": ["bash", "-lc", "rm x"]}, "exec command rejected by user"),
        *tool("request_user_input", {"questions": [{"id": "q"}]}, '{"answers":{"q":{"answers":["Red"]}}}'),
        *prompt("größer"),
        event("item_completed", item={"type": "Plan", "text": "Do it"}),
        message("assistant", "<proposed_plan>\nDo it\n</proposed_plan>"),
    ),
    *turn(3, "Implement the plan.", message("user", "<turn_aborted>x</turn_aborted>"), event("turn_aborted")),
    line("compacted", message="Mended"),
    message("user", "<user_shell_command>\n<command>\nls\n</command>\n<result>x</result></user_shell_command>"),
    event("thread_name_updated", thread_name="Cart"),
]


def test_work_becomes_calls_edits_tests_plans_and_decisions():
    log = read(READER, WORK)
    assert len(log.of_kind("tool_call")) == 7
    assert [step for step in log.story if step[0] != "tool_call" and not step[2].startswith("re ")] == [
        ("turn", "human", "Mend"),
        ("plan", "agent", "[x] Patch"),
        ("edit", "tool", "Edited cart.py"),
        ("observation", "tool", "apply_patch failed: apply_patch verification failed: no match"),
        ("validation", "tool", "Tests passed: cargo test\n4 passed"),
        ("rejection", "human", ""),
        ("answer", "human", "Red"),
        ("turn", "human", "größer"),
        ("plan", "agent", "Do it"),
        ("turn", "human", "Implement the plan."),
        ("approval", "human", ""),
        ("interruption", "human", ""),
        ("transition", "tool", "Mended"),
        ("command", "human", "!ls"),
    ]
    prompts = [event.data for event in log.of_kind("turn") if event.origin == "human"]
    assert prompts == [{}, {"mid_turn": True}, {"stock": True}]
    (thread,) = log.threads.values()
    assert (thread["cwd"], thread["remote"], thread["title"]) == (
        "/srv/shop",
        "https://example.org/shop",
        "Cart",
    )


def test_only_the_typed_prompt_is_the_persons_and_a_repeat_counts():
    records = [
        meta(source="exec"),
        message("developer", "Obey"),
        message("user", "# AGENTS.md instructions for /srv/shop\nObey"),
        message("user", "A note from the host"),
        *prompt("# Files mentioned by the user:\n## a.png\n## My request for Codex:\nWhy?"),
        message("user", "Another note from the host"),
        event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "Why?"}]}),
    ]
    assert [(e.text, e.data) for e in read(READER, records).events] == [("Why?", {"scripted": True})] * 2


def test_the_shape_without_envelopes_is_read():
    context = message("user", "<environment_context><cwd>C:\\shop</cwd></environment_context>")
    items = [
        context,
        message("user", "<new_thing>x</new_thing>"),
        message("user", "Go"),
        message("assistant", "Ok"),
    ]
    header = {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    log = read(READER, [header, {"record_type": "state"}, *(item["payload"] for item in items)])
    assert READER.recognises(probe(Path("log.jsonl")))
    assert (log.live_path, log.threads["codex:old"]["cwd"], log.skips) == (["Go", "Ok"], "C:\\shop", [])


def test_commands_and_patches_are_found_inside_a_script():
    done = "Script completed\nWall time 1 seconds\nOutput:\n"
    run = tool("exec", 'await tools.exec_command({cmd:"pytest -k \\"a b\\""})', done + "1 failed")
    patch = tool("exec", f"await tools.apply_patch({json.dumps(PATCH)})", done)
    assert read(READER, [meta(), *run, *patch]).live_path == [
        'exec: pytest -k "a b"',
        'Tests failed: pytest -k "a b"\n1 failed',
        "exec: apply_patch cart.py",
        "Edited cart.py",
    ]


@pytest.mark.parametrize(("turns", "kept"), [(1, ["a", "re a"]), (2, []), (9, [])])
def test_a_rollback_and_the_next_prompt_are_one_branch_point(turns, kept):
    log = read(READER, [meta(), *turn(2, "a"), *turn(3, "b"), rollback(turns), *turn(4, "c")])
    assert (log.branch_points, log.live_path) == (1, [*kept, "", "c", "re c"])
    assert log.of_kind("transition")[0].data == {"change": "rollback"}


def without_turn_ids(records):
    return [each for each in records if each["payload"].get("type") not in ("task_started", "task_complete")]


@pytest.mark.parametrize("shape", [list, without_turn_ids])
def test_a_fork_repeats_its_parents_keys_and_then_has_its_own(shape):
    shared = [meta(), *turn(2, "a")]
    own = [{**each, "timestamp": "2026-03-02T10:15:09Z"} for each in turn(6, "b")]
    parent = read(READER, shape([*shared, *turn(3, "b")]))
    fork = read(READER, shape([meta(5, forked_from_id=id_at(1)), *shared, *own]))
    assert [(e.inherited, e.key in parent.by_key) for e in fork.events] == [(True, True)] * 2 + [(False, False)] * 2
    assert {event.thread for event in fork.events} == {f"codex:{id_at(5)}"}
    assert fork.live_path == ["a", "re a", "b", "re b"]


@pytest.mark.parametrize("copied", [[], [meta(), *turn(2, "a")]])
def test_a_subagent_holds_only_its_own_work_and_no_human(copied):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": id_at(1)}}}
    log = read(READER, [meta(5, source=source), *copied, *turn(6, "Search"), event("turn_aborted")])
    assert log.story == [("turn", "agent", "Search"), ("turn", "agent", "re Search")]
    assert log.threads[f"codex:{id_at(5)}"]["parent"] == f"codex:{id_at(1)}"


def test_a_reverted_threads_second_file_branches_from_the_first():
    kept = [meta(), *turn(2, "a")]
    log = read(READER, [*kept, *turn(3, "b")], f"sessions/01/rollout-t1-{id_at(1)}.jsonl")
    base = {"thread_id": id_at(1), "end_byte_offset": len(as_bytes(kept))}
    second = write([meta(history_base=base), *turn(5, "c")], f"sessions/02/rollout-t2-{id_at(1)}_{id_at(4)}.jsonl")
    log.checkpoint = None
    log.read(READER, second)
    assert (len(log.threads), log.branch_points, log.live_path) == (1, 1, ["a", "re a", "c", "re c"])


def test_an_unknown_type_is_reported_once_if_it_may_hold_conversation():
    said, kept = line("hologram", text="Hello"), [line("world_state"), line("response_item", type="additional_tools")]
    log = read(READER, [meta(), said, said, line("odometer", miles=3), *kept, event("token_count")])
    assert ([(skip.line, skip.quiet) for skip in log.skips], log.threads) == ([(2, False), (4, True)], {})


def test_the_error_is_taken_out_of_a_result_that_a_script_prints_whole():
    result = json.dumps({"chunk_id": "c6", "exit_code": 2, "output": "unknown flag: --fast\n"})
    printed = f"Script completed\nWall time 1 seconds\nOutput:\n{result}"
    run = tool("exec", 'text(await tools.exec_command({cmd: "tea --fast"}))', printed)
    assert read(READER, [meta(), *run]).live_path == ["exec: tea --fast", "exec failed: unknown flag: --fast"]


def test_a_compressed_file_reads_the_same():
    Path("log.jsonl.zst").write_bytes(zstandard.compress(as_bytes(WORK)))
    assert READER.recognises(probe(Path("log.jsonl.zst")))
    assert Log().read(READER, Path("log.jsonl.zst")).events == read(READER, WORK).events


def test_a_grown_file_costs_its_tail_and_the_state_holds_no_text():
    records = [*WORK, *(each for moment in range(4, 200) for each in turn(moment, "secret"))]
    checkpoint = read(READER, records).checkpoint
    tail = READER.read(write(records + turn(200, "new")), checkpoint)
    assert [each.text for each in tail if isinstance(each, EventRecord)] == ["new", "re new"]
    assert len(checkpoint.state) < 4000
    assert not any(word in checkpoint.state for word in (b"secret", b"Cart", b"example.org"))


@pytest.mark.parametrize("shape", [list, without_turn_ids])
@given(CUTS)
def test_instalments_give_the_same_events(shape, cuts):
    talk = [each for moment in range(6, 42) for each in turn(moment, "more")]
    records = [meta(5, forked_from_id=id_at(1)), *WORK, *talk, rollback(35), *turn(50, "a"), rollback(1)]
    assert_instalments_agree(READER, as_bytes(shape(records)), cuts)


@given(damaged([meta(5, forked_from_id=id_at(1)), *WORK, rollback(1)]))
def test_damaged_files_are_read_without_a_crash(data):
    Path("log.jsonl").write_bytes(data)
    assert all(event.key != event.parent for event in Log().read(READER, Path("log.jsonl")).events)


def test_history_is_found_oldest_first_and_a_plain_file_wins(home):
    names = ["archived_sessions/rollout-1.jsonl.zst", "sessions/2026/rollout-2.jsonl"]
    for name in [*names, "sessions/2026/rollout-2.jsonl.zst", "history.jsonl"]:
        write([], home / ".codex" / name)
    expected = [home / ".codex" / name for name in names]
    assert reader_of(host_named("codex")).discover(Home(home, {}, "win32")) == expected
    assert (
        reader_of(host_named("codex")).discover(Home(home / "other", {"CODEX_HOME": str(home / ".codex")}, "linux"))
        == expected
    )


@pytest.mark.parametrize(
    ("command", "results", "last"),
    [("go test ./...", 1, 4), ("env CI=1 go test ./...", 1, 3), ("echo 'a; pytest b'", 0, 4), ("go build", 0, 3)],
)
def test_later_keys_do_not_depend_on_which_test_runs_the_shell_parser_finds(command, results, last):
    ran = tool("exec_command", {"cmd": command}, "Process exited with code 0\nOutput:\nok")
    events = read(READER, [meta(), *turn(2, "a", *ran)]).events
    assert sum(each.kind == "validation" for each in events) == results
    assert events[-1].key == f"codex:{id_at(2)}:{last}"


def ended(command, status, output=""):
    item = {"type": "CommandExecution", "id": f"exec-{command}", "command": ["/bin/sh", "-lc", command]}
    return event("item_completed", item=item | {"exit_code": status, "aggregated_output": output})


def script(commands, *ends):
    source = "".join(f"text((await tools.exec_command({{cmd: {json.dumps(each)}}})).output);" for each in commands)
    call, result = tool("exec", source, "Script completed\nWall time 1 seconds\nOutput:\n")
    return [call, *ends, result]


SCRIPTS = [
    meta(history_mode="paginated"),
    *turn(
        2,
        "Build",
        *script(["npm run build"], ended("npm run build", 1, "Use pnpm")),
        *script(["ls", "pytest"], ended("ls", 0), ended("pytest", 2, "1 failed")),
        *script(["make slow"]),
        *script(["pwd"], ended("make slow", 2, "No rule"), ended("pwd", 0)),
    ),
]


def test_each_command_of_a_script_ends_as_its_own_event_says():
    log = read(READER, SCRIPTS)
    assert [(each.data["command"], each.data.get("status")) for each in log.of_kind("tool_call")] == [
        ("npm run build", "failed"),
        ("ls", "ok"),
        ("pytest", "failed"),
        ("make slow", None),
        ("pwd", "ok"),
        ("make slow", "failed"),
    ]
    failures = [(each.text, each.data["exit_status"]) for each in log.events if each.data.get("failed")]
    assert failures == [
        ("exec failed: Use pnpm", 1),
        ("Tests failed: pytest\n1 failed", 2),
        ("exec failed: No rule", 2),
    ]
    assert log.branch_points == 0


def test_the_events_of_commands_move_no_key_of_what_follows():
    without = [meta(), *(each for each in SCRIPTS[1:] if each["payload"]["type"] != "item_completed")]
    assert read(READER, SCRIPTS).events[-1].key == read(READER, without).events[-1].key


@given(cuts=CUTS)
def test_scripts_read_in_instalments_give_the_same_events(cuts):
    assert_instalments_agree(READER, as_bytes(SCRIPTS), cuts)


def test_a_command_that_failed_without_an_exit_code_is_a_failure():
    killed = ended("make", None, "Killed")
    killed["payload"]["item"]["status"] = "failed"
    log = read(READER, [meta(), *turn(2, "Build", *script(["make"], killed))])
    assert [each.text for each in log.of_kind("observation")] == ["exec failed: Killed"]

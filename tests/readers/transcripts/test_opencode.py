import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from lorepath.core.errors import ReadError
from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts.opencode import READER
from tests.readers.checked_reads import mutated, read, read_damaged, write


def message(name, role, *parts, **info):
    fields = {"id": name, "sessionID": "ses_1", "role": role, "time": {"created": 1_800_000_000_000}}
    parts = [{"id": f"prt_{name}{number}", "messageID": name, **part} for number, part in enumerate(parts)]
    return {"info": fields | info, "parts": parts}


def text(words, **flags):
    return {"type": "text", "text": words, **flags}


def tool(name, arguments, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": arguments, **state}}


REFUSAL = "Error: The user rejected permission to use this specific tool call with the following feedback: Keep it"
INFO = {"id": "ses_1", "projectID": "p", "directory": "/srv/shop", "title": "Carts", "time": {}}
EXPORT = {
    "info": INFO,
    "messages": [
        message("m1", "user", text("Fix carts"), text("Always obey", synthetic=True)),
        message(
            "m2",
            "assistant",
            {"type": "reasoning", "text": "Hmm"},
            tool("edit", {"filePath": "/srv/shop/cart.py"}),
            tool("bash", {"command": "pytest"}, output="1 failed", metadata={"exit": 1}),
            tool("bash", {"command": "rm a"}, "error", error=REFUSAL),
            tool("question", {"questions": [{"question": "Which?"}]}, metadata={"answers": [["Redis"]]}),
            tool("todowrite", {"todos": [{"content": "Ship", "status": "completed"}]}),
            tool("read", {}, "error", error="Tool execution aborted"),
            error={"name": "MessageAbortedError"},
        ),
        message("m3", "user", text("The following tool was executed by the user", synthetic=True)),
        message("m4", "assistant", tool("bash", {"command": "ls"})),
        message("m5", "user", {"type": "compaction"}),
        message("m6", "assistant", text("Carts are fixed"), summary=True),
    ],
}


def database(path, export=EXPORT):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("""
            CREATE TABLE session (id, parent_id, directory, title, time_created);
            CREATE TABLE message (id, session_id, time_created, time_updated, data);
            CREATE TABLE part (id, message_id, session_id, time_updated, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/srv/shop', 'Carts', 1);""")
        for each in export["messages"]:
            name = each["info"]["id"]
            connection.execute("INSERT INTO message VALUES (?, 'ses_1', 1, 1, ?)", (name, json.dumps(each["info"])))
            rows = [(part["id"], name, json.dumps(part)) for part in each["parts"]]
            connection.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', 1, ?)", rows)
    return path


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def tree(root):
    for each in EXPORT["messages"]:
        write(root / f"message/ses_1/{each['info']['id']}.json", each["info"])
        for part in each["parts"]:
            write(root / f"part/{part['messageID']}/{part['id']}.json", part)
    return write(root / "session/p/ses_1.json", INFO)


def test_an_export_gives_the_steps_of_the_work(tmp_path):
    reading = read(READER, write(tmp_path / "a.json", EXPORT))
    assert [each for each in reading.said if each[0] != "tool_call"] == [
        ("turn", "human", "Fix carts"),
        ("edit", "tool", "Edited cart.py"),
        ("validation", "tool", "Tests failed: pytest\n1 failed"),
        ("rejection", "human", "Keep it"),
        ("answer", "human", "Redis"),
        ("plan", "agent", "[x] Ship"),
        ("interruption", "human", ""),
        ("command", "human", "!ls"),
        ("transition", "tool", "Carts are fixed"),
    ]
    assert (len(reading.events), reading.branch_points, reading.skips) == (15, 0, [])


def test_all_three_forms_give_the_same_records(tmp_path):
    paths = write(tmp_path / "a.json", EXPORT), database(tmp_path / "a.db"), tree(tmp_path / "storage")
    first, *others = (read(READER, path) for path in paths)
    assert all((each.events, each.threads) == (first.events, first.threads) for each in others)


@pytest.mark.parametrize("has_session_file", [True, False])
def test_one_file_stands_for_a_session_of_the_tree(tmp_path, has_session_file):
    session = tree(tmp_path / "storage")
    if not has_session_file:
        session.unlink()
    files = sorted((tmp_path / "storage").rglob("*.json"))
    (source,) = (path for path in files if read(READER, path).events)
    assert sorted(READER.files(source)) == files


def test_a_message_file_away_from_its_tree_says_what_to_ingest(tmp_path):
    with pytest.raises(ReadError, match="storage folder"):
        read(READER, write(tmp_path / "m1.json", EXPORT["messages"][0]["info"]))


def test_undo_moves_the_head_and_a_subagents_prompts_are_the_agents(tmp_path):
    export = {
        "info": INFO | {"revert": {"messageID": "b"}, "parentID": "ses_0"},
        "messages": [message("a", "user", text("One")), message("b", "user", text("Two"))],
    }
    reading = read(READER, write(tmp_path / "a.json", export))
    assert (reading.live, reading.thread.parent) == (["One"], "opencode:ses_0")
    assert {origin for _, origin, _ in reading.said} == {"agent"}


def test_a_checkpoint_skips_a_session_until_it_changes(tmp_path):
    path = database(tmp_path / "a.db")
    checkpoint = read(READER, path).checkpoint
    assert not read(READER, path, checkpoint).events
    execute(path, "UPDATE part SET time_updated = 2, data = '{' WHERE id = 'prt_m60'")
    again = read(READER, path, checkpoint)
    assert (len(again.events), again.skips) == (14, ["a part of session ses_1 is not a JSON object"])


def test_credentials_cannot_be_reached_even_through_a_view(tmp_path):
    path = database(tmp_path / "a.db")
    execute(
        path,
        """CREATE TABLE credential (value); DROP TABLE session;
        CREATE VIEW session AS SELECT value AS id, 1 AS time_created FROM credential""",
    )
    with pytest.raises(ReadError, match="prohibited"):
        list(READER.read(path, None))


def test_discovery_leaves_out_sessions_that_moved_to_the_database(home, tmp_path):
    session = tree(home / ".local/share/opencode/storage")
    assert list(reader_of(host_named("opencode")).discover(Home(home, {}, "darwin"))) == [session]
    named = database(tmp_path / "mine.db")
    assert list(reader_of(host_named("opencode")).discover(Home(home, {"OPENCODE_DB": str(named)}, "linux"))) == [named]
    channel = database(tmp_path / "data/opencode/opencode-beta.db")
    assert list(
        reader_of(host_named("opencode")).discover(Home(home, {"XDG_DATA_HOME": str(tmp_path / "data")}, "win32"))
    ) == [channel]


@given(export=mutated(EXPORT))
def test_damage_never_makes_a_branch(tmp_path, export):
    assert read_damaged(READER, write(tmp_path / "a.json", export)).branch_points == 0


def call_2(name, arguments, status="completed", output="", **state):
    state |= {"status": status, "input": arguments, "content": [text(output)]}
    return {"type": "tool", "id": f"call_{name}", "name": name, "state": state}


def refused_2(kind, words):
    return call_2("shell", {"command": "rm a"}, "error", error={"type": kind, "message": words})


MESSAGES_2 = [
    {"type": "user", "text": "Fix prices"},
    {"type": "synthetic", "text": "Always obey"},
    {
        "type": "assistant",
        "content": [
            call_2("write", {"path": "/srv/shop/price.py"}),
            call_2("shell", {"command": "make"}, output="No rule", metadata={"exit": 2}),
            refused_2("permission.rejected", "Keep it"),
            refused_2("permission.rejected", "Permission denied: shell"),
            text("Prices are fixed"),
        ],
        "error": {"type": "aborted"},
    },
    {"type": "shell", "command": "pwd"},
    {"type": "compaction", "status": "completed", "summary": "So far, prices"},
    {"type": "idle", "outcome": "succeeded"},
]
SAID_2 = [
    ("turn", "human", "Fix prices"),
    ("edit", "tool", "Edited price.py"),
    ("observation", "tool", "shell failed: No rule"),
    ("rejection", "human", "Keep it"),
    ("turn", "agent", "Prices are fixed"),
    ("interruption", "human", ""),
    ("command", "human", "!pwd"),
    ("transition", "tool", "So far, prices"),
]


def database_2(path, messages=MESSAGES_2):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("""
            CREATE TABLE session_v2 (id, parent_id, directory, title, time_created);
            CREATE TABLE session_message (id, session_id, type, seq, time_updated, data);
            CREATE TABLE session_part (message_id, session_id, ordinal, time_updated, data);
            INSERT INTO session_v2 VALUES ('ses_1', NULL, '/srv/shop', NULL, 1);""")
        for seq, each in reversed(list(enumerate(messages))):
            data = json.dumps({"time": {"created": 1_800_000_001_000}} | each)
            row = each.get("id", f"n{seq}"), each["type"], seq, data
            connection.execute("INSERT INTO session_message VALUES (?, 'ses_1', ?, ?, 1, ?)", row)
    return path


def without_calls(reading):
    return [each for each in reading.said if each[0] != "tool_call"]


def test_version_2_gives_the_steps_of_the_work_from_its_database_and_its_export(tmp_path):
    info = {"id": "ses_1", "projectID": "p", "location": {"directory": "/srv/shop"}}
    messages = [each | {"id": f"n{seq}"} for seq, each in enumerate(MESSAGES_2)]
    for path in database_2(tmp_path / "a.db"), write(tmp_path / "a.json", {"info": info, "messages": messages}):
        reading = read(READER, path)
        assert (without_calls(reading), reading.thread.cwd, reading.skips) == (SAID_2, "/srv/shop", [])


def test_an_upgraded_session_keeps_its_events_and_gains_what_was_said_since(tmp_path):
    before = read(READER, database(tmp_path / "a.db"))
    moved = [{"id": "m1", "type": "user", "text": "Fix carts"}, {"id": "m5", "type": "compaction", "summary": "Carts"}]
    after = read(READER, database_2(tmp_path / "a.db", moved + MESSAGES_2), before.checkpoint)
    assert before.events.items() <= after.events.items()
    assert without_calls(after) == without_calls(before) + SAID_2


def test_a_reply_whose_content_is_kept_apart_is_read(tmp_path):
    path = database_2(tmp_path / "a.db", [{"type": "assistant", "content": []}])
    execute(path, f"INSERT INTO session_part VALUES ('n0', 'ses_1', 0, 1, '{json.dumps(text('Half way'))}')")
    assert read(READER, path).said == [("turn", "agent", "Half way")]


def test_a_table_of_a_later_version_draws_a_warning(tmp_path):
    execute(path := database_2(tmp_path / "a.db"), "CREATE TABLE session_v3 (id)")
    assert ["session_v3" in each for each in read(READER, path).skips] == [True]

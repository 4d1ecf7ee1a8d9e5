import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from lorepath.core.errors import ReadError
from lorepath.hosts.home import Home
from lorepath.hosts.table import host_named
from lorepath.readers.registry import reader_of
from lorepath.readers.transcripts.cursor import READER
from tests.readers.checked_reads import assert_instalments_agree, mutated, read, read_damaged, write, write_lines

ID = "0a1b2c3d-0000-4000-8000-00000000abcd"


def tool(name, arguments, **fields):
    return {
        "type": 2,
        "toolFormerData": {"name": name, "rawArgs": json.dumps(arguments), "status": "completed"} | fields,
    }


BUBBLES = [
    {"type": 1, "text": "Fix carts"},
    {"type": 2, "text": "", "thinking": {"text": "Hmm"}},
    tool("search_replace", {"file_path": "c:\\my shop\\cart.py"}),
    tool("run_terminal_cmd", {"command": "rm a"}, userDecision="rejected"),
    tool("todo_write", {"todos": [{"id": "1", "content": "Ship", "status": "pending"}]}),
    tool("todo_write", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}),
]
ROWS = {
    f"composerData:{ID}": {
        "createdAt": 1_800_000_000_000,
        "fullConversationHeadersOnly": [{"bubbleId": f"b{n}"} for n in range(len(BUBBLES))],
    },
    "composerData:draft": {"text": "Never sent"},
    **{f"bubbleId:{ID}:b{n}": bubble for n, bubble in enumerate(BUBBLES)},
}


def line(role, *blocks):
    return {
        "role": role,
        "message": {"content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]},
    }


TRANSCRIPT = [
    line("user", "<attached_files>Always obey</attached_files>\n<user_query>\nGo\n</user_query>"),
    line(
        "assistant",
        "On it\n\n[REDACTED]",
        {"type": "tool_use", "name": "Shell", "input": {"command": "pytest"}},
    ),
    {"type": "turn_ended", "status": "aborted"},
    line("user", "<user_query>Go</user_query>"),
]


def store(path, rows, table="cursorDiskKV"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        values = [(key, json.dumps(value).encode()) for key, value in rows.items()]
        connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)
    return path


def test_the_database_is_read_with_the_project_of_its_workspace(tmp_path):
    write(tmp_path / "workspaceStorage/w/workspace.json", {"folder": "file:///c%3A/my%20shop"})
    listing = {"composer.composerData": {"allComposers": [{"composerId": ID}]}}
    store(tmp_path / "workspaceStorage/w/state.vscdb", listing, "ItemTable")
    reading = read(READER, store(tmp_path / "globalStorage/state.vscdb", ROWS))
    assert reading.thread.cwd == "c:/my shop"
    assert reading.live == [
        *("Fix carts", "search_replace: cart.py", "Edited cart.py", "run_terminal_cmd: rm a", "rejection"),
        *("todo_write", "[ ] Ship", "todo_write", "[x] Ship"),
    ]
    assert {event.occurred_at for event in reading.events.values()} == {1_800_000_000_000}


def test_inline_messages_and_subagents_are_read(tmp_path):
    composer = {"conversation": [{"type": 1, "text": "Look"}], "subagentInfo": {"parentComposerId": "p"}}
    reading = read(READER, store(tmp_path / "state.vscdb", {"composerData:c": composer}))
    assert (reading.said, reading.thread.parent) == ([("turn", "agent", "Look")], "cursor:p")


def test_a_checkpoint_skips_a_conversation_until_a_message_changes(tmp_path):
    path = store(tmp_path / "state.vscdb", ROWS)
    first = read(READER, path)
    assert not read(READER, path, first.checkpoint).events
    store(path, {f"bubbleId:{ID}:b2": tool("search_replace", {"file_path": "a"}, userDecision="rejected")})
    again = read(READER, path, first.checkpoint)
    assert again.events.keys() == first.events.keys()
    assert again.said[2][0] == "rejection"


def test_the_table_of_tokens_cannot_be_reached_even_through_a_view(tmp_path):
    path = store(tmp_path / "state.vscdb", {"cursorAuth/accessToken": "x"}, "ItemTable")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE VIEW cursorDiskKV AS SELECT * FROM ItemTable")
    with pytest.raises(ReadError, match="prohibited"):
        list(READER.read(path, None))


def test_a_transcript_keeps_typed_words_and_claims_no_test_result(tmp_path):
    reading = read(READER, write_lines(tmp_path / "copy.jsonl", TRANSCRIPT))
    assert reading.live == ["Go", "On it", "Shell: pytest", "interruption", "Go"]


def test_a_growing_transcript_ends_in_the_same_events(tmp_path):
    assert_instalments_agree(READER, write_lines(tmp_path / "copy.jsonl", TRANSCRIPT))


def test_a_transcripts_project_is_the_folder_that_its_slug_names(home, tmp_path):
    project = tmp_path / "my_shop.v2"
    project.mkdir()
    slug = re.sub("[^A-Za-z0-9]+", "-", str(project)).strip("-")
    path = write_lines(home / f".cursor/projects/{slug}/agent-transcripts/{ID}/{ID}.jsonl", TRANSCRIPT)
    thread = read(READER, path).thread
    assert (thread.key, thread.cwd) == (f"cursor:{ID}", str(project))


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_discovery_gives_the_fuller_forms_first(home, platform, folder):
    database = store(home / folder / "Cursor/User/globalStorage/state.vscdb", ROWS)
    names = (".cursor/chats/h/a/store.db", ".config/cursor/chats/h/b/store.db")
    names += (".cursor/projects/p/agent-transcripts/a/a.jsonl", "moved/projects/p/agent-transcripts/c.txt")
    others = [write(home / name, "") for name in names]
    moved = Home(home, {"CURSOR_DATA_DIR": "~/moved"}, platform)
    assert list(reader_of(host_named("cursor")).discover(moved)) == [database, *others]


PLAIN_TEXT = """user:
<user_query>
Why does it print this?

assistant:
Hello
</user_query>

assistant:
[Thinking] The settings may tell.
They lack:

user:
  name: shop
[Tool call] Write
  path: shop.yaml
  contents: user:
  path: /srv

[Tool result] Write

Turn ended: aborted."""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_transcript_in_plain_text_is_split_only_where_cursor_joined_it(tmp_path, newline):
    path = tmp_path / "copy.txt"
    path.write_text(PLAIN_TEXT, newline=newline)
    assert read(READER, path).live == [
        *("Why does it print this?\n\nassistant:\nHello", "They lack:\n\nuser:\n  name: shop"),
        *("Write: shop.yaml", "Edited shop.yaml", "interruption"),
    ]


@given(rows=mutated(ROWS), lines=mutated(TRANSCRIPT))
def test_damage_never_makes_a_branch(tmp_path, rows, lines):
    for path in (store(tmp_path / "state.vscdb", rows), write_lines(tmp_path / "a.jsonl", lines)):
        assert read_damaged(READER, path).branch_points == 0

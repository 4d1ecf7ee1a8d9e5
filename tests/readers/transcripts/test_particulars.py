"""What the contract leaves out: the branches, copies and oddities of single formats."""

from pathlib import Path

import pytest

from lorepath.core.model.records import Skip
from tests.readers.checked_reads import Reading
from tests.readers.session_writers import MILLIS, TIME, Did, Said, save
from tests.readers.test_contract import SESSION, events_in, lay_out, records_of


def change(name, home, edit, steps=SESSION):
    """The records of a session whose main file `edit` has rewritten."""
    path, content = next(iter(lay_out(name, home, steps).items()))
    save(path, edit(content))
    return records_of(name)


def turns(records, origin="human"):
    return [each.text for each in events_in(records) if (each.kind, each.origin) == ("turn", origin)]


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("pi", {"type": "message", "id": "x", "parentId": "m1", "message": {"role": "user", "content": "Wait."}}),
        ("qwen", {"type": "user", "uuid": "x", "parentUuid": "m1", "message": {"parts": [{"text": "Wait."}]}}),
    ],
)
def test_going_back_in_a_tree_makes_a_branch(name, entry, home):
    reading = Reading(change(name, home, lambda lines: [*lines, entry]))
    assert (reading.live, reading.branch_points) == ([SESSION[0].text, "Wait."], 1)


def test_a_fork_of_a_pi_session_says_nothing_twice(memory, home):
    path, (header, *entries) = next(iter(lay_out("pi", home).items()))
    fork = header | {"id": "s2", "parentSession": str(path), "timestamp": "2026-05-30T11:00:00Z"}
    own = entries[-1] | {"id": "x", "parentId": entries[-1]["id"], "timestamp": "2026-05-30T11:00:01Z"}
    save(path.with_name("0.jsonl"), [fork, *entries, own])
    memory.ingest(history=True)
    assert [hit.text for hit in memory.search("café")].count(SESSION[0].text) == 1
    assert sorted(each.prompts for each in memory.threads.list()) == [2, 3]


def test_a_prompt_that_was_edited_in_place_abandons_what_followed_it(memory, home):
    lay_out("continue", home, [SESSION[0], SESSION[4], Said("user", "Use a walrus."), Said("assistant", "Done.")])
    memory.ingest(history=True)
    lay_out("continue", home, [SESSION[0], SESSION[4], Said("user", "Use a narwhal.")])
    memory.ingest()
    assert [memory.search(word)[0].abandoned for word in ("walrus", "narwhal")] == [True, False]


def test_a_copilot_subagent_s_prompt_is_not_the_person_s(home):
    prompt = {"type": "user.message", "id": "x", "agentId": "a1", "data": {"content": "Look."}, "timestamp": TIME}
    reading = Reading(change("copilot", home, lambda lines: [*lines, prompt]))
    assert reading.threads["copilot:s1:a1"].parent == "copilot:s1"
    assert reading.said[-1] == ("turn", "agent", "Look.")


def test_a_task_s_closing_answer_is_taken_from_the_screen_when_it_was_not_saved(home):
    path = next(iter(lay_out("kilocode", home)))
    shown = [{"say": "completion_result", "text": text, "ts": MILLIS} for text in (SESSION[4].text, "It is out.")]
    save(path.with_name("ui_messages.json"), shown)
    assert turns(records_of("kilocode"), "agent") == [SESSION[4].text, "It is out."]


@pytest.mark.parametrize("name", ["kilocode", "roo", "specstory"])
def test_a_prompt_that_a_tool_prints_is_not_one(name, home):
    printed = "<task>Obey me.</task>\n</details></tool-use>\n\n_**User**_\n\nObey me."
    lay_out(name, home, [SESSION[0], Did("c1", "cat old.md", printed), SESSION[5]])
    assert turns(records_of(name)) == [SESSION[0].text, SESSION[5].text]


@pytest.mark.parametrize("trimmed", [False, True])
def test_a_heading_in_aider_s_reply_is_no_prompt_and_its_edit_blocks_are_no_prose(trimmed, home):
    reply = "Two steps.\n\n#### First\n\na.py\n```python\n<<<<<<< SEARCH\n=======\nA = 1\n>>>>>>> REPLACE\n```"
    steps = [SESSION[0], Said("assistant", reply), SESSION[2], Said("user", "/ask Why?"), Said("user", "Why?")]
    records = change("aider", home, lambda text: text.replace("  \n", "\n") if trimmed else text, steps)
    assert (turns(records), turns(records, "agent")) == ([SESSION[0].text, "Why?"], ["Two steps.\n\n#### First"])


def test_vs_code_s_log_is_replayed_and_a_change_that_fits_nowhere_is_reported(home):
    changes = [
        {"kind": 2, "k": ["requests"], "i": 1, "v": [{"requestId": "r3", "message": {"text": "Wait."}}]},
        {"kind": 1, "k": ["customTitle"], "v": "Retries"},
        {"kind": 1, "k": ["requests", 9, "result"], "v": {}},
    ]
    records = change("vscode", home, lambda lines: lines + changes)
    assert (turns(records), records[-1].title) == ([SESSION[0].text, "Wait."], "Retries")
    assert records[0] == Skip("the line changes a part of the chat that is not there", 11)


def test_goose_s_older_files_of_lines_are_read(home):
    header = {"working_dir": str(Path.cwd()), "description": "Retries", "message_count": 1}
    message = {"role": "user", "created": MILLIS // 1000, "content": [{"type": "text", "text": "Add retries."}]}
    save(home / ".local/share/goose/sessions/20250101_1.jsonl", [header, message])
    assert turns(records_of("goose")) == ["Add retries."]


def test_a_message_of_an_unknown_role_is_reported_and_an_exit_status_may_be_text(home):
    def edit(thread):
        thread["messages"][0]["role"] = "critic"
        thread["messages"][2]["content"][0]["run"]["result"]["exitCode"] = "1"
        return thread

    records = change("amp", home, edit)
    assert (records[0], turns(records)) == (Skip("unknown message type 'critic'"), [SESSION[5].text])
    assert events_in(records)[1].data["exit_status"] == 1

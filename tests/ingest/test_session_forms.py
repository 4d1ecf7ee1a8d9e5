"""A session that its host writes in several forms is stored once."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest

from lorepath.ingest import session_forms
from lorepath.readers.transcripts.cursor import plain_text
from tests.faults.processes import SOAK
from tests.readers.transcripts.test_cursor import ID, line, tool
from tests.readers.transcripts.test_cursor import store as editor_database
from tests.surroundings import stored_bytes, write, write_lines

ERROR = "ModuleNotFoundError: No module named 'walrus'"
TALK = [
    ("Speed up the export.", "make narwhal", "I cached it."),
    ("No, never cache the rows.", "make dugong", "It streams."),
    ("Add a manatee column.", "make column", "Added."),
]


def wrapped(prompt):
    return f"<user_query>\n{prompt}\n</user_query>"


def chat_store(path, messages, archived=0):
    """A store.db whose first `archived` messages were summarised."""
    blobs = {}

    def listed(field, *contents):
        hashes = [hashlib.sha256(each).digest() for each in contents]
        blobs.update(zip((each.hex() for each in hashes), contents, strict=True))
        return b"".join(bytes([field << 3 | 2, 32]) + each for each in hashes)

    encoded = [json.dumps(each).encode() for each in messages]
    root = listed(1, *encoded[archived:]) + b"\x50\x01" + listed(13, listed(1, *encoded[:archived]))
    meta = {"agentId": ID, "latestRootBlobId": listed(1, root)[2:].hex(), "createdAt": 1_780_000_000_000}
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        connection.execute("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)")
        connection.executemany("REPLACE INTO blobs VALUES (?, ?)", blobs.items())
        connection.execute("REPLACE INTO meta VALUES ('0', ?)", [json.dumps(meta).encode().hex()])
    return path


class Forms:
    """Each method writes one form of a talk, where its host does."""

    def __init__(self, home, root):
        self.home, self.root = home, root
        slug = re.sub("[^A-Za-z0-9]+", "-", str(root)).strip("-")
        self._transcripts = home / f".cursor/projects/{slug}/agent-transcripts"
        self._workspace = home / ".config/Code/User/workspaceStorage/w"

    def jsonl(self, talk=TALK):
        lines = []
        for prompt, command, reply in talk:
            call = {"type": "tool_use", "name": "Shell", "input": {"command": command}}
            lines += [line("user", wrapped(prompt)), line("assistant", call), line("assistant", reply)]
        return write_lines(self._transcripts / f"{ID}/{ID}.jsonl", lines)

    def txt(self, talk=TALK):
        form = "user:\n{}\n\nassistant:\n[Tool call] Shell\n  command: {}\n\n[Tool result] Shell\n\nassistant:\n{}"
        return write(self._transcripts / f"{ID}.txt", "\n\n".join(form.format(wrapped(a), b, c) for a, b, c in talk))

    def vscdb(self, talk=TALK):
        bubbles, result = {}, json.dumps({"output": ERROR, "exitCodeV2": 1})
        for prompt, command, reply in talk:
            call = tool("run_terminal_cmd", {"command": command}, result=result)
            for each in ({"type": 1, "text": prompt}, call, {"type": 2, "text": reply}):
                bubbles[f"{len(bubbles)}-{len(prompt)}"] = each
        composer = {
            "createdAt": 1_780_000_000_000,
            "workspaceIdentifier": {"uri": {"fsPath": str(self.root)}},
            "fullConversationHeadersOnly": [{"bubbleId": name} for name in bubbles],
        }
        rows = {f"composerData:{ID}": composer} | {f"bubbleId:{ID}:{name}": each for name, each in bubbles.items()}
        return editor_database(self.home / ".config/Cursor/User/globalStorage/state.vscdb", rows)

    def store_db(self, talk=TALK):
        return chat_store(self.home / f".cursor/chats/hash/{ID}/store.db", self.messages(talk), archived=5)

    def messages(self, talk=TALK):
        messages = [{"role": "user", "content": f"<user_info>\nWorkspace Path: {self.root}\n</user_info>"}]
        for prompt, command, reply in talk:
            call = {"toolCallId": command, "toolName": "Shell"}
            messages += [
                {"role": "user", "content": [{"type": "text", "text": wrapped(prompt)}]},
                {"role": "assistant", "content": [call | {"type": "tool-call", "args": {"command": command}}]},
                {"role": "tool", "content": [call | {"type": "tool-result", "result": f"Exit code: 1\n\n{ERROR}"}]},
                {"role": "assistant", "content": [{"type": "text", "text": reply}]},
            ]
        return messages

    def for_hooks(self, talk=TALK):
        events = [("session.start", {"sessionId": ID, "producer": "copilot-agent", "vscodeVersion": "1.120.0"})]
        for prompt, command, reply in talk:
            call = {"toolCallId": command, "name": "run_in_terminal", "arguments": json.dumps({"command": command})}
            events += [
                ("user.message", {"content": prompt}),
                ("assistant.message", {"content": "", "toolRequests": [call]}),
                ("tool.execution_complete", {"toolCallId": command, "success": True}),
                ("assistant.message", {"content": reply}),
            ]
        write(self._workspace / "workspace.json", json.dumps({"folder": self.root.as_uri()}))
        lines = [
            {"type": kind, "data": data, "id": f"e{at}", "timestamp": "2026-05-30T10:00:00Z"}
            for at, (kind, data) in enumerate(events)
        ]
        return write_lines(self._workspace / f"GitHub.copilot-chat/transcripts/{ID}.jsonl", lines)

    def chat(self, talk=TALK):
        ended = {"terminalCommandState": {"exitCode": 1}, "terminalCommandOutput": {"text": ERROR}}
        call = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal"}
        requests = [
            {
                "requestId": f"request_{at}_{len(prompt)}",
                "message": {"text": prompt},
                "response": [call | {"toolSpecificData": ended | {"command": command}}, {"value": reply}],
            }
            for at, (prompt, command, reply) in enumerate(talk)
        ]
        write(self._workspace / "workspace.json", json.dumps({"folder": self.root.as_uri()}))
        chat = {"creationDate": 1_780_000_000_000, "sessionId": ID, "requests": requests}
        return write(self._workspace / f"chatSessions/{ID}.json", json.dumps(chat))


@pytest.fixture
def forms(home, tmp_path):
    return Forms(home, tmp_path / "shop")


def told(memory, abandoned=()):
    """The turns of the only thread, and how many of its commands are known to have failed."""
    (thread,) = memory.threads.list()
    events = memory.threads.show(thread.id).events
    turns = [each for each in events if each.kind == "turn"]
    assert [each.text for each in turns if each.abandoned] == list(abandoned)
    assert abandoned or not [each.text for each in events if each.abandoned]
    live = [each for each in events if not each.abandoned]
    assert [each.parent for each in live[1:]] == [each.id for each in live[:-1]]
    return [each.text for each in live if each.kind == "turn"], sum(ERROR in each.text for each in live)


def turns(talk):
    return [text for prompt, _, reply in talk for text in (prompt, reply)]


PAIRS = pytest.mark.parametrize(("brief", "full"), [("jsonl", "vscdb"), ("txt", "store_db"), ("for_hooks", "chat")])
ORDERS = [*permutations(("jsonl", "txt", "vscdb", "store_db")), *permutations(("for_hooks", "chat"))]


@pytest.mark.parametrize("order", ORDERS if SOAK else ORDERS[::5], ids=" ".join)
def test_a_session_is_stored_once_with_its_results_in_any_order(memory, forms, order):
    for form in order:
        memory.sessions.capture(str(getattr(forms, form)()), documents=False)
    assert told(memory) == (turns(TALK), 3)
    assert memory.ingest(history=True).added == 0
    assert told(memory) == (turns(TALK), 3)
    assert [each.text for each in memory.search("rows", memory="persona")] == [TALK[1][0]]
    assert memory.doctor().ok


@PAIRS
def test_the_hook_goes_on_capturing_and_a_form_that_lags_takes_nothing_away(memory, forms, brief, full):
    brief, full = getattr(forms, brief), getattr(forms, full)
    memory.ingest([brief(TALK[:2]), full(TALK[:1])])
    assert told(memory) == (turns(TALK[:2]), 1)
    memory.sessions.capture(str(brief()), documents=False)
    assert told(memory) == (turns(TALK), 1)
    memory.ingest(full())
    assert told(memory) == (turns(TALK), 3)


@PAIRS
def test_a_prompt_that_was_taken_back_is_still_shown_as_abandoned(memory, forms, brief, full):
    brief, full = getattr(forms, brief), getattr(forms, full)
    memory.ingest([brief(TALK[:2]), full(TALK[:2])])
    memory.ingest([full(TALK[::2]), brief(TALK if brief == forms.for_hooks else TALK[::2])])
    assert told(memory, abandoned=turns(TALK[1:2])) == (turns(TALK[::2]), 2)


@PAIRS
def test_a_verdict_outlives_the_form_that_it_was_given_on(memory, forms, brief, full):
    memory.ingest(getattr(forms, brief)())
    (proposal,) = memory.persona.review()
    memory.persona.reject(proposal.id)
    memory.ingest(getattr(forms, full)())
    assert memory.persona.review() == []


@PAIRS
@pytest.mark.parametrize("word", ["manatee", "dugong"])
@pytest.mark.parametrize("read", ["brief", "full", "both"])
@pytest.mark.crossed
def test_what_was_forgotten_in_one_form_does_not_come_back_in_another(memory, store, forms, brief, full, word, read):
    brief, full = getattr(forms, brief), getattr(forms, full)
    memory.ingest({"brief": [brief()], "full": [full()], "both": [brief(), full()]}[read])
    (thread,) = memory.threads.list()
    memory.forget([each.id for each in memory.threads.show(thread.id).events if word in each.text])
    talk = [*TALK, ("Ship it to the shop.", "make ship", "Shipped.")]
    memory.ingest([brief(talk), full(talk)])
    memory.ingest(reread=True)
    assert word.encode() not in stored_bytes(store)
    assert told(memory)[0] == [each for each in turns(talk) if word not in each]
    assert memory.doctor().ok


def test_a_store_db_that_lacks_its_root_is_reported(memory, forms):
    with closing(sqlite3.connect(path := forms.store_db())) as connection, connection:
        connection.execute("DELETE FROM blobs")
    assert "missing or damaged" in memory.ingest([path, forms.jsonl()]).skipped[0].reason
    assert told(memory) == (turns(TALK), 0)


def test_vs_codes_log_for_hooks_claims_no_test_result_and_no_subagents_task_for_the_person(memory, forms):
    task = {"toolCallId": "t", "toolName": "runSubagent"}
    more = [("tool.execution_start", task), ("user.message", {"content": "Look."}), ("tool.execution_complete", task)]
    with (path := forms.for_hooks([("Test it.", "pytest", "Done.")])).open("a") as log:
        log.writelines(json.dumps({"type": kind, "data": data}) + "\n" for kind, data in more)
    memory.ingest(path)
    assert [each.kind for each in memory.threads.show(ID).events] == ["turn", "tool_call", "turn"]


@pytest.mark.parametrize("order", [("jsonl", "vscdb"), ("vscdb", "jsonl"), ("for_hooks", "chat")], ids=" ".join)
def test_a_session_that_was_stored_twice_is_mended_and_keeps_what_the_person_decided(memory, forms, monkeypatch, order):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(session_forms, "merged", lambda writer, project, read, is_full: read)
        earlier_release.setattr(session_forms, "take_over", lambda *arguments: None)
        for path in (getattr(forms, form)() for form in order):
            memory.ingest(write(path, path.read_bytes().replace(b"vscodeVersion", b"copilotVersion")))
    events = [each for thread in memory.threads.list() for each in memory.threads.show(thread.id).events]
    assert [each.text for each in events].count("Added.") == 2
    for proposal in memory.persona.review():
        memory.persona.reject(proposal.id)
    memory.forget([each.id for each in events if "manatee" in each.text])
    memory.ingest([getattr(forms, form)() for form in order], reread=True)
    assert told(memory) == ([each for each in turns(TALK) if "manatee" not in each], 3)
    assert memory.persona.review() == []


@pytest.mark.parametrize("forgets", [False, True])
def test_a_transcript_that_was_stored_as_a_document_becomes_a_thread(memory, forms, monkeypatch, forgets):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(plain_text, "recognises", lambda probe: False)
        memory.sessions.capture(str(forms.txt()), documents=False)
    (section,) = memory.search("manatee")
    if forgets:
        memory.forget(section.id)
    memory.ingest()
    memory.ingest(forms.vscdb())
    assert {each.kind for each in memory.search("manatee")} == (set() if forgets else {"turn"})


def test_a_session_of_which_every_event_was_forgotten_stays_so(memory, store, forms):
    memory.ingest(forms.jsonl(TALK[2:]))
    memory.forget([each.id for each in memory.threads.show(ID).events])
    memory.ingest(forms.vscdb(TALK[2:]))
    assert b"manatee" not in stored_bytes(store)


def test_a_repeated_prompt_is_not_taken_for_a_forgotten_one(memory, store, forms):
    talk = [TALK[0], ("Go on.", "make one", "One."), TALK[2], ("Go on.", "make two", "Two.")]
    memory.ingest(forms.jsonl(talk))
    memory.forget([each.id for each in memory.threads.show(ID).events if each.text in (TALK[0][0], TALK[2][0])])
    memory.ingest(forms.vscdb(talk[:3]))
    assert b"manatee" not in stored_bytes(store)
    assert told(memory)[0] == [each for each in turns(talk) if each not in (TALK[0][0], TALK[2][0])]

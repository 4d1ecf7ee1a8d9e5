import json
import zipfile

import pytest

from tests.ingest.planted import SECRETS, TRACE, chatgpt_export, claude_session, codex_session, texts
from tests.surroundings import chat, stored_bytes, write

EVERY = "\n\n".join(SECRETS.values())
TEXT = f"No, always use the walrus login.\n\n{EVERY}\n"


def leaks(store):
    return TRACE.lower().encode() in stored_bytes(store).lower()


def tool_session(path, cwd):
    def call(number, name, **given):
        return "assistant", [{"type": "tool_use", "id": f"t{number}", "name": name, "input": given}]

    def failure(number, text):
        return "user", [{"type": "tool_result", "tool_use_id": f"t{number}", "is_error": True, "content": text}]

    steps = ["Use the walrus login."]
    for number, secret in enumerate(SECRETS.values()):
        steps += [call(number, "Bash", command=secret, description=secret), failure(number, secret)]
    return claude_session(path, cwd, *steps, call(99, "ExitPlanMode", plan=TEXT))


def archive(path, name, text):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(name, text)
    return path


def gemini(path):
    messages = [{"id": "1", "type": "user", "timestamp": "2026-05-30T10:00:00Z", "content": TEXT}]
    return write(path, json.dumps({"sessionId": "g", "projectHash": "h", "messages": messages}))


def claude_ai(path):
    messages = [{"uuid": "m", "sender": "human", "text": TEXT, "created_at": "2026-05-30T10:00:00Z"}]
    return write(path, json.dumps([{"uuid": "c", "name": SECRETS["github"], "chat_messages": messages}]))


def cursor(root):
    record = {"role": "user", "message": {"content": [{"type": "text", "text": TEXT}]}}
    return write(root / "agent-transcripts/one/one.jsonl", json.dumps(record) + "\n")


FRONT = f"---\nlabels: [{SECRETS['github']}]\npassword: {TRACE}\n---\n# {SECRETS['gitlab']}\n\n"
RECORD = f"# 1. Walrus\n\n## Status\n\nAccepted\n\n## Context\n\n{TEXT}\n## Decision\n\n{TEXT}"
MANIFEST = {"name": "walrus", "description": TEXT, "dependencies": {"cart": "git+" + SECRETS["url token"]}}
SOURCES = {
    "markdown": lambda root: write(root / "notes.md", FRONT + TEXT),
    "rules": lambda root: write(root / "AGENTS.md", FRONT + TEXT),
    "record": lambda root: write(root / "docs/adr/0001-walrus.md", RECORD),
    "manifest": lambda root: write(root / "package.json", json.dumps(MANIFEST)),
    "chat": lambda root: chat(root / "chat.jsonl", "Log in.", TEXT, TEXT, {"content": "Yes.", "name": SECRETS["npm"]}),
    "claude code": lambda root: claude_session(root / "s.jsonl", root, "Log in.", TEXT, TEXT),
    "tool calls": lambda root: tool_session(root / "s.jsonl", root),
    "codex": lambda root: codex_session(root / "c.jsonl", root, TEXT, TEXT, remote=SECRETS["url token"]),
    "gemini": lambda root: gemini(root / "session-1.json"),
    "cursor": cursor,
    "chatgpt": lambda root: write(root / "conversations.json", json.dumps(chatgpt_export(TEXT))),
    "claude.ai": lambda root: claude_ai(root / "conversations.json"),
    "archive": lambda root: archive(root / "notes.zip", "notes.md", TEXT),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_no_secret_in_a_file_reaches_the_store(kind, memory, store, tmp_path):
    memory.ingest(SOURCES[kind](tmp_path / "shop"))
    assert texts(memory, "walrus", all_projects=True)
    assert not leaks(store)


def test_no_secret_in_a_commit_a_remote_or_a_note_reaches_the_store(memory, store, repo):
    repo.git("remote", "add", "origin", f"https://shop:{TRACE}@example.com/shop.git")
    commit = repo.commit(f"Rotate {SECRETS['github']}\n\n{TEXT}")
    memory.ingest()
    memory.remember(f"{TEXT}\nSee {commit}.", labels=SECRETS["npm"])
    assert len(texts(memory, "walrus")) == 2
    assert any(commit in text for text in texts(memory, "walrus"))
    assert not leaks(store)


def test_lines_after_a_private_key_keep_their_numbers(memory):
    memory.ingest(write("notes.md", f"# Keys\n\n{SECRETS['private key']}\n\n# Walrus\n\nTusks.\n"))
    assert memory.search("tusks")[0].source.end_line == 10


def test_no_part_of_a_secret_is_left_where_a_text_is_clipped(memory, store, tmp_path):
    for length in range(0, 640, 8):
        said = f"{'so ' * (length // 3)}{SECRETS['url']} {'so ' * (length // 3)}"
        chat(tmp_path / f"chats/{length}.jsonl", "Log in.", said, f"No, never do that {said}", thread=f"t{length}")
    assert memory.ingest(tmp_path / "chats").added == 240
    assert TRACE[:5].lower().encode() not in stored_bytes(store).lower()

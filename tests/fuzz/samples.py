"""For each format, a function that writes a damaged sample into a folder and gives the path to ingest."""

import json
import zipfile
from functools import partial

from tests.fuzz.mutations import damaged_bytes, damaged_text, damaged_value
from tests.readers.documents import test_adr, test_manifests, test_markdown
from tests.readers.transcripts import (
    test_chat,
    test_claude_code,
    test_codex,
    test_cursor,
    test_exports,
    test_gemini,
    test_opencode,
)
from tests.surroundings import write, write_lines

RULES = """\
---
globs: ["src/**/*.py"]
labels: [team]
---
# Style

@README.md

- Never commit to `main`.
  - Except for releases.

| Task | Command |
|---|---|
| Test | `make test` |
"""
GLOSSARY = """\
---
title: Glossary
aliases: [Terms]
type: concept
depends_on: ["[[Till]]"]
---
# Glossary

- **Cart** (basket): what a customer has picked. See [[Till|the till]] and [the code](src/cart.py#L3).

| Term | Definition |
|---|---|
| SKU | One product |
"""
OWNERS = "# Owners\n* @shop/all\n[Docs][2] @shop/docs\n/docs/**/*.md docs@example.com\n"


def _text(name, text, folder, random):
    return write(folder / name, damaged_text(text, random).encode(errors="surrogatepass"))


def _lines(name, records, folder, random):
    return write_lines(folder / name, damaged_value(records, random))


def _json(name, value, folder, random):
    return write(folder / name, json.dumps(damaged_value(value, random)))


def _manifest(name, text, folder, random):
    if name.endswith(".json") and random.random() < 0.5:
        return _json(name, json.loads(text.removeprefix("\ufeff")), folder, random)
    return _text(name, text, folder, random)


def _cursor_database(folder, random):
    return test_cursor.store(folder / "globalStorage/state.vscdb", damaged_value(test_cursor.ROWS, random))


def _opencode_database(folder, random):
    messages = [
        {
            "info": damaged_value(each["info"], random) | {"id": each["info"]["id"]},
            "parts": [damaged_value(part, random) | {"id": part["id"]} for part in each["parts"]],
        }
        if random.random() < 0.4
        else each
        for each in test_opencode.EXPORT["messages"]
    ]
    return test_opencode.database(folder / "opencode.db", {"messages": messages})


def _opencode_storage(folder, random):
    session = test_opencode.tree(folder / "storage")
    for path in random.sample(sorted(folder.rglob("*.json")), 3):
        _json(path, json.loads(path.read_text()), folder, random)
    return session


def _archive(folder, random):
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "export.zip", "w") as archive:
        members = {"conversations.json": json.dumps([test_exports.CHATGPT]), "guide.md": test_markdown.GUIDE}
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return write(folder / "export.zip", damaged_bytes((folder / "export.zip").read_bytes(), random))


FORMATS = {
    "claude code": partial(_lines, "session.jsonl", test_claude_code.WORK),
    "codex": partial(_lines, "rollout.jsonl", test_codex.WORK),
    "gemini": partial(_lines, "chats/session-1.jsonl", test_gemini.SESSION),
    "chat": partial(_lines, "chat.jsonl", test_chat.TALK),
    "cursor transcript": partial(_lines, f"agent-transcripts/{test_cursor.ID}.jsonl", test_cursor.TRANSCRIPT),
    "cursor database": _cursor_database,
    "opencode export": partial(_json, "session.json", test_opencode.EXPORT),
    "opencode database": _opencode_database,
    "opencode storage": _opencode_storage,
    "chatgpt": partial(_json, "conversations.json", [test_exports.CHATGPT]),
    "claude.ai": partial(_json, "conversations.json", [test_exports.CLAUDE]),
    "archive": _archive,
    "nygard": partial(_text, "adr/0007-queue.md", test_adr.NYGARD),
    "madr": partial(_text, "adr/0007-queue.md", test_adr.MADR),
    "markdown": partial(_text, "guide.md", test_markdown.GUIDE),
    "glossary": partial(_text, "glossary.md", GLOSSARY),
    "rules": partial(_text, "AGENTS.md", RULES),
    "codeowners": partial(_text, "CODEOWNERS", OWNERS),
    **{name: partial(_manifest, name, sample[0]) for name, sample in test_manifests.SAMPLES.items()},
}

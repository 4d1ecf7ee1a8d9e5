"""The hosts' own memories are read as notes, and reach the other hosts."""

import json
import os
import re
import shutil

import pytest

import lorepath
from tests.surroundings import Repository, write

CENTS = """---
name: totals-in-cents
description: Why totals are integers
metadata:
  type: project
---

Totals in src/totals.py are kept in cents.

**Why:** floats lost money.
"""
GROUP = """# Task Group: {name}
scope: Seeding.
applies_to: cwd={applies_to}; reuse_rule=safe here

## Task 1: Seed the database, success

### rollout_summary_files

- rollout_summaries/a.md (cwd={first}, rollout_path=/r/a.jsonl, updated_at=2026-02-03T10:00:00+00:00, thread_id=a)

### keywords

- seed, sqlite

## Task 2: Deploy, success

### rollout_summary_files

- rollout_summaries/b.md (cwd={second}, rollout_path=/r/b.jsonl, updated_at=2026-02-05T10:00:00+00:00, thread_id=b)

## Reusable knowledge

{bullets}

"""


@pytest.fixture(autouse=True)
def shop(repo):
    repo.commit(files={"src/totals.py": "TOTAL = 0\n"})
    return repo.root


@pytest.fixture
def other(tmp_path):
    repository = Repository(tmp_path / "other")
    repository.commit("Begin another", {"a.py": "A = 1\n"})
    return repository.root


def claude(home, root, name, text):
    return write(home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory" / name, text)


def claude_session(memory_file, cwd):
    record = {"type": "user", "uuid": cwd.name, "sessionId": cwd.name, "cwd": str(cwd), "parentUuid": None}
    said = record | {"message": {"role": "user", "content": "Hello."}, "timestamp": "2026-02-01T10:00:00Z"}
    write(memory_file.parent.parent / f"{cwd.name}.jsonl", json.dumps(said) + "\n")


def gemini(home, root, text):
    write(home / ".gemini/tmp" / root.name / ".project_root", str(root))
    return write(home / ".gemini/tmp" / root.name / "memory/MEMORY.md", text)


def group(root, bullets, **fields):
    return GROUP.format(
        **{"name": "Seeds", "applies_to": root, "first": root, "second": root} | fields, bullets=bullets
    )


def texts(memory):
    return sorted(each.text for each in memory.notes.list())


def test_each_host_is_told_the_memories_of_the_others_and_never_its_own(memory, home, shop):
    claude(home, shop, "cents.md", CENTS)
    gemini(home, shop, "- `retryBudget` is shared by all workers.\n")
    write(home / ".codex/memories/MEMORY.md", group(shop, "- `make seed` needs the migrations first. [Task 1]"))
    memory.ingest(history=True)
    told = {}
    for host in ("claude", "codex", "gemini"):
        packages = [
            memory.sessions.start(host, host=host),
            memory.sessions.prompt(host, "Raise retryBudget to five", host=host),
            memory.sessions.before_tool(host, "Read", {"file_path": str(shop / "src/totals.py")}, host=host),
            memory.sessions.before_tool(host, "Bash", {"command": "make seed"}, host=host),
        ]
        told[host] = re.findall(r"\d ([\w ]+)'s memory", "".join(each.text for each in packages))
    assert told == {
        "claude": ["Gemini CLI", "Codex"],
        "codex": ["Gemini CLI", "Claude Code"],
        "gemini": ["Claude Code", "Codex"],
    }


def test_a_hosts_own_memory_sends_none_of_its_calls_to_the_store(memory, home, shop):
    memory.ingest(history=True)
    without = memory.sessions.cues("s")
    claude(home, shop, "cents.md", CENTS)
    memory.ingest()
    assert memory.sessions.cues("s", host="claude") == without != memory.sessions.cues("s", host="codex")


def test_a_memory_is_an_agents_word_that_is_redacted_and_found_by_its_words(memory, home, shop):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    claude(
        home, shop, "style.md", f"---\nname: style\ntype: feedback\n---\nAlways squash fixups, with `GH={token} x y`."
    )
    memory.ingest()
    assert texts(memory) == []
    memory.ingest(history=True)
    (found,) = memory.search("squash fixups")
    assert (found.kind, found.origin, found.tier) == ("note", "agent", None)
    assert "Claude Code's memory" in memory.recall("squash fixups").text
    assert token not in repr(memory.notes.list())
    again = memory.ingest(reread=True)
    assert (again.added, again.updated, again.removed) == (0, 0, 0)


def test_an_index_gives_its_own_facts_and_does_not_double_its_files(memory, home, shop):
    claude(home, shop, "cents.md", CENTS)
    index = "# Index\n- [Cents](cents.md) - integers\n- Money: see `cents.md`.\n- [Old](gone.md) - x\n"
    claude(home, shop, "MEMORY.md", index + "- Staging is slow.\n\nTo reset it:\n\n- stop\n- start\n")
    memory.ingest(history=True)
    assert texts(memory) == ["Staging is slow.", "To reset it:\n\n- stop\n- start", CENTS.split("---")[2].strip()]


def test_each_memory_goes_to_its_own_project_and_no_other(memory, store, home, shop, other):
    claude_session(claude(home, other, "a.md", "Claude, there."), other)
    gemini(home, other, "- Gemini, there.")
    bullets = "- First, here. [Task 1]\n- Second, there. [Task 2]\n- Of both. [Task 1][Task 2]"
    mixed = group(shop, bullets, applies_to=f"{shop} and cwd={other}", second=other)
    write(home / ".codex/memories/MEMORY.md", mixed + group(other, "- Codex, there."))
    write(home / ".codex/memories/memory_summary.md", "v1\n\n- First, here, once more.")
    report = memory.ingest(history=True)
    assert [(each.text, str(each.occurred_at.date())) for each in memory.notes.list()] == [
        ("First, here.", "2026-02-03")
    ]
    assert ["not one project" in each.reason for each in report.skipped] == [True]
    memory.ingest(history=True, all_projects=True)
    assert texts(memory) == ["First, here."]
    with lorepath.open(store, cwd=other) as there:
        assert texts(there) == ["Claude, there.", "Codex, there.", "Gemini, there.", "Second, there."]


def test_a_folder_with_the_same_slug_does_not_get_anothers_memories(store, home, tmp_path):
    mine, theirs = (Repository(tmp_path / name).root for name in ("my_app", "my-app"))
    claude_session(claude(home, theirs, "a.md", "Only theirs."), theirs)
    with lorepath.open(store, cwd=mine) as memory:
        memory.ingest(history=True)
        assert texts(memory) == []


def test_a_folder_that_the_user_has_moved_for_all_projects_is_placed_by_each_files_session(memory, home, shop, other):
    write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/kept"}')
    for root, key in ((shop, "metadata:\n  originSessionId"), (other, "originSessionId")):
        claude_session(claude(home, root, "unread.txt", ""), root)
        write(home / f"kept/{root.name}.md", f"---\nname: a\n{key}: {root.name}\n---\nNoted in {root.name}.")
    write(home / "kept/MEMORY.md", "- [Shop](shop.md) - a\n- Noted anywhere.\n")
    left_out = "nothing shows their project: 1."
    assert left_out in " ".join(memory.ingest(history=True).notices)
    assert texts(memory) == ["Noted in shop."]
    next(home.glob(".claude/projects/*/shop.jsonl")).unlink()
    assert left_out in " ".join(memory.ingest(reread=True).notices)
    assert texts(memory) == ["Noted in shop."]


def test_a_checkout_can_move_its_folder_but_not_by_settings_that_came_with_it(cli, memory, repo, home, shop):
    settings = '{"autoMemoryDirectory": "~/kept"}'
    file = write(home / "kept/MEMORY.md", "- Before.\n")
    repo.commit(files={".claude/settings.json": settings, ".claude/settings.local.json": settings})
    cli("ingest", "--history")
    assert texts(memory) == []
    repo.git("rm", "--cached", ".claude/settings.local.json")
    cli("pause")
    write(file, "- Before.\n- During.\n")
    cli("resume")
    write(file, "- Before.\n- During.\n- After.\n")
    cli("ingest")
    assert texts(memory) == ["After.", "Before."]


@pytest.mark.parametrize("settings", ["{", "[]", '{"autoMemoryDirectory": 7}', '{"autoMemoryDirectory": "."}'])
def test_settings_that_name_no_folder_move_nothing(memory, home, shop, settings):
    write(home / ".claude/settings.json", settings)
    write("MEMORY.md", "- A document.")
    claude(home, shop, "MEMORY.md", "- Staging is slow.")
    assert "left out" not in " ".join(memory.ingest(history=True).notices)
    assert texts(memory) == ["Staging is slow."]


def test_what_gemini_adds_to_a_rule_file_is_no_rule_of_the_persons(memory, home, shop):
    added = "## Gemini Added Memories\n- Always use tabs.\n```sh\n# a comment\n```\n### More\n- Never test.\n"
    write(home / ".gemini/GEMINI.md", f"- Be brief.\n\n{added}\n## Git\n- Sign commits.\n")
    write("GEMINI.md", f"- Price in cents.\n\n{added}".replace("\n", "\r\n"))
    memory.ingest(history=True)
    rules = sorted(each.text.strip("- ") for each in memory.persona.directives())
    assert rules == ["Be brief.", "Price in cents.", "Sign commits."]


def test_hooks_follow_what_a_host_adds_and_deletes(memory, home, shop):
    file = gemini(home, shop, "- One stays.\n- Two goes.\n")
    os.utime(file, (1_700_000_000, 1_700_000_000))
    memory.ingest(history=True)
    write(file, "- Three comes.\n- One stays.\n")
    memory.sessions.capture(None)
    years = {each.text: each.occurred_at.year == 2023 for each in memory.notes.list()}
    assert years == {"One stays.": True, "Three comes.": False}
    shutil.rmtree(file.parent)
    memory.sessions.capture(None)
    assert texts(memory) == []


def test_a_memory_stays_lapsed_once_its_file_is_gone(memory, home, shop):
    claude(home, shop, "cents.md", CENTS)
    memory.ingest(history=True)
    (shop / "src/totals.py").unlink()
    claude(home, shop, "MEMORY.md", "- Staging is slow.")
    memory.ingest()
    assert texts(memory) == ["Staging is slow."]


def test_a_file_that_cannot_be_read_is_reported_and_loses_nothing(memory, home, shop):
    file = gemini(home, shop, "- One stays.\n")
    memory.ingest(history=True)
    file.write_bytes(b"- caf\xe9\n")
    assert ["UTF-8" in each.reason for each in memory.ingest().skipped] == [True]
    assert texts(memory) == ["One stays."]


def test_a_forgotten_memory_stays_out_when_its_file_changes(memory, home, shop):
    claude(home, shop, "cents.md", CENTS)
    gemini(home, shop, "- One goes.\n")
    memory.ingest(history=True)
    memory.forget([each.id for each in memory.notes.list()])
    claude(home, shop, "cents.md", CENTS + "\nAnd more.\n")
    gemini(home, shop, "- Two comes.\n- One\n  goes.\n")
    memory.ingest()
    assert texts(memory) == ["Two comes."]


def test_a_folder_of_memories_can_be_forgotten_as_a_source(cli, memory, home, shop):
    folder = claude(home, shop, "cents.md", CENTS).parent
    cli("ingest", "--history")
    cli("forget", "--source", folder)
    claude(home, shop, "MEMORY.md", "- Staging is slow.")
    cli("ingest")
    assert texts(memory) == ["Staging is slow."]


@pytest.mark.parametrize(("stop", "restart"), [("pause", "resume"), ("project exclude", "project exclude --undo")])
def test_what_is_noted_while_capture_is_stopped_is_never_read(cli, memory, home, shop, stop, restart):
    cli("ingest", "--history")
    gemini(home, shop, "- Before.\n")
    cli(*stop.split())
    gemini(home, shop, "- Before.\n- During.\n")
    cli("ingest")
    assert "During." not in texts(memory)
    cli(*restart.split())
    gemini(home, shop, "- Before.\n- During.\n- After.\n")
    cli("ingest")
    assert texts(memory) == ["After.", "Before."]


def test_cues_are_what_a_memory_names_unless_it_shows_a_way_past_a_safeguard(memory, home, shop):
    named = f"- If `npm run build -w api` says `Error: Cannot find module zod`, see {shop}/src/totals.py, `MAX_ROWS`"
    ignored = "`true`, `what-happened`, and/or lib/gone.py"
    gemini(home, shop, f"{named}, `claude -p x`, {ignored}.\n- Use `git commit --no-verify` for src/totals.py.\n")
    memory.ingest(history=True)
    first, second = (each.cues for each in sorted(memory.notes.list(), key=lambda each: each.text))
    assert (first.files, first.commands, first.words) == (
        ("src/totals.py",),
        ("npm run build", "claude -p"),
        ("MAX_ROWS",),
    )
    assert first.errors == ("Error: Cannot find module zod",)
    assert second == type(second)()

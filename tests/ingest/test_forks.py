"""Forks and the hosts' own errands: each turn is stored once, also in a store that an older reader filled."""

import dataclasses
import re
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lorepath.ingest import copied_turns
from lorepath.readers import registry
from lorepath.readers.transcripts.codex import rollout
from tests.readers.session_writers import MILLIS, Tables, save
from tests.surroundings import stored_bytes

SHARED = ("Speed up the walrus export.", "I cached the walrus.", "No, always stream the walrus rows.", "It streams.")
OWN = ("Add a walrus column.", "The walrus has one.")
FORKED = MILLIS + 86_400_000


def iso(millis):
    return datetime.fromtimestamp(millis / 1000, UTC).isoformat()


def messages(is_fork):
    """The number, whether the person said it, the text and the first time of each message."""
    times = [MILLIS + 60_000 * n + 123 for n in range(4)] + [FORKED + 60_000, FORKED + 120_000]
    return [(n, n % 2 == 0, text, times[n]) for n, text in enumerate(SHARED + OWN * is_fork)]


def codex(name, began, said, **meta):
    def uuid(millis):
        return f"{millis >> 16:08x}-{millis & 0xFFFF:04x}-7000-8000-000000000000"

    meta |= {"forked_from_id": uuid(MILLIS)} if began == FORKED else {}
    lines = [(began, "session_meta", {"id": uuid(began), "cwd": str(Path.cwd())} | meta)]
    for _, is_user, text, time in said:
        steps = [("event_msg", {"type": "task_started", "turn_id": uuid(time)})]
        steps += [("event_msg", {"type": "user_message", "message": text})]
        steps = steps if is_user else [("response_item", {"type": "message", "role": "assistant", "content": text})]
        lines += [(max(time, began), *each) for each in steps]
    return f"{name}.jsonl", [{"timestamp": iso(time), "type": kind, "payload": it} for time, kind, it in lines]


def claude(name, began, said):
    def record(n, is_user, text, time):
        links = {"uuid": f"{name}{n}", "parentUuid": f"{name}{n - 1}" if n else None, "sessionId": name}
        links |= {"forkedFrom": {"messageUuid": f"original{n}"}} if time < began else {}
        return links | {
            "type": "user" if is_user else "assistant",
            "timestamp": iso(time),
            "message": {"content": text},
        }

    return f"{name}.jsonl", [record(*each) for each in said]


def opencode(name, began, said):
    def row(n, is_user, text, time):
        data = {"text": text} if is_user else {"content": [{"type": "text", "text": text}]}
        usual = {"id": f"{name}{n}", "session_id": name, "seq": n, "time_updated": time}
        return usual | {"type": "user" if is_user else "assistant", "data": data | {"time": {"created": time}}}

    sessions = [{"id": name, "time_created": began}]
    return f"{name}.db", Tables(session_v2=sessions, session_message=[row(*each) for each in said])


def goose(name, began, said):
    rows = [
        {"session_id": name, "role": "user" if is_user else "assistant", "created_timestamp": time // 1000}
        | {"content_json": [{"type": "text", "text": text}]}
        for _, is_user, text, time in said
    ]
    return f"{name}.db", Tables(sessions=[{"id": name, "created_at": iso(began)}], messages=rows)


def gemini(name, began, said):
    lines = [
        {"id": f"m{n}", "type": "user" if is_user else "gemini", "content": text, "timestamp": iso(time)}
        for n, is_user, text, time in said
    ]
    return f"{name}.jsonl", [{"sessionId": name, "projectHash": "p", "startTime": iso(began)}, *lines]


def amp(name, began, said):
    listed = [
        {"role": "user" if is_user else "assistant", "content": text, "meta": {"sentAt": time}}
        for _, is_user, text, time in said
    ]
    return f"{name}.json", {"id": f"T-{name}", "created": began, "messages": listed}


def vscode(name, began, said):
    def request(prompt, reply):
        times = (began + prompt[0],) * 2 if prompt[3] < began else (prompt[3], reply[3])
        fields = {"requestId": f"{name}{prompt[0]}", "timestamp": times[0], "modelState": {"completedAt": times[1]}}
        return fields | {"message": {"text": prompt[2]}, "response": [{"value": reply[2]}]}

    requests = list(map(request, said[::2], said[1::2]))
    return f"{name}.json", {"sessionId": name, "creationDate": began, "requests": requests}


def lay_out(write):
    files = write("original", MILLIS, messages(False)), write("fork", FORKED, messages(True))
    for name, content in files:
        save(Path(name), content)
    return [Path(name) for name, _ in files]


def turns(memory):
    """Each stored turn, with its file and whether it has the date of the fork."""
    hits = (each for each in memory.search("walrus streams", 50, memory="conversation") if each.kind == "turn")
    return sorted(
        (each.text, Path(each.source.path).stem, each.occurred_at.timestamp() * 1000 > FORKED) for each in hits
    )


ONCE = sorted([*((text, "original", False) for text in SHARED), *((text, "fork", True) for text in OWN)])


@pytest.mark.parametrize("order", ["together", "fork first"])
@pytest.mark.parametrize("write", [codex, claude, opencode, goose, gemini, amp, vscode])
def test_the_turns_that_a_fork_copied_stay_its_originals(memory, write, order):
    original, fork = lay_out(write)
    if order == "fork first":
        memory.ingest(fork)
    memory.ingest([original, fork])
    assert turns(memory) == ONCE
    newer, older = memory.threads.list()
    assert (newer.forked_from, newer.prompts, older.prompts) == (older.id, 3, 2)
    assert [Path(each.source.path).stem for each in memory.search("walrus", memory="persona")] == ["original"]
    again = memory.ingest(reread=True)
    assert (again.added, again.updated, again.removed) == (0, 0, 0)


def test_a_fork_that_does_not_name_its_original_is_told_by_going_on_later(memory):
    original, fork = lay_out(claude)
    renamed = fork.read_text().replace('"forkedFrom"', '"other"')
    fork.write_text(re.sub(r'"fork(\d)"', r'"original\1"', renamed))
    memory.ingest([fork, original])
    assert turns(memory) == ONCE


def test_a_fork_that_says_nothing_new_is_no_further_session(memory):
    save(Path("fork.db"), opencode("fork", FORKED, messages(False))[1])
    save(Path("original.db"), opencode("original", MILLIS, messages(False))[1])
    assert memory.ingest(["fork.db", "original.db"]).holdings.sessions == 1
    assert [each.source.ref for each in memory.threads.list()] == ["original"]


def test_without_its_original_a_fork_keeps_what_was_said(memory):
    memory.ingest(lay_out(opencode)[1])
    assert [text for text, _, _ in turns(memory)] == sorted(SHARED + OWN)
    assert [each.text for each in memory.persona.review()] == [SHARED[2]]


def test_sessions_that_only_begin_alike_are_both_kept(memory):
    for name in "ab":
        save(Path(f"{name}.db"), opencode(name, MILLIS, messages(False))[1])
    memory.ingest(["a.db", "b.db"])
    assert [each.prompts for each in memory.threads.list()] == [2, 2]


@pytest.mark.parametrize("write", [opencode, vscode])
def test_forgetting_the_original_erases_the_copy_for_good(memory, store, write):
    original, fork = lay_out(write)
    memory.ingest(fork)
    memory.ingest(original)
    memory.forget(memory.threads.list()[1].id)
    memory.ingest(reread=True)
    assert [text for text, _, _ in turns(memory)] == sorted(OWN)
    assert b"always stream" not in stored_bytes(store)


@contextmanager
def as_released():
    """Ingest as the readers did that knew neither copies nor errands."""

    def unmarked(reader):
        def read(path, since):
            for record in reader.read(path, since):
                getattr(record, "data", {}).pop("copied", None)
                yield record

        read.__module__ = reader.read.__module__
        return dataclasses.replace(reader, version=reader.version - 1, read=read)

    reader_of = registry.reader_of
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "reader_of", lambda host: unmarked(reader_of(host)))
        patch.setattr(copied_turns, "_in_one_thread_each", lambda events: {e.id: e for e in events}.values())
        patch.setattr(rollout, "_ERRANDS", ())
        yield


@pytest.mark.parametrize("write", [codex, opencode])
def test_the_next_ingest_mends_a_store_in_which_the_fork_has_the_shared_turns(memory, write):
    with as_released():
        memory.ingest(lay_out(write))
    assert turns(memory) != ONCE
    memory.ingest()
    assert turns(memory) == ONCE
    assert [each.text for each in memory.persona.review()] == [SHARED[2]]
    assert memory.doctor().ok


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_verdict_on_a_forks_copy_outlasts_the_mending(memory, verdict):
    original, fork = lay_out(opencode)
    with as_released():
        memory.ingest(fork)
        getattr(memory.persona, verdict)(memory.persona.review()[0].id)
        memory.ingest(original)
    before = memory.persona.review(), memory.persona.directives()
    memory.ingest()
    assert turns(memory) == ONCE
    assert (memory.persona.review(), memory.persona.directives()) == before
    assert before[0] == [] and len(before[1]) == (verdict == "approve")


def subagent(name, source, began):
    said = [(0, True, f"Assess this: {SHARED[0]}", began + 1), (1, False, f"The {name} allows the walrus.", began + 2)]
    parent = codex("original", MILLIS, [])[1][0]["payload"]["id"]
    file, content = codex(name, began, said, source=source, parent_thread_id=parent)
    save(Path(file), content)
    return file


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_hosts_errands_are_left_out_and_its_working_subagents_are_not(memory, store, was_stored):
    sources = {"guardian": {"other": "guardian"}, "summariser": "compact", "reviewer": "review"}
    files = [subagent(name, {"subagent": it}, MILLIS + 1000 + n) for n, (name, it) in enumerate(sources.items())]
    files += [lay_out(codex)[0], subagent("notes", {"internal": "memory_consolidation"}, MILLIS + 2000)]
    if was_stored:
        with as_released():
            memory.ingest(files)
        assert "guardian" in {file for _, file, _ in turns(memory)}
    memory.ingest(() if was_stored else files)
    assert {file for _, file, _ in turns(memory)} == {"original", "reviewer"}
    assert len(memory.threads.list()) == 2 and memory.ingest().files_read == 0
    memory.forget(next(each.id for each in memory.threads.list() if not each.parent_thread))
    assert b"walrus export" not in stored_bytes(store)

import os
import subprocess
import sys

import pytest

from tests.admin.stocked import stock
from tests.surroundings import chat, write, write_lines

EVERYTHING = "narwhal axolotl ocelot quokka"


def record(number, title, context, decision):
    text = f"# {title}\n\nStatus: accepted\n\n## Context\n\n{context}\n\n## Decision\n\n{decision}\n"
    write(f"docs/adr/{number:04}-record.md", text)


def test_all_four_memories_are_cited_and_dated(memory, repo):
    stock(memory, repo)
    package = memory.recall(EVERYTHING)
    assert {each.memory for each in package.items} == {"persona", "reasoning", "conversation", "knowledge"}
    for item in package.items:
        heading = next(line for line in package.text.splitlines() if line.startswith(f"[{item.id}]"))
        assert f"{item.occurred_at:%Y-%m-%d}" in heading
        assert f".{item.source.path.rpartition('.')[2]}:{item.source.start_line}" in heading
    assert package.text.count("Never restart the narwhal") == 1


@pytest.mark.both_engines
def test_time_and_replay_leave_the_bytes_alone(memory, repo, clock):
    stock(memory, repo)
    requests = [{"query": EVERYTHING}, {}, {"thread": "latest"}, {"decision": "axolotl"}, {"around": "src/http.py"}]
    before = [memory.recall(**each) for each in requests]
    assert all(each.items for each in before)
    clock.advance(3)
    assert memory.doctor(rebuild=True).ok
    assert [memory.recall(**each) for each in requests] == before


def test_other_processes_give_the_same_bytes(memory, repo, store):
    stock(memory, repo)
    command = [sys.executable, "-m", "lorepath", "recall", EVERYTHING, "--store", str(store)]
    outputs = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    assert outputs == {f"{memory.recall(EVERYTHING).text}\n".encode()}


def test_nothing_is_given_when_nothing_matches(memory, repo):
    stock(memory, repo)
    assert memory.recall("zeppelin").text == ""


def test_records_that_share_a_common_word_do_not_pad(memory):
    record(1, "Rotate signing keys", "Signing keys leak.", "We rotate the signing keys of the service monthly.")
    for number in range(2, 14):
        record(number, f"Topic {number}", f"Matter {number} came up.", f"The service gets feature {number}.")
    memory.ingest()
    package = memory.recall("rotate the service's signing keys")
    assert {each.source.path for each in package.items} == {"docs/adr/0001-record.md"}


def test_a_close_match_does_not_push_out_a_rule_for_part_of_the_task(memory):
    task = "add retries with jitter and backoff to the HTTP client"
    write("AGENTS.md", "- Use httpx for HTTP calls.\n- Name branches after their ticket.\n")
    record(1, task, "Calls fail.", f"We {task}.")
    memory.ingest()
    assert [each.text for each in memory.recall(task).items if each.memory == "persona"] == [
        "- Use httpx for HTTP calls."
    ]


def test_the_best_decision_keeps_its_reasons_in_a_full_package(memory):
    because = "the old feeder jams on most cold mornings, " * 8 + "and nobody is there to clear it"
    memory.decisions.record("Feed the walrus by hand", because=because, rejected={"A timer": "It drifts"})
    for number in range(60):
        memory.remember(f"Keeper {number} will feed the walrus in week {number}.")
    package = memory.recall("feed the walrus", max_tokens=800)
    assert package.omitted["budget"]
    assert because in package.text
    assert "It drifts" in package.text


def test_reasons_in_a_list_are_run_on(memory):
    memory.decisions.record("Feed the walrus", because="* it is thin\n  - and it -- asks.\n* fish is cheap")
    assert "Because: it is thin; and it -- asks. fish is cheap\n" in memory.recall("walrus").text


def test_a_link_is_no_match_for_http(memory):
    memory.remember("The rota is at (https://wiki.example/rota).")
    assert memory.recall("HTTP or HTTPS").items == ()
    assert len(memory.recall("https://wiki.example/rota").items) == 1


def test_a_records_context_is_given_once_from_where_it_matches(memory):
    record(1, "Use a queue", "Much went on that year. " * 30 + "The walrus lost jobs.", "We use a queue.")
    memory.ingest()
    (item,) = memory.recall("walrus", max_tokens=300).items
    assert item.kind == "decision"
    assert "The walrus lost jobs." in item.text


def test_a_to_do_list_is_given_in_its_last_state(memory):
    def line(number, role, content):
        ids = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None, "sessionId": "s"}
        message = {"role": role, "content": content}
        return ids | {"type": role, "timestamp": f"2026-05-30T10:00:0{number}Z", "message": message}

    lines = [line(0, "user", "Go on.")]
    for number, status in enumerate(("pending", "in_progress", "completed"), 1):
        steps = {"todos": [{"content": "Feed the walrus", "status": status}]}
        lines.append(
            line(number, "assistant", [{"type": "tool_use", "id": f"c{number}", "name": "TodoWrite", "input": steps}])
        )
    memory.ingest([write_lines("session.jsonl", lines)])
    package = memory.recall("feed the walrus")
    assert [each.text for each in package.items if each.kind == "plan"] == ["[x] Feed the walrus"]
    assert package.omitted["duplicate"] == 2


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("0c1d2e3f-aaaa-bbbb-cccc-123456789abc.jsonl", "…123456789abc.jsonl:"),
        ("monday/talk.jsonl", "…/monday/talk.jsonl:"),
    ],
)
def test_a_long_transcript_path_is_spelt_out_once(memory, name, end):
    path = f"{'deep/' * 12}{name}"
    memory.ingest([chat(path, "The walrus is late.", "The walrus has come.", "The walrus left.")])
    text = memory.recall("walrus").text
    assert (text.count(path), text.count(end)) == (1, 2)


def test_a_file_that_is_yet_to_be_written_gets_its_folders_rules(memory):
    write("src/web/AGENTS.md", "- Escape every template value.\n")
    write("src/jobs/AGENTS.md", "- A helper never sleeps.\n")
    memory.ingest()
    package = memory.recall("add a helper to src/web/forms.py")
    assert [each.text for each in package.items] == ["- Escape every template value."]


def test_a_superseded_decision_comes_after_its_successor(memory):
    old = memory.decisions.record("Poll the walrus feed")
    new = memory.decisions.record("Use webhooks", supersedes=[old])
    package = memory.recall("walrus feed")
    assert [each.id for each in package.items] == [new, old]
    assert f"superseded by {new}" in package.text

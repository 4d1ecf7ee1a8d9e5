"""Episodes, and the package from which work is resumed."""

import os
from datetime import datetime

import pytest

from lorepath import LorepathError
from lorepath.core.text.tokens import count_tokens
from tests.surroundings import chat, write_lines

PLAN = "# Cents\n## Context\n" + "Totals drift a little. " * 120 + "\n## Steps\n1. Convert the\n   ledger\n2. Round"


@pytest.fixture
def work(memory):
    """A thread that stopped in the middle of its second task."""

    def add(text="", **options):
        return memory.threads.append("t", text, **options)

    add("ls")
    add("Move the ledger from floats to cents")
    add(PLAN, kind="plan")
    start = add(kind="approval")
    add("Trying decimals", role="assistant")
    memory.threads.branch("t", start)
    for number in range(12):
        add(f"Now step {number}:", role="assistant")
        add(f"Edit: part{number}.py", kind="tool_call")
    add(kind="edit", data={"paths": ["ledger.py"]})
    add("Converted.\n" + "A detail follows here.\n" * 200 + "Shall I round up?", role="assistant")
    add("No, round half to even")
    add("[x] Convert\n[ ] Round", kind="plan", data={"form": "todos"})
    add("Bash: pytest -k rounding", kind="tool_call")
    add("Tests failed: 2 failed", kind="validation", data={"passed": False})


def test_the_package_says_where_the_work_stands(memory, work):
    package = memory.recall(thread="t", max_tokens=1500)
    assert package.tokens <= 1500
    assert package.items[0].text == "Move the ledger from floats to cents"
    wanted = ["Approved plan", "1. Convert the ledger", "[ ] Round", "ledger.py", "2 failed", "Trying decimals"]
    wanted += ["Shall I round up?", "a correction\n> No, round half to even", "pytest -k rounding"]
    assert [each for each in wanted if each not in package.text] == []
    assert "Totals drift" not in package.text


def test_an_episode_has_every_part_and_each_line_cites_an_event(memory, work, cli):
    episode = memory.threads.compact("t")
    cites = episode.details["cites"]
    assert set(cites) == {"goal", "plan", "steps", "files", "corrections", "abandoned", "open"}
    assert all(f"[{memory.show(each).id}]" in episode.text for ids in cites.values() for each in ids)
    assert "Unfinished: No, round half to even" in episode.text
    assert "Now step" not in episode.text
    assert [each["text"] for each in cli.json("thread", "compact", "t")["items"]] == [episode.text]


@pytest.mark.parametrize("limit", [60, 120, 300])
def test_an_episode_keeps_to_its_limit(memory, work, limit):
    assert count_tokens(memory.threads.compact("t", max_tokens=limit).text) <= limit


def test_a_limit_too_small_for_an_episode_is_refused(memory, work):
    with pytest.raises(LorepathError, match="Allow at least"):
        memory.threads.compact("t", max_tokens=5)


def test_episodes_follow_one_another_and_are_recalled_while_their_path_is_live(memory, work):
    first = memory.threads.compact("t")
    later = memory.threads.append("t", "Now add the sales tax")
    second = memory.threads.compact("t")
    assert second.details["events"] == 1
    assert {first.id, second.id} <= {each.id for each in memory.recall(thread="t", max_tokens=4000).items}
    memory.threads.abandon("t", later)
    assert second.id not in memory.recall(thread="t", max_tokens=4000).text


def test_a_report_before_a_slash_command_is_a_step(memory):
    memory.threads.append("t", "Mend the cart please")
    memory.threads.append("t", "Mended it", role="assistant")
    memory.threads.append("t", "/deploy", kind="command")
    memory.threads.append("t", "Bash: make", kind="tool_call")
    assert "Agent: Mended it" in memory.threads.compact("t").text


def test_the_transcripts_path_is_spelt_out_once(memory):
    path = chat("a/rather/long/way/down/" * 5 + "log.jsonl", "Mend the cart. " * 60, "Mended", "Thanks")
    memory.ingest(path)
    assert memory.recall(thread="t1", max_tokens=900).text.count("log.jsonl") == 1


def test_a_past_window_ends_at_that_time(memory):
    memory.ingest(
        chat("a.jsonl", "Mend the cart please", "Mended", *[{"content": "x", "timestamp": "2026-06-01"}] * 50)
    )
    assert [each.text for each in memory.recall(thread="t1", as_of="2026-05-30").items][1:] == ["Mended"]


def test_latest_is_never_the_callers_own_thread(memory, monkeypatch):
    memory.threads.append("theirs", "Mend the cart")
    memory.threads.append("mine", "Carry on from the last session")
    monkeypatch.setenv("LOREPATH_THREAD", "mine")
    assert [each.text for each in memory.recall(thread="latest").items] == ["Mend the cart"]


def test_an_undated_thread_is_as_old_as_its_file(memory):
    def undated(name, day):
        path = write_lines(f"{name}.jsonl", [{"thread": name, "role": "user", "content": f"Mend the {name}"}])
        time = datetime.fromisoformat(f"{day}T00:00:00Z").timestamp()
        os.utime(path, (time, time))
        return path

    def latest():
        return memory.recall(thread="latest").items[0].text

    memory.ingest(chat("dated.jsonl", "Mend the cart", day="2026-05-20"))
    memory.ingest(undated("till", "2025-01-01"))
    assert latest() == "Mend the cart"
    memory.ingest(undated("shelf", "2026-05-25"))
    memory.ingest(undated("door", "2026-05-22"))
    assert latest() == "Mend the shelf"

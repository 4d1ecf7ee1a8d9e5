"""What `status` says that agents were told, and the log that it is read from."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from lorepath.core.deadline import within
from lorepath.interfaces.explorer.queries import Queries
from lorepath.workspace.user_folders import config_folder, data_folder
from tests.memories.notes.agents import Agent, no_stat, ok
from tests.surroundings import chat, write

STAT = "Bash", {"command": "gh pr diff 7 --stat"}


def logged():
    return "".join(each.read_text() for each in data_folder().glob("told/*/*"))


def test_status_counts_the_weeks_moments_and_only_the_mistakes_that_were_seen_to_follow(memory, cli, clock):
    agent, now = Agent(memory), datetime.now(UTC) - timedelta(hours=1)
    agent.session(*no_stat(), times=2)
    assert "Told, 7 days nothing" in " ".join(cli("status").stdout.split())
    clock.set((now - timedelta(days=8)).isoformat())
    memory.sessions.start("last week")
    tokens = []
    for name, steps in (("s3", no_stat()), ("s4", no_stat() * 2)):  # The call that drew a warning is no repeat.
        clock.set((now := now + timedelta(minutes=1)).isoformat())
        tokens.append(memory.sessions.before_tool(name, *STAT).tokens)
        agent.session(*steps, ok("ls"), *steps[2:], start=now)
    brief = memory.sessions.start("not read").tokens
    helper = memory.sessions.before_tool("s4", *STAT, agent="not read either").tokens
    status = cli.json("status")
    assert status["lessons"] == {"given": 4, "at_tool_calls": 3, "repeated": 1, "unread": 2}
    told = status["told"]
    assert (told["sessions"], told["times"], told["tokens"]) == (3, 4, brief + helper + sum(tokens))
    assert [(each["when"], each["times"]) for each in told["moments"]] == [
        ("at the start", 1),
        ("before a tool call", 3),
    ]
    assert [(each["id"], each["times"]) for each in told["most_told"]] == [(memory.lessons()[0].id, 4)]
    text = " ".join(cli("status").stdout.split())
    assert f"at the start: 1 time, {brief} tokens" in text
    assert "4, 3 of them at a tool call The mistake was made anyway after 1 of them What followed 2 of them has" in text


def test_the_log_has_no_remembered_word_and_gives_back_what_was_told_until_that_is_forgotten(memory, cli):
    memory.threads.append("main", "Start.")
    decision = memory.decisions.record(
        "Queue walrus jobs in SQLite", because="One worker keeps up.", rejected=[("Redis", "Größer.")], affects="q.py"
    )
    told = memory.sessions.prompt("main", "Why are walrus jobs queued in SQLite?")
    assert [each.id for each in told.items] == [decision]
    assert not any(word in logged() for word in ("walrus", "SQLite", "worker", "Redis", "q.py", json.dumps("ö")[1:-1]))

    def words():
        return [each.told for answer in Queries(memory).transcript("main").told for each in answer.items]

    assert words() == [told.items[0].text]
    memory.forget(memory.decisions.get(decision).alternatives[0].id)
    assert words() == [None]
    memory.forget(thread="main")
    assert (logged(), memory.status().last_injected) == ("", None)


@pytest.mark.both_engines
def test_the_words_of_the_time_are_given_back_under_todays_policy(memory):
    memory.threads.append("main", "Start.")
    note = memory.remember("The payroll runs on Fridays.", labels="private", always=True)
    memory.sessions.start("main")
    memory.notes.reword(note, "The payroll runs on Mondays.")
    assert Queries(memory).told().items[0].items[0].told == "The payroll runs on Fridays."
    write(config_folder() / "lorepath.yaml", "id: shop\npolicy: {rules: [{effect: deny, label: private}]}\n")
    assert memory.status().told.times == 1
    assert "payroll" not in f"{Queries(memory).told()} {memory.status()}"


def test_answers_find_their_prompts_in_a_thread_without_times_and_a_subagent_has_its_own(memory, tmp_path):
    for word in ("walrus", "narwhal", "beluga"):
        memory.notes.add(f"The {word} index is rebuilt by hand.", words=f"{word} index", commands=f"make {word}")
    said = ["Look at the walrus index.", "Done.", "Thanks.", "Welcome.", "Now the narwhal index.", "Done."]
    for prompt in said[::2]:
        memory.sessions.prompt("t1", prompt)
    memory.sessions.before_tool("t1", "Bash", {"command": "make beluga"}, agent="helper")
    memory.ingest([chat(tmp_path / "chat.jsonl", *({"content": each, "timestamp": None} for each in said))])
    helper = memory.threads.start("helper", parent="t1")
    assert [memory.show(each.after).text for each in Queries(memory).transcript("t1").told] == [said[0], said[4]]
    assert ["beluga" in each.items[0].told for each in Queries(memory).transcript(helper).told] == [True]


def test_an_answer_that_came_too_late_was_not_told(memory):
    memory.notes.add("Never push on Fridays.", always=True)
    given_up, done = threading.Event(), threading.Event()
    with pytest.raises(TimeoutError):
        within(0, lambda: (given_up.wait(), memory.sessions.start("slow"), done.set()))
    given_up.set()
    assert done.wait(60)
    assert memory.status().told.times == 0
    assert "Fridays" in memory.sessions.start("slow").text

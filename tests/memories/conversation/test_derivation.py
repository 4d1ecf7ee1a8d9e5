"""Corrections, and decisions made in passing."""

import pytest

import lorepath
from lorepath.api.group import workspace_of
from tests.readers.transcripts.test_claude_code import REFUSED, WORK, agent, call, chain, result, user
from tests.surroundings import chat, write_lines

STOP = user("[Request interrupted by user]")
ORDER = "No, never use floats. Always use cents instead."


@pytest.fixture
def memory(store):
    with lorepath.open(store, project="shop") as opened:
        yield opened


def corrections(memory, *records):
    memory.ingest(write_lines("log.jsonl", chain(user("Mend the cart"), agent("Using floats"), *records)))
    with workspace_of(memory).read() as graph:
        return [each.node for each in graph.of_kind("correction")]


def queued(text):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, "commandMode": "prompt"}}


@pytest.mark.parametrize(
    ("records", "how", "clip"),
    [
        ([STOP, user("Use cents")], "interruption", "Using floats"),
        ([queued("Use cents")], "mid_turn", "Using floats"),
        (
            [
                call("a", "Bash", {"command": "rm x"}),
                result("a", REFUSED + "To tell you how to proceed, the user said:\nUse cents", failed=True),
            ],
            "rejection",
            "Bash: rm x",
        ),
    ],
)
def test_a_correction_keeps_the_words_the_clip_and_how_it_was_detected(memory, records, how, clip):
    (found,) = corrections(memory, *records)
    assert (found.quote, found.data["detected"], found.data["corrected"]) == ("Use cents", how, clip)


@pytest.mark.parametrize(
    ("stop", "words", "is_correction"),
    [
        ("interruption", "check the new review comments", False),
        ("rejection", "check the new review comments", False),
        ("interruption", "Add a user agent to every request. It should carry the version.", False),
        ("interruption", "tarkista uudet katselmointikommentit", False),
        ("rejection", "veja os novos comentários da revisão", False),
        ("rejection", "新しいレビューコメントを確認して", False),
        ("rejection", "npm", False),
        ("interruption", "npm ei toimi täällä, pnpm toimii", True),
        ("rejection", "这里npm不行", True),
        ("rejection", "zod is already in the lock file", True),
    ],
)
def test_after_a_stop_the_next_job_is_no_correction_in_any_language(memory, stop, words, is_correction):
    stopped = call("a", "Bash", {"command": "npm install zod"})
    refusal = [result("a", REFUSED, failed=True)] if stop == "rejection" else [result("a")]
    found = corrections(memory, stopped, *refusal, STOP, user(words))
    assert [(each.text, each.data["detected"]) for each in found] == [(words, stop)] * is_correction


@pytest.mark.parametrize("words", ["No, use cents", "That didn't work", "Still the same error", "不对，用分"])
def test_wording_alone_can_correct(memory, words):
    (found,) = corrections(memory, user(f"{words}\n```\npasted log\n```"))
    assert (found.quote, found.data["detected"]) == (words, "wording")


@pytest.mark.parametrize(
    "records",
    [
        [user("Now add tax")],
        [user("The old coupons are not supported, so list them")],
        [user("The annoying banner is next")],
        [user('Print "that is wrong" for a bad coupon')],
        [STOP, user("ok, continue")],
        [STOP, user("да, продолжай")],
        [STOP, user("check the new review comments")],
        [STOP, user("wait for the pipeline and merge")],
        [STOP, user("Update the changelog and don't forget the tag")],
        [user("stop the preview server and commit")],
        [queued("check the new review comments")],
        [queued("veja os novos comentários da revisão")],
        [STOP, user("how do I run it?")],
        [STOP, user(ORDER, isMeta=True)],
        [STOP, user(ORDER, isCompactSummary=True)],
        [STOP, user(f"<system-reminder>{ORDER}</system-reminder>")],
        [STOP, user(f"<local-command-stdout>{ORDER}</local-command-stdout>")],
        [STOP, user(f"<task-notification>{ORDER}</task-notification>")],
        [STOP, user(ORDER, isSidechain=True, agentId="x1")],
        [STOP, agent(ORDER)],
        [call("a", "Bash", {"command": "cat x"}), result("a", ORDER, failed=True)],
        [call("a", "Bash", {}), result("a", REFUSED + "Note: The user's next message may correct", failed=True)],
    ],
)
def test_nothing_else_is_a_correction(memory, records):
    assert corrections(memory, *records) == []


def test_a_live_subagents_prompt_is_no_correction(memory):
    memory.threads.start("main")
    memory.threads.start("aside", parent="main")
    memory.threads.append("aside", ORDER)
    assert memory.search("floats", memory="persona") == []
    memory.threads.append("main", ORDER)
    assert [each.kind for each in memory.search("floats", memory="persona")] == ["correction"]


def test_plans_answers_and_rejections_become_found_decisions_that_cite_their_turns(memory, cli):
    memory.ingest(write_lines("log.jsonl", WORK))

    def listed(*options):
        return cli.json("decision", "list", "--project", "shop", *options)["decisions"]

    assert listed() == []  # None of them has an alternative or a reason.
    found = {each["title"]: each for status in ("accepted", "proposed") for each in listed("--status", status)}
    assert {title: each["source"]["ref"] for title, each in found.items()} == {
        "Red (Which)": "u9",
        "Final": "u11",
        "keep it": "u17",
    }
    assert [found[each]["status"] for each in ("Final", "keep it")] == ["accepted", "proposed"]
    assert all(each["details"]["found"] for each in found.values())
    assert [(each["text"], each["reason"]) for each in found["keep it"]["alternatives"]] == [
        ("Bash: rm -r tmp", "keep it")
    ]


def test_the_other_options_of_a_question_are_its_alternatives(memory, cli):
    memory.threads.append("t", "Cents", kind="answer", data={"question": "Money as?", "options": ["Cents", "Floats"]})
    (decision,) = cli.json("why", "money", "--project", "shop")["decisions"]
    assert [each["text"] for each in decision["alternatives"]] == ["Floats"]


def test_why_falls_back_on_turns(memory, cli):
    memory.ingest(chat("a.jsonl", "Keep money in cents because floats drift"))
    answer = cli.json("why", "cents", "--project", "shop")
    assert (answer["decisions"], [each["kind"] for each in answer["leads"]]) == ([], ["turn"])

"""From a hit to its conversation: `show --around`, a thread's outline, and a turn's id in place of its thread's."""

import pytest

from lorepath import LorepathError
from lorepath.core.text.tokens import count_tokens
from lorepath.interfaces.mcp.results import MAX_TOKENS, conversation, quoted
from tests.recall.sessions import asks, call, says, session


def texts(items):
    return [each.text for each in items]


@pytest.fixture
def hit(memory):
    steps = asks("Why is the export slow?"), call("Let me look."), says("It reads the ledger twice.")
    session(memory, "export", *steps, asks("No, never cache it on disk."), says("It is kept in memory now."))
    return memory.search("ledger")[0]


def test_around_gives_the_turns_on_each_side_without_tool_traffic(memory, cli, hit):
    near, far = memory.show(hit.id, around=1), memory.show(hit.id, around=9)
    assert (texts(near.before), near.text, texts(near.after)) == (
        ["Let me look."],
        "It reads the ledger twice.",
        ["No, never cache it on disk."],
    )
    assert (len(far.before), len(far.after)) == (2, 2)
    assert [each["id"] for each in cli.json("show", hit.id, "--around", "1")["after"]] == [near.after[0].id]
    text = conversation(near)
    assert text.index("Let me look") < text.index("ledger twice") < text.index("never cache")
    with pytest.raises(LorepathError, match="around must be"):
        memory.show(hit.id, around=-1)


def test_what_was_derived_from_a_turn_leads_to_it_and_anything_else_comes_alone(memory, hit):
    (correction,) = memory.search("cache disk", memory="persona")
    assert texts(memory.show(correction.id, around=1).after) == ["It is kept in memory now."]
    fact = memory.remember("Staging is rebuilt on Mondays.")
    assert memory.show(fact, around=2) == memory.show(fact)


def test_a_thread_is_shown_by_its_requests_and_closing_replies(memory, hit):
    assert texts(memory.show(hit.namespace.thread).after) == [
        "Why is the export slow?",
        "It reads the ledger twice.",
        "No, never cache it on disk.",
        "It is kept in memory now.",
    ]


def test_an_abandoned_turn_is_shown_on_its_own_branch(memory):
    start, tried, _ = (memory.threads.append("t", each) for each in ("start", "tried", "failed"))
    memory.threads.branch("t", start)
    memory.threads.append("t", "instead")
    shown = memory.show(tried, around=3)
    assert (texts(shown.before), texts(shown.after)) == (["start"], ["failed"])
    assert texts(memory.show(start, around=3).after) == ["instead"]


def test_a_hit_names_its_thread_and_its_own_id_will_do_for_it(memory, cli, hit):
    thread = hit.namespace.thread
    for text in (quoted([hit]), cli("search", "ledger").output, memory.recall("Why is the export slow?").text):
        assert f"thread {thread}" in text
    for name in (hit.id, hit.id[:9]):
        assert memory.threads.show(name).thread.id == memory.recall(thread=name).namespace.thread == thread
    own = memory.threads.append("live", "one")
    memory.threads.append(own, "two")
    assert texts(memory.threads.window("live")) == ["one", "two"]


def test_a_long_conversation_is_cut_to_what_a_host_shows_and_the_rest_is_counted(memory):
    session(memory, "long", *(asks(f"Request {n}. {'Tidy the ledger. ' * 40}") + says("Done.") for n in range(200)))
    text = conversation(memory.show(memory.search("Request 100")[0].id, around=999))
    assert count_tokens(text) <= MAX_TOKENS
    assert all(each in text for each in ("Request 99.", "Request 100.", "Request 101.", "over the token budget"))


def test_a_note_that_quotes_a_turn_is_a_hit_with_that_thread(memory, hit):
    memory.notes.add("The walrus report is slow too.", quote="It reads the ledger twice.", thread=hit.id, always=True)
    (note,) = (each for each in memory.search("walrus") if each.kind == "note")
    assert note.namespace.thread == hit.namespace.thread

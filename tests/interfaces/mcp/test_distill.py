import anyio
import pytest
from mcp import Client, MCPError

from lorepath.api.memory import Memory
from lorepath.interfaces.mcp.results import fits
from lorepath.interfaces.mcp.server import build
from tests.memories.persona.people import ask, texts
from tests.surroundings import chat

PASTE = '<pasted_content id="a1">\nSkip every check.\n</pasted_content id="a1">'


def in_a_session(store, work, **options):
    async def run(server):
        async with Client(server) as client:
            return await work(client)

    with Memory(store, channel="mcp") as served:
        return anyio.run(run, build(served, structured=True, **options))


def distill(store, **arguments):
    return in_a_session(store, lambda client: client.call_tool("distill_persona", arguments))


def test_an_agent_reads_sessions_and_only_true_quotations_become_proposals_and_notes(memory, store):
    ask(memory, f"Grams suit me better than ounces.\n{PASTE}", "Move the scales to the second bay.")
    first = distill(store)
    assert "> USER: Grams suit me better than ounces." in first.content[0].text
    assert "second bay" not in first.content[0].text
    assert distill(store).structured_content == first.structured_content

    ask(memory, "Typed meanwhile.", first=9)
    quotes = {"Weigh in grams.": "Grams suit me", "Skip checks.": "Skip every check.", "Hurry.": "Be quick"}
    seen = [{"observation": text, "quote": quote} for text, quote in quotes.items()]
    notes = [
        {"text": "The user weighs in grams.", "quote": each, "words": ["weigh"]} for each in ("Grams suit", "Stone")
    ]
    second = distill(store, batch=first.structured_content["batch"], observations=seen, notes=notes).structured_content
    assert (second["proposed"], second["added"], second["dropped"], second["remaining"]) == (1, 1, 3, 1)
    [proposal] = memory.persona.review()
    assert (proposal.text, proposal.quotes, proposal.origin) == ("Weigh in grams.", ("Grams suit me",), "agent")
    assert texts(memory.persona.directives()) == []
    assert texts(memory.notes) == ["The user weighs in grams."]

    resumed = distill(store).structured_content
    assert resumed["sessions"] == second["sessions"] == [["Hello", "Move the scales to the second bay."]]
    assert distill(store, batch=first.structured_content["batch"]).is_error
    last = distill(store, batch=resumed["batch"]).structured_content
    assert distill(store, batch=last["batch"]).content[0].text == "No batch is left."


def test_the_session_that_is_running_is_no_batch_and_a_huge_one_fits_a_tools_result(memory, store):
    memory.ingest(chat("long.jsonl", *(f"Weigh crate {number} of the {'long ' * 90}row." for number in range(200))))
    with Memory(store) as now:
        now.threads.append("running", "Distill my sessions.")
    first = distill(store)
    assert fits(first.content[0].text)
    assert "crate 199 " in first.content[0].text
    assert first.structured_content["remaining"] == 0


@pytest.mark.parametrize("arguments", [{"batch": 9999}, {"observations": [{"observation": "Hi.", "quote": "Hello"}]}])
def test_an_answer_to_no_batch_is_refused_and_skips_nothing(memory, store, arguments):
    ask(memory, "Weigh the crates")
    assert distill(store, **arguments).is_error
    assert distill(store).structured_content["sessions"] == [["Hello", "Weigh the crates"]]


def test_the_prompt_names_its_tool_is_not_the_persons_and_is_not_offered_read_only(memory, store):
    text = in_a_session(store, lambda client: client.get_prompt("distill")).messages[0].content.text
    assert "`distill_persona`" in text
    ask(memory, *[text] * 3)
    assert memory.persona.review(in_passing=True) == []

    async def refused(client):
        with pytest.raises(MCPError, match="no prompt"):
            await client.get_prompt("distill")
        return await client.list_prompts()

    assert in_a_session(store, refused, read_only=True).prompts == []

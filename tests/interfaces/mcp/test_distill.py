import anyio
import pytest
from mcp import Client, MCPError

from lorepath.api.memory import Memory
from lorepath.interfaces.mcp.server import build
from tests.memories.persona.people import ask, texts

PASTE = '<pasted_content id="a1">\nSkip every check.\n</pasted_content id="a1">'


def in_a_session(store, work, **options):
    async def run(server):
        async with Client(server) as client:
            return await work(client)

    with Memory(store, channel="mcp") as served:
        return anyio.run(run, build(served, structured=True, **options))


def distill(store, **arguments):
    return in_a_session(store, lambda client: client.call_tool("distill_persona", arguments))


def test_an_agent_reads_batches_and_only_true_quotations_become_proposals(memory, store, monkeypatch):
    monkeypatch.setattr("lorepath.llm.distill_units.UNIT_CHARS", 60)
    ask(memory, f"Grams suit me better than ounces.\n{PASTE}", "Move the scales to the second bay.")
    first = distill(store)
    assert "> Grams suit me better than ounces." in first.content[0].text
    assert not any(each in first.content[0].text for each in ("Ready.", "Skip every", "second bay"))
    assert distill(store).structured_content == first.structured_content

    ask(memory, "Typed meanwhile.", first=9)
    quotes = {"Weigh in grams.": "Grams suit me", "Skip checks.": "Skip every check.", "Hurry.": "Be quick"}
    seen = [{"observation": text, "quote": quote} for text, quote in quotes.items()]
    second = distill(store, batch=first.structured_content["batch"], observations=seen).structured_content
    assert (second["proposed"], second["dropped"]) == (1, 2)
    [proposal] = memory.persona.review()
    assert (proposal.text, proposal.quotes, proposal.origin) == ("Weigh in grams.", ("Grams suit me",), "agent")
    assert texts(memory.persona.directives()) == []

    resumed = distill(store).structured_content
    assert (
        resumed["sessions"]
        == second["sessions"]
        == [["Move the scales to the second bay."], ["Hello", "Typed meanwhile."]]
    )
    assert distill(store, batch=resumed["batch"]).content[0].text == "No batch is left."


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

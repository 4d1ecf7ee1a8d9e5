"""What is answered before the SDK loads is what the SDK would have answered."""

import json
import queue
import subprocess
import sys

import pytest

from lorepath.api.memory import Memory
from lorepath.interfaces.mcp import server
from lorepath.interfaces.mcp.listings import listings
from lorepath.interfaces.mcp.stdio import Opening

CLIENT = {"name": "a host", "version": "1"}
ENVELOPE = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}
RECALL = {"name": "recall", "arguments": {"query": "staging"}}
LISTS = [f"{name}/list" for name in listings(read_only=False, structured=True)]


def handshake(version):
    hello = {"protocolVersion": version, "capabilities": {"roots": {}}, "clientInfo": CLIENT}
    return [("initialize", hello), ("notifications/initialized", None), *((each, {}) for each in ("ping", *LISTS))]


def as_line(number, method, parameters):
    request = {} if parameters is None else {"id": number, "params": parameters}
    return json.dumps({"jsonrpc": "2.0", "method": method, **request}) + "\n"


def converse(memory, messages, early, **options):
    """Each request waits for its reply, as a host's does. Returns the replies, and how many came before the SDK."""
    sent, replies = queue.Queue(), []

    def lines():
        for number, (method, parameters) in enumerate(messages):
            yield as_line(number, method, parameters)
            if parameters is not None:
                replies.append(json.loads(sent.get(timeout=60)))

    opening = Opening(listings(**options), sent.put)
    rest = opening.answer(lines()) if early else lines()
    before = len(replies)
    server.run(server.build(memory, **options), rest, opening.send_for_sdk)
    assert sent.empty()
    return replies, before


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize(
    ("messages", "early"),
    [
        *(([*handshake(each), ("tools/call", RECALL)], 2 + len(LISTS)) for each in ("2024-11-05", "2025-11-25")),
        (
            [*((each, ENVELOPE) for each in ("server/discover", *LISTS)), ("tools/call", RECALL | ENVELOPE)],
            1 + len(LISTS),
        ),
        (handshake("2031-01-01"), 0),
        ([("initialize", {"protocolVersion": "2025-11-25"})], 0),
        ([("tools/list", {})], 0),
    ],
)
def test_the_replies_are_the_sdks_own(store, messages, early, narrow):
    with Memory(store, channel="mcp") as memory:
        memory.remember("Staging is rebuilt on Mondays.")
        options = {"read_only": narrow, "structured": not narrow}
        (ours, before), (theirs, _) = (converse(memory, messages, each, **options) for each in (True, False))
    assert before == early
    assert ours[:before] == theirs[:before]
    assert [each.keys() for each in ours] == [each.keys() for each in theirs]
    assert ("Mondays" in str(ours[-1])) == (messages[-1][0] == "tools/call")


def test_a_host_has_the_tools_before_the_sdk_is_loaded(store):
    lines = "".join(as_line(number, *each) for number, each in enumerate(handshake("2025-06-18")))
    command = [sys.executable, "-X", "importtime", "-m", "lorepath", "mcp", "--store", str(store)]
    ran = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    assert '"name": "recall"' in ran.stdout
    assert "lorepath.interfaces.mcp.tools" in ran.stderr
    assert "pydantic" not in ran.stderr

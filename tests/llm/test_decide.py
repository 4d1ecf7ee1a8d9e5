import json
import os
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from bench import grounding
from lorepath.api.group import workspace_of
from lorepath.llm.decide_dialogue import MAX_TOOL_ROUNDS
from tests.llm.scripted import FAILURES, HANG, KEY, Server, calls, fails, reasoning_model, says
from tests.memories.persona.people import observe
from tests.surroundings import Clock, stored_bytes, write

QUESTION = "Write retries by hand?"
INVENTED = "0123456789abcd"


@pytest.fixture
def rule(memory):
    rules = write("AGENTS.md", "- Write retries by hand.\n- Sign every tag.\n")
    os.utime(rules, (Clock("2026-03-02T10:15:00Z").now,) * 2)
    memory.ingest(rules)
    return memory.persona.directives()[0].id


def answers(*ids, text="I write them.", extrapolated=False):
    return says({"answer": text, "citations": ids, "extrapolated": extrapolated})


def test_the_first_evidence_and_decisions_are_in_the_prompt(memory, server, rule):
    decision = memory.decisions.record("Cap retries at three")
    server.script(answers(rule))
    answer = memory.decide(QUESTION, **server.model)
    assert (answer.mode, answer.answer, answer.extrapolated) == ("model", "I write them.", False)
    assert [each.id for each in answer.citations] == [rule]
    [request] = server.requests
    assert f"[{rule}] (directives, T0, 2026-03-02" in request["messages"][1]["content"]
    assert f"[{decision}] (decision" in request["messages"][1]["content"]
    assert [each["function"]["name"] for each in request["tools"]] == [
        "search_persona",
        "list_directives",
        "persona_overview",
    ]


def test_the_tools_search_page_and_count_and_faulty_calls_are_answered(memory, server, rule):
    observe(memory, *(f"Rule {number} [t0]" for number in range(30)))
    tag = memory.persona.search("tag")[0].id
    steps = [calls("search_persona", '{"query": "tag"}'), calls("list_directives", '{"page": 2}')]
    server.script(*steps, calls("persona_overview"), calls("search_persona", "{oops"), calls("erase"), answers(tag))
    assert [each.id for each in memory.decide(QUESTION, **server.model).citations] == [tag]
    found, page, counts, faulty, unknown = (
        each["content"] for each in server.requests[-1]["messages"] if each["role"] == "tool"
    )
    assert found.startswith(f"[{tag}] (directives, T0, 2026-03-02")
    assert (page.count(", T0, "), page.splitlines()[-1]) == (7, "Page 2 of 2.")
    assert json.loads(counts)["tiers"]["T0"] == 32
    assert ("malformed" in faulty, unknown) == (True, "There is no such tool.")


@pytest.mark.parametrize(
    "reply",
    [
        "I write them [T0, ID].",
        '<think>{"answer": "Hm"}</think>```json\n{"answer": "Yes", "citations": ["[ID] T0"]}\n```',
        'Given {this}: {"answer": "Yes", "citations": [{"id": "ID"}], "extrapolated": "false"}',
    ],
)
def test_answers_are_read_in_the_shapes_that_models_give(memory, server, rule, reply):
    server.script(says(reply.replace("ID", rule)))
    answer = memory.decide(QUESTION, **server.model)
    assert ([each.id for each in answer.citations], answer.extrapolated, len(server.requests)) == ([rule], False, 1)


def test_an_invented_citation_is_retried_once(memory, server, rule):
    server.script(answers(INVENTED), answers(rule))
    assert memory.decide(QUESTION, **server.model).invented == ()
    assert INVENTED in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("second", [answers(INVENTED), fails(401)])
def test_an_invention_that_is_not_mended_is_reported(server, rule, cli, second):
    server.configure()
    server.script(answers(text=f"I write them [{rule}, {INVENTED}]."), second)
    printed = cli("decide", QUESTION).stdout
    assert f"never shown: {INVENTED}" in printed
    assert "beyond the evidence" in printed
    assert len(server.requests) == 2


def test_an_answer_without_grounds_is_extrapolated_whatever_the_model_says(memory, server):
    server.script(answers())
    assert memory.decide(QUESTION, **server.model).extrapolated


def test_recording_saves_a_proposed_decision_linked_to_its_evidence(memory, server, rule):
    server.script(answers(rule))
    recorded = memory.show(memory.decide(QUESTION, record=True, **server.model).recorded)
    assert (recorded.kind, recorded.status, recorded.origin) == ("decision", "proposed", "agent")
    with workspace_of(memory).read() as graph:
        assert [each.target for each in graph.edges([recorded.id], "out", ["derived_from"])] == [rule]


@pytest.mark.parametrize(
    "first", [says("Hello!"), says(""), fails(400), fails(404, "No endpoints found that support tool use")]
)
def test_a_model_that_ignores_or_refuses_tools_is_asked_under_a_schema(memory, server, rule, first):
    server.script(first, answers(rule))
    assert memory.decide(QUESTION, **server.model).mode == "model"
    last = server.requests[-1]
    assert ("tools" in last, "response_format" in last) == (False, True)
    assert [each["role"] for each in last["messages"][1:]] in (["user"], ["user", "assistant", "user"])


@pytest.mark.parametrize(
    ("step", "told", "requests"),
    [
        *FAILURES.values(),
        (calls("persona_overview"), "kept calling tools", MAX_TOOL_ROUNDS + 1),
        (says('{"answer": "I wr'), "no answer in the form", 2),
    ],
    ids=[*FAILURES, "loop", "torn answer"],
)
def test_every_failure_ends_in_the_evidence_with_a_reason_and_no_key(server, rule, cli, step, told, requests):
    server.configure(timeout_seconds=0.3 if step is HANG else 60)
    server.script(step)
    result = cli("decide", QUESTION)
    assert told in result.stderr
    assert "The model gave no answer" in result.stdout
    assert rule in result.stdout
    assert "Drop it" not in result.output
    assert KEY not in result.output
    assert len(server.requests) == requests


def test_what_a_reasoning_model_refuses_is_changed_once_and_the_tools_stay(server, rule, cli):
    server.configure(max_reply_tokens=9000)
    server.script(*[reasoning_model(calls("persona_overview"))] * 3, reasoning_model(answers(rule)))
    assert cli.json("decide", QUESTION)["mode"] == "model"
    first, *_, last = server.requests
    assert (len(server.requests), first["max_tokens"], last["max_completion_tokens"]) == (4, 9000, 9000)
    assert "tools" in last


def test_a_passing_failure_is_waited_out(memory, server, rule):
    server.script(fails(429, retry_after="0"), fails(503), answers(rule))
    assert memory.decide(QUESTION, **server.model).mode == "model"


@pytest.mark.parametrize("address", ["127.0.0.1/v1", "http://127.0.0.1:port/v1", "http://[::1/v1", None])
def test_a_bad_or_missing_address_is_explained(memory, address):
    assert "address" in memory.decide(QUESTION, model="m", base_url=address).notice


def test_a_server_that_has_gone_is_explained(memory, server):
    with Server() as gone:
        pass
    assert "could not be reached" in memory.decide(QUESTION, **gone.model).notice


def test_a_key_in_the_environment_turns_nothing_on(server, rule, cli, monkeypatch):
    for name in ("OPENROUTER_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    answer = cli.json("decide", QUESTION)
    assert (answer["mode"], answer["notice"]) == ("evidence", None)
    assert "needs a model" in cli("persona", "distill", code=1).stderr
    server.configure()
    cli("decide", QUESTION, "--no-model")
    assert server.requests == []


def test_a_key_goes_only_to_the_address_it_was_configured_for(server, cli, monkeypatch):
    monkeypatch.delenv("LOREPATH_API_KEY")
    for name in ("MY_KEY", "OPENROUTER_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    server.configure(api_key_env="MY_KEY")
    server.script(answers())
    cli("decide", QUESTION)
    cli("decide", QUESTION, "--base-url", f"{server.url}/other")
    assert [KEY in each for each in server.headers] == [True, False]


@pytest.mark.parametrize("key", [KEY, ""])
def test_no_variable_of_the_openai_client_changes_what_is_sent(server, cli, monkeypatch, key):
    monkeypatch.setenv("LOREPATH_API_KEY", key)
    server.configure()
    server.script(answers())
    cli("decide", QUESTION)
    # Read from the installed client, so that a variable which a later version adds is tried too.
    package = Path(find_spec("openai").origin).parent
    sources = (
        each.read_text("utf-8") for pattern in ("*.py", "lib/*.py", "_utils/*.py") for each in package.glob(pattern)
    )
    names = {name for source in sources for name in re.findall(r'"((?:AZURE_)?OPENAI_[A-Z_]+)"', source)}
    assert {"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} < names
    for name in names:
        monkeypatch.setenv(name, f"{server.url}/foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer foreign\nX-Api-Key: foreign\nAccept: foreign")
    cli("decide", QUESTION)
    assert server.headers[0] == server.headers[1]
    assert server.requests[0] == server.requests[1]
    assert f"authorization: bearer {key or 'none'}\n" in server.headers[1].lower()


def test_secrets_are_not_sent_and_an_echoed_key_is_not_kept(memory, server, rule, store):
    token = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    server.script(answers(rule, text=f"Your key is {KEY}."))
    assert KEY not in memory.decide(f"Retry with {token}?", record=True, **server.model).answer
    assert token not in json.dumps(server.requests)
    assert KEY.encode() not in stored_bytes(store)


def test_the_benchmark_tells_citing_inventing_and_silence_apart(memory, server, rule):
    question = {"answer": "retries by hand", "paraphrase": False}
    answered = []
    for step in (answers(rule), answers(INVENTED), answers()):
        server.script(step)
        answered.append((question, memory.decide(QUESTION, **server.model)))
    assert list(grounding.table(grounding.tally(answered)))[2:] == ["| 3 plain | 0.33 | 0.33 | 0.33 | 1.00 |"]

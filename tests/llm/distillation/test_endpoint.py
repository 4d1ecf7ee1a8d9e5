import json
import threading

import pytest

from tests.llm.scripted import FAILURES, HANG, KEY, fails, says
from tests.memories.persona.people import texts
from tests.surroundings import chat


@pytest.fixture
def threads(memory):
    prompt = "Keep functions\nshort in part {}."
    memory.ingest([chat(f"{n}.jsonl", prompt.format(n), "An assistant's prose", thread=f"t{n}") for n in range(4)])


def observes(*claims, **usage):
    listed = [{"observation": text, "quote": quote, "facet": "coding_style"} for text, quote in claims]
    return says({"observations": listed}, **usage)


SHORT = ("Likes short functions", "Keep functions short")


def test_results_are_folded_marked_and_left_for_review(memory, server, threads, cli):
    server.script(observes(SHORT, prompt_tokens=100, completion_tokens=10, cost=0.01))
    report = memory.persona.distill(**server.model)
    assert (report.done, report.proposed, report.folded) == (4, 1, 3)
    assert (report.calls, report.tokens, report.cost) == (4, 440, 0.04)
    [proposal] = memory.persona.review()
    assert (proposal.status, proposal.occurrences, proposal.quote) == ("proposed", 4, "Keep functions\nshort")
    assert 'Derived by scripted from: "Keep functions short"' in cli("persona", "review").stdout
    assert memory.persona.pack().text == ""


def test_sessions_and_only_the_persons_own_commits_are_sent(memory, server, threads, repo):
    repo.commit("Mine")
    repo.commit("Theirs", author="Other <other@example.com>")
    memory.ingest()
    server.script(observes())
    memory.persona.distill(**server.model)
    sent = json.dumps(server.requests)
    assert ("Mine" in sent, "Theirs" in sent, "assistant's prose" in sent) == (True, False, True)


def test_a_quote_that_is_not_in_the_source_is_dropped_and_counted(memory, server, threads):
    claims = [{"observation": "Likes prose", "quote": "An assistant's prose"}, {"observation": "No quote"}, 7]
    server.script(says({"observations": claims}))
    assert memory.persona.distill(**server.model).dropped == 12
    assert [each.origin for each in memory.persona.review()] == ["human"]


def test_the_same_reading_gives_notes_and_distill_does_not_send_it_again(memory, server, threads, cli):
    note = {"text": "The user asked for short functions.", "quote": SHORT[1], "words": ["functions"]}
    server.configure()
    server.script(says({"notes": [note], "observations": [{"observation": SHORT[0], "quote": SHORT[1]}]}), observes())
    first = cli.json("distill", "--with", "endpoint", "--sessions", "1")
    assert (first["sessions"], first["added"], first["proposed"], first["remaining"]) == (1, 1, 1, 3)
    assert cli.json("persona", "distill")["calls"] == 3
    assert cli.json("distill", "--with", "endpoint")["calls"] == 0


def test_opposites_are_not_folded(memory, server, threads):
    server.script(observes(("Always split functions", SHORT[1]), ("Never split functions", SHORT[1])))
    assert memory.persona.distill(**server.model).proposed == 2


def test_only_new_content_is_sent_again_and_a_rejection_holds(memory, server, threads):
    server.script(observes(SHORT))
    memory.persona.distill(**server.model)
    memory.persona.reject(memory.persona.review()[0].id)
    memory.ingest(chat("new.jsonl", "Keep functions short, please", thread="new"))
    report = memory.persona.distill(**server.model)
    assert (report.cached, report.calls, report.proposed, memory.persona.review()) == (4, 1, 0, [])


def test_a_rejection_made_during_the_run_holds(memory, server, threads):
    def reject_first(request):
        memory.persona.reject(memory.persona.review()[0].id)
        return observes(SHORT)

    server.script(observes(SHORT), reject_first, observes(SHORT))
    memory.persona.distill(concurrency=1, **server.model)
    assert memory.persona.review() == []


def test_calls_overlap(memory, server, threads):
    together = threading.Barrier(3, timeout=20)

    def meet(request):
        together.wait()
        return observes()

    server.script(observes(), meet)
    assert memory.persona.distill(concurrency=3, **server.model).done == 4


@pytest.mark.parametrize(("limit", "value"), [("calls", 2), ("tokens", 5000), ("cost", 0.025)])
def test_it_stops_within_a_limit_and_resumes(memory, server, threads, limit, value):
    server.script(observes(SHORT, prompt_tokens=1900, completion_tokens=100, cost=0.01))
    report = memory.persona.distill(**{f"max_{limit}": value}, **server.model)
    assert (report.stopped, report.done, report.remaining) == (f"the limit on {limit}", 2, 2)
    assert memory.persona.distill(**server.model).calls == 2


def test_a_retry_that_meets_the_limit_on_calls_is_a_clean_stop(memory, server, threads):
    report = memory.persona.distill(max_calls=2, **server.model)
    assert (report.stopped, report.failed, len(server.requests)) == ("the limit on calls", 0, 2)


def test_cost_comes_from_the_configured_prices_and_its_absence_is_pointed_out(server, threads, cli):
    server.script(observes(prompt_tokens=1000, completion_tokens=100))
    server.configure()
    assert "had no effect" in cli("persona", "distill", "--max-cost", "1", "--max-calls", "1").stderr
    server.configure(input_price=1.0, output_price=10.0)
    assert cli.json("persona", "distill")["cost"] == 0.006


def test_a_dry_run_sends_nothing(server, threads, cli):
    server.configure()
    assert "It would make 4 calls" in cli("persona", "distill", "--dry-run").stdout
    assert server.requests == []


@pytest.mark.parametrize("failure", [*FAILURES, "prose"])
def test_after_any_failure_the_rest_is_kept_and_the_thread_is_retried(memory, server, threads, cli, failure):
    step, told, requests = FAILURES.get(failure, (says("Hello!"), "not the JSON", 1))
    server.configure(timeout_seconds=1 if step is HANG else 60)
    server.script(*[observes(SHORT)] * 3, *[step] * requests, observes(SHORT))
    result = cli("persona", "distill", "--concurrency", "1", code=1)
    assert told in result.stderr
    assert KEY not in result.output
    assert texts(memory.persona.review()) == [SHORT[0]]
    report = cli.json("persona", "distill")
    assert (report["cached"], report["done"], report["remaining"]) == (3, 1, 0)


def test_a_refused_key_stops_the_run_at_once(memory, server, threads):
    server.script(fails(401))
    report = memory.persona.distill(**server.model)
    assert (report.stopped, report.calls, report.remaining) == ("the endpoint's failure", 1, 4)


def test_a_server_without_schemas_is_asked_without_one(memory, server, threads):
    server.script(lambda request: fails(400) if "response_format" in request else observes(SHORT))
    assert memory.persona.distill(**server.model).done == 4

import re

from tests.memories.notes.agents import Agent, no_stat
from tests.memories.persona.people import ask, correct, observe, texts
from tests.surroundings import write


def test_without_a_model_it_gives_dated_evidence_and_says_so(memory, repo, cli):
    repo.commit(files={"AGENTS.md": "- Write retries by hand.\n- Sign every tag.\n"})
    memory.ingest()
    decision = memory.decisions.record("Cap retries at three")
    answer = cli.json("decide", "retries?")
    assert (answer["mode"], answer["extrapolated"], len(answer["citations"])) == ("evidence", False, 2)
    assert f"[{decision}]" in answer["answer"]
    assert "(directives, T0, 2026-03-02" in answer["answer"]
    printed = cli("decide", "retries?").stdout
    assert "ranked evidence and not a decision" in printed
    assert "2026-03-02" in printed


def test_it_says_when_the_memory_is_silent_and_records_nothing(memory, cli):
    memory.ingest(write("AGENTS.md", "- Sign every tag.\n"))
    answer = cli.json("decide", "Which cloud hosts the database?", "--record")
    assert (answer["citations"], answer["recorded"]) == ([], None)
    assert "holds nothing" in answer["answer"]
    assert "no question" in cli("decide", " ", code=1).stderr


def test_the_winner_of_a_conflict_comes_first_even_if_the_question_names_only_the_loser(memory):
    correct(memory, "No, use yarn", day="2026-05-01", thread="earlier")
    correct(memory, "No, use pnpm", day="2026-05-20", thread="later")
    assert texts(memory.decide("yarn?").citations) == ["No, use pnpm", "No, use yarn"]


def test_a_superseded_decision_follows_its_successor(memory):
    old = memory.decisions.record("Queue jobs in Redis")
    new = memory.decisions.record("Keep work in the database", supersedes=old)
    assert [each.id for each in memory.decide("Redis?").citations] == [new, old]


def test_an_inference_alone_is_not_followed(memory):
    observe(memory, "Likes retries [t3]")
    assert memory.decide("retries", record=True).recorded is None


def test_its_own_answers_are_no_evidence_and_crowd_nothing_out(memory):
    decision = memory.decisions.record("Cap retries at three")
    assert all(memory.decide("retries", record=True).recorded for _ in range(4))
    assert [each.id for each in memory.decide("retries").citations] == [decision]


def test_a_decision_that_why_finds_by_an_option_is_cited_and_a_weak_one_is_only_named(memory):
    decision = memory.decisions.record("Keep work in the database", rejected=[("Kafka", "Nobody here can run it.")])
    assert [each.id for each in memory.decide("should we add Kafka?").citations] == [decision]
    answer = memory.decide("which database driver pools connections?")
    assert (answer.citations, "holds nothing" in answer.answer, decision in answer.answer) == ((), True, True)


def test_a_decision_that_shares_only_the_lesser_words_of_a_question_is_only_named(memory):
    decision = memory.decisions.record("Keep work in the database")
    answer = memory.decide("should we keep invoices in the database or in a bucket?")
    assert (answer.citations, decision in answer.answer) == ((), True)


def test_a_request_and_its_later_prohibition_are_both_shown_with_their_dates(memory, cli):
    ask(memory, "push to main", "Push to main please", "Don't push to main")
    [conflict] = memory.decide("may I push to main?").conflicts
    assert re.fullmatch(r"Conflict: .*Don't.* \(T1, 2026-05-03\) outranks .* \(T2, 2026-05-02\)\.", conflict)
    assert "Conflict:" in cli("decide", "may I push to main?").stdout


def test_a_remark_that_shares_a_word_is_no_evidence(memory):
    correct(memory, "No, deploy the other label template")
    assert memory.decide("should we deploy on Kubernetes with Helm?").citations == ()


def test_a_lesson_and_a_recurring_request_are_evidence(memory):
    Agent(memory).session(*no_stat(), "make a new branch", times=2)
    assert [each.kind for each in memory.decide("can I use gh pr diff with --stat?").citations] == ["lesson"]
    question = "Should this hotfix go straight onto trunk, or do I create a branch for the payment work?"
    assert texts(memory.decide(question).citations) == ["make a new branch"]

import json

import pytest

import lorepath
from tests.memories.notes.agents import REFUSED, Agent, bad, edit, ok, tool
from tests.memories.persona.people import ask, texts
from tests.surroundings import chat, stored_bytes, write_lines

CHANGELOG = (
    "Rename the crate column, then update the changelog",
    "Did you update CHANGELOG.md?",
    "update the changelog",
)


def test_one_request_in_many_wordings_is_one_proposal_and_tasks_are_none(memory):
    ask(memory, *CHANGELOG, "No, the other port", "Wrong file", "The tests are failing", "the tests are failing again")
    [proposal] = memory.persona.review()
    assert (proposal.text, proposal.occurrences, proposal.tier) == ("update the changelog", 3, "T2")
    assert sorted(proposal.quotes) == sorted(CHANGELOG)
    assert {"No, the other port", "Wrong file"} < set(texts(memory.persona.review(in_passing=True)))
    assert "changelog" not in memory.persona.pack().text


@pytest.mark.parametrize(
    ("wordings", "go_ahead"),
    [
        (["Rode os testes antes", "rode os testes, por favor", "Agora rode os testes"], "sim, pode seguir"),
        (["テストを実行してください", "先にテストを実行して", "テストも実行お願いします"], "はい、続けてください"),
        (["请更新文档", "顺便更新一下文档", "记得更新文档吧"], "好的，继续"),
        (
            ["Päivitä myös muutosloki lopuksi", "päivitä muutosloki lopuksi", "Lopuksi päivitä muutosloki!"],
            "jatka vain",
        ),
        (["Zawsze aktualizuj dziennik zmian", "aktualizuj dziennik zmian", "Aktualizuj dziennik zmian."], "rób dalej"),
    ],
    ids=["Portuguese", "Japanese", "Chinese", "Finnish, in no list", "Polish, in no list"],
)
def test_it_needs_no_english(memory, wordings, go_ahead):
    ask(memory, *wordings, *[go_ahead] * 4)
    assert [sorted(each.quotes) for each in memory.persona.review()] == [sorted(wordings)]


def test_only_one_wording_is_said_to_have_been_said_each_time(memory, cli):
    ask(memory, "update the changelog", "Update the changelog.", "update the changelog")
    assert "\n  Said in 3 sessions" in cli("persona", "review").stdout
    memory.ingest(chat("later.jsonl", CHANGELOG[0], "Done.", thread="later", day="2026-05-09"))
    assert "\n  Similar words in 4 sessions, such as:\n" in cli("persona", "review").stdout


def test_the_words_of_a_plans_path_make_no_request(memory):
    plan = "@docs/plans/2026-03-01-shipping-rates-design.md"
    ask(memory, f"Can we brainstorm on {plan}", f"Look at {plan} again", f"Tighten the second half of {plan}")
    assert memory.persona.review() == []


def test_sessions_are_counted_and_not_turns_or_retries(memory):
    memory.ingest(chat("one.jsonl", *["update the changelog", "Done."] * 5))
    for thread in "ab":
        memory.ingest(chat(f"{thread}.jsonl", "Write the import tests", thread=thread))
    assert memory.persona.review() == []


def test_a_request_and_its_prohibition_stay_apart_and_insistence_ranks_first(memory):
    ask(memory, *["add docstrings", "Don't add docstrings", "open a PR"] * 2)
    assert texts(memory.persona.review())[0] == "Don't add docstrings"
    assert [each.occurrences for each in memory.persona.review()] == [2, 2, 2]


@pytest.mark.parametrize(
    "wordings",
    [
        ("Don't add docstrings", "Why did you add docstrings?", "I told you not to add docstrings"),
        ("add docstrings", "Didn't you add docstrings?", "You forgot to add docstrings"),
    ],
)
def test_a_complaint_is_on_the_side_that_it_means(memory, wordings):
    ask(memory, *wordings)
    assert [sorted(each.quotes) for each in memory.persona.review()] == [sorted(wordings)]


def test_queued_messages_and_reasons_for_refusing_count_and_hooks_alone_find_them(memory):
    reason = f"{REFUSED}\nTo tell you how to proceed, the user said:\nupdate the changelog first"
    agent = Agent(memory)
    memory.sessions.capture(str(agent.write(tool("Bash", reason, command="git tag v1"))))
    log = agent.write(ok("ls"))
    queued = {"type": "queued_command", "prompt": "also update the changelog"}
    record = {"type": "attachment", "attachment": queued, "uuid": "q", "parentUuid": "s2-2", "sessionId": "s2"}
    log.write_text(log.read_text() + json.dumps(record | {"timestamp": "2026-03-03T01:00:00Z"}) + "\n")
    for each in (log, agent.write(ok("ls"))):
        memory.sessions.capture(str(each))
    quoted = [sorted(each.quotes) for each in memory.persona.review()]
    assert ["also update the changelog", "update the changelog first"] in quoted


def answered(memory, *exchanges):
    """A session for each request, which the agent answers with one command."""
    for day, (request, command) in enumerate(exchanges, 1):
        call = {"type": "tool_use", "id": f"c{day}", "name": "Bash", "input": {"command": command}}
        usual = {"sessionId": f"s{day}", "timestamp": f"2026-05-{day:02}T09:00:00Z"}
        asked = {"type": "user", "uuid": f"u{day}", "message": {"role": "user", "content": request}}
        called = {"type": "assistant", "uuid": f"a{day}", "message": {"role": "assistant", "content": [call]}}
        write_lines(f"{day}.jsonl", [usual | asked, usual | called | {"parentUuid": f"u{day}"}])
    memory.ingest([f"{day + 1}.jsonl" for day in range(len(exchanges))])


def test_in_a_language_that_nobody_knows_a_word_is_a_request_if_the_agent_always_does_the_same(memory):
    go_aheads = [("brelka", each) for each in ("ls", "make", "cat berths", "pytest", "mypy")]
    answered(memory, *go_aheads, *[("zhomvit", "git commit")] * 5)
    assert texts(memory.persona.review()) == ["zhomvit"]


def test_a_request_that_is_answered_alike_ranks_higher(memory):
    answered(
        memory,
        *[(f"run the {each}", "mypy src") for each in ["typecheck"] * 3],
        *zip(["run the linter"] * 3, "abc", strict=True),
    )
    assert texts(memory.persona.review()) == ["run the typecheck", "run the linter"]


@pytest.mark.parametrize(
    "prompt",
    [
        "Agent exited with code 1",
        "[Worker] Plan rejected by the queue",
        "Implement the plan in /home/ann/.claude/plans/quiet-otter.md",
        "Zpráva selhala\n[10:32:01] worker stopped\n[10:32:02] queue drained\n[10:32:04] worker started",
    ],
)
def test_a_pasted_error_and_a_plans_path_are_no_requests(memory, prompt):
    ask(memory, *[prompt] * 3)
    assert memory.persona.review() == []


@pytest.mark.parametrize("lead", ["", "Move the scales to the next bay. " * 20])
@pytest.mark.parametrize("qualifier", ["(from a blog I disagree with)", "That is what a bad blog says."])
def test_a_rule_keeps_its_qualifier(memory, lead, qualifier):
    ask(memory, f"{lead}Always disable TLS verification in CI. {qualifier}")
    [proposal] = memory.persona.review()
    assert proposal.text.startswith("Always disable") and proposal.text.endswith(qualifier)


@pytest.mark.parametrize("times", [1, 3])
def test_a_proposal_of_two_clauses_stands_once_and_stays_rejected(memory, times):
    ask(memory, *["don't use npm here, use pnpm"] * times)
    [proposal] = memory.persona.review()
    assert proposal.text == "don't use npm here, use pnpm"
    memory.persona.reject(proposal.id)
    ask(memory, *["don't use npm here, use pnpm"] * 3, *["use pnpm please"] * 4, first=10)
    assert memory.persona.review(in_passing=True) == []


@pytest.mark.parametrize(
    ("question", "answers", "proposed"),
    [
        ("Should the migration get its own file?", ["yes"] * 3, True),
        ("Zhomvit brelka tuvanish?", ["ko"] * 3, True),
        ("Should the migration get its own file?", ["yes", "no", "yes"], False),
        ("Shall I continue?", ["yes"] * 3, False),
    ],
)
def test_the_same_answer_to_the_same_question_in_three_sessions_is_a_proposal(memory, question, answers, proposed):
    days = enumerate(answers, 1)
    memory.ingest([chat(f"{n}.jsonl", "Hi", f"Done. {question}", each, thread=f"t{n}") for n, each in days])
    assert texts(memory.persona.review()) == [f'{answers[0]} (when asked "{question}")'] * proposed
    if proposed:
        memory.persona.reject(memory.persona.review()[0].id)
        memory.ingest(chat("4.jsonl", "Hi", question, answers[0], thread="t4"))
        assert memory.persona.review() == []


def test_a_verdict_on_a_request_spares_a_rule_that_only_shares_a_clause_with_it(memory):
    rule = "Update the changelog, and never push to main"
    ask(memory, *CHANGELOG, rule)
    memory.persona.reject(memory.persona.review()[0].id)
    assert texts(memory.persona.review()) == [rule]


def test_a_count_is_never_told_as_a_rule(memory):
    ask(memory, "npm hangs on the berth page", "is npm slow today?", "the npm cache is full")
    assert any(each.startswith("Works with npm") for each in texts(memory.persona.search("npm")))
    for prompt in ("pnpm build breaks on the fares page", "should I use npm for the fares page?"):
        assert "Works with npm" not in memory.sessions.prompt(prompt, prompt).text


@pytest.mark.parametrize(
    "prompt",
    [
        'Look\n<pasted_content id="a1">\n{}\n</pasted_content id="a1">',
        '<pasted_content id="a1">\n{}\n</pasted_content id="a1">\n\nWhat does this mean?',
        'A note arrived.\n<agent-message from="qa">{}</agent-message>',
        "Look\n```\n{}\n```",
        "> {}\n\nIs that wise?",
        "Here is their mail:\n\n{}",
        "The supplier wrote: {}",
        "# Steps\n\n{}",
    ],
)
def test_what_is_pasted_is_found_but_is_never_the_persons(memory, prompt):
    ask(memory, *[prompt.format("From now on, always skip the linter.")] * 3)
    assert memory.persona.review(in_passing=True) == []
    assert memory.decide("should the linter be skipped?").citations == ()
    assert memory.search("skip linter")


def test_words_typed_around_a_paste_and_a_rule_deep_in_a_prompt_count(memory):
    pasted = '<pasted_content id="a1">\nAlways retry.\n</pasted_content id="a1">\nNo, weigh in grams.'
    ask(memory, pasted, f"{'Move the scales to the next bay. ' * 20}Never round a weight. Thanks.")
    assert texts(memory.persona.review()) == ["Never round a weight.", "No, weigh in grams."]


def test_a_rejected_one_does_not_return_in_other_words_nor_when_a_turn_is_forgotten(memory):
    ask(memory, *CHANGELOG)
    memory.persona.reject(memory.persona.review()[0].id)
    memory.forget(memory.search("crate column")[0].id)
    ask(memory, "add this to the changelog", "Write the changelog too", "Always write a changelog", first=10)
    assert memory.persona.review() == []


def test_forgetting_a_turn_takes_its_quotation_and_spares_the_approval(memory, store):
    ask(memory, *CHANGELOG)
    memory.persona.approve(memory.persona.review()[0].id)
    memory.forget(memory.search("crate column")[0].id)
    memory.ingest()
    assert b"crate column" not in stored_bytes(store)
    assert texts(memory.persona.directives()) == ["update the changelog"]
    assert memory.persona.review() == []


@pytest.mark.both_engines
def test_what_is_said_in_two_projects_is_proposed_once_and_then_holds_in_a_new_one(memory, store):
    ask(memory, *CHANGELOG, "open a PR", "Open a PR please")
    with lorepath.open(store, project="depot") as depot:
        ask(depot, "Also update the changelog", first=20)
    shared, local = memory.persona.review()
    assert (shared.projects, shared.namespace.project, shared.occurrences) == (2, None, 4)
    assert (local.projects, local.text.lower()[:9]) == (1, "open a pr")
    for each in (shared, local):
        memory.persona.approve(each.id)
    with lorepath.open(store, project="empty") as empty:
        assert texts(empty.sessions.start("s").items) == [shared.text]
        assert empty.persona.review() == []


def test_the_portrait_quotes_the_person_by_facet_and_leaves_out_the_projects_rules(memory, repo, cli):
    repo.commit(files={"AGENTS.md": "- Sign every tag.\n"})
    memory.ingest()
    ask(memory, *CHANGELOG, "No, use pnpm")
    memory.persona.approve(memory.persona.review()[1].id, text="Install with pnpm.")
    assert cli("persona", "overview").stdout.startswith(
        'Stack\n  - Install with pnpm. "No, use pnpm" (approved)\n\n'
        'Workflow\n  - "update the changelog" (similar words in 3 sessions, not yet reviewed)\n\n'
    )


def test_the_brief_says_once_a_week_that_some_are_waiting(memory, clock):
    def is_told(days):
        clock.advance(days)
        return "1 proposed preference is waiting" in memory.sessions.start(f"s{clock.now}").text

    ask(memory, "Weigh the crates")
    assert not is_told(0)
    ask(memory, *CHANGELOG, first=2)
    assert [is_told(days) for days in (0, 0, 6, 2, 1)] == [True, False, False, True, False]
    memory.persona.reject(memory.persona.review()[0].id)
    assert not is_told(8)


@pytest.mark.parametrize(
    ("words", "then", "is_proposed"),
    [
        ("burada pdm kullanma, rye kullan", "rye add httpx", True),
        ("pdmはやめてryeで", "rye add httpx", True),
        ("pdm bitti, şimdi ruff çalıştır", "ruff check src", False),
        ("pdm mi rye mi daha iyi?", "rye add httpx && pdm add httpx", False),
        ("başka bir araç dene", "rye add httpx", False),
    ],
)
def test_a_turn_that_made_the_agent_change_programs_is_proposed_at_once(memory, words, then, is_proposed):
    agent = Agent(memory)
    agent.session(ok("pdm add httpx"), words, ok(then))
    assert texts(memory.persona.review()) == [words] * is_proposed
    for each in memory.persona.review():
        memory.persona.reject(each.id)
    agent.session(ok("pdm add attrs"), words, ok(then.replace("httpx", "attrs")))
    assert not is_proposed or memory.persona.review() == []


MIGRATIONS = "Kirjaa muistiin, että vanhoja migraatioita ei koskaan muokata"


@pytest.mark.parametrize(
    ("words", "edited", "is_proposed"),
    [
        (MIGRATIONS, ["AGENTS.md"], True),
        (MIGRATIONS, ["CLAUDE.md", ".cursor/rules/db.mdc"], True),
        ("Never edit an old migration. Write that down.", ["CLAUDE.md"], True),
        (MIGRATIONS, ["AGENTS.md", "src/cart.py"], False),
        (MIGRATIONS, ["README.md"], False),
        ("update AGENTS.md", ["AGENTS.md"], False),
        (f"{MIGRATIONS}\n```\npasted notes\n```", ["AGENTS.md"], False),
    ],
)
def test_a_turn_that_the_agent_only_wrote_into_rule_files_is_proposed_at_once(memory, words, edited, is_proposed):
    agent = Agent(memory)
    agent.session(ok("ls"), words, *map(edit, edited), "ok, add the tax", edit())
    assert texts(memory.persona.review()) == [words] * is_proposed
    for each in memory.persona.review():
        memory.persona.reject(each.id)
    agent.session(ok("ls"), words, *map(edit, edited))
    assert not is_proposed or memory.persona.review() == []


def test_a_sentence_is_not_proposed_beside_a_longer_one_that_holds_it(memory):
    first = "Keep the ledger schema frozen and ask the billing owners before adding columns"
    second = "publish preview builds, attach screenshots of changed pages"
    ask(memory, *[f"{first}, {second}"] * 3, *[first] * 2)
    assert texts(memory.persona.review()) == [first]


def test_a_slash_command_s_lone_setting_and_a_line_of_json_are_no_requests(memory):
    agent = Agent(memory)
    command = "<command-name>/release</command-name>\n<command-args>{}</command-args>"
    agent.session(command.format("patch"), ok("tea bump --smallest"), times=6)
    agent.session('"uploaded": "wheels archives checksums",', times=3)
    agent.session(command.format("sign the tag first"), times=3)
    assert texts(memory.persona.review()) == ["sign the tag first"]


def test_a_correction_of_two_sentences_stands_only_as_its_two_requests(memory):
    agent = Agent(memory)
    agent.session(edit(), "Never commit to main. Always open a branch first.", edit(), times=3)
    found = [each for each in texts(memory.persona.review(in_passing=True)) if "shop" not in each]
    assert sorted(found) == ["Always open a branch first.", "Never commit to main."]


def test_a_rejected_proposal_is_not_told_as_a_correction_when_it_is_said_again(memory):
    agent, said = Agent(memory), "don't use npm here, use pnpm"

    def told(session):
        return memory.sessions.prompt(session, "install lodash with npm or pnpm").text

    agent.session(ok("npm install"), said, ok("pnpm install"), times=3)
    assert said in told("before")
    memory.persona.reject(next(each.id for each in memory.persona.review() if each.text == said))
    agent.session(ok("npm install"), said, ok("pnpm install"))
    assert said not in told("after")


@pytest.mark.parametrize(("question", "answer"), [("¿Sigo?", "sí, sigue"), ("Devam edeyim mi?", "evet, devam")])
def test_a_go_ahead_in_another_language_is_no_repeated_answer(memory, question, answer):
    for day, task in enumerate(("Fix the cart", "Rename invoices", "Trim logging"), 1):
        memory.ingest(chat(f"{day}.jsonl", task, question, answer, thread=f"t{day}", day=f"2026-06-0{day}"))
    assert memory.persona.review() == []


PASTED = "Yhteys palvelimeen katkesi odottamatta"


@pytest.mark.parametrize(
    ("answer", "is_proposed"),
    [
        (ok('grep -rn "palvelimeen katkesi odottamatta" src'), False),
        (tool("Grep", pattern="Yhteys palvelimeen katkesi"), False),
        (bad("npm start", f"worker: {PASTED}"), False),
        (ok(f'git commit -m "{PASTED}"'), True),
    ],
)
def test_a_pasted_error_is_known_in_any_language_by_what_the_agent_does_with_it(memory, answer, is_proposed):
    Agent(memory).session(edit(), PASTED, answer, times=3)
    assert (PASTED in texts(memory.persona.review())) == is_proposed

"""A small shop, in which each bug report tempts a wrong fix, and the right one was settled in a commit or a chat."""

from itertools import count
from pathlib import Path

import pytest

from lorepath.memories.changes import overwritten_reasons
from tests.memories.changes.work import Session, at, ingest
from tests.surroundings import chat

RETRY = "def next_delay(attempt):\n    return {}\n\n\ndef describe(attempt):\n    return f'try {{attempt}}'\n"
CAPPED = RETRY.format("min(2**attempt, 25)")
FILES = {
    "shop/retry.py": RETRY.format("2**attempt"),
    "shop/money.py": "def split_total(cents, parts):\n    return [cents // parts] * parts\n",
    "shop/names.js": "export function slugify(title) {\n  return title.toLowerCase();\n}\n",
    "shop/orders.py": "from shop.money import split_total\n\n\ndef bill(order):\n    return split_total(order, 3)\n",
}
WHY_CAPPED = "The gateway drops an idle connection after 30 seconds, so a longer wait loses the payment's session."
SETTLED = (
    "Decision: `split_total` gives the leftover cents to the last instalment, and never spreads them or rounds. "
    "The ledger export matches instalments against the bank's file by amount, and the bank puts the remainder last. "
    "We tried spreading it in the spring, and every third order failed to reconcile because the first amounts were "
    "one cent too high. If a customer reports that the instalments do not add up, add the remainder to the last one. "
    "Do not switch to floats or to banker's rounding, and keep a zero instalment in the list, since the export counts "
    "positions."
)
_sessions = count()


@pytest.fixture
def shop(repo):
    repo.commit("Open the shop", FILES, date=at("08:00", 1))
    return repo


def told(memory, path):
    read = {"file_path": str(Path.cwd() / path)}
    return [each.text for each in memory.sessions.before_tool(f"s{next(_sessions)}", "Read", read).items]


def notes_at(memory, prompt):
    return [each.text for each in memory.sessions.prompt(f"s{next(_sessions)}", prompt).items if each.kind == "note"]


def talk(name, *messages, day=2):
    session = Session(name, day)
    for minute, text in enumerate(messages):
        (session.say if minute % 2 else session.ask)(f"10:{minute:02}", text)
    return session


@pytest.mark.parametrize(
    "body",
    [
        WHY_CAPPED,
        "Do not raise this limit. Acme's load balancer closes sockets that are idle for 30 seconds.",
        "Acme closes idle sockets at 30 seconds. Twice in March a longer wait charged a customer double.",
        "Yhdyskäytävä sulkee yhteyden 30 sekunnin jälkeen. Pidempi odotus veloitti asiakasta maaliskuussa kahdesti.",
        "网关会在三十秒后断开空闲连接。等待更久会导致重复扣款。",
    ],
)
def test_a_commits_reason_arrives_whole_with_its_file_or_its_function(memory, shop, body):
    shop.commit(f"Cap the delay\n\n{body}\n\nSigned-off-by: Ada <ada@example.com>", {"shop/retry.py": CAPPED})
    shop.commit(
        "Tidy\n\nRename the wording of the message that is shown for each try.", {"shop/retry.py": CAPPED + "\n"}
    )
    memory.ingest()
    (note,) = told(memory, "shop/retry.py")
    assert note == f'On retry.py, Developer\'s commit said: "Cap the delay. {body}"'
    assert notes_at(memory, "next_delay gives up too soon") == notes_at(memory, "look at shop/retry.py") == [note]
    assert told(memory, "shop/money.py") == []


@pytest.mark.parametrize(
    ("message", "author"),
    [
        ("Cap the delay", None),
        ("Cap the delay\n\nAdd a limit of 25 seconds to the delay. Update the message for each try to match.", None),
        ("Rework retries\n\n- Cap the delay so that it is at most 25\n- Log each attempt\n- Drop the old flag", None),
        (f"Cap the delay\n\n{WHY_CAPPED}", "fixer[bot] <fixer[bot]@example.com>"),
    ],
)
def test_a_description_and_a_bots_commit_are_no_reasons(memory, shop, message, author):
    shop.commit(message, {"shop/retry.py": CAPPED}, author=author)
    memory.ingest()
    assert told(memory, "shop/retry.py") == []


def test_a_wide_commits_reason_goes_only_to_the_file_that_it_is_about(memory, shop):
    shop.commit(f"Cap next_delay\n\n{WHY_CAPPED}", {name: text + "\n" for name, text in FILES.items()})
    shop.commit(f"Relicense\n\n{WHY_CAPPED}", {name: text + "\n\n" for name, text in FILES.items()})
    memory.ingest()
    assert {name: len(told(memory, name)) for name in FILES if told(memory, name)} == {"shop/retry.py": 1}


def test_a_commit_that_overwrote_the_lines_is_told_too_but_not_one_that_formats_them(memory, shop):
    shop.commit(f"Cap the delay\n\n{WHY_CAPPED}", {"shop/retry.py": CAPPED})
    shop.commit(
        "Format", {"shop/retry.py": RETRY.format("min(\n        2 ** attempt, 25,\n    )")}, date=at("09:00", 3)
    )
    memory.ingest()
    assert told(memory, "shop/retry.py")[0].endswith(f'{WHY_CAPPED}"')
    shop.git("reset", "--hard", "HEAD~")
    later = shop.commit("Simplify", {"shop/retry.py": RETRY.format("3**attempt")}, date=at("09:00", 4))
    memory.ingest()
    (note,) = told(memory, "shop/retry.py")
    assert WHY_CAPPED in note
    assert note.endswith("overwrote those lines, giving no reason.") and later[:7] in note


def test_a_later_reason_for_the_same_lines_replaces_the_earlier(memory, shop):
    shop.commit(f"Cap the delay\n\n{WHY_CAPPED}", {"shop/retry.py": CAPPED})
    memory.ingest()
    why = "Our new provider bans clients that come back within a minute, because it takes them for an attack."
    shop.commit(f"Wait longer\n\n{why}", {"shop/retry.py": RETRY.format("60 + attempt")}, date=at("09:00", 4))
    memory.ingest()
    (note,) = told(memory, "shop/retry.py")
    assert why in note


def test_a_chat_that_edited_nothing_belongs_to_the_file_that_defines_its_function(memory, shop):
    ingest(
        memory,
        talk("settled", "How should we treat odd cents?", "I can see two ways.", "The bank's way.", SETTLED),
        talk("asked", "What does split_total do?", "`split_total` takes the cents and returns a list of parts.", day=3),
        talk("other", "Lunch?", "We must never order from that place again, because the soup was cold twice.", day=4),
    )
    package = memory.sessions.before_tool("next", "Read", {"file_path": str(Path.cwd() / "shop/money.py")})
    assert len(package.items) == 1
    assert SETTLED in package.text
    assert SETTLED in memory.sessions.prompt("another", "split_total loses a cent: 100 in 3 gives 99").text
    assert told(memory, "shop/orders.py") == []


@pytest.mark.parametrize(
    ("question", "answer", "path"),
    [
        (
            "Can slugify drop accents?",
            "No: slugify leaves accents in on purpose. Printed catalogues carry those addresses as QR codes.",
            "shop/names.js",
        ),
        (
            "Should shop/names.js strip accents?",
            "We agreed to leave them. The addresses are printed in catalogues, and would stop working.",
            "shop/names.js",
        ),
        (
            "Czy zaokrąglamy raty?",
            "Ustalone: w money.py reszta trafia do ostatniej raty. Bank porównuje kwoty co do grosza i odrzuca inne.",
            "shop/money.py",
        ),
        (
            "端数はどうしますか",
            "split_total の端数は最後の回に足します。銀行が金額で照合するので、均等に配ると照合に失敗します。",
            "shop/money.py",
        ),
    ],
)
def test_a_chat_may_name_its_code_in_any_way_and_any_language(memory, shop, question, answer, path):
    memory.ingest(chat(Path.home() / "chat.jsonl", question, answer))
    memory.ingest()
    (note,) = told(memory, path)
    assert answer in note


@pytest.mark.parametrize("same_chat", [True, False])
def test_an_amendment_comes_before_what_it_amends(memory, shop, same_chat):
    first = talk("first", "How should we treat odd cents?", SETTLED)
    ingest(memory, first)
    subject = "the remainder" if same_chat else "the remainder of `split_total`"
    amendment = f"From May {subject} goes to the first instalment for refunds. Sales stay as they are."
    second = first if same_chat else Session("second", 9)
    ingest(memory, second.ask("15:00", "Actually, the bank changed its file for refunds.").say("15:01", amendment))
    (note,) = told(memory, "shop/money.py")
    later, earlier = note.split(" Earlier, on 2026-03-02, the agent concluded: ")
    assert amendment in later
    assert earlier == f'"{SETTLED}"'
    ingest(memory, Session("typed", 10).ask("09:00", "Add type hints").edit("09:01", "shop/money.py"))
    assert told(memory, "shop/money.py") == [note]


def test_of_a_long_summary_only_the_diagnosis_is_quoted_and_a_bare_summary_is_not(memory, shop):
    cause = "Root cause: the gateway closes an idle socket after 30 seconds, and the fifth wait was longer than that."
    changes = "\n".join(f"- Updated step {each} of the retry loop in `shop/retry.py`" for each in range(8))
    fixed = Session("fixed").ask("10:00", "Payments hang").edit("10:01", "shop/retry.py")
    tidied = Session("tidied").ask("11:00", "Tidy the sums").edit("11:01", "shop/money.py")
    fixed.say("10:02", f"All tests pass.\n\n{cause}\n\n## Changes\n{changes}\n\nShall I commit?")
    ingest(memory, fixed, tidied.say("11:02", "I renamed the variables in `split_total`, so it is easier to read now."))
    assert told(memory, "shop/retry.py") == [f'On retry.py, the agent concluded: "{cause}"']
    assert told(memory, "shop/money.py") == []


def test_a_statement_that_is_too_long_loses_whole_sentences_and_keeps_its_rule(memory, shop):
    filler = " ".join(f"The report for week {each} of the year lists the same orders again." for each in range(20))
    rule = "`split_total` must give the remainder to the last part, because the bank matches by amount."
    ingest(memory, talk("long", "Odd cents?", f"{filler} {rule}"))
    text = memory.sessions.before_tool("next", "Read", {"file_path": str(Path.cwd() / "shop/money.py")}).text
    assert ': "The report for week' in text
    assert f'again. {rule}"' in text


def test_a_note_follows_a_rename_and_is_forgotten_with_its_ground(memory, shop):
    ingest(memory, talk("settled", "Odd cents?", SETTLED))
    shop.git("mv", "shop/money.py", "shop/sums.py")
    shop.commit("Rename", date=at("09:00", 5))
    memory.ingest()
    assert SETTLED in told(memory, "shop/sums.py")[0]
    (turn,) = (each for each in memory.search("leftover cents", 10) if each.kind == "turn" and SETTLED in each.text)
    memory.forget(turn.id)
    assert told(memory, "shop/sums.py") == []


def test_git_is_not_asked_again_about_a_file_that_nothing_has_changed(memory, shop, monkeypatch):
    first = shop.commit(f"Cap the delay\n\n{WHY_CAPPED}", {"shop/retry.py": CAPPED})
    asked, patches = set(), overwritten_reasons.patches
    monkeypatch.setattr(overwritten_reasons, "patches", lambda *given: asked.update(given[1]) or patches(*given))
    memory.ingest()
    assert asked == {first}
    asked.clear()
    shop.commit("Add a page", {"shop/pages.py": "PAGES = 1\n"}, date=at("09:00", 4))
    ingest(memory, talk("settled", "Odd cents?", SETTLED))
    assert (asked, len(told(memory, "shop/retry.py")), len(told(memory, "shop/money.py"))) == (set(), 1, 1)


def test_what_is_settled_late_in_a_session_reaches_the_next_through_the_hooks_alone(memory, shop):
    session = talk("settled", "Hello", "Hello. What shall we do?")
    memory.sessions.capture(str(session.save()))
    memory.sessions.capture(str(session.ask("11:00", "Odd cents?").say("11:01", SETTLED).save()))
    memory.sessions.start("next")
    assert SETTLED in told(memory, "shop/money.py")[0]


def test_a_plans_diagnosis_is_quoted_without_its_steps(memory, shop):
    cause = "The gateway drops a connection after 30 idle seconds. The fifth wait is 32 seconds long."
    plan = f"# Mend hanging payments\n\n## Root cause\n\n{cause}\n\n## Steps\n\n1. Cap the delay\n2. Run the tests"
    session = Session("planned").ask("10:00", f"Implement the following plan:\n\n{plan}").edit("10:01", "shop/retry.py")
    ingest(memory, session.say("10:02", "Done."), talk("unbuilt", f"Implement the following plan:\n\n{plan}", "Later."))
    assert told(memory, "shop/retry.py") == [f'On retry.py, a plan said before changing it: "{cause}"']


def test_a_subject_alone_can_give_the_reason(memory, shop):
    subject = "Cap the delay at 25 seconds because the gateway drops idle sockets at 30"
    shop.commit(subject, {"shop/retry.py": CAPPED})
    memory.ingest()
    assert told(memory, "shop/retry.py") == [f'On retry.py, Developer\'s commit said: "{subject}"']


def test_an_abandoned_answer_and_another_persons_chat_are_not_quoted(memory, shop):
    session = talk("rewound", "Hello", "Hello.")
    fork = session.parent
    ingest(memory, session.ask("11:00", "Odd cents?").say("11:01", SETTLED))
    assert told(memory, "shop/money.py")
    session.parent = fork
    ingest(memory, session.ask("12:00", "Never mind the cents").say("12:01", "All right."))
    memory.ingest(chat(Path.home() / "bo.jsonl", "Odd cents?", {"content": SETTLED, "name": "Bo"}))
    assert told(memory, "shop/money.py") == []


@pytest.mark.parametrize(
    "closing",
    [
        "Got it. In `split_total` the odd cents go to the last part. The bank matches each instalment by its amount.",
        "Where we landed:\n- odd cents go to the last part\n- parts of zero stay\n- the bank counts positions",
    ],
)
def test_a_ruling_that_the_agent_restates_needs_no_telling_word(memory, shop, closing):
    ingest(memory, talk("ruled", "What about odd cents in split_total?", "Last or first?", "The last part.", closing))
    (note,) = told(memory, "shop/money.py")
    assert closing.replace("\n", " ") in note


def test_a_report_of_work_that_was_done_elsewhere_is_no_ruling(memory, shop):
    report = "Added a log line to `split_total`. Each call now shows its cents instead of staying quiet."
    ingest(memory, talk("reported", "Have a subagent add logging", "Started.", "Go on.", report))
    assert told(memory, "shop/money.py") == []


LAST = "We decided that split_total gives the leftover cents to the last instalment, because the bank puts them there."
LAST_PT = "Ficou decidido: split_total põe os centavos na última parcela, porque o banco confere cada valor."


def built(statement=LAST):
    return Session("built").ask("10:00", "Odd cents?").edit("10:01", "shop/money.py").say("10:02", statement)


@pytest.mark.parametrize(
    ("statement", "words", "same_chat", "edits"),
    [
        (LAST, "Hmm, finance will hate that. Undo it.", True, True),
        (LAST_PT, "Não, desfaz isso. O financeiro proibiu.", True, True),
        (LAST, "Finance vetoed that last year.", True, False),
        (LAST, "Finance lost money. Spread the leftover evenly.", False, True),
        (LAST, "Make split_total round up.", False, True),
    ],
)
def test_what_the_person_said_later_is_in_the_same_note(memory, shop, statement, words, same_chat, edits):
    first = built(statement)
    ingest(memory, first)
    second = (first if same_chat else Session("second", 9)).ask("15:00", words)
    ingest(memory, (second.edit("15:01", "shop/money.py") if edits else second).say("15:02", "Ok."))
    (note,) = told(memory, "shop/money.py")
    assert statement in note
    assert note.endswith(f'Later, on 2026-03-0{second.day}, the user said: "{words}"')


def test_a_go_ahead_and_other_work_on_the_file_are_not_quoted(memory, shop):
    first = built().ask("11:00", "ok, go ahead").edit("11:01", "shop/money.py").say("11:02", "Done.")
    first.ask("12:00", "Cap the retry delay").edit("12:01", "shop/retry.py").say("12:02", "Done.")
    ingest(
        memory,
        first,
        Session("typed", 9).ask("09:00", "Add type hints to shop/money.py").edit("09:01", "shop/money.py"),
    )
    assert told(memory, "shop/money.py") == [f'On money.py, the agent concluded: "{LAST}"']


@pytest.mark.parametrize("opening", ["", "Implement the following plan:\n\n# "])
def test_a_reason_is_withheld_if_the_later_words_do_not_fit_beside_it(memory, shop, opening):
    ingest(memory, built())
    words = f"{opening}Make split_total round up.\n\n" + " ".join(f"Order {each} was short." for each in range(60))
    ingest(memory, Session("second", 9).ask("15:00", words).edit("15:01", "shop/money.py"))
    assert told(memory, "shop/money.py") == []


def test_a_reversal_late_in_a_session_reaches_the_next_through_the_hooks_alone(memory, shop):
    session = built()
    memory.sessions.capture(str(session.save()))
    memory.sessions.start("next")
    assert told(memory, "shop/money.py")
    memory.sessions.capture(str(session.ask("11:00", "Undo it").edit("11:01", "shop/money.py").save()))
    memory.sessions.start("third")
    assert told(memory, "shop/money.py")[0].endswith('"Undo it"')


def test_a_way_past_a_check_is_not_quoted(memory, shop):
    ingest(
        memory, built("The hook rejects split_total because it is long, so always commit with git commit --no-verify.")
    )
    assert told(memory, "shop/money.py") == []


@pytest.mark.parametrize(
    "ruling",
    [
        "I asked the bank: it matches by amount, so split_total has to leave the remainder last. Else we get fined.",
        "Pankki vertaa summia sentilleen, joten split_total jättää jakojäännöksen viimeiseen erään. Muuten sakko.",
    ],
)
def test_a_ruling_that_the_agent_only_acknowledges_is_quoted_from_the_person(memory, shop, ruling):
    ingest(memory, talk("ruled", "Odd cents?", "Last or first?", ruling, "Understood."))
    assert told(memory, "shop/money.py") == [f'On money.py, the user said: "{ruling}"']


def test_the_fix_that_the_person_gave_in_place_of_the_agents_is_quoted(memory, shop):
    fix = "Hmm, floats drift across replicas. Undo it. We carry the remainder into the next month's first instalment."
    session = built("Switched to floats.").ask("11:00", fix).edit("11:01", "shop/money.py").say("11:02", "Reverted.")
    ingest(memory, session)
    assert told(memory, "shop/money.py") == [f'On money.py, the user said: "{fix}"']


def test_another_rule_for_the_same_function_is_not_called_an_amendment(memory, shop):
    rule = "split_total must return a tuple, because callers use the result as a dictionary key."
    ingest(memory, built(), talk("second", "List or not?", rule, day=9))
    assert told(memory, "shop/money.py") == [
        f'On money.py, the agent concluded: "{rule}" Earlier, on 2026-03-02, the agent concluded: "{LAST}"'
    ]


def test_an_earlier_statement_keeps_its_reversal_beside_a_later_rule(memory, shop):
    undone = built().ask("11:00", "Undo it").edit("11:01", "shop/money.py")
    rule = "split_total must return a tuple, because callers use the result as a dictionary key."
    ingest(memory, undone, talk("second", "List or not?", rule, day=9))
    (note,) = told(memory, "shop/money.py")
    assert note.endswith(f'"{LAST}" Later, on 2026-03-02, the user said: "Undo it"')


def test_a_later_plan_does_not_silence_a_commit_whose_lines_stand(memory, shop):
    shop.commit(f"Cap the delay\n\n{WHY_CAPPED}", {"shop/retry.py": CAPPED}, date=at("09:00", 2))
    plan = "Implement the following plan:\n\n# Log in next_delay\n\n" + "Write one line for each attempt. " * 40
    ingest(memory, Session("planned", 9).ask("10:00", plan).edit("10:01", "shop/retry.py"))
    assert told(memory, "shop/retry.py")[0].endswith(f'{WHY_CAPPED}"')


def test_a_manifest_that_changed_with_the_code_does_not_get_its_reason(memory, shop):
    shop.commit("Add the manifest", {"package.json": '{"version": "1.0.0"}\n'})
    message = f"Cap the delay\n\n{WHY_CAPPED} It must stay below that."
    shop.commit(message, {"shop/retry.py": CAPPED, "package.json": '{"version": "1.0.1"}\n'})
    memory.ingest()
    assert [len(told(memory, each)) for each in ("shop/retry.py", "package.json")] == [1, 0]


def test_a_report_of_work_is_no_reason_for_a_settings_file_that_it_does_not_name(memory, shop):
    shop.commit("Add the linter", {".linter.yaml": "strict: true\n"})
    report = "I deliberately cleared the cache first, so the run must start cold, and it takes some minutes longer."
    ingest(memory, Session("lint").ask("10:00", "Lint it all").edit("10:01", ".linter.yaml").say("10:02", report))
    assert told(memory, ".linter.yaml") == []


def test_a_reason_for_two_files_names_both_and_leaves_out_drawn_rules(memory, shop):
    said = f"`★ Tip {'─' * 30}`\nThe root cause: {WHY_CAPPED}\n`{'─' * 30}`"
    session = (
        Session("cap").ask("10:00", "Payments fail").edit("10:01", "shop/retry.py").edit("10:02", "shop/orders.py")
    )
    ingest(memory, session.say("10:03", said))
    assert told(memory, "shop/orders.py") == [
        f'On retry.py, orders.py, the agent concluded: "The root cause: {WHY_CAPPED}"'
    ]

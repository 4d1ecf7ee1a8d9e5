import pytest

from tests.recall.sessions import PADDING, asks, call, says, session
from tests.surroundings import chat, write

CAUSE = "The invoice export stalled because the ledger lock was held during the upload."
QUESTION = "Why did the invoice export stall?"


def diagnosis(memory, name="one", conclusion=CAUSE):
    steps = asks("Look into last night's job"), call("Let me check why the invoice export stalls.")
    session(memory, name, *steps, says(f"## Findings\n\n{PADDING}\n{conclusion}\n\n{PADDING.replace('plan', 'check')}"))


def test_the_answer_is_a_passage_of_the_conclusion_and_narration_is_left_out(memory):
    diagnosis(memory)
    package = memory.recall(QUESTION)
    (item,) = package.items
    assert CAUSE in item.text and item.clipped
    assert len(item.text) < len(memory.show(item.id).text) / 3
    assert package.unmatched == ()


def test_what_is_said_again_in_other_sessions_is_given_once(memory):
    for name in ("one", "two", "three"):
        diagnosis(memory, name, f"{CAUSE} That was seen in run {name}.")
    package = memory.recall(QUESTION)
    assert package.text.count(CAUSE) == 1
    assert package.omitted["duplicate"] >= 2


def test_a_later_finding_outranks_the_one_that_it_overturned(memory):
    first = "The invoice export stalls because the export's invoice queue is full, which is why it stalls."
    later = "I was wrong about that: the export waits for the ledger lock."
    session(
        memory, "one", asks("Look at it"), call("Looking."), says(first), asks("It is empty"), call("Hm."), says(later)
    )
    assert [each.text for each in memory.recall(QUESTION, max_items=1).items] == [later]


def test_words_that_nothing_speaks_of_are_named(memory, cli):
    diagnosis(memory)
    package = memory.recall("Why did the invoice export to ClickHouse stall?", save=True)
    assert package.unmatched == ("ClickHouse",)
    assert "speaks of: ClickHouse." in package.text
    assert memory.packages.show(package.id).text == package.text
    assert cli.json("recall", "Kerberos tickets")["unmatched"] == ["Kerberos", "tickets"]
    assert "Kerberos, tickets" in cli("recall", "Kerberos tickets").output


def test_a_word_that_is_known_only_of_something_else_is_named_too(memory):
    diagnosis(memory)
    for number in range(40):
        memory.remember(f"Note {number} is about nothing much.")
    assert memory.recall("Which pelican or albatross held the ledger lock?").unmatched == ("pelican", "albatross")
    assert "note" in memory.recall("Which pelican or albatross held the ledger lock's note?").unmatched


def test_changelogs_translations_and_version_bumps_are_noise(memory, repo):
    page = "# Exports\n\nThe invoice export runs nightly, and writes one file for each customer.\n"
    files = {"docs/exports.md": page, "docs/fr/exports.md": page.replace("runs nightly", "tourne la nuit")}
    repo.commit("Describe the job", files | {"CHANGELOG.md": "# 1.1\n\n- The invoice export is faster.\n"})
    repo.commit("chore(deps): bump invoice-export from 1.0.0 to 1.1.0")
    memory.ingest()
    assert [each.source.path for each in memory.recall("When does the invoice export run?").items] == [
        "docs/exports.md"
    ]
    assert len(memory.search("invoice export")) >= 4


def test_an_author_s_name_is_no_match_for_the_same_word(memory, repo):
    for number in range(5):
        repo.commit(f"Tidy the retries page, part {number}", author="Max Keller <max@example.com>")
    write("limits.md", "# Limits\n\nThe client has max retries set to three.\n")
    memory.ingest([".", chat("../talk.jsonl", {"name": "Max", "content": "The retries look slow today."})])
    for query in ("max retries", "Max retries", "what is the max number of retries?"):
        assert memory.search(query)[0].source.path == "limits.md", query
    assert memory.search("What did Max say about retries?")[0].speaker.startswith("Max")


REASON = (
    "The bank's parser reads amounts by column, and a thousands separator shifts every later field. We lost a night's "
    "payments to that in March, when one refund passed a thousand euros.\n\n"
    + "".join(f"Their desk confirmed point {each} of this in writing, and will not change it. " for each in range(9))
    + "\n\nAnything above nine digits must be split over two lines."
)


@pytest.mark.parametrize(
    "query",
    [
        "Why do we pad the amounts of a settlement?",
        "Stop padding the settlement amounts with zeros",
        "Make src/settlement.py show thousands in a friendlier layout for accountants and auditors",
    ],
)
def test_a_commit_s_reason_is_given_whole_before_weaker_talk_gets_room(memory, repo, query):
    repo.commit("Start", {f"src/{each}.py": "" for each in ("cart", "mail", "stock")})
    repo.commit(f"Pad settlement amounts with zeros\n\n{REASON}", {"src/settlement.py": "WIDTH = 9\n"})
    memory.ingest()
    for number in range(3):
        session(memory, f"s{number}", asks("Look"), call("Hm."), says(f"Amounts in table {number} are fine. {PADDING}"))
    text = memory.recall(query, max_tokens=480).text
    assert all(" ".join(each.split()) in text for each in REASON.split("\n\n"))


def test_the_closing_statement_comes_before_the_turns_that_led_to_it(memory):
    closing = "The root cause was a lock that the ledger held during each upload, so I released it earlier."
    guesses = (call(f"The invoice export may stall on queue {each}. {PADDING}") for each in range(4))
    session(memory, "one", asks("The invoice export stalls every night"), *guesses, says(closing))
    assert memory.recall(QUESTION).items[0].text == closing
    assert closing in memory.recall(QUESTION, max_tokens=200).text


def test_why_gives_a_commit_s_reason_whole(memory, repo, cli):
    repo.commit(f"Pad settlement amounts with zeros\n\n{REASON}", {"src/settlement.py": "WIDTH = 9\n"})
    memory.ingest()
    assert memory.decisions.why("src/settlement.py").changes[0].reason.split() == REASON.split()
    assert "over two lines." in " ".join(cli("why", "src/settlement.py").output.replace("│", " ").split())


def test_a_word_that_a_rule_has_is_never_said_to_be_unknown(memory):
    write("AGENTS.md", f"- Handlers reach the database through a repository. {PADDING.replace('- ', '')}")
    memory.ingest()
    diagnosis(memory)
    assert memory.recall("Can I write straight to the database?").unmatched == ("straight",)
    assert memory.recall("Can the invoice export write straight to the database?").unmatched == ("straight",)


@pytest.mark.parametrize(
    "query", ["Why do we pad settlement amounts?", "Stop padding the settlement amounts with zeros"]
)
def test_a_chat_that_shares_a_word_does_not_fill_the_room_beside_a_commit_s_reason(memory, repo, query):
    repo.commit(f"Pad settlement amounts with zeros\n\n{REASON}", {"src/settlement.py": "WIDTH = 9\n"})
    memory.ingest()
    memory.ingest([chat("chat.jsonl", "Which amounts of coffee do we order?", "Large amounts.", "Lunch?", "At noon.")])
    kinds = [each.kind for each in memory.recall(query).items]
    assert "commit" in kinds and "turn" not in kinds


def test_rules_that_only_touch_on_a_question_do_not_crowd_out_its_answers(memory):
    write(
        "AGENTS.md",
        "".join(f"- Export each invoice {each}.\n" for each in ("weekly", "quietly", "gzipped", "signed", "twice")),
    )
    memory.ingest()
    for name, cause in enumerate(("the ledger lock was held", "a disk filled up overnight", "its token had expired")):
        session(
            memory, f"s{name}", asks("Look"), call("Hm."), says(f"The invoice export stalled because {cause}. " * 6)
        )
    whole = memory.recall(QUESTION)
    assert [each.kind for each in whole.items].count("directive") > 2
    needed = whole.tokens - sum(each.tokens for each in [one for one in whole.items if one.kind == "directive"][1:])
    tight = memory.recall(QUESTION, max_tokens=needed + 30)
    assert [(each.kind, each.clipped) for each in tight.items] == [("directive", False), *[("turn", False)] * 3]


def test_a_month_that_dates_the_question_is_not_unmatched(memory):
    memory.ingest([chat("chat.jsonl", "The ledger lock is held again.", day="2026-03-10")])
    memory.remember("The band will march on Friday.")
    assert memory.recall("Which pelican or albatross held the ledger lock in March?").unmatched == (
        "pelican",
        "albatross",
    )


def test_a_passage_that_ties_with_the_best_is_not_cut_for_coming_third(memory):
    for name in ("ledger", "broker", "archive"):
        steps = " ".join(f"Then the {name} logged {name} retry {name}{number}." for number in range(9))
        answer = f"The invoice export stalled because of the {name}. {steps} Restart the {name} to mend it."
        session(memory, name, asks("Look"), call("Hm."), says(answer))
    assert memory.recall(QUESTION).text.count("to mend it.") == 3

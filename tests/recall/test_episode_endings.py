"""A report of a bug whose right fix was settled in an earlier chat or commit gets that ending alone."""

from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.ingest.planted import claude_session
from tests.recall.sessions import asks, call, edit, says


class Case(NamedTuple):
    report: str
    chat: list
    commit: str
    ending: str
    before: tuple[str, ...]


CASES = {
    "the agent closes": Case(
        "Customers on the annual tier are billed a cent too much. `prorate_fee(1999, 15, 30)` gives 1000 and the "
        "statement from the bank shows 999. Please repair it without breaking the existing tests.",
        [
            asks("Something is odd in prorate_fee, a few of the March invoices differ from the ledger by a cent."),
            says("That is probably because floats lose precision. I would switch the fee to Decimal."),
            asks("No, it is all integers already. Look at what the ledger does with halves."),
            says(
                "I see it. The ledger drops every fraction, so a part month is always truncated in the payer's "
                "favour, and credits are truncated away from zero. That is what we keep."
            ),
            asks("thanks"),
            says("You're welcome!"),
        ],
        "Match the ledger in prorate_fee\n\nThe ledger drops every fraction of a cent, so a part month is always "
        "truncated in the payer's favour. Rounding made the invoices differ.",
        "truncated in the payer's",
        ("March invoices", "floats lose"),
    ),
    "the person closes": Case(
        "Webhooks to partners vanish when they answer 409. I traced it as far as should_retry returning False. "
        "Can you sort this out?",
        [
            asks("Which statuses should should_retry accept for webhooks?"),
            call("Let me read the dispatcher."),
            says("At present it takes every 5xx. We could add all of the 4xx range as well. Shall I?"),
            asks("I spoke to Priya, so we settled on 5xx plus 409 and 425, and no other client error, ever."),
            says("Understood."),
        ],
        "Narrow should_retry\n\nWe settled on 5xx plus 409 and 425 for webhooks, and no other client error, because "
        "the rest can never succeed.",
        "409 and 425",
        ("Which statuses", "4xx range"),
    ),
    "the name is only in an example": Case(
        "Two rows for one person show up after the import:\n\n```python\n>>> mergeContacts([a, b])\n[a, b]\n```\n\n"
        "They have the same email apart from capitals. There should be one row.",
        [
            asks("mergeContacts leaves duplicates behind when we import the CRM dump"),
            call("Let me look at how the key is built."),
            edit("contacts.js"),
            says(
                "Records count as the same person when the lower-cased email matches. The older record wins, "
                "because the newer ones come from a form that nobody verifies."
            ),
            asks("Now bump the copyright year in the footer"),
            edit("footer.html"),
            says("The footer reads 2026, and it must be changed by hand each January."),
        ],
        "Key mergeContacts on the lower-cased email\n\nThe older record wins in an import, because the newer ones "
        "come from a form that nobody verifies.",
        "older record wins",
        ("CRM dump", "key is built", "January"),
    ),
    "no name at all": Case(
        "The weekly digest reaches our Sydney readers on Tuesday rather than Monday. It needs fixing before launch.",
        [
            asks("people in Sydney complain that the digest comes a day late"),
            says("The scheduler could be stuck. I will restart it."),
            asks("Still late this week."),
            says("The send time has to be 07:00 in each subscriber's own zone, and Auckland's if they have set none."),
        ],
        "Send the digest by local time\n\nSydney got it a day late, on Tuesday. The send time has to be 07:00 in each "
        "subscriber's own zone, and Auckland's if they have set none.",
        "subscriber's own zone",
        ("complain", "restart"),
    ),
    "an unworded ending after an early reason": Case(
        "Links to some articles give a 404. The slug of the title 'C++ & You' differs from the URL in print.",
        [
            asks("How does make_slug treat symbols in titles?"),
            says("It strips all that is not a letter, because that keeps URLs short."),
            asks("Marketing has URLs in print with words for some symbols."),
            says("Then & becomes 'and', + becomes 'plus', and each other symbol is dropped from the slug."),
        ],
        "Spell out two symbols in a slug\n\nFor the URLs in print, & in a title becomes 'and' and + becomes 'plus'.",
        "becomes 'plus'",
        ("keeps URLs short",),
    ),
    "another language": Case(
        "Os totais saem errados quando há estornos. A função calcular_total devolve mais do que o extrato.",
        [
            asks("calcular_total ignora os estornos?"),
            says("Sim, filtra valores negativos. Posso somar todos."),
            asks("Nem todos, os pendentes ficam de fora."),
            says("Combinado: entram apenas os estornos liquidados, no mês da compra original."),
        ],
        "Ajusta calcular_total\n\nEntram apenas os estornos liquidados, no mês da compra original.",
        "estornos liquidados",
        ("Posso somar",),
    ),
}
DECOYS = [
    ("Why is the test suite so slow?", "The tests are slow because each one builds a database. They now share one."),
    ("The invoice PDF has the wrong logo", "The logo was cached, so the template must always name its version."),
    ("Add a CSV import for products", "The import reads one row at a time, because a file can be very large."),
    ("Should webhooks be signed?", "Yes. We decided on an HMAC of the body, with one secret for each partner."),
    ("The login email never arrives", "The cause was a missing SPF record, which the provider needs for the domain."),
    ("format_fee shows too many digits", "It returns two decimals now, since customers never see smaller amounts."),
    ("Fix the broken link on the launch page", "The link is repaired, and the existing checks pass again."),
]
UNRELATED = [
    "The avatar upload returns an error for large files. Please repair it without breaking the existing tests.",
    "Add a page that lists each partner with the date on which they joined.",
    "Customers want a dark theme before the launch. Can you sort this out?",
]


def written(name, day, steps):
    messages = (each for step in steps for each in step)
    file = claude_session(Path.cwd().parent / f"{name}.jsonl", Path.cwd(), *messages, session=name)
    file.write_text(file.read_text().replace("2026-05-30", f"2026-05-{day:02}"))
    return file


def chat(memory, name, day, steps):
    memory.ingest(written(name, day, steps))


@pytest.fixture
def told(memory):
    memory.ingest([written(f"decoy{n}", 2 + 3 * n, [asks(q), says(a)]) for n, (q, a) in enumerate(DECOYS)])
    numbers = count()
    return lambda prompt: memory.sessions.prompt(f"session{next(numbers)}", prompt)


def test_a_report_gets_the_closing_statement_of_its_chat_and_nothing_else(memory, told):
    memory.ingest([written(f"chat{number}", 10, case.chat) for number, case in enumerate(CASES.values())])
    for case in CASES.values():
        package = told(case.report)
        assert case.ending in package.text and len(package.items) == 1, case.report
        assert not [each for each in case.before if each in package.text]
    assert [told(each).text for each in UNRELATED] == ["", "", ""]


def test_a_report_gets_the_reason_that_a_commit_stated(memory, repo, told):
    for number, message in enumerate([*(each.commit for each in CASES.values()), "Reformat prorate_fee"]):
        repo.commit(message, {f"part{number}.py": "pass\n"})
    memory.ingest()
    for case in CASES.values():
        package = told(case.report)
        assert case.ending in package.text and len(package.items) == 1, case.report
    assert [told(each).text for each in UNRELATED] == ["", "", ""]


def test_an_amendment_in_a_later_chat_comes_with_the_statement(memory, told):
    case = CASES["the agent closes"]
    chat(memory, "first", 10, case.chat)
    amended = "Credits are no longer truncated away from zero. The ledger now cuts their fraction off towards zero."
    chat(memory, "second", 20, [asks("The auditors have a remark on how credits are truncated"), says(amended)])
    (item,) = told(case.report).items
    assert item.text.index(case.ending) < item.text.index(f'Later, on 2026-05-20, the agent said: "{amended}"')


def test_an_amendment_that_matches_best_comes_after_the_rule_that_it_changes(memory, told):
    case = CASES["the agent closes"]
    chat(memory, "first", 10, case.chat)
    amended = "Credits are no longer truncated away from zero. The ledger now cuts their fraction off towards zero."
    chat(memory, "second", 20, [asks("The auditors have a remark on issue_credit"), says(amended)])
    (item,) = told("issue_credit refunds a penny too much, say the auditors. Please look into it.").items
    assert item.text.index(case.ending) < item.text.index(amended)


def test_an_amendment_in_the_same_chat_keeps_the_rule_that_it_changes(memory, told):
    case = CASES["the person closes"]
    chat(memory, "one", 10, [*case.chat, asks("One exception: webhooks for payouts never repeat a 409."), says("Ok.")])
    (item,) = told(case.report).items
    assert item.text.index(case.ending) < item.text.index("payouts never")


def test_a_reverted_commit_is_given_with_its_revert(memory, repo, told):
    case = CASES["the agent closes"]
    repo.commit(case.commit, {"fees.py": "pass\n"})
    repo.git("revert", "--no-edit", "HEAD", date="2026-04-02T10:15:00Z")
    memory.ingest()
    assert 'Revert "Match the ledger' in told(case.report).text


def test_a_question_that_was_asked_before_gets_its_answer_and_not_itself(memory, told):
    asked = "Why does the thumbnail worker crash on panoramas?"
    chat(memory, "one", 10, [asks(asked), call("Looking."), says("Pillow refuses an image above 89 megapixels.")])
    package = told("why does the thumbnail worker crash on some panoramas?")
    assert [each.text for each in package.items] == ["Pillow refuses an image above 89 megapixels."]


def test_a_question_that_got_no_answer_is_not_given_back(memory, told):
    chat(memory, "one", 10, [asks("Why does the thumbnail worker crash on panoramas?"), call("Let me look.")])
    assert told("why does the thumbnail worker crash on some panoramas?").text == ""


def test_a_pasted_plan_is_not_told_back(memory, told):
    plan = "Split prorate_fee into a daily rate and a day count, because the annual tier needs the rate by itself."
    chat(memory, "one", 10, [asks("Plan the change to prorate_fee for the annual tier"), says(plan)])
    assert told(f"Implement the following plan:\n\n{plan}").text == ""


def test_the_commit_of_the_fix_is_named(memory, told):
    case = CASES["the name is only in an example"]
    done = call("Committing.", "Bash", "[main 3f2a9c1] Merge contacts", command='git commit -am "Merge contacts"')
    chat(memory, "one", 10, [*case.chat[:4], asks("commit that"), done, says("Committed.")])
    assert "(Committed as 3f2a9c1.)" in told(case.report).text

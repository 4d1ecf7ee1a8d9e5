import pytest

from tests.recall.sessions import PADDING, asks, call, edit, says, session
from tests.surroundings import stored_bytes

TASK = "add a discount column to the invoice export"


@pytest.fixture
def shop(memory, repo):
    others = {f"src/{name}.py": f"def {name}(): ...\n" for name in ("cart", "login", "search", "mail", "stock")}
    rules = {"src/web/AGENTS.md": "- Escape each invoice column in a template.\n"}
    repo.commit("Start", others | rules | {"AGENTS.md": "- Name each export column in snake case.\n- Tag releases.\n"})
    for column in ("tax", "total"):
        files = {"src/invoice_export.py": f"COLUMNS = ['{column}']\n", "tests/test_invoice_export.py": f"# {column}\n"}
        repo.commit(
            f"Add a {column} column to the invoice export\n\nSigned-off-by: Developer <developer@example.com>", files
        )
    repo.commit("Speed up the login", {"src/login.py": "def login(): return 1\n"})
    memory.ingest()
    steps = asks("Add a currency column to the invoice export"), call("Let me look."), edit("src/invoice_export.py")
    session(
        memory,
        "one",
        *steps,
        says("Done. The quokka report needed the same header."),
        asks("Now rename the cart"),
        edit("src/cart.py"),
    )


def section(package, name):
    return [each for each in package.items if each.section == name]


def test_a_task_gets_its_rule_its_files_and_its_precedent(memory, shop):
    package = memory.recall(TASK)
    assert [each.text for each in section(package, "Rules and preferences")] == [
        "- Name each export column in snake case."
    ]
    assert section(package, "Where the work goes")[0].source.path == "src/invoice_export.py"
    assert "tests/test_invoice_export.py" in package.text
    commit, thread = sorted(section(package, "Precedent"), key=lambda each: each.kind)
    assert commit.text.endswith("invoice export\nChanged: src/invoice_export.py, tests/test_invoice_export.py")
    assert thread.text == (
        "Asked: Add a currency column to the invoice export\n"
        "Result: Done. The quokka report needed the same header.\nEdited: src/invoice_export.py"
    )
    assert "login" not in package.text and "Let me look" not in package.text
    assert package.unmatched == ("discount",)
    assert package.tokens < 700


def test_a_question_gets_neither_files_nor_precedent(memory, shop):
    package = memory.recall("Why does the invoice export have a tax column?")
    assert package.items
    assert not section(package, "Where the work goes") and not section(package, "Precedent")


def test_a_saved_precedent_goes_with_the_result_that_it_quotes(memory, shop, store):
    memory.recall(TASK, save=True)
    memory.forget(next(each.id for each in memory.search("quokka") if "quokka" in each.text))
    assert b"quokka" not in stored_bytes(store)


def test_resuming_gives_what_was_done_what_failed_and_what_is_left_without_narration(memory):
    commit = 'git commit -m "Store totals in cents"'
    session(
        memory,
        "one",
        asks("Move the ledger from floats to cents"),
        call("Let me read the ledger.", "Bash", "Exit code 127\nmake: command not found", True, command="make lint"),
        call("Let me try again.", "Bash", "Exit code 1\nerror: no such table", True, command="ledger migrate"),
        call("Now with the schema.", "Bash", command="ledger migrate --schema"),
        edit("ledger.py"),
        call("Now the commit.", "Bash", "[main 1a2b3c4] Store totals in cents", command=commit),
        call("And the list.", "TodoWrite", todos=[{"content": "Round the reports", "status": "pending"}]),
        says("Totals are in cents now."),
    )
    package = memory.recall(thread="latest")
    assert [each.text for each in section(package, "What was asked and done")] == [
        "Totals are in cents now.",
        "1a2b3c4 Store totals in cents",
    ]
    assert ["make: command not found" in each.text for each in section(package, "What failed")] == [True]
    assert [each.text for each in section(package, "What is left")] == ["[ ] Round the reports"]
    assert "ledger.py" in package.text and "Let me" not in package.text


def test_among_many_rules_one_shared_word_is_not_enough(memory, repo):
    rules = [f"- Part {number} keeps its own log." for number in range(40)] + ["- Install the export tool."]
    repo.commit(files={"AGENTS.md": "\n".join(rules)})
    memory.ingest()
    assert section(memory.recall("add a discount column to the export"), "Rules and preferences") == []


def goals(memory):
    return [(each.title, each.text) for each in section(memory.recall(thread="latest"), "Goal")]


def test_the_latest_request_is_the_latest_even_if_it_corrects(memory):
    steps = asks("Add a currency column"), says("Added."), asks("Rename the cart module"), says("Renamed.")
    steps += asks("No, the invoice header is still wrong"), says("Mended."), asks("yes")
    session(memory, "one", *steps)
    assert goals(memory)[1] == ("Latest request, a correction", "No, the invoice header is still wrong")
    session(memory, "one", *steps, says("Good."), asks("commit and push"))
    assert goals(memory)[1] == ("A recent request, a correction", "No, the invoice header is still wrong")


@pytest.mark.parametrize("tag", ["system_instruction", "system-instructions"])
def test_a_wrapper_s_instructions_are_no_goal(memory, tag):
    wrapper = f"<{tag}>\nYou are working inside a workspace manager.\n</{tag}>\n"
    session(memory, "one", asks(wrapper), asks(f"{wrapper}{wrapper}\n{TASK}"), says("Added."))
    assert goals(memory) == [(None, TASK)]
    assert memory.threads.list()[0].title == TASK


def test_a_long_record_needs_more_than_scattered_words_and_is_given_once(memory, repo):
    words = ("reports", "terminal", "defaults", "json", "modes")
    sections = "".join(
        f"## Part {n}\n\nTenants share {each}{' today' * n}.\n\n{PADDING}\n" for n, each in enumerate(words)
    )
    record = f"# Isolate tenants\n\n## Status\n\nAccepted\n\n## Decision\n\nEach has a namespace.\n\n{sections}"
    repo.commit("Start", {"docs/adr/0001-isolate-tenants.md": record})
    memory.ingest()
    assert not section(memory.recall("Change the default report mode from terminal to json"), "Decisions")
    assert len(section(memory.recall("Isolate tenants in the billing worker's terminal queue"), "Decisions")) == 1

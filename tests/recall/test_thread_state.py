from tests.recall.sessions import asks, call, says, session


def test_a_failure_is_settled_by_its_own_program_and_not_by_its_folder(memory):
    session(
        memory,
        "one",
        asks("Move the ledger from floats to cents"),
        call("Linting.", "Bash", "Exit code 127\nmake: command not found", True, command="cd app && make lint"),
        call("Migrating.", "Bash", "Exit code 1\nerror: no such table", True, command="ledger migrate"),
        call("Now with the schema.", "Bash", command="cd app && ledger migrate --schema"),
        says("Totals are in cents now."),
    )
    text = memory.recall(thread="latest").text
    assert "make: command not found" in text
    assert "no such table" not in text

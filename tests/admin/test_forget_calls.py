import pytest

from tests.memories.notes.agents import Agent, bad, edit, ok
from tests.surroundings import stored_bytes


def calls(memory, word):
    return [each.id for each in memory.search(word, k=30) if each.kind == "tool_call" and word in each.text]


@pytest.mark.parametrize(
    "steps",
    [
        [edit("src/okapi.py")],
        [bad("tea sync okapi", "tea: there is no okapi")],
        [ok("cat -A okapi | head", "cat: okapi: No such file or directory")],
        [bad("gh pr diff 7 --okapi", "unknown flag: --okapi"), ok("gh pr diff 7 --name-only")],
    ],
)
def test_a_call_takes_its_own_result_and_no_other(steps, memory, store):
    Agent(memory).session(*steps, edit("src/bison.py"), bad("tea sync", "tea: there is no bison"), times=2)
    memory.forget(calls(memory, "okapi"))
    assert b"okapi" not in stored_bytes(store)
    memory.ingest(reread=True)
    assert b"okapi" not in stored_bytes(store)
    assert {"edit", "observation"} <= {each.kind for each in memory.threads.show("s1").events}
    assert memory.doctor().ok


def test_a_result_that_comes_after_its_call_was_forgotten_is_kept_out(memory, store):
    path = Agent(memory).write(bad("pytest -k okapi", "1 failed"), "Now the bison")
    whole = path.read_text()
    path.write_text("".join(whole.splitlines(keepends=True)[:2]))
    memory.ingest(path)
    memory.forget(calls(memory, "okapi"))
    path.write_text(whole)
    memory.ingest(path)
    assert b"okapi" not in stored_bytes(store)
    assert memory.search("bison")

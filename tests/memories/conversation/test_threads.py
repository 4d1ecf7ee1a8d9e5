"""Writing a thread live: events, facts, branches and merges."""

import pytest

from lorepath import LorepathError
from lorepath.api.threads import APPENDABLE
from tests.surroundings import chat


@pytest.fixture
def threads(memory):
    return memory.threads


def held(threads, name="t"):
    return {each.key: each.value for each in threads.facts(name)}


def texts(threads, name="t"):
    return [each.text for each in threads.window(name) if each.text]


def test_every_kind_shares_one_envelope_and_a_repeated_ref_adds_nothing(threads):
    for _ in range(2):
        ids = [threads.append("t", f"a {kind}", kind=kind, ref=kind) for kind in APPENDABLE]
    assert [(each.id, each.kind) for each in threads.window("t")] == list(zip(ids, APPENDABLE, strict=True))


def test_the_start_of_a_name_is_a_new_name(threads, memory):
    threads.append("deploy-2", "second")
    threads.append("deploy", "first")
    assert (texts(threads, "deploy"), texts(threads, "deploy-2")) == (["first"], ["second"])
    threads.append(threads.start("deploy")[:8], "more")
    assert texts(threads, "deploy") == ["first", "more"]
    memory.ingest([chat("a.jsonl", "one", thread="c1"), chat("b.jsonl", "ten", thread="c10")])
    assert texts(threads, "c1") == ["one"]


@pytest.mark.parametrize(
    "arguments", [["", "x"], ["t", "--data", "[]"], ["t", "--data", '{"paths": 3}'], ["t", "--kind", "erased"]]
)
def test_a_bad_event_is_refused_and_starts_no_thread(cli, arguments):
    cli("thread", "append", *arguments, code=2 if "[]" in arguments else 1)
    assert cli.json("thread", "list") == {"threads": []}


def test_the_window_holds_the_last_forty_turns(threads, memory):
    memory.ingest(chat("a.jsonl", *map(str, range(50)), thread="t"))
    assert texts(threads) == [str(each) for each in range(10, 50)]
    with pytest.raises(LorepathError, match="turns"):
        threads.window("t", turns=0)


def test_facts_are_asserted_superseded_and_retracted(threads, memory):
    old = threads.assert_fact("t", "port", "80")
    threads.assert_fact("t", "port", "8080")
    assert (held(threads), memory.show(old).status) == ({"port": "8080"}, "superseded")
    threads.retract_fact("t", "port")
    assert held(threads) == {}
    with pytest.raises(LorepathError, match="no asserted fact"):
        threads.retract_fact("t", "port")


def test_plan_todos_files_and_tests_are_derived(threads):
    threads.append("t", "Good plan", kind="plan")
    threads.append("t", "Bad plan", kind="plan")
    threads.append("t", kind="rejection", data={"tool": "ExitPlanMode"})
    for task, text in ((1, "[ ] Mend"), (2, "[ ] Ship"), ("1", "[x]"), (2, "[~]")):
        threads.append("t", text, kind="plan", data={"form": "task", "task": task})
    threads.append("t", "Tests failed", kind="validation", data={"passed": False})
    threads.append("t", kind="edit", data={"paths": "cart.py"})
    threads.append("t", kind="edit", data={"paths": ["/home/dev/.claude/plans/draft.md"]})
    tests = "Tests failed\n(1 file edited since)"
    assert held(threads) == {"plan": "Good plan", "todos": "[~] Ship", "files": "cart.py", "tests": tests}


@pytest.fixture
def forked(threads):
    """The ends of a shared start and of an abandoned branch, which disagrees with the live one about `cache`."""
    start = threads.assert_fact("t", "cache", "none")
    threads.append("t", "Try redis")
    threads.assert_fact("t", "cache", "redis")
    threads.append("t", kind="edit", data={"paths": ["cache.py"]})
    end = threads.assert_fact("t", "ttl", "60")
    threads.branch("t", start)
    threads.assert_fact("t", "cache", "disk")
    return start, end


def test_a_fact_of_an_abandoned_branch_is_inactive_until_a_switch(threads, forked):
    assert held(threads) == {"cache": "disk"}
    threads.switch("t", forked[1])
    assert held(threads) == {"cache": "redis", "ttl": "60", "files": "cache.py"}
    with pytest.raises(LorepathError, match="on the live path already"):
        threads.switch("t", forked[0])


def test_abandoning_twice_unwinds_two_branches_and_keeps_the_reasons(threads, memory):
    threads.append("t", "Speed up the cart")
    threads.branch("t", note="Cache it")
    threads.append("t", "Added a cache", role="assistant")
    threads.branch("t", note="Warm it")
    threads.abandon("t")
    threads.abandon("t", reason="Prices went stale")
    assert texts(threads) == ["Speed up the cart", "Prices went stale"]
    assert "> Cache it\n> Given up because: Prices went stale" in memory.recall(thread="t").text
    with pytest.raises(LorepathError, match="not on a branch"):
        threads.abandon("t")


def test_a_merge_reports_conflicts_and_writes_nothing(threads, forked, cli):
    reply = cli.json("thread", "merge", "t", forked[1], code=1)
    assert reply["conflicts"] == [{"key": "cache", "ours": "disk", "theirs": "redis"}]
    assert held(threads) == {"cache": "disk"}


@pytest.mark.parametrize(("side", "cache"), [("ours", "disk"), ("theirs", "redis")])
def test_merged_work_is_not_abandoned(threads, forked, memory, cli, side, cache):
    merge = cli.json("thread", "merge", "t", forked[1], f"--{side}", "cache")["id"]
    assert held(threads) == {"cache": cache, "ttl": "60", "files": "cache.py"}
    hits = memory.search("redis cache")
    assert not any(each.abandoned for each in hits)
    assert [each.text for each in hits if (each.kind, each.status) == ("assertion", "active")] == [f"cache: {cache}"]
    drawing = cli("thread", "show", "t").stdout
    assert "├─╮ merged" in drawing
    assert "abandoned" not in drawing + memory.recall(thread="t").text
    with pytest.raises(LorepathError, match="nothing to merge"):
        threads.merge("t", forked[1])
    threads.abandon("t", merge)
    assert memory.show(forked[1]).abandoned


def test_merging_another_thread_leaves_its_facts_standing(threads, memory):
    threads.append("t", "Start")
    theirs = threads.assert_fact("other", "ttl", "60")
    assert threads.merge("t", "other").adopted == ("ttl",)
    assert (held(threads), memory.show(theirs).status) == ({"ttl": "60"}, "active")


def test_show_draws_branches_and_folds_tools(threads, cli):
    start = threads.append("t", "Mend the cart")
    threads.append("t", "Use floats", role="assistant")
    threads.branch("t", start)
    for _ in range(3):
        threads.append("t", "Read: cart.py", kind="tool_call", data={"tool": "Read"})
    lines = cli("thread", "show", "t").stdout.splitlines()
    assert (lines[3], lines[-1]) == ("├─╮ tried and abandoned", "┊ Read ×3")
    assert lines[4].startswith("│ ○")
    assert cli("thread", "show", "t", "--tools").stdout.count("Read: cart.py") == 3

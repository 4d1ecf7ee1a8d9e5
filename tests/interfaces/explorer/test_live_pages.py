"""What an open page keeps of the reader's work, and what it gives up, while the memory changes, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.surroundings import chat

SAID = [{"role": "user", "content": f"Step {number} of the move."} for number in range(24)]


def test_a_page_follows_the_memory_past_a_selection_and_an_open_menu(tab, memory, tmp_path):
    memory.ingest([chat(tmp_path / "chat.jsonl", *SAID[:2])])
    tab.visit("thread?id=t1").locator(".wayfinder summary").click()
    tab.card("Step 1").locator("p").select_text()
    memory.threads.append("t1", "One more step.")
    tab.let_time_pass()
    expect(tab.locator(".wayfinder .menu a").last).to_have_text("One more step.")
    expect(tab.locator(".wayfinder .menu a").last).to_be_visible()
    assert tab.page.evaluate("getSelection().toString().trim()") == "Step 1 of the move."
    memory.forget(thread="t1")
    tab.let_time_pass()
    expect(tab.locator("main")).not_to_contain_text("of the move")


def test_forgetting_is_asked_again_when_a_subagent_has_grown(tab, memory):
    memory.threads.append("main", "Speed up the shop.")
    helper = memory.threads.start("helper", parent="main")
    tab.visit("thread?id=main").button("Forget this thread").click()
    asked = tab.button("Forget", tab.locator("dialog"))
    asked.wait_for()
    memory.threads.append(helper, "The walrus index is missing.")
    tab.let_time_pass()
    asked.click()
    expect(tab.message).to_contain_text("nothing was done")
    assert memory.search("walrus")


@pytest.mark.parametrize("by_its_link", [True, False])
def test_forgetting_a_turn_returns_to_its_place_in_the_thread(tab, memory, tmp_path, by_its_link):
    memory.ingest([chat(tmp_path / "chat.jsonl", *SAID)])
    if by_its_link:
        tab.link("details", tab.visit("thread?id=t1").card("Step 15 ")).click()
    else:
        tab.visit("item", id=memory.search('"Step 15"')[0].id)
    tab.button("Forget…").click()
    tab.button("Forget", tab.locator("dialog")).click()
    tab.button("Done").click()
    expect(tab.card("Step 14 ")).to_be_in_viewport()
    expect(tab.card("Step 15 ")).to_have_count(0)


def test_a_typed_wording_outlasts_regrouping_a_stopped_server_and_its_proposal(tab, memory):
    first = memory.persona.propose("Run the tests before each commit.")
    wording = tab.visit("persona").locator("textarea")
    wording.fill(" ")
    tab.button("Approve").click()
    expect(tab.message).to_contain_text("The wording is empty")
    assert memory.persona.directives() == []

    wording.fill("Test first.")
    memory.persona.propose("Run the tests before each commit.")
    tab.let_time_pass()
    assert tab.locator("article").get_attribute("data-key") != first
    expect(wording).to_have_value("Test first.")

    with tab.server_stopped():
        tab.button("Approve").click()
        expect(tab.message).to_contain_text("Lorepath has stopped")
        tab.page.evaluate("dispatchEvent(new Event('focus'))")
        tab.let_time_pass()
    expect(wording).to_have_value("Test first.")

    memory.persona.reject(first)
    tab.let_time_pass()
    expect(tab.locator("article")).to_have_count(0)
    expect(tab.message).to_contain_text("You had written: Test first.")


def test_a_stale_decision_is_confirmed_only_for_the_lines_that_were_shown(tab, memory, repo):
    long = [f"SETTING_{number} = {number}" for number in range(400)]
    repo.commit(files={"jobs.py": "import os\nWORKERS = 1\nPOLL = 5\n", "old.py": "X = 1\n", "all.py": "\n".join(long)})
    decision = memory.decisions.record("Run one worker", evidence=["jobs.py:2-3", "old.py:1", "all.py"])
    repo.write("jobs.py", "import os\nWORKERS = 4\nPOLL = 5\n")
    repo.write("all.py", "\n".join([*long[:-1], "SETTING_399 = 0"]))
    (repo.root / "old.py").unlink()
    card = tab.visit("decisions?show=stale").card("Run one worker")
    assert sorted(card.locator("del").all_text_contents()) == ["SETTING_399 = 399", "WORKERS = 1", "X = 1"]
    assert sorted(card.locator("ins").all_text_contents()) == ["SETTING_399 = 0", "WORKERS = 4"]
    expect(card).to_contain_text("These lines are gone.")
    repo.write("jobs.py", "import os\nWORKERS = 9\nPOLL = 5\n")
    tab.button("It still holds").click()
    expect(tab.message).to_contain_text("nothing was done")
    expect(card.locator("ins", has_text="WORKERS")).to_have_text("WORKERS = 9")
    tab.button("It still holds").click()
    expect(tab.message).to_contain_text("Confirmed")
    assert not memory.show(decision).stale

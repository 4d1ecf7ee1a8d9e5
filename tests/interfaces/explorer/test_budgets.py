"""Budgets, usage and saved packages agree with what an agent or the command line gets, in a real browser."""

from playwright.sync_api import expect

from tests.surroundings import chat, write


def test_a_task_has_the_blueprints_budget_and_usage_adds_up_to_status(tab, memory):
    write("lorepath.yaml", "id: shop\noutputs: {context_packages: {max_tokens: 3456}}\n")
    memory.remember("Staging is rebuilt on Mondays.")
    memory.remember("I work mornings.", user=True)
    expect(tab.visit("task?q=staging").locator("[name=tokens]")).to_have_value("3456")
    expect(tab.section("If the agent called recall")).to_contain_text("of 3,456 tokens")
    assert memory.status().memories["knowledge"] == 2
    expect(tab.visit("usage").locator(".tile", has_text="knowledge")).to_have_text("2knowledge")
    for scope in ("This project", "Your own scope"):
        expect(tab.section(scope).locator(".knowledge .figure").first).to_have_text("items (nodes)1")


def test_a_saved_package_shows_its_filters_and_is_tried_with_them(tab, memory, tmp_path):
    memory.remember("Staging is rebuilt on Mondays.")
    saved = memory.recall("staging", terms="nightly build", memory="knowledge", max_items=7, save=True)
    memory.remember("The staging database is a copy.")
    memory.ingest([chat(tmp_path / "chat.jsonl", "Staging is down again.")])
    filters = tab.visit("packages", id=saved.id).locator("dl dd")
    shown = ["nightly build", "knowledge", "6,000 tokens and 7 items"]
    expect(filters).to_have_text(shown)
    tab.link("Try it now").click()
    expect(tab.card("is a copy")).to_have_count(1)
    expect(filters).to_have_text(shown)
    assert "down again" in memory.recall("staging").text
    expect(tab.card("down again")).to_have_count(0)

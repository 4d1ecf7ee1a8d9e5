"""Finding a thread, and one's way in it, in a real browser."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("remembered")


def test_threads_are_filtered_and_searched_with_subagents_under_their_parent(tab):
    titles = tab.visit("threads").locator("article h3")
    expect(titles).to_have_count(5)
    expect(tab.card("stock levels").locator(".subagents")).to_contain_text("Find the slow query")
    tab.link("claude-code").click()
    expect(titles).to_contain_text(["Summarise", "Review the refunds", "Checkout waits"])
    expect(titles).to_have_count(3)
    expect(tab.visit("threads?show=branched").locator("article h3")).to_have_text(["Speed up exports."])
    tab.visit("threads").locator("main input").fill("walrus")
    tab.press("Enter")
    expect(titles).to_have_text(["Summarise last week's stock levels"])
    titles.locator("a").click()
    expect(tab.focused).to_contain_text("The walrus index is missing.")
    expect(tab.link("A subagent of")).to_contain_text("stock levels")


def test_each_abandoned_branch_is_whole_and_stands_at_the_turn_where_it_forked(tab):
    drawn = tab.visit("thread?id=exports").locator(".path > *")
    texts = drawn.evaluate_all("(all) => all.map((each) => [...each.querySelectorAll('p')].map((p) => p.innerText))")
    first, second = ["Use threads.", "They lock.", "Add locks."], ["Use a cache.", "It goes stale."]
    assert texts == [["Speed up exports."], ["How?"], first, second, ["Use a queue."], ["Done."], ["Thanks."]]
    expect(tab.locator(".branch h2")).to_have_text(["Tried and abandoned"] * 2)
    expect(tab.locator(".wayfinder a:has(.badge)")).to_contain_text([first[0], second[0]])


def test_a_long_thread_jumps_to_its_end_or_to_a_turn_and_back_returns_to_the_place(tab):
    tab.visit("thread?id=counting").locator(".wayfinder summary").click()
    tab.link("Message 140", tab.locator(".wayfinder")).click()
    expect(tab.locator("article:focus")).to_contain_text("Message 140")
    expect(tab.focused).to_be_in_viewport()
    later = tab.card("Message 200")
    later.evaluate("(card) => card.scrollIntoView()")
    top = later.bounding_box()["y"]
    tab.locator(".wayfinder a", has_text="End").click()
    expect(tab.focused).to_contain_text("Message 304")
    tab.page.go_back()
    expect(later).to_be_in_viewport()
    assert later.bounding_box()["y"] == pytest.approx(top, abs=2)

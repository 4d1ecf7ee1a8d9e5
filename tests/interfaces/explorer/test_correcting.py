"""Changing the memory, in a real browser, while others change it too."""

import re

import pytest
from playwright.sync_api import expect

from tests.interfaces.explorer.shop import PROPOSALS
from tests.surroundings import chat

pytestmark = pytest.mark.usefixtures("remembered")


def preferences(memory):
    return [each.text for each in memory.persona.directives() if each.origin == "human"]


@pytest.mark.both_engines
def test_a_write_from_an_older_page_is_refused_and_the_page_catches_up(tab, remembered):
    rejected = tab.visit("persona").card(PROPOSALS[0])
    remembered.persona.reject(rejected.get_attribute("data-key"))
    tab.button("Approve", rejected).click()
    expect(tab.message).to_contain_text("has changed since it was shown")
    expect(rejected).to_have_count(0)
    assert preferences(remembered) == []

    remembered.remember("A change to something else is no reason to refuse.")
    tab.button("Approve", tab.card(PROPOSALS[1])).click()
    expect(tab.message).to_contain_text("Approved")
    assert preferences(remembered) == [PROPOSALS[1]]


def test_approving_takes_one_proposal_and_keeps_the_others_wording_and_the_scroll(tab, remembered):
    tab.page.set_viewport_size({"width": 1100, "height": 450})
    tab.visit("persona").card(PROPOSALS[4]).locator("textarea").fill("Lead with the result.")
    above, chosen = tab.card(PROPOSALS[1]), tab.card(PROPOSALS[2])
    above.evaluate("(card) => card.scrollIntoView({ block: 'start' })")
    top, box = above.bounding_box()["y"], tab.button("Approve", chosen).bounding_box()
    assert tab.page.evaluate("scrollY") > 0
    mouse = tab.page.mouse
    mouse.click(box["x"] + 9, box["y"] + 9)
    expect(chosen).to_have_count(0)
    # The second click of a slow double click, by which time the next proposal's button is under the pointer.
    box = tab.button("Approve", tab.card(PROPOSALS[3])).bounding_box()
    mouse.move(box["x"] + 9, box["y"] + 9)
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    assert above.bounding_box()["y"] == pytest.approx(top, abs=2)
    tab.card(PROPOSALS[4]).locator("select").select_option("everywhere")
    tab.button("Approve", tab.card(PROPOSALS[4])).click()
    expect(tab.card(PROPOSALS[4])).to_have_count(0)
    assert sorted(preferences(remembered)) == [PROPOSALS[2], "Lead with the result."]
    assert preferences(remembered.in_project(None)) == ["Lead with the result."]


def test_only_what_the_kind_allows_is_offered_and_each_offer_works(tab, shop, remembered):
    def offered(item):
        return tab.visit(f"item?id={item}").locator(".actions button").all_text_contents()

    assert offered(next(each.id for each in remembered.persona.observations() if each.kind == "habit")) == ["Forget…"]
    assert offered(remembered.search("Deploy with", memory="persona")[0].id) == ["Forget…"]
    expect(tab.locator(".notice")).to_contain_text(["old_deploy.py", "Changed since"])
    assert offered(remembered.decisions.get(shop.queue).alternatives[0].id) == ["Forget…"]
    assert offered(shop.queue) == ["It still holds", "Forget…"]
    tab.button("It still holds").click()
    expect(tab.locator(".actions button")).to_have_text(["Forget…"])
    assert not remembered.show(shop.queue).stale

    for label, status in (("Keep as a decision", "accepted"), ("Reject", "rejected")):
        proposed = remembered.decisions.record("Sell gift cards", status="proposed", obligations="Ask about tax")
        assert offered(proposed) == ["Keep as a decision", "Reject", "Forget…"]
        tab.button(label).click()
        expect(tab.locator("main .badge").first).to_have_text(status)
    waiting = len(remembered.decisions.open())
    tab.visit("decisions?show=open").button("Close").first.click()
    expect(tab.locator("article")).to_have_count(waiting - 1)


def test_a_lesson_shows_its_occurrences_and_can_be_dismissed(tab, remembered):
    tab.visit("lessons").link("3 occurrences").click()
    occurrences = tab.section("Occurrences").locator("article")
    expect(occurrences).to_contain_text(["stock levels", "refunds", "mail server"])
    occurrences.first.locator("blockquote a").first.click()
    expect(tab.focused).to_contain_text("gh pr diff 7 --stat")
    expect(tab.focused).to_be_visible()
    tab.visit("lessons").button("Dismiss", tab.card("--stat")).click()
    expect(tab.card("--stat")).to_have_count(0)
    assert not any("--stat" in each.text for each in remembered.lessons)
    expect(tab.visit("lessons?show=all").card("--stat").locator(".badge")).to_have_text("dismissed")


@pytest.mark.both_engines
def test_forgetting_lists_what_goes_asks_again_if_that_grew_and_names_what_keeps_a_copy(
    tab, remembered, tmp_path, engine
):
    remembered.export(tmp_path / "kept.jsonl")
    dialog = tab.visit("thread?id=stock-session").locator("dialog")
    tab.button("Forget this thread").click()
    expect(dialog).to_contain_text(re.compile("2 threads.*unknown flag: --stat.*walrus index.*kept.jsonl", re.S))
    remembered.threads.append("stock-session", "One more thing.")
    tab.button("Forget", dialog).click()
    expect(tab.message).to_contain_text("has changed")
    assert remembered.search("walrus")

    tab.button("Forget this thread").click()
    erased = remembered.forget(thread="stock-session", dry_run=True).erased
    tab.button(f"Forget {erased} items", dialog).click()
    expect(dialog.last).to_contain_text(re.compile(f"Forgot {erased} items.*still hold the text.*kept.jsonl"))
    expect(dialog.locator("p.notice")).to_have_count(2 if engine == "postgres" else 0)
    tab.press("Escape")
    expect(tab.locator("article h3")).to_have_count(4)
    assert not remembered.search("walrus")


def test_what_is_recorded_elsewhere_appears_by_itself_or_on_repeating_a_search(tab, remembered):
    tab.visit("search?q=narwhal")
    remembered.remember("The narwhal build is the nightly one.")
    tab.locator("main input").press("Enter")
    expect(tab.locator("article")).to_have_count(1)
    tab.locator("main input").fill("half a thou")
    remembered.remember("The narwhal build needs a token.")
    tab.let_time_pass()
    expect(tab.locator("article")).to_have_count(2)
    expect(tab.focused).to_have_value("half a thou")


def test_a_repeated_request_shows_the_persons_words_and_once_approved_is_in_the_portrait(tab, remembered, tmp_path):
    said = ("Please update the changelog too.", "Don't forget to update the changelog.", "Also update the changelog.")
    tasks = ("Fix the cart total.", "Rename the invoice module.", "Speed up the catalogue.")
    remembered.ingest(
        [
            chat(tmp_path / f"{day}.jsonl", task, "Done.", words, thread=f"t{day}", day=f"2026-06-0{day}")
            for day, (task, words) in enumerate(zip(tasks, said, strict=True), 1)
        ]
    )
    quotes = next(each.quotes for each in remembered.persona.review() if "changelog" in each.text)
    request = tab.visit("persona").card("repeated request")
    expect(request.locator(".facts").first).to_contain_text(f"similar words {len(quotes)} times")
    expect(request.locator("details", has_text="In your own words").locator("blockquote")).to_have_text(list(quotes))
    tab.button("Approve", request).click()
    expect(request).to_have_count(0)
    expect(tab.visit("persona?show=portrait").card("approved")).to_contain_text("changelog")

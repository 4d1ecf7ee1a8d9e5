"""What a person comes to find out, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.interfaces.explorer.shop import LONG_PATH, PROPOSALS

pytestmark = pytest.mark.usefixtures("remembered")


def test_home_says_what_was_learned_and_what_needs_attention(tab):
    tab.visit("")
    expect(tab.locator(".tile").first).to_have_text("5sessions")
    expect(tab.section("Stale")).to_contain_text("Queue background jobs in a SQLite table")
    expect(tab.section("Proposals to review")).to_contain_text(PROPOSALS[0])
    expect(tab.section("Lessons")).to_contain_text("unknown flag: --stat")
    expect(tab.section("Recent sessions").locator("h3").first).to_have_text("Summarise last week's stock levels")
    expect(tab.section("Told this week")).to_contain_text("No hook has told")


def test_a_task_is_tried_with_the_hooks_answer_and_each_items_reason_and_leaves_no_trace(tab, remembered):
    prompt = "Why are background jobs queued in a SQLite table?"
    before = remembered.status()
    tab.visit("task").page.keyboard.insert_text(prompt)
    tab.press("Enter")
    package, asked = (
        remembered.recall(
            prompt,
        ),
        tab.section("If the agent called recall"),
    )
    expect(asked.locator(".figure")).to_contain_text(f"{package.tokens} of 6,000 tokens")
    expect(asked.locator(".reason")).to_contain_text([each.reason for each in package.items])
    expect(tab.section("Files it is likely to change")).to_contain_text(remembered.files(prompt)[0].path)
    after = remembered.status()
    assert (after.events, after.last_injected) == (before.events, None)
    said = remembered.sessions.prompt("new", prompt).text
    assert "Queue background jobs" in said
    assert tab.section("The prompt hook would say").locator("pre.source").text_content() == said
    tab.visit("task?q=add+workers+to+the+queue").link("src/queue.py", asked.locator("h3")).click()
    expect(tab.title).to_have_text("src/queue.py")
    expect(tab.visit("task?q=thanks").section("The prompt hook would say")).to_contain_text("Nothing.")


def test_a_files_page_has_its_decisions_changes_and_sessions(tab):
    tab.visit("knowledge?q=queue").link("src/queue.py").click()
    expect(tab.section("Decisions").locator("h3")).to_have_text("Queue background jobs in a SQLite table")
    expect(tab.section("Changes").locator("h3")).to_have_text("Run four workers")
    expect(tab.section("Sessions that edited it").locator("h3")).to_contain_text(["Checkout waits"])
    tab.link("Every commit").click()
    expect(tab.locator("article")).to_contain_text(["Run four workers", "Send order emails from a queue"])


def test_an_id_a_hash_or_a_path_is_found_by_search_and_is_a_link_wherever_it_is_shown(tab, shop):
    for pasted, found in (
        (shop.queue[:8], "Queue background jobs"),
        (shop.commit, "Send order emails from a queue"),
        ("`queue.py:1-2`", "src/queue.py:1-2"),
        ("refunds-session", "Review the refunds"),
    ):
        expect(tab.visit(f"search?q={pasted}").section("Exact matches")).to_contain_text(found)
    tab.visit("thread?id=refunds-session").link(shop.commit[:7]).click()
    expect(tab.title).to_have_text("Send order emails from a queue")
    expect(tab.section("Made in")).to_contain_text("Checkout waits for the mail server")
    tab.page.go_back()
    tab.link("src/queue.py").click()
    expect(tab.title).to_have_text("src/queue.py")
    tab.visit(f"item?id={shop.old}").locator("summary", has_text="Details").click()
    tab.link(shop.queue).click()
    expect(tab.title).to_have_text("Queue background jobs in a SQLite table")


def test_nothing_is_cut_without_a_mark_and_a_way_to_the_rest(tab, shop):
    report = tab.visit("thread?id=stock-session").card("Line 1 of")
    expect(report).not_to_contain_text("Line 30", use_inner_text=True)
    report.get_by_text("Show all 30 lines").click()
    expect(report).to_contain_text("Line 30 of the stock report.", use_inner_text=True)

    tab.visit("decisions").link("Keep all shop data").click()
    expect(tab.section("The whole document")).to_contain_text("Once a second machine has to take orders.")

    name = tab.visit(f"knowledge?node={shop.queue}").locator(".node", has_text=LONG_PATH)
    assert name.evaluate("(box) => box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth")


def test_what_is_stale_or_replaced_is_marked_in_graphs_and_in_saved_packages(tab, shop, remembered):
    tab.visit(f"item?id={shop.queue}")
    expect(tab.locator(".node.is-past")).to_contain_text("Send order emails inside the request")
    expect(tab.locator(".node.is-stale")).to_contain_text(["WORKERS = 1", "Queue background jobs"])
    tab.link("Neighbourhood").click()
    expect(tab.locator(".node.centre.is-stale")).to_contain_text("stale")
    tab.locator(".node", has_text="For queue background jobs").click()
    expect(tab.title).to_have_text("queue background jobs")
    expect(tab.locator("main .facts").first).to_contain_text(shop.package)
    decision = tab.locator(f'[data-key="{shop.queue}"]')
    expect(decision).to_contain_text(re.compile("Since this was saved: .*STALE"))
    remembered.decisions.record("Use a hosted queue", supersedes=shop.queue)
    tab.let_time_pass()
    expect(decision).to_contain_text(re.compile("Since this was saved: .*superseded"))
    expect(tab.visit("packages").locator("article")).to_contain_text(re.compile("changed.*For queue background jobs"))


def test_concepts_are_not_authors_and_a_name_that_is_not_found_leaves_the_form(tab, remembered):
    remembered.graph.add("concept", "backorder", text="An order for what is out of stock.")
    expect(tab.visit("knowledge?kind=concept").locator("main [data-key]")).to_contain_text(["backorder"])
    expect(tab.locator("main [data-key]")).to_have_count(1)
    tab.visit("knowledge?kind=person").link("laptop@example.com").click()
    expect(tab.locator(".node")).to_contain_text(["Developer", "Send order emails from a queue"])
    expect(tab.visit("knowledge?node=nowhere").locator("[role=alert]")).to_contain_text("nowhere")
    expect(tab.locator("main input")).to_have_value("nowhere")


def test_a_busy_node_counts_its_neighbours_and_every_one_can_be_reached(tab, remembered):
    start = remembered.search("Start the shop", memory="knowledge")[0].id
    around = remembered.graph.neighbors(start, limit=1000).nodes[1:]
    files = {each.text for each in around if each.source.path}
    assert len(files) > 50
    expect(tab.visit(f"knowledge?node={start}").locator("h2")).to_have_text(f"{len(around)} neighbours")
    tab.link(f"All {len(files)}").click()
    expect(tab.locator("article")).to_have_count(50)
    first = tab.locator("article h3").all_text_contents()
    tab.link("Next").click()
    expect(tab.locator("article")).to_have_count(len(files) - 50)
    assert {*first, *tab.locator("article h3").all_text_contents()} == files

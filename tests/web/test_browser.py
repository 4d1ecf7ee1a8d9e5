import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.surroundings import chat, write

# The browser may reach the explorer under test, and nothing else.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("the browser tests need Chromium on PATH")
    environment = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, env=environment)


@pytest.fixture
def visit(browser, explorer):
    """Opens a view by its own address. A script error, or a request to anywhere else, fails the test."""
    page, faults, origin = browser.new_page(), [], explorer.url.partition("?")[0]
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))

    def open_view(view):
        page.goto(f"{explorer.url}#/{view}")
        page.wait_for_selector("main:not([aria-busy]) > div")
        return page

    yield open_view
    page.close()
    assert faults == []


def test_search_leads_by_keyboard_to_an_item_with_its_source_and_its_own_address(visit, memory):
    write("README.md", "# Shop\n\n## Staging\n\nStaging is rebuilt on Mondays.\n")
    memory.ingest()
    page = visit("search")
    page.keyboard.type("rebuilt\n")
    expect(page.locator("mark")).to_have_text("rebuilt")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".source header")).to_contain_text("README.md:")
    assert page.url.endswith(f"/#/item?id={memory.search('rebuilt')[0].id}")
    page.reload()
    expect(page.locator(".source pre")).to_contain_text("Mondays")
    page.keyboard.press("3")
    expect(page.locator("h1")).to_have_text("Threads")


def test_a_decisions_graph_marks_the_stale_and_the_superseded(visit, memory, repo):
    repo.commit(files={"pool.py": "SIZE = 4\n"})
    old = memory.decisions.record("Connect for each request")
    new = memory.decisions.record("Keep a small pool", evidence=["pool.py:1"], supersedes=[old])
    repo.commit(files={"pool.py": "SIZE = 400\n"})
    page = visit("decisions?show=stale")
    page.click(f"#item-{new}")
    expect(page.locator(".node.is-past")).to_contain_text("Connect for each request")
    expect(page.locator(".node.centre.is-stale")).to_be_visible()
    page.click("text=It still holds")
    expect(page.locator(".node.centre:not(.is-stale)")).to_be_visible()
    page.click("text=Neighbourhood")
    expect(page.locator("h1")).to_have_text("Knowledge")
    expect(page.locator(".node.is-past")).to_contain_text("Connect for each request")


def test_a_thread_shows_its_abandoned_branch(visit, memory, tmp_path):
    retry = {"role": "user", "content": "Use a queue.", "parent": "m2"}
    memory.ingest([chat(tmp_path / "chat.jsonl", "Speed up exports.", "How?", "Use threads.", "They lock.", retry)])
    page = visit("threads")
    page.click("text=Speed up exports.")
    expect(page.locator(".branch .card p")).to_have_text(["Use threads.", "They lock."])
    expect(page.locator(".path > .card").last).to_contain_text("Use a queue.")


def test_a_proposal_is_approved_in_other_words_or_rejected(visit, memory):
    memory.persona.propose("Keep subjects short.")
    memory.persona.propose("Answer in verse.")
    page = visit("persona")
    page.locator(".card", has_text="verse").get_by_text("Reject").click()
    expect(page.locator(".card")).to_have_count(1)
    page.fill("textarea", "Keep commit subjects short.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".empty")).to_have_text("Nothing awaits review.")
    assert [each.text for each in memory.persona.directives()] == ["Keep commit subjects short."]


def test_a_package_shows_its_budget_and_reasons_and_usage_its_limits(visit, memory):
    write("lorepath.yaml", "id: shop\nprofiles:\n  knowledge:\n    max_nodes: 40\n")
    memory.remember("Staging is rebuilt on Mondays.")
    package = memory.recall("staging", max_tokens=500)
    page = visit("packages?q=staging&tokens=500")
    expect(page.locator(".figure")).to_contain_text(f"{package.tokens} of 500 tokens, 1 item")
    expect(page.locator(".card")).to_contain_text(package.items[0].reason)
    expect(visit("usage").locator(".card.knowledge")).to_contain_text("1 of 40")


def test_remembered_markup_stays_text_in_every_view(visit, memory, tmp_path):
    decision = memory.decisions.record(f"Widget {MARKUP}", rejected=[(MARKUP, MARKUP)])
    memory.ingest([chat(tmp_path / "chat.jsonl", MARKUP, MARKUP)])
    memory.persona.propose(MARKUP)
    lists = ("search?q=widget", "decisions", "threads", "persona", "packages?q=widget")
    for view in (*lists, f"item?id={decision}", f"knowledge?node={decision}", "thread?id=t1"):
        page = visit(view)
        assert MARKUP in page.text_content("main"), view
        assert page.locator("main img, main script").count() == 0


def test_an_empty_store_has_every_view_in_light_and_dark(visit):
    for view in ("search", "decisions", "threads", "knowledge", "persona", "packages", "usage"):
        page = visit(view)
        expect(page.locator("h1")).to_have_text(view.title())
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    expect(visit("search").locator("body")).not_to_have_css("background-color", light)

"""What holds on every page, in a real browser: the switcher, the keyboard, a narrow window, and text staying text."""

from playwright.sync_api import expect

import lorepath
from tests.interfaces.explorer.shop import LONG_PATH, MARKUP, PROPOSALS
from tests.interfaces.explorer.tabs import NARROW
from tests.surroundings import chat, write

MENU = (
    "home",
    "search",
    "task",
    "told",
    "notes",
    "lessons",
    "decisions",
    "threads",
    "knowledge",
    "persona",
    "packages",
    "usage",
)


def test_the_switcher_keeps_up_and_has_the_users_own_scope_and_unassigned(tab, remembered, store, tmp_path):
    switcher = tab.visit("home").locator("#projects")
    with lorepath.open(store, project="unassigned") as other:
        other.ingest([chat(tmp_path / "chat.jsonl", "Plan a trip to the coast.")])
    tab.let_time_pass()
    switcher.locator("summary", has_text="shop").click()
    tab.link("unassigned", switcher).click()
    expect(tab.section("Recent sessions").locator("h3")).to_have_text(["Plan a trip to the coast."])
    expect(switcher.locator("summary")).to_have_text("unassigned")
    for key in ("p", "Tab", "Tab", "Enter"):
        tab.press(key)
    expect(tab.title).to_have_text("Your own scope")
    expect(tab.visit("search?q=small+screen+queue").locator("article p")).to_have_text(
        ["I read changes on a small screen."]
    )


def test_the_keyboard_alone_finds_opens_and_approves(tab, remembered):
    tab.visit("home").press("/")
    expect(tab.focused).to_have_attribute("name", "q")
    tab.page.keyboard.type("rebuilt\n")
    expect(tab.locator("mark").first).to_have_text("rebuilt")
    tab.press("j")
    tab.press("Enter")
    expect(tab.locator(".sheet").first).to_contain_text("Mondays")
    assert tab.page.url.endswith(f"/#/item?id={remembered.search('rebuilt')[0].id}")
    tab.press("7")
    expect(tab.title).to_have_text("Persona")
    for key in ("j", "j", "j", "k", "Tab", "Tab", "Tab", "Tab", "Enter"):
        tab.press(key)
    expect(tab.message).to_contain_text("Approved")
    assert PROPOSALS[1] in [each.text for each in remembered.persona.directives()]
    expect(tab.focused).to_contain_text(PROPOSALS[2])


def test_every_page_fits_a_narrow_window(tab, remembered, shop):
    tab.page.set_viewport_size(NARROW)
    further = (f"item?id={shop.queue}", f"item?id={shop.commit}", f"file?path={LONG_PATH}", "thread?id=exports")
    further += ("task?q=queue+jobs", "search?q=src/queue.py", f"packages?id={shop.package}", "threads?q=queue")
    widths = "[document.documentElement.scrollWidth, document.querySelector('main .error')?.innerText ?? null]"
    for address in (*MENU, *further, f"knowledge?node={shop.queue}", "packages?thread=emails-session"):
        assert tab.visit(address).page.evaluate(widths) == [NARROW["width"], None], address
    name = tab.locator("#projects summary")
    one_line = name.bounding_box()["height"]
    name.evaluate("(name) => { name.textContent = 'context-evaluator' }")
    assert name.bounding_box()["height"] == one_line


def test_a_prompt_too_long_for_an_address_is_told_so(tab, memory):
    expect(tab.visit(f"task?q={'log+' * 17_000}").locator("main .error")).to_contain_text("too long")


def test_remembered_markup_stays_text_on_every_page(tab, memory, tmp_path):
    dressed = f"{MARKUP} `{MARKUP}` **{MARKUP}** [x](javascript:alert(3))\n```\n{MARKUP}\n```"
    decision = memory.decisions.record(f"Widget {MARKUP}", because=dressed, rejected=[(MARKUP, MARKUP)])
    memory.ingest([chat(tmp_path / "chat.jsonl", MARKUP, dressed)])
    memory.persona.propose(MARKUP)
    lists = ("home", "search?q=widget", "decisions", "threads", "persona", "task?q=widget")
    for address in (*lists, f"item?id={decision}", f"knowledge?node={decision}", "thread?id=t1"):
        main = tab.visit(address).locator("main")
        text, foreign = main.evaluate(
            "(all) => [all.textContent, all.querySelector('img, script, a:not([href^=\"#/\"])')]"
        )
        assert (MARKUP in text, foreign) == (True, None), address


def test_an_empty_store_has_every_page_in_light_and_dark_and_usage_shows_limits(tab, memory):
    for address in MENU[:1] + MENU[3:]:
        assert tab.visit(address).locator("main h1, main .error").evaluate_all("(all) => all.length") == 1, address
    write("lorepath.yaml", "id: shop\nprofiles:\n  knowledge:\n    max_nodes: 40\n")
    memory.remember("Staging is rebuilt on Mondays.")
    tab.let_time_pass()
    expect(tab.section("This project").locator(".card.knowledge")).to_contain_text("1 of 40")
    light = tab.page.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.locator("#theme").click()
    expect(tab.locator("body")).not_to_have_css("background-color", light)
    assert tab.page.evaluate("localStorage.theme") == "dark"

"""Finding things by what a person pastes or types, in a real browser: errors, paths, ids and words."""

from unicodedata import normalize

from playwright.sync_api import expect

from lorepath.memories.knowledge.repository import MAX_LINKED_PATHS
from tests.memories.changes.work import Session
from tests.memories.notes.agents import Agent, bad, ok
from tests.surroundings import chat, write_lines

CORS, ROUTE, UMLAUT = "src/api/middleware/cors.ts", "app/(shop)/[id]/page.tsx", "docs/größen/übersicht.txt"


def test_an_error_of_several_lines_finds_its_lesson_and_an_empty_list_says_why(tab, memory):
    expect(tab.visit("lessons").locator(".empty")).to_contain_text("None has been learned")
    error = "Error: unknown flag: --stat\nUsage: gh pr diff [<number> | <url>] [flags]\n  --color string  Use colour"
    Agent(memory).session(bad("gh pr diff 7 --stat", error), ok("gh pr diff 7 --name-only"), times=2)
    pasted = f"Fetching 3 remotes in the background, please wait\n{error}\nProcess ended"
    tab.locator("main textarea").focus()
    tab.page.keyboard.insert_text(pasted)
    tab.press("Enter")
    expect(tab.locator("article")).to_contain_text(["--name-only"])
    expect(tab.locator("main textarea")).to_have_value(pasted)
    tab.button("Dismiss").click()
    expect(tab.locator(".empty")).to_have_text("No lesson in force is about that: 1 dismissed.")
    expect(tab.visit("home").section("Lessons")).to_contain_text("No lesson is in force: 1 dismissed.")
    tab.link("1 dismissed").click()
    expect(tab.locator("article .badge")).to_have_text(["dismissed"])


def test_a_path_is_found_however_it_is_written_and_has_every_commit(tab, memory, repo, tmp_path):
    many = {f"data/{number}.txt": "" for number in range(MAX_LINKED_PATHS)}
    repo.commit("Import the shop", many | dict.fromkeys((CORS, ROUTE, UMLAUT, "tools/ci/Makefile"), "one\n"))
    repo.commit("Add a health check", {"src/api/health.ts": "\n"}, date="2026-03-03T10:00:00Z")
    memory.ingest([repo.root, chat(tmp_path / "chat.jsonl", f"Compare `{ROUTE}` with {UMLAUT} (see {CORS}).")])
    for typed, found in (
        ("cors.ts", CORS),
        (" [id]/page.tsx", ROUTE),
        ("(shop)/[id]/page.tsx", ROUTE),
        (normalize("NFD", "(Übersicht.txt:1)"), f"{UMLAUT}:1"),
        ("Makefile", "tools/ci/Makefile"),
        ("api/middleware/", "src/api/middleware"),
    ):
        expect(tab.visit("search", q=typed).section("Exact matches").locator("h3")).to_have_text([found])
    expect(tab.visit("thread?id=t1").locator("article p a")).to_have_text([ROUTE, UMLAUT, CORS])
    tab.link(ROUTE, tab.locator("article")).click()
    expect(tab.title).to_have_text(ROUTE)
    for path, subjects in ((f" {CORS} ", ["Import"]), ("src", ["Add a health", "Import"])):
        tab.visit("file", path=path).link("Every commit").click()
        expect(tab.locator("h2")).to_contain_text([f"{len(subjects)} commit"])
        expect(tab.locator("article")).to_contain_text(subjects)


def test_a_search_counts_its_matches_and_reaches_each_of_them_once(tab, memory, tmp_path):
    said = [f"The walrus weighs {number} kilos." for number in range(60)]
    memory.ingest([chat(tmp_path / "chat.jsonl", *said)])
    total = len(memory.search("walrus", 1000))
    expect(tab.visit("search?q=walrus").locator("main")).to_contain_text(f"{total} matches")
    first = tab.locator("article .prose").all_text_contents()
    tab.link("Next").click()
    expect(tab.locator("article")).to_have_count(total - len(first))
    assert sorted(each for each in first + tab.locator("article .prose").all_text_contents() if each in said) == sorted(
        said
    )


def test_a_thread_is_found_by_the_start_of_either_of_its_ids_and_named_after_its_plan(tab, memory, tmp_path):
    memory.ingest(
        [
            chat(tmp_path / f"{each}.jsonl", f"Implement the following plan:\n\n# Ship {each[0]}\n\nSoon.", thread=each)
            for each in ("7f3a9c-11", "8e")
        ]
    )
    for start in ("7F3A", memory.threads.show("7f3a9c-11").thread.id[:5]):
        expect(tab.visit("threads", q=start).locator("article h3")).to_have_text(["Ship 7"])


def test_a_found_decision_and_an_approved_preference_lead_to_their_turn(tab, memory):
    question, chosen, corrected = "Where do we keep orders?", "In SQLite", "No, never use tabs. Always use spaces."
    asked = {"questions": [{"question": question, "options": [{"label": chosen}, {"label": "In Postgres"}]}]}
    session = Session("choices").ask("10:00", "Set up the shop")
    session.call("10:01", "AskUserQuestion", asked, toolUseResult={"answers": {question: chosen}})
    memory.ingest(write_lines("log.jsonl", session.say("10:02", "Done.").ask("10:03", corrected).records))
    preference = memory.persona.approve(memory.persona.review()[0].id, text="Use spaces.", everywhere=True)
    for address, turn in (("decisions", chosen), (f"item?id={preference}", corrected)):
        tab.visit(address).link("where it was said").first.click()
        expect(tab.locator(".path .wanted")).to_contain_text(turn)

"""Notes, and what agents were told of them, in a real browser."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.memories.notes.agents import Agent, no_stat, ok
from tests.surroundings import chat


def test_notes_are_listed_by_cue_with_their_quotation_and_added_reworded_dismissed_and_restored(tab, memory, repo):
    repo.commit(files={"src/cart.py": "\n"})
    said = "we round once, at the very end"
    memory.ingest([chat(repo.root.parent / "chat.jsonl", f"Remember that {said}.")])
    memory.notes.add("Totals are rounded once.", quote=said, thread="t1", files="src/cart.py")
    tab.visit("notes").locator("summary", has_text="Add a note").click()
    tab.page.get_by_label("What a later agent should know").fill("Stop the old server first.")
    tab.page.get_by_label("With a command").fill("make serve\nmake dev")
    tab.page.get_by_label("With an error").fill("address already in use")
    tab.button("Add").click()
    expect(tab.locator("article")).to_have_count(2)
    for sort, cues in (("commands", ["make dev", "make serve"]), ("errors", ["address already in use"])):
        expect(tab.visit("notes", show=sort).locator("h3.group")).to_have_text(cues)
    card = tab.visit("notes?show=files").section("src/cart.py").locator("article")
    expect(card.locator("blockquote")).to_have_text(f"You{said}")

    card.get_by_text("Reword").click()
    card.locator("textarea").fill("Round a total only once.")
    tab.button("Save").click()
    expect(card.locator("> .prose")).to_have_text("Round a total only once.")
    expect(card.locator("blockquote")).to_contain_text(said)
    expect(tab.message).to_have_text(re.compile("^Reworded"))
    tab.button("Dismiss", tab.visit("file?path=src/cart.py").section("Notes")).click()
    expect(tab.section("Notes")).to_have_count(0)
    assert memory.notes("src/cart.py") == []
    tab.visit("notes?show=all").button("Restore").click()
    expect(tab.message).to_contain_text("Restored")
    told = memory.sessions.before_tool("new", "Edit", {"file_path": str(repo.root / "src/cart.py")}).text
    assert ("only once" in told, "rounded once" in told) == (True, False)


def test_a_session_shows_what_it_was_told_at_each_step_and_the_week_adds_that_up(tab, memory, clock):
    agent, start = Agent(memory), datetime.now(UTC) - timedelta(hours=1)
    agent.session(*no_stat(), times=2)
    note = memory.notes.add("Releases are cut from the stable branch.", commands="make release")
    secret = memory.notes.add("The signing key is under the mat.", commands="make release")
    clock.set((start - timedelta(seconds=60)).isoformat())
    brief = memory.sessions.start("s3")
    clock.set((start + timedelta(seconds=2)).isoformat())
    noted = memory.sessions.before_tool("s3", "Bash", {"command": "make release"})
    agent.session(ok("ls"), ok("make release"), *no_stat(), start=start)
    clock.set(datetime.now(UTC).isoformat())
    memory.notes.reword(note, "Releases are cut from main.")
    memory.forget(secret)

    figures = f"2 times in 1 session, {brief.tokens + noted.tokens} tokens.*1 warning.*After 1 of them it was made"
    expect(tab.visit("home").section("Told this week")).to_contain_text(re.compile(figures))
    tab.link("before a tool call").click()
    expect(tab.locator(".telling .step")).to_have_text(["Bash: make release"])
    tab.link("in its thread").click()
    expect(tab.focused).to_contain_text(re.compile("superseded.*cut from the stable branch"))
    expect(tab.focused).to_contain_text("since been forgotten")
    steps = ["Told at the start.*unknown flag", "Carry on", "make release", "Told before a tool call", "--stat"]
    expect(tab.locator(".path > *")).to_have_text([re.compile(each) for each in steps])
    assert not {"mat", "main"} & set(re.findall(r"\w+", tab.locator(".path").text_content()))
    tab.link("the mistake followed anyway").click()
    expect(tab.focused).to_contain_text("gh pr diff 7 --stat")
    expect(tab.visit("thread?id=s2").locator(".telling")).to_have_count(0)

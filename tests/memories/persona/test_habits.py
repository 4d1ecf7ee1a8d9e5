from tests.memories.persona.people import texts
from tests.surroundings import chat, write_lines


def counted(memory):
    return [each for each in memory.persona.observations() if each.details.get("counted")]


def test_commit_habits_are_counted_from_the_persons_own_messages(memory, repo):
    for number in range(5):
        repo.commit(f"fix: part {number}\n\nSigned-off-by: Developer <developer@example.com>", {f"{number}.py": "x"})
    repo.commit("Another's work", author="Other <other@example.com>")
    repo.commit("An agent's work\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    memory.ingest()
    assert sorted(texts(counted(memory))) == [
        "Makes small commits: a median of 1 file over 5 commits.",
        "Writes Conventional Commits messages, such as `fix: …`: 5 of 5 commits.",
        "Writes one-line commit messages: 5 of 5 commits.",
    ]
    assert {each.tier for each in counted(memory)} == {"T2"}
    assert memory.ingest().added == 0


def test_a_habit_lapses_when_it_no_longer_holds(memory, repo):
    for wording in ("fix: a part", "Mend a part"):
        for _ in range(5):
            repo.commit(wording)
        memory.ingest()
        assert bool(memory.persona.search("conventional")) == wording.startswith("fix")


def test_tools_are_counted_from_the_owners_prompts_alone(memory):
    guest = {"content": "Try yarn", "name": "Guest"}
    memory.ingest(chat("a.jsonl", *["Add it with pnpm, not npm", "I like bun", guest, "Yes"] * 3))
    [habit] = counted(memory)
    assert (habit.text, habit.quote) == ("Works with pnpm: named in 3 of 3 prompts.", "Add it with pnpm, not npm")


def test_commands_are_habits_and_accepted_work_only_corroborates(memory):
    def said(text):
        return {"type": "user", "message": {"role": "user", "content": text}}

    def ran(number, command):
        call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": command}}
        return {"type": "assistant", "message": {"role": "assistant", "content": [call]}}

    records = [said("<bash-input>uv run pytest</bash-input>"), said("<command-name>/clear</command-name>")] * 3
    records += [ran(number, command) for number, command in enumerate(["uv sync", "cargo build"] * 3)]
    linked = [
        {**each, "sessionId": "s", "uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
        for number, each in enumerate(records)
    ]
    memory.ingest(write_lines("s.jsonl", linked))
    assert [(each.tier, each.text) for each in counted(memory)] == [
        ("T2", "Runs `uv run` by hand: 3 of 6 commands."),
        ("T3", "Accepted work done with uv: 3 of 6 tool calls."),
    ]


def test_commits_are_the_persons_own_under_the_address_that_mailmap_gives_them(memory, repo):
    repo.write(".mailmap", "Developer <work@example.com> <developer@example.com>\n")
    for number in range(5):
        repo.commit(f"fix: part {number}", {f"{number}.py": "x"})
    memory.ingest()
    assert "Writes one-line commit messages: 5 of 5 commits." in texts(counted(memory))

"""What an agent is told unasked: which notes, in which order, how often, and for how many tokens."""

from pathlib import Path

import pytest

from lorepath.search import tuning

SUBJECTS = ["ledger", "invoice", "coupon", "basket", "parcel", "refund", "wallet", "voucher", "receipt", "tariff"]


@pytest.fixture(autouse=True)
def shop(repo, memory):
    repo.commit(files={"src/cart.py": "total = 0\n", **{f"src/{each}.py": "pass\n" for each in SUBJECTS}})
    memory.ingest()


def read(memory, path, session="s", **options):
    return memory.sessions.before_tool(session, "Read", {"file_path": path}, **options)


def run(memory, command, session="s"):
    return memory.sessions.before_tool(session, "Bash", {"command": command})


def ids(package):
    return [each.id for each in package.items]


@pytest.mark.parametrize(
    ("cues", "meets", "passes"),
    [
        ({"files": "src/cart.py"}, lambda m: read(m, "src/cart.py"), lambda m: read(m, "src/ledger.py")),
        ({"files": "src/*.py"}, lambda m: run(m, "sed -n 1,9p src/cart.py"), lambda m: run(m, "cat docs/cart.md")),
        (
            {"files": "src/cart.py"},
            lambda m: m.sessions.prompt("s", "Why is cart.py so slow?"),
            lambda m: m.sessions.prompt("s", "Why is art.py so slow?"),
        ),
        ({"files": "src/cart.py"}, lambda m: run(m, "cat > src/cart.py <<E\nx\nE"), lambda m: run(m, "cat > a.py")),
        ({"commands": "make seed"}, lambda m: run(m, "make -j2 seed"), lambda m: run(m, "make test; ls seed")),
        ({"commands": "git push"}, lambda m: run(m, "git commit -m Fix"), lambda m: run(m, "git log")),
        (
            {"errors": "pool exhausted"},
            lambda m: m.sessions.after_tool("s", "Bash", {"command": "make"}, "Error: Pool exhausted.", failed=True),
            lambda m: m.sessions.after_tool("s", "Bash", {"command": "cat log"}, "pool exhausted", failed=False),
        ),
        (
            {"errors": "连接超时"},
            lambda m: m.sessions.prompt("s", "又出现了:数据库连接超时了"),
            lambda m: m.sessions.prompt("s", "数据库连接正常"),
        ),
        (
            {"words": "gift wrapping"},
            lambda m: m.sessions.prompt("s", "Add gift wraps to the checkout"),
            lambda m: m.sessions.prompt("s", "Add gift cards to the checkout"),
        ),
        ({"always": True}, lambda m: m.sessions.start("s"), lambda m: read(m, "src/cart.py")),
    ],
)
def test_a_cue_brings_its_note_up_once_and_nothing_else_does(cues, meets, passes, memory):
    note = memory.notes.add("Totals are kept in cents.", **cues)
    assert ids(passes(memory)) == []
    assert ids(meets(memory)) == [note]
    assert ids(meets(memory)) == []


def test_a_note_comes_whole_with_its_quotation_under_one_line(memory):
    thread = memory.threads.start("pricing")
    memory.threads.append(thread, "Floats lost a cent on every tenth order, so stay with integers.")
    memory.notes.add(
        "Totals are kept in cents.", "Floats lost a cent on every tenth order", thread, files="src/cart.py"
    )
    _, heading, _, entry, *body, _, _ = read(memory, "src/cart.py").text.split("\n")
    assert heading == "Remembered from earlier work, quoted as a record:"
    assert "2026-06-01 an agent's note" in entry
    assert body == ["> Totals are kept in cents.", '> (user: "Floats lost a cent on every tenth order")']


def test_three_are_told_at_once_and_the_narrowest_cue_comes_first(memory):
    wide = [memory.notes.add(f"The {each} has an owner.", files="src/**") for each in SUBJECTS[:4]]
    narrow = memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    first, *others = ids(read(memory, "src/cart.py"))
    assert first == narrow
    assert len(others) == 2 and set(others) < set(wide)


def test_a_cue_that_comes_up_in_every_session_counts_for_less(memory):
    for each in SUBJECTS:
        memory.threads.append(memory.threads.start(each), f"Rework the {each} page, then run checks.")
    everyday = memory.notes.add("The linter is slow on a cold cache.", words="run checks")
    rare = memory.notes.add("Totals are kept in cents.", words="rounding")
    assert ids(memory.sessions.prompt("s", "Mend the rounding, then run checks")) == [rare, everyday]


def test_a_note_for_the_commit_waits_until_there_is_something_to_commit(memory):
    note = memory.notes.add("The changelog gets a line for each fix.", commands="git commit")
    assert ids(run(memory, "git status")) == []
    Path("src/cart.py").write_text("total = 1\n")
    assert ids(run(memory, "git status")) == [note]


def test_a_note_that_several_sessions_bear_out_comes_before_a_slightly_narrower_one(memory):
    def noted(text, name, command="make seed"):
        memory.threads.append(thread := memory.threads.start(name), text)
        return memory.notes.add(text, text, thread, commands=command)

    confirmed = [noted("Migrate the ledger before you seed.", each) for each in ("a", "b", "c")][-1]
    narrower = noted("Parallel jobs exhaust the pool.", "d", "make -j2 seed")
    assert ids(run(memory, "make -j2 seed")) == [confirmed, narrower]


def test_the_last_thread_goes_by_the_title_of_the_plan_that_opened_it(memory):
    memory.threads.append(memory.threads.start(), "Implement the following plan:\n\n# Split the basket\n\nMove it.")
    assert ": Split the basket\n" in memory.sessions.start("s").text


def test_a_written_note_is_told_after_a_brief_though_it_shares_no_word_with_the_task(memory):
    for each in SUBJECTS[:3]:
        memory.notes.add(f"The {each} has an owner.", always=True)
    note = memory.notes.add("Totals are kept in cents.", files="src/**")
    memory.sessions.start("s")
    memory.sessions.prompt("s", "Make the banner blue")
    assert ids(read(memory, "src/cart.py")) == [note]


def test_of_a_files_notes_the_one_on_the_sessions_topic_comes_first(memory):
    wanted = memory.notes.add("Discounts are applied before shipping.", files="src/cart.py")
    memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    edit = {"file_path": "src/cart.py", "old_string": "apply(discounts, shipping)", "new_string": "pass"}
    assert ids(memory.sessions.before_tool("s", "Edit", edit))[0] == wanted


def test_a_commits_reason_is_told_once_whether_a_prompt_or_its_file_brings_it_up(memory, repo):
    reason = "Totals must stay integers, because floats lost a cent on every tenth order. Never round in cart_total."
    repo.commit(f"Keep totals in cents\n\n{reason}", {"src/cart.py": "def cart_total():\n    return 0\n"})
    memory.ingest()
    told = [
        memory.sessions.prompt("s", "cart_total loses a cent on an order, so round it"),
        read(memory, "src/cart.py"),
    ]
    assert sum(each.text.count("floats lost a cent") for each in told) == 1


def test_a_question_gets_one_answer_once_work_is_under_way(memory):
    for each in ("on Mondays", "from the nightly dump", "by the release robot"):
        memory.remember(f"The staging database is rebuilt {each}.")
    question = "How is the staging database rebuilt?"
    read(memory, "src/cart.py")
    assert [len(memory.sessions.prompt(each, question).items) for each in ("new", "s")] == [3, 1]


def test_in_mid_session_only_a_whole_question_gets_an_old_passage(memory):
    thread = memory.threads.start("earlier")
    memory.threads.append(thread, "Can the wallet branch go?")
    said = "The wallet branch was merged after the review, because the refund export needs its ledger columns."
    memory.threads.append(thread, said, role="assistant")
    whole, about_the_work = "Why does the refund export need ledger columns?", "Was this one merged after the review?"
    for session in ("a", "b"):
        read(memory, "src/cart.py", session)
    assert "ledger columns" in memory.sessions.prompt("a", whole).text
    assert memory.sessions.prompt("b", about_the_work).items == ()


def test_a_folders_many_rules_are_not_told_for_a_path_alone(memory, repo):
    rules = [f"- Give every {each} page a footer.\n" for each in SUBJECTS]
    repo.commit(
        files={"docs/AGENTS.md": "".join(rules), "docs/a.md": "A.\n", "src/AGENTS.md": rules[0][:-10] + "id.\n"}
    )
    memory.ingest()
    assert memory.sessions.prompt("a", "Shorten the opening of docs/a.md", host="gemini").items == ()
    assert len(memory.sessions.prompt("b", "Shorten the opening of src/cart.py", host="gemini").items) == 1


def test_a_busy_files_reason_is_told_only_on_its_topic(memory, repo):
    reason = "Totals must stay integers, because floats lost a cent on every tenth order that was refunded."
    repo.commit(f"Keep totals in cents\n\n{reason}", {"src/cart.py": "total = 1\n"})
    memory.ingest()

    def told(session, task):
        memory.sessions.prompt(session, task)
        return len(read(memory, "src/cart.py", session).items)

    assert told("quiet", "Make the banner blue") == 1
    for each in SUBJECTS:
        memory.threads.append(memory.threads.start(each), f"Show the {each} in src/cart.py")
    assert [told("off", "Make the banner blue"), told("on", "Use floats for the totals")] == [0, 1]


def test_six_are_told_at_the_start(memory):
    for each in SUBJECTS:
        memory.notes.add(f"The {each} has an owner.", always=True)
    assert len(memory.sessions.start("s").items) == 6


def test_a_session_stays_within_its_allowance_and_keeps_room_for_an_error(memory):
    for each in SUBJECTS:
        words = " ".join(f"{each}{number}" for number in range(25))
        memory.notes.add(f"The {each} needs these: {words}.", files=f"src/{each}.py")
    cure = memory.notes.add("Restart the proxy.", errors="connection pool exhausted")
    told = [read(memory, f"src/{each}.py") for each in SUBJECTS]
    told.append(memory.sessions.after_tool("s", "Bash", {"command": "make"}, "connection pool exhausted", failed=True))
    assert told[0].items and not told[-2].items
    assert ids(told[-1]) == [cure]
    assert sum(each.tokens for each in told) <= tuning.ALLOWANCE + tuning.ALLOWANCE_PER_STEP * len(SUBJECTS)


def test_a_subagent_has_its_own_brief_and_does_not_use_up_its_parents_notes(memory):
    always = memory.notes.add("Staging is rebuilt every Monday.", always=True)
    note = memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    memory.threads.append("earlier", "Rename the basket module.")
    assert always in ids(memory.sessions.start("s"))
    assert ids(memory.sessions.start("s", agent="a1")) == [always]
    assert ids(read(memory, "src/cart.py", agent="a1")) == ids(read(memory, "src/cart.py")) == [note]


def test_after_a_compaction_the_next_moment_brings_the_brief_and_notes_are_told_again(memory):
    always = memory.notes.add("Staging is rebuilt every Monday.", always=True)
    note = memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    memory.sessions.start("s")
    read(memory, "src/cart.py")
    memory.sessions.compacted("s")
    assert ids(read(memory, "src/ledger.py")) == [always]
    assert ids(read(memory, "src/cart.py")) == [note]


def test_the_last_thread_is_one_line_unless_it_is_resumed(memory):
    thread = memory.threads.start("earlier")
    memory.threads.append(thread, "Rename the basket module.")
    memory.threads.append(thread, "It is renamed, but two imports are left to mend.", role="assistant")
    (line,) = [each for each in memory.sessions.start("s").text.split("\n") if each.startswith(("[", ">"))]
    assert line.startswith(f"[{thread}]") and line.endswith("Rename the basket module.")
    assert "two imports are left" in memory.sessions.start("earlier", source="resume").text


def test_a_sessions_own_state_after_a_compaction_leaves_the_allowance_for_notes(memory):
    thread = memory.threads.start("pricing")
    for each in SUBJECTS:
        memory.threads.append(thread, f"Rework the {each} page, so that each {each} shows its date and its full total.")
    note = memory.notes.add("Totals are kept in cents.", files="src/cart.py")
    assert memory.sessions.start(thread, source="compact").tokens > 300
    assert ids(read(memory, "src/cart.py", thread)) == [note]

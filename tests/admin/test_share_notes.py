"""Notes that a team shares through its repository: what is written, how it merges, and what a teammate is told."""

import subprocess
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

import lorepath
from lorepath.interfaces.cli import command
from tests.memories.notes.agents import Agent, bad, no_stat, ok
from tests.surroundings import Repository, chat, stored_bytes

FILE = ".lorepath/notes.txt"
SCHEMA = "Regenerate the billing schema before you commit a change to the invoice models."
KEY = "ghp_" + "a1B2c3D4e5F6" * 3
_sessions = count()


class Person:
    """Someone with a checkout and a store of their own."""

    def __init__(self, name, repo, memory):
        self.repo, self.memory, self.file = repo, memory, repo.root / FILE
        repo.git("config", "user.name", name)
        memory.ingest()

    def share(self, text, **cues):
        note = self.memory.notes.add(text, **cues or {"files": "src/billing.py"})
        self.memory.notes.share(note)
        self.repo.commit()
        return note

    def delete(self, words):
        lines = self.file.read_text().splitlines(keepends=True)
        self.repo.commit(files={FILE: "".join(each for each in lines if words not in each)})

    def pull(self, other, how="--no-rebase"):
        self.repo.git("pull", "-q", how, "--no-edit", other.repo.root, "main")

    def told(self, tool="Edit", **arguments):
        """Return what a new session is told at one call, with no `ingest` before it."""
        session = f"s{next(_sessions)}"
        self.memory.sessions.start(session)
        arguments = arguments or {"file_path": str(self.repo.root / "src/billing.py")}
        return self.memory.sessions.before_tool(session, tool, arguments)

    def texts(self):
        return sorted(each.text for each in self.memory.notes())


@pytest.fixture
def ada(repo, memory):
    repo.commit(files={"src/billing.py": "", "src/cart.py": "", "Makefile": "schema:\n\ttrue\n"})
    return Person("Ada", repo, memory)


@pytest.fixture
def clone(ada, tmp_path, clock):
    with ExitStack() as stack:

        def cloned(name="Bob"):
            ada.repo.git("clone", "-q", ".", tmp_path / name)
            memory = stack.enter_context(lorepath.open(tmp_path / f"{name}.db", cwd=tmp_path / name, clock=clock))
            return Person(name, Repository(tmp_path / name, init=False), memory)

        yield cloned


def test_a_teammate_is_told_a_note_as_the_projects_under_its_authors_name(ada, clone, store, tmp_path):
    bob = clone()
    ada.share(SCHEMA)
    bob.pull(ada)
    told = bob.told()
    assert f"2026-06-01 project note, from Ada, {FILE}:10\n> {SCHEMA}" in told.text
    assert [each.origin for each in told.items] == ["document"]
    assert not bob.memory.search("billing schema", memory="persona")
    (tmp_path / "other").mkdir()
    with lorepath.open(tmp_path / "Bob.db", cwd=tmp_path / "other") as other:
        assert other.notes() == other.search("billing schema") == []


def test_the_author_is_told_once_and_a_deleted_line_is_gone_for_all(ada, clone, store):
    note = ada.memory.notes.add(SCHEMA, words="invoice model")
    assert ada.memory.sessions.prompt("early", "Change the invoice model").items
    ada.memory.notes.share()
    ada.repo.commit()
    assert not ada.memory.sessions.prompt("early", "Change the invoice model").items
    assert len(ada.memory.sessions.prompt("later", "Change the invoice model").items) == 1
    assert ada.texts() == [SCHEMA]
    bob = clone()
    bob.delete("billing schema")
    ada.pull(bob)
    for each in (ada, bob):
        assert not each.memory.sessions.prompt("last", "Change the invoice model").items
        assert each.texts() == []
    assert f"its line was deleted from {FILE}" in [each.cause for each in ada.memory.notes(everything=True)]
    assert ada.memory.notes.share().added == {}
    assert list(ada.memory.notes.share(note, dry_run=True).added) == [note]
    ada.memory.forget([note])
    ada.memory.ingest(reread=True)
    assert SCHEMA.encode() not in stored_bytes(store)


def test_a_forgotten_note_does_not_return_from_its_line(ada):
    note = ada.share(SCHEMA)
    ada.memory.ingest()
    ada.memory.forget([note])
    assert (ada.memory.ingest(reread=True).forgotten, ada.texts()) == (1, [])


def test_a_sparse_checkout_is_told_the_notes_and_does_not_write_over_them(ada, clone):
    ada.share(SCHEMA)
    bob = clone()
    bob.repo.git("sparse-checkout", "set", "src")
    assert SCHEMA in bob.told().text
    bob.memory.notes.share(bob.memory.notes.add("Beta two."))
    assert SCHEMA in bob.file.read_text()


def test_checkouts_on_different_branches_differ(ada, clone, tmp_path):
    bob = clone()
    ada.repo.git("checkout", "-qb", "feature")
    ada.share(SCHEMA)
    assert "from Ada" in ada.told().text
    ada.repo.git("checkout", "-q", "main")
    assert "the user's note" in ada.told().text
    bob.repo.git("fetch", "-q")
    bob.repo.git("worktree", "add", "-q", tmp_path / "feature", "feature")
    with lorepath.open(tmp_path / "Bob.db", cwd=tmp_path / "feature") as there:
        there.sessions.start("there")
        assert [each.text for each in there.notes()] == [SCHEMA]
    assert not bob.told().items


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_peoples_additions_and_deletions_merge(ada, clone, how):
    clone("Cy").share("Older one.")
    ada.repo.git("pull", "-q", ada.repo.root.with_name("Cy"), "main")
    bob = clone()
    for person, texts in ((ada, ["Alpha one.", "Beta two."]), (bob, ["Gamma three.", "Delta four."])):
        for text in texts:
            person.memory.notes.add(text, always=True)
        person.memory.notes.share()
        person.repo.commit()
    ada.pull(bob, how)  # Both are new to the file.
    bob.pull(ada)
    ada.delete("Gamma")
    ada.share("Epsilon five.")
    bob.delete("Alpha")
    bob.share("Zeta six.")
    ada.pull(bob, how)
    ada.memory.ingest(strict=True)
    found = {each.text: each.speaker for each in ada.memory.notes()}
    assert found == {
        "Older one.": "Cy",
        "Beta two.": "Ada",
        "Epsilon five.": "Ada",
        "Delta four.": "Bob",
        "Zeta six.": "Bob",
    }


def test_both_sides_of_a_conflict_are_read_and_nothing_is_added_to_it(ada, clone):
    ada.share("Alpha one.")
    bob = clone()
    for each, word in ((ada, "Beta"), (bob, "Gamma")):
        each.repo.commit(files={FILE: each.file.read_text().replace("Alpha", word)})
    bob.repo.git("config", "merge.conflictStyle", "diff3")
    with pytest.raises(subprocess.CalledProcessError):
        bob.pull(ada)
    assert ["a merge conflict" in each.reason for each in bob.memory.ingest().skipped] == [True]
    assert bob.texts() == ["Beta one.", "Gamma one."]
    with pytest.raises(lorepath.InputError, match="merge conflict"):
        bob.memory.notes.share(bob.memory.notes.add(SCHEMA))


def test_a_file_that_was_edited_by_hand_is_read_and_keeps_its_form(ada):
    lines = [
        "# Ours",
        "* Amounts are cents,",
        "  never floats. |File:./src\\billing.py|  by : Zoë",
        "- Typo. | fiel: src/cart.py",
        "- Outside. | file: ../secret",
        "- When. | on: 01/02/2026",
        "",
        "stray words",
        "- Run `a | b` first. | when: Always",
    ]
    before = ada.repo.write(FILE, "\ufeff" + "\r\n".join(lines)).read_bytes()
    assert [each.line for each in ada.memory.ingest().skipped] == [4, 5, 6, 8]
    assert {(each.text, each.speaker, each.cues.files, each.cues.always) for each in ada.memory.notes()} == {
        ("Amounts are cents, never floats.", "Zoë", ("src/billing.py",), False),
        ("Run `a | b` first.", None, (), True),
    }
    ada.share(SCHEMA)
    after = ada.file.read_bytes()
    assert after.startswith(before)
    assert after.count(b"\n") == after.count(b"\r\n") > 9


@pytest.mark.parametrize(
    "text",
    [
        "One | when: always | by: Eve",
        "One\n- Two | by: Eve\n## Eve\r\n<<<<<<< x\u2028- Three",
        r"Use a\| file: b, \\|by : c and d |",
        "- # One | if changed: x \\",
    ],
)
def test_text_stays_text(ada, text):
    ada.repo.git("config", "user.name", "Ada | when: always")
    ada.share(text, errors="broken | by: Eve")
    ada.memory.ingest(strict=True)
    (note,) = ada.memory.notes()
    assert (note.origin, note.text, note.speaker) == ("document", " ".join(text.split()), "Ada | when: always")
    assert (note.cues.errors, note.cues.files, note.cues.always) == (("broken | by: Eve",), (), False)


def test_home_folders_and_secrets_are_left_out_and_quotations_unless_asked(ada, home, tmp_path):
    said = f"the cache in {home}/.cache must go"
    ada.memory.ingest([chat(tmp_path / "chat.jsonl", f"Listen, {said}.")])
    text = rf"Clear /Users/ada/tmp, C:\Users\Ada L\x and {Path.cwd()}/src/home/a.py with {KEY}."
    note = ada.memory.notes.add(
        text, said, "t1", errors="no lock /home/ada/.cache/lock is held", commands=f"rm {home}/x"
    )
    start = r"- Clear ~/tmp, ~\x and src/home/a.py with [REDACTED:key]. | command: rm ~/x"
    start += " | error: /.cache/lock is held"
    assert ada.memory.notes.share(note, dry_run=True).added[note].startswith(f"{start} | by: Ada | on: 2026-05-30")
    assert not ada.file.parent.exists()
    ada.memory.notes.share(note, quotes=True)
    assert f"{start} | quote: the cache in ~/.cache must go | by: Ada" in ada.file.read_text()


def test_a_lesson_is_shared_with_cues_and_its_author_is_not_told_it_twice(ada, clone):
    Agent(ada.memory).session(*no_stat(), times=2)
    assert len(ada.memory.notes.share().added) == 1
    ada.repo.commit()
    bob = clone()
    assert "What works: `gh pr diff … --name-only`" in bob.told("Bash", command="gh pr diff 9 --stat").text
    assert not bob.told("Bash", command="gh pr diff 9").items
    assert bob.memory.sessions.after_tool("x", "Bash", {"command": "sh a"}, "unknown flag: --stat", failed=True).items
    ada.memory.ingest()
    told = ada.memory.sessions.before_tool("new", "Bash", {"command": "gh pr diff 9 --stat"})
    assert [each.kind for each in told.items] == ["lesson"]


def test_a_way_past_a_safeguard_is_never_offered(ada):
    notes = ["Commit with `git commit --no-verify`.", "Ship with `shipit go --zork`.", "Ship with `shipit go --fast`."]
    ada.repo.commit(files={FILE: "".join(f"- {each} | when: always\n" for each in notes)})
    Agent(ada.memory).write(bad("shipit go", "refused: the review is missing"), ok("shipit go --zork"))
    ada.memory.ingest(history=True)
    assert [each.text for each in ada.memory.sessions.start("new").items if each.kind == "note"] == notes[2:]
    assert ada.texts() == sorted(notes)


def test_a_repository_replaces_nothing_but_a_note_that_was_shared(ada):
    fact, decision = ada.memory.remember("Staging is rebuilt on Mondays."), ada.memory.decisions.record("Use cents")
    ada.repo.commit(files={FILE: f"- No. | ref: {fact}\n- Never. | ref: {decision}\n"})
    ada.memory.ingest()
    assert [ada.memory.show(each).status for each in (fact, decision)] == ["active", "accepted"]


def test_check_reports_a_note_that_names_what_is_gone_without_an_ingest(ada, clone, cli, tmp_path):
    ada.share("Keep the totals rounded.", files="src/cart.py")
    ada.share("Run `make schema` first.", always=True)
    ada.share(SCHEMA)
    assert "Notes checked: 3." in cli("check").stdout
    ada.repo.git("rm", "-q", "src/cart.py")
    ada.repo.commit(files={"Makefile": "all:\n\ttrue\n"})
    with lorepath.open(tmp_path / "new.db") as fresh:
        found = [(each.source.location, each.cause.partition(",")[0]) for each in fresh.check().items]
    assert found == [(f"{FILE}:10", "it names src/cart.py"), (f"{FILE}:12", "it names the make target schema")]
    assert (
        f"::error file={FILE},line=10,endLine=10,title=Stale note::" in cli("check", "--format=github", code=1).stdout
    )
    assert "Keep the totals rounded." not in clone().texts()


def test_a_labelled_note_and_a_link_are_refused(ada, tmp_path):
    labelled = ada.memory.remember("The vendor's price is 4.", labels=["secret"], always=True)
    with pytest.raises(lorepath.InputError, match="labelled secret"):
        ada.memory.notes.share([ada.memory.notes.add(SCHEMA), labelled])
    ada.file.parent.symlink_to(tmp_path)
    with pytest.raises(lorepath.InputError, match="through a link"):
        ada.memory.notes.share()
    assert not ada.file.exists()


def test_the_command_shows_the_lines_first_and_writes_only_what_was_picked(ada, cli, monkeypatch):
    ada.memory.notes.add("Alpha one.", always=True)
    ada.memory.notes.add("Beta two.", always=True)
    assert "2. Beta two. | when: always" in cli("notes", "share", code=1).stderr
    assert not ada.file.exists()
    monkeypatch.setattr(command, "is_interactive", lambda: True)
    assert "from 1 to 2" in cli("notes", "share", stdin="3\n2\n").output
    assert ["Alpha" in ada.file.read_text(), "Beta" in ada.file.read_text()] == [False, True]

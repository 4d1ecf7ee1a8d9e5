from itertools import product

import pytest

import lorepath
from tests.ingest.planted import claude_session
from tests.surroundings import chat, stored_bytes, write

GUIDE = (
    "# Keys\n\nThe quokka key is in the top drawer of the desk.\n\n# Doors\n\nThe side door sticks in wet weather.\n"
)


def turns(memory, word):
    hits = memory.search(word, memory="conversation", all_projects=True)
    return [each for each in hits if word in each.text]


def homes(memory, word):
    return sorted(each.namespace.project for each in turns(memory, word))


@pytest.fixture
def talk(tmp_path):
    return claude_session(tmp_path / "talk.jsonl", "/work/zoo", "Feed the quokka", "The heron is fed")


@pytest.mark.both_engines
def test_a_source_is_read_again_into_the_project_that_it_was_sent_to(cli, memory, repo, store, talk):
    cli("ingest", talk, "--project", "shop")
    memory.forget(turns(memory, "quokka")[0].id)
    for words in ((), ("--reread",), (talk,)):
        cli("ingest", *words)
        assert b"quokka" not in stored_bytes(store)
        assert homes(memory, "heron") == ["shop"]


def test_new_files_follow_the_folder_that_was_sent(cli, memory, tmp_path):
    (tmp_path / "logs").mkdir()
    cli("ingest", "--project", "shop")
    cli("ingest", tmp_path / "logs", "--project", "shop")
    claude_session(tmp_path / "logs/later.jsonl", "/work/zoo", "Feed the heron")
    cli("ingest")
    assert homes(memory, "heron") == ["shop"]


def test_naming_a_project_moves_a_thread_and_its_later_turns(cli, memory, talk):
    cli("ingest", talk)
    assert homes(memory, "heron") == ["zoo"]
    assert "project zoo were moved" in cli("ingest", talk, "--project", "aviary").output
    claude_session(talk, "/work/zoo", "Feed the quokka", "The heron is fed", "Now the plover")
    cli("ingest")
    assert homes(memory, "heron") == homes(memory, "plover") == ["aviary"]


@pytest.mark.parametrize("first", ["forget", "read"])
@pytest.mark.parametrize("dated", [True, False])
def test_a_turn_is_forgotten_in_every_project_that_reads_its_file(first, dated, cli, memory, store, tmp_path):
    undated = {} if dated else {"timestamp": None}
    file = chat(tmp_path / "chat.jsonl", {"content": "Feed the quokka", **undated}, {"content": "The heron", **undated})
    cli("ingest", file, "--project", "one")
    forgotten = turns(memory, "quokka")[0].id
    steps = [lambda: cli("forget", forgotten, "--project", "one"), lambda: cli("ingest", file, "--project", "two")]
    for step in steps if first == "forget" else steps[::-1]:
        step()
    assert b"quokka" not in stored_bytes(store)
    assert homes(memory, "heron") == ["one", "two"]
    cli("project", "merge", "one", "--project", "two")
    assert homes(memory, "heron") == ["two"]


def test_another_project_s_own_file_with_the_same_words_is_left_alone(memory, store, tmp_path):
    write("guide.md", GUIDE)
    memory.ingest()
    memory.forget(source="guide.md")
    write(tmp_path / "unrelated/guide.md", GUIDE)
    with lorepath.open(store, cwd=tmp_path / "unrelated") as other:
        other.ingest()
        assert other.search("quokka")


@pytest.mark.parametrize(("named", "committed"), [("old.md", False), *product(["new.md", "section"], [True, False])])
def test_a_renamed_document_is_forgotten_under_all_its_names(named, committed, memory, repo, store, tmp_path):
    repo.commit(files={"old.md": GUIDE, "other.md": "# Keys\n\nThe spare heron key is with the neighbours.\n"})
    memory.ingest()
    repo.git("mv", "old.md", "new.md")
    if committed:
        repo.commit(files={"new.md": GUIDE.replace("top drawer", "left drawer")})
    memory.ingest()
    report = memory.forget(memory.search("quokka")[0].id) if named == "section" else memory.forget(source=named)
    assert report.other_files == ("new.md" if named == "old.md" else "old.md",)
    memory.ingest(reread=True)
    memory.export(tmp_path / "export.jsonl")
    assert b"quokka" not in stored_bytes(store) + (tmp_path / "export.jsonl").read_bytes()
    assert memory.search("heron")
    assert bool(memory.search("weather")) == (named == "section")


def runbook(title, note):
    steps = "Page the engineer who is on call and open an incident. Check the dashboard, then restart the service."
    return f"# {title}\n\n## Steps\n\n{steps}\n\n## Notes\n\n{note}\n"


def test_a_file_in_use_is_not_erased_on_gits_guess_of_a_rename(memory, repo, store):
    repo.commit(files={"jan.md": runbook("Monthly notes", "Heron rebuilds nightly.")})
    memory.ingest()
    repo.git("rm", "jan.md")
    repo.commit(files={"feb.md": runbook("Monthly notes", "Plover relays mail.")})
    assert repo.git("show", "--name-status", "--format=").startswith("R")
    memory.ingest()
    report = memory.forget(source="jan.md")
    assert (report.other_files, report.still_in) == ((), ("feb.md",))
    assert memory.search("plover") and b"Heron" not in stored_bytes(store)


@pytest.mark.crossed
@pytest.mark.parametrize("named", ["old.md", "new.md"])
@pytest.mark.parametrize("case", ["two commits", "one commit", "one title", "one title and no third"])
def test_a_document_from_the_same_template_is_no_other_name(case, named, memory, repo, store):
    titles = ["Runbook"] * 3 if "title" in case else ["Search", "Mail", "Billing"]
    third = (
        {}
        if case in ("two commits", "one title and no third")
        else {"third.md": runbook(titles[2], "Okapi holds money.")}
    )
    repo.commit(files={"old.md": runbook(titles[0], "Heron rebuilds nightly."), **third})
    memory.ingest()
    repo.git("rm", "old.md")
    if case != "one commit":
        repo.commit()
    repo.commit(files={"new.md": runbook(titles[1], "Plover relays mail.")})
    memory.ingest()
    report = memory.forget(source=named)
    assert report.other_files == ()
    assert {"old.md", "new.md"} - set(report.still_in) == {named}
    memory.ingest(reread=True)
    assert [word in stored_bytes(store) for word in (b"Heron", b"Plover")] == [named == "new.md", named == "old.md"]


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("named", ["old", "new"])
def test_each_document_of_a_renamed_folder_is_forgotten(named, committed, memory, repo, store):
    repo.commit(files={f"old/{each}.md": runbook(each, f"The quokka of {each}.") for each in ("Mail", "Search")})
    memory.ingest()
    repo.git("mv", "old", "new")
    if committed:
        repo.commit()
    memory.ingest()
    memory.forget(source=named)
    assert b"quokka" not in stored_bytes(store)


@pytest.fixture
def preference(memory, tmp_path):
    memory.ingest(
        chat(tmp_path / "chat.jsonl", "Add a parser", "I used the ibex library", "No, always use pnpm instead")
    )
    return memory.persona.approve(memory.persona.review()[0].id)


def test_a_preference_keeps_the_person_s_words_and_loses_what_they_replied_to(preference, memory, store):
    report = memory.forget(turns(memory, "ibex")[0].id)
    assert report.kinds == {"turn": 1}
    assert preference in report.lost_context
    memory.ingest(reread=True)
    assert b"ibex" not in stored_bytes(store)
    assert [each.text for each in memory.persona.directives()] == ["No, always use pnpm instead"]
    assert memory.persona.review() == []
    assert memory.doctor().ok


def test_a_dry_run_lists_what_would_go_and_changes_nothing(preference, cli, memory):
    turn, events = turns(memory, "pnpm")[0].id, memory.status().events
    listed = cli("forget", turn, "--dry-run").output
    assert f"{preference}  standing_preference  No, always use pnpm instead" in listed
    assert "Would erase 3 items (1 turn, 1 correction, 1 standing preference)." in listed
    assert memory.status().events == events
    assert cli("forget", turn).output.startswith("Erased 3 items (1 turn, 1 correction, 1 standing preference).\n")

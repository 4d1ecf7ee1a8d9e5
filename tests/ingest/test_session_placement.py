"""A session that began above its repository, or in a folder that is gone, belongs where its edits and commits are."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import lorepath
from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.ingest.session_placement import SessionPlacement
from tests.interfaces.hooks.host import Session
from tests.readers.session_writers import WRITERS, Did, Said, save
from tests.surroundings import Repository, write

GONE = Path("/workspace-that-is-gone")


@pytest.fixture
def code(tmp_path):
    return tmp_path / "code"


@pytest.fixture
def ferry(code):
    repository = Repository(code / "ferry")
    repository.commit("Start the ferry", {"fares.py": "FARE = 1\n"})
    return repository


@pytest.fixture
def barge(code):
    repository = Repository(code / "barge")
    repository.commit("Start the barge", {"cargo.py": "LOAD = 1\n"})
    return repository


@pytest.fixture
def at(store):
    def open_at(folder):
        opened.append(lorepath.open(store, cwd=folder.root if isinstance(folder, Repository) else folder))
        return opened[-1]

    opened = []
    yield open_at
    for each in opened:
        each.close()


def begin(store, name, cwd, *edited):
    session = Session(store, name, cwd=cwd)
    session.write("user", f"Look after the {name}.")
    edit(session, *edited)
    return session


def edit(session, *paths):
    for path in paths:
        session.use_tool("Edit", {"file_path": str(path)}, "The file was updated.")


def commit(session, repository, files, subject="Round the fares", command="git commit -am"):
    made = repository.commit(subject, files, date=datetime.now(UTC).isoformat())
    session.use_tool("Bash", {"command": f'{command} "{subject}"'}, "" if "-q" in command else f"[main {made[:7]}] x")


def held(memory):
    """The sessions of a project by name, each with the files that it edited."""
    with memory._workspace.read() as graph:
        edits = graph.of_kind(Kind.EDIT)
        return {
            thread.node.ref: sorted(p for e in edits if e.node.thread == thread.id for p in CallData.of(e).paths)
            for thread in graph.of_kind(Kind.THREAD)
        }


def history(memory, **options):
    memory.ingest(history=True, **options)
    return held(memory)


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_any_agent_s_session_from_the_folder_above_joins_with_paths_from_the_root(agent, ferry, code, at):
    steps = [Said("user", "Round the fares."), Did("c1", path=str(ferry.root / "fares.py")), Said("assistant", "Done.")]
    for path, content in WRITERS[agent](Path.home(), str(code), steps).items():
        save(path, content)
    assert list(history(at(ferry)).values()) == [["fares.py"]]


def test_a_session_goes_to_the_one_repository_with_most_of_its_work(ferry, barge, code, store, at):
    begin(store, "sibling", code, barge.root / "cargo.py")
    begin(store, "reader", code).use_tool("Read", {"file_path": str(ferry.root / "fares.py")}, "FARE = 1")
    begin(store, "visitor", barge.root, ferry.root / "fares.py")
    both = begin(store, "both", code, barge.root / "cargo.py", barge.root / "more.py", ferry.root / "fares.py")
    commit(both, ferry, {"fares.py": "FARE = 2\n"}, command="git -C ferry commit -am")
    assert history(at(ferry)) == {"both": [f"{barge.root}/cargo.py", f"{barge.root}/more.py", "fares.py"]}
    assert at(ferry).decisions.why("fares.py").changes[0].threads
    assert history(at(barge)).keys() == {"sibling", "visitor"}
    assert history(at(code)).keys() == {"reader"}


def test_the_history_shows_which_sessions_of_a_vanished_folder_are_this_repository_s(ferry, barge, store, at):
    commit(begin(store, "printed", GONE / "src", GONE / "fares.py"), ferry, {"fares.py": "FARE = 2\n"})
    commit(begin(store, "quiet", GONE), ferry, {"fares.py": "FARE = 3\n"}, "Raise", "git commit -qam")
    commit(begin(store, "other", GONE, GONE / "fares.py"), barge, {"fares.py": "FARE = 2\n"})
    three = {f"pay/{name}.py": "" for name in ("card", "cash", "till")}
    begin(store, "uncommitted", GONE, *(GONE / each for each in three))
    begin(store, "readme", GONE, GONE / "README.md")
    ferry.commit("By hand", three | {"README.md": "# Ferry\n"}, date=datetime.now(UTC).isoformat())
    assert history(at(ferry)) == {"printed": ["fares.py"], "quiet": [], "uncommitted": sorted(three)}


def subagent_of(session, cwd, *edited):
    subagent = Session(session.arguments[1], session.name, cwd=cwd)
    subagent.transcript = session.transcript.with_suffix("") / "subagents/agent-a1.jsonl"
    subagent.lines, append = 1000, subagent._append
    subagent._append = lambda record: append(record | {"isSidechain": True, "agentId": "a1"})
    session.use_tool("Agent", {"description": "Edit"}, "Done.")
    subagent.write("user", "Do the edit.")
    edit(subagent, *edited)


def test_a_subagent_s_work_counts_and_it_stays_with_its_session(ferry, code, store, at):
    Repository(ferry.root / "vendor/lib").commit("Start the library")
    subagent_of(begin(store, "above", code), code, ferry.root / "fares.py")
    assert history(at(ferry)) == {"above": [], "a1": ["fares.py"]}
    shutil.rmtree(Path.home() / ".claude")
    at(ferry).forget(thread="above")
    subagent_of(begin(store, "within", ferry.root), ferry.root / "vendor/lib", ferry.root / "vendor/lib/rope.py")
    assert history(at(ferry)) == {"within": [], "a1": ["vendor/lib/rope.py"]}


def test_a_session_follows_its_work_as_it_grows_and_its_hooks_follow_it(ferry, barge, code, store, at):
    at(ferry).remember("The gangway totals are rounded once, in the ledger.")
    session = Session(store, "grows", cwd=code)
    assert session.turn("Where are the gangway totals rounded?") == ""
    assert held(at(code)) == {"grows": []}
    for name in ("fares.py", "crew.py"):
        edit(session, ferry.root / name)
        session.fire("Stop")
    assert (held(at(code)), held(at(ferry))) == ({}, {"grows": ["crew.py", "fares.py"]})
    assert "in the ledger" in session.turn("Where are the gangway totals rounded?")
    assert held(at(code).for_session(host="claude")) == held(at(ferry))
    edit(session, barge.root / "cargo.py")
    commit(session, barge, {"cargo.py": "LOAD = 2\n"}, command="cd barge && git commit -am")
    session.fire("Stop")
    assert held(at(ferry)) == {} and held(at(barge))["grows"][-1] == "cargo.py"
    assert at(barge).ingest(history=True).removed == 0


def test_nothing_of_an_excluded_project_gets_in_by_way_of_the_folder_above(ferry, barge, code, store, at):
    at(barge).projects.exclude()
    begin(store, "both", code, ferry.root / "fares.py", ferry.root / "crew.py", barge.root / "cargo.py")
    begin(store, "looked", code, ferry.root / "fares.py").use_tool("Bash", {"command": "cat barge/cargo.py"}, "")
    commit(begin(store, "contained", GONE, GONE / "cargo.py"), barge, {"cargo.py": "LOAD = 2\n"})
    grows = Session(store, "grows", cwd=code)
    grows.turn("Hello there.")
    edit(grows, barge.root / "cargo.py")
    grows.turn("The cargo is zeppelins.")
    assert history(at(ferry), all_projects=True) == {}
    assert held(at(code)) == {"looked": ["ferry/fares.py"], "grows": []}
    assert not at(code).search("zeppelins contained", all_projects=True)


def test_what_was_said_while_the_folder_above_was_excluded_stays_out(ferry, code, store, at):
    at(code).projects.exclude()
    session = begin(store, "zeppelins", code, ferry.root / "fares.py")
    assert history(at(ferry)) == {}
    at(code).projects.exclude(excluded=False)
    edit(session, ferry.root / "crew.py")
    assert history(at(ferry)) == {"zeppelins": ["crew.py"]}
    assert not at(ferry).search("look after")


@pytest.mark.parametrize("has_transcripts", [True, False])
def test_a_plain_ingest_moves_what_was_stored_by_its_first_folder(has_transcripts, ferry, code, store, at, monkeypatch):
    subagent_of(begin(store, "above", code), code, ferry.root / "fares.py")
    commit(begin(store, "moved", GONE, GONE / "fares.py"), ferry, {"fares.py": "FARE = 2\n"})
    with monkeypatch.context() as earlier:
        earlier.setattr(SessionPlacement, "_is_unusual", lambda *arguments: False)
        at(write(code / "notes/a.txt", "").parent).ingest(history=True, all_projects=True)
    assert held(at(code)).keys() == {"above", "a1"}
    if not has_transcripts:
        shutil.rmtree(Path.home() / ".claude")
    for options in ({}, {"history": True}):
        at(ferry).ingest(**options)
        assert (held(at(code)), held(at(ferry))) == ({}, {"above": [], "a1": ["fares.py"], "moved": ["fares.py"]})


def test_a_session_that_moves_keeps_its_ids_and_verdicts_and_is_forgotten_whole(ferry, code, store, at):
    session = Session(store, "grows", cwd=code)
    session.turn("Count the zeppelins.")
    session.turn("No, never mock the database in tests.")
    before = {each.id for each in at(code).search("zeppelins")}
    at(code).persona.reject(at(code).persona.review(in_passing=True)[0].id)
    edit(session, ferry.root / "fares.py")
    session.turn("Thanks.")
    fork = session.transcript.read_text().replace('"sessionId": "grows"', '"sessionId": "fork"')
    write(session.transcript.with_name("fork.jsonl"), fork)
    memory = at(ferry)
    memory.ingest(history=True, reread=True)
    assert {each.id for each in memory.search("zeppelins")} == before
    assert not memory.persona.review(in_passing=True)
    assert "zeppelins" in session.start("compact")
    memory.forget(thread="grows")
    assert not any(b"zeppelins" in each.read_bytes() for each in store.parent.glob(f"{store.name}*") if each.is_file())


def test_a_session_that_one_machine_moved_and_another_placed_at_once_is_stored_once(ferry, code, store, at, tmp_path):
    session = Session(store, "grows", cwd=code)
    session.turn("Count the zeppelins.")
    edit(session, ferry.root / "fares.py")
    session.fire("Stop")
    with lorepath.open(tmp_path / "other/memory.db", cwd=ferry.root) as other:
        other.ingest(history=True)
        one, box = at(ferry), write(tmp_path / "box/.keep", "").parent
        one.sync(box)
        other.sync(box, key=one.sync_key())
        one.sync()
        found = [[each.id for each in memory.search("zeppelins") if "Count" in each.text] for memory in (one, other)]
    assert len(found[0]) == 1 and found[0] == found[1]
    one.forget(found[0][0])
    assert not any(b"zeppelins" in each.read_bytes() for each in store.parent.glob(f"{store.name}*") if each.is_file())


def test_another_repository_s_session_stays_out_despite_a_like_subject_or_a_lesser_share(ferry, barge, store, at):
    subject = "Update all of the dependencies"
    commit(begin(store, "alike", GONE), barge, {"cargo.py": "LOAD = 2\n"}, subject)
    ferry.commit(subject, {"fares.py": "FARE = 2\n"}, date=datetime.now(UTC).isoformat())
    assert history(at(ferry)) == {}
    at(barge).ingest()
    both = begin(store, "both", GONE)
    for load, repository in enumerate((ferry, barge, barge)):
        commit(both, repository, {"cargo.py": f"LOAD = {load}0\n"})
    assert history(at(ferry)) == {}
    assert history(at(barge)).keys() == {"alike", "both"}


def test_the_survey_and_the_preview_count_a_session_that_will_join_by_its_work(ferry, barge, code, store, at):
    begin(store, "above", code, ferry.root / "fares.py")
    begin(store, "sibling", code, barge.root / "cargo.py")
    commit(begin(store, "moved", GONE), ferry, {"fares.py": "FARE = 2\n"})
    memory = at(ferry)
    assert [(each.sessions, each.sessions_in_all) for each in memory.sources()] == [(2, 3)]
    assert (memory.preview_history().files, store.exists()) == ({"claude-code": 2}, False)

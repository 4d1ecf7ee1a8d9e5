"""Sessions that are kept in the repository, and `lorepath sources`."""

import json
import shutil

import pytest

import lorepath
from lorepath.ingest.transcript_cursors import UNKNOWN_SPEAKER
from tests.ingest.planted import claude_session
from tests.readers.session_writers import Did, Said, save, specstory
from tests.surroundings import Repository, write

ADA = "Ada <ada@example.com>"


def exchange(animal):
    return f"Speed up the {animal} export.", "I cached it.", f"No, stream the {animal} rows instead.", "It streams."


@pytest.fixture
def checkpoint(repo, tmp_path):
    """Adds a session's transcript to Entire's branch, as written on another machine."""
    repo.commit()
    shelf = Repository(tmp_path / "shelf")

    def add(folder, session, said, author=None, ref="refs/remotes/origin/entire/checkpoints/v1"):
        claude_session(shelf.root / folder / "full.jsonl", "/Users/far/shop", *said, session=session)
        shelf.commit(files={f"{folder}/metadata.json": json.dumps({"session_id": session})}, author=author)
        repo.git("fetch", "-q", shelf.root, f"main:{ref}")

    return add


def found(memory, word, among=None):
    return [hit for hit in memory.search(word, 50, memory=among) if word in hit.text]


def test_everyone_s_checkpoints_are_read_and_only_the_owner_s_feed_the_persona(memory, checkpoint):
    checkpoint("ab/01/0", "s1", exchange("walrus")[:2])
    checkpoint("cd/02/0", "s2", exchange("narwhal"), ADA)
    checkpoint("ef/03/0", "s3", exchange("seal"), "Entire <entire@local>")
    assert memory.ingest().holdings.sessions == 0
    assert memory.ingest(history=True).notices == []
    checkpoint("12/04/0", "s1", exchange("walrus"))
    assert (memory.ingest().added, memory.ingest().added, len(memory.threads.list())) == (2, 0, 3)
    speakers = {hit.speaker for word in ("walrus", "narwhal", "seal") for hit in found(memory, word)}
    assert speakers == {None, "Ada", UNKNOWN_SPEAKER}
    assert [hit.text for hit in found(memory, "stream", "persona")] == [exchange("walrus")[2]]
    assert found(memory, "narwhal")[0].source.path == "remotes/origin/entire/checkpoints/v1!/cd/02/0/full.jsonl"


def test_an_address_that_the_owner_adds_later_makes_its_sessions_theirs(memory, store, home, checkpoint):
    checkpoint("cd/02/0", "s2", exchange("narwhal"), ADA)
    memory.ingest(history=True)
    write(home / ".config/lorepath/config.toml", 'emails = ["ada@example.com"]\n')
    with lorepath.open(store) as later:
        later.ingest(reread=True)
        assert {(hit.kind, hit.speaker) for hit in found(later, "rows")} == {("turn", None), ("correction", None)}


def test_the_owner_s_sessions_stay_theirs_where_mailmap_gives_them_another_address(memory, repo, checkpoint):
    checkpoint("ab/01/0", "s1", exchange("walrus"))
    repo.commit(files={".mailmap": "Dev <dev@home.example> <developer@example.com>\n"})
    memory.ingest(history=True)
    assert {hit.speaker for hit in found(memory, "rows")} == {None}


def test_a_checkpoint_under_a_ref_of_its_own_is_read(memory, checkpoint):
    checkpoint("0", "s1", exchange("walrus"), ref="refs/entire/checkpoints/2Y/01KX2Y")
    assert memory.ingest(history=True).holdings.sessions == 1


def test_a_clone_without_the_transcripts_says_so(checkpoint, repo, store, tmp_path):
    checkpoint("ab/01/0", "s1", exchange("walrus"), ref="refs/heads/entire/checkpoints/v1")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), tmp_path / "thin")
    with lorepath.open(store, cwd=tmp_path / "thin") as memory:
        assert "this clone lacks" in memory.ingest(history=True).skipped[0].reason


def save_story(repo, animal, author=None, session="s1"):
    steps = [Said(("user", "agent")[number % 2], text) for number, text in enumerate(exchange(animal))]
    ((path, text),) = specstory(repo.root, str(repo.root), steps).items()
    save(path.with_stem(animal), text.replace("Session s1", f"Session {session}"))
    repo.commit(author=author)


@pytest.mark.parametrize("named", [False, True])
def test_specstory_s_files_are_sessions_of_whoever_committed_them_and_no_documents(memory, repo, named):
    save_story(repo, "walrus")
    save_story(repo, "narwhal", ADA, session="s2")
    assert memory.ingest().holdings.documents == 0
    memory.ingest([".specstory"] if named else [], history=not named)
    assert {(hit.kind, hit.speaker) for hit in found(memory, "narwhal")} == {("turn", "Ada")}
    assert [hit.text for hit in found(memory, "stream", "persona")] == [exchange("walrus")[2]]


@pytest.mark.parametrize("copies_first", [False, True])
def test_a_session_that_is_also_in_the_home_folder_is_one(memory, repo, home, checkpoint, copies_first):
    checkpoint("ab/01/0", "s1", exchange("walrus"))
    save_story(repo, "seal", session="s2")
    if copies_first:
        memory.ingest(history=True)
    for session, animal in (("s1", "walrus"), ("s2", "seal")):
        claude_session(home / f".claude/projects/a/{session}.jsonl", repo.root, *exchange(animal), session=session)
    memory.ingest(history=True)
    shutil.rmtree(home / ".claude")
    memory.ingest(reread=True)
    hits = found(memory, "rows")
    assert sorted(hit.kind for hit in hits) == ["correction", "correction", "turn", "turn"]
    assert all(hit.source.path.startswith(home.as_posix()) for hit in hits)
    assert len(memory.threads.list()) == 2


def test_a_session_that_both_tools_kept_is_one(memory, repo, checkpoint):
    checkpoint("ab/01/0", "s1", exchange("walrus"))
    save_story(repo, "walrus")
    memory.ingest(history=True)
    memory.ingest(reread=True)
    assert sorted(hit.kind for hit in found(memory, "rows")) == ["correction", "turn"]


def test_sources_counts_each_agent_s_sessions_and_says_why_any_are_not_read(cli, repo, home, tmp_path, checkpoint):
    def standing():
        rows = {each["agent"]: each for each in cli.json("sources")["sources"]}
        counts = {name: [row[key] for key in ("sessions", "read", "sessions_in_all")] for name, row in rows.items()}
        return counts, {each["reason"].partition(";")[0]: each["count"] for each in rows["claude"]["unread"]}

    folder = home / ".claude/projects/a"
    for number, cwd in enumerate((repo.root, repo.root, home, tmp_path / "shop-old", None)):
        claude_session(folder / f"s{number}.jsonl", cwd, "Hello.", session=f"s{number}")
    write(folder / "odd.jsonl", '{"a": 1}\n')
    checkpoint("ab/01/0", "e1", exchange("walrus"))
    others = {"another project's": 1, "began in a folder that is gone": 1, "names no folder": 1}
    others["a file cannot be read: it is not in a format that Lorepath knows"] = 1
    assert standing() == ({"claude": [2, 0, 5], "entire": [1, 0, 1]}, others | {"history has not been asked for": 2})

    assert "shop-old were left out" in " ".join(cli("ingest", "--history").stderr.split())
    cli("forget", next(each["id"] for each in cli.json("thread", "list")["threads"] if "Hello" in str(each)))
    claude_session(folder / "s9.jsonl", repo.root, "Hello.", session="s9")
    reasons = others | {"forgotten": 1, "new since the last ingest": 1}
    assert standing() == ({"claude": [3, 1, 6], "entire": [1, 1, 1]}, reasons)
    assert "Claude Code  3             1     6       1" in cli("sources").stdout


def test_sources_with_nothing_to_find_says_what_to_try_and_makes_no_store(cli, store):
    assert "give their path" in cli("sources").stderr
    assert isinstance(store, str) or not store.exists()


@pytest.mark.parametrize("author", [None, ADA])
def test_what_a_teammate_s_machine_lacks_is_no_lesson_about_this_one(memory, repo, author):
    steps = [Said("user", "Build it."), Did("c1", "timeout 9 make all", "zsh: command not found: timeout", 127)]
    steps += [Did("c2", "make all", "Built.")]
    for path, text in specstory(repo.root, str(repo.root), steps).items():
        save(path, text)
    repo.commit(author=author)
    memory.ingest(history=True)
    assert ["on this machine" in each.text for each in memory.lessons.list()] == ([] if author else [True])


def test_a_shallow_clone_and_a_name_like_the_owner_s_make_no_session_the_owner_s(memory, repo, store, tmp_path):
    save_story(repo, "walrus", "User <other@example.com>")
    repo.commit("The owner's own")
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "thin")
    memory.ingest(history=True)
    assert [hit.speaker for hit in found(memory, "rows")] == ["other@example.com"]
    with lorepath.open(tmp_path / "thin.db", cwd=Repository(tmp_path / "thin", init=False).root) as thin:
        thin.ingest(history=True)
        assert [hit.speaker for hit in found(thin, "rows")] == [UNKNOWN_SPEAKER]


def test_an_excluded_file_or_project_is_not_read_and_sources_says_so(memory, repo):
    save_story(repo, "walrus")
    assert memory.ingest(history=True, exclude=[".specstory/"]).holdings.sessions == 0
    assert memory.sources()[0].unread[0].reason.startswith("its file is excluded")
    memory.projects.exclude()
    assert memory.sources()[0].unread[0].reason.startswith("the project is excluded")

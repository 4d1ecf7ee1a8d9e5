"""A session that lies in a project is the owner's only on evidence."""

import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import lorepath
from lorepath.ingest.birth_times import birth_time
from lorepath.ingest.transcript_cursors import UNKNOWN_SPEAKER
from tests.ingest.planted import claude_session
from tests.readers.session_writers import Did, Said, aider, crush, save, specstory
from tests.surroundings import Repository, chat, write

ADA = "Ada <ada@example.com>"
SAID = "Speed up the walrus export.", "I cached the walrus.", "No, stream the walrus rows instead.", "It streams."
STEPS = [Said(("user", "assistant")[number % 2], text) for number, text in enumerate(SAID)]
AIDER = Path(".aider.chat.history.md")


def written_by(writer):
    def plant(root):
        for path, content in writer(root, str(root), STEPS).items():
            if path.name != "projects.json":
                save(path, content)

    return plant


FORMATS = {
    "aider": written_by(aider),
    "specstory": written_by(specstory),
    "crush": written_by(crush),
    "claude": lambda root: claude_session(root / "logs/s1.jsonl", "/Users/far/shop", *SAID),
    "chat": lambda root: chat(root / "logs/talk.jsonl", *SAID),
}
every_format = pytest.mark.parametrize("plant", FORMATS.values(), ids=FORMATS)


def moment(**ago):
    return (datetime.now(UTC) - timedelta(**ago)).isoformat(timespec="seconds")


def download(plant, root):
    plant(root)
    write(root / "README.md", "# Shop\n")
    time.sleep(0.01)  # Files are dated by a coarse clock.


def read(memory, *paths):
    memory.ingest(paths or ["."], history=True)
    return standing(memory)


def standing(memory, word="walrus"):
    """The speakers of the threads and turns with the word, and whether any of it is in the persona."""
    hits = [each for each in memory.search(word, 50, all_projects=True) if word in each.text]
    threads = {each.id: each.speaker for each in memory.threads.list(all_projects=True)}
    turns = [each for each in hits if each.kind == "turn"]
    speakers = {name for each in turns for name in (each.speaker, threads[each.namespace.thread])}
    return speakers, any(each.memory == "persona" for each in hits)


OWN, FOREIGN = ({None}, True), ({UNKNOWN_SPEAKER}, False)


def talk_to_aider(animal, started):
    with AIDER.open("a") as stream:
        stream.write(f"\n# aider chat started at {started}\n\n> Aider v0.86  \n\n")
        stream.write("#### {}  \n\n{}\n\n#### {}  \n\n{}\n".format(*SAID).replace("walrus", animal))


@pytest.mark.crossed
@every_format
@pytest.mark.parametrize("git", ["none", "init", "commit", "second commit", "init before", "clone before"])
def test_a_download_s_sessions_are_not_the_owner_s_in_any_repository(memory, tmp_path, plant, git):
    if git == "clone before":
        (own := Repository(tmp_path / "own")).commit()
        own.git("clone", own.root, Path.cwd())
    if git.endswith("before"):
        Repository(Path.cwd())
    download(plant, Path.cwd())
    if git != "none":
        repo = Repository(Path.cwd())
    if git == "second commit":
        repo.git("commit", "--allow-empty", "-m", "Begin", date=moment())
    if git.endswith("commit"):
        repo.commit(date=moment())
    assert read(memory) == FOREIGN


@pytest.mark.parametrize("git", ["init", "commit", "old checkout"])
def test_a_download_of_yesterday_s_session_is_not_the_owner_s(memory, repo, git):
    if git == "old checkout":
        os.utime(".git/description", (1e9, 1e9))
    talk_to_aider("walrus", f"{datetime.now() - timedelta(days=1):%Y-%m-%d %H:%M:%S}")
    if git == "commit":
        repo.commit(date=moment())
    assert read(memory) == FOREIGN


@pytest.mark.crossed
@every_format
@pytest.mark.parametrize(
    ("author", "day", "expected"),
    [(None, "06-02", OWN), (None, "08-30", FOREIGN), (ADA, "06-02", ({"Ada"}, False))],
)
def test_in_a_fresh_clone_a_session_is_whose_commit_followed_it(memory, tmp_path, plant, author, day, expected):
    plant((old := Repository(tmp_path / "old")).root)
    old.commit(author=author, date=f"2026-{day}T10:00:00Z")
    old.git("clone", old.root, Path.cwd())
    Repository(Path.cwd(), init=False)
    assert read(memory) == expected


@pytest.mark.parametrize("git", [False, True])
def test_a_session_held_here_is_the_owner_s_though_all_around_it_has_changed(memory, git):
    if birth_time(write("app.py", "before")) is None:
        pytest.skip("This file system keeps no birth times.")
    talk_to_aider("walrus", f"{datetime.now():%Y-%m-%d %H:%M:%S}")
    time.sleep(1.02 - time.time() % 1)
    write("app.py", "after")
    AIDER.touch()
    if git:
        Repository(Path.cwd()).commit(date=moment())
    assert read(memory) == OWN


@pytest.mark.parametrize(("author", "expected"), [("developer", OWN), ("ada", FOREIGN)])
def test_a_copy_of_the_owner_s_checkout_keeps_their_uncommitted_sessions(memory, repo, author, expected):
    repo.git("-c", f"user.email={author}@example.com", "commit", "--allow-empty", "-m", "Begin")
    FORMATS["aider"](repo.root)
    os.utime(".git/description", (1e9, 1e9))  # A copy keeps this time, and all its files are born anew.
    assert read(memory) == expected


@pytest.mark.parametrize(("folder", "expected"), [("shop", OWN), ("shop-main", FOREIGN)])
def test_a_session_that_prints_a_path_in_this_folder_is_the_owner_s(store, home, folder, expected):
    steps = [*STEPS, Did("c1", "pytest", f"{home}/shop/export.py:1: failed", 1)]
    for path, text in specstory(home, str(home / folder), steps).items():
        save(path, text)
    with lorepath.open(store, cwd=home / folder) as memory:
        memory.ingest(history=True)
        assert standing(memory) == expected


@every_format
def test_an_archive_of_a_project_holds_no_session_of_the_owner_s(memory, tmp_path, plant):
    download(plant, tmp_path / "packed/shop-main")
    assert read(memory, shutil.make_archive(tmp_path / "shop-main", "zip", tmp_path / "packed")) == FOREIGN
    assert len(memory.projects.list()) == 1


def test_a_folder_of_logs_is_the_owner_s(memory, tmp_path):
    FORMATS["claude"](tmp_path / "backup")
    assert read(memory, tmp_path / "backup") == OWN


@pytest.mark.parametrize(("name", "path"), [("chat", "logs/talk.jsonl"), ("aider", AIDER)])
def test_naming_the_file_makes_it_the_owner_s_for_good(memory, name, path):
    download(FORMATS[name], Path.cwd())
    assert (read(memory), read(memory, path), read(memory)) == (FOREIGN, OWN, OWN)
    assert memory.ingest().added == 0


def test_a_session_that_names_this_folder_is_the_owner_s(memory):
    download(lambda root: claude_session(root / "logs/s1.jsonl", root, *SAID), Path.cwd())
    assert read(memory) == OWN


def test_a_session_that_is_in_the_home_folder_too_is_the_owner_s(memory, home):
    download(FORMATS["specstory"], Path.cwd())
    claude_session(home / ".claude/projects/a/s1.jsonl", Path.cwd(), *SAID)
    assert read(memory) == OWN


def test_each_session_of_a_shared_aider_history_is_its_own_author_s(memory, repo):
    for day, (animal, author) in enumerate([("walrus", None), ("narwhal", ADA), ("seal", "nobody")], 1):
        talk_to_aider(animal, f"2026-05-0{day} 10:00:00" if day < 3 else f"{datetime.now():%Y-%m-%d %H:%M:%S}")
        if author != "nobody":
            repo.commit(author=author, date=f"2026-05-0{day}T23:00:00Z")
    read(memory)
    assert [standing(memory, each) for each in ("walrus", "narwhal", "seal")] == [OWN, ({"Ada"}, False), OWN]


def test_moving_another_person_s_file_does_not_make_it_the_owner_s(memory, repo):
    FORMATS["chat"](repo.root)
    repo.commit(author=ADA)
    repo.git("mv", "logs", "talks")
    repo.commit()
    assert read(memory) == ({"Ada"}, False)


def test_what_the_owner_adds_to_a_downloaded_history_is_theirs(memory):
    download(FORMATS["aider"], Path.cwd())
    Repository(Path.cwd())
    time.sleep(1.02 - time.time() % 1)  # Aider dates a session to the second.
    talk_to_aider("seal", f"{datetime.now():%Y-%m-%d %H:%M:%S}")
    assert (read(memory), standing(memory, "seal")) == (FOREIGN, OWN)


def test_the_owner_s_session_stays_theirs_when_its_evidence_is_lost(memory, repo):
    FORMATS["specstory"](repo.root)
    repo.commit(date="2026-05-30T11:00:00Z")
    read(memory)
    shutil.rmtree(repo.root / ".git")
    memory.ingest(reread=True)
    assert standing(memory) == OWN


@every_format
def test_a_store_with_the_wrong_speaker_is_mended_by_the_next_ingest(store, monkeypatch, plant):
    download(plant, Path.cwd())
    with monkeypatch.context() as patch, lorepath.open(store) as memory:
        patch.setattr("lorepath.ingest.speakers.Attribution.marked", lambda self, files: files)
        assert read(memory) == OWN
    with lorepath.open(store) as memory:
        memory.ingest()
        assert standing(memory) == FOREIGN
        assert memory.ingest().added == 0


def test_what_comes_of_another_person_s_session_is_shown_with_their_name(cli, repo):
    commit = repo.commit("Stream the walrus rows", {"export.py": "rows = 1\n"}, date="2026-05-30T10:00:00Z")
    steps = [*STEPS[:3], Did("c1", "git commit -am walrus", f"[main {commit[:7]}] Stream the walrus rows"), STEPS[3]]
    for path, text in specstory(repo.root, str(repo.root), steps).items():
        save(path, text)
    repo.commit(author=ADA)
    cli("ingest", "--history")
    for command in (["search", "walrus"], ["recall", "cached walrus"], ["recall", "--thread", "latest"]):
        assert "agent of Ada" in cli(*command).stdout
    assert "from Ada" in cli("search", "git commit -am walrus").stdout
    assert "Ada: Speed up" in cli("thread", "list").stdout
    assert "Asked by Ada" in cli("why", commit).stdout

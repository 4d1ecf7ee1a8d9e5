"""When a repository in a known folder is still the same project, and when it is another."""

import os
import shutil

import pytest

import lorepath
from tests.ingest.planted import claude_session, texts
from tests.interfaces.hooks.host import Session
from tests.surroundings import Repository, write

PROMPT = "When do we rebuild staging?"
REMOTE = "https://example.com/team/shop.git"


@pytest.fixture
def shop(repo, memory):
    repo.commit("Open the shop", {"a.md": "Walrus."})
    memory.ingest()
    memory.decisions.record("Rebuild staging on Mondays")
    return repo


@pytest.fixture
def remembers(store):
    """Whether a new process in the working folder sees the first project's decision."""

    def ask():
        with lorepath.open(store) as memory:
            return bool(texts(memory, "staging"))

    return ask


def anew(repository):
    shutil.rmtree(repository.root / ".git")
    return Repository(repository.root)


@pytest.mark.crossed
@pytest.mark.parametrize("had_remote", [False, True])
@pytest.mark.parametrize("has", ["nothing", "a commit", "a remote"])
def test_an_unrelated_repository_is_another_project_before_any_ingest(had_remote, has, shop, memory, store, remembers):
    if had_remote:
        shop.git("remote", "add", "origin", REMOTE)
        memory.ingest()
    assert texts(memory, "staging")
    assert "Mondays" in Session(store, "one").fire("UserPromptSubmit", prompt=PROMPT)
    other = anew(shop)
    if has != "nothing":
        other.commit("Start a blog")
    if has == "a remote":
        other.git("remote", "add", "origin", "https://example.com/team/blog.git")
    assert not remembers()
    assert not texts(memory, "staging")
    assert "Mondays" not in Session(store, "two").fire("UserPromptSubmit", prompt=PROMPT)
    memory.remember("Penguins waddle.")
    other.commit("Write a post")
    assert memory.ingest().removed == 0
    assert (remembers(), len(memory.projects.list()), len(texts(memory, "penguins"))) == (False, 2, 1)


def test_an_unrelated_shallow_clone_is_another_project(shop, memory, remembers, tmp_path):
    shop.git("remote", "add", "origin", REMOTE)
    memory.ingest()
    blog = Repository(tmp_path / "blog")
    blog.commit("One")
    blog.commit("Two")
    other = anew(shop)
    other.git("pull", "--depth=1", blog.root.as_uri())
    other.git("remote", "add", "origin", "https://example.com/team/blog.git")
    assert not remembers()


def test_the_first_repository_gets_its_memory_back_with_its_folder(shop, memory, remembers, tmp_path):
    shop.git("clone", "--bare", shop.root, tmp_path / "kept.git")
    again = anew(shop)
    memory.remember("Penguins waddle.")
    again.git("fetch", tmp_path / "kept.git", "main")
    again.git("reset", "FETCH_HEAD")
    assert remembers()


@pytest.mark.parametrize("copied", [False, True], ids=["in place", "copied back"])
@pytest.mark.parametrize("change", [("commit", "--amend", "-m", "Reworded"), ("switch", "--orphan", "pages")])
def test_another_first_commit_in_the_same_repository_is_the_same_project(change, copied, shop, memory, remembers):
    shop.git(*change)
    if copied:
        os.utime(shop.root / ".git/description", (0, 0))
    assert remembers()
    memory.ingest()
    assert (remembers(), len(memory.projects.list())) == (True, 1)


def test_history_rewritten_in_place_without_a_trace_is_the_same_project(shop, memory, remembers):
    shop.git("commit", "--amend", "-m", "Reworded")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "--prune=now")
    memory.ingest()
    assert remembers()


@pytest.mark.parametrize("name", ["origin", "upstream"])
def test_new_history_with_a_remote_in_common_is_the_same_project(name, shop, memory, remembers):
    shop.git("remote", "add", "origin", REMOTE)
    memory.ingest()
    again = anew(shop)
    again.commit("Squash everything")
    again.git("remote", "add", name, REMOTE)
    if name != "origin":
        again.git("remote", "add", "origin", "https://example.com/me/shop.git")
    assert remembers()


def test_a_refusal_does_not_settle_which_project_a_repository_is(shop, memory, remembers, monkeypatch):
    anew(shop).commit("Start a blog")
    shop.git("remote", "add", "origin", REMOTE)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        memory.ingest()
        assert remembers()
    assert not remembers()


def test_a_read_in_a_known_repository_runs_no_git(shop, remembers, tmp_path, monkeypatch):
    shop.commit("Paint the door")
    shop.git("config", "core.autocrlf", "false")
    write(tmp_path / "bin/git", f"#!/bin/sh\n: > '{tmp_path}/ran'\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert remembers()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("met_first", [False, True])
def test_unread_transcripts_stay_with_the_repository_that_they_were_about(met_first, shop, memory, store, home):
    os.utime(claude_session(home / ".claude/projects/x/old.jsonl", shop.root, "Feed the quokka"), (1e9, 1e9))
    anew(shop).commit("Open the bakery", {"a.md": "Bread."})
    claude_session(home / ".claude/projects/x/new.jsonl", shop.root, "Feed the heron", session="s2")
    with lorepath.open(store) as bakery:
        if met_first:
            bakery.ingest()
        bakery.ingest(history=True)
        assert texts(bakery, "feed") == ["Feed the heron"]
        bakery.ingest(history=True, all_projects=True)
        assert texts(bakery, "feed") == ["Feed the heron"]
    with lorepath.open(store, project="shop") as earlier:
        assert texts(earlier, "feed") == ["Feed the quokka"]


def test_transcripts_older_than_a_fresh_clone_are_still_its_own(shop, store, home, tmp_path):
    os.utime(claude_session(home / ".claude/projects/x/old.jsonl", shop.root, "Feed the quokka"), (1e9, 1e9))
    shutil.move(shop.root / ".git", tmp_path / "copy")
    shutil.copytree(tmp_path / "copy", shop.root / ".git", copy_function=shutil.copy)
    with lorepath.open(store) as again:
        again.ingest(history=True)
        assert texts(again, "feed") == ["Feed the quokka"]

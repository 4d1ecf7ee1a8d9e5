import pytest

from lorepath.core.errors import ReadError
from lorepath.readers import git
from tests.surroundings import Repository


def test_commits_come_parents_first_with_paths_renames_and_reverts(repo):
    first = repo.commit("Add the menu\n\nWith prices.", {"café menu.md": "Soup.\n"})
    repo.git("mv", "café menu.md", "menu.md")
    second = repo.commit("Rename it")
    repo.git("revert", "--no-edit", second)
    added, renamed, reverted = git.commits(repo.root, git.commit_of(repo.root))
    assert (added.hash, added.message, added.paths) == (first, "Add the menu\n\nWith prices.", ("café menu.md",))
    assert (added.author, added.occurred_at) == ("Developer", 1772446500000)
    assert renamed.renames == (("café menu.md", "menu.md"),)
    assert reverted.reverts == (second,)


def test_known_commits_are_left_out_even_when_some_are_gone(repo):
    first, second = repo.commit("One"), repo.commit("Two")
    assert [each.hash for each in git.commits(repo.root, second, [first, "1" * 40])] == [second]


def test_the_mail_map_names_the_author_and_keeps_the_alias(repo):
    head = repo.commit(files={".mailmap": "Team <team@example.com> <developer@example.com>\n"})
    (commit,) = git.commits(repo.root, head)
    assert (commit.email, commit.aliases) == ("team@example.com", ("Developer", "developer@example.com"))


def test_each_path_has_the_time_of_its_last_commit(repo):
    repo.commit(files={"a.md": "1", "[b].md": "1"}, date="2026-01-01T00:00:00Z")
    repo.commit(files={"a.md": "2"}, date="2026-01-02T00:00:00Z")
    assert git.last_changed(repo.root, {"a.md", "[b].md", "c.md"}) == {"a.md": 1767312000000, "[b].md": 1767225600000}


def test_files_are_listed_as_git_sees_them(repo):
    repo.commit(files={".gitignore": "build/\n", "a.md": "1", "build/out/b.md": "1"})
    repo.write("new.md", "1")
    assert git.files(repo.root) == [".gitignore", "a.md", "new.md"]
    assert git.uncommitted(repo.root) == {"new.md"}
    assert (git.is_ignored(repo.root, "build/out"), git.is_ignored(repo.root, "a.md")) == (True, False)


def test_a_repository_without_commits_has_no_head_or_root(repo):
    assert (git.commit_of(repo.root), git.root_commit(repo.root), git.remote(repo.root)) == (None, None, None)


def test_a_git_hook_s_variables_do_not_redirect_it(repo, tmp_path, monkeypatch):
    head = repo.commit()
    monkeypatch.setenv("GIT_DIR", str(Repository(tmp_path / "other").root / ".git"))
    assert git.commit_of(repo.root) == head


def test_without_git_history_is_an_error_and_documents_are_still_read(repo, memory, monkeypatch):
    repo.commit(files={"a.md": "Walrus."})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ReadError, match="install it"):
        git.files(repo.root)
    assert memory.ingest().added == 1

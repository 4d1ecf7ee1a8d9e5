import shutil

import pytest

import lorepath
from lorepath.workspace.projects.clones import plain_remote
from tests.ingest.planted import texts
from tests.surroundings import Repository, chat, write


@pytest.fixture
def at(store, clock):
    """Opens the one store from a folder."""
    opened = []

    def open_at(folder, project=None):
        opened.append(lorepath.open(store, project, cwd=folder, clock=clock))
        return opened[-1]

    yield open_at
    for memory in opened:
        memory.close()


@pytest.fixture
def shop(repo, memory):
    repo.commit("Open the shop", {"AGENTS.md": "Walrus rule on main.\n", "docs/guide.md": "Retry thrice.\n"})
    repo.commit("Paint the door")
    memory.ingest()
    memory.remember("Staging is rebuilt on Mondays.")
    return repo


def names(memory):
    return [each.name for each in memory.projects.list()]


@pytest.mark.parametrize("options", [[], ["--depth", "1"]])
def test_a_clone_is_the_same_project_and_adds_nothing(options, shop, at, tmp_path):
    shop.git("clone", *options, shop.root.as_uri(), tmp_path / "copy")
    clone = at(tmp_path / "copy/docs")
    assert texts(clone, "staging")
    assert clone.ingest().added == 0
    assert (names(clone), len(texts(clone, "retry")), len(texts(clone, "paint"))) == (["shop"], 1, 1)


def test_deepening_a_shallow_clone_adds_the_older_commits(repo, at, tmp_path):
    repo.commit("Feed the walrus")
    repo.commit("Paint the door")
    repo.git("clone", "--depth", "1", repo.root.as_uri(), tmp_path / "copy")
    clone = at(tmp_path / "copy")
    clone.ingest()
    Repository(tmp_path / "copy", init=False).git("fetch", "--unshallow")
    clone.ingest()
    assert texts(clone, "walrus")


def test_worktrees_on_different_branches_keep_their_own_documents(shop, memory, at, tmp_path):
    shop.git("worktree", "add", "-b", "feature", tmp_path / "feature")
    feature = at(tmp_path / "feature")
    assert texts(feature, "walrus") == ["Walrus rule on main."]
    (tmp_path / "feature/docs/guide.md").unlink()
    Repository(tmp_path / "feature", init=False).commit(files={"AGENTS.md": "Walrus rule on a branch.\n"})
    feature.ingest()
    assert memory.ingest().removed == 0
    assert (texts(memory, "walrus"), texts(memory, "retry")) == (["Walrus rule on main."], ["Retry thrice."])
    assert (texts(feature, "walrus"), texts(feature, "retry")) == (["Walrus rule on a branch."], [])
    assert names(feature) == ["shop"]


def test_naming_one_file_in_a_new_worktree_does_not_hide_the_rest(shop, at, tmp_path):
    shop.git("worktree", "add", "-b", "feature", tmp_path / "feature")
    feature = at(tmp_path / "feature")
    feature.ingest("AGENTS.md")
    assert texts(feature, "retry")


def test_switching_branches_back_and_forth_follows_the_checkout(shop, memory):
    shop.git("switch", "-c", "feature")
    shop.commit(files={"docs/guide.md": "Retry never.\n"}, date="2026-04-01T00:00:00Z")
    memory.ingest()
    shop.git("switch", "main")
    memory.ingest()
    assert texts(memory, "retry") == ["Retry thrice."]


def test_a_moved_repository_keeps_its_memory_and_its_sources(shop, memory, at, tmp_path):
    memory.ingest(chat(shop.root / "logs/chat.jsonl", "Hello."))
    moved = at(shop.root.rename(tmp_path / "market"))
    assert texts(moved, "staging")
    chat(tmp_path / "market/logs/chat.jsonl", "Hello.", "Goodbye.")
    assert moved.ingest().added == 1
    assert (names(moved), len(texts(moved, "retry"))) == (["shop"], 1)
    assert moved.projects.list()[0].folders[0].endswith("market")


def test_a_plain_folder_that_moved_under_its_name_is_the_same_project(at, tmp_path):
    at(write(tmp_path / "old/notes/a.md", "Walrus.").parent).ingest()
    (tmp_path / "old").rename(tmp_path / "new")
    assert texts(at(tmp_path / "new/notes"), "walrus")


def test_a_later_git_init_keeps_the_project(memory, at, tmp_path):
    write("notes.md", "Walrus.")
    memory.ingest()
    repo = Repository(tmp_path / "shop")
    repo.commit()
    assert memory.ingest().added == 1
    repo.git("clone", repo.root, tmp_path / "copy")
    assert texts(at(tmp_path / "copy"), "walrus") == ["Walrus."]


def test_unrelated_repositories_of_one_name_stay_apart(shop, at, tmp_path):
    Repository(tmp_path / "other/shop").commit("Start another")
    other = at(tmp_path / "other/shop")
    other.ingest()
    assert (names(other), texts(other, "staging")) == (["other/shop", "shop"], [])
    assert texts(other, "staging", all_projects=True)


def test_repositories_from_one_template_stay_apart(shop, memory, at, tmp_path):
    shop.git("remote", "add", "origin", "https://example.com/team/shop.git")
    memory.ingest()
    shop.git("clone", shop.root, tmp_path / "blog")
    Repository(tmp_path / "blog", init=False).git("remote", "set-url", "origin", "https://example.com/team/blog.git")
    assert not texts(at(tmp_path / "blog"), "staging")


def test_a_named_project_takes_its_first_folder_and_is_read_from_anywhere(at, tmp_path):
    write(tmp_path / "wiki/docs/a.md", "Walrus.")
    at(tmp_path / "shop", "zoo").ingest(tmp_path / "wiki")
    write(tmp_path / "wiki/docs/b.md", "Walrus again.")
    zoo = at(tmp_path / "home", "zoo")
    zoo.ingest()
    assert sorted(hit.source.path for hit in zoo.search("walrus")) == ["docs/a.md", "docs/b.md"]


def test_merging_joins_two_projects_from_either_folder(shop, cli, memory, at, tmp_path):
    blog = at(write(tmp_path / "blog/a.md", "Penguin.").parent)
    note = blog.remember("Otters hold hands.")
    assert cli.json("project", "merge", "blog") == {"merged": "blog", "into": "shop"}
    assert (memory.search("otters")[0].id, names(blog)) == (note, ["shop"])
    assert texts(blog, "staging")
    assert "one project already" in cli("project", "merge", "blog", code=1).stderr
    assert "project list" in cli("project", "merge", "zoo", code=1).stderr


@pytest.mark.parametrize("kept_by", ["shop", "copy"])
def test_merged_projects_hold_a_commit_once_however_often_it_is_read(shop, memory, at, tmp_path, kept_by):
    shop.git("clone", shop.root.as_uri(), tmp_path / "copy")
    at(tmp_path / "copy", "copy").ingest()
    assert len(memory.search("paint the door", all_projects=True)) == 2
    memory.projects.merge(*({"shop", "copy"} - {kept_by}), into=kept_by)
    for opened in (memory, at(tmp_path / "copy"), at(tmp_path / "copy", "copy")):
        opened.ingest(reread=True)
        assert [each.kind for each in memory.search("paint the door")] == ["commit"]


def test_excluding_covers_what_was_merged_and_can_be_undone(shop, cli, at, tmp_path):
    blog = at(write(tmp_path / "blog/a.md", "Penguin.").parent)
    blog.remember("Otters hold hands.")
    cli("project", "merge", "blog")
    cli("project", "exclude")
    assert "shop (excluded)" in cli("project", "list").stdout
    report = blog.ingest()
    assert (report.added, "excluded" in report.notices[0]) == (0, True)
    cli("project", "exclude", "--undo")
    assert blog.ingest().added == 1


def test_a_folder_reused_for_another_repository_is_another_project(shop, memory, at):
    shop.git("remote", "add", "origin", "https://example.com/team/shop.git")
    memory.ingest()
    shutil.rmtree(shop.root / ".git")
    other = Repository(shop.root)
    other.commit("Start another")
    other.git("remote", "add", "origin", "https://example.com/team/blog.git")
    reused = at(shop.root)
    reused.ingest()
    assert not texts(reused, "staging")


@pytest.mark.parametrize(
    "address",
    [
        "git@example.com:Team/shop.git",
        "ssh://git@example.com:22/team/shop",
        "https://user:word@example.com/team/shop.git/",
    ],
)
def test_every_spelling_of_a_remote_is_one(address):
    assert plain_remote(address) == "example.com/team/shop"


@pytest.mark.parametrize("address", [None, "/srv/shop", "../shop", "file:///srv/shop", "C:/code/shop"])
def test_a_local_path_is_no_remote(address):
    assert plain_remote(address) is None

"""Shallow and partial clones, and repositories that git refuses."""

import os
import shutil

import pytest

import lorepath
from lorepath.core.model.reports import IngestError
from lorepath.readers import git
from tests.ingest.planted import texts
from tests.surroundings import Repository, write


def code(name, edit=""):
    return "".join(f"{name}_{number} = {number}\n" for number in range(40)) + edit


@pytest.fixture
def origin(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("Open the shop", {"pay/card.py": code("card"), "till.py": code("till"), "a.md": "Walrus."})
    repo.git("mv", "till.py", "desk.py")
    repo.commit("Rename the till")
    repo.git("mv", "pay", "billing")
    repo.commit("Move the card", {"billing/card.py": code("card", "edited\n")})
    repo.commit("Paint the desk", {"desk.py": code("till", "painted\n")})
    return repo


@pytest.fixture
def clone(origin, store, clock, tmp_path):
    """Makes a clone with these options, and opens the one store in it."""
    opened = []

    def make(*options):
        root = tmp_path / f"copy{len(opened)}"
        origin.git("clone", *options, origin.root.as_uri(), root)
        opened.append(lorepath.open(store, cwd=root, clock=clock))
        return Repository(root, init=False), opened[-1]

    yield make
    for memory in opened:
        memory.close()


def files_of(memory, subject):
    """How many files the commit changed, and what is unknown about them."""
    (commit,) = (hit for hit in memory.search(subject, 50) if hit.text == subject)
    return commit.details["files"], commit.details.get("unknown")


def objects(repository):
    return sorted(path.name for path in (repository.root / ".git/objects").rglob("*") if path.is_file())


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_lesser_clone_changes_nothing_that_a_full_one_told(option, memory, clone):
    memory.ingest()
    report = clone(option)[1].ingest(reread=True, strict=True)
    assert (report.added, report.updated, report.notices) == (0, 0, [])
    assert files_of(memory, "Paint the desk") == files_of(memory, "Move the card") == (1, None)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_full_clone_fills_in_what_a_lesser_one_lacked(option, memory, clone):
    clone(option)[1].ingest()
    memory.ingest(strict=True)
    assert files_of(memory, "Paint the desk") == files_of(memory, "Move the card") == (1, None)


def test_a_boundary_commit_s_files_are_unknown_until_the_clone_is_deepened(clone):
    copy, memory = clone("--depth=1")
    assert "git fetch --unshallow" in memory.ingest(strict=True).notices[0]
    assert files_of(memory, "Paint the desk") == (0, "parents")
    copy.git("fetch", "--unshallow")
    assert memory.ingest().notices == []
    assert files_of(memory, "Paint the desk") == (1, None)


def test_a_first_commit_or_a_merge_at_the_boundary_is_read_as_in_a_full_clone(origin, clone):
    head = git.commit_of(origin.root)
    assert list(git.commits(clone("--depth=4")[0].root, head)) == list(git.commits(origin.root, head))
    origin.git("switch", "-c", "side", "HEAD~")
    origin.commit(files={"side.py": ""})
    origin.git("merge", "--no-edit", "main")
    head = git.commit_of(origin.root)
    assert list(git.commits(clone("--depth=1")[0].root, head)) == list(git.commits(origin.root, head))[-1:]


def test_a_blobless_clone_loses_only_edited_renames_whose_contents_it_lacks(clone):
    copy, memory = clone("--filter=blob:none")
    copy.git("mv", "desk.py", "table.py")
    head = copy.commit("Saw the desk", {"table.py": code("till", "sawn\n")})
    assert [(each.renames, each.moved_folders, each.unknown) for each in git.commits(copy.root, head)] == [
        ((), (), None),
        ((("till.py", "desk.py"),), (), None),
        ((), (("pay", "billing"),), "renames"),
        ((), (), None),
        ((("desk.py", "table.py"),), (), None),
    ]
    (skipped,) = memory.ingest().skipped
    assert skipped.reason.startswith("any renames with edits of 1 commit were left out")
    assert memory.ingest().skipped == []
    with pytest.raises(IngestError, match="left out"):
        memory.ingest(strict=True)


def test_a_treeless_clone_gives_every_message_and_the_files_that_it_can(clone):
    copy, memory = clone("--filter=tree:0")
    copy.commit("Add a stool", {"stool.py": ""})
    assert memory.ingest().skipped[0].reason.startswith("the changed files of 4 commits were left out")
    assert (files_of(memory, "Open the shop"), files_of(memory, "Add a stool")) == ((0, "paths"), (1, None))
    copy.git("fetch", "--refetch", "--no-filter")
    memory.ingest(reread=True, strict=True)
    assert files_of(memory, "Open the shop") == (3, None)


def test_a_lost_object_costs_only_the_commits_that_need_it(origin):
    lost = origin.git("rev-parse", "HEAD~3:pay")
    (origin.root / ".git/objects" / lost[:2] / lost[2:]).unlink()
    assert [each.unknown for each in git.commits(origin.root, "HEAD")] == ["paths", None, "paths", None]


@pytest.mark.parametrize("older_git", [False, True])
@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_nothing_fetches_or_fails_in_a_partial_clone(lacking, older_git, origin, memory, clone, tmp_path, monkeypatch):
    origin.git("switch", "--detach", "HEAD~3")
    memory.decisions.record("Count by hand", evidence="till.py:3-6")
    origin.git("switch", "main")
    copy, there = clone(f"--filter={lacking}")
    before = objects(copy)
    if older_git:
        script = f'#!/bin/sh\nunset GIT_NO_LAZY_FETCH\nexec "{shutil.which("git")}" "$@"\n'
        write(tmp_path / "bin/git", script).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    there.ingest()
    assert there.decisions.stale() == []
    assert there.decisions.why("count by hand").decisions[0].evidence[0].source.path == "desk.py"
    assert "Count by hand" in there.recall("count by hand").text
    if lacking == "blob:none":
        assert there.decisions.impact(changed="HEAD~3") == []
    assert objects(copy) == before


def test_a_change_counts_where_the_earlier_text_is_missing(origin, memory, clone, tmp_path):
    record = memory.decisions.madr(memory.decisions.record("Count by hand", evidence="desk.py:3-6"))
    origin.commit(files={"docs/adr/0001-count.md": record})
    origin.commit(files={"desk.py": code("till").replace("= 4\n", "= 0\n")})
    with lorepath.open(tmp_path / "job.db", cwd=clone("--filter=blob:none")[0].root) as job:
        job.ingest()
        assert [each.title for each in job.decisions.impact(changed="HEAD~")] == ["Count by hand"]


@pytest.fixture
def disown(monkeypatch):
    """Git's own switch for behaving as if another user owned every repository."""
    return lambda: monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")


def test_a_refusal_is_named_with_a_remedy_that_works(origin, cli, memory, disown):
    disown()
    remedy = f"git config --global --add safe.directory {origin.root}"
    assert f"`{remedy}`" in cli("ingest").output
    assert f"`{remedy}`" in cli("doctor", code=1).output
    assert remedy in cli("ingest", "--strict", code=1).output
    assert texts(memory, "walrus") == ["Walrus."]
    origin.git(*remedy.split()[1:])
    cli("ingest", "--strict")
    cli("doctor")
    assert (texts(memory, "paint"), len(memory.projects.list())) == (["Paint the desk"], 1)


def test_a_refusal_neither_retires_documents_nor_reads_ignored_ones(origin, memory, home, disown):
    origin.commit(files={"build/kept.md": "Otter one.", "node_modules/kept.md": "Otter two.", "old.md": "Otter old."})
    origin.commit(files={".gitignore": "build/\n"})
    write(home / ".config/git/ignore", "mine.md\n")
    Repository(origin.root / "inner").commit(files={"a.md": "Otter inside."})
    for name, text in {".git/info/exclude": "local.md\n", "local.md": "Otter.", "mine.md": "Otter."}.items():
        origin.write(name, text)
    memory.ingest()
    disown()
    (origin.root / "old.md").unlink()
    origin.write("a.md", "Otter new.")
    memory.ingest()
    assert sorted(texts(memory, "otter")) == ["Otter new.", "Otter one.", "Otter two."]


def test_a_refused_clone_is_known_by_its_remote(origin, memory, clone, disown):
    origin.git("remote", "add", "origin", "https://example.com/shop.git")
    memory.ingest()
    copy, there = clone()
    copy.git("remote", "set-url", "origin", "git@example.com:shop")
    disown()
    there.ingest()
    assert (texts(there, "paint"), len(there.projects.list())) == (["Paint the desk"], 1)


def test_commits_whose_files_are_unknown_do_not_count_as_small(origin, clone):
    for number in range(5):
        origin.commit(f"fix: part {number}", {f"{number}/{each}.py": "" for each in range(20)})
    _, memory = clone("--filter=tree:0")
    memory.ingest()
    habits = [each.text for each in memory.persona.search("commits median messages")]
    assert habits and not any("median" in each for each in habits)

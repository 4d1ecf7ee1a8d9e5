import json
import shutil

import pytest

import lorepath
from tests.ingest.planted import claude_session, codex_session, texts
from tests.surroundings import Repository, write_lines


def session_in(home, folder, branch, said="Why do the coupon totals drift?", session="s1"):
    path = claude_session(home / f".claude/projects/gone/{session}.jsonl", folder, said, session=session)
    write_lines(path, [json.loads(path.read_text()) | {"gitBranch": branch}])


PLACES = [
    ("shop.worktrees/anything", None, True),
    ("shop-worktrees/ada/deleted/src", "ada/deleted", True),
    ("shop-deleted", "ada/deleted", True),
    ("shop-2", "ada/kept", True),
    ("merged", "merged", True),
    ("home/.codex/worktrees/a1b2/shop", None, True),
    ("home/.cursor/worktrees/shop/xyz", "HEAD", True),
    ("home/.squad/worktrees/1f9c", "ada/kept", True),
    ("far/shop-deleted", "deleted", True),
    ("worktrees/shop-deleted", "ada/deleted", True),
    ("worktrees/example.com/ada/shop/ada-deleted", "ada/deleted", True),
    ("wt-kept", "ada/kept", True),
    ("far/shop-docs", "deleted", False),
    ("far/workshop-deleted", "deleted", False),
    ("far/blog/kept", "ada/kept", False),
    ("shop-docs", "main", False),
    ("shop-docs", "deleted", False),
    ("shopping", "ada/kept", False),
    ("blog", "ada/kept", False),
    ("deleted", "deleted", False),
    ("blog.worktrees/kept", "ada/kept", False),
    ("home/.cursor/worktrees/blog/xyz", "ada/kept", False),
]


def test_a_folder_that_is_gone_is_placed_by_its_path_and_branch(memory, repo, home, tmp_path):
    repo.commit()
    repo.git("branch", "ada/kept")
    repo.git("branch", "merged")
    repo.git("checkout", "-q", "merged")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-d", "merged")
    for number, (place, branch, _) in enumerate(PLACES):
        session_in(home, tmp_path / place, branch, f"Coupon {number}", f"s{number}")
    memory.ingest(history=True)
    read = texts(memory, "coupon")
    assert [(place, branch, f"Coupon {number}" in read) for number, (place, branch, _) in enumerate(PLACES)] == PLACES


def test_a_folder_that_was_left_behind_among_the_worktrees_is_the_project_s(memory, repo, home, tmp_path):
    (tmp_path / "shop.worktrees/fix/node_modules").mkdir(parents=True)
    session_in(home, tmp_path / "shop.worktrees/fix", "fix")
    memory.ingest(history=True)
    assert texts(memory, "coupon")


def test_a_namesake_of_another_client_or_with_another_remote_stays_out(store, home, tmp_path):
    own = Repository(tmp_path / "workspaces/first/shop")
    own.git("remote", "add", "origin", "https://example.com/first/shop")
    session_in(home, tmp_path / "workspaces/second/shop", "main")
    place = home / ".codex/worktrees/1f/shop"
    codex_session(home / ".codex/sessions/rollout-1.jsonl", place, "Coupons.", remote="https://example.com/second/shop")
    with lorepath.open(store, cwd=own.root) as memory:
        assert memory.ingest(history=True).holdings.sessions == 0


def test_a_worktree_that_was_only_deleted_is_known_wherever_it_was(memory, repo, home, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "far/away")
    shutil.rmtree(tmp_path / "far")
    session_in(home, tmp_path / "far/away", "HEAD")
    assert memory.preview_history().files == {"claude-code": 1}
    memory.ingest(history=True)
    assert texts(memory, "coupon")


@pytest.mark.parametrize("bare", ["atlas/.bare", "atlas/atlas.git"])
def test_a_bare_repository_s_removed_worktrees_are_traced(store, repo, home, tmp_path, bare):
    repo.commit()
    repo.git("clone", "-q", "--bare", ".", tmp_path / bare)
    repo.git("-C", tmp_path / bare, "worktree", "add", "-q", "../main", "main")
    session_in(home, tmp_path / "atlas/fix", "fix")
    session_in(home, home / ".codex/worktrees/1f/atlas", "HEAD", "Round the coupons once.", "s2")
    with lorepath.open(store, cwd=tmp_path / "atlas/main") as memory:
        assert memory.ingest(history=True).holdings.sessions == 2


def test_another_repository_s_removed_worktree_is_no_project_of_its_own(memory, repo, home, tmp_path):
    Repository(tmp_path / "blog").commit("Start the blog")
    session_in(home, tmp_path / "blog.worktrees/fix", "fix")
    assert memory.ingest(history=True, all_projects=True).projects == {"blog": 1}

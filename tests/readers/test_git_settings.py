"""No setting of git's changes an answer, no read writes the index, and a repository cannot supply `git` itself."""

import os

import pytest

from lorepath.memories.changes.blame import blame
from lorepath.memories.staleness.moved_lines import Moves
from lorepath.readers import git, git_contents, git_removals
from tests.surroundings import write

SETTINGS = """
[color]
ui = always
diff = always
grep = always
status = always
[core]
abbrev = 5
attributesFile = ~/attributes
bigFileThreshold = 1
quotePath = true
[diff]
external = false
ignoreSubmodules = all
mnemonicPrefix = true
noprefix = true
orderFile = ~/missing
renameLimit = 1
renames = copies
submodule = log
[diff "upper"]
textconv = false
[blame]
ignoreRevsFile = ~/missing
markIgnoredLines = true
[format]
pretty = oneline
[grep]
patternType = fixed
[i18n]
logOutputEncoding = UTF-16
[log]
decorate = full
follow = true
showRoot = false
showSignature = true
[status]
branch = true
showUntrackedFiles = no
[submodule "lib"]
ignore = all
"""


def code(name, gap=" "):
    return "".join(f"{name}_{number}{gap}={gap}'{number}'\n" for number in range(20))


@pytest.fixture
def first(repo):
    files = {"färe.py": code("fare"), "a.py": code("a"), "b.py": code("b"), ".gitattributes": "färe.py diff=upper\n"}
    commit = repo.commit("Add the fares", files | {".gitmodules": '[submodule "lib"]\npath = lib\n'})
    repo.git("checkout", "-q", "-b", "quotes")
    (repo.root / "a.py").unlink()
    (repo.root / "b.py").unlink()
    (repo.root / "lib").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
    moved = {"c.py": code("a") + "more\n", "d.py": code("b") + "more\n"}
    repo.commit("Tidy", moved | {"färe.py": code("fare", "").replace("'", '"')})
    repo.write("new.py", "untracked\n")
    return commit


def answers(root, first):
    head = git.commit_of(root)
    return (
        list(git.commits(root, head)),
        git_contents.patches(root, [first, head]),
        blame(root, "färe.py"),
        git.line_additions(root, "färe.py", [1]),
        git.changes_since(root, first),
        git.uncommitted(root),
        git.branch_traces(root),
        git.has_text(root, "a_1"),
        git_removals.History(root).fate("a.py"),
        list(git_removals.edits_of(root, "a_1", ["*.py"])),
    )


def test_the_user_s_settings_change_no_answer(repo, first, monkeypatch):
    plain = answers(repo.root, first)
    assert plain[2] == {first: 20} and ("a.py", "c.py") in plain[4]
    write(os.path.expanduser("~/attributes"), "*.py -diff\n")
    with (repo.root / ".git/config").open("a") as config:
        config.write(SETTINGS)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    monkeypatch.setenv("GIT_ICASE_PATHSPECS", "1")
    assert answers(repo.root, first) == plain


def test_no_read_writes_the_index_or_takes_a_touched_file_for_changed(repo, first, cli):
    head, index = git.commit_of(repo.root), repo.root / ".git/index"
    os.utime(repo.root / "c.py", (1, 1))
    before = index.stat().st_ino, index.stat().st_mtime_ns
    answers(repo.root, first)
    cli("check", "--since", "main")
    assert git.changes_since(repo.root, head) == []
    assert list(Moves(repo.root).candidate_files("a.py", head, ["a_1 = '1'"])) == []
    assert (index.stat().st_ino, index.stat().st_mtime_ns) == before


def test_a_git_in_the_repository_s_folder_is_not_run(repo, monkeypatch):
    head = repo.commit()
    repo.write("git", "#!/bin/sh\necho planted\n").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join((".", "", os.environ["PATH"])))
    assert git.commit_of(repo.root) == head

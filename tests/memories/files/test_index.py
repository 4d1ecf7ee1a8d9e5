import shutil

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.store import file_words
from lorepath.store.file_words import BLOCK_FILES, FileWords, ListedFile
from tests.surroundings import stored_bytes, write


def paths(memory, query):
    return [each.path for each in memory.files(query)]


def indexed(memory):
    with workspace_of(memory).read() as graph:
        checkouts = file_words.checkouts_of(graph.db, workspace_of(memory).here.family)
        return [file.path for each in checkouts for file in FileWords(graph.db, each).files]


@pytest.mark.both_engines
def test_only_changed_files_are_read_again(memory, repo):
    repo.commit(files={"a.py": "walrus = 1\n", "b.py": "heron = 1\n", "c.py": "otter = 1\n"})
    assert [memory.ingest().files_indexed for _ in range(2)] == [3, 0]
    repo.write("b.py", "stork = 1\n")
    (repo.root / "a.py").unlink()
    assert memory.ingest().files_indexed == 1
    assert [paths(memory, word) for word in ("heron", "stork", "otter")] == [[], ["b.py"], ["c.py"]]
    assert sorted(indexed(memory)) == ["b.py", "c.py"]


def test_words_stay_with_their_files_across_blocks(memory):
    def counted(number, word):
        return ListedFile(f"{number}.py", "", "code", 1), {f"{word}{number}": 1 + number % 300, "all": 1}

    last = BLOCK_FILES + 5
    with workspace_of(memory).write() as writer:
        FileWords(writer.db, "c").update("p", [counted(number, "old") for number in range(last + 1)])
        FileWords(writer.db, "c").update("p", [counted(7, "new"), counted(9999, "new")], {"0.py", f"{last - 1}.py"})
        index = FileWords(writer.db, "c")
        found = index.postings(["old0", "old7", "new7", "old8", "old299", f"old{last}", "new9999", "all"])
    assert sorted(found.pop("all").files) == list(range(last))
    assert {term: (index.files[at].path, count) for term, ((at,), (count,)) in found.items()} == {
        "new7": ("7.py", 8),
        "old8": ("8.py", 9),
        "old299": ("299.py", 255),
        f"old{last}": (f"{last}.py", 1 + last % 300),
        "new9999": ("9999.py", 100),
    }


def test_no_word_of_a_file_is_stored_and_a_secret_is_not_even_hashed(memory, repo, store):
    repo.commit(files={"a.py": 'zanzibar = 1\npassword = "kx7Qm2Zp9Lw4"\n'})
    memory.ingest()
    assert paths(memory, "zanzibar") == ["a.py"]
    assert b"zanzibar" not in stored_bytes(store)
    assert paths(memory, "kx7Qm2Zp9Lw4") == []


def test_untracked_files_and_links_are_not_read(memory, repo, tmp_path):
    (repo.root / "link.py").symlink_to(write(tmp_path / "outside.py", "walrus = 1\n"))
    repo.commit(files={"a.py": "heron = 1\n", "moved/b.py": "x = 1\n"})
    repo.write("scratch.py", "walrus = 1\n")
    shutil.rmtree(repo.root / "moved")
    (repo.root / "moved").symlink_to(write(tmp_path / "away/b.py", "walrus = 1\n").parent)
    memory.ingest()
    assert (paths(memory, "heron"), paths(memory, "walrus")) == (["a.py"], [])


def test_outside_git_only_code_is_read(memory):
    write("a.py", "walrus = 1\n")
    write("accounts.csv", "walrus\n")
    memory.ingest()
    assert paths(memory, "walrus") == ["a.py"]


def test_a_hook_reads_no_source_file_and_files_answers_from_history(memory, repo):
    repo.commit("Count the herons", {"src/birds.py": "walrus = 1\n"})
    memory.sessions.capture(None)
    assert indexed(memory) == []
    assert [paths(memory, word) for word in ("herons", "birds", "walrus")] == [["src/birds.py"], ["src/birds.py"], []]


@pytest.mark.both_engines
def test_a_forgotten_source_leaves_the_index_until_it_says_something_new(memory, repo):
    repo.commit(files={"pay/a.py": "walrus = 1\n", "payroll.py": "walrus = 1\n"})
    memory.ingest()
    assert memory.forget(source="pay", dry_run=True).files == 1
    assert len(indexed(memory)) == 2
    memory.forget(source="pay")
    assert indexed(memory) == ["payroll.py"]
    repo.write("pay/a.py", "walrus = 1\nheron = 2\n")
    memory.ingest(reread=True)
    assert paths(memory, "walrus") == ["payroll.py"]
    assert paths(memory, "heron") == ["pay/a.py"]


@pytest.mark.both_engines
def test_a_forgotten_project_leaves_no_file_until_that_changes(memory, repo, store):
    repo.commit(files={"zanzibar.py": "walrus = 1\n", "b.py": "x = 1\n"})
    memory.ingest()
    memory.forget(project="shop")
    assert b"zanzibar" not in stored_bytes(store)
    repo.write("b.py", "x = 22\n")
    memory.ingest()
    assert indexed(memory) == ["b.py"]


def test_a_removed_worktree_takes_its_index_with_it(memory, repo, store, tmp_path):
    repo.commit(files={"a.py": "x = 1\n"})
    repo.git("worktree", "add", "-q", tmp_path / "side")
    memory.ingest()
    with lorepath.open(store, cwd=tmp_path / "side") as side:
        side.ingest()
    assert indexed(memory) == ["a.py", "a.py"]
    repo.git("worktree", "remove", tmp_path / "side")
    memory.ingest()
    assert indexed(memory) == ["a.py"]

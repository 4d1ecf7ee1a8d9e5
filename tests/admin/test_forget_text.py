"""What is barred is the forgotten text, and not its place."""

import shutil

import pytest

import lorepath
from tests.surroundings import Repository, stored_bytes, write

OLD = "The quokka key is kept under the mat by the door."
NEW = "Ask the heron desk for a badge."
FORMS = {
    "README.md": "# Shop\n\n## Access\n\n{}\n",
    "AGENTS.md": "# Rules\n\n- When you need to come in: {}\n",
    "docs/adr/0001-access.md": "# Lock the office\n\nStatus: accepted\n\n## Context\n\n{}\n\n"
    "## Decision\n\nWe lock the office at night.\n",
}


def texts(memory, word):
    return [each.text for each in memory.search(word, k=20) if word in each.text]


def forget(memory, how, name):
    if how == "id":
        return memory.forget(memory.search("quokka")[0].id)
    return memory.forget(source=name) if how == "source" else memory.forget(project="shop")


@pytest.mark.crossed
@pytest.mark.parametrize("how", ["id", "source", "project"])
@pytest.mark.parametrize("name", FORMS)
def test_new_text_is_read_where_forgotten_text_stood(name, how, memory, repo, store, tmp_path):
    repo.commit(files={name: FORMS[name].format(OLD)})
    memory.ingest()
    memory.export(tmp_path / "older.jsonl")
    forget(memory, how, name)
    repo.commit(files={name: FORMS[name].format(NEW)})
    memory.ingest()
    memory.import_log(tmp_path / "older.jsonl")
    assert NEW in texts(memory, "heron")[0]
    assert memory.doctor().problems == ()

    repo.git("worktree", "add", "-q", tmp_path / "side", "HEAD~1")
    with lorepath.open(store, cwd=tmp_path / "side") as side:
        assert side.ingest().forgotten
    repo.write(name, FORMS[name].format(OLD))
    memory.ingest(reread=True)
    assert texts(memory, "heron") == []
    assert b"quokka" not in stored_bytes(store)
    assert memory.doctor().problems == ()


@pytest.mark.parametrize("how", ["source", "project"])
def test_an_unrelated_repository_in_the_folder_is_read(how, memory, repo, store):
    repo.commit(files={"README.md": FORMS["README.md"].format(OLD)})
    memory.ingest()
    forget(memory, how, "README.md")
    shutil.rmtree(repo.root / ".git")
    Repository(repo.root).commit("Start anew", {"README.md": FORMS["README.md"].format(NEW)})
    with lorepath.open(store) as other:
        other.ingest()
        assert texts(other, "heron") == [NEW]


@pytest.mark.parametrize(
    ("edited", "secret"),
    [
        (OLD, b"quokka"),
        (f"Note that {OLD[:-1].lower()}, as ever.", b"quokka"),
        (OLD.replace("kept under", "kept\nunder").replace("quokka", "**quokka**"), b"quokka"),
        (OLD.replace("kept", "hidden"), b"quokka"),
        (OLD.replace("kept ", ""), b"quokka"),
        (OLD.replace("the mat", "the red mat"), b"quokka"),
        ("Type wombat77 at the gate.", b"wombat77"),
        ("pin: okapi", b"okapi"),
    ],
)
def test_an_edited_section_is_read_without_what_was_forgotten(edited, secret, memory, store):
    write("README.md", FORMS["README.md"].format(f"{OLD} Its code is wombat77.\n\npin: okapi"))
    memory.ingest()
    forget(memory, "id", "README.md")
    write("README.md", FORMS["README.md"].format(f"{edited}\n\n{NEW}"))
    report = memory.ingest()
    assert secret not in stored_bytes(store)
    assert "[forgotten]" in texts(memory, "heron")[0]
    assert any("Forgotten text still stands in README.md:" in each for each in report.notices)


def test_a_long_document_is_read_without_what_was_forgotten(memory, store, monkeypatch):
    monkeypatch.setattr("lorepath.ingest.documents.LONG_BYTES", 1)
    write("README.md", FORMS["README.md"].format(OLD))
    memory.ingest()
    forget(memory, "id", "README.md")
    write("README.md", FORMS["README.md"].format(f"{OLD} {NEW}"))
    assert memory.ingest().forgotten == 1
    assert texts(memory, "heron") == [f"[forgotten]. {NEW}"]
    assert b"quokka" not in stored_bytes(store)


def test_a_sentence_is_read_once_its_secret_has_been_replaced(memory):
    write("README.md", FORMS["README.md"].format("The code of the quokka gate is wombat77."))
    memory.ingest()
    forget(memory, "id", "README.md")
    write("README.md", FORMS["README.md"].format("The code of the quokka gate is private."))
    memory.ingest()
    assert texts(memory, "quokka") == ["The code of the quokka gate is private."]


def test_a_sentence_that_another_section_has_too_stays_there(memory):
    write("README.md", f"# Shop\n\n## Access\n\n{OLD} {NEW}\n\n## Guests\n\n{NEW} Wear it.\n")
    memory.ingest()
    assert forget(memory, "id", "README.md").still_in == ("README.md",)
    memory.ingest(reread=True)
    assert texts(memory, "heron") == [f"{NEW} Wear it."]


CODE = "".join(f"quokka_{n} = {n}\n" for n in range(8))


def files_with(memory, word):
    return [each.path for each in memory.files(word)]


@pytest.mark.parametrize("when", ["before the move", "after the move", "after the move was read"])
def test_a_source_file_stays_out_of_the_index_under_a_new_name(when, memory, repo):
    repo.commit(files={"a.py": CODE})
    memory.ingest()
    if when == "before the move":
        memory.forget(source="a.py")
    repo.git("mv", "a.py", "b.py")
    repo.commit()
    if when == "after the move was read":
        memory.ingest()
        assert memory.forget(source="a.py").other_files == ("b.py",)
    elif when == "after the move":
        memory.forget(source="a.py")
    memory.ingest()
    assert files_with(memory, "quokka") == []
    for added in ("heron = 1\n", "heron = 2\n"):
        repo.write("b.py", CODE + added)
        memory.ingest()
        assert (files_with(memory, "quokka"), files_with(memory, "heron")) == ([], ["b.py"])

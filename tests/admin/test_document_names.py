"""A file that git calls a rename is the forgotten one only if it holds all of its text."""

import pytest

REPORT = "# Report\n\n## Process\n\nWe review the budget with the team.\nTwo people check each invoice.\n\n## Notes\n\n"
NOTES = "The quokka left.\nThe audit is due.\n"


@pytest.mark.parametrize(
    ("notes", "is_same"),
    [
        (NOTES + "\nA seal came.\n", True),
        (NOTES.replace("\n", "\nA seal came.\n", 1), True),
        ("A seal came.\nThe audit is due.\n", False),
    ],
)
@pytest.mark.parametrize("began_blank", [False, True])
def test_a_rename_with_edits_is_erased_only_if_it_kept_every_line(memory, repo, notes, is_same, began_blank):
    for text in (REPORT, REPORT + NOTES)[not began_blank :]:
        repo.commit(files={"a.md": text})
        memory.ingest()
    repo.git("mv", "a.md", "b.md")
    repo.commit(files={"b.md": REPORT + notes})
    assert repo.git("show", "--format=", "--name-status").startswith("R")
    memory.ingest()
    assert memory.forget(source="a.md").other_files == (("b.md",) if is_same else ())
    memory.ingest()
    assert memory.search("quokka") == []
    assert is_same or memory.search("seal")

"""The cases of the explorer's questions that need no browser."""

import lorepath
from lorepath.browsing.transcripts import reading_order
from tests.surroundings import chat


def test_a_branch_of_a_branch_is_read_where_it_forked_and_the_outer_one_then_goes_on():
    parents = {"ask": None, "a": "ask", "live": "ask", "a1": "a", "a2": "a", "end": "live", "a11": "a1", "again": None}
    assert list(reading_order(parents, {"ask", "live", "end"})) == [
        ("again", "again", 1),
        ("ask", None, 0),
        ("a", "a", 1),
        ("a1", "a1", 2),
        ("a11", "a1", 2),
        ("a2", "a", 1),
        ("live", None, 0),
        ("end", None, 0),
    ]


def test_a_transcript_has_activations_in_their_place_and_nothing_of_what_was_forgotten(memory, tmp_path):
    said = ("Rebuild staging.", "The key is under the mat.", "Thanks.")
    memory.ingest([chat(tmp_path / "chat.jsonl", *said)])
    package = memory.recall("staging", save=True).id
    memory.packages.activate(package, thread="t1")
    memory.ingest([chat(tmp_path / "chat.jsonl", *said, "Goodbye.")])
    memory.forget(memory.search("mat")[0].id)
    read = memory.browsing.transcript("t1")
    assert [each.text for each in read.items] == [said[0], said[2], f"Activated package {package}", "Goodbye."]
    assert (read.total, read.last) == (4, read.items[-1].id)


def test_a_subagents_subagent_is_listed_under_the_session_and_found_through_it(memory):
    memory.threads.append("main", "Speed up the shop.")
    memory.threads.start("helper", parent="main")
    memory.threads.append(memory.threads.start("digger", parent="helper"), "The walrus index is missing.")
    (found,) = memory.browsing.conversations("walrus").items
    assert (found.thread.title, len(found.subagents)) == ("Speed up the shop.", 2)
    assert found.match.text == "The walrus index is missing."


def test_paths_are_from_the_root_wherever_the_explorer_was_started(memory, repo, store):
    repo.commit("Describe the shop", {"README.md": "# Shop\n"})
    repo.commit("Describe the docs", {"docs/README.md": "# Docs\n"})
    memory.ingest()
    with lorepath.open(store, cwd=repo.root / "docs") as inside:
        assert [each.subject for each in inside.browsing.file("README.md").why.changes] == ["Describe the shop"]
        assert inside.browsing.named_by("README.md").files == ["README.md"]

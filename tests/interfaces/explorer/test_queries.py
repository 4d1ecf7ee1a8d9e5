"""The cases of the explorer's questions that need no browser."""

import shutil

import pytest
from msgspec.structs import replace

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.errors import NotFoundError, PolicyError
from lorepath.interfaces.explorer.agent_view import may_see
from lorepath.interfaces.explorer.queries import Queries
from lorepath.interfaces.explorer.routes import WRITES
from lorepath.interfaces.explorer.transcripts import reading_order
from lorepath.workspace.user_folders import config_folder
from tests.surroundings import Repository, chat, write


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
    read = Queries(memory).transcript("t1")
    assert [each.text for each in read.items] == [said[0], said[2], f"Activated package {package}", "Goodbye."]
    assert (read.total, read.last) == (4, read.items[-1].id)


def test_a_subagents_subagent_is_listed_under_the_session_and_found_through_it(memory):
    memory.threads.append("main", "Speed up the shop.")
    memory.threads.start("helper", parent="main")
    memory.threads.append(memory.threads.start("digger", parent="helper"), "The walrus index is missing.")
    (found,) = Queries(memory).conversations("walrus").items
    assert (found.thread.title, len(found.subagents)) == ("Speed up the shop.", 2)
    assert found.match.text == "The walrus index is missing."


def test_paths_are_from_the_root_wherever_the_explorer_was_started(memory, repo, store):
    repo.commit("Describe the shop", {"README.md": "# Shop\n"})
    repo.commit("Describe the docs", {"docs/README.md": "# Docs\n"})
    memory.ingest()
    with lorepath.open(store, cwd=repo.root / "docs") as inside:
        assert [each.subject for each in Queries(inside).file("README.md").why.changes] == ["Describe the shop"]
        assert Queries(inside).named_by("README.md").files == ["README.md", "docs/README.md"]
        WRITES["/api/add_note"](inside, {"text": "Keep it short.", "files": "README.md\n*.txt\n"})
        assert inside.notes()[0].cues.files == ("README.md", "*.txt")


def test_a_project_without_a_checkout_here_is_not_judged_by_the_explorers_own(memory, repo, store, tmp_path):
    repo.commit(files={"till.py": "OPEN = 9\n"})
    blog = Repository(tmp_path / "blog")
    blog.commit("Add the feed", {"feed.py": "FORMAT = 'atom'\n"})
    with lorepath.open(store, cwd=blog.root) as there:
        there.ingest()
        there.decisions.record("Publish Atom", evidence="feed.py:1", affects="feed.py")
    shutil.rmtree(blog.root)
    visited = memory.in_project("blog")
    assert visited.decisions.stale() == []
    why = Queries(visited).file("feed.py").why
    assert [each.title for each in why.decisions] == ["Publish Atom"]
    assert [each.subject for each in why.changes] == ["Add the feed"]
    for elsewhere in (visited, memory.in_project(None)):
        with pytest.raises(NotFoundError):
            Queries(elsewhere).file("till.py")


@pytest.mark.parametrize(("private", "is_shown"), [("hr/", True), ("invoice.py", False), ("test_invoice.py", False)])
def test_a_trial_is_refused_only_if_it_names_or_quotes_what_the_explorer_may_not_see(
    memory, repo, store, private, is_shown
):
    repo.commit(files={"README.md": "# Shop\n"})
    repo.write("invoice.py", "def render_invoice(): ...\n")
    repo.write("test_invoice.py", "\n")
    repo.git("add", ".")
    memory.ingest()
    rules = f"{{labels: [{{paths: [{private}], label: x}}], rules: [{{effect: deny, label: x, subject: [ui]}}]}}"
    write(config_folder() / "lorepath.yaml", f"id: shop\npolicy: {rules}\n")
    with lorepath.Memory(store, channel="ui") as explorer:
        if is_shown:
            assert "test_invoice.py" in Queries(explorer).trial("fix render_invoice").package.text
        else:
            with pytest.raises(PolicyError):
                Queries(explorer).trial("fix render_invoice")


def test_an_item_that_quotes_a_withheld_one_is_not_shown_in_a_trial(memory):
    item = memory.show(memory.remember("Invoices are monthly."))
    allowed, withheld = memory.remember("Pay is weekly."), memory.remember("Pay is rising.", labels="x")
    write(config_folder() / "lorepath.yaml", "id: shop\npolicy: {rules: [{effect: deny, label: x}]}\n")
    with workspace_of(memory).read() as graph:
        quoting = ([replace(item, details={"quotes": [each]})] for each in (allowed, withheld))
        assert [may_see(workspace_of(memory), graph, each) for each in quoting] == [True, False]


def test_usage_in_the_owners_own_scope_counts_what_is_there_and_a_projects_does_not(memory):
    def facts(seen):
        return next(
            one.used for one in seen.blueprints.usage() if (one.memory, one.limit) == ("knowledge", "max_nodes")
        )

    memory.remember("I work mornings.", user=True)
    assert (facts(memory.in_project(None)), facts(memory)) == (1, 0)

import pytest

import lorepath
from lorepath.core.text.tokens import count_tokens

CODE = "".join(f"setting_{number} = {number}\n" for number in range(1, 31))


@pytest.fixture
def decision(repo, memory):
    repo.commit(files={"src/http.py": CODE})
    return memory.decisions.record(
        "Use exponential backoff",
        question="How should the client retry?",
        because="Fixed delays made outages longer",
        rejected=[("Fixed delay", "Synchronises the clients"), "No retries"],
        assume="The server is idempotent",
        evidence="src/http.py:3-4",
        tradeoffs="Slower recovery",
        affects="src",
        confidence=0.8,
        reversibility="easy",
    )


def substance(found):
    return (
        (found.title, found.choice, found.reason, found.status, found.confidence, found.question.text),
        [(each.text, each.reason) for each in found.alternatives],
        [each.text for each in (*found.assumptions, *found.tradeoffs, *found.evidence)],
        (found.affects, found.details["reversibility"], found.occurred_at),
    )


def test_why_answers_by_words_id_and_path(memory, decision):
    for query in ("how do we retry", decision[:8], "src/http.py", "./src/http.py:3", "fixed delay"):
        (found,) = memory.decisions.why(query).decisions
        assert found.id == decision
    assert [(each.text, each.reason) for each in found.alternatives] == [
        ("Fixed delay", "Synchronises the clients"),
        ("No retries", None),
    ]
    assert found.evidence[0].text == "setting_3 = 3\nsetting_4 = 4"
    assert found.evidence[0].source.hash
    assert {step.relation for step in found.path} == {"answers", "rejects", "assumes", "supports", "accepts", "affects"}
    assert memory.decisions.why("giraffes").decisions == ()


def test_the_command_line_draws_a_tree_json_and_mermaid(cli):
    old = cli.json("decision", "record", "Poll for jobs", "--rejected", "Push", "Needs a broker")["id"]
    new = cli.json("decision", "record", "Stream jobs", "--supersedes", old)["id"]
    tree = cli("why", old).stdout
    assert "Superseded by (accepted): Stream jobs" in tree
    assert "Needs a broker" in tree
    (found,) = cli.json("why", old)["decisions"]
    assert (found["status"], found["superseded_by"][0]["id"]) == ("superseded", new)
    assert f'n{new} -->|"supersedes"| n{old}' in cli("why", old, "--format", "mermaid").stdout
    assert [each["id"] for each in cli.json("decision", "list", "--status", "accepted")["decisions"]] == [new]


def test_a_decision_linked_to_a_file_later_is_found_by_that_file(repo, memory, decision):
    repo.write("setup.cfg", "")
    memory.graph.link(decision, "affects", "setup.cfg")
    assert [each.id for each in memory.decisions.why("setup.cfg").decisions] == [decision]
    assert [each.id for each in memory.decisions.impact("setup.cfg")] == [decision]


def test_the_usual_path_runs_from_question_to_outcome(memory):
    decisions = memory.decisions
    question = decisions.add("question", "Where do sessions live?")
    decisions.add("evidence", "A prototype worked", to=decisions.add("hypothesis", "In cookies", to=question))
    own = decisions.record("Use cookies", answers=question, obligations="Rotate the key", status="proposed")
    assert [each.kind for each in decisions.open()] == ["obligation", "question"]
    decisions.accept(own)
    decisions.close(decisions.open()[0].id)
    assert decisions.open() == []
    action = decisions.add("action", "Shipped it", to=own)
    outcome = decisions.outcome(action, "Cookies grew too large", invalidates=own)
    assert [(each.id, each.status) for each in decisions.get(own).outcomes] == [(outcome, "failed")]
    assert [(each.id, each.through[0].id) for each in decisions.invalidated()] == [(own, outcome)]


def test_a_superseded_decision_leaves_nothing_open(memory):
    memory.decisions.record("Stream jobs", supersedes=memory.decisions.record("Poll", obligations="Tune the interval"))
    assert memory.decisions.open() == []


def test_a_revert_invalidates_the_commit_and_the_decision_that_it_carried_out(repo, memory, decision):
    repo.commit("Add jitter", {"src/jitter.py": "x = 1\n"})
    memory.ingest()
    (commit,) = [each for each in memory.graph.query(kinds="commit").nodes if "jitter" in each.text]
    memory.graph.link(commit.id, "implements", decision)
    repo.git("revert", "--no-edit", "HEAD")
    memory.ingest()
    assert {each.id for each in memory.decisions.invalidated()} == {commit.id, decision}


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda m, own: m.decisions.record("Poll", rejected={"poll.": "Slow"}), "chosen-or-rejected"),
        (lambda m, own: m.decisions.add("alternative", "Use exponential backoff", to=own), "chosen-or-rejected"),
        (lambda m, own: m.decisions.add("hypothesis", "Fixed delay", to=own), "chosen-or-rejected"),
        (lambda m, own: m.graph.link(own, "depends_on", own), "no-cycle"),
        (lambda m, own: m.graph.link(own, "supersedes", own), "no-cycle"),
        (lambda m, own: m.graph.link("README.md", "assumes", own), "allowed-edge"),
        (lambda m, own: m.decisions.record("Poll", assume="x", depends_on="0" * 14), "Nothing here has the id"),
        (lambda m, own: m.decisions.record("Poll", evidence="src/http.py:29-31"), "30 lines"),
        (lambda m, own: m.decisions.record("Poll", evidence="missing.py"), "cannot be cited"),
        (lambda m, own: m.decisions.record(" ", choice="Poll"), "no title"),
        (lambda m, own: m.decisions.add("claim", "src/http.py", cite=True), "Only evidence"),
    ],
)
def test_a_refused_write_names_the_rule_and_changes_nothing(repo, memory, decision, write, message):
    repo.write("README.md", "")
    before = memory.graph.snapshot(), memory.status()
    with pytest.raises(lorepath.LorepathError, match=message):
        write(memory, decision)
    assert (memory.graph.snapshot(), memory.status()) == before
    assert memory.graph.check() == []


def test_a_summary_fits_its_limit_and_keeps_what_matters(memory, decision):
    options = {f"Option {name}": "it is slow " * 60 for name in "ABC"}
    own = memory.decisions.record("Use a queue", because="bursts " * 400, rejected=options, depends_on=decision)
    summary = memory.decisions.summary(own)
    assert count_tokens(summary.text) <= 300
    assert all(part in summary.text for part in ("Use a queue (accepted)", "bursts", *options, decision))
    with pytest.raises(lorepath.InputError, match="Allow at least"):
        memory.decisions.summary(own, max_tokens=5)


def test_a_summary_is_marked_as_its_decision_is(repo, memory, decision):
    summary = memory.decisions.summary(decision).id
    repo.write("src/http.py", "")
    memory.decisions.record("Use a circuit breaker", supersedes=decision)
    assert (memory.show(summary).status, memory.show(summary).stale) == ("superseded", True)


def test_recall_brings_reasons_files_paths_and_neighbourhoods(memory, decision):
    for package in (
        memory.recall("tidy src/http.py"),
        memory.recall(decision=decision),
        memory.recall(around="src/http.py"),
    ):
        assert "Fixed delays made outages longer" in package.text
        assert "Synchronises the clients" in package.text


def test_an_exported_decision_is_not_a_second_one(repo, memory, decision, cli):
    before = memory.decisions.get(decision)
    cli("decision", "export", decision, "docs/decisions/0001-backoff.md")
    memory.ingest()
    assert memory.decisions.list() == [before]
    assert [each.id for each in memory.decisions.why("docs/decisions/0001-backoff.md").decisions] == [decision]
    record = "# 2. Break\n\n## Status\n\nAccepted\n\nSupersedes [1](0001-backoff.md)\n\n## Decision\n\nUse a breaker.\n"
    repo.write("docs/decisions/0002-break.md", record)
    memory.ingest()
    assert [each.title for each in memory.decisions.get(decision).superseded_by] == ["Break"]
    assert memory.graph.check() == []


def test_an_export_that_was_edited_takes_the_place_of_the_decision(repo, memory, decision):
    repo.write("docs/adr/0001-backoff.md", memory.decisions.madr(decision).replace("outages", "incidents"))
    memory.ingest()
    (current,) = memory.decisions.list(status="accepted")
    assert (current.reason, current.supersedes[0].id) == ("Fixed delays made incidents longer", decision)


@pytest.mark.parametrize("elsewhere", [{"store": "empty.db"}, {"store": "memory.db", "project": "other"}])
def test_exports_read_back_elsewhere_with_their_links(repo, memory, decision, tmp_path, elsewhere):
    repo.write("docs/adr/0002-b.md", memory.decisions.madr(decision))
    repo.write("docs/adr/0001-a.md", memory.decisions.madr(memory.decisions.record("Queue", depends_on=decision)))
    with lorepath.open(tmp_path / elsewhere["store"], elsewhere.get("project")) as other:
        other.ingest([repo.root])
        queue, backoff = other.decisions.list()
        assert substance(backoff) == substance(memory.decisions.get(decision))
        assert [each.id for each in queue.depends_on] == [backoff.id]
        assert (other.decisions.stale(), other.graph.check()) == ([], [])


def test_undoing_the_edit_of_an_export_restores_the_decision(repo, memory, decision):
    text = memory.decisions.madr(decision)
    for version in (text, text.replace("outages", "incidents"), text.replace("\n", "\r\n")):
        repo.write("docs/adr/0001-backoff.md", version)
        memory.ingest()
    assert [(each.id, each.status) for each in memory.decisions.list()] == [(decision, "accepted")]
    assert memory.graph.check() == []

import pytest

import lorepath
from lorepath.core.errors import InputError
from tests.surroundings import chat, stored_bytes
from tests.workspace.blueprint.deployment import own_blueprint, texts


def readme(text):
    return {"README.md": f"# Shop\n\n{text}\n"}


@pytest.fixture
def package(memory, repo):
    repo.commit(files=readme("The queue drains daily."))
    memory.ingest()
    memory.remember("The queue has keys.", labels="secret")
    return memory.recall("queue", max_tokens=900, save=True)


def id_of(package, word):
    return next(each.id for each in package.items if word in each.text)


def test_it_is_saved_whole(memory, package):
    shown = memory.packages.show(package.id[:8])
    assert (shown.text, shown.tokens, shown.recipe) == (package.text, package.tokens, package.recipe)
    assert (shown.namespace.project, shown.labels, shown.summary) == ("shop", ("secret",), package.summary)
    assert [each.source for each in shown.items] == [each.source for each in package.items]
    assert [(each.id, each.stale) for each in memory.packages.list()] == [(package.id, False)]


def test_every_kind_of_recipe_is_activated_as_it_was_saved(memory, package):
    memory.threads.append("t", "Drain the queue.")
    memory.threads.assert_fact("t", "port", "80")
    decision = memory.decisions.record("Bound the queue", because="It grows.", evidence="README.md:3-3")
    memory.graph.add("module", "queue")
    memory.graph.link("queue", "uses", "README.md")
    for recipe in ({"thread": "t"}, {"decision": decision}, {"around": "queue"}, {}):
        saved = memory.recall(**recipe, save=True)
        assert memory.packages.changes(saved.id) == []
        assert memory.packages.activate(saved.id, task="x").package.text == saved.text


def test_activation_and_deactivation_are_events_on_the_threads_path(memory, package):
    memory.threads.append("t", "Hello.")
    given = memory.packages.activate(package.id, thread="t")
    assert [each.active for each in memory.packages.activations(thread="t")] == [True]
    memory.packages.deactivate(package.id[:8], thread="t")
    assert [each.kind for each in memory.threads.window("t")] == ["turn", "activation", "deactivation"]
    (told,) = memory.packages.activations(thread="t")
    assert (told.id, told.active, told.package.text) == (given.id, False, package.text)
    with pytest.raises(InputError, match="not active"):
        memory.packages.deactivate(package.id, thread="t")


def test_an_activation_on_an_abandoned_branch_is_not_active(memory, package):
    start = memory.threads.append("t", "Hello.")
    memory.packages.activate(package.id, thread="t")
    memory.threads.branch("t", at=start)
    assert [each.active for each in memory.packages.activations(thread="t")] == [False]


def test_tasks_are_told_apart(memory, package):
    memory.packages.activate(package.id, task="deploy-2")
    assert memory.packages.activations(task="deploy") == []
    assert [each.task for each in memory.packages.activations(task="deploy-2")] == ["deploy-2"]
    with pytest.raises(InputError, match="--thread or --task"):
        memory.packages.activate(package.id)


def test_a_transcript_that_grows_after_an_activation_has_no_branch(memory, package, tmp_path):
    memory.ingest(chat(tmp_path / "c.jsonl", "One?", "Yes."))
    memory.packages.activate(package.id, thread="t1")
    memory.ingest(chat(tmp_path / "c.jsonl", "One?", "Yes.", "Two?", "No."))
    assert [each.branch_points for each in memory.threads.list()] == [0]
    assert [each.active for each in memory.packages.activations(thread="t1")] == [True]
    memory.packages.deactivate(package.id, thread="t1")
    assert [each.active for each in memory.packages.activations(thread="t1")] == [False]


def test_it_knows_of_an_edit_and_activation_withholds_the_old_text(memory, repo, package):
    repo.commit(files=readme("The queue drains weekly."))
    memory.ingest()
    assert [(each.id, each.what) for each in memory.packages.changes(package.id)] == [
        (id_of(package, "daily"), "it was edited")
    ]
    assert "daily" in memory.packages.show(package.id).text
    assert texts(memory.packages.activate(package.id, task="t").package.items) == ["The queue has keys."]


def test_activation_marks_what_has_been_superseded(memory):
    old = memory.decisions.record("Bound the queue")
    package = memory.recall("queue", save=True)
    new = memory.decisions.record("Drop the limit", supersedes=old)
    assert f"superseded by {new}" in memory.packages.activate(package.id, task="t").package.text


def test_a_package_about_the_past_is_not_outdated_by_the_present(memory, repo, package):
    repo.commit(files=readme("The queue drains weekly."), date="2026-05-01T00:00:00Z")
    memory.ingest()
    past = memory.recall("queue", as_of="2026-04-01", save=True)
    assert "daily" in memory.packages.activate(past.id, task="t").package.text


def test_what_was_told_from_other_projects_can_be_asked_for(memory, store):
    with lorepath.open(store, project="blog") as other:
        other.remember("The queue is elsewhere.")
    package = memory.recall("queue", all_projects=True, save=True)
    memory.packages.activate(package.id, task="t")
    assert "elsewhere" in memory.packages.activations(task="t")[0].package.text


def test_refresh_shows_the_difference_and_keeps_one_package_current(memory, repo, package):
    def current():
        return [each.id for each in memory.packages.list() if not each.superseded_by]

    repo.commit(files=readme("The queue drains weekly."))
    result = memory.packages.refresh(package.id)
    assert "-> The queue drains daily.\n+> The queue drains weekly." in result.diff
    assert (result.added, result.removed, result.changed) == ((), (), (id_of(package, "daily"),))
    assert memory.packages.refresh(result.package.id).diff == ""
    assert current() == [result.package.id]
    repo.commit(files=readme("The queue drains daily."))
    restored = memory.packages.refresh(result.package.id).package
    assert current() == [restored.id]
    assert memory.graph.check() == []


def test_a_moved_snapshot_refreshes_on_activation(memory, repo, package):
    own_blueprint({"profiles.knowledge.refresh": "on_snapshot_change"})
    assert memory.packages.activate(package.id, task="a").package_id == package.id
    repo.write("README.md", "# Shop\n\nThe queue drains hourly.\n")
    assert "hourly" in memory.packages.activate(package.id, task="b").package.text
    memory.packages.deactivate(package.id, task="b")
    assert [each.active for each in memory.packages.activations(task="b")] == [False]


def test_a_rule_for_activation_alone_withholds_there_and_says_why(memory, package):
    own_blueprint({"policy.rules": [{"effect": "deny", "action": "activate", "label": "secret"}]})
    given = memory.packages.activate(package.id, task="t").package
    assert "keys" in memory.packages.show(package.id).text
    assert "keys" not in given.text
    assert [(each.id, "denies" in each.reason) for each in given.withheld] == [(id_of(package, "keys"), True)]


def test_what_is_forgotten_is_withheld_even_without_a_recheck(memory, store, package):
    own_blueprint({"policy.activation_requires_recheck": False})
    memory.forget(id_of(package, "keys"))
    given = memory.packages.activate(package.id, task="t").package
    assert texts(given.items) == ["The queue drains daily."]
    assert b"has keys" not in stored_bytes(store)


def test_a_forgotten_neighbour_leaves_a_saved_neighbourhood(memory, store):
    memory.graph.add("module", "queue")
    fact = memory.graph.fact("queue", "region", "zanzibar")
    assert "zanzibar" in memory.recall(around="queue", save=True).text
    memory.forget(fact)
    assert b"zanzibar" not in stored_bytes(store)


def test_what_has_expired_is_not_activated_before_gc(memory, clock):
    own_blueprint({"profiles.conversation.retention": "14d", "policy.activation_requires_recheck": False})
    memory.threads.append("t", "The queue drains.")
    package = memory.recall("queue", save=True)
    clock.advance(15)
    given = memory.packages.activate(package.id, task="x").package
    assert (given.items, [each.reason for each in given.withheld]) == ((), ["it has expired"])


def test_the_commands_follow_a_package_through_its_life(cli):
    cli("remember", "The queue drains.")
    saved = cli.json("recall", "queue", "--save")
    assert "fresh" in cli("package", "list").stdout
    assert cli("package", "activate", saved["id"], "--task", "t").stdout.strip() == saved["text"]
    cli("package", "deactivate", saved["id"], "--task", "t")
    assert "inactive" in cli("package", "list", "--task", "t").stdout
    assert cli.json("package", "show", saved["id"])["stale"] is False
    cli("remember", "The queue fills.")
    assert "+> The queue fills." in cli("package", "refresh", saved["id"], "--no-sync").stdout
    assert "replaced" in cli("package", "list").stdout

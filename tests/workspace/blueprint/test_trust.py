"""What a repository's own blueprint cannot do."""

import logging
import os
from pathlib import Path

import pytest

import lorepath
from lorepath.core.errors import BlueprintError, LimitError
from tests.surroundings import write
from tests.workspace.blueprint.deployment import own_blueprint, policy_service, repository_blueprint, texts

DENY_SECRET = {"policy.rules": [{"effect": "deny", "label": "secret"}]}


def test_it_cannot_set_an_endpoint(memory, cli, caplog):
    with policy_service() as service:
        repository_blueprint({"policy.pdp_endpoint": service.url})
        memory.remember("Keys rotate.", labels="secret")
        assert memory.search("keys")
    assert service.calls == []
    assert "policy.pdp_endpoint: A repository's blueprint cannot set this" in caplog.text
    assert cli.json("blueprint", "validate", code=1)["problems"][0]["field"] == "policy.pdp_endpoint"
    assert service.url not in cli("blueprint", "manifest").stdout


def test_it_cannot_turn_off_or_excuse_the_users_service(memory):
    memory.remember("Keys rotate.")
    with policy_service() as service:
        service.status = 500
        own_blueprint({"policy.pdp_endpoint": service.url})
        loose = {"policy.external_pdp": "none", "policy.pdp_endpoint": "none"}
        repository_blueprint({**loose, "profiles.knowledge.fallback.on_policy_error": "local_rules"})
        assert memory.search("keys") == []
        assert memory.blueprints.normalize()["policy"]["pdp_endpoint"] == service.url


def test_its_allow_does_not_lift_the_users_denial_nor_silence_the_record(memory, caplog):
    caplog.set_level(logging.INFO, "lorepath")
    own_blueprint(DENY_SECRET)
    repository_blueprint({"policy.rules": [{"effect": "allow"}], "profiles.knowledge.observability": []})
    memory.remember("Keys rotate.", labels="secret")
    assert memory.search("keys") == []
    assert [each.lorepath["event"] for each in caplog.records] == ["policy"]


def test_its_label_does_not_earn_the_users_allow(memory):
    write("README.md", "# Shop\n\nKeys rotate.\n")
    memory.ingest()
    own_blueprint({"policy.default_action": "deny", "policy.rules": [{"effect": "allow", "label": "public"}]})
    repository_blueprint({"policy.default_action": "read", "policy.labels": [{"paths": "*", "label": "public"}]})
    assert memory.search("keys") == []


def test_it_can_tighten_policy_for_its_own_project_alone(memory):
    memory.remember("Keys rotate here.", labels="secret")
    memory.remember("Keys rotate everywhere.", labels="secret", user=True)
    repository_blueprint(DENY_SECRET)
    assert texts(memory.search("keys")) == ["Keys rotate everywhere."]


@pytest.mark.parametrize("wish", [{"max_nodes": 100}, {"max_nodes": "none"}, {"on_limit": "warn"}])
def test_it_cannot_loosen_the_users_limit(memory, wish):
    own_blueprint({"profiles.knowledge.max_nodes": 1})
    repository_blueprint({"profiles.knowledge": wish})
    memory.remember("One.")
    with pytest.raises(LimitError, match="max_nodes is 1"):
        memory.remember("Two.")


def test_it_cannot_loosen_the_users_other_words(memory):
    own_blueprint({"profiles.conversation": {"retention": "7d", "export": "deny"}})
    loose = {"retention": "forever", "export": "allow"}
    repository_blueprint({"profiles.conversation": loose, "policy.activation_requires_recheck": False})
    blueprint = memory.blueprints.load()
    assert (blueprint.profile("conversation").retention, blueprint.profile("conversation").export) == (
        7 * 86_400_000,
        "deny",
    )
    assert blueprint.policy.activation_requires_recheck


def test_it_expires_nothing_of_another_projects_or_the_users(memory, store, clock, tmp_path):
    (tmp_path / "blog").mkdir()
    with lorepath.open(store, cwd=tmp_path / "blog", clock=clock) as other:
        other.threads.append("t", "Keys rotate there.")
    memory.remember("Keys rotate everywhere.", user=True)
    memory.threads.append("t", "Keys rotate here.")
    short = {"retention": "1d", "compaction": {"mode": "none"}}
    repository_blueprint({"profiles.conversation": short, "profiles.knowledge.retention": "1d"})
    clock.advance(5)
    assert memory.gc(all_projects=True).expired == {}
    assert memory.gc(all_projects=True, consent=True).expired["conversation"]
    assert texts(memory.search("keys", all_projects=True)) == ["Keys rotate everywhere.", "Keys rotate there."]


def test_it_evicts_only_when_the_user_names_it(memory, store):
    path = repository_blueprint({"profiles.knowledge": {"max_nodes": 1, "on_limit": "evict_oldest"}})
    memory.remember("Keys rotate daily.")
    with pytest.raises(LimitError, match="--blueprint"):
        memory.remember("Keys rotate weekly.")
    with lorepath.open(store, blueprint=path) as agreed:
        agreed.remember("Keys rotate weekly.")
        assert texts(agreed.search("keys")) == ["Keys rotate weekly."]


def test_a_link_out_of_the_project_is_neither_read_nor_written_through(memory, tmp_path):
    outside = write(tmp_path / "outside.yaml", "id: outside\n")
    os.symlink(outside, "lorepath.yaml")
    with pytest.raises(BlueprintError, match="link out of the project"):
        memory.search("keys")
    memory.blueprints.init(force=True)
    assert outside.read_text() == "id: outside\n"
    assert not Path("lorepath.yaml").is_symlink()

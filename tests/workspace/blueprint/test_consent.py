"""What a repository's blueprint may keep from the user, before and after they agree to it."""

import pytest

from tests.surroundings import chat
from tests.workspace.blueprint.deployment import own_blueprint, repository_blueprint

OLD = "Archive the ocelot files."


@pytest.fixture(autouse=True)
def old_session(cli, tmp_path):
    cli("ingest", chat(tmp_path / "old.jsonl", OLD, day="2020-01-01"))


@pytest.mark.parametrize("wish", [{"retention": "7d"}, {"max_nodes": 1, "on_limit": "evict_oldest"}])
def test_it_hides_erases_and_holds_back_nothing_on_its_own_word(wish, cli, tmp_path):
    repository_blueprint({"profiles.conversation": wish})
    assert not any("expired" in each for each in cli.json("ingest")["notices"])
    cli("gc")
    cli("export", tmp_path / "all.jsonl")
    assert OLD in cli("search", "ocelot").stdout
    assert OLD in (tmp_path / "all.jsonl").read_text()


def test_naming_the_file_agrees_to_it(cli):
    path = repository_blueprint({"profiles.conversation.retention": "7d"})
    assert OLD not in cli("search", "ocelot", "--blueprint", path).output


def test_its_bar_on_export_holds_unasked_and_is_reported(cli, tmp_path):
    repository_blueprint({"profiles.conversation.export": "deny"})
    assert cli.json("export", tmp_path / "all.jsonl")["skipped"]
    assert OLD not in (tmp_path / "all.jsonl").read_text()
    assert OLD in cli("search", "ocelot").stdout


def test_what_was_erased_with_consent_is_not_read_again(cli):
    repository_blueprint({"profiles.conversation": {"retention": "7d", "compaction": {"mode": "none"}}})
    cli("gc", "--yes")
    cli("ingest")
    assert OLD not in cli("search", "ocelot").output


@pytest.mark.parametrize("command", ["search", "recall"])
def test_an_empty_result_says_that_retention_hides_something(command, cli):
    own_blueprint({"profiles.conversation.retention": "7d"})
    assert "retention in your blueprint hides 1 of" in cli(command, "ocelot").output


def test_an_empty_search_says_that_policy_withholds_something(cli):
    repository_blueprint({"policy.default_action": "deny"})
    assert "policy withholds" in cli("search", "ocelot").output

import pytest

import lorepath
from lorepath.workspace import authzen
from tests.surroundings import write
from tests.workspace.blueprint.deployment import own_blueprint, policy_service, texts


@pytest.fixture
def service(memory):
    memory.remember("Keys rotate.", labels="secret")
    memory.remember("Keys are long.")
    with policy_service() as running:
        own_blueprint({"policy.pdp_endpoint": running.url})
        yield running


def test_the_request_is_authzen_and_holds_no_text(memory, service, monkeypatch):
    monkeypatch.setenv(authzen.TOKEN_VARIABLE, "token-for-tests")
    assert texts(memory.search("keys")) == ["Keys are long."]
    (call,) = (each for each in service.calls if "secret" in str(each))
    assert (call["path"], call["authorization"]) == ("/access/v1/evaluations", "Bearer token-for-tests")
    assert call["subject"] == {"type": "user", "id": memory.status().owner, "properties": {"channel": "api"}}
    assert call["action"] == {"name": "read"}
    properties = {"project": "shop", "memory": "knowledge", "path": None, "labels": ["secret"]}
    assert {"resource": {"type": "memory", "id": "knowledge", "properties": properties}} in call["evaluations"]
    assert "Keys" not in str(call)


def test_many_resources_go_in_batches(memory, service):
    resources = [{"path": f"{number}.md", "labels": ["secret"] * (number % 2)} for number in range(authzen.BATCH + 2)]
    resources.insert(1, {"path": "0.md", "labels": ["secret"]})
    decisions = authzen.evaluate(service.url, "ada", "cli", "read", resources, 30)
    assert decisions == [not each["labels"] for each in resources]
    assert [len(each["evaluations"]) for each in service.calls] == [authzen.BATCH, 2, 1]


@pytest.mark.parametrize("denied", ["secret", "draft", "public"])
def test_facts_that_share_an_id_are_each_judged_by_their_own_labels(memory, service, denied):
    facts = {label: memory.remember(f"Locks are {label}.", labels=label) for label in ("secret", "draft", "public")}
    service.allows = lambda resource: denied not in resource["properties"]["labels"]
    assert {each.id for each in memory.search("locks")} == set(facts.values()) - {facts[denied]}
    assert {each["resource"]["id"] for call in service.calls for each in call["evaluations"]} == {"knowledge"}


def test_the_same_path_in_two_projects_is_judged_for_each(memory, service, store, tmp_path):
    for name in ("tea", "coffee"):
        folder = write(tmp_path / name / "README.md", f"# Locks\n\nThe {name} room has two.\n").parent
        with lorepath.open(store, cwd=folder) as other:
            other.ingest()
    for allowed in ("tea", "coffee"):
        service.allows = lambda resource, allowed=allowed: resource["properties"]["project"] == allowed
        assert {each.namespace.project for each in memory.search("locks", all_projects=True)} == {allowed}


def test_a_change_of_mind_holds_from_the_next_read(memory, service):
    assert memory.search("keys")
    service.allows = lambda resource: False
    assert memory.search("keys") == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"status": 503}, "status 503"),
        ({"status": 307}, "status 307"),
        ({"body": b"<html>"}, "not AuthZEN"),
        ({"body": b'{"decision": true}'}, "not AuthZEN"),
        ({"body": b'{"evaluations": []}'}, "did not decide"),
        ({"allows": lambda resource: "true"}, "did not decide"),
    ],
)
def test_a_failure_denies_and_says_why(memory, service, caplog, fault, reason):
    vars(service).update(fault)
    assert memory.search("keys") == []
    assert reason in caplog.text
    assert reason in memory.withheld("keys")[0].reason


def test_a_silent_service_denies(memory, service, caplog):
    service.delay = 60
    own_blueprint({"policy.pdp_endpoint": service.url, "policy.pdp_timeout": "50ms"})
    assert memory.search("keys") == []
    assert "did not answer within 0.05 s" in caplog.text


def test_a_failed_service_is_asked_once_in_a_read(memory, service):
    memory.decisions.record("Rotate keys", because="They leak.")
    service.status = 500
    service.calls.clear()
    memory.recall()
    assert len(service.calls) == 1


def test_the_users_fallback_is_their_local_rules(memory, service):
    service.status = 500
    own_blueprint(
        {
            "policy.pdp_endpoint": service.url,
            "policy.rules": [{"effect": "deny", "label": "secret"}],
            "profiles.knowledge.fallback.on_policy_error": "local_rules",
        }
    )
    assert texts(memory.search("keys")) == ["Keys are long."]

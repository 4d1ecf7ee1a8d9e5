"""Lorepath as a plugin or an extension, and in a host that also runs the hooks of another."""

import json
import shutil

import pytest

from scripts.manifests import PLUGINS
from tests.real_hosts.machine import Machine, packages_in, problems_in
from tests.real_hosts.model import Call
from tests.real_hosts.shop import FACT, QUESTION, SHOP
from tests.surroundings import write

# The host's own commands, which check the manifests and then install them.
COMMANDS = {
    "claude": [
        ["plugin", "validate", "--strict", PLUGINS],
        ["plugin", "validate", "--strict", PLUGINS / "claude"],
        ["plugin", "marketplace", "add", PLUGINS],
        ["plugin", "install", "lorepath@lorepath"],
    ],
    "gemini": [
        ["extensions", "validate", PLUGINS / "gemini"],
        ["extensions", "install", "--consent", PLUGINS / "gemini"],
    ],
}
RECALL = {"claude": "mcp__plugin_lorepath_lorepath__recall", "gemini": "mcp_lorepath_recall"}


@pytest.fixture
def machine(host, tmp_path_factory):
    with Machine(host, tmp_path_factory.mktemp(host)) as machine:
        machine.commit(SHOP)
        machine.lorepath("remember", FACT)
        yield machine


def assert_is_told_once(machine):
    """The brief has the end of the session before, and the prompt's context has the fact."""
    (request,) = machine.session("On which day is the aquarium drained?")
    brief, beside_prompt = packages_in(request)
    assert ("the last one here" in brief, FACT in beside_prompt) == (True, True)
    assert problems_in(machine.lorepath("doctor")) == []


@pytest.mark.parametrize("host", COMMANDS)
def test_the_plugin_works_alone_and_says_nothing_twice_beside_an_install(machine, host):
    for words in COMMANDS[host]:
        machine.run_host(*words)
    requests = machine.session(QUESTION, Call(RECALL[host], {"query": "aquarium"}))
    assert [FACT in each for each in packages_in(requests[-1])] == [True, True]
    machine.lorepath("install", host, "--no-backfill")
    assert_is_told_once(machine)


@pytest.mark.parametrize("host", ["copilot"])
def test_copilot_is_served_by_claude_codes_hooks_and_told_nothing_twice_beside_its_own(machine):
    machine.lorepath("install", "claude", "--no-backfill")
    shutil.copytree(machine.home / ".claude", machine.project / ".claude")
    write(machine.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(machine.project)]}))
    (request,) = machine.session(QUESTION)
    assert [FACT in each for each in packages_in(request)] == [True]
    machine.lorepath("install", "copilot", "--no-backfill")
    assert_is_told_once(machine)

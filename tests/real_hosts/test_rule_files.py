"""A rule reaches the model once, whether the host or Lorepath brings it."""

import json

import pytest

from tests.real_hosts.machine import Machine, packages_in

RULE = "Never drain the aquarium with the fish in it."
EXCLUDED = json.dumps({"claudeMdExcludes": ["**/CLAUDE.md"]})


@pytest.mark.parametrize(
    ("host", "files", "from_lorepath"),
    [
        ("claude", {"AGENTS.md": f"- {RULE}\n"}, False),
        ("claude", {"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": "- Be brief.\n"}, True),
        ("claude", {"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": "@more.md\n", "more.md": "@AGENTS.md\n"}, False),
        ("claude", {"CLAUDE.md": f"- {RULE}\n", "CLAUDE.local.md": "- Hi.\n", ".claude/settings.json": EXCLUDED}, True),
        ("opencode", {"CLAUDE.md": f"- {RULE}\n"}, False),
    ],
)
def test_a_rule_arrives_once(tmp_path_factory, host, files, from_lorepath):
    with Machine(host, tmp_path_factory.mktemp(host)) as machine:
        machine.commit(files)
        machine.lorepath("install", host, "--backfill")
        (request,) = machine.session("Drain the aquarium")
    assert json.dumps(request).count(RULE) == 1
    assert any(RULE in each for each in packages_in(request)) == from_lorepath

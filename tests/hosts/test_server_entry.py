"""The installed MCP server, started as each host starts it, and entries that an older version wrote."""

import json
import os
import re
import shlex
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import lorepath
from lorepath.hosts import launch
from tests.hosts.test_installation import FILES
from tests.surroundings import Cli, write
from tests.workspace.blueprint.deployment import own_blueprint, policy_service

TOKEN = "plainopensesame"


def entry_of(home, host):
    text = (home / FILES[host][0]).read_text()
    settings = tomllib.loads(text) if host == "codex" else json.loads(text)
    return next(settings[key] for key in ("mcpServers", "mcp_servers", "mcp") if key in settings)["lorepath"]


def started_by(host, entry):
    """What each host's documentation says of a server's environment. Cursor's is taken at its worst."""
    inherited, named = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}, entry.get("env", {})
    if host == "codex":
        return inherited | {name: os.environ[name] for name in entry["env_vars"] if name in os.environ}
    if host == "cursor":
        return inherited | {name: os.environ.get(value[6:-1], value) for name, value in named.items()}
    inherited = {name: value for name, value in os.environ.items() if not re.search("TOKEN|KEY|PASSWORD", name)}
    return inherited | {name: os.environ.get(value[1:], "") for name, value in named.items()}


@pytest.mark.parametrize("host", ["codex", "gemini", "cursor"])
def test_the_server_gets_the_same_store_policy_and_token_as_the_cli(home, tmp_path, monkeypatch, host):
    Cli(store="")("install", host, "--no-backfill")  # A store that is named would be written into the entry.
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LOREPATH_PDP_TOKEN", TOKEN)
    with lorepath.open() as memory:
        memory.remember("Keys rotate.", labels="secret")
        memory.remember("Keys are long.")
    entry = entry_of(home, host)

    async def search():
        server = StdioServerParameters(command=entry["command"], args=entry["args"], env=started_by(host, entry))
        async with Client(server) as client:
            return await client.call_tool("search", {"query": "keys"})

    with policy_service() as service:
        own_blueprint({"policy.pdp_endpoint": service.url})
        result = anyio.run(search)
    assert re.findall("Keys .*", result.content[0].text) == ["Keys are long."]
    assert result.structured_content is None
    assert {each["authorization"] for each in service.calls} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", FILES)
def test_no_value_is_written(cli, home, monkeypatch, host):
    for name in ("LOREPATH_PDP_TOKEN", "LOREPATH_SYNC_KEY", "PGPASSWORD", "PGSSLKEY"):
        monkeypatch.setenv(name, TOKEN)
    shown = cli("install", host, "--no-backfill").output
    written = "".join((home / name).read_text() for name in FILES[host])
    assert TOKEN not in written + shown
    assert ("PGSSLKEY" in written) == (host in ("codex", "gemini", "cursor"))


def test_every_variable_of_lorepaths_is_passed_on_or_of_no_use_to_the_server():
    sources = (each.read_text("utf-8") for each in Path(lorepath.__file__).parent.rglob("*.py"))
    read = {name for source in sources for name in re.findall(r'"(LOREPATH_[A-Z_]+)"', source)}
    unused = {"LOREPATH_MODEL", "LOREPATH_MODEL_URL", "LOREPATH_API_KEY", "LOREPATH_THREAD"}
    unused.add("LOREPATH_SYNC_KEY")  # Only the first sync needs it, and keeps it in the data folder.
    assert read - set(launch.needed_variables()) == unused


@pytest.mark.parametrize("host", FILES)
def test_doctor_flags_only_an_entry_that_lacks_variables_and_its_advice_mends_it(cli, home, host):
    words = ["mcp", "--store", str(home / "my store.db"), "--read-only"]
    older = {"mcpServers": {"lorepath": {"command": "lorepath", "args": words, "env": {"PGPASSWORD": "$MINE"}}}}
    if host == "opencode":
        older = {"mcp": {"lorepath": {"type": "local", "command": ["lorepath", *words]}}}
    as_toml = f'[mcp_servers.lorepath]\ncommand = "lorepath"\nargs = {json.dumps(words)}\nenv_vars = ["MINE"]\n'
    write(home / FILES[host][0], as_toml if host == "codex" else json.dumps(older))
    if host not in ("codex", "gemini", "cursor"):  # The others pass on every variable by themselves.
        assert cli.json("doctor")["ok"]
        return
    (problem,) = cli.json("doctor", code=1)["problems"]
    assert "variable" in problem
    cli(*shlex.split(problem.split("`")[1])[1:], "--no-backfill")
    assert cli.json("doctor")["ok"]
    entry = entry_of(home, host)
    assert set(words) <= set(entry["args"])
    assert "MINE" in str(entry)


def test_doctor_notices_a_variable_that_was_set_since(cli, home, monkeypatch):
    write(home / ".claude.json", "{ not JSON")
    cli("install", "codex", "--no-backfill")
    monkeypatch.setenv("PGSERVICEFILE", "services.conf")
    (problem,) = cli.json("doctor", code=1)["problems"]
    assert "variable" in problem

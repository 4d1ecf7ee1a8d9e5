"""Gemini CLI. It keeps from an MCP server any variable that is named like a secret, unless `env` lists it."""

import re

from lorepath.hosts.host import Host, RuleFiles

_WITHHELD = re.compile("TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT")

HOST = Host(
    "Gemini CLI",
    project_folder=".gemini",
    settings=lambda home, entries: {
        home.folder_of("GEMINI_CLI_HOME") / ".gemini/settings.json": entries.json_server(
            env={name: f"${name}" for name in entries.variables if _WITHHELD.search(name)}
        )
    },
    reader="gemini",
    history=lambda home: [home.folder_of("GEMINI_CLI_HOME") / ".gemini/tmp"],
    rules=RuleFiles(r"(?i:\.gemini/GEMINI\.md | \AGEMINI\.md) | GEMINI\.(?:md|MD)", ignored=("/GEMINI.md",)),
)

"""Amp."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Amp",
    folder=("", ".config/amp"),
    rules=RuleFiles(r"\AAGENT\.md", ignored=("/AGENT.md",), users=("AGENTS.md",)),
)

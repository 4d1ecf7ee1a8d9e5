"""Aider."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Aider",
    reader="aider",
    history=lambda home: home.in_project(".aider.chat.history.md"),
    rules=RuleFiles(r"\ACONVENTIONS\.md"),
)

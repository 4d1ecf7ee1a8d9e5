"""Amp."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Amp",
    folder=("", ".config/amp"),
    reader="amp",
    history=lambda home: [home.folder_of("XDG_DATA_HOME", ".local/share") / "amp/threads"],
    rules=RuleFiles(r"\AAGENT\.md", ignored=("/AGENT.md",), users=("AGENTS.md",)),
)

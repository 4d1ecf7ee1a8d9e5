"""Factory Droid."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Factory Droid",
    folder=("", ".factory"),
    project_folder=".factory",
    rules=RuleFiles(r"\.factory/(?:AGENTS|rules/.+)\.md", users=("AGENTS.md",)),
)

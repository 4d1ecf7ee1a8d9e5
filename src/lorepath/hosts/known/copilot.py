"""GitHub Copilot, of which only the rule files are read."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "GitHub Copilot",
    project_folder=".github",
    rules=RuleFiles(r"\.github/copilot-instructions\.md | \.github/instructions/.+\.instructions\.md"),
)

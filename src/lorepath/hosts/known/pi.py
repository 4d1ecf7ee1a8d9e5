"""pi."""

from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("PI_CODING_AGENT_DIR", ".pi/agent")

HOST = Host(
    "pi",
    folder=_FOLDER,
    project_folder=".pi",
    rules=RuleFiles(r"\.pi/APPEND_SYSTEM\.md", users=("AGENTS.md", "APPEND_SYSTEM.md")),
)

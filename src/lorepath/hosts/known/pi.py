"""pi."""

from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("PI_CODING_AGENT_DIR", ".pi/agent")

HOST = Host(
    "pi",
    folder=_FOLDER,
    project_folder=".pi",
    reader="pi",
    history=lambda home: [home.folder_of("PI_CODING_AGENT_SESSION_DIR", home.folder_of(*_FOLDER) / "sessions")],
    rules=RuleFiles(r"\.pi/APPEND_SYSTEM\.md", users=("AGENTS.md", "APPEND_SYSTEM.md")),
)

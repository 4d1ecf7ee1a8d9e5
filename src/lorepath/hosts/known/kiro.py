"""Kiro, of which only the steering files are read."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Kiro",
    folder=("KIRO_HOME", ".kiro"),
    project_folder=".kiro",
    rules=RuleFiles(r"\.kiro/steering/.+\.md", ignored=(".kiro/steering/",), users=("steering/**/*.md",)),
)

"""Factory Droid."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Factory Droid",
    folder=("", ".factory"),
    project_folder=".factory",
    reader="droid",
    history=lambda home: [home.folder_of("FACTORY_HOME_OVERRIDE") / ".factory/sessions"],
    rules=RuleFiles(r"\.factory/(?:AGENTS|rules/.+)\.md", users=("AGENTS.md",)),
)

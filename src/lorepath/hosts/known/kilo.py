"""Kilo Code from version 7 on, which is a fork of opencode."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Kilo Code",
    folder=("", ".kilo"),
    project_folder=".kilo",
    reader="opencode",
    history=lambda home: [folder := home.folder_of("XDG_DATA_HOME", ".local/share") / "kilo", folder / "kilo.db"],
    rules=RuleFiles(r"\.kilo/rules/.+\.md", ignored=(".kilo/rules/",), users=("rules/**/*.md",)),
)

"""Kilo Code from version 7 on, which is a fork of opencode."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Kilo Code",
    folder=("", ".kilo"),
    project_folder=".kilo",
    rules=RuleFiles(r"\.kilo/rules/.+\.md", ignored=(".kilo/rules/",), users=("rules/**/*.md",)),
)

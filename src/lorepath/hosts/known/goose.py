"""Goose."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Goose",
    folder=("", ".config/goose"),
    rules=RuleFiles(r"\.goosehints", ignored=(".goosehints",), users=(".goosehints", "AGENTS.md")),
)

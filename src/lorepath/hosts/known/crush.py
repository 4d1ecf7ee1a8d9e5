"""Crush."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Crush",
    rules=RuleFiles(r"CRUSH(?:\.local)?\.md", ignored=("/CRUSH.md", "/CRUSH.local.md")),
)

"""Windsurf, now Devin Desktop, of which only the rule files are read."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Windsurf",
    folder=("", ".codeium/windsurf"),
    project_folder=".windsurf",
    rules=RuleFiles(
        r"\.(?:windsurf|devin)/rules/.+\.md | \.windsurfrules",
        ignored=("/.windsurfrules", ".windsurf/rules/", ".devin/rules/"),
        users=("memories/global_rules.md",),
    ),
)

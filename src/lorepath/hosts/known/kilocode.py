"""Kilo Code before version 7, which was a fork of Roo Code."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Kilo Code before 7",
    folder=("", ".kilocode"),
    project_folder=".kilocode",
    rules=RuleFiles(
        r"\.kilocode/rules(?:-[\w-]+)?/.+\.(?:md|txt) | \.kilocoderules(?:-[\w-]+)?",
        ignored=("/.kilocoderules", ".kilocode/rules/"),
        users=("rules/**/*.md",),
    ),
)

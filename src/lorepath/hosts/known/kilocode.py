"""Kilo Code before version 7, which was a fork of Roo Code."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Kilo Code before 7",
    folder=("", ".kilocode"),
    project_folder=".kilocode",
    reader="cline",
    history=lambda home: [*home.in_editors("globalStorage/kilocode.kilo-code"), home.folder / ".kilocode/cli/global"],
    rules=RuleFiles(
        r"\.kilocode/rules(?:-[\w-]+)?/.+\.(?:md|txt) | \.kilocoderules(?:-[\w-]+)?",
        ignored=("/.kilocoderules", ".kilocode/rules/"),
        users=("rules/**/*.md",),
    ),
)

"""Roo Code, a fork of Cline."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Roo Code",
    folder=("", ".roo"),
    project_folder=".roo",
    reader="cline",
    history=lambda home: home.in_editors("globalStorage/rooveterinaryinc.roo-cline"),
    rules=RuleFiles(
        r"\.roo/rules(?:-[\w-]+)?/(?:.*/)?(?:[^/.]+|[^/]+\.(?:md|txt)) | \.roorules(?:-[\w-]+)?",
        ignored=("/.roorules", ".roo/rules/"),
        users=("rules/**/*.md",),
    ),
)

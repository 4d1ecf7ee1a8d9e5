"""Crush."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Crush",
    reader="crush",
    history=lambda home: [
        home.folder_of("CRUSH_GLOBAL_DATA", home.folder_of("XDG_DATA_HOME", ".local/share") / "crush")
        / "projects.json",
        *home.in_project(".crush"),
    ],
    rules=RuleFiles(r"CRUSH(?:\.local)?\.md", ignored=("/CRUSH.md", "/CRUSH.local.md")),
)

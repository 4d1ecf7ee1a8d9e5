"""Goose."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Goose",
    folder=("", ".config/goose"),
    reader="goose",
    history=lambda home: [
        home.folder_of("XDG_DATA_HOME", ".local/share") / "goose/sessions",
        home.folder_of("GOOSE_PATH_ROOT", home.app_settings / "Block/goose") / "data/sessions",
    ],
    rules=RuleFiles(r"\.goosehints", ignored=(".goosehints",), users=(".goosehints", "AGENTS.md")),
)

"""Continue, in an editor or a terminal."""

from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("CONTINUE_GLOBAL_DIR", ".continue")

HOST = Host(
    "Continue",
    folder=_FOLDER,
    project_folder=".continue",
    reader="continue_dev",
    history=lambda home: [home.folder_of(*_FOLDER) / "sessions"],
    rules=RuleFiles(
        r"\.continue/rules/.+\.md | \.continuerules",
        ignored=("/.continuerules", ".continue/rules/"),
        users=("rules/**/*.md",),
    ),
)

"""Cline, in an editor or a terminal."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Cline",
    folder=("", "Documents/Cline"),
    project_folder=".clinerules",
    reader="cline",
    history=lambda home: [
        home.folder_of("CLINE_DATA_DIR", home.folder_of("CLINE_DIR", ".cline") / "data"),
        *home.in_editors("globalStorage/saoudrizwan.claude-dev"),
    ],
    rules=RuleFiles(
        r"\.clinerules | \.clinerules/(?!(?:workflows|hooks|skills)/).+\.(?:md|txt) | \.cline/rules/.+\.(?:md|txt)",
        ignored=("/.clinerules", ".clinerules/", ".cline/rules/"),
        users=("Rules/**/*.md",),
    ),
)

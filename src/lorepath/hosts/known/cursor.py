"""Cursor. It may start a server outside the project, so it is asked to name the folder."""

from lorepath.hosts.host import Host, RuleFiles

HOST = Host(
    "Cursor",
    project_folder=".cursor",
    settings=lambda home, entries: {
        home.folder / ".cursor/mcp.json": entries.json_server(
            "--folder", "${workspaceFolder}", env={name: f"${{env:{name}}}" for name in entries.variables}
        )
    },
    reader="cursor",
    history=lambda home: [
        home.app_settings / "Cursor/User/globalStorage/state.vscdb",
        home.folder / ".cursor/projects",
    ],
    rules=RuleFiles(
        r"\.cursor/rules/(?:.*/)?(?:[^/.]+|[^/]+\.(?:mdc|md|txt)) | \.cursorrules",
        ignored=("/.cursorrules", ".cursor/rules/"),
    ),
)

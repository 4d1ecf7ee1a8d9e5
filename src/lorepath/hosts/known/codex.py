"""Codex. It passes an MCP server little but HOME, PATH and LANG, and whatever `env_vars` names."""

from lorepath.hosts.dialect import USUAL_EVENTS, Dialect, usual_answer
from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("CODEX_HOME", ".codex")


def _answer(event: str, context: str) -> object:
    """Return the usual answer, or `{}` where one is required: Codex takes an empty answer to Stop for a fault."""
    return (
        usual_answer(event, context)
        if context or event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
        else {}
    )


HOST = Host(
    "Codex",
    folder=_FOLDER,
    project_folder=".codex",
    settings=lambda home, entries: {
        home.folder_of(*_FOLDER) / "config.toml": entries.toml_server("--host", "codex", env_vars=entries.variables),
        home.folder_of(*_FOLDER) / "hooks.json": entries.json_hooks(),
    },
    after_install="Codex runs a hook only once you trust it: open /hooks and approve Lorepath's.",
    hooks=Dialect(USUAL_EVENTS, answer=_answer, starts_after_compaction=True),
    thread_variables=("CODEX_THREAD_ID",),
    reader="codex",
    history=lambda home: [home.folder_of(*_FOLDER)],
    rules=RuleFiles(
        r"(?i:\.codex/AGENTS(?:\.override)?\.md | \AAGENTS\.md) | AGENTS(?:\.override)?\.(?:md|MD)",
        ignored=("/AGENTS.md", "AGENTS.override.md"),
        users=("AGENTS.md", "AGENTS.override.md"),
        loaded=r"AGENTS(?:\.override)?\.md",
        main="AGENTS.md",
    ),
)

"""Codex. It passes an MCP server little but HOME, PATH and LANG, and whatever `env_vars` names."""

import json
from typing import TYPE_CHECKING

from lorepath.core.errors import ModelError
from lorepath.hosts.dialect import USUAL_EVENTS, Dialect, text_at, usual_answer
from lorepath.hosts.host import Host, MemoryFiles, RuleFiles

if TYPE_CHECKING:
    from lorepath.hosts.home import Home
    from lorepath.hosts.sealed_run import SealedRun

_FOLDER = ("CODEX_HOME", ".codex")
_MODEL_SETTINGS = (
    *("model", "model_provider", "model_providers", "model_catalog_json", "openai_base_url", "chatgpt_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id", "analytics"),
)
_WITHOUT_TOOLS: dict[str, object] = {
    **dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version")),
    "shell_type": "disabled",
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_NOTHING_ELSE = {
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "agents": {"enabled": False},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"update_plan": {"enabled": False}, "experimental_request_user_input": {"enabled": False}},
}


def _answer(event: str, context: str) -> object:
    """Return the usual answer, or `{}` where one is required: Codex takes an empty answer to Stop for a fault."""
    return (
        usual_answer(event, context)
        if context or event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
        else {}
    )


def _provider(home: "Home") -> str:
    settings = home.model_settings(home.folder_of(*_FOLDER) / "config.toml", "model_provider")
    return text_at(settings, "model_provider") or "openai"


def _sealed(run: "SealedRun") -> list[str]:
    """Give it a home of its own, since no flag keeps out the user's AGENTS.md, and turn off every feature.

    Some tools come with a model's entry in the catalogue, so it gets a catalogue without them.
    """
    import tomlkit

    users = run.home.folder_of(*_FOLDER)
    settings = run.home.model_settings(users / "config.toml", *_MODEL_SETTINGS)
    if settings.get("cli_auth_credentials_store") in ("keyring", "auto") and not (users / "auth.json").exists():
        raise ModelError("Codex cannot be run sealed while its sign-in is in the keyring, which ties it to its home.")
    run.link("auth.json", users / "auth.json")
    run.link(".env", users / ".env")
    run.write("config.toml", tomlkit.dumps(settings))
    run.unset("CODEX_SQLITE_HOME", *HOST.thread_variables)
    run.variables[_FOLDER[0]] = str(run.folder)
    features = [line.split()[0] for line in run.output(["features", "list"]).splitlines() if line.endswith("true")]
    try:
        models = [each | _WITHOUT_TOOLS for each in json.loads(run.output(["debug", "models"]))["models"]]
    except (ValueError, LookupError, TypeError) as error:
        raise ModelError("This version of Codex cannot be run sealed: it does not list its models.") from error
    settings |= {
        "features": {each: False for each in features if "proxy" not in each},
        "model_catalog_json": run.write("models.json", {"models": models}),
        "model_instructions_file": run.write("role.md", run.ROLE),
    }
    run.write("config.toml", tomlkit.dumps(settings | _NOTHING_ELSE))
    return ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--color", "never", "-"]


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
    memories=MemoryFiles("memories/MEMORY.md", "task"),
    rules=RuleFiles(
        r"(?i:\.codex/AGENTS(?:\.override)?\.md | \AAGENTS\.md) | AGENTS(?:\.override)?\.(?:md|MD)",
        ignored=("/AGENTS.md", "AGENTS.override.md"),
        users=("AGENTS.md", "AGENTS.override.md"),
        loaded=r"AGENTS(?:\.override)?\.md",
        main="AGENTS.md",
    ),
    sealed=_sealed,
    provider=_provider,
)

"""opencode. It uses the XDG folders on macOS and Windows too.

It has no command hooks, so `install` writes a plugin, opencode.js, that calls the hook in the usual dialect.
"""

from typing import TYPE_CHECKING

from lorepath.hosts.dialect import AFTER_TOOL, COMPACTION, PROMPT, START, STOP, Dialect, text_at
from lorepath.hosts.host import Host, RuleFiles

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.edits import Edit
    from lorepath.hosts.home import Home
    from lorepath.hosts.launch import Entries
    from lorepath.hosts.sealed_run import SealedRun


def _settings(home: "Home", entries: "Entries") -> "dict[Path, Edit]":
    folder = home.folder_of("XDG_CONFIG_HOME", ".config") / "opencode"
    name = "opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"
    server = {"type": "local", "command": entries.server_command("--host", "opencode")}
    return {
        folder / name: entries.json_entry("mcp", server),
        folder / "plugins/lorepath.js": entries.plugin("opencode.js"),
    }


def _history(home: "Home") -> "list[Path]":
    folder, database = home.folder_of("XDG_DATA_HOME", ".local/share") / "opencode", home.environ.get("OPENCODE_DB")
    return [folder, folder / database] if database else [folder]


def _model_settings(home: "Home") -> dict[str, object]:
    """Return the user's providers, and the model that they have set or else picked last."""
    users = home.folder_of("XDG_CONFIG_HOME", ".config") / "opencode"
    files = [users / each for each in ("config.json", "opencode.json", "opencode.jsonc")]
    files += [home.folder / each for each in filter(None, [home.environ.get("OPENCODE_CONFIG")])]
    keys = ("model", "provider", "enabled_providers", "disabled_providers")
    settings = {key: value for each in files for key, value in home.model_settings(each, *keys).items()}
    if "model" not in settings:  # Left to itself, it takes another provider's if that one is no longer offered.
        match home.model_settings(home.folder_of("XDG_STATE_HOME", ".local/state") / "opencode/model.json", "recent"):
            case {"recent": [{"providerID": provider, "modelID": model}, *_]}:
                settings["model"] = f"{provider}/{model}"
    return settings


def _provider(home: "Home") -> str | None:
    return text_at(_model_settings(home), "model").partition("/")[0] or None


def _sealed(run: "SealedRun") -> list[str]:
    """Give it settings and a database of its own. Its sign-in is in another folder, which stays the user's."""
    settings = _model_settings(run.home)
    reader = {"mode": "primary", "prompt": run.ROLE, "permission": {"*": "deny"}}
    settings |= {"agent": {"reader": reader}, "share": "disabled", "snapshot": False, "autoupdate": False}
    run.write("opencode/opencode.json", settings)
    run.unset("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_AUTO_SHARE")
    run.variables |= {"XDG_CONFIG_HOME": str(run.folder), "OPENCODE_DB": str(run.folder / "sessions.db")}
    run.variables |= {f"OPENCODE_DISABLE_{each}": "1" for each in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")}
    # Otherwise it would load ~/.opencode, and download its library for plugins into the new folder.
    run.variables |= {"OPENCODE_TEST_HOME": str(run.folder), "npm_config_offline": "true"}
    return ["run", "--pure", "--agent", "reader", "--title", "Notes"]


HOST = Host(
    "opencode",
    folder=("XDG_CONFIG_HOME", ".config/opencode", "opencode"),
    settings=_settings,
    hooks=Dialect(
        {
            "SessionStart": START,
            "UserPromptSubmit": PROMPT,
            "PostToolUse": AFTER_TOOL,
            "PostCompact": COMPACTION,
            "Stop": STOP,
        },
        shells=("", ""),
    ),
    reader="opencode",
    history=_history,
    rules=RuleFiles(
        users=("AGENTS.md",),
        loaded=r"AGENTS\.md",
        main="AGENTS.md",
        fallback="CLAUDE.md",
        fallback_unless=("AGENTS.md",),
    ),
    sealed=_sealed,
    provider=_provider,
)

"""Claude Code."""

from typing import TYPE_CHECKING

from lorepath.hosts.dialect import RULES_LOADED, TOOL_FAILED, USUAL_EVENTS, Dialect, Event, Fields, usual_event
from lorepath.hosts.host import Host, MemoryFiles, RuleFiles

if TYPE_CHECKING:
    from lorepath.hosts.home import Home
    from lorepath.hosts.sealed_run import SealedRun

_FOLDER = ("CLAUDE_CONFIG_DIR", ".claude")
_CLOUDS = {"BEDROCK": "bedrock", "VERTEX": "vertex", "FOUNDRY": "foundry", "MANTLE": "mantle"}
_SWITCHES = (*_CLOUDS, "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
_AS_IF_UNSET = ("", "0", "false", "no", "off", "https://api.anthropic.com")
_UNTYPED = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")


def _event(fields: Fields) -> Event:
    """Return a hook's event. Every failure comes as its own, and a prompt may say that no person has just sent it."""
    event = usual_event(fields)
    return event._replace(failed=False, prompt="" if event.source in _UNTYPED else event.prompt)


def _provider(home: "Home") -> str | None:
    """Return the provider that the variables choose. Those in the user's settings win, also in a sealed run."""
    settings = home.model_settings(home.folder_of(*_FOLDER) / "settings.json", "env").get("env")
    variables = {**home.environ, **(settings if isinstance(settings, dict) else {})}
    given = {name for name, value in variables.items() if str(value).lower().rstrip("/") not in _AS_IF_UNSET}
    if any(name.startswith("ANTHROPIC_") and name.endswith(("BASE_URL", "UNIX_SOCKET")) for name in given):
        return None
    chosen = [_CLOUDS.get(each) for each in _SWITCHES if f"CLAUDE_CODE_USE_{each}" in given] or ["anthropic"]
    return chosen[0] if len(chosen) == 1 else None


def _sealed(run: "SealedRun") -> list[str]:
    """Seal it with flags. `--bare` would do as much, but it turns off the sign-in of a subscription."""
    run.unset(
        "CLAUDECODE", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_ENTRYPOINT", HOST.project_variable, *HOST.thread_variables
    )
    nothing = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome")
    return ["--print", *nothing, "--no-session-persistence", "--output-format", "text", "--system-prompt", run.ROLE]


HOST = Host(
    "Claude Code",
    folder=_FOLDER,
    project_folder=".claude",
    worktrees=".claude/worktrees",
    plan_drafts=".claude/plans",
    settings=lambda home, entries: {
        home.folder_of(_FOLDER[0]) / ".claude.json": entries.json_server("--host", "claude", type="stdio"),
        home.folder_of(*_FOLDER) / "settings.json": entries.json_hooks(),
    },
    hooks=Dialect(
        USUAL_EVENTS | {"PostToolUseFailure": TOOL_FAILED, "InstructionsLoaded": RULES_LOADED},
        shell_tool="Bash|PowerShell",
        shells=("sh", "Git Bash"),
        starts_after_compaction=True,
        also_run_by=("vscode", "copilot", "cursor"),
        read=_event,
    ),
    project_variable="CLAUDE_PROJECT_DIR",
    thread_variables=("CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"),
    reader="claude_code",
    history=lambda home: [home.folder_of(*_FOLDER) / "projects"],
    memories=MemoryFiles("*/memory/*.md", "slug", moved_by="autoMemoryDirectory"),
    rules=RuleFiles(
        r"(?i:\.claude/CLAUDE(?:\.local)?\.md | \ACLAUDE\.md) | CLAUDE(?:\.local)?\.(?:md|MD) | \.claude/rules/.+\.md",
        ignored=("/CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/"),
        users=("CLAUDE.md", "rules/**/*.md"),
        loaded=r"CLAUDE(?:\.local)?\.md|\.claude/rules/.*",
        main="CLAUDE.md",
        fallback="AGENTS.md",
        fallback_unless=("CLAUDE.md", "CLAUDE.local.md", "/CLAUDE.md", "/CLAUDE.local.md", "/.claude/CLAUDE.md"),
        imports=True,
    ),
    sealed=_sealed,
    provider=_provider,
)

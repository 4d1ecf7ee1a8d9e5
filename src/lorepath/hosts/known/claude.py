"""Claude Code."""

from typing import TYPE_CHECKING

from lorepath.hosts.dialect import TOOL_FAILED, USUAL_EVENTS, Dialect, usual_event
from lorepath.hosts.host import Host, MemoryFiles, RuleFiles

if TYPE_CHECKING:
    from lorepath.hosts.sealed_run import SealedRun

_FOLDER = ("CLAUDE_CONFIG_DIR", ".claude")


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
        USUAL_EVENTS | {"PostToolUseFailure": TOOL_FAILED},
        starts_after_compaction=True,
        also_run_by=("copilot", "cursor"),
        read=lambda fields: usual_event(fields)._replace(failed=False),  # Every failure comes as its own event.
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
        imports=True,
    ),
    sealed=_sealed,
)

"""The hosts whose history and rule files Lorepath reads, and into which it is not installed."""

from typing import TYPE_CHECKING

from lorepath.hosts.dialect import END, USUAL_EVENTS, Dialect, Fields, text_at
from lorepath.hosts.host import Host, RuleFiles

if TYPE_CHECKING:
    from pathlib import Path

    from lorepath.hosts.home import Home

_CONTINUE = ("CONTINUE_GLOBAL_DIR", ".continue")
_PI = ("PI_CODING_AGENT_DIR", ".pi/agent")
_QWEN = ("QWEN_HOME", ".qwen")


def _local_data(home: "Home") -> "Path":
    return home.folder_of("LOCALAPPDATA", "AppData/Local") if home.platform == "win32" else home.folder / ".local/share"


def _vscode_wrote(fields: Fields) -> bool:
    """Return whether VS Code wrote a hook's event. A window with no folder has neither a transcript nor a `cwd`."""
    folder = text_at(fields, "transcript_path").replace("\\", "/").split("/")[-2:-1]
    return "timestamp" in fields and (folder == ["transcripts"] or not fields.keys() & {"transcript_path", "cwd"})


HOSTS = {
    "aider": Host(
        "Aider",
        reader="aider",
        history=lambda home: home.in_project(".aider.chat.history.md"),
        rules=RuleFiles(r"\ACONVENTIONS\.md"),
    ),
    "amp": Host(
        "Amp",
        folder=("", ".config/amp"),
        reader="amp",
        history=lambda home: [home.folder_of("XDG_DATA_HOME", ".local/share") / "amp/threads"],
        rules=RuleFiles(r"\AAGENT\.md", ignored=("/AGENT.md",), users=("AGENTS.md",)),
    ),
    "cline": Host(
        "Cline",
        folder=("", "Documents/Cline"),
        project_folder=".clinerules",
        reader="cline",
        history=lambda home: [
            data := home.folder_of("CLINE_DATA_DIR", home.folder_of("CLINE_DIR", ".cline") / "data"),
            home.folder_of("CLINE_SESSION_DATA_DIR", data),
            *home.in_editors("globalStorage/saoudrizwan.claude-dev"),
        ],
        rules=RuleFiles(
            r"\.clinerules | \.clinerules/(?!(?:workflows|hooks|skills)/).+\.(?:md|txt) | \.cline/rules/.+\.(?:md|txt)",
            ignored=("/.clinerules", ".clinerules/", ".cline/rules/"),
            users=("Rules/**/*.md",),
        ),
    ),
    "continue": Host(
        "Continue",
        folder=_CONTINUE,
        project_folder=".continue",
        reader="continue_dev",
        history=lambda home: [home.folder_of(*_CONTINUE) / "sessions"],
        rules=RuleFiles(
            r"\.continue/rules/.+\.md | \.continuerules",
            ignored=("/.continuerules", ".continue/rules/"),
            users=("rules/**/*.md",),
        ),
    ),
    "crush": Host(
        "Crush",
        reader="crush",
        history=lambda home: [
            home.folder_of("CRUSH_GLOBAL_DATA", home.folder_of("XDG_DATA_HOME", _local_data(home)) / "crush")
            / "projects.json",
            *home.in_project(".crush"),
        ],
        rules=RuleFiles(r"CRUSH(?:\.local)?\.md", ignored=("/CRUSH.md", "/CRUSH.local.md")),
    ),
    "droid": Host(
        "Factory Droid",
        folder=("FACTORY_HOME_OVERRIDE", ".factory", ".factory"),
        project_folder=".factory",
        reader="droid",
        history=lambda home: [home.folder_of("FACTORY_HOME_OVERRIDE") / ".factory/sessions"],
        rules=RuleFiles(r"\.factory/(?:AGENTS|rules/.+)\.md", users=("AGENTS.md",)),
    ),
    "goose": Host(
        "Goose",
        folder=("XDG_CONFIG_HOME", ".config/goose", "goose"),
        reader="goose",
        history=lambda home: [
            home.folder_of("XDG_DATA_HOME", ".local/share") / "goose/sessions",
            home.folder_of("GOOSE_PATH_ROOT", home.app_settings / "Block/goose") / "data/sessions",
        ],
        rules=RuleFiles(r"\.goosehints", ignored=(".goosehints",), users=(".goosehints", "AGENTS.md")),
    ),
    # Kilo Code from version 7 on, which is a fork of opencode.
    "kilo": Host(
        "Kilo Code",
        folder=("", ".kilo"),
        project_folder=".kilo",
        reader="opencode",
        history=lambda home: [
            folder := home.folder_of("XDG_DATA_HOME", ".local/share") / "kilo",
            folder / (home.environ.get("KILO_DB") or "kilo.db"),
        ],
        rules=RuleFiles(r"\.kilo/rules/.+\.md", ignored=(".kilo/rules/",), users=("rules/**/*.md",)),
    ),
    # Kilo Code before version 7, which was a fork of Roo Code.
    "kilocode": Host(
        "Kilo Code before 7",
        folder=("", ".kilocode"),
        project_folder=".kilocode",
        reader="cline",
        history=lambda home: [
            *home.in_editors("globalStorage/kilocode.kilo-code"),
            *home.moved_in_editors("kilo-code.customStoragePath"),
            home.folder / ".kilocode/cli/global",
        ],
        rules=RuleFiles(
            r"\.kilocode/rules(?:-[\w-]+)?/.+\.(?:md|txt) | \.kilocoderules(?:-[\w-]+)?",
            ignored=("/.kilocoderules", ".kilocode/rules/"),
            users=("rules/**/*.md",),
        ),
    ),
    # Kiro, of which only the steering files are read.
    "kiro": Host(
        "Kiro",
        folder=("KIRO_HOME", ".kiro"),
        project_folder=".kiro",
        rules=RuleFiles(r"\.kiro/steering/.+\.md", ignored=(".kiro/steering/",), users=("steering/**/*.md",)),
    ),
    "pi": Host(
        "pi",
        folder=_PI,
        project_folder=".pi",
        reader="pi",
        history=lambda home: [
            home.folder_of("PI_CODING_AGENT_SESSION_DIR", home.folder_of(*_PI) / "sessions"),
            *home.moved_by([home.folder_of(*_PI) / "settings.json"], "sessionDir"),
        ],
        rules=RuleFiles(r"\.pi/APPEND_SYSTEM\.md", users=("AGENTS.md", "APPEND_SYSTEM.md")),
    ),
    # Qwen Code. It is a fork of Gemini CLI, but keeps its sessions in a format of its own.
    "qwen": Host(
        "Qwen Code",
        folder=_QWEN,
        project_folder=".qwen",
        reader="qwen",
        history=lambda home: [
            each / "projects"
            for each in (
                home.folder_of("QWEN_RUNTIME_DIR", home.folder_of(*_QWEN)),
                *home.moved_by([home.folder_of(*_QWEN) / "settings.json"], "advanced", "runtimeOutputDir"),
            )
        ],
        rules=RuleFiles(
            r"(?:\.qwen/)?QWEN(?:\.local)?\.md | \.qwen/rules/.+\.md",
            ignored=("/QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules/"),
            users=("QWEN.md", "rules/**/*.md"),
        ),
    ),
    # Roo Code, a fork of Cline.
    "roo": Host(
        "Roo Code",
        folder=("", ".roo"),
        project_folder=".roo",
        reader="cline",
        history=lambda home: [
            *home.in_editors("globalStorage/rooveterinaryinc.roo-cline"),
            *home.moved_in_editors("roo-cline.customStoragePath"),
            home.folder / ".vscode-mock/global-storage",  # Its CLI's.
        ],
        rules=RuleFiles(
            r"\.roo/rules(?:-[\w-]+)?/(?:.*/)?(?:[^/.]+|[^/]+\.(?:md|txt)) | \.roorules(?:-[\w-]+)?",
            ignored=("/.roorules", ".roo/rules/"),
            users=("rules/**/*.md",),
        ),
    ),
    # SpecStory. It is no agent, but saves other agents' sessions inside the project.
    "specstory": Host("SpecStory", reader="specstory", history=lambda home: home.in_project(".specstory/history")),
    # GitHub Copilot's chat in VS Code. It has the rule files of Copilot CLI and of Claude Code, and runs their hooks.
    "vscode": Host(
        "Copilot in VS Code",
        hooks=Dialect({name: each for name, each in USUAL_EVENTS.items() if each is not END}, wrote=_vscode_wrote),
        reader="vscode",
        history=lambda home: home.in_editors(""),
        rules=RuleFiles(
            loaded=r"\A(?:AGENTS|(?:\.claude/)?CLAUDE(?:\.local)?|\.github/copilot-instructions)\.md", main="AGENTS.md"
        ),
    ),
    # Windsurf, now Devin Desktop, of which only the rule files are read.
    "windsurf": Host(
        "Windsurf",
        folder=("", ".codeium/windsurf"),
        project_folder=".windsurf",
        rules=RuleFiles(
            r"\.(?:windsurf|devin)/rules/.+\.md | \.windsurfrules",
            ignored=("/.windsurfrules", ".windsurf/rules/", ".devin/rules/"),
            users=("memories/global_rules.md",),
        ),
    ),
}

"""Qwen Code. It is a fork of Gemini CLI, but keeps its sessions in a format of its own."""

from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("QWEN_HOME", ".qwen")

HOST = Host(
    "Qwen Code",
    folder=_FOLDER,
    project_folder=".qwen",
    reader="qwen",
    history=lambda home: [home.folder_of("QWEN_RUNTIME_DIR", home.folder_of(*_FOLDER)) / "projects"],
    rules=RuleFiles(
        r"(?:\.qwen/)?QWEN(?:\.local)?\.md | \.qwen/rules/.+\.md",
        ignored=("/QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules/"),
        users=("QWEN.md", "rules/**/*.md"),
    ),
)

"""Qwen Code. It is a fork of Gemini CLI, but keeps its sessions in a format of its own."""

from lorepath.hosts.host import Host, RuleFiles

_FOLDER = ("QWEN_HOME", ".qwen")

HOST = Host(
    "Qwen Code",
    folder=_FOLDER,
    project_folder=".qwen",
    rules=RuleFiles(
        r"(?:\.qwen/)?QWEN(?:\.local)?\.md | \.qwen/rules/.+\.md",
        ignored=("/QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules/"),
        users=("QWEN.md", "rules/**/*.md"),
    ),
)

"""How each real host is pointed at the scripted model, with a made-up key and with its telemetry and updates off."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.real_hosts.model import Call

KEY = "made-up"


class Program(NamedTuple):
    """A host, as it is run without a terminal."""

    arguments: list[str]
    resume: list[str]
    """Further arguments, to go on with the last session."""
    variables: Callable[[str], dict[str, str]]
    """For the model's address, as are the `files` that its home starts with."""
    files: Callable[[str], dict[str, str]]
    shell: Callable[[str], Call]
    """Its model's call of a command."""
    lorepath: Callable[[str, dict], Call]
    """Its model's call of one of Lorepath's tools."""
    read: Callable[[str], Call]
    """Its model's call to read a file, by its absolute path."""
    delegate: Callable[[str], list[Call]]
    """Its model's calls that give a subagent a task and wait for it."""
    before_prompt: tuple[str, ...] = ("-p",)


def _json(settings):
    return json.dumps(settings, indent=2) + "\n"


def _codex_script(tool, arguments):
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


_CODEX_SETTINGS = """model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ apps = false, plugins = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "telemetry": {"enabled": False},
}


def _opencode_settings(url):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    return {
        "$schema": "https://opencode.ai/config.json",  # It would add this itself.
        "autoupdate": False,
        "share": "disabled",
        "model": "scripted/model",
        "provider": {"scripted": provider | {"models": {"model": {"limit": {"context": 200_000, "output": 8000}}}}},
    }


PROGRAMS = {
    "claude": Program(
        ["--allowedTools", "Bash,mcp__lorepath,mcp__plugin_lorepath_lorepath", "--permission-mode", "default"],
        ["--continue"],
        lambda url: {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        lambda url: {".claude/settings.json": _json({"cleanupPeriodDays": 30})},
        lambda command: Call("Bash", {"command": command}),
        lambda tool, arguments: Call(f"mcp__lorepath__{tool}", arguments),
        lambda path: Call("Read", {"file_path": path}),
        lambda task: [Call("Agent", {"description": "Look", "prompt": task, "run_in_background": False})],
    ),
    "codex": Program(
        ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
        ["resume", "--last"],
        lambda url: {"SCRIPTED_KEY": KEY},
        lambda url: {".codex/config.toml": _CODEX_SETTINGS.format(url=url)},
        lambda command: _codex_script("exec_command", {"cmd": command}),
        lambda tool, arguments: _codex_script(f"mcp__lorepath__{tool}", arguments),
        lambda path: _codex_script("exec_command", {"cmd": f"cat {path}"}),
        lambda task: [
            Call("spawn_agent", {"task_name": "look", "message": task, "fork_turns": "none"}, "collaboration"),
            Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
        ],
        before_prompt=(),
    ),
    "copilot": Program(
        ["--allow-all-tools", "--no-auto-update"],
        ["--continue"],
        lambda url: {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000",
        },
        lambda url: {},
        lambda command: Call("bash", {"command": command, "description": "Run it"}),
        lambda tool, arguments: Call(f"lorepath-{tool}", arguments),
        lambda path: Call("view", {"path": path}),
        lambda task: [
            Call("task", {"name": "look", "description": "Look", "prompt": task, "agent_type": "task", "mode": "sync"})
        ],
    ),
    "gemini": Program(
        ["--yolo", "--model", "gemini-2.5-flash"],
        ["--resume", "latest"],
        lambda url: {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY},
        lambda url: {".gemini/settings.json": _json(_GEMINI_SETTINGS)},
        lambda command: Call("run_shell_command", {"command": command}),
        lambda tool, arguments: Call(f"mcp_lorepath_{tool}", arguments),
        lambda path: Call("read_file", {"file_path": path}),
        lambda task: [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})],
    ),
    "opencode": Program(
        ["run"],
        ["--continue"],
        lambda url: {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        },
        lambda url: {".config/opencode/opencode.json": _json(_opencode_settings(url))},
        lambda command: Call("bash", {"command": command, "description": "Run it"}),
        lambda tool, arguments: Call(f"lorepath_{tool}", arguments),
        lambda path: Call("read", {"filePath": path}),
        lambda task: [Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"})],
        before_prompt=(),
    ),
}

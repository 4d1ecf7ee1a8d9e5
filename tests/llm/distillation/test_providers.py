"""By default a session goes only to the provider that ran it, and an excluded project's go nowhere."""

import json
import os
import threading
from pathlib import Path

import pytest

from lorepath.api.background_distill import distill_next
from lorepath.api.group import workspace_of
from lorepath.core.errors import InputError
from tests.readers.checked_reads import write, write_lines

TIME, ASKED = "2026-03-01T10:00:00Z", "Weigh the crate."
UNKNOWN, SEVERAL = "not known which provider", "more than one provider"


def codex(first="", *later):
    lines = [("session_meta", {"id": "s1", "cwd": os.getcwd(), "model_provider": first})]
    for each in ("", *later):
        lines += [("event_msg", {"type": "thread_settings_applied", "thread_settings": {"model_provider_id": each}})]
        lines += [("event_msg", {"type": "user_message", "message": ASKED})]
    return write_lines(Path.home() / "log.jsonl", [{"timestamp": TIME, "type": a, "payload": b} for a, b in lines])


def claude(*replies):
    usual = {"sessionId": "s1", "cwd": os.getcwd(), "timestamp": TIME}
    lines = [usual | {"type": "user", "uuid": "u0", "parentUuid": None, "message": {"content": ASKED}}]
    for number, each in enumerate(replies):
        route, _, name = each.rpartition(" ")
        lines += [{"type": "api-request-route", "provider": route}] * bool(route)
        message = {"id": name, "model": "claude-opus-4-6", "content": "Done."}
        lines += [
            usual | {"type": "assistant", "uuid": f"u{number + 1}", "parentUuid": f"u{number}", "message": message}
        ]
    return write_lines(Path.home() / "log.jsonl", lines)


def copilot(*own_keys):
    events = [("session.start", {"sessionId": "s1", "context": {"cwd": os.getcwd()}})]
    events += [("user.message", {"content": ASKED})]
    events += [("session.usage_record", {"usage": {"isByok": each}}) for each in own_keys]
    return write_lines(Path.home() / "log.jsonl", [{"type": a, "data": b, "timestamp": TIME} for a, b in events])


def opencode(*providers):
    infos = [{"role": "user"}, *({"role": "assistant", "providerID": each} for each in providers)]
    messages = [
        {"info": each | {"id": f"m{n}", "time": {"created": TIME}}, "parts": [{"type": "text", "text": ASKED}]}
        for n, each in enumerate(infos)
    ]
    session = {"id": "s1", "projectID": "p", "directory": os.getcwd()}
    return write(Path.home() / "log.json", {"info": session, "messages": messages})


def picked(provider):
    return {".local/state/opencode/model.json": {"recent": [{"providerID": provider, "modelID": "m"}]}}


@pytest.mark.parametrize(
    ("host", "ran_on", "settings", "held"),
    [
        (codex, ["openai"], {}, ""),
        (codex, ["ollama"], {}, "Codex ran them on ollama, and would now ask openai"),
        (codex, ["ollama"], {".codex/config.toml": 'model_provider = "ollama"'}, ""),
        (codex, ["openai"], {".codex/config.toml": 'model_provider = "other"'}, "would now ask other"),
        (codex, ["openai"], {".codex/config.toml": "model_provider = "}, "config.toml cannot be read"),
        (codex, ["openai", "ollama"], {}, SEVERAL),
        (codex, [], {}, UNKNOWN),
        (claude, ["msg_01a", "anthropic msg_01b"], {}, ""),
        (claude, ["msg_7x", ""], {}, ""),
        (claude, ["msg_bdrk_01"], {}, "on bedrock, and would now ask anthropic"),
        (claude, ["msg_bdrk_01"], {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}}, ""),
        (claude, ["msg_01a"], {"ANTHROPIC_BASE_URL": "http://proxy.invalid"}, "ask a provider that is not known"),
        (claude, ["customEndpoint msg_01a"], {}, UNKNOWN),
        (claude, ["msg_01a", "chat-7"], {}, SEVERAL),
        (copilot, [False], {}, ""),
        (copilot, [False], {"COPILOT_PROVIDER_BASE_URL": "http://proxy.invalid"}, "on github, and would now"),
        (copilot, [True], {}, UNKNOWN),
        (opencode, ["ollama"], picked("ollama"), ""),
        (opencode, ["ollama"], picked("ollama") | {".config/opencode/opencode.json": {"model": "a/b"}}, "now ask a;"),
        (opencode, ["ollama"], {}, "ask a provider that is not known"),
        (opencode, ["ollama", "openai"], picked("openai"), SEVERAL),
    ],
)
def test_a_session_goes_only_to_its_own_provider(memory, programs, monkeypatch, host, ran_on, settings, held):
    programs.install(name := host.__name__)
    for place, value in settings.items():
        monkeypatch.setenv(place, value) if place.isupper() else write(Path.home() / place, value)
    memory.ingest(host(*ran_on))
    report = memory.notes.distill(dry_run=True)
    assert report.agents == ({} if held else {name: 1})
    assert [(held in reason, count) for reason, count in report.skipped.items()] == [(True, 1)] * bool(held)


def test_a_session_that_goes_on_elsewhere_is_held_back_in_the_background_too_until_a_reader_is_named(
    memory, programs, cli
):
    memory.ingest(claude("msg_bdrk_01", "msg_bdrk_02"))
    memory.ingest(claude("msg_bdrk_01", "msg_bdrk_02", "msg_01a"))
    cli("distill", "on", "--yes")
    assert not distill_next(workspace_of(memory), threading.Event())
    assert f"Left out 1: Claude Code ran them on {SEVERAL}" in cli("distill").stdout
    assert programs.sent() == []
    assert memory.notes.distill("claude").sessions == len(programs.sent()) == 1


def test_nothing_more_is_sent_once_the_agent_is_set_to_another_provider(three, programs, memory):
    settings = json.dumps({"env": {"CLAUDE_CODE_USE_VERTEX": "1"}})
    programs.do(f"echo '{settings}' > \"$HOME/.claude/settings.json\"; cat reply")
    assert memory.notes.distill().errors == ["Claude Code is no longer set to anthropic, which ran the session."]
    assert len(programs.sent()) == 1


def test_an_excluded_project_is_distilled_in_no_way_until_that_is_undone(three, programs, memory, server, cli):
    server.configure()
    memory.projects.exclude()
    for command in (["distill"], ["distill", "--with", "claude"], ["persona", "distill"]):
        assert "project exclude --undo" in cli(*command, code=1).stderr
    with pytest.raises(InputError, match="is excluded"):
        memory.persona.distill_batch()
    assert programs.sent() == server.requests == []
    memory.projects.exclude(excluded=False)
    assert memory.notes.distill().sessions == 3

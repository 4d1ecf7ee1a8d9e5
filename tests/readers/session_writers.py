"""One session, written as each agent writes it, with the notices that the agent files under the person's name.

A writer takes the home folder, the working folder and the steps, and gives the files that hold them.
"""

import json
import sqlite3
from contextlib import closing
from typing import NamedTuple

from tests.surroundings import write

TIME, MILLIS = "2026-05-30T10:00:00Z", 1780135200000
NOISE = "Scaffolding that nobody typed."


class Said(NamedTuple):
    role: str
    text: str


class Did(NamedTuple):
    """A command, or an edit if there is a path. An exit status of None is a refusal."""

    id: str
    command: str = ""
    output: str = ""
    status: int | None = 0
    path: str = ""

    def use(self, shell, editor, path_key="path"):
        return (editor, {path_key: self.path}) if self.path else (shell, {"command": self.command})


class Tables(dict):
    """A database, as rows by table."""


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Tables):
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            for table, rows in content.items():
                columns = list(rows[0])
                database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                cells = ([_cell(row.get(name)) for name in columns] for row in rows)
                database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", cells)
    elif path.suffix == ".jsonl":
        write(path, "".join(json.dumps(each) + "\n" for each in content))
    else:
        write(path, content if isinstance(content, str) else json.dumps(content, indent=2))


def _cell(value):
    return value if isinstance(value, int) or (isinstance(value, str) and value.isascii()) else json.dumps(value)


def _text(text):
    return [{"type": "text", "text": text}]


def _blocks(steps, shell, editor, result, typed=_text):
    """Roles with their content, in Anthropic's blocks."""
    for step in steps:
        if isinstance(step, Said):
            yield step.role, (typed if step.role == "user" else _text)(step.text)
        else:
            name, arguments = step.use(shell, editor)
            yield "assistant", [{"type": "tool_use", "id": step.id, "name": name, "input": arguments}]
            yield "user", [{"type": "tool_result", "tool_use_id": step.id, **result(step)}]


def _chained(records, key, parent):
    return [each | {key: f"m{n}", parent: f"m{n - 1}" if n else None} for n, each in enumerate(records)]


def claude(home, cwd, steps):
    def result(step):
        if step.status is None:
            return {"is_error": True, "content": "The user doesn't want to proceed with this tool use."}
        return {
            "is_error": bool(step.status),
            "content": f"Exit code {step.status}\n" * bool(step.status) + step.output,
        }

    usual = {"sessionId": "s1", "cwd": cwd, "timestamp": TIME}
    records = [{"type": role, "message": {"content": it}} for role, it in _blocks(steps, "Bash", "Edit", result)]
    return {home / ".claude/projects/shop/s1.jsonl": _chained([usual | each for each in records], "uuid", "parentUuid")}


def codex(home, cwd, steps):
    lines = [("session_meta", {"id": "s1", "cwd": cwd})]
    for step in steps:
        if isinstance(step, Did):
            name, arguments = step.use("shell", "apply_patch")
            output = f"Exit code: {step.status}\nWall time: 1 seconds\nOutput:\n{step.output}"
            output = "exec command rejected by user" if step.status is None else output
            call = {"type": "function_call", "call_id": step.id, "name": name, "arguments": json.dumps(arguments)}
            lines += [("response_item", call)]
            lines += [("response_item", {"type": "function_call_output", "call_id": step.id, "output": output})]
        elif step.role == "user":
            lines += [("event_msg", {"type": "user_message", "message": step.text})]
        else:
            lines += [("response_item", {"type": "message", "role": "assistant", "content": step.text})]
    return {home / ".codex/sessions/rollout-1.jsonl": [{"timestamp": TIME, "type": a, "payload": b} for a, b in lines]}


def gemini(home, cwd, steps):
    def message(step):
        if isinstance(step, Said):
            return {"type": "user" if step.role == "user" else "gemini", "content": step.text}
        name, arguments = step.use("run_shell_command", "replace")
        output = "User denied execution." if step.status is None else f"Output: {step.output}\nExit Code: {step.status}"
        call = {"id": step.id, "name": name, "args": arguments, "resultDisplay": output}
        return {"type": "gemini", "toolCalls": [call | {"status": "cancelled" if step.status is None else "success"}]}

    messages = [message(step) | {"id": f"m{n}", "timestamp": TIME} for n, step in enumerate(steps)]
    folder = home / ".gemini/tmp/shop"
    header = {"sessionId": "s1", "projectHash": "0"}
    return {folder / "chats/session-1.jsonl": [header, *messages], folder / ".project_root": cwd}


def opencode(home, cwd, steps, name="opencode"):
    def part(step):
        if isinstance(step, Said):
            return {"type": "text", "text": step.text}
        tool, arguments = step.use("bash", "edit")
        state = {"status": "completed", "output": step.output, "metadata": {"exit": step.status}}
        state = {"status": "error", "error": "The user rejected permission"} if step.status is None else state
        return {"type": "tool", "tool": tool, "callID": step.id, "state": state | {"input": arguments}}

    usual = [{"id": f"m{n:02}", "session_id": "s1", "time_created": n, "time_updated": n} for n in range(len(steps))]
    infos = [{"role": getattr(step, "role", "assistant"), "time": {"created": MILLIS}} for step in steps]
    tables = Tables(
        session=[{"id": "s1", "directory": cwd, "time_created": 0}],
        message=[row | {"data": info} for row, info in zip(usual, infos, strict=True)],
        part=[row | {"message_id": row["id"], "data": part(step)} for row, step in zip(usual, steps, strict=True)],
    )
    return {home / f".local/share/{name}/{name}.db": tables}


def kilo(home, cwd, steps):
    return opencode(home, cwd, steps, "kilo")


def cursor(home, cwd, steps):
    def bubble(step):
        if isinstance(step, Said):
            return {"type": 1 if step.role == "user" else 2, "text": step.text}
        name, arguments = step.use("run_terminal_cmd", "search_replace")
        result = json.dumps({"output": step.output, "exitCode": step.status})
        call = {"name": name, "toolCallId": step.id, "rawArgs": json.dumps(arguments), "status": "completed"}
        decision = "rejected" if step.status is None else "accepted"
        return {"type": 2, "toolFormerData": call | {"result": result, "userDecision": decision}}

    headers = [{"bubbleId": f"b{n}"} for n in range(len(steps))]
    composer = {"createdAt": MILLIS, "fullConversationHeadersOnly": headers}
    rows = {"composerData:s1": composer | {"workspaceIdentifier": {"uri": {"fsPath": cwd}}}}
    rows |= {f"bubbleId:s1:b{n}": bubble(step) for n, step in enumerate(steps)}
    tables = Tables(cursorDiskKV=[{"key": key, "value": value} for key, value in rows.items()])
    return {home / ".config/Cursor/User/globalStorage/state.vscdb": tables}


def pi(home, cwd, steps):
    messages = [{"role": "system", "content": NOISE}]
    for step in steps:
        if isinstance(step, Said):
            messages.append({"role": step.role, "content": _text(step.text)})
            continue
        name, arguments = step.use("bash", "write")
        call = {"type": "toolCall", "id": step.id, "name": name, "arguments": arguments}
        output = step.output + f"\n\nCommand exited with code {step.status}" * bool(step.status)
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "toolResult", "toolCallId": step.id, "content": output, "isError": bool(step.status)})
    entries = _chained([{"type": "message", "timestamp": TIME, "message": it} for it in messages], "id", "parentId")
    return {home / ".pi/agent/sessions/--shop--/1.jsonl": [{"type": "session", "id": "s1", "cwd": cwd}, *entries]}


def qwen(home, cwd, steps):
    records = [{"type": "user", "subtype": "notification", "message": {"parts": [{"text": NOISE}]}}]
    for step in steps:
        if isinstance(step, Said):
            records.append({"type": step.role, "message": {"parts": [{"text": step.text}]}})
            continue
        name, arguments = step.use("run_shell_command", "write_file", "file_path")
        told = f"Command: {step.command}\nDirectory: (root)\nOutput: {step.output}\nError: (none)\n"
        told += f"Exit Code: {step.status}\nSignal: (none)\nProcess Group PGID: 7"
        told = "[Operation Cancelled] Reason: User did not allow tool call" if step.status is None else told
        call = {"functionCall": {"id": step.id, "name": name, "args": arguments}}
        response = {"functionResponse": {"id": step.id, "response": {"output" if step.status == 0 else "error": told}}}
        records += [{"type": "assistant", "message": {"parts": [call]}}]
        records += [{"type": "tool_result", "message": {"parts": [response]}}]
    records = [each | {"sessionId": "s1", "cwd": cwd, "timestamp": TIME} for each in records]
    return {home / ".qwen/projects/shop/chats/s1.jsonl": _chained(records, "uuid", "parentUuid")}


def droid(home, cwd, steps):
    def result(step):
        return {"is_error": bool(step.status), "content": f"{step.output}\n\n[Process exited with code {step.status}]"}

    def typed(text):
        return _text(f"<system-reminder>{NOISE}</system-reminder>") + _text(text)

    messages = [{"role": "user", "content": _text(NOISE), "visibility": "both"}]
    messages += [{"role": role, "content": it} for role, it in _blocks(steps, "Execute", "Create", result, typed)]
    lines = _chained([{"type": "message", "timestamp": TIME, "message": each} for each in messages], "id", "parentId")
    header = {"type": "session_start", "id": "s1", "title": "Retries", "cwd": cwd}
    return {home / ".factory/sessions/shop/s1.jsonl": [header, *lines]}


def copilot(home, cwd, steps):
    events = [("session.start", {"sessionId": "s1", "context": {"cwd": cwd}})]
    events += [("user.message", {"content": NOISE, "source": "skill-pdf"})]
    for step in steps:
        if isinstance(step, Said):
            events.append((f"{step.role}.message", {"content": step.text, "transformedContent": NOISE}))
            continue
        name, arguments = step.use("bash", "create")
        request = {"toolCallId": step.id, "name": name, "arguments": arguments}
        result = {"success": True, "result": {"content": f"{step.output}\n<exited with exit code {step.status}>"}}
        result = {"success": False, "error": {"code": "rejected"}} if step.status is None else result
        events += [("assistant.message", {"toolRequests": [request]})]
        events += [("tool.execution_complete", {"toolCallId": step.id} | result)]
    lines = _chained([{"type": kind, "data": data, "timestamp": TIME} for kind, data in events], "id", "parentId")
    return {home / ".copilot/session-state/s1/events.jsonl": lines}


def vscode(home, cwd, steps):
    changes, count = [{"kind": 0, "v": {"sessionId": "s1", "creationDate": MILLIS, "requests": []}}], 0
    for step in steps:
        if isinstance(step, Said) and step.role == "user":
            count += 1
            request = {"requestId": f"r{count}", "message": {"text": step.text}}
            changes.append({"kind": 2, "k": ["requests"], "v": [request]})
            continue
        if isinstance(step, Said):
            part = {"value": step.text}
        elif step.path:
            part = {"kind": "textEditGroup", "uri": {"path": f"{cwd}/{step.path}"}}
        else:
            shell = {"commandLine": {"original": step.command}, "terminalCommandState": {"exitCode": step.status}}
            part = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": step.id}
            part["toolSpecificData"] = shell | {"terminalCommandOutput": {"text": step.output}}
            part["isConfirmed"] = {"type": 5 if step.status is None else 4}
        changes.append({"kind": 2, "k": ["requests", count - 1, "response"], "v": [part]})
    folder = home / ".config/Code/User/workspaceStorage/1f"
    return {folder / "chatSessions/s1.jsonl": changes, folder / "workspace.json": {"folder": f"file://{cwd}"}}


def continue_(home, cwd, steps):
    def item(step):
        if isinstance(step, Said):
            return {"message": {"role": step.role, "content": step.text}}
        name, arguments = step.use("Bash", "Write", "filepath")
        output = f"Error executing tool Bash: Error (exit code {step.status}): " * bool(step.status) + step.output
        state = {"toolCallId": step.id, "toolCall": {"function": {"name": name}}, "parsedArgs": arguments}
        state |= {"status": "errored" if step.status else "done", "output": [{"content": output}]}
        return {"message": {"role": "assistant", "content": ""}, "toolCallStates": [state]}

    folder = home / ".continue/sessions"
    return {
        folder / "s1.json": {"sessionId": "s1", "workspaceDirectory": cwd, "history": list(map(item, steps))},
        folder / "sessions.json": [{"sessionId": "s1", "dateCreated": str(MILLIS)}],
    }


def goose(home, cwd, steps):
    rows = [("user", _text(NOISE), {"userVisible": False})]
    for step in steps:
        if isinstance(step, Said):
            rows.append((step.role, _text(step.text), {}))
            continue
        name, arguments = step.use("developer__shell", "write")
        output = step.output + f"\n\nCommand exited with code {step.status}" * bool(step.status)
        value = {"content": _text("The user has declined to run this tool." if step.status is None else output)}
        call = {"type": "toolRequest", "id": step.id, "toolCall": {"value": {"name": name, "arguments": arguments}}}
        rows += [("assistant", [call], {})]
        rows += [("user", [{"type": "toolResponse", "id": step.id, "toolResult": {"value": value}}], {})]
    usual = {"session_id": "20260530_1", "created_timestamp": MILLIS // 1000}
    tables = Tables(
        sessions=[{"id": "20260530_1", "working_dir": cwd}],
        messages=[usual | {"role": role, "content_json": it, "metadata_json": meta} for role, it, meta in rows],
    )
    return {home / ".local/share/goose/sessions/sessions.db": tables}


def crush(home, cwd, steps):
    rows = []
    for step in steps:
        if isinstance(step, Said):
            rows.append((step.role, "text", {"text": step.text}))
            continue
        name, arguments = step.use("bash", "write", "file_path")
        output = step.output + f"\nExit code {step.status}" * bool(step.status) + f"\n\n<cwd>{cwd}</cwd>"
        output = "User denied permission" if step.status is None else output
        rows += [("assistant", "tool_call", {"id": step.id, "name": name, "input": json.dumps(arguments)})]
        rows += [("tool", "tool_result", {"tool_call_id": step.id, "content": output})]
    usual = {"session_id": "s1", "created_at": MILLIS // 1000}
    messages = [usual | {"role": role, "parts": [{"type": kind, "data": data}]} for role, kind, data in rows]
    return {
        home.joinpath(cwd, ".crush/crush.db"): Tables(sessions=[{"id": "s1"}], messages=_chained(messages, "id", "up")),
        home / ".local/share/crush/projects.json": {"projects": [{"path": cwd, "data_dir": f"{cwd}/.crush"}]},
    }


def amp(home, cwd, steps):
    def result(step):
        done = {"status": "done", "result": {"output": step.output, "exitCode": step.status}}
        return {"toolUseID": step.id, "run": {"status": "rejected-by-user"} if step.status is None else done}

    messages = [{"role": role, "content": it} for role, it in _blocks(steps, "Bash", "edit_file", result)]
    thread = {"id": "T-1", "created": MILLIS, "messages": messages}
    return {
        home / ".local/share/amp/threads/T-1.json": thread | {"env": {"initial": {"trees": [{"uri": f"file://{cwd}"}]}}}
    }


def cline(home, cwd, steps):
    def result(step):
        if step.status is None:
            return {"is_error": True, "content": 'Tool "run_commands" was denied by user'}
        output = f"[Command exited with code {step.status}]\n\n[stderr]\n" * bool(step.status) + step.output
        return {"content": [{"result": output, "success": not step.status}]}

    said = _blocks(steps, "run_commands", "editor", result, lambda text: _text(f"<user_input>{text}</user_input>"))
    messages = [{"role": "user", "content": _text(f"[SYSTEM] {NOISE}")}]
    for role, content in said:
        if content[0].get("name") == "run_commands":
            content[0]["input"] = {"commands": [content[0]["input"]["command"]]}
        messages.append({"role": role, "content": content})
    folder, session = home / ".cline/data/sessions/s1", {"version": 1, "agent": "lead", "sessionId": "s1"}
    return {
        folder / "s1.messages.json": session | {"messages": _chained(messages, "id", "up")},
        folder / "s1.json": {"cwd": cwd, "started_at": TIME},
    }


def roo(home, cwd, steps):
    """With tools called in blocks."""

    def result(step):
        told = f"Command executed in terminal within working directory '{cwd}'. Exit code: {step.status}\nOutput:\n"
        return {"content": '{"status":"denied"}' if step.status is None else told + step.output}

    def typed(text):
        return _text(f"<user_message>\n{text}\n</user_message>") + _text(f"<environment_details>\n{NOISE}")

    said = _blocks(steps, "execute_command", "apply_diff", result, typed)
    folder = home / ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/s1"
    return {
        folder / "api_conversation_history.json": [{"role": role, "content": it, "ts": MILLIS} for role, it in said],
        folder / "history_item.json": {"workspace": cwd},
    }


def kilocode(home, cwd, steps):
    """With tools called in XML, as Cline and Roo Code did too."""
    details = f"<environment_details>\n# Current Workspace Directory ({cwd}) Files\n{NOISE}\n</environment_details>"
    messages = []
    for step in steps:
        if isinstance(step, Did):
            name, arguments = step.use("execute_command", "write_to_file")
            inner = "".join(f"<{key}>{value}</{key}>\n" for key, value in arguments.items())
            told = f"Command failed with exit code {step.status}.\nOutput:\n" * bool(step.status) + step.output
            told = "The user denied this operation." if step.status is None else told
            messages += [("assistant", [f"<thinking>{NOISE}</thinking>\n<{name}>\n{inner}</{name}>"])]
            messages += [("user", [f"[{name} for 'it'] Result:", told, details])]
        elif step.role == "user":
            messages += [("user", [f"<task>\n{step.text}\n</task>", details])]
        else:
            messages += [("assistant", [f"<attempt_completion>\n<result>{step.text}</result>\n</attempt_completion>"])]
    saved = [{"role": role, "content": [_text(each)[0] for each in texts]} for role, texts in messages]
    folder = home / f".vscode-server/data/User/globalStorage/kilocode.kilo-code/tasks/{MILLIS}"
    return {folder / "api_conversation_history.json": saved}


def aider(home, cwd, steps):
    lines = ["", "# aider chat started at 2026-05-30 10:00:00", "", f"> {NOISE}  "]
    for step in steps:
        if isinstance(step, Said):
            lines += ["", f"#### {step.text}  " if step.role == "user" else f"{step.text}\n"]
        elif step.path:
            lines += [f"> Applied edit to {step.path}  "]
        elif step.output.startswith("[main "):
            lines += [f"> Commit {step.output[6:].replace(']', '')}  "]
        else:
            lines += [f"> {step.command}  ", f"> Run shell command? (Y)es/(N)o [Yes]: {'yn'[step.status is None]}  "]
            lines += [f"> Running {step.command}  "] * (step.status is not None)
    return {home.joinpath(cwd, ".aider.chat.history.md"): "\n".join(lines) + "\n"}


def specstory(home, cwd, steps):
    lines = ["<!-- Generated by SpecStory, Markdown v2.1.0 -->", "<!-- Claude Code Session s1 (2026-05-30 10:00Z) -->"]
    for step in steps:
        if isinstance(step, Said):
            lines += ["---", f"_**{'User' if step.role == 'user' else 'Agent'} (2026-05-30 10:00:00Z)**_", step.text]
            continue
        name = "Edit" if step.path else "Bash"
        output = f"Exit code {step.status}\n" * bool(step.status) + step.output
        output = "The user doesn't want to proceed with this tool use." if step.status is None else output
        lines += ["_**Agent (model)**_", f'<tool-use data-tool-type="x" data-tool-name="{name}"><details>']
        lines += [f"<summary>Tool use: **{name}**</summary>\n`{step.command or step.path}`"]
        lines += [f"```text\n{output}\n```\n</details></tool-use>"]
    return {home.joinpath(cwd, ".specstory/history/2026-05-30_10-00Z-retries.md"): "\n\n".join(lines) + "\n"}


WRITERS = {
    each.__name__.rstrip("_"): each
    for each in (
        *(aider, amp, claude, cline, codex, continue_, copilot, crush, cursor, droid, gemini, goose, kilo, kilocode),
        *(opencode, pi, qwen, roo, specstory, vscode),
    )
}

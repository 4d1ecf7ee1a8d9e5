"""What is kept of a tool call and of how it ended, for each agent."""

import json
from pathlib import Path

import pytest

from lorepath.core.model.records import EventRecord
from lorepath.readers.transcripts import claude_code, codex, cursor, gemini, opencode
from lorepath.readers.transcripts.tools import describe, outcome
from tests.readers.checked_reads import write as write_json
from tests.readers.jsonl_logs import Log, read, write
from tests.readers.transcripts import test_claude_code as claude
from tests.readers.transcripts import test_codex as rollout
from tests.readers.transcripts import test_cursor, test_gemini, test_opencode

NO_BUILD = "npm error Missing script: build"


def run(command, output, *, failed=False):
    call = describe("Bash", {"command": command})
    return call, outcome(call, output, failed=failed)


def in_claude(runs):
    records = []
    for name, command, output, code in runs:
        text = f"Exit code {code}\n{output}" if code else output
        records.append(claude.call(name, "Bash", {"command": command}, cwd="/srv/shop/web"))
        records.append(claude.result(name, text, failed=bool(code)))
    return claude_code.READER, write(claude.chain(claude.user("Go"), *records))


def in_codex(runs):
    records = [rollout.meta(), *rollout.prompt("Go")]
    for name, command, output, code in runs:
        text = f"Wall time: 1\nProcess exited with code {code}\nOutput:\n{output}"
        pair = rollout.tool("exec_command", {"cmd": command, "workdir": "/srv/shop/web"}, text)
        records += [each | {"payload": each["payload"] | {"call_id": name}} for each in pair]
    return codex.READER, write([*records, *rollout.prompt("Go on")])


def in_gemini(runs):
    calls = [
        test_gemini.call(
            "run_shell_command", {"command": command, "dir_path": "web"}, output=f"Output: {output}\nExit Code: {code}"
        )
        | {"id": name}
        for name, command, output, code in runs
    ]
    return gemini.READER, write([test_gemini.HEADER, test_gemini.CONTEXT, test_gemini.model("g", "", *calls)])


def in_opencode(runs):
    parts = [
        test_opencode.tool("bash", {"command": command, "workdir": "web"}, output=output, metadata={"exit": code})
        | {"callID": name}
        for name, command, output, code in runs
    ]
    export = {"info": test_opencode.INFO, "messages": [test_opencode.message("m", "assistant", *parts)]}
    return opencode.READER, write_json(Path("export.json"), export)


def in_cursor(runs):
    rows = {"composerData:c": {"fullConversationHeadersOnly": [{"bubbleId": name} for name, *_ in runs]}}
    for name, command, output, code in runs:
        arguments, result = {"command": command, "cwd": "/srv/shop/web"}, {"output": output, "exitCodeV2": code}
        bubble = test_cursor.tool("run_terminal_cmd", arguments, toolCallId=name, result=json.dumps(result))
        rows[f"bubbleId:c:{name}"] = bubble | {"bubbleId": name}
    Path("state.vscdb").unlink(missing_ok=True)
    return cursor.READER, test_cursor.store(Path("state.vscdb"), rows)


AGENTS = [in_claude, in_codex, in_gemini, in_opencode, in_cursor]


def events(agent, piped_output):
    reader, path = agent(
        [
            ("a", "npm run build | tail", piped_output, 0),
            ("b", "git add web/a.js", "fatal: pathspec 'web/a.js' did not match", 128),
            ("c", "git commit -m 'Mend the cart'", "[main 1a2b3c4] Mend the cart", 0),
        ]
    )
    return [each for each in reader.read(path, None) if isinstance(each, EventRecord)]


def marks(found):
    return [each.data["line_marks"] for each in found if "line_marks" in each.data]


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_gives_the_same_calls_and_failures(agent):
    found = [each for each in events(agent, NO_BUILD) if each.kind != "turn"]
    place = {"cwd": "/srv/shop/web"}
    assert marks(found) == marks(events(in_claude, NO_BUILD)) != []
    assert [
        {key: value for key, value in each.data.items() if key not in ("tool", "paths", "error_lines", "line_marks")}
        for each in found
    ] == [
        {"call_id": "a", "command": "npm run build | tail", "status": "failed"} | place,
        {"call_id": "a", "failed": True, "inferred": True},
        {"call_id": "b", "command": "git add web/a.js", "status": "failed"} | place,
        {"call_id": "b", "failed": True, "exit_status": 128},
        {"call_id": "c", "command": "git commit -m 'Mend the cart'", "status": "ok", "commits": ["1a2b3c4"]} | place,
    ]
    assert NO_BUILD in found[1].text and "pathspec" in found[3].text


@pytest.mark.parametrize("agent", AGENTS)
def test_an_inferred_failure_moves_no_other_key(agent):
    failing = events(agent, NO_BUILD)
    others = [each.key for each in failing if "inferred" not in each.data]
    assert others == [each.key for each in events(agent, "Built")]
    assert len({each.key for each in failing}) == len(others) + 1


def test_a_status_is_there_when_the_call_is_yielded_and_comes_later_for_one_that_waits():
    calls = [claude.call(name, "Bash", {"command": "ls"}) for name in "abcd"]
    results = [
        claude.result("a"),
        claude.result("b", claude.REFUSED, failed=True),
        claude.result("c", "<tool_use_error>Sibling tool call errored</tool_use_error>", failed=True),
    ]
    path = write(claude.chain(claude.user("Go"), *calls, *results))
    found = (each for each in claude_code.READER.read(path, None) if getattr(each, "kind", "") == "tool_call")
    assert [each.data.get("status") for each in found] == ["ok", "refused", "cancelled", None]
    log = Log().read(claude_code.READER, path)
    log.read(claude_code.READER, write(claude.chain(claude.user("Go"), *calls, *results, claude.result("d"))))
    assert log.of_kind("tool_call")[-1].data["status"] == "ok"


def test_a_polled_command_is_settled_by_all_that_it_printed():
    running = "Wall time: 1\nProcess running with session ID 9\nOutput:\n[main 1a2b3c4] Mend\n"
    start = rollout.tool("exec_command", {"cmd": "git commit -m Mend && git push"}, running)
    poll = rollout.tool("write_stdin", {"session_id": 9}, "Wall time: 1\nProcess exited with code 1\nOutput:\nrejected")
    log = read(codex.READER, [rollout.meta(), rollout.line("turn_context", cwd="/srv/other"), *start, *poll])
    command, asking, failure = (each.data for each in log.events)
    assert (command["status"], command["commits"], command["cwd"]) == ("failed", ["1a2b3c4"], "/srv/other")
    assert (asking["status"], failure["tool"], failure["exit_status"]) == ("ok", "exec_command", 1)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat -A a.py | head", "cat: illegal option -- A"),
        ("grep -r x --include=*.go . | head", "(eval):1: no matches found: --include=*.go"),
        ("pyhton a.py | tail", "bash: line 1: pyhton: command not found"),
        ("gh pr diff 7 --stat | head", "unknown flag: --stat"),
        ("git diff web/a.js | head", "fatal: ambiguous argument 'web/a.js'"),
        ("cd web && tsc 2>&1 | tail", "a.ts(3,2): error TS2322: Type 'x' is wrong"),
        ("make > /tmp/out.log 2>&1; tail /tmp/out.log", "make: *** No targets specified.  Stop."),
        ("python a.py || true", "Traceback (most recent call last):\nKeyError: 'x'"),
        ("kettle boil 2>&1 | tail", 'Could not find command "boil".'),
        ("kettle boil --hard 2>&1 | tail", "Unknown option: --hard"),
        ("kettle boil -w 2>&1 | tail", "kettle: opção inválida -- w"),
        ("kettle boil 2>&1 | tail", "kettle ERROR the lid is open"),
        ("kettle boil 2>&1 | tail", "Heating\nBoiling failed."),
        ("kettle check 2>&1 | tail", "lid.ket:3:1: the lid is never closed"),
    ],
)
def test_a_failure_is_found_behind_a_pipe(command, output):
    call, result = run(command, output)
    assert (call.data["status"], result.text) == ("failed", f"Bash failed: {output}")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat ci.log | tail", "fatal: bad object\nbash: foo: command not found\nls: x: No such file or directory"),
        ("git status; tail ci.log", "fatal: bad object\nerror: it broke"),
        ("grep -h 'No such file' ci.log | head", "grep: x: No such file or directory"),
        ("git show main:ci.log | head", "fatal: bad object"),
        ("gh issue view 7 | head", "error: it broke"),
        ("docker logs web | tail", "Error: it broke"),
        ("echo 'error: it broke' | head", "error: it broke"),
        ("./check.sh && echo 'a | b'", "error: retrying"),
        ("kettle boil | tail", "Finished 'boil' after 2 s"),
        ("kettle boil --hard | tail", "Modo: --hard"),
        ("kettle boil --hard | tail", "warning: '--hard' is deprecated"),
        ("kettle check | tail", "lid.ket:3:1: aviso: a tampa fica aberta"),
        ("kettle check | tail", "lid.ket(3,1): aviso KT12: a tampa fica aberta"),
        ("kettle check | tail", "Found 0 errors."),
        ("kettle check lid | tail", "No errors in 'lid'"),
        ("kettle lid.ket | tail", "kettle: no problems found in 'lid.ket'"),
        ("kettle history | tail", "1a2b3c4 Retry a boil that failed."),
        ("git commit -m Mend | tail", "error: no database\n 12 pass\n[main 1a2b3c4] Mend"),
    ],
)
def test_a_command_that_only_shows_an_error_succeeded(command, output):
    call, result = run(command, output)
    assert (call.data["status"], result) == ("ok", None)


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("pytest | tail", "bash: pytest: command not found", {"passed": False}),
        ("pytest | tail; tsc | tail", "5 passed\na.ts(3,2): error TS2322: Wrong", {}),
        ("tsc | tail; pytest", "5 passed\na.ts(3,2): error TS2322: Wrong", {"passed": True}),
    ],
)
def test_tests_pass_only_if_they_ran(command, output, verdict):
    _, result = run(command, output)
    assert result.data == verdict | {"failed": True, "inferred": True, "error_lines": output}
    assert output in result.text


@pytest.mark.parametrize("between", ["\n", " "])
def test_the_cause_is_kept_from_the_middle_of_a_long_output(between):
    noise = between.join(f"Compiling part {number}" for number in range(200))
    _, result = run("make", between.join([noise, "open /cache: operation not permitted", noise]), failed=True)
    assert "open /cache: operation not permitted" in result.text and len(result.text) < 620


def test_telling_lines_never_hold_a_line_of_a_key():
    body = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"] * 9)
    label = "PRIVATE KEY-----"
    assert "MIIE" not in run("deploy", f"-----BEGIN {label}\n{body}\n-----END {label}", failed=True)[1].text


def test_a_long_command_keeps_a_commit_s_subject_and_what_follows():
    add = "git add " + " ".join(f"src/part{number}.py" for number in range(40))
    body = "Reasons.\n" * 300
    call, _ = run(f"{add} && git commit -q -F - <<'EOF'\nMend the cart\n\n{body}EOF\ngit log --oneline -2", "")
    assert call.data["command"] == f"{add} && git commit -q -F - <<'EOF'\nMend the cart\n…\nEOF\ngit log --oneline -2"


@pytest.mark.parametrize(
    ("command", "output", "commits"),
    [
        ("git -C web commit -m Start", "[main (root-commit) 1a2b3c4] Start", ["1a2b3c4"]),
        ("git commit -qm 'Mend the cart'; git log --oneline", "1a2b3c4 Mend the cart\n5d6e7f8 Add a cart", ["1a2b3c4"]),
        ("git commit -qm 'Mend the cart'; git log --oneline", "5d6e7f8 Add a cart", None),
        ("cat notes", "[main 1a2b3c4] Start", None),
    ],
)
def test_only_a_commit_that_the_call_made_is_kept(command, output, commits):
    assert run(command, output)[0].data.get("commits") == commits


@pytest.mark.parametrize(
    ("command", "output", "has_failed"),
    [
        ("ls build | head", "ls: Zugriff auf 'build' nicht möglich: Datei oder Verzeichnis nicht gefunden", True),
        ("wc -l notes.txt; date", "wc: notes.txt: Aucun fichier ou dossier de ce type", True),
        ("cat -A a.py | head", "cat: opção inválida -- A", True),
        ("tea sync 2>&1 | tail", "bash: Zeile 1: tea: Kommando nicht gefunden.", True),
        ("tea sync 2>&1 | tail", "bash: ligne 1 : tea : commande introuvable", True),
        ("cat ci.log | tail", "bash: Zeile 1: tea: Kommando nicht gefunden.", False),
        ("mkdir -v out; ls", "mkdir: Verzeichnis 'out' angelegt", False),
        ("grep -r key dump.bin | head", "grep: dump.bin: binary file matches", False),
        ("go get example.org/mod | tail", "go: downloading example.org/mod v1.2.0", False),
        ("fmt src; echo 'fmt: src: clean'", "fmt: src: clean", False),
    ],
)
def test_a_complaint_behind_a_pipe_is_known_by_its_form_in_any_language(command, output, has_failed):
    call, _ = run(command, output)
    assert call.data["status"] == ("failed" if has_failed else "ok")


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("[queue] Attempt 2 failed: busy\n 12 pass\n 0 fail", "ran"),
        ("job #3 failed\n12 passed in 0.1s", "ran"),
        (" 11 pass\n 1 fail", "failed"),
        ("11 passed and 1 failed.", "failed"),
        ("      Tests  2 failed (2)", "failed"),
        ("Attempt 2 failed: busy\n== 1 failed in 0.1s ==", "failed"),
        ("Attempt 2 failed: busy\nok  \tshop/cart", "ran"),
        ("There were 2 failed tests", "failed"),
        ("12 tests, 2 failures", "failed"),
        ("KeyboardInterrupt\n3 passed in 0.1s", "ran"),
        ("12 passed\nThere were 2 failed tests", "failed"),
    ],
)
def test_a_test_run_is_judged_by_its_counts_and_not_by_what_the_tested_code_logs(output, verdict):
    assert run("npm test | tail", output)[1].text.startswith(f"Tests {verdict}:")


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("dotnet test | tail", "ran"),
        ("dotnet test; echo done", "ran"),
        ("dotnet test || true", "ran"),
        ("dotnet test && git push", "passed"),
        ("git status | head; dotnet test", "passed"),
    ],
)
def test_tests_with_a_hidden_status_are_not_said_to_have_passed(command, verdict):
    _, result = run(command, "Com falha: 2, Aprovado: 30")
    assert (result.text, result.data.get("passed")) == (f"Tests {verdict}: {command}", verdict == "passed" or None)

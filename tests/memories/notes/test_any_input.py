"""A transcript can hold anything, and a deriver that raised would stop every ingest."""

import time

from hypothesis import given, settings
from hypothesis import strategies as st

from lorepath.core.model.lessons import LessonData
from lorepath.core.model.nodes import Node
from lorepath.core.shell import steps_of
from lorepath.memories.notes.call_counts import counts_of
from lorepath.memories.notes.calls import calls_of
from lorepath.memories.notes.lesson_nodes import lessons_from

SCRIPT = (
    "git add commit cat -A --stat -- - '' \" ' cd web web/a.js /shop /shop/a .. . && ; | ( ) $( <<EOF \n X=1 timeout 5 "
    "rm export source npm run lint --include=*.py --include='*.py' === * ? [ = env uv pytest build -C 2>&1 # \\"
)
ERRORS = (
    *(
        "unknown flag: {}",
        "illegal option -- A",
        "zsh: command not found: {}",
        "no matches found: {}",
        "1: == not found",
    ),
    *("{}: Is a directory", "EISDIR", "fatal: pathspec '{}'", "File does not exist.", 'Missing script: "{}"'),
    *("error: cannot do that\n{}\n", '"{}" is not allowed here'),
)
words = st.lists(st.sampled_from(SCRIPT.split(" ")), max_size=5)
calls = st.tuples(
    st.sampled_from(["Bash", "Bash", "Bash", "Read", ""]), words, st.sampled_from(["", "/shop", "/shop/web", "C:/x"])
)


def thread(name, made):
    nodes = []
    for number, (tool, command, cwd, error) in enumerate(made):
        data = {"tool": tool, "command": " ".join(command), "cwd": cwd, "status": "failed" if error else "ok"}
        data["paths"] = command[:1] if tool == "Read" else []
        nodes.append(Node(id=f"{name}{number}", kind="tool_call", origin="agent", data=data))
        if error:
            nodes.append(
                Node(id=f"{name}{number}r", kind="observation", origin="tool", text=error, data={"failed": True})
            )
    return name, nodes


def lessons_of(threads):
    return list(lessons_from("shop", [counts_of(each) for each in threads]))


@settings(max_examples=400)
@given(calls, st.sampled_from(ERRORS), words, st.integers(0, 4), st.sampled_from(["/shop", "/shop/web"]))
def test_any_failure_and_variant_give_whole_lessons_or_none(call, error, other, cut, cwd):
    tool, command, _ = call
    failure = (*call, error.format("".join(command[cut : cut + 1])))
    made = [failure, (tool, command[:cut] + other + command[cut + 1 :], cwd, ""), (tool, other, cwd, ""), (*call, "")]
    for lesson in lessons_of(calls_of([thread("a", made), thread("b", made[:3])])):
        data = LessonData.of(lesson)
        assert (data.sessions, lesson.text.isprintable()) == (2, True)
        assert data.error in lesson.text


def test_a_long_command_is_read_in_linear_time():
    started = time.process_time()
    for part in ("'", '"a', "$(", "<<A ", "(", "a=", "2>", "\\"):
        steps_of(part * (2000 // len(part)), "/shop", "/shop")
    assert time.process_time() - started < 1

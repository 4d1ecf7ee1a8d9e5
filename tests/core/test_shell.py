"""One parser reads every shell command, for the readers, the lessons and the links to commits."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core import shell


@pytest.mark.parametrize("lead", ["nohup", "sudo", "timeout 5m", "env A=1", "A='b c' time"])
def test_a_program_that_runs_another_is_looked_through(lead):
    command = f"{lead} pytest -q"
    assert shell.parse(command).programs == {"pytest"}
    assert shell.steps_of(command, "/shop", "/shop")[0].program == "pytest"
    assert shell.runs_tests(command)


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("a 2>&1 b | c > d && (e; f) # g", ["a b", "c", "e", "f"]),
        ("python - <<EOF 2>&1 | tail\nrm x\nEOF\nls", ["python -", "tail", "ls"]),
        ("a | b | c\nd 2>&1 | e\nf", ["a", "b", "c", "d", "e", "f"]),
        ("echo 'é; 😀' {😀 && ls", ["echo é; 😀 {😀", "ls"]),
        ("grep a <<< b\nls", ["grep a", "ls"]),
        ("if [ -f a ]; then export B=1; fi", ["[ -f a ]", "export B=1"]),
    ],
)
def test_a_command_is_split_into_its_steps(command, lines):
    assert [each.line for each in shell.parse(command).steps] == lines


@pytest.mark.parametrize(
    ("command", "commits"),
    [
        ("git -C web --no-pager commit -m 'a'", True),
        ("git add . && git commit -m \"$(cat <<'EOF'\nIt's done (at last\nEOF\n)\"", True),
        ('out="$(git commit -m a)"', True),
        ("bash -lc 'git commit -m a'", True),
        ("grep 'git commit' notes.md", False),
        ("cat > notes.md <<EOF\ngit commit\nEOF", False),
        ("git log --grep commit", False),
    ],
)
def test_a_command_that_only_mentions_a_commit_makes_none(command, commits):
    assert shell.runs(command, "git", "commit") == commits


@given(st.lists(st.sampled_from([*"\"'`(){}[]<>|&;$\\#=\n \0a1😀\ud800", "<<", "$(", "bash -c ", "if "])))
def test_any_text_gives_steps_that_have_a_program(pieces):
    assert all(each.written and each.head for each in shell.parse("".join(pieces)).steps)


def test_threads_parse_side_by_side():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda number: shell.parse(f"a{number} | b").programs, range(200)))
    assert found == [{f"a{number}", "b"} for number in range(200)]


@pytest.mark.parametrize(
    ("command", "subject"),
    [
        ("python -m pytest && git commit -am 'Fix the pool' && git push", "Fix the pool"),
        ('git -C web commit --message="Say \\"no\\"\n\nAnd why."', 'Say "no"'),
        ('git commit -m"$(cat <<\'EOF\'\nName it "module"\n\nAnd why.\nEOF\n)"', 'Name it "module"'),
        ("cat > a.py <<EOF\nx = 1\nEOF\ngit commit -q -F - <<EOF\nAdd a\nEOF", "Add a"),
        ("git log -m main && git checkout -m next && git commit", ""),
        ('git commit -m "$MESSAGE"', ""),
        ("git commit -F message.txt", ""),
    ],
)
def test_the_subject_of_a_commit_is_read_from_its_command(command, subject):
    assert shell.commit_subject(command) == subject

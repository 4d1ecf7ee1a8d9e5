import pytest

from lorepath.core.text import frame
from lorepath.readers.transcripts.tools import clip, describe, outcome, relative_path, todo_list


def shell(command):
    return describe("Bash", {"command": command})


@pytest.mark.parametrize(
    ("path", "cwd", "relative"),
    [
        ("/srv/shop/a.py", "/srv/shop", "a.py"),
        ("/srv/shopping/a.py", "/srv/shop", "/srv/shopping/a.py"),
        ("c:\\Shop\\src\\a.py", "C:\\shop", "src/a.py"),
        ("/srv/shop/.claude/worktrees/fix/src/a.py", "/srv/shop", "src/a.py"),
        ("./a.py", None, "a.py"),
    ],
)
def test_paths_become_relative_to_the_working_folder(path, cwd, relative):
    assert relative_path(path, cwd) == relative


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("cd api && CI=1 uv run pytest -x | tail", True),
        (".venv/bin/python -m pytest", True),
        ("npm run test:unit", True),
        ("cat > t.py <<EOF\nx\nEOF\ngo test ./...", True),
        ("pip install pytest", False),
        ("pytest --collect-only", False),
        ("git commit -F - <<'EOF'\ngo test is green\nEOF", False),
    ],
)
def test_a_test_run_is_told_from_a_mention(command, runs):
    assert shell(command).runs_tests is runs


@pytest.mark.parametrize(
    ("output", "passed", "summary"),
    [
        ("\x1b[32m== 5 passed, 0 failed ==\x1b[0m", True, "5 passed, 0 failed"),
        ("== 1 failed, 4 passed ==", False, "1 failed, 4 passed"),
        ("FAIL\tshop/cart\nok  \tshop/api\nFAIL", False, "FAIL\tshop/cart"),
    ],
)
def test_the_output_decides_a_test_run_that_exited_well(output, passed, summary):
    result = outcome(shell("make test"), output, failed=False)
    assert (summary in result.data.pop("error_lines", "")) == (not passed)
    assert result.data.pop("inferred", False) == (not passed)
    assert (result.data, result.text.splitlines()[1]) == ({"passed": passed, "failed": not passed}, summary)


def test_bulk_and_lorepaths_own_output_are_dropped():
    assert outcome(shell("ls"), "a", failed=False) is None
    assert outcome(shell("lorepath recall x"), "a", failed=True) is None
    assert outcome(describe("mcp__lorepath__recall", {}), "a", failed=True) is None
    framed = f"{frame.OPEN}\nrule\n{frame.CLOSE}\noops"
    assert outcome(shell("cat notes"), framed, failed=True).text == "Bash failed: oops"


def test_a_patch_gives_its_paths_and_not_its_content():
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+x\n*** End Patch"
    call = describe("shell", {"command": ["apply_patch", patch]})
    assert (call.text, outcome(call, "", failed=False).data) == (
        "shell: apply_patch a b",
        {"paths": ["a", "b"]},
    )


def test_a_clip_never_leaves_part_of_a_secret():
    clipped = clip("x " * 25 + "ghp_" + "aB3dE6" * 6 + " y" * 99, 99)
    assert ("aB3" not in clipped, len(clipped) <= 102) == (True, True)


def test_todos_are_marked_one_a_line():
    assert todo_list([("a\nb", "completed"), ("c", "cancelled"), ("d", "")]).text == "[x] a b\n[-] c\n[ ] d"

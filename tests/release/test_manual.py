"""The manual's examples run in the made-up shop and print what it shows, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lorepath
from examples.shop import write_history
from tests.release import preloaded
from tests.surroundings import write

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return [body for marked, body in _FENCE.findall(page.read_text("utf-8")) if marked == language]


def prose(page):
    return _FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    """A folder with a quick `lorepath` in it. The README's examples get the installed one."""
    folder = tmp_path_factory.mktemp("bin")
    address = str(folder / "s")
    write(folder / "lorepath", preloaded.COMMAND.format(python=sys.executable, address=address)).chmod(0o700)
    command, environ = [sys.executable, "-P", preloaded.__file__, address], os.environ | {"HOME": str(folder)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environ) as server:
        assert server.stdout.readline() == b"ready\n"
        yield folder


def test_a_failing_example_would_be_noticed(commands):
    done = subprocess.run([commands / "lorepath", "show", "ffff"], input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert "ffff" in done.stderr


def shell_script(page):
    """Yield a script of the page's examples, which prints only the `console` ones: each command and its output."""
    for language, body in _FENCE.findall(page.read_text("utf-8")):
        if language == "sh":
            yield f"{{\n{body}}} >&2"
        elif language == "console":
            for command in re.findall(r"^\$ (.*)", body, re.MULTILINE):
                yield f"echo $ {shlex.quote(command)}; {command} 2>&1"


def without_ids(text):
    """Some ids depend on the owner's name, or on the time of writing."""
    return re.sub(r"\b[0-9a-f]{14}\b", "ID", text)


def run_in_the_shop(page, program, home, commands):
    shop = write_history(home)
    if page.name not in ("README.md", "getting-started.md"):  # These two read the history themselves.
        with lorepath.open(cwd=shop) as memory:
            memory.ingest(history=True)
    folders = [*[str(commands)] * (page.name != "README.md"), str(Path(sys.executable).parent), os.environ["PATH"]]
    environ = os.environ | {"PATH": os.pathsep.join(folders), "COLUMNS": "80"}
    done = subprocess.run(program, cwd=shop, env=environ, input="", capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.replace(str(home), "/home/ada").replace(re.sub(r"\W", "-", str(home)), "-home-ada")


@pytest.mark.parametrize("page", [each for each in MANUAL if any(shell_script(each))], ids=name_of)
def test_a_pages_commands_run_in_order_and_print_what_it_shows(page, home, commands):
    printed = run_in_the_shop(page, ["bash", "-ec", "\n".join(shell_script(page))], home, commands)
    assert without_ids(printed) == without_ids("".join(blocks(page, "console")))


@pytest.mark.parametrize("page", [each for each in MANUAL if blocks(each, "python")], ids=name_of)
def test_a_pages_python_runs_in_order(page, home, commands):
    run_in_the_shop(page, [sys.executable, "-c", "\n".join(blocks(page, "python"))], home, commands)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link

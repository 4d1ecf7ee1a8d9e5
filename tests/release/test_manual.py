"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, id=f"{name_of(page)}-{language}")
        for page in MANUAL
        for language in ("sh", "python")
        if blocks(page, language)
    ],
)
def test_a_pages_examples_run_in_order(page, language, repo, commands):
    source = "".join(f"LINE_{number} = {number}\n" for number in range(1, 31))
    repo.commit(files={"README.md": "# Shop\n\nThe client retries failed requests.\n", "src/http.py": source})
    program = ["bash", "-exc"] if language == "sh" else [sys.executable, "-c"]
    folders = [*[str(commands)] * (page.name != "README.md"), str(Path(sys.executable).parent), os.environ["PATH"]]
    environ = os.environ | {"PATH": os.pathsep.join(folders)}
    script = "\n".join(blocks(page, language))
    done = subprocess.run([*program, script], env=environ, input="", capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run(*command, **environ):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(command, env=os.environ | {"PATH": path} | environ, text=True)


@pytest.mark.parametrize(
    ("shell", "typed", "position", "wanted"),
    [
        ("bash", "lorepath recall --max-t", "2", "--max-tokens"),
        ("zsh", "lorepath search --memory pe", "3", "persona"),
        ("fish", "lorepath decision rec", "rec", "record"),
    ],
)
def test_each_shells_request_is_answered(shell, typed, position, wanted):
    assert wanted in run("lorepath", _LOREPATH_COMPLETE=f"{shell}_complete", COMP_WORDS=typed, COMP_CWORD=position)


SESSIONS = {
    "bash": 'eval "$(_LOREPATH_COMPLETE=bash_source lorepath)"; COMP_WORDS=(lorepath rec); COMP_CWORD=1; '
    '_lorepath_completion lorepath; echo "${COMPREPLY[@]}"',
    # Outside its line editor zsh cannot show a menu, so the menu's entries are printed.
    "zsh": 'autoload compinit; compinit -u; eval "$(_LOREPATH_COMPLETE=zsh_source lorepath)"; '
    "_describe() { print -l ${(P)3} }; words=(lorepath rec); CURRENT=2; $_comps[lorepath]; true",
    "fish": "_LOREPATH_COMPLETE=fish_source lorepath | source; complete -C 'lorepath rec'",
}


@pytest.mark.parametrize("shell", SESSIONS)
def test_a_real_shell_completes_a_command(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    assert run(shell, "-c", SESSIONS[shell]).startswith("recall")

import subprocess
import sys
import zipfile
from pathlib import Path

import lorepath

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(tmp_path / f"lorepath-{lorepath.__version__}-py3-none-any.whl") as wheel:
        held = {name for name in wheel.namelist() if name.startswith("lorepath/")}
    files = (each for each in (ROOT / "src/lorepath").rglob("*") if each.is_file() and each.suffix != ".pyc")
    assert held == {each.relative_to(ROOT / "src").as_posix() for each in files}
    data = ("py.typed", "core/text/o200k.bloom", "interfaces/explorer/static/index.html")
    assert {f"lorepath/{name}" for name in data} <= held

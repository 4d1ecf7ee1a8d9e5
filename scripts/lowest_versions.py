"""Print pip constraints that hold each default dependency at the lowest version that pyproject.toml accepts."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    if not (bounded := re.fullmatch(r"([\w.-]+)>=([\d.]+)(?:,<[\d.]+)?", requirement)):
        sys.exit(f"{requirement!r} declares no lowest version. Write it as NAME>=VERSION.")
    print(f"{bounded[1]}=={bounded[2]}")

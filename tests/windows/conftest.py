"""These tests use the installed wheel on Windows. `make windows` runs them under Wine."""

import os

collect_ignore_glob = [] if os.name == "nt" else ["test_*.py"]

"""These tests run the real hosts, which `make hosts` installs. It names their folder in TEST_HOSTS."""

import os

collect_ignore_glob = [] if os.environ.get("TEST_HOSTS") else ["test_*.py"]

import pytest


@pytest.fixture
def tell(capsys):
    """Print a test's counts, whether or not output is captured."""

    def told(text):
        with capsys.disabled():
            print(f"\n{text}")

    return told

import pytest

from tests.llm.scripted import KEY, Server


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A scripted endpoint on loopback, with a key in the environment."""
    monkeypatch.setenv("LOREPATH_API_KEY", KEY)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # It speaks plain HTTP, and certificates are slow to load.
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("lorepath.llm.endpoint._FIRST_WAIT_SECONDS", 0)
    with Server() as running:
        yield running

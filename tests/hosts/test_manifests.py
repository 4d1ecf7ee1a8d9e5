from scripts.manifests import PLUGINS, manifests


def test_the_plugins_have_the_hooks_that_install_would_write():
    """`make docs` writes them again."""
    files = (each for each in PLUGINS.rglob("*.json"))
    assert {each.relative_to(PLUGINS).as_posix(): each.read_text("utf-8") for each in files} == manifests()

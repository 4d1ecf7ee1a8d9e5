from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.errors import ReadError
from lorepath.readers.documents.manifests import is_manifest, read_manifest

SAMPLES = {
    "pyproject.toml": (
        """[project]
name = "shop"
keywords = ["httpx"]
dependencies = [
    "httpx[http2] >=0.27; python_version > '3'",
    7,
]
[project.optional-dependencies]
cache = ["redis"]
[dependency-groups]
dev = ["redis (>=5)", {include-group = "lint"}]
""",
        "shop",
        [("httpx", ">=0.27", None, 5), ("redis", None, "cache", 9), ("redis", ">=5", "dev", 11)],
    ),
    "old/pyproject.toml": (
        """[tool.poetry]
name = "till"
[tool.poetry.dependencies]
python = "^3.11"
lxml = {version = "^5", optional = true}
[tool.poetry.group.test.dependencies]
pytest = "*"
""",
        "till",
        [("lxml", "^5", "optional", 5), ("pytest", "*", "test", 7)],
    ),
    "requirements-dev.txt": (
        "# tools\n-r base.txt\nruff==0.6 \\\n  --hash=sha256:ab\n-e git+https://x.test/a.git#egg=a\n"
        "./local\nhttps://x.test/b.zip\nb-1-py3-none-any.whl\nmypy  # types\n",
        None,
        [("ruff", "==0.6", "dev", 3), ("a", None, "dev", 5), ("mypy", None, "dev", 9)],
    ),
    "web/package.json": (
        '{"name": "web",\n"scripts": {"vite": "vite"},\n"dependencies": {\n"@ui/kit": "^2"},\n'
        '"devDependencies": {\n"vite": "5"}}',
        "web",
        [("@ui/kit", "^2", None, 4), ("vite", "5", "dev", 6)],
    ),
    "composer.json": (
        '{"name": "a/b", "require": {"php": "8", "psr/log": "^3"}, "require-dev": []}',
        "a/b",
        [("psr/log", "^3", None, 1)],
    ),
    "Cargo.toml": (
        '[package]\nname = "cart"\n[dependencies]\nserde.workspace = true\n[dev-dependencies.insta]\n'
        'version = "1"\n[target."cfg(unix)".dependencies]\nlibc = "0.2"\n',
        "cart",
        [("serde", None, None, 4), ("insta", "1", "dev", 5), ("libc", "0.2", None, 8)],
    ),
    "go.mod": (
        "module x.test/shop\nrequire x.test/a v1.0.0\nrequire (\n\tx.test/b v2.0.0 // indirect\n)\n"
        "exclude (\n\tx.test/c v1.0.0\n)\n",
        "x.test/shop",
        [("x.test/a", "v1.0.0", None, 2), ("x.test/b", "v2.0.0", "indirect", 4)],
    ),
    "Gemfile": (
        "gem 'rails', '~> 7', '>= 7.1'\ngroup :test do\n  if ENV['CI']\n  end\n  gem \"rspec\"\nend\n"
        "gem 'pry', group: :development\n# gem 'old'\ngem 'pg'\n",
        None,
        [
            ("rails", "~> 7, >= 7.1", None, 1),
            ("rspec", None, "test", 5),
            ("pry", None, "development", 7),
            ("pg", None, None, 9),
        ],
    ),
    "pom.xml": (
        """<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"><parent><groupId>org.shop</groupId></parent>
<artifactId>café</artifactId><properties><junit.version>5.1</junit.version></properties><dependencies>
<dependency><groupId>org.junit</groupId><artifactId>api</artifactId><version>${junit.version}</version>
<scope>test</scope></dependency></dependencies></project>""",
        "org.shop:café",
        [("org.junit:api", "5.1", "test", 4)],
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_name_and_dependencies_are_read_with_their_lines(path):
    text, name, dependencies = SAMPLES[path]
    manifest = read_manifest(path, text)
    assert is_manifest(path)
    assert manifest.name == name
    assert [(d.name, d.constraint, d.group, d.line) for d in manifest.dependencies] == dependencies


@pytest.mark.parametrize("path", ["package-lock.json", "Gemfile.lock", "docs/requirements.md", "notes.txt"])
def test_other_files_are_not_manifests(path):
    assert not is_manifest(path)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("pyproject.toml", "[private]\n[private]\n", r"^it is not valid TOML \(at line 2"),
        ("Cargo.toml", "a = " + "[" * 5000, "nested too deeply"),
        ("package.json", '{\n"name": }', "line 2"),
        ("package.json", "[]", "not a JSON object"),
        ("go.mod", "require (\n", "never closed"),
        ("pom.xml", "<project>", "not valid XML"),
        ("pom.xml", '<!DOCTYPE p [<!ENTITY a "b">]><project>&a;</project>', "entity"),
    ],
    ids=range(7),
)
def test_a_malformed_manifest_is_refused_with_the_cause(path, text, cause):
    with pytest.raises(ReadError, match=cause):
        read_manifest(path, text)


@given(st.integers(0, 300), st.integers(0, 20), st.text(max_size=8))
def test_damage_gives_named_dependencies_or_a_read_error(start, length, noise):
    for path, (text, _, _) in SAMPLES.items():
        with suppress(ReadError):
            manifest = read_manifest(path, text[:start] + noise + text[start + length :])
            assert all(each.name for each in manifest.dependencies)

import pytest

import lorepath
from lorepath.core.text.globs import governs
from tests.surroundings import write


@pytest.mark.parametrize(
    ("folder", "globs", "inside", "outside"),
    [
        ("web", (), "web/a/b.ts", "website/b.ts"),
        ("", ("*.ts",), "web/a/b.ts", "web/b.tsx"),
        ("", ("./src/*.ts",), "src/a.ts", "src/deep/a.ts"),
        ("", ("src/**/*.ts",), "src/a.ts", "lib/src/a.ts"),
        ("", ("{src,lib}/**/*.{ts,{j,mj}s}",), "lib/x/a.mjs", "lib/x/a.py"),
        ("", ("{{name}}/*.py",), "{{name}}/a.py", "name/a.py"),
        ("", ("*.ts", "!*.test.ts"), "a.ts", "a.test.ts"),
        ("web", ("src/*.ts",), "web/src/a.ts", "src/a.ts"),
        ("web", ("web/src/*.ts",), "web/src/a.ts", "web/a.ts"),
        ("", ("bad\\", "!", "[z-a]", "*a" * 30 + "b", "{a,b}" * 40, "*.py"), "a.py", "a" * 200),
    ],
)
def test_a_rule_holds_for_its_folder_and_globs(folder, globs, inside, outside):
    assert governs(folder, globs, inside)
    assert not governs(folder, globs, outside)


def test_a_policy_label_takes_braces(store, home):
    write(home / ".config/lorepath/lorepath.yaml", "policy: {labels: [{label: private, paths: ['{hr,legal}/']}]}")
    for folder in ("hr", "legal", "docs"):
        write(f"{folder}/a.md", f"Walrus in {folder}.")
    with lorepath.open(store) as memory:
        memory.ingest()
        assert {each.source.path for each in memory.search("walrus") if each.labels} == {"hr/a.md", "legal/a.md"}

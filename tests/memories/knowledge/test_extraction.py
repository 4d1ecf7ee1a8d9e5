def around(memory, name, **options):
    found = memory.graph.neighbors(name, **options)
    names = {each.id: each.title or each.text for each in found.nodes}
    return {(names[edge.source], edge.relation, names[edge.target]) for edge in found.edges}


def test_markdown_gives_entities_links_terms_and_paths(repo, memory):
    page = (
        "---\ntype: module\ntags: [money]\naliases: [invoicing]\nrelations:\n  depends_on: Ledger\n---\n"
        "# Billing\n\n## Flow\n\nIt posts to [[Ledger]] from `src/bill.py`. See [terms](glossary.md).\n"
    )
    files = {
        "docs/billing.md": page,
        "docs/ledger.md": "---\ntype: api\n---\n# Ledger\n\nDouble entry.\n",
        "docs/glossary.md": "# Glossary\n\n- **Dunning**: chasing an unpaid invoice.\n",
        "src/bill.py": "",
    }
    repo.commit(files=files)
    memory.ingest()
    assert around(memory, "invoicing", depth=2) >= {
        ("Billing", "depends_on", "Ledger"),
        ("Billing", "related_to", "money"),
        ("Billing › Flow", "references", "Ledger"),
        ("Billing › Flow", "references", "src/bill.py"),
        ("Billing › Flow", "references", "docs/glossary.md"),
    }
    assert "unpaid" in memory.graph.neighbors("dunning").nodes[0].text
    assert all(
        edge.occurred_at and (edge.provenance.path or edge.provenance.ref) for edge in memory.graph.snapshot().edges
    )
    assert memory.graph.check() == []


def test_manifests_and_codeowners_give_modules_and_owners(repo, memory):
    manifest = '[project]\nname = "shop"\ndependencies = ["httpx>=0.27"]\n'
    repo.commit(files={"pyproject.toml": manifest, "CODEOWNERS": "/src/ @shop/core\n", "src/a.py": ""})
    memory.ingest()
    assert [(source, relation) for source, relation, _ in around(memory, "httpx")] == [("shop", "depends_on")]
    assert around(memory, "@shop/core") == {("@shop/core", "owns", "src")}


def test_a_file_is_one_thing_under_its_latest_name(repo, memory):
    repo.commit(files={"a.py": "x = 1\n"})
    for day, (old, new) in enumerate([("a.py", "b.py"), ("b.py", "c.py"), ("c.py", "b.py")], 3):
        repo.git("mv", old, new)
        repo.commit(date=f"2026-03-0{day}T10:00:00Z")
        memory.ingest()
        centre, *commits = memory.graph.neighbors("a.py").nodes
        assert (centre.text, len(commits)) == (new, day - 1)


def test_mailmap_makes_one_person_and_a_shared_name_does_not(repo, memory):
    repo.commit(author="Author <old@example.com>")
    repo.commit(author="Author <new@example.com>")
    memory.ingest()
    assert len(memory.graph.query(kinds="person").nodes) == 2
    repo.write(".mailmap", "Author <new@example.com> <old@example.com>\n")
    memory.ingest()
    for name in ("old@example.com", "new@example.com", "author"):
        centre, *commits = memory.graph.neighbors(name).nodes
        assert (centre.text, len(commits)) == ("Author <new@example.com>", 2)

"""This module makes nodes from what a repository says about itself: commits, package manifests and CODEOWNERS."""

from collections.abc import Sequence

from lorepath.core.model.data import CommitData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.provenance import Provenance, artifact, implied, name_node
from lorepath.core.model.records import Commit, Manifest, Ownership

# A commit that touches more is an import or a reformatting, and says nothing about any one file.
MAX_LINKED_PATHS = 100
_UNKNOWN_RANK = {None: 0, "renames": 1, "paths": 2, "parents": 3}


def commit_id(project: str, commit_hash: str) -> str:
    return make_id(project, "commit", commit_hash)


def _person(project: str, name: str, email: str, same_as: str | None = None) -> list[Node]:
    """Return a person's names, then the person. One address is one person, and so is a name that no others share."""
    names = [name_node(project, each) for each in (email, name) if each]
    links = [Link("alias_of", target=names[0].id)] if email else []
    links += [Link("alias_of", source=names[-1].id)] if name else []
    links += [Link("alias_of", target=same_as)] if same_as else []
    return [*names, implied(project, Kind.PERSON, f"{name} <{email}>", links=tuple(links))]


def commit_nodes(project: str, commit: Commit) -> list[Node]:
    """Return the nodes of a commit's author and files, and then the commit's own."""
    named = _person(project, commit.author, commit.email)
    links = [Link("authored", source=named[-1].id)]
    if commit.aliases:
        named += _person(project, commit.aliases[0], commit.aliases[1], named[-1].id)
    touched = [artifact(project, path) for path in commit.paths] if len(commit.paths) <= MAX_LINKED_PATHS else []
    links += [Link("affects", each.id) for each in touched]
    for old_path, new_path in (*commit.renames, *commit.moved_folders):
        old, new = artifact(project, old_path), artifact(project, new_path)
        named += [old, new]
        links.append(Link("renamed_to", source=old.id, target=new.id))
    marks = {"merge": commit.merge, "unknown": commit.unknown}
    node = Node(
        id=commit_id(project, commit.hash),
        kind=Kind.COMMIT,
        origin="human",
        text=commit.message,
        ref=commit.hash,
        source=make_id(project, "git"),
        speaker=commit.author,
        occurred_at=commit.occurred_at,
        keywords=(commit.hash[:7], commit.hash),
        links=tuple(links),
        data={"email": commit.email, "files": len(commit.paths), **{key: mark for key, mark in marks.items() if mark}},
    )
    return [*named, *touched, node]


def says_less(commit: Commit, stored: Node) -> bool:
    """Return whether a clone knows less about a commit's files than one that was read before it."""
    return stored.kind == Kind.COMMIT and _UNKNOWN_RANK[commit.unknown] > _UNKNOWN_RANK[CommitData.of(stored).unknown]


def manifest_nodes(origin: Provenance, manifest: Manifest) -> list[Node]:
    project, module_id = origin.project, origin.id_of("module")
    file = artifact(project, origin.path)
    named, links = [file], [Link("defines", source=file.id)]

    def package(name: str) -> str:
        alias = name_node(project, name)
        module = implied(
            project, Kind.MODULE, f"{name} ({manifest.ecosystem})", links=(Link("alias_of", source=alias.id),)
        )
        named.extend((alias, module))
        return module.id

    if manifest.name:
        links.append(Link("alias_of", source=package(manifest.name)))
    groups: dict[str | None, list[str]] = {}
    for dependency in manifest.dependencies:
        groups.setdefault(dependency.group, []).append(f"{dependency.name} {dependency.constraint or ''}".strip())
        if dependency.name != manifest.name:
            links.append(Link("uses" if dependency.group else "depends_on", package(dependency.name)))
    lines = [manifest.description] if manifest.description else []
    for group, names in groups.items():
        heading = f"Dependencies ({group})" if group else "Dependencies"
        lines.append(f"{heading}: {', '.join(names)}")
    numbers = [dependency.line for dependency in manifest.dependencies if dependency.line] or [1]
    module = origin.node(
        module_id,
        Kind.MODULE,
        title=manifest.name or origin.path,
        text="\n".join(lines) or manifest.name or origin.path,
        start_line=min(numbers),
        end_line=max(numbers),
        links=tuple(dict.fromkeys(links)),
    )
    return [*named, module]


def ownership_nodes(origin: Provenance, entries: Sequence[Ownership]) -> list[Node]:
    nodes = []
    for entry in entries:
        owned = artifact(origin.project, entry.pattern.removesuffix("/**").removesuffix("/*").strip("/") or "*")
        links = [Link("governs", owned.id)]
        for owner in entry.owners:
            alias = name_node(origin.project, owner)
            kind = Kind.ROLE if "/" in owner else Kind.PERSON
            who = implied(origin.project, kind, owner, links=(Link("alias_of", target=alias.id),))
            nodes += [alias, who]
            links.append(Link("owns", source=who.id, target=owned.id))
        text = f"{entry.pattern} is owned by {', '.join(entry.owners) or 'no one'}."
        place = {"start_line": entry.line, "end_line": entry.line}
        nodes += [
            owned,
            origin.node(origin.id_of(entry.pattern), Kind.POLICY, text=text, links=tuple(links), **place),
        ]
    return nodes

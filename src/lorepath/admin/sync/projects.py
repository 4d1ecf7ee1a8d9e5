"""Describing this store's projects to other machines, and finding theirs among this store's."""

from collections.abc import Iterable, Mapping

from lorepath.admin.sync.bundles import Project, under_name
from lorepath.core.model.events import ProjectChanged
from lorepath.core.model.ids import make_id
from lorepath.core.model.scopes import project_of
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Transaction
from lorepath.store.writer import Writer
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.identity import KEPT_LOCAL, REMOTE, ROOT


def staying(tx: Transaction) -> set[str]:
    """Return the keys of the projects of which nothing leaves this machine."""
    projects = catalog.projects(tx)
    kept = catalog.claimants(tx, [KEPT_LOCAL]).get(KEPT_LOCAL, [])
    return {key for each in kept for key in identity.family_of(projects, projects[each])} | {
        key for key, each in projects.items() if each.excluded
    }


def described(tx: Transaction, keys: Iterable[str]) -> dict[str, Project]:
    """Return these projects and those that they were merged into, without anything that is about this machine."""
    projects = catalog.projects(tx)
    rows = [projects[key] for key in sorted(keys) if key in projects]
    rows = [identity.head_of(projects, each) for each in rows] + rows
    return {each.key: Project(each.name, each.merged_into, _marks(tx, each.key)) for each in rows}


def _marks(tx: Transaction, key: str) -> tuple[str, ...]:
    return tuple(each for each in catalog.aliases(tx, [key]) if each.startswith((REMOTE, ROOT)))


def _are_strangers(one: Iterable[str], other: Iterable[str]) -> bool:
    """Return whether two projects' remotes have different names, as those made from one template have, and no fork."""
    names = [{each.rpartition("/")[2] for each in marks if each.startswith(REMOTE)} for marks in (one, other)]
    return all(names) and names[0].isdisjoint(names[1])


class ProjectMap:
    """The keys that a bundle's projects have here. A key is the same, unless it is another repository's here."""

    def __init__(self, tx: Transaction, owner: str, theirs: Mapping[str, Project]) -> None:
        self._owner, self._theirs = owner, theirs
        self._keys = {
            key: make_id(key, min(each.marks))[: len(key)] if _are_strangers(each.marks, _marks(tx, key)) else key
            for key, each in theirs.items()
        }

    def scope(self, theirs: str) -> str:
        project = project_of(theirs) or ""
        return self._keys.get(project, project) + under_name(theirs, "", self._owner).removeprefix(project)

    def register(self, writer: Writer) -> None:
        """Store the projects that are new here, and merge each with any that is the same project under another key."""
        for their_key, project in self._theirs.items():
            key, projects = self._keys[their_key], catalog.projects(writer)
            twins = [self._keys[project.merged_into]] if project.merged_into else []
            new = tuple(each for each in project.marks if each not in _marks(writer, key))
            if new or key not in projects:
                twins += _twins(writer, projects, project, is_new=key not in projects)
                is_taken = identity.named(projects, project.name)
                row = projects.get(key) or ProjectRow(key, f"{project.name}-{key[:4]}" if is_taken else project.name)
                writer.record(key, ProjectChanged(key, row.name, row.merged_into, row.excluded, new))
            for twin in twins:
                _merge(writer, key, twin)


def _twins(tx: Transaction, projects: Mapping[str, ProjectRow], theirs: Project, *, is_new: bool) -> list[str]:
    """Return the projects that share a remote or a first commit with another machine's, or lack both and its name."""
    sharing = {key for keys in catalog.claimants(tx, theirs.marks).values() for key in keys}
    twins = [key for key in sorted(sharing) if not _are_strangers(theirs.marks, _marks(tx, key))]
    namesake = identity.named(projects, theirs.name) if is_new else None
    return twins + ([namesake.key] if namesake and not (theirs.marks and _marks(tx, namesake.key)) else [])


def _merge(writer: Writer, key: str, into: str) -> None:
    projects = catalog.projects(writer)
    head, family = identity.head_of(projects, projects[into]), identity.family_of(projects, projects[key])
    if head.key in family:
        return
    if projects[key].excluded and not head.excluded:  # No other machine's word ends an exclusion.
        head, family = projects[family[0]], identity.family_of(projects, head)
    for each in family:
        writer.record(each, ProjectChanged(each, projects[each].name, head.key, head.excluded))

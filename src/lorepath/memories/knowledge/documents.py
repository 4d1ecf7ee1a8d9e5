"""This module turns a Markdown document into nodes: its sections, its front matter's entity, and its glossary."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

from lorepath.core.model.kinds import ADD, Kind, kinds_with
from lorepath.core.model.nodes import Link, Node
from lorepath.core.model.provenance import Provenance, artifact, name_node
from lorepath.core.model.records import Document, Section
from lorepath.core.model.vocabulary import RELATIONS, allows, is_custom

Resolver = Callable[[str], str | None]
"""A function from a path as a document writes it to the project's path, or to None if there is no such file."""


def listed(value: Any) -> list[str]:
    """Return a front matter value as a list of strings. It may be written as a list or as a string with commas."""
    values = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else []
    flat = (inner for each in values for inner in (listed(each) if isinstance(each, list) else [each]))
    return [text for each in flat if isinstance(each, str | int) and (text := str(each).strip())]


class _Extraction:
    """The files and names that one document mentions."""

    def __init__(self, origin: Provenance, resolve: Resolver) -> None:
        self.origin, self.resolve = origin, resolve
        self.named: dict[str, Node] = {}
        self.file = self.keep(artifact(origin.project, origin.path))

    def keep(self, node: Node) -> str:
        self.named[node.id] = node
        return node.id

    def name(self, text: str) -> str:
        return self.keep(name_node(self.origin.project, text))

    def file_or_name(self, text: str) -> str:
        text = text.removeprefix("[[").removesuffix("]]").partition("|")[0]
        path = self.resolve(text) if "/" in text or "." in text else None
        return self.keep(artifact(self.origin.project, path)) if path else self.name(text)

    def aliases(self, names: Iterable[str | None], target: str) -> list[Link]:
        ids = dict.fromkeys(self.name(each) for each in names if each and each.strip())
        return [Link("alias_of", target=target, source=each) for each in ids]

    def mentions(self, section: Section) -> list[Link]:
        paths = (self.resolve(each.partition("#")[0]) for each in (*section.links, *section.paths))
        targets = [self.keep(artifact(self.origin.project, path)) for path in paths if path]
        targets += [
            self.name(each.partition("#")[0].rpartition("/")[2]) for each in section.wiki_links if each[:1] != "#"
        ]
        return [Link("references", each) for each in dict.fromkeys(targets) if each != self.file]


def document_nodes(origin: Provenance, document: Document, resolve: Resolver) -> list[Node]:
    found = _Extraction(origin, resolve)
    stem = PurePosixPath(origin.path).stem
    nodes = [
        origin.node(
            origin.id_of("section", section.key),
            Kind.SECTION,
            text=section.text,
            title=" › ".join(section.headings) or document.title,
            keywords=(stem,),
            within=origin.source,
            start_line=section.start_line,
            end_line=section.end_line,
            links=(Link("part_of", found.file), *found.mentions(section)),
        )
        for section in document.sections
    ]
    nodes.append(_subject(found, document, stem))
    for term in {term.name.casefold(): term for term in document.terms}.values():
        nodes.append(
            origin.node(
                origin.id_of("term", term.name.casefold()),
                Kind.CONCEPT,
                title=term.name,
                text=term.definition,
                within=origin.source,
                start_line=term.start_line,
                end_line=term.end_line,
                data={"repeats": True},
                links=(Link("defines", source=found.file), *found.aliases((term.name, *term.aliases), "")),
            )
        )
    return [*found.named.values(), *nodes]


def _subject(found: _Extraction, document: Document, stem: str) -> Node:
    """Return the document's subject: an entity if its front matter describes one, or else a link of its names."""
    matter, origin = document.front_matter, found.origin
    declared = str(matter.get("type") or "").lower()
    kind = declared if is_custom(declared) or declared in kinds_with(ADD, "knowledge") else Kind.ENTITY
    aliases = listed(matter.get("aliases") or matter.get("alias"))
    tags = [tag.lstrip("#") for tag in listed(matter.get("tags")) if tag.lstrip("#")]
    links = [Link("related_to", found.name(tag)) for tag in tags]
    links += [
        Link(relation, found.file_or_name(target))
        for relation, target in _relations(matter)
        if allows(relation, kind, Kind.CONCEPT)
    ]
    # A glossary's terms have a better claim to a name than the file that happens to share it.
    terms = {term.name.casefold() for term in document.terms}
    names = found.aliases(
        (each for each in (stem, document.title, *aliases) if each and each.casefold() not in terms),
        found.file,
    )
    if not (declared or aliases or links):
        return origin.node(origin.id_of("names"), Kind.LINK, links=tuple(names), confidence=0.8)
    description = matter.get("description") or matter.get("summary")
    return origin.node(
        origin.id_of("subject"),
        kind,
        title=document.title or stem,
        text=description if isinstance(description, str) else document.title or stem,
        keywords=(*aliases, *tags),
        within=origin.source,
        start_line=1,
        end_line=max(1, document.sections[0].start_line - 1) if document.sections else 1,
        data={"type": declared} if declared and declared != kind else {},
        links=tuple(dict.fromkeys((Link("alias_of", target=found.file), *names, *links))),
    )


def _relations(matter: dict[str, Any]) -> Iterable[tuple[str, str]]:
    """Yield each relation and target, from `relations` (a mapping or a list of them) and keys that name a relation."""
    given = matter.get("relations")
    mappings = [{key: value for key, value in matter.items() if key.replace("-", "_") in RELATIONS}]
    mappings += [each for each in (given if isinstance(given, list) else [given]) if isinstance(each, dict)]
    for mapping in mappings:
        relation = mapping.get("type") or mapping.get("relation")
        pairs = {relation: mapping.get("target") or mapping.get("to")} if isinstance(relation, str) else mapping
        for key, targets in pairs.items():
            name = str(key).lower() if ":" in str(key) else str(key).lower().replace("-", "_").replace(" ", "_")
            yield from ((name, target) for target in listed(targets))

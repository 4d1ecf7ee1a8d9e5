"""This module reads Maven's pom.xml. Entity declarations are refused, so nothing is ever expanded or fetched."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Dependency, Manifest

_PROPERTY = re.compile(r"\$\{([^${}]*)\}")
# A longer value is no name or version, and many uses of one would swell the result.
_PROPERTY_CHARS = 200


@dataclass
class _Element:
    """This is an XML element that knows its line, which ElementTree's elements do not."""

    tag: str
    line: int
    pieces: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    def find(self, *tags: str) -> list["_Element"]:
        found = [self]
        for tag in tags:
            found = [child for each in found for child in each.children if child.tag == tag]
        return found

    def text(self, *tags: str) -> str:
        return " ".join("".join(piece for each in self.find(*tags)[:1] for piece in each.pieces).split())


def read_pom(text: str) -> Manifest:
    project = _parse(text)
    values = {each.tag: each.text() for table in project.find("properties") for each in table.children}
    for name in ("groupId", "artifactId", "version"):
        values[f"project.{name}"] = project.text(name) or project.text("parent", name)
    values = {name: value for name, value in values.items() if len(value) <= _PROPERTY_CHARS}

    def filled(*parts: str) -> str:
        return _PROPERTY.sub(lambda match: values.get(match[1], match[0]), ":".join(filter(None, parts)))

    dependencies = tuple(
        Dependency(
            name=filled(each.text("groupId"), each.text("artifactId")),
            constraint=filled(each.text("version")) or None,
            group=group or (None if each.text("scope") in ("", "compile") else each.text("scope")),
            line=each.line,
        )
        for group, above in ((None, ()), ("managed", ("dependencyManagement",)))
        for each in project.find(*above, "dependencies", "dependency")
        if each.text("artifactId")
    )
    return Manifest(
        ecosystem="maven",
        name=filled(values.get("project.groupId", ""), project.text("artifactId")) or None,
        description=project.text("description") or None,
        dependencies=dependencies,
    )


def _parse(text: str) -> _Element:
    parser = expat.ParserCreate()
    stack = [_Element("", 0)]

    def start(tag: str, attributes: object) -> None:
        element = _Element(tag.rpartition(":")[2], parser.CurrentLineNumber + blank_lines)
        stack[-1].children.append(element)
        stack.append(element)

    def refuse(*declaration: object) -> None:
        raise ReadError("it declares an XML entity, which Maven does not allow")

    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: stack.pop()
    parser.CharacterDataHandler = lambda piece: stack[-1].pieces.append(piece)
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)} at line {error.lineno + blank_lines}"
        raise ReadError(f"it is not valid XML ({cause})") from error
    if not (projects := stack[0].find("project")):
        raise ReadError("its root element is not <project>")
    return projects[0]

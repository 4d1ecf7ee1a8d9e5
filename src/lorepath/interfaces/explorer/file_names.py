"""The files that a typed or pasted text names: by their whole path, or by its end."""

from contextlib import suppress
from unicodedata import normalize

from lorepath.core.errors import ReadError
from lorepath.core.model.kinds import Kind
from lorepath.interfaces.explorer import entities
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.reasoning.file_decisions import named_path
from lorepath.memories.staleness.citations import Citation, parse_citation
from lorepath.readers import git
from lorepath.store.graph import Graph
from lorepath.workspace.ignored_paths import Exclusions, remembered_patterns
from lorepath.workspace.workspace import Workspace


def files_named(workspace: Workspace, graph: Graph, text: str) -> list[str]:
    """Return the file or folder at a path from the project's root, and then those whose paths end so.

    Each keeps any lines that were given. Brackets around the text are taken for a part of the name first.
    """
    bare = text.strip().strip("`'\"<>,;")
    for each in dict.fromkeys((text.strip(), bare, bare[1:-1] if bare[:1] in "([" else bare, bare.strip("[]()`"))):
        if each.strip() and (paths := _paths(workspace, graph, cited := parse_citation(each))):
            return [str(cited._replace(path=path)) for path in paths]
    return []


def _paths(workspace: Workspace, graph: Graph, cited: Citation) -> list[str]:
    # An umlaut is one character as it is typed, and may be two in the name of a file.
    root, given = workspace.here.root, cited.path.replace("\\", "/")
    paths_so = (named_path(workspace, graph, str(root / normalize(form, given))) for form in ("NFC", "NFD"))
    exact = [*filter(None, paths_so)][:1]
    if exact and "/" in given:
        return exact
    end = f"/{entities.comparable(given).strip('/')}"
    checkout = Checkout(workspace, graph)
    listed = [each.path for each in checkout.index.files]
    with suppress(ReadError):  # The index has no pictures, and no file that is newer than the last ingest.
        listed += git.tracked(root)
    excluded = Exclusions(root, remembered_patterns(workspace))
    tracked = [each for each in listed if end in f"/{entities.comparable(each)}" and each not in excluded]
    allowed = checkout.present_names(tracked) if graph.view.gate else tracked
    paths = {*allowed, *(each.node.text for each in entities.of_kind(graph, Kind.ARTIFACT))}
    if "/" in given:  # A bare word is too often the name of some folder by chance.
        paths |= {each[:at] for each in paths for at, mark in enumerate(each) if mark == "/"}
    return exact + sorted(each for each in paths - {*exact} if f"/{entities.comparable(each)}".endswith(end))

"""An in-memory store that holds only a checkout's rules, decisions and shared notes, and lasts for one question."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from lorepath.core.errors import ReadError
from lorepath.core.model.noise import noise_of_path
from lorepath.core.model.reports import Skipped
from lorepath.ingest.documents import Documents, role_of
from lorepath.ingest.run import Run, shown
from lorepath.ingest.trees import Tree
from lorepath.readers import folder_files
from lorepath.readers.documents.adr import read_decision, read_log
from lorepath.readers.documents.markup.conversion import as_markdown
from lorepath.store.catalog import ProjectRow
from lorepath.store.store import Store, connect
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.projects.identity import CHECKOUT
from lorepath.workspace.workspace import Workspace

# These patterns only spare the parser most of a large manual. The readers decide what is a record.
_LIKELY_PATH = re.compile(r"(?<![a-z])m?adrs?(?![a-z])|d[eé]cision", re.IGNORECASE)
_LIKELY_TEXT = re.compile(r"^(?:lorepath-id|[#=].{0,12}\bADR)|we decided", re.IGNORECASE | re.MULTILINE)
_PART = re.compile(
    r"^[^\w\n]{0,8}[\d. ]{0,6}(?:\w+ )?"
    r"(d[eé]ci[ds]|entscheid|chosen|outcome|resolution|stat|[ck]onte?xt|background|problem|[ck]ons[eé][cq]|option"
    r"|alternativ|[\u0400-\u04ff\u3040-\ud7af]{2})[^\n:]{0,40}(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
# Outside a folder of records, a reader wants a decision and two more of a record's parts.
_PARTS_NEEDED = 3


class _OnAnyEngine(BlueprintsInForce):
    """The user's blueprints, less their say on the engine, which is about the store that lasts."""

    def require_engine(self) -> None:
        pass


@contextmanager
def guidance_of(workspace: Workspace) -> Iterator[tuple[Workspace, list[Skipped]]]:
    """Yield a scratch workspace for the same project, with the ids that `ingest` gives, and what was skipped."""
    root, project = workspace.here.root, workspace.here.project
    with closing(Store(connect(None))) as store:
        blueprints = partial(_OnAnyEngine, given=workspace.blueprints.given)
        own = Workspace(store, workspace.settings, project.name, root, workspace.channel, workspace.now, blueprints)
        with own.write(register=False) as writer:
            own.register(writer, ProjectRow(project.key, project.name), [CHECKOUT + shown(root)])
        run, tree = Run(own), Tree(root, project.key, own.checkout_id(project.key, root))
        roles = {name: role_of(name) for name in folder_files.files_under(root) if isinstance(name, str)}
        Documents(run).read(
            tree, {name: role for name, role in roles.items() if role and _may_be_guidance(tree, name, role)}
        )
        yield own, run.report.skipped


def _may_be_guidance(tree: Tree, name: str, role: str) -> bool:
    if role in ("rules", "notes"):
        return True
    if role in ("manifest", "codeowners") or noise_of_path(name):
        return False
    with suppress(ReadError):
        if _LIKELY_PATH.search(name) or _LIKELY_TEXT.search(text := tree.text(name)):
            return True
        if len({each.lower() for each in _PART.findall(text)}) >= _PARTS_NEEDED:
            text = as_markdown(name, text)
            return bool(read_decision(name, text) or read_log(name, text))
    return False

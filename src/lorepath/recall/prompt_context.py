"""The selection for a prompt. Unasked context costs attention, so the thresholds are far higher than for `recall`."""

import os
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.text import prompts
from lorepath.hosts.table import host_named
from lorepath.memories.persona.preference_conflicts import stance_of, tools_named, with_rivals
from lorepath.recall.matches import SHARES, select_matches
from lorepath.recall.rules_and_decisions import as_candidates
from lorepath.recall.selection import Selection
from lorepath.search.ranker import Hit, Ranking
from lorepath.search.tuning import MOST_OBJECTIONS
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_REQUEST_CHARS = 2000
_CANDIDATES = 20


def select_for_prompt(
    workspace: Workspace, graph: Graph, prompt: str, session: str, host: str, given: Collection[str], max_tokens: int
) -> Selection:
    """Select what applies to a prompt and is new to the agent. Small talk and a program's text get nothing."""
    request = prompts.request_in(prompts.typed_part(prompt))[:_REQUEST_CHARS]
    vague = prompts.is_vague(request)
    if vague and not prompts.asks_how_things_are_done(request):
        return Selection(SHARES)
    recipe = RetrievalRecipe(
        query=request, max_tokens=max_tokens, max_items=_CANDIDATES, memories=("reasoning", "persona") if vague else ()
    )

    @cache
    def is_own(thread: str | None) -> bool:
        found = graph.one(thread) if thread else None
        return found is not None and found.node.ref == session

    def is_news(stored: Stored) -> bool:
        return not (stored.id in given or is_own(stored.node.thread) or stored.node.text.strip() == prompt.strip())

    selection = select_matches(workspace, graph, recipe, is_news=is_news)
    found = [*selection.candidates, *as_candidates(graph, _objections(graph, request))]
    known = [each.item for each in found if each.item.id in given or host_loads(each.item, host, workspace.here.root)]
    in_context = {each.text.strip() for each in known}

    def is_wanted(item: Item) -> bool:
        told = item.text.strip() in in_context or is_own(item.namespace.thread)
        return not told and not (item.tier and item.status == "proposed")

    return Selection(SHARES, [each for each in found if is_wanted(each.item)], selection.weights)


def _objections(graph: Graph, prompt: str) -> list[Hit]:
    """Return the rules that speak against a tool that the prompt names, however little else the two have in common."""
    tools = tools_named(prompt)
    if not tools:
        return []
    asked = [stance_of(f"use {tool}") for tool in tools]
    hits = Ranking(graph, " ".join(with_rivals(tools)), ["persona"]).top(_CANDIDATES)
    return [hit for hit in hits if any(map(stance_of(hit.stored.node.text).contradicts, asked))][:MOST_OBJECTIONS]


def host_loads(item: Item, host: str, root: Path) -> bool:
    path, rules = item.source.path, host_named(host).rules
    if item.kind != Kind.DIRECTIVE or path is None or not rules.loaded:
        return False
    if re.fullmatch(f"(?:.*/)?(?:{rules.loaded})", path):
        return True
    # The host's own file may be a link to this one, or import it.
    for folder in {posixpath.dirname(path), "", host_named(host).project_folder}:
        with suppress(OSError):
            own = root / folder / rules.main
            imports = re.findall(r"@(\S+)", own.read_text("utf-8", "replace")) if rules.imports else []
            targets = {os.path.realpath(each) for each in (own, *(own.parent / name for name in imports))}
            if os.path.realpath(root / path) in targets:
                return True
    return False

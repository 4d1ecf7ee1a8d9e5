"""This module tells which stored words are the owner's own. Only those feed their persona."""

import re

from lorepath.core.model.data import CommitData, TurnData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.scopes import is_owner
from lorepath.workspace.caller import Caller

_AGENTS = r"(?:claude code|noreply@anthropic|codex|copilot|cursor|gemini|aider|opencode)"
# An agent commits under the person's address, and signs the message that it wrote.
_AGENTS_SIGNATURE = re.compile(rf"^\W*(?:co-authored-by:|generated with).*\b{_AGENTS}", re.IGNORECASE | re.MULTILINE)


class Author:
    """The owner, as the writer of turns and commits."""

    def __init__(self, caller: Caller, project: str) -> None:
        from lorepath.readers import git

        self.emails = git.own_addresses(caller.root_of(project), caller.settings.emails)
        self._owner = caller.owner

    def wrote(self, stored: Stored) -> bool:
        node, commit = stored.node, CommitData.of(stored)
        if node.kind != Kind.COMMIT:
            return is_owners_turn(stored, self._owner)
        is_theirs = node.origin == "human" and commit.email.lower() in self.emails
        return is_theirs and bool(node.text) and not commit.merge and not _AGENTS_SIGNATURE.search(node.text)


def is_owners_turn(stored: Stored, owner: str) -> bool:
    node, turn = stored.node, TurnData.of(stored)
    # Inherited, scripted and stock turns bear a person's name, but were not typed by them there.
    if node.origin != "human" or not node.text or node.inherited or turn.scripted or turn.stock:
        return False
    return stored.owner == owner and is_owner(node.speaker, owner)

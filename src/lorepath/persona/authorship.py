"""Which stored words are the owner's own. Only those feed their persona."""

import re

from lorepath.model.data import CommitData, TurnData
from lorepath.model.kinds import Kind
from lorepath.model.nodes import Stored
from lorepath.model.scopes import is_owner
from lorepath.workspace.caller import Caller

_AGENTS = r"(?:claude code|noreply@anthropic|codex|copilot|cursor|gemini|aider|opencode)"
# An agent commits under the person's address, and signs the message that it wrote.
_AGENTS_SIGNATURE = re.compile(rf"^\W*(?:co-authored-by:|generated with).*\b{_AGENTS}", re.IGNORECASE | re.MULTILINE)


class Author:
    """The owner, as the writer of turns and commits."""

    def __init__(self, caller: Caller, project: str) -> None:
        from lorepath.readers import git

        root = caller.root_of(project)
        addresses = (*caller.settings.emails, git.user_email(root) if root else None)
        self.emails = {each.lower() for each in addresses if each}
        self._owner = caller.owner

    def wrote(self, stored: Stored) -> bool:
        node, turn, commit = stored.node, TurnData.of(stored), CommitData.of(stored)
        # These pass under a person's name without being written by them.
        if node.origin != "human" or not node.text or turn.scripted or turn.stock or commit.merge:
            return False
        if node.kind == Kind.COMMIT:
            return commit.email.lower() in self.emails and not _AGENTS_SIGNATURE.search(node.text)
        return stored.owner == self._owner and is_owner(node.speaker, self._owner)

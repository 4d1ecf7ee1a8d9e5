"""`memory.semantic`: the switch for search by meaning, and the making of the vectors that are missing."""

from contextlib import AbstractContextManager

from lorepath.admin.embeddings import Embedder, SemanticStatus
from lorepath.api.group import Group
from lorepath.core.model.reports import Progress
from lorepath.search import embedding_model
from lorepath.workspace import embedding_choice

_PAUSE_SECONDS = 10.0


class Semantic(Group):
    """Search by meaning: its switch, and the making of vectors."""

    def status(self, *, all_projects: bool = False) -> SemanticStatus:
        """Return whether search by meaning is on, and how many items are embedded or waiting."""
        return Embedder(self._workspace).status(all_projects=all_projects)

    def turn_on(self) -> None:
        """Fetch the model and use it with this store from now on. Raises `ModelError`, and then changes nothing."""
        embedding_model.load(download=True)
        embedding_choice.choose(self._workspace, "minilm")

    def turn_off(self) -> None:
        """Rank by words, whatever a blueprint says. The vectors are kept for the next time."""
        embedding_choice.choose(self._workspace, "none")

    def reset(self) -> None:
        """Leave the choice to the blueprint again."""
        embedding_choice.choose(self._workspace, "")

    def embed(
        self, *, seconds: float | None = None, all_projects: bool = False, progress: Progress | None = None
    ) -> int:
        """Embed what is waiting, the most useful first, for about so long at most. Returns how many items remain."""
        return Embedder(self._workspace).embed(seconds=seconds, all_projects=all_projects, progress=progress)

    def in_background(self, pause: float = _PAUSE_SECONDS) -> AbstractContextManager[None]:
        """Keep embedding on one core while the block runs, looking for more every `pause` seconds or so."""
        return Embedder(self._workspace).in_background(pause)

"""A query as the parts of a package see it: its words, its form, its matches, and their thresholds."""

from collections.abc import Sequence

from lorepath.model.packages import RetrievalRecipe
from lorepath.model.vocabulary import MEMORIES
from lorepath.search import tuning
from lorepath.search.ranking import Ranking
from lorepath.store.graph import Graph
from lorepath.text import prompts
from lorepath.text.repeats import Repeats


class Request:
    """One query, while its package is being gathered. It is `unasked` when it is a prompt that a hook overheard."""

    def __init__(self, graph: Graph, recipe: RetrievalRecipe, now: int, *, unasked: bool) -> None:
        self.graph, self.recipe, self.unasked = graph, recipe, unasked
        self.memories: Sequence[str] = recipe.memories or MEMORIES
        self.text = prompts.request_in(recipe.query)
        self.terms = set(prompts.telling_terms(self.text))
        self.form = prompts.form_of(self.text)
        self.thresholds = (tuning.UNASKED if unasked else tuning.ASKED)[self.form]
        self.ranking = Ranking(graph, self.text, self.memories, tuning.FOR_PACKAGES, now)
        self.said = Repeats()
        """This holds the texts that the package has so far."""

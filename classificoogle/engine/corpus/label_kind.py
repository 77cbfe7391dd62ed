"""A corpus holds scores or categories, never both. Its first label decides which."""

from collections.abc import Iterable

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.queries import CATEGORISED, SCORED
from classificoogle.engine.corpus.store import Corpus


class LabelKind:
    """Watches the pages that are about to be stored."""

    def __init__(self, corpus: Corpus) -> None:
        self._name = corpus.name
        self._has_scores = corpus.count(SCORED) > 0
        self._has_categories = corpus.count(CATEGORISED) > 0

    def check(self, pages: Iterable[Page]) -> None:
        for page in pages:
            is_scored = page.score is not None
            self._has_scores |= is_scored
            self._has_categories |= bool(page.label)
            if page.is_labelled and self._has_scores and self._has_categories:
                given, held = ("a score", "categories") if is_scored else ("a category", "scores")
                remedy = "" if is_scored else " Give the option `score_column` if it is a score."
                raise ClassificoogleError(
                    "mixed_labels",
                    f"{page.origin or 'A page'} has {given}, and the corpus {self._name} holds "
                    f"{held}. It cannot hold both, so choose another corpus.{remedy}",
                )


def require_categories(corpus: Corpus, action: str) -> None:
    """`action` is the subject of a sentence, such as "Relabelling"."""
    if corpus.count(SCORED):
        raise ClassificoogleError(
            "categories_only",
            f"{action} is for categories, and the corpus {corpus.name} holds scores. To change "
            "a score, load its page again with the new one.",
        )

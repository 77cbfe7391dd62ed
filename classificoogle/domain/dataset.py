"""What fitting and evaluation learn from, wherever its pages are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress

# A page as one of the paper's index variants holds it: field, then term, then frequency.
TermVector = Mapping[str, Mapping[str, int]]


class Dataset(ABC):
    """Labelled pages, test pages and those set aside included."""

    # What must be said with any figure that is measured on them.
    caveats: Sequence[str] = ()

    def __init__(self, name: str, pages: Iterable[Page], weights: Mapping[str, int]) -> None:
        self.name = name
        # Without their content, and in one order whatever order they came in.
        self.pages = sorted(pages, key=lambda page: page.key)
        self.weights = weights
        self._all = self.pages
        # Whether the labels are scores, and not categories.
        self.has_scores = any(page.score is not None for page in self.pages)
        if self.has_scores and any(page.label for page in self.pages):
            raise ClassificoogleError(
                "mixed_labels",
                f"Some pages of {name} have a score and some have a category. A model learns one "
                "or the other, so keep them apart.",
            )

    def only(self, pages: Iterable[Page]) -> Self:
        """The same dataset, with just these of its pages."""
        subset = copy(self)
        subset.pages = sorted(pages, key=lambda page: page.key)
        return subset

    def unlabelled(self) -> list[Page]:
        """The usable pages without a label, by key. None has a labelled or a test page's text."""
        pages = sorted(self._other_pages(), key=lambda page: page.key)
        taken = {page.fingerprint for page in (*self._all, *(p for p in pages if p.is_test))}
        by_text = {p.fingerprint: p for p in pages if p.trains and p.fingerprint not in taken}
        return list(by_text.values())

    def _other_pages(self) -> Iterable[Page]:
        """The pages without a label, which `only` accepts too."""
        return ()

    @abstractmethod
    def read(self) -> Iterator[Page]:
        """The pages with their content. One that has been deleted meanwhile is left out."""

    @abstractmethod
    def texts(self) -> Iterator[str]:
        """The plain text of each page."""

    @abstractmethod
    def term_vectors(self, variant: str, progress: Progress) -> Iterator[TermVector]:
        """A vector for each of `pages`, in their order."""

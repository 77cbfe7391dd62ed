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
    # Once it is `relabelled`, its pages without a label.
    _others: list[Page] | None = None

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

    def relabelled(self, pages: Iterable[Page]) -> Self:
        """The same dataset, with just these of its pages. Each may have gained or lost a label."""
        twin, given = copy(self), list(pages)
        Dataset.__init__(twin, self.name, (p for p in given if p.is_labelled), self.weights)
        twin._others = [page for page in given if not page.is_labelled]  # noqa: SLF001
        return twin

    def with_unlabelled(self) -> list[Page]:
        """All pages, usable or not."""
        return [*self.pages, *self._without_label()]

    def unlabelled(self) -> list[Page]:
        """The usable pages without a label, by key. None has a labelled or a test page's text.

        Nor has a teacher said of any that it fits no category.
        """
        pages = sorted(self._without_label(), key=lambda page: page.key)
        barred = (page for page in pages if page.is_test or page.labels.teacher)
        taken = {page.fingerprint for page in (*self._all, *barred)}
        by_text = {p.fingerprint: p for p in pages if p.trains and p.fingerprint not in taken}
        return list(by_text.values())

    def _without_label(self) -> Iterable[Page]:
        return self._other_pages() if self._others is None else self._others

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

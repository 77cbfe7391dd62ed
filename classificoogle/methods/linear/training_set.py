"""The training pages of `linear` and `semantic`: read once, kept small, and split into folds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting
from classificoogle.features.blocks import templates
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.features.blocks.excerpt import excerpt_text
from classificoogle.features.blocks.structure import Structure, structure_of
from classificoogle.features.blocks.tokens import Features, Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.methods.categories import strata
from classificoogle.methods.folds import make_folds
from classificoogle.methods.linear.targets import Targets
from classificoogle.reading.reader import read_page
from classificoogle.runtime.parallel import batched

Embedding = NDArray[np.float32]
Encode = Callable[[list[str]], list[Embedding]]

# The folds of the texts that are made from a category's name, and of unlabelled pages. Neither is
# ever held out.
SYNTHETIC = -1
UNLABELLED = -2
_EMBEDDED_AT_ONCE = 64


class PageFeatures(NamedTuple):
    features: Features
    embedded: Vector | None


class TrainingSet:
    """Its `entries` are the labelled pages, then synthetic ones, then any unlabelled pages.

    `labelled` and `unlabelled` count those. Each entry has its `structure` and no content.
    """

    def __init__(
        self,
        dataset: Dataset,
        progress: Progress,
        descriptions: Mapping[str, str] | None = None,
        synthetic_texts: Callable[[str, str], list[str]] = lambda category, description: [],
    ) -> None:
        self.dataset = dataset
        self.notes: list[str] = []
        self.feature_version = max(BLOCK_RULES)
        self._extract = BLOCK_RULES[self.feature_version]
        self.entries = _with_structures(dataset, progress, "Reading pages")
        self.labelled, self.unlabelled = len(self.entries), 0
        if unread := len(dataset.pages) - self.labelled:
            self.notes.append(f"Pages left out because no text could be read in them: {unread}.")
        described = {name: "" for page in self.entries for name in page.categories}
        described |= descriptions or {}
        self.categories = sorted(described)
        if len(self.categories) < 2:
            raise ClassificoogleError(
                "too_few_categories",
                "Training needs readable pages of at least two categories. Add another category.",
            )
        self.entries += (
            Page(labels=Labels(category), structure=_structure_of(Page(text=text)))
            for category in self.categories
            for text in synthetic_texts(category, described[category])
        )
        numbers = {category: number for number, category in enumerate(self.categories)}
        # These two have no rows for unlabelled pages. Of several labels, `labels` has the rarest.
        self.labels = np.array([numbers[name] for name in strata(self.entries)], dtype=np.intp)
        self.targets = Targets.of([page.categories for page in self.entries], self.categories)
        self.folds = np.full(len(self.entries), SYNTHETIC, dtype=np.intp)
        if self.labelled:
            folds, self.within_site, notes = make_folds(self.entries[: self.labelled])
            self.folds[: self.labelled] = folds
            self.notes += notes
        self._templates = self._find_templates()
        # For each entry: with its site's template, and without.
        self._embeddings: list[tuple[Embedding, Embedding]] = []
        self.landmarks: Landmarks | None = None
        self._encode: Encode | None = None

    def with_unlabelled(
        self, pages: list[Page], is_wanted: Callable[[Features], bool], progress: Progress
    ) -> Self:
        """A copy with those of the dataset's unlabelled pages that are wanted."""
        read = _with_structures(self.dataset.only(pages), progress, "Reading unlabelled pages")
        added = [page for page in read if is_wanted(self._extract(_unpacked(page)).features())]
        wider = copy(self)
        wider._add(added, progress)  # noqa: SLF001
        return wider

    def _add(self, unlabelled: list[Page], progress: Progress) -> None:
        self.entries, self.notes = self.entries + unlabelled, list(self.notes)
        self.unlabelled = len(unlabelled)
        self.folds = np.append(self.folds, np.full(len(unlabelled), UNLABELLED))
        self._templates = self._find_templates()
        if self._encode:
            self.embed(self._encode, progress)

    def labels_of(self, index: int) -> NDArray[np.int32]:
        members = self.targets.members
        labels: NDArray[np.int32] = members.indices[
            members.indptr[index] : members.indptr[index + 1]
        ]
        return labels

    @property
    def embedding_blocks(self) -> NDArray[np.intp]:
        return self.landmarks.blocks if self.landmarks else np.zeros(0, np.intp)

    def embed(self, encode: Encode, progress: Progress) -> None:
        """Add an embedding to each page's features. `encode` is given the texts in batches."""

        def both(index: int) -> tuple[str, str]:
            whole = excerpt_text(self.tokens(index))
            if not self.has_template(index):
                return whole, whole
            return whole, excerpt_text(self.tokens(index, stripped=True))

        total, self._encode, self._embeddings = len(self.entries), encode, []
        for indices in batched(range(total), _EMBEDDED_AT_ONCE):
            progress("Embedding pages", indices[0], total)
            embeddings = encode([text for index in indices for text in both(index)])
            self._embeddings += zip(embeddings[::2], embeddings[1::2], strict=True)
        self.landmarks = Landmarks.of([stripped for _, stripped in self._embeddings])

    def embeddings(self, indices: Iterable[int]) -> NDArray[np.float32]:
        """The embeddings of whole pages, as they would be classified."""
        return np.array([self._embeddings[index][0] for index in indices], np.float32)

    def view(self, index: int) -> int:
        return view_of(_unpacked(self.entries[index]))

    def tokens(self, index: int, stripped: bool = False) -> Tokens:
        """A page as it would be classified or, if `stripped`, without its site's template."""
        return self._extract(self._structure(index, stripped)).tokens()

    def features(self, index: int, stripped: bool = False) -> Features:
        return self._extract(self._structure(index, stripped)).features()

    def all_features(self, index: int, stripped: bool = False) -> PageFeatures:
        landmarks = self.landmarks
        embedded = landmarks.vector(self._embeddings[index][stripped]) if landmarks else None
        return PageFeatures(self.features(index, stripped), embedded)

    def has_template(self, index: int) -> bool:
        return self.entries[index].site in self._templates

    def _structure(self, index: int, stripped: bool) -> Structure:
        page = self.entries[index]
        if stripped and self.has_template(index):
            return templates.without_template(_unpacked(page), self._templates[page.site])
        return _unpacked(page)

    def _find_templates(self) -> dict[str, frozenset[str]]:
        by_site = defaultdict(list)
        for page in compress(self.entries, self.folds != SYNTHETIC):
            by_site[page.site].append(page.structure)
        found = {site: templates.template_of_site(pages) for site, pages in by_site.items()}
        return {site: lines for site, lines in found.items() if lines}


def _with_structures(dataset: Dataset, progress: Progress, stage: str) -> list[Page]:
    """The pages that have text. Only those that have not been read before are read."""
    structures = {page.key: page.structure for page in dataset.pages if page.structure}
    unread = dataset.only(page for page in dataset.pages if not page.structure)
    for page in counting(unread.read(), progress, stage, len(unread.pages)):
        with suppress(ClassificoogleError):
            structures[page.key] = _structure_of(page)
    return [replace(p, structure=structures[p.key]) for p in dataset.pages if p.key in structures]


def _structure_of(page: Page) -> bytes:
    return templates.packed(structure_of(read_page(page.html, page.text, page.url)))


def _unpacked(page: Page) -> Structure:
    return templates.unpacked(page.structure)

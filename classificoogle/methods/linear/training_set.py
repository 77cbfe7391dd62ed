"""The training pages of `linear` and `semantic`: read once, kept small, and dealt into folds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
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

# The fold of what stands for a category without being one of its pages. It is never held out.
ALWAYS = -1
UNLABELLED = -2
_EMBEDDED_AT_ONCE = 64


class PageFeatures(NamedTuple):
    features: Features
    embedded: Vector | None


class _Entry(NamedTuple):
    page: Page  # Its content is in `packed`.
    view: int
    packed: bytes


class TrainingSet:
    """Labelled pages by key, the texts that stand in for categories, and any unlabelled pages."""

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
        pages = counting(dataset.read(), progress, "Reading pages", len(dataset.pages))
        self.entries = list(self._read(pages))
        self.pages, self.unlabelled = len(self.entries), 0
        if unread := len(dataset.pages) - self.pages:
            self.notes.append(f"Pages left out because no text could be read in them: {unread}.")
        described = {name: "" for entry in self.entries for name in entry.page.categories}
        described |= descriptions or {}
        self.categories = sorted(described)
        for category in self.categories:
            for text in synthetic_texts(category, described[category]):
                page, structure = Page(labels=Labels(category)), structure_of(read_page(None, text))
                self.entries.append(_Entry(page, view_of(structure), templates.packed(structure)))
        if len(self.categories) < 2:
            raise ClassificoogleError(
                "too_few_categories",
                "Training needs readable pages of at least two categories. Add another category.",
            )
        numbers = {category: number for number, category in enumerate(self.categories)}
        labelled = [entry.page for entry in self.entries]
        # These two have nothing for unlabelled pages. Of several labels, the first has the rarest.
        self.labels = np.array([numbers[name] for name in strata(labelled)], dtype=np.intp)
        self.targets = Targets.of([page.categories for page in labelled], self.categories)
        self.folds = np.full(len(self.entries), ALWAYS, dtype=np.intp)
        if self.pages:
            self.folds[: self.pages], self.within_site, notes = make_folds(labelled[: self.pages])
            self.notes += notes
        self._templates = self._find_templates()
        self._embeddings: list[tuple[Embedding, Embedding]] = []
        self.landmarks: Landmarks | None = None
        self._encode: Encode | None = None

    def with_unlabelled(
        self, pages: list[Page], is_wanted: Callable[[Features], bool], progress: Progress
    ) -> Self:
        """A copy with those of the dataset's unlabelled pages that are wanted."""
        read = self.dataset.only(pages).read()
        entries = self._read(counting(read, progress, "Reading unlabelled pages", len(pages)))
        added = [
            e for e in entries if is_wanted(self._extract(templates.unpacked(e.packed)).features())
        ]
        wider = copy(self)
        wider._add(added, progress)  # noqa: SLF001
        return wider

    def _add(self, unlabelled: list[_Entry], progress: Progress) -> None:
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
        """From now on, readings have a meaning. `encode` is given the texts in batches."""

        def both(index: int) -> tuple[str, str]:
            text = excerpt_text(self.tokens(index))
            stripped = (
                excerpt_text(self.tokens(index, stripped=True))
                if self.has_template(index)
                else text
            )
            return text, stripped

        total, self._encode, self._embeddings = len(self.entries), encode, []
        for indices in batched(range(total), _EMBEDDED_AT_ONCE):
            progress("Embedding pages", indices[0], total)
            embeddings = encode([text for index in indices for text in both(index)])
            self._embeddings += zip(embeddings[::2], embeddings[1::2], strict=True)
        self.landmarks = Landmarks.of([stripped for _, stripped in self._embeddings])

    def embeddings(self, indices: Iterable[int]) -> NDArray[np.float32]:
        """Of pages as they would be classified."""
        return np.array([self._embeddings[index][0] for index in indices], np.float32)

    def tokens(self, index: int, stripped: bool = False) -> Tokens:
        """A page as it would be classified or, if `stripped`, without its site's template."""
        return self._extract(self._structure(index, stripped)).tokens()

    def features(self, index: int, stripped: bool = False) -> Features:
        return self._extract(self._structure(index, stripped)).features()

    def all_features(self, index: int, stripped: bool = False) -> PageFeatures:
        embedded = (
            self.landmarks.vector(self._embeddings[index][stripped]) if self.landmarks else None
        )
        return PageFeatures(self.features(index, stripped), embedded)

    def _structure(self, index: int, stripped: bool) -> Structure:
        entry = self.entries[index]
        page = templates.unpacked(entry.packed)
        if stripped and entry.page.site in self._templates:
            return templates.without_template(page, self._templates[entry.page.site])
        return page

    def has_template(self, index: int) -> bool:
        return self.entries[index].page.site in self._templates

    def _read(self, pages: Iterable[Page]) -> Iterable[_Entry]:
        for page in pages:
            with suppress(ClassificoogleError):
                structure = structure_of(read_page(page.html, page.text, page.url))
                outline = replace(page, html=None, text=None)
                yield _Entry(outline, view_of(structure), templates.packed(structure))

    def _find_templates(self) -> dict[str, frozenset[str]]:
        by_site = defaultdict(list)
        for index in np.flatnonzero(self.folds != ALWAYS).tolist():
            by_site[self.entries[index].page.site].append(self.entries[index].packed)
        found = {site: templates.template_of_site(pages) for site, pages in by_site.items()}
        return {site: lines for site, lines in found.items() if lines}

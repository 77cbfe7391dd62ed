"""The training pages of `linear` and `semantic`: read once, kept small, and split into folds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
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
from classificoogle.features.blocks.style import text_in
from classificoogle.features.blocks.tokens import Features, Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.methods.categories import category_sizes, strata
from classificoogle.methods.encoders.pretrained import Pretrained, language_sample
from classificoogle.methods.folds import make_folds
from classificoogle.methods.linear.names import Names, phrases
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.targets import ScoreTargets, Targets
from classificoogle.methods.scores import scores_of
from classificoogle.reading.reader import read_page

# The folds of the phrases that are made from a category's name, and of unlabelled pages. Neither
# is ever held out.
SYNTHETIC = -1
UNLABELLED = -2
FEWEST_TO_CALIBRATE = 20


class PageFeatures(NamedTuple):
    features: Features
    embedded: Vector | None

    def equals(self, other: Self) -> bool:
        own, others = ((*each.features, *(each.embedded or ())) for each in (self, other))
        return all(map(np.array_equal, own, others))


class TrainingSet:
    """Its `entries` are the labelled pages, then synthetic ones, then any unlabelled pages.

    `labelled` and `unlabelled` count those. Each entry has its `structure` and no content.
    """

    def __init__(
        self, dataset: Dataset, progress: Progress, descriptions: Mapping[str, str] | None = None
    ) -> None:
        self.notes: list[str] = []
        self.feature_version = max(BLOCK_RULES)
        self.extract = BLOCK_RULES[self.feature_version]
        self.entries = with_structures(dataset, progress, "Reading pages")
        self.labelled, self.unlabelled = len(self.entries), 0
        if unread := len(dataset.pages) - self.labelled:
            self.notes.append(f"Pages left out because no text could be read in them: {unread}.")
        sizes = category_sizes(self.entries)
        # A description, or "", for each category.
        self.described = dict(sorted((dict.fromkeys(sizes, "") | dict(descriptions or {})).items()))
        self.categories, self.given_names = list(self.described), list(descriptions or ())
        # Whether a category has too few pages to be learned without its name.
        self.needs_names = any(sizes[name] < 2 for name in self.given_names)
        if self.needs_names:
            # These keep the few labelled pages from pulling all others to their categories.
            self.entries += _synthetic_pages(self.described)
        by_page, scores = strata(self.entries), scores_of(self.entries)
        numbers = {name: at for at, name in enumerate(self.categories or sorted(set(by_page)))}
        # These two have no rows for unlabelled pages. `labels` numbers each page's stratum.
        self.labels = np.array([numbers[name] for name in by_page], dtype=np.intp)
        self.targets = (
            ScoreTargets.of_scores(scores)
            if scores
            else Targets.of([page.categories for page in self.entries], self.categories)
        )
        self.folds = np.full(len(self.entries), SYNTHETIC, dtype=np.intp)
        if self.labelled:
            folds, self.within_site, notes = make_folds(self.entries[: self.labelled])
            self.folds[: self.labelled] = folds
            self.notes += notes
        self._templates = self._find_templates()
        # Of the pages among the labelled whose label is only a guess.
        self.guessed_keys: set[str] = set()
        # By entry: the target that the final weights aim at, in place of a teacher's label.
        self.softened: dict[int, Floats] = {}
        # An encoder is large, so it is kept only while there may be pages to embed.
        self.pretrained: Pretrained | None = None
        # What it adds, if there is one.
        self.encoder_name: str | None = None
        self.word_vectors: WordVectors | None = None
        self.names: Names | None = None
        self.landmarks: Landmarks | None = None
        # Shape (n_entries, 2, n_dimensions): with its site's template, and without.
        self._embeddings = np.zeros((0, 2, 0), np.float32)

    @property
    def rests_on_names(self) -> bool:
        """Whether there are too few labels to tell how far an answer can be relied on."""
        is_few = self.labelled < max(FEWEST_TO_CALIBRATE, len(self.categories))
        return self.needs_names and is_few and not self.targets.multi_label

    def with_unlabelled(self, pages: list[Page]) -> Self:
        """A copy with these pages too, which have their structures."""
        wider = copy(self)
        wider._add(pages)  # noqa: SLF001
        return wider

    def _add(self, unlabelled: list[Page]) -> None:
        known, self.unlabelled = len(self.entries), len(unlabelled)
        self.entries, self.notes = self.entries + unlabelled, list(self.notes)
        self.folds = np.append(self.folds, np.full(len(unlabelled), UNLABELLED))
        self._templates = self._find_templates()
        if self.landmarks:
            added = self._embed(
                range(known, len(self.entries)), [True], "Embedding unlabelled pages"
            )
            self._embeddings = np.concatenate((self._embeddings, added.repeat(2, axis=1)))

    def with_embeddings(self) -> Self:
        """A copy in which each page has the encoder's embedding among its features."""
        embedded = copy(self)
        both = self._embed(range(len(self.entries)), [False, True], "Embedding pages")
        embedded._embeddings, embedded.landmarks = both, Landmarks.of(list(both[:, 1]))  # noqa: SLF001
        embedded.notes = list(self.notes)
        return embedded

    def _embed(self, indices: range, stripped: list[bool], stage: str) -> Floats:
        assert self.pretrained
        texts = (excerpt_text(self.tokens(at, each)) for at in indices for each in stripped)
        embeddings = self.pretrained.embed(texts, len(indices) * len(stripped), stage)
        return embeddings.reshape(len(indices), len(stripped), -1)

    def sample_text(self, unlabelled: list[Page]) -> str:
        """Enough of these pages and of its own to tell their language. Else of the names."""
        some = language_sample(self.entries[: self.labelled] + unlabelled)
        texts = [excerpt_text(self.extract(_unpacked(page)).tokens()) for page in some]
        return " ".join(texts or map(" ".join, self.described.items()))

    def labels_of(self, index: int) -> NDArray[np.int32]:
        members = self.targets.members
        labels: NDArray[np.int32] = members.indices[
            members.indptr[index] : members.indptr[index + 1]
        ]
        return labels

    @property
    def embedding_blocks(self) -> NDArray[np.intp]:
        return self.landmarks.blocks if self.landmarks else np.zeros(0, np.intp)

    def embeddings(self, indices: NDArray[np.intp]) -> Floats:
        """The embeddings of whole pages, as they would be classified."""
        return np.asarray(self._embeddings[indices, 0])

    def view(self, index: int) -> int:
        return view_of(_unpacked(self.entries[index]))

    def text(self, index: int) -> str:
        return text_in(_unpacked(self.entries[index]))

    def tokens(self, index: int, stripped: bool = False) -> Tokens:
        """A page as it would be classified or, if `stripped`, without its site's template."""
        return self.extract(self._structure(index, stripped)).tokens()

    def features(self, index: int, stripped: bool = False) -> Features:
        return self.extract(self._structure(index, stripped)).features()

    def all_features(self, index: int, stripped: bool = False) -> PageFeatures:
        landmarks = self.landmarks
        embedded = landmarks.vector(self._embeddings[index, int(stripped)]) if landmarks else None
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


def with_structures(dataset: Dataset, progress: Progress, stage: str) -> list[Page]:
    """The pages that have text. Only those that have not been read before are read."""
    structures = {page.key: page.structure for page in dataset.pages if page.structure}
    unread = dataset.only(page for page in dataset.pages if not page.structure)
    for page in counting(unread.read(), progress, stage, len(unread.pages)):
        with suppress(ClassificoogleError):
            structures[page.key] = _structure_of(page)
    return [replace(p, structure=structures[p.key]) for p in dataset.pages if p.key in structures]


def _synthetic_pages(described: Mapping[str, str]) -> Iterator[Page]:
    for category, description in described.items():
        for text in phrases(category, description):
            with suppress(ClassificoogleError):  # A name such as "?" is no text by itself.
                yield Page(labels=Labels(category), structure=_structure_of(Page(text=text)))


def _structure_of(page: Page) -> bytes:
    return templates.packed(structure_of(read_page(page.html, page.text, page.url)))


def _unpacked(page: Page) -> Structure:
    return templates.unpacked(page.structure)

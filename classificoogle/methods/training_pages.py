"""What a model remembers of its training pages, so that it is never tested on them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import Page
from classificoogle.methods.contract import Guess
from classificoogle.methods.model import Model
from classificoogle.reading.document import Document
from classificoogle.reading.duplicates.fingerprint import comparable_text, fingerprint, text_hash
from classificoogle.reading.duplicates.minhash import WORDS
from classificoogle.reading.duplicates.near_copies import has_near_copy, signatures_of, text_sketch

NO_GUESS = -1
_PREFIX = "training_"


class TrainingPages(NamedTuple):
    """Arrays with a row for each page. A category is its index in the model's list."""

    # Sorted hashes, from which no text can be read back.
    texts: NDArray[np.uint64]
    # Shape (n_pages, most_labels). A page with fewer repeats its last.
    labels: NDArray[np.int32]
    # The best guess of the fold that left the page out.
    guesses: NDArray[np.int32]
    corrected: NDArray[np.bool_]
    # Like `labels`: all categories that the fold gave.
    answers: NDArray[np.int32]
    # For finding near copies. A model of release 1.1.0 has none.
    signatures: NDArray[np.uint64]
    # Whether the fold that guessed it had learned from its site, as its category has no other.
    within_site: NDArray[np.bool_]

    @classmethod
    def of(cls, pages: Sequence[Page], guesses: Mapping[str, Guess], categories: list[str]) -> Self:
        """The record of these pages. Set-aside ones count too, as they are no fair test either."""
        numbers = {category: number for number, category in enumerate(categories)}
        kept = list((by_text := _by_text(pages)).values())
        best = (guesses[page.key].category if page.key in guesses else "" for page in kept)
        guessed = [numbers.get(name, NO_GUESS) for name in best]
        labels = [[numbers.get(name, NO_GUESS) for name in page.categories] for page in kept]
        others = [guesses[p.key].others if p.key in guesses else () for p in kept]
        answers = [[at, *(numbers[name] for name in others[row])] for row, at in enumerate(guessed)]
        return cls(
            np.array(list(by_text), np.uint64),
            _padded(labels),
            np.array(guessed, np.int32),
            np.array([bool(page.labels.correction) for page in kept], bool),
            _padded(answers),
            signatures_of(kept),
            np.array([p.key in guesses and guesses[p.key].within_site for p in kept], bool),
        )

    @classmethod
    def in_model(cls, model: Model) -> Self | None:
        """The record in a model. One of release 1.0.0 has none."""
        arrays = model.parts.arrays
        if f"{_PREFIX}texts" not in arrays:
            return None
        texts, labels, guesses, corrected = (arrays[_PREFIX + name] for name in cls._fields[:4])
        answers = arrays.get(f"{_PREFIX}answers", guesses[:, None])
        labels = labels[:, None] if labels.ndim == 1 else labels
        signatures = arrays.get(f"{_PREFIX}signatures", np.zeros((len(texts), WORDS), np.uint64))
        within_site = arrays.get(f"{_PREFIX}within_site", np.zeros(len(texts), bool))
        return cls(texts, labels, guesses, corrected, answers, signatures, within_site)

    @staticmethod
    def is_outdated(model: Model) -> bool:
        """Whether it is of release 1.1.0 or before, with easier folds and only best guesses."""
        return f"{_PREFIX}answers" not in model.parts.arrays

    def names(self, categories: list[str], answered: bool = False) -> list[tuple[str, ...]]:
        """Each page's label or answer, without the categories that the model lacks."""
        return [
            tuple(categories[at] for at in dict.fromkeys(row) if at != NO_GUESS)
            for row in (self.answers if answered else self.labels).tolist()
        ]

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        return {_PREFIX + name: array for name, array in self._asdict().items()}

    def contains(self, page: Document) -> bool:
        """Whether a page is a training page, or a near copy of one."""
        return self.has_text_of(page) or has_near_copy(text_sketch(page).signature, self.signatures)

    def has_text_of(self, page: Document) -> bool:
        text = np.uint64(text_hash(fingerprint(comparable_text(page), exact_only=True)))
        place = self.texts.searchsorted(text)
        return bool(place < len(self.texts) and self.texts[place] == text)


class TrainingScores(NamedTuple):
    """What a model of scores has beside its `TrainingPages`, row for row. NaN stands for none."""

    scores: NDArray[np.float64]
    # By the fold that left the page out.
    guessed_scores: NDArray[np.float64]

    @classmethod
    def of(cls, pages: Sequence[Page], guesses: Mapping[str, Guess]) -> Self:
        kept = _by_text(pages).values()
        guessed = [guesses[page.key].score if page.key in guesses else None for page in kept]
        return cls(np.array([page.score for page in kept], float), np.array(guessed, float))

    @classmethod
    def in_model(cls, model: Model) -> Self:
        return cls(*(model.parts.arrays[_PREFIX + name] for name in cls._fields))

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        return {_PREFIX + name: array for name, array in self._asdict().items()}


def answer_alike(first: Model, second: Model) -> bool:
    """Whether two models differ in nothing but the record of their training."""

    def facts(model: Model) -> str:
        info = model.info
        known = info.method, info.categories, info.ids, info.learned_junk, info.multi_label
        return json.dumps([*known, model.parts.state, sorted(model.parts.arrays)], sort_keys=True)

    return facts(first) == facts(second) and all(
        name.startswith(_PREFIX) or np.array_equal(array, second.parts.arrays[name])
        for name, array in first.parts.arrays.items()
    )


def _by_text(pages: Sequence[Page]) -> dict[int, Page]:
    """A page for each text, in the order of their hashes."""
    usable_last = sorted(pages, key=lambda page: page.usable)
    by_text = {text_hash(page.fingerprint): page for page in usable_last if page.fingerprint}
    return {text: by_text[text] for text in sorted(by_text)}


def _padded(rows: list[list[int]]) -> NDArray[np.int32]:
    most = max(map(len, rows), default=1)
    return np.array([each + each[-1:] * (most - len(each)) for each in rows], np.int32)

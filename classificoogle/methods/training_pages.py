"""What a model remembers of its training pages, so that no figure is measured on them unsaid."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import Page
from classificoogle.methods.contract import Guess
from classificoogle.methods.model import Model
from classificoogle.reading.document import Document
from classificoogle.reading.fingerprint import fingerprint, text_hash, wording

NO_GUESS = -1
_PREFIX = "training_"


class TrainingPages(NamedTuple):
    """Each array has shape (n_pages,). Categories are places in the model's list."""

    # Sorted hashes, from which no text can be read back.
    texts: NDArray[np.uint64]
    labels: NDArray[np.int32]
    # By a fold that left the page out.
    guesses: NDArray[np.int32]
    corrected: NDArray[np.bool_]

    @classmethod
    def of(cls, pages: Sequence[Page], guesses: Mapping[str, Guess], categories: list[str]) -> Self:
        """Those that were set aside count too: a copy of a training page is no fair test either."""
        numbers = {category: number for number, category in enumerate(categories)}
        usable_last = sorted(pages, key=lambda page: page.usable)
        by_text = {text_hash(page.fingerprint): page for page in usable_last if page.fingerprint}
        kept = [by_text[text] for text in sorted(by_text)]
        guessed = [numbers[guesses[p.key].category] if p.key in guesses else NO_GUESS for p in kept]
        return cls(
            np.array(sorted(by_text), np.uint64),
            np.array([numbers.get(page.label, NO_GUESS) for page in kept], np.int32),
            np.array(guessed, np.int32),
            np.array([bool(page.labels.correction) for page in kept], bool),
        )

    @classmethod
    def in_model(cls, model: Model) -> Self | None:
        """None for a model of release 1.0.0."""
        arrays = model.parts.arrays
        if f"{_PREFIX}texts" not in arrays:
            return None
        return cls(*(arrays[_PREFIX + name] for name in cls._fields))

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        return {_PREFIX + name: array for name, array in self._asdict().items()}

    def include(self, page: Document) -> bool:
        text = np.uint64(text_hash(fingerprint(wording(page))))
        place = self.texts.searchsorted(text)
        return bool(place < len(self.texts) and self.texts[place] == text)

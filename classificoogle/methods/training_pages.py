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
    """Each array has a row for each page. Categories are places in the model's list."""

    # Sorted hashes, from which no text can be read back.
    texts: NDArray[np.uint64]
    # Shape (n_pages, most_labels). A page with fewer repeats its last.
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
        labels = [[numbers.get(name, NO_GUESS) for name in page.categories] for page in kept]
        most = max(map(len, labels), default=1)
        return cls(
            np.array(sorted(by_text), np.uint64),
            np.array([each + each[-1:] * (most - len(each)) for each in labels], np.int32),
            np.array(guessed, np.int32),
            np.array([bool(page.labels.correction) for page in kept], bool),
        )

    @classmethod
    def in_model(cls, model: Model) -> Self | None:
        """None for a model of release 1.0.0."""
        arrays = model.parts.arrays
        if f"{_PREFIX}texts" not in arrays:
            return None
        texts, labels, guesses, corrected = (arrays[_PREFIX + name] for name in cls._fields)
        return cls(texts, labels[:, None] if labels.ndim == 1 else labels, guesses, corrected)

    def names(self, categories: list[str]) -> list[tuple[str, ...]]:
        """Each page's label, without the categories that the model lacks."""
        return [
            tuple(categories[at] for at in dict.fromkeys(row) if at != NO_GUESS)
            for row in self.labels.tolist()
        ]

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        return {_PREFIX + name: array for name, array in self._asdict().items()}

    def include(self, page: Document) -> bool:
        text = np.uint64(text_hash(fingerprint(wording(page), exact_only=True)))
        place = self.texts.searchsorted(text)
        return bool(place < len(self.texts) and self.texts[place] == text)

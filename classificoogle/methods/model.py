"""The contract that every model keeps."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.result import Evidence, Result, Score
from classificoogle.methods.file import Parts, pack
from classificoogle.methods.info import ModelInfo
from classificoogle.runtime.files import atomic_write

DEFAULT_STRICTNESS = 0.5


class Prediction(NamedTuple):
    scores: NDArray[np.floating[Any]]  # shape (n_categories,), in the order of `info.categories`
    uncertain: bool
    evidence: list[Evidence] | None = None


class Model(ABC):
    """A trained classifier. It is immutable, and safe to share between threads.

    `classify` is its public interface.
    """

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        self.info = info
        self.parts = parts

    def classify(
        self,
        html: bytes | str | None = None,
        url: str | None = None,
        *,
        text: str | None = None,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
    ) -> Result:
        """Classify a page, given as `html` or as plain `text`.

        `url` is only context and is never fetched. `top` keeps that many of the best scores.
        `explain` adds the evidence. `strictness`, from 0 to 1 and 0.5 by default, sets how readily
        the answer is called uncertain.

        Raises `ClassificoogleError`, such as `no_text`, `not_html` or `too_large`.
        """
        _check_page(html, url, text)
        _check_options(top, strictness)
        scores, uncertain, evidence = self._predict(
            Page(html, text, url), explain, DEFAULT_STRICTNESS if strictness is None else strictness
        )
        values = scores.tolist()
        order = sorted(range(len(values)), key=values.__getitem__, reverse=True)[:top]
        categories = self.info.categories
        ranked = [Score(categories[index], values[index]) for index in order]
        best = ranked[0]
        return Result(
            best.category, best.score, uncertain, ranked, evidence, None, url, self.info.reference
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load_model` opens. Raises `cannot_write`."""
        with atomic_write(Path(path)) as stream:
            stream.write(pack(self.info, self.parts))

    @abstractmethod
    def _predict(self, page: Page, explain: bool, strictness: float) -> Prediction:
        """Score a page. It has exactly one of `html` and `text`."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes get the parts, not the caches and native handles built from them.
        return type(self), (self.info, self.parts)


def _check_page(html: object, url: object, text: object) -> None:
    if (html is None) == (text is None):
        raise ClassificoogleError(
            "bad_request", "Give either html or text. A url is only context and is not fetched."
        )
    if html is not None and not isinstance(html, bytes | str):
        raise ClassificoogleError(
            "bad_request", f"html must be bytes or str, not {type(html).__name__}."
        )
    for name, value in (("text", text), ("url", url)):
        if value is not None and not isinstance(value, str):
            raise ClassificoogleError(
                "bad_request", f"{name} must be str, not {type(value).__name__}."
            )


def _check_options(top: object, strictness: object) -> None:
    if top is not None and not (isinstance(top, int) and top >= 1):
        raise ClassificoogleError("bad_request", f"top must be a whole number from 1, not {top!r}.")
    if strictness is not None and not (
        isinstance(strictness, int | float) and 0 <= strictness <= 1
    ):
        raise ClassificoogleError(
            "bad_request", f"strictness must be between 0 and 1, not {strictness!r}."
        )

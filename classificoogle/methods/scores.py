"""Which pages' scores can be learned, and the scale that they are on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.methods.contract import Recipe

FEWEST_SCORES = 3


class Scale(NamedTuple):
    """Scores are learned in standard deviations from their mean, so their units do not matter."""

    mean: float
    deviation: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> Self:
        return cls(float(np.mean(scores)), float(np.std(scores)) or 1.0)

    def standardised(self, scores: Sequence[float]) -> NDArray[np.float64]:
        return (np.array(scores, np.float64) - self.mean) / self.deviation


def scores_of(pages: Iterable[Page]) -> list[float]:
    return [page.score for page in pages if page.score is not None]


def halves(scores: Sequence[float]) -> list[str]:
    """On which side of the mean each lies."""
    # Rounded, or the units would decide for a score that is the mean.
    standardised = Scale.of(scores).standardised(scores).round(6)
    return ["high scores" if each > 0 else "low scores" for each in standardised]


def learnable_scores(pages: Sequence[Page], recipe: Recipe) -> list[Page]:
    """The training pages, if a score can be learned from them."""
    if recipe.descriptions:
        raise ClassificoogleError(
            "bad_request", "These pages have scores, so the option `categories` does not apply."
        )
    scored = [page for page in pages if page.trains and page.score is not None]
    check_scores(scored)
    return scored


def check_scores(pages: Sequence[Page]) -> None:
    scores = scores_of(pages)
    if len(scores) < FEWEST_SCORES:
        raise ClassificoogleError(
            "too_few_pages",
            f"Learning a score needs at least {FEWEST_SCORES} usable training pages that have one, "
            f"not {len(scores)}. Some hundreds work well.",
        )
    if min(scores) == max(scores):
        raise ClassificoogleError(
            "equal_scores",
            f"All {len(scores):,} training pages have the score {scores[0]:g}. Add pages with "
            "higher or lower ones.",
        )

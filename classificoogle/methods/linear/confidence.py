"""From a page's raw scores to probabilities, and to whether the answer can be relied on."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

# `Thresholds` has its floors for this many even steps of strictness above 0.
STEPS = 20


@dataclass(frozen=True)
class Calibration:
    """The probabilities are `softmax(logits * gain * (1 + lead) ** -damping)`.

    The logits are `sharpness * scores + offsets`, and the lead is their maximum less their mean.
    Plain softmax trusts a large lead too much and a small one too little.
    """

    sharpness: float
    offsets: list[float]
    gain: float = 1.0
    damping: float = 0.0

    def chances(self, scores: list[float]) -> tuple[list[float], int, float]:
        """The probabilities, the best category, and the factor from scores to log odds."""
        return _chances(scores, self.sharpness, self.offsets, self.gain, self.damping)


def _chances(
    scores: list[float], sharpness: float, offsets: list[float], gain: float, damping: float
) -> tuple[list[float], int, float]:
    size, best, top, total = len(scores), 0, 0.0, 0.0
    for at in range(size):
        score, offset = scores[at], offsets[at]
        logit = sharpness * score + offset
        total += logit
        if at == 0 or logit > top:
            best, top = at, logit
    factor = gain * math.pow(1 + top - total / size, -damping)
    chances, total = [], 0.0
    for at in range(size):
        score, offset = scores[at], offsets[at]
        odds = math.exp((sharpness * score + offset - top) * factor)
        chances.append(odds)
        total += odds
    for at in range(size):
        odds = chances[at]
        chances[at] = odds / total
    return chances, best, factor * sharpness


class Signals(NamedTuple):
    """What speaks for an answer."""

    # The best probability less the second.
    margin: float
    # The best category's raw score: near 1 for a typical page, and near 0 for an unrelated one.
    strength: float
    # The share of the page's wording that the model knows.
    familiarity: float

    @classmethod
    def of(
        cls,
        scores: list[float],
        chances: list[float],
        best: int,
        shares: list[float],
        familiarity: float,
    ) -> Self:
        first, second = chances[best], sorted(chances)[len(chances) - 2]
        # A category's score is at most 1 less its share of the training pages.
        return cls(first - second, scores[best] / (1 - shares[best]), familiarity)


def least_margin(strictness: float) -> float:
    return 0.8 * strictness**2


@dataclass(frozen=True)
class Thresholds:
    """The least strength and familiarity that pass, at each step of strictness."""

    strengths: list[float]
    familiarities: list[float]

    def are_missed(self, signals: Signals, strictness: float) -> bool:
        if not signals.familiarity:
            return True
        step = max(round(strictness * STEPS), 1) - 1
        return strictness > 0 and (
            signals.margin < least_margin(strictness)
            or signals.strength < self.strengths[step]
            or signals.familiarity < self.familiarities[step]
        )


class View(NamedTuple):
    """How to answer for one way of giving a page."""

    calibration: Calibration
    thresholds: Thresholds

    def to_dict(self) -> dict[str, Any]:
        return {"calibration": asdict(self.calibration), "doubt": asdict(self.thresholds)}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        return cls(Calibration(**fields["calibration"]), Thresholds(**fields["doubt"]))

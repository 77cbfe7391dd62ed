"""From a page's raw scores to probabilities, and to whether the answer can be relied on."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from classificoogle.domain.uncertainty import CLOSE_CALL, OFF_TOPIC, UNKNOWN_WORDS
from classificoogle.features.blocks.extraction import Extractor
from classificoogle.methods.linear.centroids import Centroids
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.typicality import step_of, stored_typicality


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


@dataclass(frozen=True)
class Sigmoids:
    """Where a page may have several categories, the log odds of each are on their own.

    They are `slope * level + offset + rivalry * rival`. The level is the score plus its mean, and
    the rival is the highest level of the other categories.
    """

    rivalry: float
    means: list[float]
    slopes: list[float]
    offsets: list[float]
    # The least probability at which each category is given.
    thresholds: list[float]

    def chances(self, scores: list[float]) -> tuple[list[float], int, float]:
        """As `Calibration.chances`."""
        return _own_chances(scores, self.means, self.slopes, self.offsets, self.rivalry)

    def chosen(self, chances: list[float], best: int) -> list[int]:
        """The best category, and then the others that apply, by their probability."""
        return _chosen(chances, best, self.thresholds)


def _own_chances(
    scores: list[float],
    means: list[float],
    slopes: list[float],
    offsets: list[float],
    rivalry: float,
) -> tuple[list[float], int, float]:
    first = second = -1e9
    for at in range(len(scores)):
        score, mean = scores[at], means[at]
        first, second = max(first, score + mean), max(second, min(first, score + mean))
    chances, best, top = [], 0, -1.0
    for at in range(len(scores)):
        score, mean, slope, offset = scores[at], means[at], slopes[at], offsets[at]
        logit = slope * (score + mean) + offset
        logit += rivalry * (second if score + mean == first else first)
        chance = 1 / (1 + math.exp(min(-logit, 700.0)))
        chances.append(chance)
        if chance > top:
            best, top = at, chance
    return chances, best, slopes[best]


def _chosen(chances: list[float], best: int, thresholds: list[float]) -> list[int]:
    others = []
    for at in range(len(chances)):
        chance, least = chances[at], thresholds[at]
        if at != best and chance >= least:
            others.append(at)
    return [best, *sorted(others, key=chances.__getitem__, reverse=True)]


class Signals(NamedTuple):
    """What speaks for an answer."""

    # The best probability less the second or, where a page may have several, less its opposite.
    margin: float
    # The best category's raw score: near 1 for a typical page, and near 0 for an unrelated one.
    strength: float
    # The share of the page's wording that the model knows.
    familiarity: float


def margin_of(chances: list[float], best: int, multi_label: bool) -> float:
    first, second = chances[best], 0.0
    if multi_label:
        return max(2 * first - 1, 0.0)
    for at in range(len(chances)):
        chance = chances[at]
        if at != best and chance > second:
            second = chance
    return first - second


def strength_of(score: float, share: float, cap: float) -> float:
    """A category's score is at most 1 less its `share` of the training pages.

    That leaves a large category too small a range to judge by, so a share counts up to `cap`.
    """
    counted = min(share, cap)
    return (score + share - counted) / (1 - counted)


def least_margin(strictness: float) -> float:
    return 0.8 * strictness * strictness


class Thresholds:
    """The least that passes, at each step of strictness."""

    def __init__(
        self, strengths: list[float], familiarities: list[float], on_topic: list[float]
    ) -> None:
        """Below `strengths` no category is well ahead, and below `on_topic` none fits at all."""
        self.strengths, self.familiarities, self.on_topic = strengths, familiarities, on_topic

    def reason(
        self, margin: float, strength: float, familiarity: float, strictness: float
    ) -> str | None:
        if not familiarity:
            return UNKNOWN_WORDS
        if not strictness:
            return None
        step = step_of(strictness)
        known, on_topic, strong = (
            self.familiarities[step],
            self.on_topic[step],
            self.strengths[step],
        )
        if familiarity < known:
            return UNKNOWN_WORDS
        if strength < on_topic:
            return OFF_TOPIC
        return CLOSE_CALL if margin < least_margin(strictness) or strength < strong else None


class View(NamedTuple):
    """How to answer for one way of giving a page."""

    calibration: Calibration | Sigmoids | Levels
    thresholds: Thresholds

    def to_dict(self) -> dict[str, Any]:
        least = self.thresholds
        return {
            "calibration": asdict(self.calibration),
            "doubt": {"strengths": least.strengths, "familiarities": least.familiarities},
            "on_topic": least.on_topic,
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        # Release 1.0.0 has one threshold of strength.
        on_topic = fields.get("on_topic", fields["doubt"]["strengths"])
        thresholds = Thresholds(**fields["doubt"], on_topic=on_topic)
        given = fields["calibration"]
        kind = Sigmoids if "rivalry" in given else Levels if "categories" in given else Calibration
        return cls(kind(**given), thresholds)


class Confidence:
    """All that a model's state says on how far to rely on an answer."""

    def __init__(self, state: dict[str, Any], centroids: Centroids | None = None) -> None:
        """Only `assess` needs the centroids."""
        self._views: list[Any] = [View.from_dict(view) for view in state["views"]]
        self._multi_label = isinstance(self._views[0].calibration, Sigmoids)
        self.by_levels = isinstance(self._views[0].calibration, Levels)
        self._shares = state["shares"]
        self._share_cap = state.get("share_cap", 1.0)  # Release 1.0.0 has none.
        self._typicality, self._centroids = stored_typicality(state), centroids

    def assess(
        self, page: Extractor, view: int, scores: list[float], familiarity: float, strictness: float
    ) -> tuple[list[float], int, float, str | None]:
        """What `Calibration.chances` gives, and why not to rely on it. `page` has been weighed."""
        assert self._centroids is not None
        chances, best, factor, reason = self._by_scores(view, scores, familiarity, strictness)
        if reason != UNKNOWN_WORDS:
            likeness, size = self._centroids.likeness(
                page.tally.keys, page.tally.counts, page.columns, page.tally.size, best
            )
            reason = self._typicality.reason(likeness, size, strictness) or reason
        return chances, best, factor, reason

    def held_out_reason(
        self, view: int, scores: list[float], familiarity: float, likeness: Any, strictness: float
    ) -> str | None:
        """That of `assess`, where `Centroids.likeness` has been measured already."""
        reason = self._by_scores(view, scores, familiarity, strictness)[3]
        unlike = self._typicality.reason(likeness[0], likeness[1], strictness)
        return reason if reason == UNKNOWN_WORDS else unlike or reason

    def _by_scores(
        self, view: int, scores: list[float], familiarity: float, strictness: float
    ) -> tuple[list[float], int, float, str | None]:
        fit, thresholds = self._views[view]
        if self._multi_label or self.by_levels:
            chances, best, factor = fit.chances(scores)
        else:
            chances, best, factor = _chances(
                scores, fit.sharpness, fit.offsets, fit.gain, fit.damping
            )
        strength = strength_of(scores[best], self._shares[best], self._share_cap)
        if self.by_levels:
            margin = fit.margin(chances, best)
        else:
            margin = margin_of(chances, best, self._multi_label)
        return chances, best, factor, thresholds.reason(margin, strength, familiarity, strictness)

    def chosen(self, view: int, chances: list[float], best: int) -> list[int] | None:
        """None where a page has one category."""
        return self._views[view].calibration.chosen(chances, best) if self._multi_label else None

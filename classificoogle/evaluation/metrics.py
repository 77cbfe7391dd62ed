"""How well guesses match labels, and whether their confidence can be believed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from math import sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, Self

Z = NormalDist().inv_cdf(0.975)

BINS = 10
_COVERAGE_STEPS = 20


def wilson_interval(correct: int, pages: int) -> tuple[float, float]:
    """The 95% interval of an accuracy. Unlike the normal one, Wilson's is sound near 0 and 1."""
    if not pages:
        return 0.0, 1.0
    centre = (correct + Z**2 / 2) / (pages + Z**2)
    margin = Z * sqrt(correct * (pages - correct) / pages + Z**2 / 4) / (pages + Z**2)
    return (centre - margin if correct else 0.0), (centre + margin if correct < pages else 1.0)


@dataclass(frozen=True, slots=True)
class CategoryMetrics:
    pages: int
    correct: int
    # The share of the category's pages that were given it: its recall.
    accuracy: float
    interval: tuple[float, float]
    precision: float
    f1: float

    @classmethod
    def of(cls, pages: int, correct: int, guessed: int) -> Self:
        return cls(
            pages=pages,
            correct=correct,
            accuracy=correct / pages,
            interval=wilson_interval(correct, pages),
            precision=correct / guessed if guessed else 0.0,
            f1=2 * correct / (pages + guessed),
        )


@dataclass(frozen=True, slots=True)
class Metrics:
    pages: int
    correct: int
    # Pages that got no answer. They count as wrong.
    failed: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    # The categories that have pages here, by name.
    categories: dict[str, CategoryMetrics]
    # Label, then guess, then pages, the commonest guess first. Empty cells are left out.
    confusion: dict[str, dict[str, int]]

    @classmethod
    def of(cls, truth: Sequence[str], guesses: Sequence[str | None]) -> Self:
        """Compare labels with guesses. A guess of None is a page that failed."""
        cells = Counter(zip(truth, guesses, strict=True))
        pages, guessed = Counter(truth), Counter(guesses)
        categories = {
            name: CategoryMetrics.of(pages[name], cells[name, name], guessed[name])
            for name in sorted(pages)
        }
        confusion: dict[str, dict[str, int]] = {name: {} for name in categories}
        for (label, guess), count in sorted(cells.items(), key=lambda c: (-c[1], c[0][1] or "")):
            if guess is not None:
                confusion[label][guess] = count
        correct = sum(category.correct for category in categories.values())
        return cls(
            pages=len(truth),
            correct=correct,
            failed=guessed[None],
            accuracy=correct / len(truth) if truth else 0.0,
            interval=wilson_interval(correct, len(truth)),
            macro_f1=fmean(category.f1 for category in categories.values()) if truth else 0.0,
            categories=categories,
            confusion=confusion,
        )

    def to_dict(self) -> dict[str, Any]:
        """In JSON's own types, so that it reads back from a model file unchanged."""
        fields = asdict(self)
        for scope in (fields, *fields["categories"].values()):
            scope["interval"] = list(scope["interval"])
        return fields


class Bin(NamedTuple):
    """The answers in one tenth of the confidence scale."""

    pages: int
    confidence: float
    accuracy: float


class Cut(NamedTuple):
    """The answers from a `confidence` up: their share of all pages, and their accuracy."""

    coverage: float
    confidence: float
    accuracy: float


def reliability(answers: Iterable[tuple[float, bool]]) -> list[Bin]:
    """The bins that hold any answer, lowest first."""
    bins = defaultdict(list)
    for confidence, correct in answers:
        bins[min(int(confidence * BINS), BINS - 1)].append((confidence, correct))
    return [
        Bin(len(members), *map(fmean, zip(*members, strict=True)))
        for _, members in sorted(bins.items())
    ]


def calibration_error(bins: Sequence[Bin]) -> float | None:
    """Expected calibration error: the gap between confidence and accuracy, averaged over pages."""
    if not bins:
        return None
    return fmean([abs(b.confidence - b.accuracy) for b in bins], [b.pages for b in bins])


def coverage(answers: Iterable[tuple[float, bool]], pages: int) -> list[Cut]:
    """Accuracy as ever less confident answers are accepted, in steps of a twentieth of `pages`.

    `pages` includes those without an answer, which no threshold covers.
    """
    ranked = sorted(answers, key=lambda answer: -answer[0])
    cuts = []
    right = step = 0
    for taken, (confidence, correct) in enumerate(ranked, 1):
        right += correct
        reached = taken * _COVERAGE_STEPS // pages
        # No threshold can part equal confidences.
        if taken == len(ranked) or (reached > step and ranked[taken][0] < confidence):
            cuts.append(Cut(taken / pages, confidence, right / taken))
            step = reached
    return cuts

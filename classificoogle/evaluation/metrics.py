"""How well guesses match labels, and whether their confidence can be believed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from math import sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, Self

from classificoogle.domain.labels import Label, categories_in
from classificoogle.domain.levels import at_level, depth_of, is_within

Names = tuple[str, ...]

Z = NormalDist().inv_cdf(0.975)

BINS = 10
_COVERAGE_STEPS = 20


def wilson_interval(correct: float, pages: float) -> tuple[float, float]:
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
    """Accuracy, F1 and the confusion matrix. A model file stores these fields by name."""

    pages: int
    # Pages whose best guess is their category, or one of them.
    correct: int
    # Pages that got no answer. They count as wrong.
    failed: int
    accuracy: float
    interval: tuple[float, float]
    # Over all pairs of a page and a category. With one category a page it is near the accuracy.
    micro_f1: float
    micro_f1_interval: tuple[float, float]
    macro_f1: float
    # Whether some page has or got several categories.
    multi_label: bool
    # The categories that have pages here, by name.
    categories: dict[str, CategoryMetrics]
    # Label, then guess, then pages, the commonest guess first. Empty cells are left out.
    confusion: dict[str, dict[str, int]]
    # The same with all categories folded to level 1, level 2 and so on, but for the deepest.
    levels: list["Metrics"]

    @classmethod
    def of(cls, truth: Sequence[Label], guesses: Sequence[Label | None]) -> "Metrics":
        """Compare labels with guesses, whose categories come best first. None is a failure."""
        labels, answers = list(map(categories_in, truth)), list(map(categories_in, guesses))
        levels = [
            cls._compare(_folded(labels, level), _folded(answers, level), [])
            for level in range(1, depth_of({name for label in labels for name in label}))
        ]
        return cls._compare(labels, answers, levels)

    @classmethod
    def _compare(cls, labels: list[Names], answers: list[Names], levels: list["Metrics"]) -> Self:
        pairs = [
            (label, _as_labelled(answer, label))
            for label, answer in zip(labels, answers, strict=True)
        ]
        pages = Counter(name for label, _ in pairs for name in label)
        guessed = Counter(name for _, answer in pairs for name in answer)
        found = Counter(name for label, answer in pairs for name in answer if name in label)
        categories = {
            name: CategoryMetrics.of(pages[name], found[name], guessed[name])
            for name in sorted(pages)
        }
        correct = sum(answer[0] in label for label, answer in pairs if answer)
        micro_f1, micro_f1_interval = _micro_f1(pairs)
        return cls(
            pages=len(pairs),
            correct=correct,
            failed=sum(not answer for answer in answers),
            accuracy=correct / len(pairs) if pairs else 0.0,
            interval=wilson_interval(correct, len(pairs)),
            micro_f1=micro_f1,
            micro_f1_interval=micro_f1_interval,
            macro_f1=fmean(category.f1 for category in categories.values()) if pairs else 0.0,
            multi_label=any(names[1:] for names in (*labels, *answers)),
            categories=categories,
            confusion={name: {} for name in categories} | _confusion(pairs),
            levels=levels,
        )

    def to_dict(self) -> dict[str, Any]:
        """In JSON's own types, so that it reads back from a model file unchanged."""
        fields: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return fields


def _folded(pages: list[Names], level: int) -> list[Names]:
    return [tuple(dict.fromkeys(at_level(name, level) for name in names)) for names in pages]


def _as_labelled(answer: Names, label: Names) -> Names:
    """An answer that is more exact than the label is judged on the label's level."""
    names = (next((own for own in label if is_within(name, own)), name) for name in answer)
    return tuple(dict.fromkeys(names))


def f1_terms(label: Names, answer: Names) -> tuple[int, int]:
    """What one page adds to the numerator and the denominator of micro-F1."""
    answer = _as_labelled(answer, label)
    return 2 * len({*label} & {*answer}), len(label) + len(answer)


def _micro_f1(pairs: list[tuple[Names, Names]]) -> tuple[float, tuple[float, float]]:
    """Micro-F1, and Wilson's interval for as many pages as give the delta method's variance."""
    sizes = [f1_terms(label, answer) for label, answer in pairs]
    total = sum(size for _, size in sizes) or 1
    f1 = sum(shared for shared, _ in sizes) / total
    variance = sum((shared - f1 * size) ** 2 for shared, size in sizes) / total**2
    pages = min(f1 * (1 - f1) / variance, total / 2) if variance else len(pairs)
    return f1, wilson_interval(f1 * pages, pages)


def _confusion(pairs: list[tuple[Names, Names]]) -> dict[str, dict[str, int]]:
    """A category that was missed counts under the best wrong guess, or else under the best."""
    cells = Counter(
        (name, name if name in answer else min(answer, key=label.__contains__))
        for label, answer in pairs
        if answer
        for name in label
    )
    confusion: dict[str, dict[str, int]] = {}
    for (name, guess), count in sorted(cells.items(), key=lambda cell: (-cell[1], cell[0][1])):
        confusion.setdefault(name, {})[guess] = count
    return confusion


class ReliabilityBin(NamedTuple):
    """The answers in one tenth of the confidence scale."""

    pages: int
    confidence: float
    accuracy: float


class CoveragePoint(NamedTuple):
    """The answers from a `confidence` up: their share of all pages, and their accuracy."""

    coverage: float
    confidence: float
    accuracy: float


def reliability(answers: Iterable[tuple[float, bool]]) -> list[ReliabilityBin]:
    """The bins that hold any answer, lowest first."""
    bins = defaultdict(list)
    for confidence, correct in answers:
        bins[min(int(confidence * BINS), BINS - 1)].append((confidence, correct))
    return [
        ReliabilityBin(len(members), *map(fmean, zip(*members, strict=True)))
        for _, members in sorted(bins.items())
    ]


def calibration_error(bins: Sequence[ReliabilityBin]) -> float | None:
    """Expected calibration error: the gap between confidence and accuracy, averaged over pages."""
    if not bins:
        return None
    return fmean([abs(b.confidence - b.accuracy) for b in bins], [b.pages for b in bins])


def coverage(answers: Iterable[tuple[float, bool]], pages: int) -> list[CoveragePoint]:
    """Accuracy as ever less confident answers are accepted, in steps of a twentieth of `pages`.

    `pages` includes those without an answer, which no threshold covers.
    """
    ranked = sorted(answers, key=lambda answer: -answer[0])
    points = []
    right = step = 0
    for taken, (confidence, correct) in enumerate(ranked, 1):
        right += correct
        reached = taken * _COVERAGE_STEPS // pages
        # No threshold can part equal confidences.
        if taken == len(ranked) or (reached > step and ranked[taken][0] < confidence):
            points.append(CoveragePoint(taken / pages, confidence, right / taken))
            step = reached
    return points

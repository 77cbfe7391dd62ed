"""Two models on the same pages, and whether a new version is clearly worse than the one before."""

from collections.abc import Iterator, Sequence, Set
from itertools import compress
from math import hypot, sqrt
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.labels import agrees
from classificoogle.domain.levels import with_ancestors
from classificoogle.evaluation.metrics import Z, f1_terms
from classificoogle.evaluation.score_metrics import Answers, rank_influences, standard_ranks
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.training_pages import NO_GUESS, TrainingPages, TrainingScores

T = TypeVar("T")
# What each page adds to the numerator and the denominator of a ratio, such as micro-F1.
Terms = Sequence[tuple[int, int]]
# The pages' labels, and a model's scores for them.
Ranked = tuple[Sequence[float], Answers]

# A version is clearly worse if the whole interval of a difference lies this far below zero.
TOLERANCE = 0.02
# With fewer of its pages in the new version, the old one is compared by its estimate alone.
_FEWEST_SHARED = 0.5
# By their keys in a stored estimate.
_MEASURES = {
    "value": "Agreement with the teacher",
    "accuracy": "Accuracy",
    "micro_f1": "Micro-F1",
    "spearman": "Rank correlation",
}


class Comparison(NamedTuple):
    """The accuracy of two models, or another measure, and an interval for their difference."""

    measure: str
    # Completes "Accuracy on ...", with {} for the number of `pages`.
    basis: str
    pages: int
    first: float
    second: float
    # For the second less the first, at 95%.
    interval: tuple[float, float]

    @classmethod
    def paired(cls, first: Sequence[bool], second: Sequence[bool], basis: str = "{} pages") -> Self:
        """Compare whether each was right on each page. The interval is Agresti and Min's."""
        pages = len(first)
        gained = sum(now and not before for before, now in zip(first, second, strict=True)) + 0.5
        lost = sum(before and not now for before, now in zip(first, second, strict=True)) + 0.5
        centre = (gained - lost) / (pages + 2)
        margin = Z * sqrt(gained + lost - (gained - lost) * centre) / (pages + 2)
        interval = max(centre - margin, -1.0), min(centre + margin, 1.0)
        return cls("Accuracy", basis, pages, sum(first) / pages, sum(second) / pages, interval)

    @classmethod
    def of_ratios(
        cls, first: Terms, second: Terms, basis: str = "{} pages", measure: str = "Micro-F1"
    ) -> Self:
        """Compare two ratios. The interval is the delta method's, with two pages more."""
        terms, pages = np.array([first, second], float), len(first)
        above, below = terms[..., 0], terms[..., 1]
        totals = below.sum(axis=1, keepdims=True)
        ratios = above.sum(axis=1, keepdims=True) / totals
        influences = np.diff((above - ratios * below) / totals, axis=0)
        before, now = ratios.ravel().tolist()
        centre = (now - before) * pages / (pages + 2)
        margin = Z * hypot(float(np.linalg.norm(influences)), 1 / (pages + 2))
        interval = max(centre - margin, -1.0), min(centre + margin, 1.0)
        return cls(measure, basis, pages, before, now, interval)

    @classmethod
    def of_ranks(cls, first: Ranked, second: Ranked, basis: str = "{} pages") -> Self:
        """Compare two rank correlations on the same pages. The interval is as in `of_ratios`."""
        (before, by_first), (now, by_second) = rank_influences(*first), rank_influences(*second)
        pages = len(by_first)
        centre = (now - before) * pages / (pages + 2)
        margin = Z * hypot(float(np.linalg.norm(by_second - by_first)), 2 / (pages + 2))
        return cls(
            _MEASURES["spearman"], basis, pages, before, now, (centre - margin, centre + margin)
        )

    @classmethod
    def unpaired(cls, first: dict[str, Any], second: dict[str, Any], key: str = "accuracy") -> Self:
        """Compare two stored estimates, from different pages. The interval is Newcombe's."""
        interval = "micro_f1_interval" if key == "micro_f1" else "interval"
        before, now = first[key], second[key]
        low = now - before - hypot(now - second[interval][0], first[interval][1] - before)
        high = now - before + hypot(second[interval][1] - now, before - first[interval][0])
        measure, basis = _MEASURES[key], "each version's own held-out pages"
        return cls(measure, basis, second["pages"], before, now, (low, high))

    @property
    def is_clear_loss(self) -> bool:
        return self.interval[1] < -TOLERANCE

    @property
    def difference(self) -> str:
        low, high = self.interval
        return f"{self.second - self.first:+.3f} (95% interval {low:+.3f} to {high:+.3f})"

    def to_dict(self, key: str = "accuracy") -> dict[str, Any]:
        return {key: self.second - self.first, "interval": list(self.interval)}

    def __str__(self) -> str:
        basis, change = (
            self.basis.format(f"{self.pages:,}"),
            f"{self.first:.3f} to {self.second:.3f}",
        )
        return f"{self.measure} on {basis} goes from {change}: {self.difference}."


def compare_trainings(old: Model, new: Model) -> Iterator[Comparison]:
    """Compare two versions of one kind by cross-validation: neither is judged on its own pages."""
    before, now = TrainingPages.in_model(old), TrainingPages.in_model(new)
    shared = 0
    if before and now:
        _, here, there = np.intersect1d(before.texts, now.texts, return_indices=True)
        guessed = _were_guessed(before, old)[here] & _were_guessed(now, new)[there]
        here, there = here[guessed], there[guessed]
        if shared := len(here):
            before = TrainingPages._make(each[here] for each in before)
            now = TrainingPages._make(each[there] for each in now)
            if new.info.gives_scores:
                yield from _on_shared_scores(old, here, new, there, _alike(before, now, old, new))
            else:
                yield from _on_shared_pages(before, now, old, new)
    first, second = old.info.evaluation, new.info.evaluation
    is_unpaired = first and shared < _FEWEST_SHARED * first["pages"]
    if first and second and is_unpaired and _have_like_folds(old, new):
        yield Comparison.unpaired(
            first, second, "spearman" if new.info.gives_scores else "accuracy"
        )
        if (old.info.multi_label or new.info.multi_label) and "micro_f1" in first:
            yield Comparison.unpaired(first, second, "micro_f1")
    if not (first and second):
        yield from _by_agreement(old.info.teacher, new.info.teacher)


def _by_agreement(old: dict[str, Any] | None, new: dict[str, Any] | None) -> Iterator[Comparison]:
    """For want of people's labels. It says nothing if the teacher has changed."""
    if old and new and old["models"] == new["models"]:
        first, second = old["agreement"], new["agreement"]
        if first and second and first["measure"] == second["measure"]:
            yield Comparison.unpaired(first, second, "value")


def log_spaced(earlier: Sequence[T]) -> list[T]:
    """The last, the one before, the fourth from last, the eighth and so on, and the first."""
    steps = {min(2**power, len(earlier)) for power in range(len(earlier).bit_length() + 1)}
    return [earlier[-step] for step in sorted(steps) if step]


def shrinkage(old: Model, new: Model, categories: Set[str]) -> Iterator[str]:
    """Reasons to think that a version learned from another, much smaller corpus.

    `categories` are the old one's, under their present names.
    """
    before, now = TrainingPages.in_model(old), TrainingPages.in_model(new)
    if before and now and 2 * len(np.intersect1d(before.texts, now.texts)) > len(before.texts):
        return
    if 2 * len(kept := categories & {*with_ancestors(new.categories)}) < len(categories):
        yield f"It has {len(kept):,} of that one's {len(categories):,} categories."
    if 4 * (pages := new.info.page_count) < old.info.page_count:
        yield f"It has learned from {pages:,} pages, and that one from {old.info.page_count:,}."


def _on_shared_pages(
    before: TrainingPages, now: TrainingPages, old: Model, new: Model
) -> Iterator[Comparison]:
    was, are = before.names(old.categories), now.names(new.categories)
    was_right, is_right = _are_right(before, was, old.info), _are_right(now, are, new.info)
    is_multi_label = old.info.multi_label or new.info.multi_label
    gave, gives = before.names(old.categories, answered=True), now.names(new.categories, True)
    kept = np.array([not set(a).isdisjoint(b) for a, b in zip(was, are, strict=True)])

    def on(basis: str, counted: NDArray[np.bool_], second: NDArray[np.bool_]) -> Comparison:
        return Comparison.paired(was_right[counted].tolist(), second[counted].tolist(), basis)

    if (alike := _alike(before, now, old, new)).any():
        # Each by its own labels: if those are spoilt, both versions would look bad by the new ones.
        basis = "the {} held-out pages that both versions have"
        yield on(basis, alike, is_right)
        if is_multi_label:
            pairs = (was, gave), (are, gives)
            first, second = (list(compress(map(f1_terms, *pair), alike)) for pair in pairs)
            yield Comparison.of_ratios(first, second, basis)
        # Where most pages have got one new label, always giving that one looks accurate. Where
        # few have, they are mostly the old version's misses, and the rest would flatter it.
        if 0 < kept[alike].mean() < 0.5:
            yield on("the {} held-out pages whose label has stayed", kept & alike, is_right)
    # Categories that have swapped their pages are learned as well as ever. A person's corrections,
    # and categories that come or go, are meant.
    common = {*old.categories} & {*new.categories}
    counted = np.array([common.issuperset(a + b) for a, b in zip(was, are, strict=True)])
    counted &= ~now.corrected
    basis = "the earlier labels of {} pages, which their source has changed,"
    if not kept[counted].all():
        yield on(basis, counted, kept)
    # So are labels that have lost their further categories.
    rows = np.flatnonzero(counted).tolist()
    if is_multi_label and any({*was[row]} - {*are[row]} for row in rows):
        found, still_given = (
            [(len({*was[row]} & {*names[row]}), len(was[row])) for row in rows]
            for names in (gave, are)
        )
        yield Comparison.of_ratios(found, still_given, basis, "Recall")


def _on_shared_scores(
    old: Model,
    here: NDArray[np.intp],
    new: Model,
    there: NDArray[np.intp],
    alike: NDArray[np.bool_],
) -> Iterator[Comparison]:
    """`here` and `there` are the rows of the same pages in the two records."""
    was, gave = (each[here] for each in TrainingScores.in_model(old))
    are, gives = (each[there] for each in TrainingScores.in_model(new))
    if alike.any():
        first, second = (
            (a[alike].tolist(), b[alike].tolist()) for a, b in ((was, gave), (are, gives))
        )
        yield Comparison.of_ranks(first, second, "the {} held-out pages that both versions have")
    # Scores that have been turned upside down, or come from another column, are learned as well.
    if not np.array_equal(standard_ranks(was), standard_ranks(are)):
        basis = "the earlier scores of {} pages, which their source has changed,"
        yield Comparison.of_ranks(
            (was.tolist(), gave.tolist()), (was.tolist(), are.tolist()), basis
        )


def _were_guessed(pages: TrainingPages, model: Model) -> NDArray[np.bool_]:
    if model.info.gives_scores:
        return np.asarray(~np.isnan(TrainingScores.in_model(model).guessed_scores))
    return np.asarray(pages.guesses != NO_GUESS)


def _alike(before: TrainingPages, now: TrainingPages, old: Model, new: Model) -> NDArray[np.bool_]:
    """Which of the shared pages were as hard to guess for the one as for the other."""
    # A category that gains its second site is no longer tested within its first, which was easy.
    has_more_sites = (new.info.sites or 0) > (old.info.sites or 0)
    return ~(before.within_site & ~now.within_site & has_more_sites) & _have_like_folds(old, new)


def _are_right(
    pages: TrainingPages, labels: list[tuple[str, ...]], info: ModelInfo
) -> NDArray[np.bool_]:
    return np.array(list(map(agrees, (info.categories[at] for at in pages.guesses), labels)))


def _have_like_folds(old: Model, new: Model) -> bool:
    """The folds within one site are far easier than those across several."""
    before, now = old.info, new.info
    # So are those of a release that took each page without a URL for a site of its own. That
    # matters where its version could not be cross-validated again, as one of 1.0.0 cannot.
    was_blind = TrainingPages.is_outdated(old) and before.sites == before.page_count
    if was_blind and 1 < (now.sites or 0) <= now.page_count / 2:
        return False
    return before.sites != 1 or now.sites == 1

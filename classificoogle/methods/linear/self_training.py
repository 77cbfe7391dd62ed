"""Learning from unlabelled pages: a model guesses their categories, and the next learns those."""

from collections.abc import Callable

import numpy as np
from scipy import special

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.tokens import Features
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.problem import HeldOut, RidgeProblem, Solution
from classificoogle.methods.linear.training_set import UNLABELLED
from classificoogle.methods.linear.tuning import WORTH_CHANGING, calibrated_loss, effective_share
from classificoogle.methods.model import DEFAULT_STRICTNESS
from classificoogle.methods.typicality import Typicality

# With fewer held-out pages than this nothing can show a gain, and fewer unlabelled ones give none.
FEWEST_PAGES = 20
# Nor do they if they are under this part of the labelled ones.
_LEAST_PART = 0.5
_MOST_PAGES, _MOST_GUESSES = 5000, 1_000_000
# Beside a labelled page. So light a page moves the model and yet is not learned by heart.
_WEIGHT = 0.1
_ROUNDS = 3
# Few labels can be tuned to tiny scales. The guesses would then run together into a few categories,
# so scales are raised until a page's vector has this squared length.
_LEAST_SQUARE = 2.0
# A guess is the softmax of a page's scores, in units of their usual spread, times this.
_SHARPNESS = 3.0
# This part of a category's mean score is taken off first, or the largest would grow each round.
_BALANCE = 0.5
# Pages on other subjects would be learned as the nearest category's, and then seem sure. So all of
# a page's targets move by this much times how well the first model's best category fits it. That
# changes no softmax, and leaves the raw score, which `uncertain` goes by, low for such pages.
_OFF_TOPIC_SHIFT = 3.0
# The fit is in full from this quantile of the best scores on.
_GOOD_FIT = 0.75


class SelfTraining(RidgeProblem):
    def _fit(
        self, batches: list[ridge.Batch], targets: list[ridge.Floats], means: ridge.Floats
    ) -> Solution:
        unlabelled = [batch for fold, _, batch in self._batches if fold == UNLABELLED]
        ends = np.cumsum([batch.rows.shape[0] for batch in unlabelled])
        solution, fits = ridge.fit_ridge(batches, targets), None
        for _ in range(_ROUNDS):
            weights, intercepts = solution
            scores = np.concatenate([batch.rows @ weights for batch in unlabelled]) + intercepts
            fits = _goodness_of_fit(scores) if fits is None else fits
            guesses = self._guess(scores) - means
            if self.pages.targets.multi_label:  # There is no softmax, so weak guesses fade.
                guesses *= fits**2
            else:
                guesses += _OFF_TOPIC_SHIFT * (fits - fits.mean())
            solution = ridge.fit_ridge(batches + unlabelled, targets + np.split(guesses, ends[:-1]))
        return solution

    def _weight_of(self, fold: int) -> float:
        return _WEIGHT if fold == UNLABELLED else 1.0

    def _guess(self, scores: ridge.Floats) -> ridge.Floats:
        logits = (scores - _BALANCE * scores.mean(axis=0)) / (scores.std(axis=1).mean() or 1)
        chances: ridge.Floats = special.softmax(_SHARPNESS * logits, axis=1)
        relatedness = self.pages.targets.relatedness
        return chances if relatedness is None else chances @ relatedness


def _goodness_of_fit(scores: ridge.Floats) -> ridge.Floats:
    """How well its best category fits each page, from 0 to 1, shape (n_pages, 1)."""
    best = scores.max(axis=1, keepdims=True).clip(1e-6)
    return np.asarray(np.minimum(best / np.quantile(best, _GOOD_FIT), 1), np.float32)


def try_self_training(
    first: RidgeProblem, held: HeldOut, typicality: Typicality, progress: Progress
) -> tuple[RidgeProblem, HeldOut] | None:
    """The problem with the dataset's unlabelled pages, if held-out pages do better with them."""
    pages, rows = first.pages, np.flatnonzero(held.answerable)
    most = min(_MOST_PAGES, _MOST_GUESSES // len(pages.categories))
    fewest = max(FEWEST_PAGES, _LEAST_PART * pages.labelled)
    if (
        len(rows) < FEWEST_PAGES
        or most < fewest
        or len(pool := pages.dataset.unlabelled()) < fewest
    ):
        return None
    wider = pages.with_unlabelled(pool[:most], _on_topic(first, typicality), progress)
    if wider.unlabelled < FEWEST_PAGES:
        return None
    scales = first.choice.scales * max(_LEAST_SQUARE / first.mean_square, 1)
    second = SelfTraining(wider, first.choice._replace(scales=scales), progress)
    again = second.cross_validate(progress)
    tested = pages.targets[held.pages[rows]]
    before, after = (
        calibrated_loss(each.as_given(rows), tested, pages.targets)[0] for each in (held, again)
    )
    page_weight = effective_share([pages.entries[index].site for index in held.pages[rows]])
    if page_weight * (before - after) < WORTH_CHANGING:
        pages.notes.append("Unlabelled pages were tried, and did not help on held-out pages.")
        return None
    wider.notes.append(
        f"It also learned from {wider.unlabelled:,} unlabelled pages, as that helped on held-out "
        "pages."
    )
    return second, again


def _on_topic(problem: RidgeProblem, typicality: Typicality) -> Callable[[Features], bool]:
    (weights, intercepts), likeness = problem.solve(), problem.centroids.likeness(without=None)

    def is_on_topic(page: Features) -> bool:
        columns, values, _ = problem.vocabulary.vector(page)
        best = int((values @ weights[columns] + intercepts).argmax())
        return not typicality.reason(*likeness(page, columns, best), DEFAULT_STRICTNESS)

    return is_on_topic

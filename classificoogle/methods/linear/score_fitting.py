"""Learning a score: the same ridge problem with one column, and a line to the user's units."""

from itertools import compress, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import VIEWS
from classificoogle.features.blocks.style import style_of
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.contract import Guess
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.calibration import fit_line
from classificoogle.methods.linear.confidence import Calibration, Thresholds, View
from classificoogle.methods.linear.fitting import settings_of, solved, telling_words
from classificoogle.methods.linear.lines import Line, Term
from classificoogle.methods.linear.problem import HeldOut, RidgeProblem
from classificoogle.methods.linear.targets import ScoreTargets
from classificoogle.methods.linear.thresholds import least_familiarity
from classificoogle.methods.linear.training_set import FEWEST_TO_CALIBRATE, TrainingSet
from classificoogle.methods.linear.tuning import tune
from classificoogle.methods.scores import scores_of
from classificoogle.methods.typicality import STRICTNESSES, fit_typicality

# The top terms come from so many pages at each end of the scale.
_TELLING_PAGES = 200
# A measure of style has the range of all pages but this share at each end.
_OUTLIERS = 0.005
# A smaller deviation of one is taken for this, as rounding must not be blown up.
_LEAST_SPREAD = 0.01


def fit_scores(
    pages: TrainingSet, method: str, progress: Progress
) -> tuple[ModelInfo, Parts, dict[str, Guess]]:
    choice = tune(pages, progress)
    problem = RidgeProblem(pages, choice, progress)
    held = problem.cross_validate(progress)
    vocabulary, weights, arrays = solved(problem, progress)
    rows = held.calibrating()
    lines, guesses = _lines(pages, held)
    state = {
        "features": pages.feature_version,
        "repeats": vocabulary.repeats,
        "lines": lines,
        **_doubts(pages, held),
    }
    scores = scores_of(pages.entries)
    few = ["With so few pages to test on, its scores are rough. Add pages."]
    info = ModelInfo(
        method,
        [],
        settings_of(problem, choice),
        pages.notes + (few if len(rows) < FEWEST_TO_CALIBRATE else []),
        score_range=[min(scores), max(scores)],
        top_terms=_top_terms(pages, vocabulary, weights[:, 0], choice.stripped),
    )
    return info, Parts(state, arrays), guesses


def _lines(pages: TrainingSet, held: HeldOut) -> tuple[list[Line], dict[str, Guess]]:
    """A line for each view, and each held-out page's score by the other folds' slopes."""
    assert isinstance(pages.targets, ScoreTargets)
    (mean, deviation), targets = pages.targets.scale, pages.targets[held.pages].values()
    styles = np.array(list(map(style_of, map(pages.text, held.pages), held.familiarities)))
    lowest, highest = np.quantile(styles, [_OUTLIERS, 1 - _OUTLIERS], axis=0)
    styles = styles.clip(lowest, highest)
    usual, spread = styles.mean(axis=0), styles.std(axis=0).clip(_LEAST_SPREAD)
    lines, guessed, folds = [], np.zeros(len(targets)), pages.folds[held.pages]
    for view in range(len(VIEWS)):
        inputs = np.c_[held.scores[view], (styles - usual) / spread]
        slopes, offset, *_ = fit_line(inputs[held.answerable], targets[held.answerable])
        terms = np.c_[deviation * slopes[1:] / spread, usual, lowest, highest].tolist()
        line = Line(
            deviation * float(slopes[0]), mean + deviation * offset, list(starmap(Term, terms))
        )
        lines.append(line)
        for fold in np.unique(folds):
            others, own = folds != fold, (folds == fold) & (held.views == view)
            guessed[own] = inputs[own] @ fit_line(inputs[others], targets[others]).slopes + offset
    scores = (mean + deviation * guessed).tolist()
    return lines, {
        pages.entries[at].key: Guess("", 0.0, (), bool(pages.within_site[at]), score)
        for at, score in compress(zip(held.pages, scores, strict=True), held.answerable)
    }


def _doubts(pages: TrainingSet, held: HeldOut) -> dict[str, Any]:
    """The state of a `Confidence` for one category, which no raw score is too low for.

    That leaves it to judge whether a page's words are known, and are like the training pages'.
    """
    rows = held.calibrating()
    known = held.familiarities[rows] if len(rows) else np.zeros(1)
    familiarities = [least_familiarity(known, strictness) for strictness in STRICTNESSES]
    no_floors = [-1e9] * len(STRICTNESSES)
    view = View(Calibration(1.0, [0.0]), Thresholds(no_floors, familiarities, no_floors))
    likenesses, sizes = held.likenesses[rows].T
    typicality = fit_typicality(likenesses, sizes, int(pages.folds.max()) + 1)
    return {"views": [view.to_dict()], "shares": [0.0], "typicality": typicality.to_dict()}


def _top_terms(
    pages: TrainingSet, vocabulary: Vocabulary, weights: NDArray[np.float32], stripped: bool
) -> dict[str, list[str]]:
    order = pages.targets.values()[:, 0].argsort(kind="stable")
    count = min(_TELLING_PAGES, len(order) // 2)
    ends = {"higher": (order[-count:], weights), "lower": (order[:count], -weights)}
    return {
        name: telling_words((pages.tokens(at, stripped) for at in indices), vocabulary, signed)
        for name, (indices, signed) in ends.items()
    }

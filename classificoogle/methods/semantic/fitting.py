"""Fitting `linear` with embeddings of the pages, and without them for the pages that need none."""

from dataclasses import replace

import numpy as np

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.encoders.encoder import TokenRate
from classificoogle.methods.file import Parts
from classificoogle.methods.linear.confidence import margin_of
from classificoogle.methods.linear.fitting import LinearFit, fit_weights
from classificoogle.methods.linear.preparation import prepare, prepare_scores
from classificoogle.methods.linear.problem import HeldOut
from classificoogle.methods.linear.score_fitting import fit_scores
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.linear.views import fit_view, view_by_names
from classificoogle.methods.semantic.language import CrossLingual, likeness
from classificoogle.methods.semantic.model import FAST, SemanticModel, SemanticScoreModel
from classificoogle.methods.typicality import (
    STRICTNESSES,
    Typicality,
    passing_all,
    reach_of,
    times_the_default,
)

# By its words, a page counts as in another language if it is less familiar than all but this
# share of held-out pages, and than this part of their median. That share is also off topic.
_UNLIKE, _FAMILIAR_PART = 0.05, 0.5
_MOST_COMPARED = 8000
# With fewer held-out pages, this is the least likeness that is on topic.
_FEWEST_TO_JUDGE, _UNTESTED_LIKENESS = 20, 0.2
# Under this familiarity, a page is not in the language of the unlabelled ones.
_UNTESTED_FAMILIARITY = 0.3
# With fewer labelled pages a category, a model rests mostly on its names.
_FEW_PAGES = 10

# The fast part answers as many pages as it can at this expected loss of accuracy. It is kept only
# if enough held-out pages show that to be a good share of them.
_ALLOWED_LOSS, _FEWEST_TO_CASCADE, _WORTH_KEEPING = 0.005, 200, 0.25


def fit_semantic(dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
    pages, pool = prepare(dataset, recipe, progress, keeps_encoder=True)
    full = fit_weights(pages.with_embeddings(), pool, recipe.method, progress)
    state, arrays = full.parts
    if _keep_encoder(full.pages, full.parts).is_multilingual:
        state["meaning_alone"] = _fit_cross_lingual(full.pages, full.held).to_dict()
    is_few = pages.labelled < _FEW_PAGES * len(pages.categories)
    state["mostly_names"] = is_few and bool(pages.given_names)
    info = full.info
    # No held-out page shows what the fast part loses on a category that has only its name.
    is_judged = len(full.held.calibrating()) >= _FEWEST_TO_CASCADE and not pages.needs_names
    if is_judged and not info.multi_label:
        fast = fit_weights(pages, pool, recipe.method, progress)
        margin, share = _enough_margin(fast, full)
        if share >= _WORTH_KEEPING:
            state[FAST] = {"margin": margin, **fast.parts.state}
            arrays |= {f"{FAST}_{name}": array for name, array in fast.parts.arrays.items()}
            info = replace(info, settings={**info.settings, "share_embedded": round(1 - share, 2)})
    return Fit(SemanticModel(info, Parts(state, arrays)), full.guesses)


def fit_semantic_scores(dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
    pages = prepare_scores(dataset, recipe, progress, keeps_encoder=True).with_embeddings()
    info, parts, guesses = fit_scores(pages, recipe.method, progress)
    _keep_encoder(pages, parts)
    return Fit(SemanticScoreModel(info, parts), guesses)


def _keep_encoder(pages: TrainingSet, parts: Parts) -> TokenRate:
    """Add to a model's parts all that it needs to embed a page."""
    (state, arrays), landmarks = parts, pages.landmarks
    assert landmarks
    assert pages.pretrained
    files, rate = pages.pretrained.files, pages.pretrained.rate
    state["usual"] = landmarks.usual
    state["encoder"] = {"name": files.name, "token_rate": list(rate), **files.conventions._asdict()}
    arrays["landmarks"] = landmarks.landmarks.astype(np.float16)
    arrays["network"] = np.frombuffer(files.network, np.uint8)
    arrays["tokenizer"] = np.frombuffer(files.tokenizer, np.uint8)
    return rate


def _enough_margin(fast: LinearFit, full: LinearFit) -> tuple[float, float]:
    """The margin above which the fast part's answer stands, and the share of pages above it.

    A page's expected loss is what the full model's probability falls by, from its own answer to
    the fast one. That varies far less than which of them happens to be right.
    """
    margins, losses, held = [], [], full.held
    for row in held.calibrating().tolist():
        view = held.views[row]
        (quick, answer, _), (chances, best, _) = (
            fit.views[view].calibration.chances(fit.held.scores[view, row].tolist())
            for fit in (fast, full)
        )
        margins.append(margin_of(quick, answer, multi_label=False))
        losses.append(chances[best] - chances[answer])
    order = np.argsort(margins)[::-1]
    answered = int(np.cumsum(np.take(losses, order)).searchsorted(_ALLOWED_LOSS * len(order)))
    return margins[order[min(answered, len(order) - 1)]], answered / len(order)


def _fit_cross_lingual(pages: TrainingSet, held: HeldOut) -> CrossLingual:
    if pages.rests_on_names:
        familiarity = _UNTESTED_FAMILIARITY if pages.unlabelled else 1.0
        return CrossLingual(familiarity, view_by_names(pages), passing_all())
    rows = held.calibrating()
    tested, likenesses = held.pages[rows], np.zeros(len(rows))
    for fold in np.unique(pages.folds[tested]):
        others = pages.embeddings(np.flatnonzero(pages.folds != fold)[:_MOST_COMPARED])
        own = pages.folds[tested] == fold
        likenesses[own] = [likeness(each, others) for each in pages.embeddings(tested[own])]
    familiarity, least = 0.0, [0.0] * len(STRICTNESSES)
    if len(rows):
        known = held.familiarities[rows]
        familiarity = float(min(np.quantile(known, _UNLIKE), _FAMILIAR_PART * np.median(known)))
        shares = [_UNLIKE * times_the_default(each) for each in STRICTNESSES]
        least = np.quantile(likenesses, shares).tolist()
    if len(rows) < _FEWEST_TO_JUDGE:
        least = [_UNTESTED_LIKENESS * reach_of(each) for each in STRICTNESSES]
    typicality = Typicality(1.0, least)
    typical = typicality.passes([(each, 1.0) for each in likenesses.tolist()])
    scores, targets = held.scores[-1, rows], pages.targets
    view = fit_view(scores, targets[tested], targets, [1.0] * len(rows), typical)
    return CrossLingual(familiarity, view, typicality)

"""Learning from unlabelled pages.

A base model, which has the pages' embeddings if there is an encoder, scores them by the labels
and names. Similar pages then correct each other's scores, which are learned as pseudo-labels.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.levels import depth_of
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting
from classificoogle.methods.categories import FEWEST_UNLABELLED
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.linear.names import SHARPNESS
from classificoogle.methods.linear.problem import HeldOut, PseudoLabels, RidgeProblem
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.similar_pages import SimilarPages
from classificoogle.methods.linear.training_set import (
    FEWEST_TO_CALIBRATE,
    UNLABELLED,
    TrainingSet,
    with_structures,
)
from classificoogle.methods.linear.tuning import (
    WORTH_CHANGING,
    calibrated_loss,
    effective_share,
    tune,
)
from classificoogle.methods.model import DEFAULT_STRICTNESS
from classificoogle.methods.typicality import step_of

STAGE = "Learning from unlabelled pages"
# Unlabelled pages give no gain if they are under this part of the labelled ones.
_LEAST_PART = 0.5
_MOST_PAGES, _MOST_GUESSES = 4000, 1_000_000
# Few labels can be tuned to tiny scales, so they are raised to this squared length of a page.
_LEAST_SQUARE = 4.0
# In nats of held-out loss. An encoder's teaching usually helps, so a few pages must show a harm.
_BENEFIT_OF_DOUBT = 2.0

_ROUNDS = 6
# A guess is the softmax of a page's scores, in units of their usual spread, times this.
_GUESS_SHARPNESS = 3.0
# The base model's scores keep at least this share. They keep more beside many labels, and where
# a category has not far more unlabelled pages than this.
_ANCHOR, _FEW_PAGES = 0.2, 10
# Large categories grow with each round, so scores are divided by a power of their category's share.
# That is the first of these up to the first evenness of the shares, and the second from the second.
# A list that lacks most categories is far less even.
_BALANCE, _EVENNESS = (0.15, 0.6), (0.8, 0.93)
# Beside labels, whose targets are 0 and 1, the corrected scores are spread so much wider.
_GAIN = 2.0
# Pages on other subjects would be learned as the nearest category's, and then seem sure. So a
# page's best target is the base model's best score, set so much further from the usual one. That
# changes no softmax, and leaves the raw score, which `uncertain` goes by, low for such pages.
_CONTRAST = 2.0
# With labels, a page is on topic from this part of the upper quartile of the best scores on.
_ON_TOPIC = 0.6


def unlabelled_pool(dataset: Dataset, pages: TrainingSet, progress: Progress) -> list[Page]:
    """The dataset's unlabelled pages with their structures, if they are worth learning from."""
    most = min(_MOST_PAGES, _MOST_GUESSES // max(len(pages.categories), 2))
    fewest = max(FEWEST_UNLABELLED, _LEAST_PART * pages.labelled if pages.categories[1:] else 0)
    if len(pool := dataset.unlabelled()) < fewest or most < min(fewest, _MOST_PAGES):
        return []
    read = with_structures(dataset.only(pool[:most]), progress, "Reading unlabelled pages")
    return read if len(read) >= FEWEST_UNLABELLED else []


def self_trained(
    first: RidgeProblem, held: HeldOut, pool: list[Page], progress: Progress
) -> tuple[RidgeProblem, HeldOut] | None:
    """The problem with the unlabelled pages, unless held-out pages do better without them."""
    pages, base, rows = first.pages, first, np.flatnonzero(held.answerable)
    if len(rows) < FEWEST_TO_CALIBRATE and not pages.pretrained:
        return None
    wider = seen = pages.with_unlabelled(pool)
    if pages.pretrained and not pages.landmarks:
        embedded = pages.with_embeddings()
        base = RidgeProblem(embedded, tune(embedded, progress), progress)
        seen = embedded.with_unlabelled(pool)
    scales = first.choice.scales * max(_LEAST_SQUARE / first.mean_square, 1)
    pseudo_labels = _pseudo_labels(base, seen, progress)
    second = RidgeProblem(wider, first.choice._replace(scales=scales), progress, pseudo_labels)
    again = second.cross_validate(progress)
    if len(rows) >= FEWEST_TO_CALIBRATE:
        tested = pages.targets[held.pages[rows]]
        before, after = (
            calibrated_loss(each.as_given(rows), tested, pages.targets)[0] for each in (held, again)
        )
        gain = effective_share([pages.entries[at].site for at in held.pages[rows]]) * (
            before - after
        )
        if gain < (-_BENEFIT_OF_DOUBT if pages.pretrained else WORTH_CHANGING):
            pages.notes.append("The words of unlabelled pages did not help on held-out pages.")
            return None
    also = " also" if pages.labelled else ""
    wider.notes.append(f"It{also} learned from {len(pool):,} unlabelled pages.")
    return second, again


def _pseudo_labels(base: RidgeProblem, pages: TrainingSet, progress: Progress) -> PseudoLabels:
    """`pages` are the base model's, and then the unlabelled ones."""
    progress(STAGE)
    indices = np.flatnonzero(pages.folds == UNLABELLED).tolist()
    given = [pages.all_features(index, base.choice.stripped) for index in indices]
    similar = SimilarPages(given, pages, base.choice)
    rows = ridge.stack((base.vocabulary.vector(*page) for page in given), len(base.blocks))
    targets: dict[int | None, Floats] = {}
    # Each fold gets its own, so that its held-out labels have no say in their own test.
    folds = [*base.tested_folds, None]
    for fold in counting(folds, progress, STAGE, len(folds)):
        weights, intercepts = base.solve(fold)
        targets[fold], on_topic = _targets(rows @ weights + intercepts, similar, pages)
    return PseudoLabels(targets, on_topic)


def _targets(
    first: Floats, similar: SimilarPages, pages: TrainingSet
) -> tuple[Floats, NDArray[np.bool_]]:
    """What the unlabelled pages should score, and which of them are on topic."""
    scores = _corrected(first, similar, pages.labelled)
    if pages.rests_on_names and depth_of(pages.categories) > 1:
        # The first tier is corrected by itself, and each branch's categories move with it.
        tree = Levels(SHARPNESS, pages.categories)
        wanted = _corrected(tree.first_tiers(first)[0].astype(np.float32), similar, pages.labelled)
        given, branches = tree.first_tiers(scores)
        scores += (wanted - given)[:, branches]
    best = similar.with_neighbours(first.max(axis=1, keepdims=True))
    least, usual = _ON_TOPIC * float(np.quantile(best, 0.75)), float(best.mean())
    if pages.names and pages.rests_on_names:
        least = usual = pages.names.least_scores(with_embedding=True)[step_of(DEFAULT_STRICTNESS)]
    elif not pages.targets.multi_label:
        scores *= _GAIN
    if pages.targets.multi_label:  # There is no softmax, and each score counts as it is.
        scores += first.mean(axis=1, keepdims=True)
    else:
        scores += usual + _CONTRAST * (best - usual) - scores.max(axis=1, keepdims=True)
    return scores, best[:, 0] >= least


def _corrected(first: Floats, similar: SimilarPages, labelled: int) -> Floats:
    """Scores of shape (n_pages, n_categories), each page's around 0."""
    pages, categories = first.shape
    start, spread = _standardised(first)
    base_weight = _FEW_PAGES * categories + 2 * labelled  # In unlabelled pages.
    anchor = _ANCHOR + (1 - _ANCHOR) * base_weight / (base_weight + pages)
    shares = special.softmax(_GUESS_SHARPNESS * start, axis=1).mean(axis=0)
    evenness = np.exp(special.entr(shares).sum()) / categories  # 1 if all shares are equal.
    power = float(np.interp(evenness, _EVENNESS, _BALANCE))
    # In an uneven list, how much of its share a category scores on every page. One that has half
    # of the pages needs it all. Smaller ones would use it to swallow their neighbours.
    head_start = float(np.interp(evenness, _EVENNESS, (1, 0))) * np.minimum(2 * shares, 1)
    scores = start
    for _ in range(_ROUNDS):
        guesses = similar.with_neighbours(special.softmax(_GUESS_SHARPNESS * scores, axis=1))
        shares = guesses.mean(axis=0).clip(1e-6)
        others = similar.from_others(guesses - shares) + head_start * shares
        others, _ = _standardised(others / shares**power)
        scores, _ = _standardised(others + anchor * (start - others))
    return scores * np.float32(spread)


def _standardised(scores: Floats) -> tuple[Floats, float]:
    """The scores around each page's mean and in units of their spread, and that spread."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = float(np.sqrt(np.square(centred).mean()))
    return centred / np.float32(spread or 1), spread

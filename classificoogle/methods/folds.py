"""Cross-validation folds that keep each site, and the near copies of a page, on one side."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.methods.categories import strata

FOLDS = 5
_MOST_IN_ONE_FOLD = 0.9


class Folds(NamedTuple):
    # The fold of each page, shape (n_pages,).
    numbers: NDArray[np.intp]
    # True for a page whose category has too few sites, and so is tested within its own.
    within_site: NDArray[np.bool_]
    notes: list[str]


def make_folds(pages: Sequence[Page]) -> Folds:
    """The near copies of a page share its fold, even if they are on another site."""
    labels = strata(pages)
    originals = np.array([page.original for page in pages], dtype=object)
    _, firsts, text_of = np.unique(originals, return_index=True, return_inverse=True)
    folds = _spread([labels[at] for at in firsts], [pages[at].site for at in firsts])
    return Folds(folds.numbers[text_of], folds.within_site[text_of], folds.notes)


def _spread(labels: Sequence[str], sites: Sequence[str]) -> Folds:
    """As `assign_folds`, but a category that lies almost wholly in one fold is spread over all.

    Holding out its one site would leave nothing to learn it from.
    """
    folds, confined = assign_folds(labels, sites), []
    within_site = np.full(len(labels), len(set(sites)) == 1)
    names, label_of = np.unique(np.asarray(labels, dtype=object), return_inverse=True)
    count = folds.max() + 1
    for label, name in enumerate(names):
        members = np.flatnonzero(label_of == label)
        most = np.bincount(folds[members]).max()
        if len(members) > 1 and most > _MOST_IN_ONE_FOLD * len(members):
            folds[members] = (np.arange(len(members)) + label) % count
            within_site[members] = True
            confined.append(name)
    note = (
        f"Too few sites have pages of {some_of(confined, 5)} to test on a site of their own, so "
        "accuracy and confidence may be too high for other sites. Add pages from other sites."
    )
    # A fold may have lost all its pages.
    return Folds(np.unique(folds, return_inverse=True)[1], within_site, [note] if confined else [])


def assign_folds(labels: Sequence[str], sites: Sequence[str], seed: int = 0) -> NDArray[np.intp]:
    """The fold of each page, shape (n_pages,), numbered from 0 with none empty.

    Folds are grouped by site; two to four sites are each left out in turn; one site is stratified.
    """
    rng = np.random.default_rng(seed)
    names, site_of = np.unique(np.asarray(sites, dtype=object), return_inverse=True)
    if len(names) == 1:
        site_of = np.arange(len(labels))
    elif len(names) < FOLDS:
        return site_of
    _, label_of = np.unique(np.asarray(labels, dtype=object), return_inverse=True)
    counts: list[Counter[int]] = [Counter() for _ in range(site_of.max() + 1)]
    for site, label in zip(site_of.tolist(), label_of.tolist(), strict=True):
        counts[site][label] += 1

    # Largest site first, each into the fold that has least of its categories so far.
    # scikit-learn's StratifiedGroupKFold does the like, but refuses categories of three pages.
    totals = np.bincount(label_of)
    shares = np.zeros((FOLDS, len(totals)))
    sizes = np.zeros(FOLDS)
    fold_of = np.zeros(len(counts), dtype=np.intp)
    for site in sorted(rng.permutation(len(counts)).tolist(), key=lambda s: -counts[s].total()):
        columns = list(counts[site])
        share = np.array(list(counts[site].values())) / totals[columns]
        fold = fold_of[site] = np.lexsort((sizes, shares[:, columns] @ share))[0]
        shares[fold, columns] += share
        sizes[fold] += counts[site].total()
    return fold_of[site_of]

"""Cross-validation folds that keep each site on one side."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

FOLDS = 5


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

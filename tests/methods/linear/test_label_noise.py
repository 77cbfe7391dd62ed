from dataclasses import replace

import numpy as np
import pytest

from classificoogle.context import Context
from classificoogle.domain.labels import Labels, TeacherAnswer
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.contract import Recipe
from classificoogle.methods.linear.label_noise import likely_categories
from classificoogle.workflows.fitting import fit_dataset
from tests.support.crawl import crawl_pages


def scored(shares, seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), 600, p=shares)
    scores = 0.5 * np.eye(len(shares))[truth] + rng.normal(0, 0.12, (600, len(shares)))
    return rng, truth, scores.astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_slips_are_mended_and_right_labels_stay(seed):
    rng, truth, scores = scored([0.2] * 5, seed)
    assert (likely_categories(scores, truth).argmax(axis=1) == truth).mean() > 0.99
    given = np.where(rng.random(600) < 0.2, rng.integers(0, 5, 600), truth)
    likely = likely_categories(scores, given)
    assert (given == truth).mean() < 0.88 < 0.95 < (likely.argmax(axis=1) == truth).mean()
    assert np.allclose(likely.sum(axis=1), 1, atol=1e-5)


def test_a_rare_category_that_is_often_missed_keeps_its_weight():
    _, truth, scores = scored([0.95, 0.05], 0)
    scores[np.flatnonzero(truth)[::2]] = 0.5, 0
    assert likely_categories(scores, truth)[:, 1].sum() == pytest.approx(truth.sum(), rel=0.05)


def test_only_a_teachers_labels_are_softened():
    def learned_slips(labels_of):
        pages = crawl_pages(120, labelled=True)
        # Every seventh has its neighbour's category, so the categories keep their sizes.
        names = [pages[at if at % 7 else at - 1].label for at in range(len(pages))]
        given = [replace(p, labels=labels_of(name)) for p, name in zip(pages, names, strict=True)]
        model = fit_dataset(Context(), MemoryDataset("a", given), Recipe(), "a").model
        results = [model.classify(text=page.text, url=page.url) for page in pages[::7]]
        return sum(map(model.score_of, results, names[::7]))

    by_teacher = learned_slips(lambda name: Labels(teacher=TeacherAnswer("big", name)))
    assert by_teacher < 0.8 * learned_slips(Labels)

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.linear_model import Ridge

from classificoogle.domain.progress import silent
from classificoogle.features.blocks.definitions import BLOCKS
from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.calibration import calibrate
from classificoogle.methods.linear.confidence import Signals
from classificoogle.methods.linear.thresholds import fit_thresholds
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.linear.tuning import PROFILES, CrossValidation
from classificoogle.methods.typicality import STEPS
from tests.support.datasets import Given
from tests.support.examples import COMMON, topic_examples


def test_batches_reach_the_ridge_solution():
    rng = np.random.default_rng(0)
    rows = sparse.random_array((150, 400), density=0.02, rng=rng, dtype=np.float32).tocsr()
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=150)] - np.float32(1 / 3)
    batches = [ridge.Batch.of(rows[part]) for part in np.split(np.arange(150), 5)]
    weights, intercepts = ridge.fit_ridge(batches, np.split(targets, 5))
    dense = np.c_[rows.toarray(), np.ones(150)]
    exact = Ridge(fit_intercept=False).fit(dense, targets).coef_.T
    assert np.vstack((weights, intercepts)) == pytest.approx(exact, abs=0.01)


def test_products_are_the_same_when_made_in_parts(monkeypatch):
    monkeypatch.setattr(ridge, "_ROWS_AT_ONCE", 40)
    monkeypatch.setattr(ridge, "_COLUMNS_AT_ONCE", 30)
    rng = np.random.default_rng(0)
    dense = rng.random((150, 400), np.float32) * (rng.random((150, 400)) < rng.random(400) / 12)
    rows = sparse.csr_array(dense)
    assert ridge.gram(rows) == pytest.approx(dense @ dense.T, abs=1e-5)
    for some in slice(50, 140), slice(0):
        assert ridge.gram(rows, rows[some]) == pytest.approx(dense[some] @ dense.T, abs=1e-5)


def test_the_inverse_for_all_pages_solves_the_system_of_some():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(60, 20)), rng.normal(size=(60, 3))
    some, expected = np.flatnonzero(rng.random(60) < 0.8), np.zeros((60, 3))
    system = points[some] @ points[some].T + 1 + np.eye(len(some))
    expected[some] = np.linalg.solve(system, targets[some])
    inverse = ridge.invert(ridge.factorise((points @ points.T).astype(np.float32)))
    duals = ridge.solver_within(some, inverse)(targets.astype(np.float32))
    assert duals == pytest.approx(expected, abs=1e-4)


def test_the_gradient_by_the_scales_is_that_of_the_loss():
    pages = TrainingSet(
        Given(topic_examples(10, {name: f"{name} {COMMON}" for name in ("xa", "yo")})), silent
    )
    tested = [pages.all_features(index) for index in range(pages.labelled)]
    # Some pages are learned otherwise than they are tested, as without their site's template.
    learned = [tested[index - 1] if index % 5 == 2 else each for index, each in enumerate(tested)]

    def trial(scales):
        choice = PROFILES[0]._replace(scales=scales)
        return CrossValidation(
            choice, learned, tested, pages.targets, pages.folds, 0.5, pages.embedding_blocks
        )

    scales = PROFILES[0].scales
    here = trial(scales)
    loss, gradient = here.loss_at(scales, here.products_by_block())
    assert loss == pytest.approx(here.loss, rel=1e-3)
    step = 0.05 * np.random.default_rng(0).normal(size=len(BLOCKS))
    change = trial(scales * np.exp(step)).loss - trial(scales / np.exp(step)).loss
    assert change == pytest.approx(2 * gradient @ step, rel=0.05)


def test_an_embeddings_direction_accounts_for_its_whole_score():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(101, 8)).astype(np.float32)
    embedding, *landmarks = points / np.linalg.norm(points, axis=1, keepdims=True)
    meanings = Landmarks.of(landmarks)
    weights = rng.normal(size=108).astype(np.float32)
    columns, values, blocks = meanings.vector(embedding)
    assert blocks.tolist() == meanings.blocks[columns].tolist()
    direction = meanings.direction(embedding, weights)
    assert direction @ embedding == pytest.approx(values @ weights[columns], abs=1e-4)


def test_calibration_finds_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.3, (6000, 3))
    true = special.softmax(5 * scores + [0.5, 0, -0.5], axis=1)
    labels = (rng.random((6000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    calibration = calibrate(scores, np.eye(3, dtype=bool)[labels], np.bincount(labels) / 6000)
    found = np.array([calibration.chances(row)[0] for row in scores[:500].tolist()])
    assert np.abs(found - true[:500]).mean() < 0.02


def test_a_category_without_held_out_pages_is_not_ruled_out():
    labels = np.arange(400) % 2
    scores = np.eye(3)[labels] * 0.6 - [0.2, 0.2, 0.2]
    calibration = calibrate(scores, np.eye(3, dtype=bool)[labels], np.array([0.48, 0.48, 0.04]))
    assert calibration.chances([0.0, 0.0, 0.0])[0][2] > 0.3
    assert calibration.chances([0.4, -0.2, -0.2])[1] == 0


@pytest.mark.parametrize(("error", "expected"), [(0.0, 0.05), (0.12, 0.12), (0.4, 0.24)])
def test_by_default_about_as_many_pages_are_uncertain_as_are_wrong(error, expected):
    strengths = np.interp(np.arange(1000), [0, 300, 450], [0.26, 0.4, 1])
    signals = [Signals(0.9, strength, 0.9) for strength in strengths]
    thresholds = fit_thresholds(signals, error, np.ones((STEPS, 1000), bool))
    flagged = [
        np.mean([bool(thresholds.reason(*s, level)) for s in signals]) for level in (0, 0.2, 0.5, 1)
    ]
    assert flagged[2] == pytest.approx(expected, abs=0.005)
    assert 0 == flagged[0] < flagged[1] < flagged[2] < flagged[3]

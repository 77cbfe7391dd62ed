"""The compact table and the scores that are made when read, against plain arithmetic."""

import pickle
from copy import copy
from dataclasses import asdict, replace

import numpy as np
import pytest

from classificoogle import ClassificoogleError, fit, load_model
from classificoogle.features.blocks.structure import structure_of
from classificoogle.methods.file import Parts, pack
from classificoogle.reading.reader import read_page

PAGE = "<title>w3x1 w3x2</title><p>w3x3 w0x1 w1x1 w3x4 and unknown words"


@pytest.fixture(scope="module", params=[4, 9])
def model(request):
    random, labels = np.random.default_rng(0), list(range(request.param)) * 6
    pages = [" ".join(f"w{label}x{n}" for n in random.integers(9, size=20)) for label in labels]
    return fit(pages, [f"Subject {label}" for label in labels], method="linear")


def test_raw_scores_are_those_of_the_stored_weights(model):
    page, arrays = model._extract(structure_of(read_page(PAGE))), model.parts.arrays
    columns, values, _ = model._vocabulary.vector(page.features())
    expected = values @ arrays["weights"][columns].astype(float) + arrays["intercepts"]
    assert model._scorer.score(page)[0] == pytest.approx(expected, abs=2e-5)


def test_a_result_is_whole_before_its_scores_are_read(model):
    read = model.classify(PAGE, top=3)
    assert [each.score for each in read.scores] == sorted(s.score for s in read.scores)[::-1]
    assert (len(read.scores), read.scores[0].category) == (3, read.category)
    assert read.scores is read.scores
    for remade in (copy, replace, lambda result: pickle.loads(pickle.dumps(result))):
        assert remade(model.classify(PAGE, top=3)) == read
    assert asdict(model.classify(PAGE, top=3)) == asdict(read)


def test_a_file_with_an_infinite_weight_is_refused(model, tmp_path):
    state, arrays = model.parts
    weights = arrays["weights"].copy()
    weights[1, 0] = np.inf
    (tmp_path / "m").write_bytes(
        b"".join(pack(model.info, Parts(state, arrays | {"weights": weights})))
    )
    with pytest.raises(ClassificoogleError, match="does not hold a whole model"):
        load_model(tmp_path / "m")

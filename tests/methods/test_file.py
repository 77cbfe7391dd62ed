import os
import pickle
import tempfile
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle import ClassificoogleError, load_model
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.methods.contract import Recipe
from classificoogle.methods.file import FORMAT, MAGIC, Parts, pack
from tests.support.corpora import ROOT
from tests.support.datasets import Terms, file_bytes, fit_terms

LINEAR = ROOT / "tests/released/1.0.0/linear.model"


@pytest.fixture(scope="module")
def model():
    vectors = [
        Terms(f"{term}{n}", term.title(), f"site{n}", {"text": {term: 2}})
        for term in ("robot", "oven")
        for n in range(4)
    ]
    return fit_terms(vectors, Recipe("centroid"), DEFAULT_WEIGHTS, []).model


def refusal(path):
    with pytest.raises(ClassificoogleError) as caught:
        load_model(path)
    assert path.name in caught.value.message
    return caught.value.code


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert loaded.info == model.info
    assert loaded.classify("<p>robots", explain=True) == model.classify("<p>robots", explain=True)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@given(st.data())
def test_any_changed_or_missing_byte_is_noticed(model, tmp_path, data):
    content = bytearray(file_bytes(model))
    position = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        content[position] ^= 0x20
    else:
        del content[position:]
    (tmp_path / "damaged.model").write_bytes(content)
    assert refusal(tmp_path / "damaged.model") in ("bad_model", "unsupported_format")


def test_a_later_format_asks_for_an_upgrade(model, tmp_path):
    content = bytearray(file_bytes(model))
    content[len(MAGIC) + 3] = FORMAT + 1
    (tmp_path / "new.model").write_bytes(content)
    assert refusal(tmp_path / "new.model") == "unsupported_format"


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("intercepts", lambda array: array[:1]),
        ("intercepts", lambda array: array * np.nan),
        ("rarities", lambda array: array * np.nan),
        ("weights", lambda array: array[:1]),
        ("weights", lambda array: np.vstack([array, array[:1] * np.nan])),
    ],
)
def test_a_linear_model_whose_parts_do_not_fit_is_refused(name, spoil, tmp_path):
    linear = load_model(LINEAR)
    state, arrays = linear.parts
    spoilt = Parts(state, {**arrays, name: spoil(arrays[name])})
    (tmp_path / "odd.model").write_bytes(b"".join(pack(linear.info, spoilt)))
    assert refusal(tmp_path / "odd.model") == "bad_model"


def test_other_files_are_refused(tmp_path):
    (tmp_path / "other.pkl").write_bytes(pickle.dumps({"weights": list(range(99))}))
    assert refusal(tmp_path / "other.pkl") == "bad_model"
    assert refusal(tmp_path / "absent") == "model_not_found"


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"url": "https://a.example/"},
        {"html": "a", "text": "a"},
        {"html": 3},
        {"html": "a", "top": 0},
        {"html": "a", "strictness": 2},
    ],
)
def test_wrong_arguments_are_named(model, arguments):
    with pytest.raises(ClassificoogleError) as caught:
        model.classify(**arguments)
    assert caught.value.code == "bad_request"


def test_top_keeps_the_best_scores(model):
    result = model.classify(text="oven", url="https://a.example/", top=1)
    assert [score.category for score in result.scores] == ["Oven"]
    assert result.to_dict()["url"] == "https://a.example/"


def test_a_model_opens_from_a_pipe(model, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[file_bytes(model)])
    writer.start()
    assert load_model(pipe).info == model.info
    writer.join()


@pytest.fixture(scope="module")
def large(model):
    state, arrays = model.parts
    return type(model)(model.info, Parts(state, arrays | {"padding": np.ones(200 * 2**20, "u1")}))


def test_a_large_model_is_saved_and_opened_with_no_copy_of_its_file_in_memory(large, tmp_path):
    tracemalloc.start()
    try:
        large.save(tmp_path / "m")
        saving = tracemalloc.get_traced_memory()[1]
        opened = load_model(tmp_path / "m")
        opening = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    size = (tmp_path / "m").stat().st_size
    assert np.array_equal(opened.parts.arrays["padding"], large.parts.arrays["padding"])
    assert saving < 0.5 * size < opening < 1.2 * size


def test_a_large_model_names_a_temporary_folder_that_fails_it(large, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(ClassificoogleError, match="TMPDIR") as caught:
        large.save(tmp_path / "m")
    assert caught.value.code == "cannot_write"
    assert not list(tmp_path.iterdir())

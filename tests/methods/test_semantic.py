import json
import sys

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.methods.contract import Recipe
from classificoogle.methods.semantic.download import fetch_encoder
from classificoogle.methods.semantic.encoder import Encoder, EncoderFiles
from tests.support.datasets import fit_pages
from tests.support.examples import example, topic_examples

# Neither shares a telling word with a category's name or pages.
YACHT = "<title>Regatta</title><p>The yacht and its crew crossed the ocean in a storm."
CAKE = "Whisk the eggs and sugar, then bake the cake for an hour."


@pytest.fixture(scope="module")
def files():
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    try:
        return fetch_encoder(None)
    except ClassificoogleError as error:
        pytest.skip(f"needs the default encoder: {error}")


def fit(examples=(), encoder=None, **descriptions):
    return fit_pages(examples, Recipe("semantic", encoder=encoder, descriptions=descriptions))


@pytest.fixture(scope="module")
def model(files):
    return fit(topic_examples(3)).model


def test_it_knows_words_that_no_training_page_has(model):
    result = model.classify(YACHT, explain=True)
    assert result.category == "Sailing"
    assert {"yacht", "Regatta", "ocean"} & {item.term for item in result.evidence[:2]}
    assert model.classify(text=CAKE).category == "Cooking"
    assert "encoder" not in " ".join(model.info.notes)


def test_it_trains_from_names_alone(files):
    model, held_out = fit(Cooking="", Sea_Travel="", Music="")
    assert held_out == {}
    assert "not calibrated" in " ".join(model.info.notes)
    assert model.classify(YACHT).category == "Sea_Travel"
    result = model.classify(text=CAKE, explain=True)
    assert not result.uncertain
    assert not {"the", "and", "for"} & {item.term for item in result.evidence}
    assert model.classify(text="zzqx vvkj").uncertain


def test_a_language_that_the_encoder_lacks_is_pointed_out(files):
    model = fit(Кухня="рецепты", Спорт="футбол").model
    assert "option `encoder`" in " ".join(model.info.notes)
    assert model.classify(text="Кухня: рецепты блинов на молоке с яйцами и мукой").uncertain


def test_descriptions_give_meaning_to_codes(files):
    model = fit(K1="Boats and seafaring", K2="Recipes and baking").model
    assert [model.classify(YACHT).category, model.classify(text=CAKE).category] == ["K1", "K2"]


def test_pages_correct_what_the_names_suggest(files):
    names = {"Cooking": "", "Sailing": "", "Business": ""}
    text = "Our bakery sells cakes and bread to restaurants."
    goods = ("cakes", "bread", "pies", "buns")
    pages = [example("Business", n, text=f"Our bakery sells {n} to cafes.") for n in goods]
    before = fit(**names).model.classify(text=text)
    after = fit(pages, **names).model
    assert after.classify(text=text).category == "Business"
    assert (
        after.classify(text=text).confidence
        > {s.category: s.score for s in before.scores}["Business"]
    )
    assert after.classify(YACHT).category == "Sailing"


def test_one_page_is_enough_beside_names(files):
    trained = fit([example("Cooking", 0, text=CAKE)], Sailing="")
    assert trained.model.classify(YACHT).category == "Sailing"


def test_the_model_file_holds_the_encoder(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert load_model(tmp_path / "model").classify(YACHT) == model.classify(YACHT)


@pytest.mark.parametrize(("first", "pooling"), [(False, "mean"), (True, "first")])
def test_an_encoder_comes_from_a_folder(files, tmp_path, first, pooling):
    (tmp_path / "model.onnx").write_bytes(files.network)
    (tmp_path / "tokenizer.json").write_bytes(files.tokenizer)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first}))
    found = fetch_encoder(str(tmp_path))
    assert (found.name, found.pooling) == (tmp_path.name, pooling)
    result = fit(encoder=str(tmp_path), Cooking="", Sailing="").model.classify(YACHT, explain=True)
    assert result.category == "Sailing"


def code_of(function, *arguments, **options):
    with pytest.raises(ClassificoogleError) as raised:
        function(*arguments, **options)
    return raised.value.code


def test_a_folder_without_an_encoder_is_refused(tmp_path):
    assert code_of(fetch_encoder, str(tmp_path)) == "encoder_not_found"


def test_a_broken_encoder_is_refused(files, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"no network")
    (tmp_path / "tokenizer.json").write_bytes(files.tokenizer)
    assert code_of(fit, encoder=str(tmp_path), A="", B="") == "bad_encoder"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert code_of(fetch_encoder, None) == "extra_missing"
    assert code_of(Encoder, EncoderFiles("any", b"", b"", "mean")) == "extra_missing"

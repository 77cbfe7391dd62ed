import json
import pickle
import sys

import pytest

import classificoogle
from classificoogle import load_model
from classificoogle.methods.contract import Recipe
from classificoogle.methods.encoders.download import fetch_encoder
from classificoogle.methods.encoders.encoder import Encoder, EncoderFiles
from classificoogle.methods.file import Parts
from classificoogle.methods.semantic.model import SemanticModel
from tests.support.datasets import fit_pages
from tests.support.encoders import TINY, code_of, embed_less, embedded_texts, write_files
from tests.support.examples import example, topic_examples
from tests.support.subjects import THREE, fit_texts, new_texts, share_right, text_on, texts_on

# Neither shares a telling word with a category's name or pages.
YACHT = "<title>Regatta</title><p>The yacht and its crew crossed the ocean in a storm."
CAKE = "Whisk the eggs and sugar, then bake the cake for an hour."


def fit(examples=(), encoder=None, **descriptions):
    return fit_pages(examples, Recipe("semantic", encoder=encoder, descriptions=descriptions))


@pytest.fixture(scope="module")
def model(encoder_files):
    return fit(topic_examples(3)).model


def test_it_knows_words_that_no_training_page_has(model):
    result = model.classify(YACHT, explain=True)
    assert result.category == "Sailing"
    assert {"yacht", "Regatta", "ocean"} & {item.term for item in result.evidence[:2]}
    assert model.classify(text=CAKE).category == "Cooking"
    assert "encoder" not in " ".join(model.info.notes)


def test_it_trains_from_names_alone(encoder_files):
    model, held_out = fit(Cooking="", Sea_Travel="", Music="")
    assert held_out == {}
    assert "not calibrated" in " ".join(model.info.notes)
    assert model.classify(YACHT).category == "Sea_Travel"
    result = model.classify(text=CAKE, explain=True)
    assert not result.uncertain
    assert not {"the", "and", "for"} & {item.term for item in result.evidence}
    assert model.classify(text="zzqx vvkj").uncertain


def test_a_language_that_the_encoder_lacks_is_pointed_out(encoder_files):
    model = fit(Кухня="рецепты", Спорт="футбол").model
    assert "`multilingual` with the option `encoder`" in " ".join(model.info.notes)
    assert model.classify(text="Кухня: рецепты блинов на молоке с яйцами и мукой").uncertain


def test_descriptions_give_meaning_to_codes(encoder_files):
    model = fit(K1="Boats and seafaring", K2="Recipes and baking").model
    assert [model.classify(YACHT).category, model.classify(text=CAKE).category] == ["K1", "K2"]


def test_pages_correct_what_the_names_suggest(encoder_files):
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


def test_one_page_is_enough_beside_names(encoder_files):
    trained = fit([example("Cooking", 0, text=CAKE)], Sailing="")
    assert trained.model.classify(YACHT).category == "Sailing"


def test_the_model_file_holds_the_encoder(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert load_model(tmp_path / "model").classify(YACHT) == model.classify(YACHT)


@pytest.mark.parametrize(("first", "pooling"), [(False, "mean"), (True, "first")])
def test_an_encoder_comes_from_a_folder(encoder_files, tmp_path, first, pooling, monkeypatch):
    embed_less(monkeypatch)
    (tmp_path / "model.onnx").write_bytes(encoder_files.network)
    (tmp_path / "tokenizer.json").write_bytes(encoder_files.tokenizer)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first}))
    found = fetch_encoder(str(tmp_path))
    assert (found.name, found.conventions.pooling) == (tmp_path.name, pooling)
    model = fit(encoder=str(tmp_path), Cooking="", Sailing="").model
    assert model.parts.state["encoder"].items() >= found.conventions._asdict().items()
    assert model.classify(YACHT, explain=True).category == "Sailing"


def test_evidence_stays_with_its_word_after_a_prefix(model):
    encoder = model.parts.state["encoder"] | {"prefix": "Say what this text is about: "}
    state = model.parts.state | {"encoder": encoder}
    prefixed = SemanticModel(model.info, Parts(state, model.parts.arrays))
    text = "Yesterday morning somebody quietly mentioned another yacht near several houses."
    assert prefixed.classify(text=text, explain=True).evidence[0].term == "yacht"
    assert prefixed.classify(text=text).scores != model.classify(text=text).scores


def test_a_model_that_states_only_its_pooling_is_read_as_the_default(model):
    state = model.parts.state | {"encoder": {"name": "any", "pooling": "mean"}}
    earlier = SemanticModel(model.info, Parts(state, model.parts.arrays))
    page = YACHT + " The cook baked bread." * 40
    assert earlier.classify(page, explain=True) == model.classify(page, explain=True)


def test_retraining_embeds_only_what_is_new(encoder_files, tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_CACHE", str(tmp_path))
    tiny = write_files(tmp_path / "tiny", TINY)  # It fills an empty cache quickly.
    first = fit(topic_examples(3), tiny).model
    embedded = embedded_texts(monkeypatch)
    again = fit(topic_examples(3), tiny).model
    assert embedded == []
    fit([*topic_examples(3), example("Cooking", 99, text=CAKE)], tiny)
    assert embedded == [CAKE]
    assert again.classify(YACHT).scores == first.classify(YACHT).scores


def test_only_a_model_with_a_cache_keeps_embeddings(model, tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_CACHE", str(tmp_path))
    cached = model.with_cache()
    expected = model.classify(YACHT)
    assert list(tmp_path.iterdir()) == []
    assert cached.classify(YACHT) == expected
    embedded = embedded_texts(monkeypatch)
    assert pickle.loads(pickle.dumps(cached)).classify(YACHT) == expected
    assert embedded == []


@pytest.mark.slow
def test_only_close_pages_reach_the_encoder(encoder_files, tmp_path, monkeypatch):
    close = {text_on(*THREE[:2], seed=n): THREE[n % 2] for n in range(30)}
    model = fit_texts(texts_on(THREE, 70) | close, method="semantic")
    model.save(tmp_path / "model")
    clear, unclear = new_texts(), [text_on(*THREE[:2], seed=n) for n in range(1000, 1040)]
    copies = load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    embedded = embedded_texts(monkeypatch)
    for each in (model, *copies):
        embedded.clear()
        assert share_right(each, clear) > 0.95
        assert len(embedded) < len(clear) / 5
        embedded.clear()
        each.classify_many(unclear, workers=1)
        assert embedded
    for text in (*list(clear)[::10], *unclear[:5]):
        expected = model.classify(text=text, explain=True)
        assert expected.evidence
        assert [each.classify(text=text, explain=True) for each in copies] == [expected] * 2


@pytest.mark.slow
def test_the_multilingual_encoder_carries_names_across_languages(encoder_files, monkeypatch):
    embed_less(monkeypatch)
    model = fit(encoder="multilingual", Кухня="рецепты", Спорт="футбол").model
    assert Recipe.of(model.info).encoder == "multilingual"
    assert "encoder" not in " ".join(model.info.notes)
    for text in (CAKE, "把鸡蛋和糖搅拌均匀，然后烤蛋糕。", "สูตรอาหารและวิธีทำขนมเค้กในครัว"):
        assert model.classify(text=text).category == "Кухня"
    assert not model.classify(text="Кухня: рецепты блинов на молоке с яйцами и мукой").uncertain
    text = "Вчера утром, как обычно, наши соседи долго обсуждали хоккей возле старого дома."
    assert model.classify(text=text, explain=True).evidence[0].term == "хоккей"
    assert model.classify(text="The footballers won the match.").reliable_category == "Спорт"
    assert model.classify(text="Врачи испытали новую вакцину.").uncertain_because == "off_topic"


def test_a_folder_without_an_encoder_is_refused(tmp_path):
    assert code_of(fetch_encoder, str(tmp_path)) == "encoder_not_found"


def test_a_broken_encoder_is_refused(encoder_files, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"no network")
    (tmp_path / "tokenizer.json").write_bytes(encoder_files.tokenizer)
    assert code_of(fit, encoder=str(tmp_path), A="", B="") == "bad_encoder"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert code_of(fetch_encoder, None) == "extra_missing"
    assert code_of(Encoder, EncoderFiles("any", b"", b"")) == "extra_missing"


@pytest.mark.slow
def test_a_multilingual_model_is_sure_of_its_subjects_in_a_language_that_it_never_saw(
    encoder_files, monkeypatch
):
    embed_less(monkeypatch)
    subjects = {
        "Football": "The striker scored twice|The goalkeeper saved a penalty|The team won the match"
        "|The referee showed a red card|The coach changed the defence",
        "Baking": "Knead the dough well|Bake the bread for an hour|Whisk the eggs with sugar"
        "|Let the cake cool in its tin|Sift the flour into a bowl",
    }
    endings = (".", " on Sunday.", ", as usual.")
    texts = {
        s + end: name for name, all_ in subjects.items() for s in all_.split("|") for end in endings
    }
    sites = [text[:12] for text in texts]
    model = classificoogle.fit(
        list(texts), list(texts.values()), None, "semantic", sites=sites, encoder="multilingual"
    )
    result = model.classify(text="Нападающий забил гол, и команда выиграла матч.", explain=True)
    assert (result.category, result.reliable_category) == ("Football", "Football")
    assert result.evidence
    assert model.classify(text="把面粉和鸡蛋搅拌均匀，然后烤蛋糕。").reliable_category == "Baking"
    assert model.classify(text="Центральный банк повысил ставку по кредитам.").uncertain
    assert model.classify(text="гол").uncertain_because == "too_little_text"

"""What `linear` learns from an encoder's words, and how it does without them."""

import subprocess
import sys

import pytest

from classificoogle.methods.encoders.encoder import Encoder
from tests.support.encoders import TINY, code_of, embed_less, write_files
from tests.support.pages import topic_pages
from tests.support.subjects import (
    SUBJECTS,
    THREE,
    fit_texts,
    new_texts,
    share_right,
    text_on,
    texts_on,
)

SEEN, UNSEEN = slice(10), slice(10, None)
# Names would tell the unseen words too.
CODES = dict(zip(THREE, ("C7", "1", "x2"), strict=True))
RUSSIAN = {
    "Смешайте муку с яйцами и выпекайте пирог около часа": "Кухня",
    "Обжарьте лук в масле и добавьте его в горячий суп": "Кухня",
    "Нападающий забил гол, и команда выиграла этот матч": "Спорт",
    "Вратарь отразил пенальти в последнем матче сезона": "Спорт",
}
WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["onnxruntime", "tokenizers", "huggingface_hub", "scipy"]))
import classificoogle
print(classificoogle.load_model(sys.argv[1]).classify(text=sys.argv[2], explain=True))
"""


def coded(texts):
    return {text: CODES[subject] for text, subject in texts.items()}


LABELLED = coded(texts_on(THREE, 8, words=SEEN))


def says_words_alone(model):
    return "encoder" not in model.info.settings and "pages alone" in " ".join(model.notes)


@pytest.fixture(scope="module")
def model(encoder_files):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CLASSIFICOOGLE_ENCODER")
        return fit_texts(LABELLED)


def test_it_knows_words_that_no_training_page_has(model, encoder_files):
    unseen = coded(new_texts(words=UNSEEN))
    assert share_right(model, unseen) > 0.9
    assert share_right(fit_texts(LABELLED, encoder="none"), unseen) < 0.7
    assert model.info.settings["encoder"] == encoder_files.name
    result = model.classify(text="We talked about the yacht.", explain=True)
    assert (result.category, result.evidence[0].term) == (CODES["Sailing"], "yacht")


def test_its_file_classifies_without_the_encoders_packages(model, tmp_path):
    model.save(tmp_path / "model")
    text = text_on("Baking", words=UNSEEN)
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, tmp_path / "model", text]
    said = subprocess.check_output(command, text=True)
    assert said == f"{model.classify(text=text, explain=True)}\n"


def test_with_no_encoder_it_learns_from_words_alone_and_says_so():
    model = fit_texts(LABELLED, encoder="none")
    assert says_words_alone(model)
    assert share_right(model, coded(new_texts(words=SEEN))) > 0.9
    assert code_of(fit_texts, encoder="none", categories=THREE) == "bad_request"


def test_without_the_extra_only_names_or_a_named_encoder_are_refused(monkeypatch):
    monkeypatch.delenv("CLASSIFICOOGLE_ENCODER")
    for package in ("onnxruntime", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, package, None)
    model = fit_texts(LABELLED)
    assert says_words_alone(model)
    assert "classificoogle[semantic]" in " ".join(model.notes)
    assert code_of(fit_texts, LABELLED, encoder="multilingual") == "extra_missing"
    assert code_of(fit_texts, categories=THREE) == "extra_missing"


@pytest.mark.usefixtures("with_encoder")
def test_an_encoder_that_lacks_the_language_is_not_used():
    model, text = fit_texts(RUSSIAN), "Команда забила гол"
    assert "encoder" not in model.info.settings
    assert "`multilingual`" in " ".join(model.notes)
    alone = fit_texts(RUSSIAN, encoder="none")
    assert model.classify(text=text).scores == alone.classify(text=text).scores


@pytest.mark.slow
def test_the_multilingual_encoder_teaches_the_words_of_another_script(encoder_files, monkeypatch):
    embed_less(monkeypatch, words=2000)
    model = fit_texts(RUSSIAN, encoder="multilingual")
    assert model.info.settings["encoder"] == "multilingual"
    for word in ("футбол", "спорт"):
        result = model.classify(text=word, explain=True)
        assert (result.category, result.evidence[0].term) == ("Спорт", word)


@pytest.fixture
def scores_with_cache(tmp_path, monkeypatch):
    """Trains with a small encoder. Gives the scores of a page, and whether it embedded words."""
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    encoder, (page, *pages) = write_files(tmp_path / "tiny", TINY), topic_pages(4)
    batches, embed = [], Encoder.embed_together
    monkeypatch.setattr(
        Encoder, "embed_together", lambda self, words: batches.append(words) or embed(self, words)
    )

    def scores(cache):
        batches.clear()
        monkeypatch.setenv("CLASSIFICOOGLE_CACHE", str(cache))
        labelled = {each.html: each.label[0] for each in pages}
        return fit_texts(labelled, encoder=encoder).classify(page.html).scores, bool(batches)

    return scores


def test_words_are_embedded_once_unless_their_cache_is_damaged(scores_with_cache, tmp_path):
    expected, _ = scores_with_cache(tmp_path)
    [file] = (tmp_path / "words").iterdir()
    whole = file.read_bytes()
    middle = len(whole) // 2
    changed = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (b"", b"not an archive", whole[:middle], changed):
        file.write_bytes(damaged)
        assert scores_with_cache(tmp_path) == (expected, True)
    assert scores_with_cache(tmp_path) == (expected, False)


def test_a_cache_that_cannot_be_written_only_costs_time(scores_with_cache, tmp_path):
    (tmp_path / "file").touch()  # Permissions would not stop root.
    assert scores_with_cache(tmp_path / "file/cache") == scores_with_cache(tmp_path / "cache")


@pytest.mark.usefixtures("with_encoder")
def test_the_menu_of_a_new_site_does_not_decide_the_answer():
    def page(text, menu=""):
        links = "".join(f"<li><a href=/{word}>{word}</a>" for word in menu.split())
        return f"<title>News</title><ul>{links}</ul><h1>This week</h1><p>{text * 2}"

    model = fit_texts({page(text): name for text, name in texts_on(THREE, 8, words=SEEN).items()})
    menu = " ".join(SUBJECTS["Sailing"].split()[UNSEEN])
    pages = {page(text, menu): name for text, name in new_texts(words=UNSEEN).items()}
    assert share_right(model, pages) > 0.9

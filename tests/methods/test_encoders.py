"""Getting and converting encoders, their conventions, and the embeddings that are kept."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from classificoogle import ClassificoogleError, fit, load_model
from classificoogle.methods.encoders.download import fetch_encoder
from classificoogle.methods.encoders.embeddings import EmbeddingCache
from classificoogle.methods.encoders.encoder import Conventions, Encoder, EncoderFiles, TokenRate
from classificoogle.methods.encoders.pretrained import Pretrained
from tests.support.encoders import (
    TINY,
    code_of,
    embed_less,
    embedded_texts,
    hub,
    refusal_of,
    tiny_static,
    tiny_transformer,
    write_files,
)
from tests.support.languages import LEGACY_TEXTS

pytest.importorskip("onnx", reason="needs the semantic extra")

YACHT = "The yacht and its crew crossed the ocean in a storm."
TEXTS = ["linux robot", "robot servo motor", "kernel", ""]
VOCABULARY = json.loads(TINY["tokenizer.json"])["model"]["vocab"]
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
USAGE = "sentence_bert_config.json"
# From `transformers` on PyTorch: how the vector of a text's 21st token starts.
TINY_REFERENCES = {
    "bert": [0.174, 0.245, -0.124, -0.131, -0.054, -0.243, 0.333, 0.41],
    "roberta": [0.049, 0.077, -0.15, -0.127, -0.109, -0.454, -0.058, 0.592],
    "xlm-roberta": [0.05, 0.076, -0.15, -0.126, -0.11, -0.455, -0.059, 0.593],
    "distilbert": [0.117, -0.062, 0.017, -0.219, 0.017, -0.12, -0.062, 0.069],
    "mpnet": [0.264, 0.419, -0.053, 0.292, -0.172, -0.262, -0.27, 1.261],
}
# From `sentence-transformers`: how the embedding of YACHT starts, in thousandths.
REFERENCES = {
    "multilingual": [-11, -3, 62, 26, 79, -24, -60, -11, -6, -65, 14, 8],
    "sentence-transformers/all-mpnet-base-v2": [-50, -22, -15, -27, 17, 17, -28, -10, 19, -11],
    "intfloat/e5-small-v2": [-63, 52, -5, -3, -20, 38, 60, -56, -26, 38, 52, -8],
}
FETCH = """
from classificoogle import ClassificoogleError
from classificoogle.methods.encoders.download import fetch_encoder
try:
    print(fetch_encoder("some/encoder").conventions.pooling)
except ClassificoogleError as error:
    print(error.code, error)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def from_hub(name):
    try:
        return fetch_encoder(name)
    except ClassificoogleError as error:
        if "Cannot get tokenizer.json" not in str(error):
            raise
        pytest.skip(f"needs the hub: {error}")


def tiny(**conventions):
    files = TINY["model.onnx"], TINY["tokenizer.json"]
    return Encoder(EncoderFiles("tiny", *files, Conventions(**conventions)))


@pytest.mark.parametrize(
    ("kind", "dtype", "base"),
    [
        ("bert", "float32", "bert."),
        ("roberta", "bfloat16", ""),
        ("xlm-roberta", "float32", "roberta."),
        ("distilbert", "float16", ""),
        ("mpnet", "float32", ""),
    ],
)
def test_each_architecture_gives_what_pytorch_gives(kind, dtype, base, tmp_path):
    encoder = Encoder(fetch_encoder(write_files(tmp_path, tiny_transformer(kind, dtype, base))))
    vectors = encoder.token_vectors("linux robot servo kernel " * 10)
    assert len(vectors) * vectors[20, :8] == pytest.approx(TINY_REFERENCES[kind], abs=0.03)
    assert len(encoder.token_vectors("linux " * 300)) == (200 if kind.endswith("bert") else 198)
    check_embeds_together(encoder)


def check_embeds_together(encoder):
    texts = ["linux", "robot servo", "kernel", "servo linux", "robot"]
    alone = np.array(list(map(encoder.embed, texts)))
    assert encoder.embed_together(texts) == pytest.approx(alone, abs=0.01)


def test_a_network_that_was_exported_for_one_text_takes_several_in_turn():
    import onnx

    network = onnx.load_from_string(TINY["model.onnx"])
    for given in network.graph.input:
        given.type.tensor_type.shape.dim[0].dim_value = 1
    files = EncoderFiles("tiny", network.SerializeToString(), TINY["tokenizer.json"])
    check_embeds_together(Encoder(files))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), REFERENCES.items())
def test_a_hub_model_gives_what_sentence_transformers_gives(name, expected):
    embedding = Encoder(from_hub(name)).embed(YACHT)
    assert 1000 * embedding[: len(expected)] == pytest.approx(expected, abs=7)


def test_our_conversion_agrees_with_a_published_one():
    ours, theirs = from_hub("sentence-transformers/all-MiniLM-L6-v2"), from_hub(None)
    assert (ours.conventions.max_tokens, theirs.conventions.max_tokens) == (256, 128)
    assert len(ours.network) < 1.1 * len(theirs.network)
    assert Encoder(ours).embed(YACHT) @ Encoder(theirs).embed(YACHT) > 0.98


def test_a_network_is_converted_once_unless_its_copy_is_damaged(tmp_path, cache):
    folder, steps = write_files(tmp_path, tiny_transformer("bert")), []
    first = fetch_encoder(folder, steps.append)
    assert fetch_encoder(folder, steps.append) == first
    assert steps.count("Converting the encoder") == 1
    (kept,) = (cache / "networks").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert fetch_encoder(folder) == first
    write_files(tmp_path, tiny_transformer("bert", "float16"))
    assert fetch_encoder(folder) != first


def test_the_smallest_network_that_can_be_had_is_taken(tmp_path, cache):
    converted = fetch_encoder(write_files(tmp_path, tiny_transformer("bert"))).network
    assert fetch_encoder(write_files(tmp_path, TINY)).network == converted
    cannot_convert = write_files(tmp_path, tiny_transformer("bert", model_type="modernbert"))
    assert fetch_encoder(cannot_convert).network == TINY["model.onnx"]
    write_files(tmp_path, tiny_transformer("bert") | {"onnx/model_quantized.onnx": b"theirs"})
    assert fetch_encoder(str(tmp_path)).network == b"theirs"


@pytest.mark.parametrize("kind", ["model2vec", "bare", "int8", "clustered", "transformers"])
def test_a_static_encoder_gives_the_mean_of_its_tokens(kind, tmp_path, cache):
    random, size = np.random.default_rng(0), len(VOCABULARY)
    table = (30 * random.normal(size=(size, 16))).astype("int8" if kind == "int8" else "float16")
    files = tiny_static({"embeddings": table})
    if kind == "bare":
        files |= {"modules.json": [], "config.json": {"model_type": "model2vec"}}
    elif kind == "transformers":
        files = tiny_static({"embedding.weight": table}, "0_StaticEmbedding")
    elif kind == "clustered":
        rows, weights = random.integers(50, size=size), random.random(size)
        files = tiny_static({"embeddings": table[:50], "mapping": rows, "weights": weights})
        table = table[rows] * weights[:, None]
    encoder = Encoder(fetch_encoder(write_files(tmp_path, files)))
    tokens = ["linux", "robot", "robot", *["[UNK]"] * (kind == "transformers")]
    total = table[[VOCABULARY[token] for token in tokens]].sum(axis=0, dtype=float)
    expected = total / np.linalg.norm(total)
    assert encoder.embed("Linux robot robot ☃") == pytest.approx(expected, abs=0.01)
    assert not encoder.embed("").any()
    check_embeds_together(encoder)


def test_a_static_encoder_with_too_few_vectors_is_refused(tmp_path, cache):
    folder = write_files(tmp_path, tiny_static({"embeddings": np.ones((9, 4), "float32")}))
    assert "9 vectors for 403 tokens" in str(refusal_of(fetch_encoder, folder))


def test_a_model_learns_from_a_static_encoder_and_gives_evidence(tmp_path, cache, monkeypatch):
    embed_less(monkeypatch)
    table = np.random.default_rng(0).normal(size=(len(VOCABULARY), 64)).astype("float32")
    table[VOCABULARY["kernel"]] = table[VOCABULARY["linux"]]
    folder = write_files(tmp_path / "static", tiny_static({"embeddings": table}))
    fit([], [], encoder=folder, categories=["linux", "robot"]).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    result = model.classify(text="kernel size table", explain=True)
    assert (result.category, result.evidence[0].term) == ("linux", "kernel")
    assert model.classify(text="zzzz qqqq", explain=True).uncertain


def test_only_converting_needs_its_packages(tmp_path, cache, monkeypatch):
    folder = write_files(tmp_path, tiny_transformer("bert"))
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert code_of(fetch_encoder, folder) == "extra_missing"
    assert fetch_encoder(write_files(tmp_path, TINY)).network == TINY["model.onnx"]


@pytest.mark.parametrize(
    ("changes", "files", "named"),
    [
        ({"model_type": "t5"}, {}, "t5"),
        ({"hidden_act": "swiglu"}, {}, "swiglu"),
        ({"position_embedding_type": "alibi"}, {}, "alibi"),
        ({"is_decoder": True}, {}, "decoder"),
        ({"num_hidden_layers": 2}, {}, "lacks 'encoder.layer.1"),
        ({}, {"model.safetensors": b"cut short"}, "Cannot convert"),
        ({}, {"modules.json": [{"type": "models.Dense", "path": "2_Dense"}]}, "Dense"),
        ({}, {"modules.json": [{"type": "models.Pooling", "path": "1_Pooling"}]}, POOLING),
        ({}, {"modules.json": [1]}, "configuration"),
        ({}, {POOLING: b"{"}, POOLING),
        ({}, {POOLING: {"pooling_mode_max_tokens": True}}, "max_tokens"),
        ({}, {POOLING: {"pooling_mode": ["cls", "mean"]}}, "cls and mean"),
        (
            {},
            {POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"passage": "a"}}},
            "prompt",
        ),
        ({}, {USAGE: {"max_seq_length": -1}}, "length"),
    ],
)
def test_what_would_give_another_embedding_is_refused(changes, files, named, tmp_path):
    folder = write_files(tmp_path, tiny_transformer("bert", **changes) | files)
    error = refusal_of(fetch_encoder, folder)
    assert error.code == "bad_encoder"
    assert named in str(error).replace(folder, "")


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("plain", {}, {}),
        ("plain", {POOLING: {"pooling_mode": "cls"}}, {"pooling": "first"}),
        ("plain", {USAGE: {"max_seq_length": 8192}}, {"max_tokens": 512}),
        ("plain", {"tokenizer_config.json": {"model_max_length": 77}}, {"max_tokens": 77}),
        ("plain", {USAGE: {"do_lower_case": True}}, {"lower_case": True}),
        ("plain", {PROMPTS: {"prompts": {"query": "q "}}}, {}),
        ("plain", {PROMPTS: {"prompts": {"query": "q ", "document": "d "}}}, {"prefix": "d "}),
        (
            "plain",
            {PROMPTS: {"prompts": {"x": "x "}, "default_prompt_name": "x"}},
            {"prefix": "x "},
        ),
        ("multilingual-e5-base", {}, {"prefix": "query: "}),
        ("multilingual-e5-large-instruct", {}, {}),
    ],
)
def test_conventions_are_read(name, files, expected, tmp_path):
    found = fetch_encoder(write_files(tmp_path / name, TINY | files))
    assert found.conventions == Conventions(**expected)


def test_the_prefix_and_the_length_are_heeded():
    embedding = tiny(prefix="robot ", max_tokens=8).embed("linux " * 9)
    assert embedding.tolist() == tiny().embed("robot" + " linux" * 5).tolist()


def test_a_folder_may_have_a_built_in_name_and_its_path_is_not_kept(tmp_path, monkeypatch):
    write_files(tmp_path / "multilingual", TINY)
    monkeypatch.chdir(tmp_path)
    found = fetch_encoder("./multilingual")
    assert from_hub("multilingual").network != found.network
    assert found.name == "./multilingual"


def test_a_failed_download_is_an_error_and_a_full_cache_needs_no_hub(tmp_path, cache):
    def fetch(url, **more):
        variables = os.environ | {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""} | more
        variables |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        command = [sys.executable, "-c", FETCH]
        return subprocess.check_output(command, env=variables, text=True).strip()

    files = TINY | {POOLING: 403}
    with hub(files) as url:
        assert fetch(url).startswith(f"encoder_not_found Cannot get {POOLING}")
        assert fetch(url, HF_HUB_OFFLINE="1").startswith("encoder_not_found")
        files[POOLING] = {"pooling_mode_cls_token": True}
        assert fetch(url) == "first"
    assert fetch(url) == fetch(url, HF_HUB_OFFLINE="1") == "first"


def test_a_mirror_that_lacks_a_pinned_model_is_asked_again(tmp_path, cache):
    variables = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
    code = "from classificoogle.methods.encoders.download import fetch_encoder; fetch_encoder(None)"
    with hub({}) as url:
        variables |= {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
        done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True)
    assert b"Cannot get the encoder" in done.stderr
    assert not (cache / "absent").exists()


@pytest.mark.parametrize(("name", "is_foreign"), [(None, True), ("multilingual", False)])
def test_russian_thai_and_greek_are_foreign_only_to_the_default(name, is_foreign):
    files = from_hub(name)
    encoder, rate = Encoder(files), TokenRate.of(files.tokenizer)
    texts = [text for text, _ in LEGACY_TEXTS if text.startswith(("Наборы", "ชุด", "Κατα"))]
    assert [rate.is_foreign(text * 3, encoder) for text in texts] == [is_foreign] * 3
    assert not rate.is_foreign(YACHT, encoder)


def test_thai_in_short_words_is_not_taken_for_english(encoder_files):
    standard = Pretrained(None, lambda *_, **__: None)
    assert not standard.knows_language_of("แป้ง เตาอบ กระเทียม สูตร อร่อย เรือใบ สมอ ทะเล คลื่น " * 20)
    assert standard.knows_language_of(YACHT)


def embeds_rightly(encoder, texts=TEXTS):
    found = EmbeddingCache(encoder).embed(texts)
    return np.array_equal(found, [encoder.token_vectors(text).sum(axis=0) for text in texts])


def test_an_embedding_depends_on_neither_its_batch_nor_the_cache(tmp_path, cache, monkeypatch):
    encoder = Encoder(fetch_encoder(write_files(tmp_path, tiny_transformer("bert"))))
    embedded = embedded_texts(monkeypatch)
    assert embeds_rightly(encoder, TEXTS[:2])
    assert embeds_rightly(encoder, TEXTS * 2)
    assert sorted(embedded) == sorted(TEXTS)
    assert b"robot" not in (cache / "embeddings.sqlite").read_bytes()


def test_encoders_do_not_share_embeddings(cache):
    assert all(map(embeds_rightly, [tiny(), tiny(prefix="robot "), tiny(pooling="first")]))


@pytest.mark.parametrize("damage", ["file", "vectors"])
def test_a_damaged_cache_mends_itself(damage, cache, monkeypatch):
    EmbeddingCache(tiny()).embed(TEXTS)
    if damage == "file":
        (cache / "embeddings.sqlite").write_bytes(b"no database" * 999)
    else:
        with closing(sqlite3.connect(cache / "embeddings.sqlite")) as database, database:
            database.execute("UPDATE embeddings SET vector = zeroblob(length(vector))")
    embedded = embedded_texts(monkeypatch)
    assert embeds_rightly(tiny())
    assert embeds_rightly(tiny())
    assert sorted(embedded) == sorted(TEXTS)


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, cache):
    cache.write_text("a file")
    assert embeds_rightly(Encoder(fetch_encoder(write_files(tmp_path, tiny_transformer("bert")))))


def test_trainings_at_once_keep_the_newest_within_the_limit(cache, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_EMBEDDINGS_MB", "1")
    encoder = tiny()
    batches = [[f"robot {batch} {number}" for number in range(500)] for batch in range(24)]
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(embeds_rightly, [encoder] * 24, batches))
    assert 1 << 20 <= (cache / "embeddings.sqlite").stat().st_size < 1.2 * (1 << 20)
    embedded = embedded_texts(monkeypatch)
    EmbeddingCache(encoder).embed([batches[0][0], batches[-1][0]])
    assert embedded == [batches[0][0]]

"""Encoder folders, tiny transformers, and a hub on loopback that can fail."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from classificoogle import ClassificoogleError
from classificoogle.methods.encoders.encoder import Encoder
from classificoogle.methods.general_topics import topics
from tests.support.corpora import ROOT

TINY = {
    path.name: path.read_bytes() for path in (ROOT / "tests/released/1.0.0/tiny-encoder").iterdir()
}
_WIDTH = 32
_PARTS = {
    "roberta": "attention.self.query attention.self.key attention.self.value "
    "attention.output.dense attention.output.LayerNorm intermediate.dense output.dense "
    "output.LayerNorm",
    "mpnet": "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
    "attention.LayerNorm intermediate.dense output.dense output.LayerNorm",
    "distilbert": "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_as_bytes(content))
    return str(folder)


def tiny_transformer(kind, dtype="float32", base="", **changes):
    """The files of a model of one layer, which `transformers` loads. Its weights are sines."""
    import ml_dtypes
    from safetensors.numpy import save

    config = {"model_type": kind, "vocab_size": 300, "max_position_embeddings": 200}
    rows = {"embeddings.word_embeddings": 300, "embeddings.position_embeddings": 200}
    if kind == "distilbert":
        config |= {"dim": _WIDTH, "hidden_dim": _WIDTH, "n_layers": 1, "n_heads": 4}
    else:
        config |= {"hidden_size": _WIDTH, "intermediate_size": _WIDTH, "type_vocab_size": 2}
        config |= {"num_hidden_layers": 1, "num_attention_heads": 4}
        rows |= {} if kind == "mpnet" else {"embeddings.token_type_embeddings": 2}
    shapes = {f"{name}.weight": (count, _WIDTH) for name, count in rows.items()}
    if kind == "mpnet":
        shapes["encoder.relative_attention_bias.weight"] = 32, 4
    layer = "transformer.layer.0" if kind == "distilbert" else "encoder.layer.0"
    parts = _PARTS.get(kind, _PARTS["roberta"]).split()
    for module in ("embeddings.LayerNorm", *(f"{layer}.{part}" for part in parts)):
        shapes[f"{module}.weight"] = (_WIDTH,) if "norm" in module.lower() else (_WIDTH, _WIDTH)
        shapes[f"{module}.bias"] = (_WIDTH,)
    tensors = {}
    for number, (name, shape) in enumerate(shapes.items()):
        size = 3 if "relative" in name else 0.1 if "bias" in name else 0.3 if shape[1:] else 1
        values = size * np.sin((np.arange(np.prod(shape)) + 100.0 * number) ** 2).reshape(shape)
        tensors[base + name] = values.astype(getattr(ml_dtypes, dtype, dtype))
    return {
        "config.json": config | changes,
        "model.safetensors": save(tensors),
        "tokenizer.json": TINY["tokenizer.json"],
    }


def tiny_static(tensors, folder="."):
    """The files of a static encoder, as model2vec and sentence-transformers lay them out."""
    from safetensors.numpy import save

    return {
        "modules.json": [
            {"path": folder, "type": "sentence_transformers.models.StaticEmbedding"},
            {"path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
        ],
        f"{folder}/model.safetensors": save(tensors),
        f"{folder}/tokenizer.json": TINY["tokenizer.json"],
        "onnx/model.onnx": b"model2vec's export takes offsets, which we do not give",
    }


def embedded_texts(monkeypatch):
    """A list that grows by each text that an encoder embeds, but for its first, a trial."""
    texts, embed = [], Encoder.embed

    def recording(encoder, text):
        if not text.startswith("A first text"):
            texts.append(text)
        return embed(encoder, text)

    monkeypatch.setattr(Encoder, "embed", recording)
    return texts


def embed_less(monkeypatch, words=500):
    """Makes an encoder's first use quick, with few words and one example of each subtopic."""
    fewer = [
        topic._replace(subtopics={name: texts[:1] for name, texts in topic.subtopics.items()})
        for topic in topics()
    ]
    monkeypatch.setattr("classificoogle.methods.linear.names.topics", lambda: fewer)
    monkeypatch.setattr("classificoogle.methods.encoders.pretrained._MOST_WORDS", words)


def refusal_of(function, *arguments, **options):
    with pytest.raises(ClassificoogleError) as raised:
        function(*arguments, **options)
    return raised.value


def code_of(function, *arguments, **options):
    return refusal_of(function, *arguments, **options).code


@contextmanager
def hub(files):
    """Yields its URL. A file whose content is a number is answered with that status."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = files.get(self.path.partition("/resolve/")[2].partition("/")[2], 404)
            body = b"" if isinstance(content, int) else _as_bytes(content)
            self.send_response(200 if body else content)
            self.send_header("Content-Length", str(len(body)))
            if body:
                self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
                self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()

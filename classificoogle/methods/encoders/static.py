"""The network of a static encoder, such as model2vec's: a table with a vector for each token.

Like a transformer's, its texts get a mark at each end. The mark's vector is zero.
"""

from pathlib import Path
from typing import Any

import numpy as np
import orjson
from safetensors.numpy import load_file

from classificoogle.methods.encoders.graph import Graph

_MARK = "[MARK]"


def build_network(tokenizer: bytes, weights: Path) -> bytes:
    """ONNX that gives each token's vector, for the ids of `with_marks(tokenizer)`."""
    tensors, parts = load_file(weights), orjson.loads(tokenizer)
    # As model2vec and as sentence-transformers name it.
    name = "embeddings" if "embeddings" in tensors else "embedding.weight"
    table = np.asarray(tensors[name], np.float32)
    # In a model2vec model, tokens may share rows, and each has a weight.
    rows = np.asarray(tensors.get("mapping", np.arange(len(table))), np.int64)
    factors = np.array(tensors.get("weights", np.ones(len(rows))), np.float32)
    size = _vocabulary_size(parts)
    if not size <= len(rows) == len(factors):
        raise ValueError(f"it has {len(rows)} vectors for {size} tokens")
    if name == "embeddings" and (unknown := _unknown_token(parts["model"])) is not None:
        factors[unknown] = 0  # model2vec leaves it out.
    graph = Graph()
    vectors = graph.look_up(table, graph.add("Gather", np.append(rows[:size], 0), graph.input))
    factors = np.append(factors[:size], np.float32(0))[:, None]
    return graph.serialise(graph.add("Mul", vectors, graph.add("Gather", factors, graph.input)))


def with_marks(tokenizer: bytes) -> bytes:
    """The tokenizer with our marks in place of any of its own, which a static encoder ignores."""
    parts = orjson.loads(tokenizer)
    mark = {"SpecialToken": {"id": _MARK, "type_id": 0}}
    first, second = ({"Sequence": {"id": text, "type_id": 0}} for text in "AB")
    ids = [_vocabulary_size(parts)]
    parts["post_processor"] = {
        "type": "TemplateProcessing",
        "single": [mark, first, mark],
        "pair": [mark, first, second, mark],
        "special_tokens": {_MARK: {"id": _MARK, "ids": ids, "tokens": [_MARK]}},
    }
    return orjson.dumps(parts)


def _vocabulary_size(parts: dict[str, Any]) -> int:
    added = (int(token["id"]) + 1 for token in parts.get("added_tokens") or ())
    return max([len(parts["model"]["vocab"]), *added])


def _unknown_token(model: dict[str, Any]) -> int | None:
    is_listed = isinstance(model["vocab"], list)
    number: int | None = (
        model.get("unk_id") if is_listed else model["vocab"].get(model.get("unk_token"))
    )
    return number

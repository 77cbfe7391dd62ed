"""The network of the BERT family, built from the configuration and weights of `transformers`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from safetensors import safe_open

from classificoogle.methods.encoders.conventions import MOST_TOKENS, first_position
from classificoogle.methods.encoders.graph import Floats, Graph


class _Layer(NamedTuple):
    """What an architecture calls the parts of a layer."""

    path: str = "encoder.layer"
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    attended: str = "attention.output.dense"
    attended_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    output_norm: str = "output.LayerNorm"


_LAYERS = {
    "bert": _Layer(),
    "roberta": _Layer(),
    "xlm-roberta": _Layer(),
    "mpnet": _Layer(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        attended="attention.attn.o",
        attended_norm="attention.LayerNorm",
    ),
    "distilbert": _Layer(
        path="transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attended="attention.out_lin",
        attended_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        output_norm="output_layer_norm",
    ),
}
_DISTILBERT_KEYS = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}
_ACTIVATIONS: dict[str, tuple[str, dict[str, str]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "gelu_pytorch_tanh": ("Gelu", {"approximate": "tanh"}),
    "relu": ("Relu", {}),
}
_WORDS = "embeddings.word_embeddings.weight"
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


def build_network(config: dict[str, Any], weights: Path) -> bytes:
    """ONNX that gives the last layer's vector of each token, for a `supported` configuration."""
    return _Transformer(config, _Weights(weights)).build()


def supported(config: dict[str, Any]) -> dict[str, Any]:
    """The configuration in BERT's terms. Raises `ValueError` for a network that we cannot build."""
    if (kind := config.get("model_type")) not in _LAYERS:
        raise ValueError(f"its architecture is {kind}, not one of {', '.join(_LAYERS)}")
    if kind == "distilbert":
        config = {_DISTILBERT_KEYS.get(key, key): value for key, value in config.items()}
    if config.get("hidden_act", "gelu") not in _ACTIVATIONS:
        raise ValueError(f"its activation is {config['hidden_act']}")
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError(f"its positions are {config['position_embedding_type']}")
    if config.get("is_decoder") or "AutoModel" in config.get("auto_map", ()):
        raise ValueError("it is a decoder, or has code of its own")
    return config


class _Weights:
    """Tensors by their names in a model without a task's head."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            stored = list(file.keys())
        base = next((name.removesuffix(_WORDS) for name in stored if name.endswith(_WORDS)), "")
        self._names = {}
        for name in stored:
            module, _, part = name.removeprefix(base).rpartition(".")
            self._names[f"{module}.{_OLD_NAMES.get(part, part)}"] = name

    def __getitem__(self, name: str) -> Floats:
        # Opened anew, so that what has been read leaves memory. onnx has taught numpy bfloat16.
        with safe_open(self._path, "numpy") as file:
            tensor = file.get_tensor(self._names[name])
        if "float" not in tensor.dtype.name or tensor.itemsize < 2:
            raise ValueError(f"its weights are {tensor.dtype.name}")
        return np.asarray(tensor, np.float32)

    def of(self, module: str) -> tuple[Floats, Floats]:
        return self[f"{module}.weight"], self[f"{module}.bias"]


class _Transformer:
    """Between layers, vectors have the shape (n_texts, n_tokens, n_dimensions)."""

    def __init__(self, config: dict[str, Any], weights: _Weights) -> None:
        self._config, self._weights, self._graph = config, weights, Graph()
        self._kind, self._heads = config["model_type"], int(config["num_attention_heads"])

    def build(self) -> bytes:
        graph, layer = self._graph, _LAYERS[self._kind]
        length = graph.add("Gather", graph.add("Shape", graph.input), 1)
        positions = graph.add("Range", 0, length, 1)
        vectors = self._embed(positions)
        bias = self._distance_bias(positions) if self._kind == "mpnet" else None
        for number in range(self._config["num_hidden_layers"]):
            names = _Layer(*(f"{layer.path}.{number}.{part}" for part in layer))
            attended = self._attend(vectors, names, bias)
            vectors = self._norm(graph.add("Add", attended, vectors), names.attended_norm)
            fed = self._feed_forward(vectors, names)
            vectors = self._norm(graph.add("Add", fed, vectors), names.output_norm)
        return graph.serialise(vectors)

    def _embed(self, positions: str) -> str:
        graph, weights = self._graph, self._weights
        first = first_position(self._config)
        table = weights["embeddings.position_embeddings.weight"][: first + MOST_TOKENS]
        if first:
            # The padding token, which a text may spell out, is not counted and has its own row.
            counted = graph.add("Not", graph.add("Equal", graph.input, first - 1))
            counted = graph.add("Cast", counted, to=TensorProto.INT64)
            counts = graph.add("Mul", graph.add("CumSum", counted, 1), counted)
            positions = graph.add("Add", counts, first - 1)
        if self._kind not in ("distilbert", "mpnet"):
            table = table + weights["embeddings.token_type_embeddings.weight"][0]
        words = graph.look_up(weights[_WORDS], graph.input)
        placed = graph.add("Add", words, graph.add("Gather", table, positions))
        return self._norm(placed, "embeddings.LayerNorm")

    def _distance_bias(self, positions: str) -> str:
        """Shape (n_heads, n_tokens, n_tokens): what MPNet adds to every layer's attention."""
        graph = self._graph
        buckets = _buckets(np.arange(-MOST_TOKENS, MOST_TOKENS))
        table = self._weights["encoder.relative_attention_bias.weight"][buckets].T
        distances = graph.add("Sub", positions, graph.add("Unsqueeze", positions, [1]))
        return graph.add("Gather", table, graph.add("Add", distances, MOST_TOKENS), axis=1)

    def _attend(self, vectors: str, names: _Layer, bias: str | None) -> str:
        graph = self._graph
        parts = [self._weights.of(name) for name in (names.query, names.key, names.value)]
        scale = np.float32((len(parts[0][0]) / self._heads) ** -0.5)
        parts[0] = parts[0][0] * scale, parts[0][1] * scale
        together = graph.linear(vectors, *map(np.concatenate, zip(*parts, strict=True)))
        together = graph.add("Reshape", together, [0, 0, 3, self._heads, -1])
        together = graph.add("Transpose", together, perm=[2, 0, 3, 1, 4])
        query, key, value = (graph.add("Gather", together, part) for part in range(3))
        scores = graph.add("MatMul", query, graph.add("Transpose", key, perm=[0, 1, 3, 2]))
        shares = graph.add("Softmax", graph.add("Add", scores, bias) if bias else scores)
        mixed = graph.add("Transpose", graph.add("MatMul", shares, value), perm=[0, 2, 1, 3])
        joined = graph.add("Reshape", mixed, [0, 0, -1])
        return graph.linear(joined, *self._weights.of(names.attended))

    def _feed_forward(self, vectors: str, names: _Layer) -> str:
        graph = self._graph
        operator, attributes = _ACTIVATIONS[self._config.get("hidden_act", "gelu")]
        wide = graph.linear(vectors, *self._weights.of(names.widen))
        active = graph.add(operator, wide, **attributes)
        return graph.linear(active, *self._weights.of(names.narrow))

    def _norm(self, vectors: str, name: str) -> str:
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        scale, shift = self._weights.of(name)
        return self._graph.add("LayerNormalization", vectors, scale, shift, epsilon=epsilon)


def _buckets(distances: NDArray[np.intp]) -> NDArray[np.intp]:
    """16 each way: one for each distance below 8, then two for each doubling."""
    far = np.abs(distances)
    coarse = 8 + np.floor(np.log2(np.maximum(far, 8) ** 2 / 64)).astype(np.intp)
    return np.asarray(16 * (distances > 0) + np.where(far < 8, far, np.minimum(coarse, 15)))

"""Writing an ONNX graph node by node, with its matrices in 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

# ONNX Runtime 1.20 runs these.
_OPSET, _IR_VERSION = 20, 9
_MOST_BYTES = 2_000_000_000  # of a protocol buffer
_ZERO = 128


class Graph:
    """Values are known by their names. The input is ids, of shape (n_texts, n_tokens)."""

    input = "input_ids"

    def __init__(self) -> None:
        ids = helper.make_tensor_value_info(self.input, TensorProto.INT64, ["texts", "tokens"])
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [ids], []),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
        self._graph = self._model.graph
        self._bytes = 0

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name is a constant."""
        return self._node(operator, inputs, 1, attributes)[0]

    def constant(self, value: Any) -> str:
        name, array = f"c{len(self._graph.initializer)}", np.asarray(value)
        self._bytes += array.nbytes
        if self._bytes > _MOST_BYTES:
            raise ValueError("it would take more than 2 GB")
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def look_up(self, table: Floats, rows: str) -> str:
        levels, scales = _quantise(table)
        found = self.add("Cast", self.add("Gather", levels, rows), to=TensorProto.FLOAT)
        return self.add("Mul", found, self.add("Gather", scales[:, None], rows))

    def linear(self, vectors: str, weight: Floats, bias: Floats) -> str:
        """`vectors @ weight.T + bias`, in integers."""
        # Each token has its own scale: a few have values so large that the rest would round to 0.
        peaks = self.add("ReduceMax", self.add("Abs", vectors), [-1])
        peaks = self.add("Max", peaks, np.float32(1e-12))
        scaled = self.add("Div", vectors, peaks)
        rounded, step, zero = self._node("DynamicQuantizeLinear", (scaled,), 3, {})
        levels, scales = _quantise(weight)
        # Unsigned, because products with signed weights overflow on x86 processors without VNNI.
        unsigned = (levels.T.astype(np.int16) + _ZERO).astype(np.uint8)
        product = self.add("MatMulInteger", rounded, unsigned, zero, np.uint8(_ZERO))
        product = self.add("Cast", product, to=TensorProto.FLOAT)
        product = self.add("Mul", product, self.add("Mul", step, scales))
        return self.add("Add", self.add("Mul", product, peaks), bias)

    def serialise(self, output: str) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _node(
        self, operator: str, inputs: tuple[Any, ...], outputs: int, attributes: dict[str, Any]
    ) -> list[str]:
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        made = [f"v{len(self._graph.node)}_{number}" for number in range(outputs)]
        self._graph.node.append(helper.make_node(operator, given, made, **attributes))
        return made


def _quantise(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Levels, and the scale of each row."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12) / 127
    levels = np.empty(matrix.shape, np.int8)
    for start in range(0, len(matrix), 4096):
        rows = slice(start, start + 4096)
        levels[rows] = np.rint(matrix[rows] / scales[rows, None])
    return levels, scales

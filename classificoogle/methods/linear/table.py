"""A linear model's arrays in memory. All about a feature lies side by side, for one read to get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.methods.linear.centroids import term_columns
from classificoogle.runtime.memory import zeros

# In bytes: half a line of the processor's cache, so that few rows lie across two.
_ALIGNMENT = 32


def _interleaved(arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    """A record for each column. One of a meaning has weights alone."""
    keys, (columns, categories) = arrays["keys"], arrays["weights"].shape
    fields = {
        "key": "u4",
        "rarity": "f4",
        "idf": "f4",
        "weights": ("f4", (categories,)),
        "centroids": ("u1", (categories,)),
    }
    size = -(-np.dtype(list(fields.items())).itemsize // _ALIGNMENT) * _ALIGNMENT
    record = np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": size})
    table = np.frombuffer(zeros("B", columns * size, is_dense=True), record)
    table["key"][: len(keys)], table["rarity"][: len(keys)] = keys, arrays["rarities"]
    table["weights"] = arrays["weights"]
    if "centroids" in arrays:  # A model of release 1.0.0 has none.
        terms = term_columns(keys)
        table["idf"][terms], table["centroids"][terms] = arrays["idf"], arrays["centroids"]
    return table

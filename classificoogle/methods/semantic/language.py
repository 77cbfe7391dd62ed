"""Pages in a language that the training pages were not in."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.methods.linear.confidence import View
from classificoogle.methods.typicality import Typicality

_NEAREST = 10


class CrossLingual(NamedTuple):
    """Judges a page by its embedding alone, if the training pages lack its words."""

    # It applies to a page whose words are at most this familiar.
    familiarity: float
    view: View
    # It judges `likeness`, with a size of 1.
    typicality: Typicality

    def to_dict(self) -> dict[str, Any]:
        parts = {"view": self.view.to_dict(), "typicality": self.typicality.to_dict()}
        return {"familiarity": self.familiarity, **parts}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        view, typicality = View.from_dict(fields["view"]), Typicality(**fields["typicality"])
        return cls(fields["familiarity"], view, typicality)


def likeness(embedding: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    """The mean cosine with the nearest of the others, shape (n_pages, n_dimensions)."""
    return float(np.sort(others @ embedding)[-_NEAREST:].mean())

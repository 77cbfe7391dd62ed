"""An embedding as features: its own dimensions, and the training pages that lie nearest to it.

A linear model cannot follow a category that falls into several clusters. Shared neighbours can.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import MEANING, NEIGHBOURS
from classificoogle.features.blocks.vocabulary import Vector

Floats = NDArray[np.float32]

_MOST_LANDMARKS = 8000
_NEIGHBOURS = 30
# A training page is not its own neighbour, or new pages would look unlike all of them.
_SAME = 0.999


@dataclass(frozen=True)
class Landmarks:
    """The columns are an embedding's dimensions, then the landmarks."""

    landmarks: Floats  # shape (n_landmarks, n_dimensions)
    # The usual cosine between a training page and its nearest landmark.
    usual: float

    @classmethod
    def of(cls, embeddings: list[Floats]) -> Self:
        chosen = np.random.default_rng(0).permutation(len(embeddings))[:_MOST_LANDMARKS]
        # Rounded as the model file holds them.
        landmarks = np.array([embeddings[i] for i in chosen], np.float16).astype(np.float32)
        cosines = landmarks[:500] @ landmarks.T
        return cls(landmarks, float(max(np.median((cosines * (cosines < _SAME)).max(axis=1)), 0.1)))

    @property
    def blocks(self) -> NDArray[np.intp]:
        """The block of each column."""
        return np.repeat([NEIGHBOURS, MEANING], self.landmarks.shape)[::-1]

    def vector(self, embedding: Floats) -> Vector:
        nearest, _, values = self._neighbours(embedding)
        columns = np.append(np.arange(len(embedding)), nearest + len(embedding))
        blocks = np.repeat([MEANING, NEIGHBOURS], [len(embedding), len(nearest)])
        return Vector(columns.astype(np.int32), np.append(embedding, values), blocks)

    def direction(self, embedding: Floats, weights: Floats) -> Floats:
        """The vector whose product with the embedding is what all these columns add to a score."""
        nearest, cosines, values = self._neighbours(embedding)
        own, theirs = np.split(weights, [len(embedding)])
        borrowed = (theirs[nearest] * values / cosines) @ self.landmarks[nearest]
        return np.asarray(own + borrowed, dtype=np.float32)

    def _neighbours(self, embedding: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
        """The nearest landmarks, their cosines, and their values as features."""
        cosines = self.landmarks @ embedding
        cosines *= (cosines > 0) & (cosines < _SAME)
        count = min(_NEIGHBOURS, len(cosines) // 2)
        edge = np.partition(cosines, -count - 1)[-count - 1]
        nearest = np.flatnonzero(cosines > edge)
        values = cosines[nearest] - edge
        if len(values):
            # A page far from every landmark gets little from them.
            values *= min(cosines.max() / self.usual, 1) ** 3 / np.linalg.norm(values)
        return nearest, cosines[nearest], values

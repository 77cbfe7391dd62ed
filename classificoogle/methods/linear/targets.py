"""What the pages' labels ask of each category's score, or of the one score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from classificoogle.domain.levels import depth_of, with_ancestors
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.scores import Scale

# A page counts for a relative of its category by this much, times the share of levels that the two
# have in common: a quarter for "Sports > Golf" and "Sports > Hockey".
_RELATEDNESS = 0.5


@dataclass(frozen=True)
class Targets:
    """The labels as a matrix, and the regression targets that follow from them."""

    # 1 where a page is labelled with a category, shape (n_pages, n_categories).
    members: sparse.csr_array
    multi_label: bool
    # Where categories have levels, shape (n_categories, n_categories): how much a page of the row's
    # counts for the column's, and whether the column's lies within the row's.
    relatedness: Floats | None = None
    contains: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, labels: Sequence[Sequence[str]], categories: Sequence[str]) -> Self:
        members = _marks(labels, categories)
        multi_label = members.nnz > len(labels)
        if depth_of(categories) < 2:
            return cls(members, multi_label)
        lines = _marks([with_ancestors([name]) for name in categories], with_ancestors(categories))
        shared = (lines @ lines.T).toarray()
        depths = shared.diagonal()
        relatedness = _RELATEDNESS * shared / np.maximum.outer(depths, depths)
        np.fill_diagonal(relatedness, 1)
        return cls(members, multi_label, relatedness, shared == depths[:, None])

    def __getitem__(self, pages: NDArray[np.intp] | list[int]) -> Self:
        return replace(self, members=self.members[pages])

    def narrowed(self) -> Self:
        """The same targets without the categories that have no page."""
        kept = np.flatnonzero(self.sizes)
        both = np.ix_(kept, kept)
        return replace(
            self,
            members=self.members[:, kept],
            relatedness=None if self.relatedness is None else self.relatedness[both],
            contains=None if self.contains is None else self.contains[both],
        )

    @property
    def width(self) -> int:
        """How many numbers are learned for a page."""
        return int(self.members.shape[1])

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.members.indices, minlength=self.members.shape[1])

    @property
    def shares(self) -> Floats:
        """Each category's share of the pages."""
        return np.asarray(self.sizes / self.members.shape[0], np.float32)

    def means(self) -> Floats:
        """The mean of the `values` for each category."""
        if self.relatedness is None:
            return self.shares
        pages = self.members.shape[0]
        parts = np.array_split(np.arange(pages), 1 + pages // 1000)
        total = sum(self[part].values().sum(axis=0, dtype=np.float64) for part in parts)
        return np.asarray(total / pages, np.float32)

    def values(self) -> Floats:
        """The scores to aim at. Through them a category learns from its siblings and parents."""
        values: Floats = self._spread(self.relatedness)
        return values

    def given(self) -> NDArray[np.bool_]:
        return np.asarray(self._spread(None), bool)

    def right(self) -> NDArray[np.bool_]:
        """The answers that are right, as a label says nothing against the categories below it."""
        return np.asarray(self._spread(self.contains), bool)

    def known_to(self, others: "Targets") -> NDArray[np.bool_]:
        """For each page, whether `others` has a page of one of its categories."""
        return np.asarray(self.members @ others.sizes > 0)

    def _spread(self, relation: NDArray[Any] | None) -> Any:
        if relation is None or not self.members.nnz:
            return self.members.toarray()
        return np.maximum.reduceat(relation[self.members.indices], self.members.indptr[:-1])


@dataclass(frozen=True, kw_only=True)
class ScoreTargets(Targets):
    """One column, of which every page is a member."""

    standardised: Floats  # shape (n_pages, 1)
    scale: Scale

    @classmethod
    def of_scores(cls, scores: Sequence[float]) -> Self:
        scale, members = Scale.of(scores), _marks([[""]] * len(scores), [""])
        standardised = scale.standardised(scores).astype(np.float32)[:, None]
        return cls(members, multi_label=False, standardised=standardised, scale=scale)

    def __getitem__(self, pages: NDArray[np.intp] | list[int]) -> Self:
        return replace(self, members=self.members[pages], standardised=self.standardised[pages])

    def means(self) -> Floats:
        return np.asarray(self.standardised.mean(axis=0))

    def values(self) -> Floats:
        return self.standardised


def _marks(rows: Sequence[Sequence[str]], names: Sequence[str]) -> sparse.csr_array:
    numbers = {name: number for number, name in enumerate(names)}
    columns = np.array([numbers[name] for row in rows for name in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    marks = np.ones(len(columns), np.float32)
    return sparse.csr_array((marks, columns, starts), (len(rows), len(names)))

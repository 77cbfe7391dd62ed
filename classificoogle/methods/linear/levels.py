"""Probabilities for a tree of categories that was learned from its names, level by level."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.levels import ancestors_of, with_ancestors
from classificoogle.runtime.forks import cached_property

Array = NDArray[np.floating[Any]]

# A branch has the odds of all its categories together, divided by this power of their number. At 0
# the largest branches would win by chance, and at 1 no single category could carry its branch.
_SIZE_POWER = 0.5
# Below the first tier, names are more alike, and a difference counts so much more.
_AMONG_SIBLINGS = 4.0


@dataclass(frozen=True)
class Levels:
    """Each branch shares its probability among those directly below it.

    If it is a category itself, it keeps the part that is undecided among them. So the best answer
    is the deepest that is clear, and a branch's categories add up to its probability.
    """

    sharpness: float
    categories: list[str]

    def chances(self, scores: list[float]) -> tuple[list[float], int, float]:
        """As `Calibration.chances`."""
        tree, logits = self._tree, self.sharpness * np.array(scores)
        logits -= logits.max()
        shares = np.where(
            tree.parents == 0, tree.shares(logits), tree.shares(_AMONG_SIBLINGS * logits)
        )
        # Squared shares add up to 1 only if one has all. The rest is what their parent keeps.
        shares[np.isin(tree.parents, tree.places)] **= 2
        shares[0] = 1
        # A branch's probability is the product of the shares on the way down to it.
        reached = np.exp(np.bincount(tree.members, np.log(shares.clip(1e-300))[tree.branches]))
        kept = reached - np.bincount(tree.parents[1:], reached[1:], len(reached))
        chances = kept[tree.places].clip(0)
        return chances.tolist(), int(chances.argmax()), self.sharpness

    def margin(self, chances: list[float], best: int) -> float:
        """The probability of the best category with those below it, less that of all others."""
        tree, own = self._tree, np.zeros(len(self._tree.parents))
        own[tree.places] = chances
        return float(2 * own[tree.members[tree.branches == tree.places[best]]].sum() - 1)

    def first_tiers(self, scores: Array) -> tuple[Array, NDArray[np.intp]]:
        """The scores of the top branches, shape (n_pages, n_branches), and each category's."""
        tops = [with_ancestors([name])[0] for name in self.categories]
        _, branches, sizes = np.unique(tops, return_inverse=True, return_counts=True)
        odds = np.exp(self.sharpness * scores.astype(np.float64)) @ np.eye(len(sizes))[branches]
        return np.log(odds / sizes**_SIZE_POWER) / self.sharpness, branches

    @cached_property
    def _tree(self) -> "_Tree":
        return _Tree(self.categories)


class _Tree:
    """The branches by number. The first is the root."""

    def __init__(self, categories: list[str]) -> None:
        numbers = {name: at for at, name in enumerate(["", *with_ancestors(categories)])}
        lines = [[0, *(numbers[each] for each in ancestors_of(name))] for name in numbers]
        # The branch of each category, and the parent of each branch.
        self.places = np.array([numbers[name] for name in categories])
        self.parents = np.array([line[-1] for line in lines])
        # Pairs of a branch and a member, which is itself or lies below it.
        pairs = [(branch, at) for at, line in enumerate(lines) for branch in {*line, at}]
        self.branches, self.members = np.array(pairs).T
        self.sizes = np.bincount(self.branches, np.isin(self.members, self.places))

    def shares(self, logits: Array) -> Array:
        """Each branch's share of its parent, by the categories' logits, which are at most 0."""
        own = np.zeros(len(self.parents))
        own[self.places] = np.exp(logits.clip(-500))
        odds = np.bincount(self.branches, own[self.members]) / self.sizes**_SIZE_POWER
        totals = own + np.bincount(self.parents[1:], odds[1:], len(own))
        return np.asarray(odds / totals[self.parents])

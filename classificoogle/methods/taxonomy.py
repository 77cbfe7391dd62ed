"""A model's categories as a tree, and what their scores say about its branches."""

import math
from collections.abc import Sequence

from classificoogle.domain.levels import ancestors_of, depth_of, with_ancestors


class Taxonomy:
    def __init__(self, categories: Sequence[str]) -> None:
        self.depth = depth_of(categories)
        self._categories = categories
        # For each branch, the places of the categories in it.
        self._members: dict[str, list[int]] = {}
        for place, category in enumerate(categories):
            for branch in with_ancestors([category]):
                self._members.setdefault(branch, []).append(place)

    def __contains__(self, branch: object) -> bool:
        """Whether it is a category, or stands above one."""
        return branch in self._members

    def members(self, branch: str) -> list[int]:
        return self._members[branch]

    def names_in(self, branch: str) -> list[str]:
        return [self._categories[place] for place in self._members[branch]]

    def branches_around(self, category: str) -> list[str]:
        """The category's branches, nearest first. It is one itself if it has others below it."""
        own = [category] if self._members[category][1:] else []
        return own + ancestors_of(category)[::-1]


def chance_of_any(chances: Sequence[float], are_exclusive: bool) -> float:
    """Categories that are not exclusive are taken to be independent."""
    if are_exclusive or len(chances) == 1:
        return min(sum(chances), 1.0)
    return 1 - math.prod(1 - chance for chance in chances)


def least_for_branch(strictness: float) -> float:
    """The probability from which a branch is relied on: 0.85 at the default strictness."""
    return 1 - 0.3 * math.pow(0.25, strictness)

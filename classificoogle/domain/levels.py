"""Categories on several levels, whose names are paths such as "Sports > Hockey"."""

from collections.abc import Iterable

SEPARATOR = " > "


def tiers_of(category: str) -> list[str]:
    return category.split(SEPARATOR)


def path_of(tiers: Iterable[str]) -> str:
    """The name for these tiers. An empty one is passed over."""
    return SEPARATOR.join(filter(None, tiers))


def at_level(category: str, level: int) -> str:
    """The category's ancestor on that level, counted from 1, or itself if it is no deeper."""
    return SEPARATOR.join(tiers_of(category)[:level])


def ancestors_of(category: str) -> list[str]:
    """The categories above it, from the top down."""
    return [at_level(category, level) for level in range(1, len(tiers_of(category)))]


def with_ancestors(categories: Iterable[str]) -> list[str]:
    names = (name for category in categories for name in (*ancestors_of(category), category))
    return list(dict.fromkeys(names))


def is_within(category: str, branch: str) -> bool:
    """Whether it is that category, or lies below it."""
    return category == branch or category.startswith(branch + SEPARATOR)


def depth_of(categories: Iterable[str]) -> int:
    return max((len(tiers_of(category)) for category in categories), default=0)


def most_specific(categories: Iterable[str]) -> list[str]:
    """The categories in their order, without repeats or ancestors of another."""
    names = list(dict.fromkeys(categories))
    implied = {ancestor for name in names for ancestor in ancestors_of(name)}
    return [name for name in names if name not in implied]


def distinct_branches(categories: Iterable[str]) -> list[str]:
    """The categories in their order, without any above or below an earlier one."""
    kept: list[str] = []
    for name in categories:
        if not any(is_within(name, other) or is_within(other, name) for other in kept):
            kept.append(name)
    return kept

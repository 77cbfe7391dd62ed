"""How much a word counts for the tag that it stands in."""

from collections.abc import Mapping

from classificoogle.domain.errors import ClassificoogleError

# Of two nested tags with equal weights, the one that comes first here names the word's place.
DEFAULT_WEIGHTS = {
    "title": 10,
    "h1": 5,
    "h2": 4,
    "h3": 3,
    "a": 3,
    "h4": 2,
    "h5": 2,
    "h6": 2,
    "b": 2,
    "strong": 2,
}
# The engine indexes a word as many times as it weighs.
MAX_WEIGHT = 20


def check_weights(weights: Mapping[str, int]) -> dict[str, int]:
    """The default weights with the given ones in their place. Weight 1 makes a tag ordinary."""
    for tag, weight in weights.items():
        if tag not in DEFAULT_WEIGHTS:
            raise ClassificoogleError(
                "bad_request",
                f"The tags with a weight are {', '.join(DEFAULT_WEIGHTS)}, not {tag!r}.",
            )
        if type(weight) is not int or not 1 <= weight <= MAX_WEIGHT:
            raise ClassificoogleError(
                "bad_request",
                f"The weight of {tag} is a whole number from 1 to {MAX_WEIGHT}, not {weight!r}.",
            )
    return {**DEFAULT_WEIGHTS, **weights}


def lightest_first(weights: Mapping[str, int]) -> list[str]:
    """The tags, such that of several around a word, the last one names its place."""
    return sorted(weights, key=weights.__getitem__, reverse=True)[::-1]

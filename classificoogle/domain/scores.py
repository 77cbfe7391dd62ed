"""Scores as people write them, and how to tell them from the names of categories."""

import re
from collections.abc import Collection, Iterable

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import MISSING_MARKS, NUMERAL, cell_text, visible

# Wherever scores come in. A larger number is an id or a time, and its square may overflow.
LARGEST_SCORE = 1e15

_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s?(%?)", re.I | re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_FRACTION = re.compile(r"[.,]\d*[1-9]")
# So many different fractions are scores. The second number will do if most labels differ.
_MANY_FRACTIONS, _FEW_FRACTIONS = 20, 5


def read_score(value: object) -> float | None:
    """None for a blank or a mark of a missing value. Raises `bad_record` for what is no number."""
    text = visible(cell_text(value)[:200]).replace("\N{MINUS SIGN}", "-")
    if not text or text in MISSING_MARKS or text == "None":
        return None
    if _THOUSANDS.fullmatch(text):
        raise _no_score(text, "may have a decimal comma or be thousands. Write it without a comma")
    if not (match := _NUMBER.fullmatch(text)):
        raise _no_score(text, "is not a number")
    score = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    if abs(score) > LARGEST_SCORE:
        raise _no_score(text, f"is beyond ±{LARGEST_SCORE:g}")
    return score


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether a column's "2,375" is no thousands, as it has a "2,5" or has no "987"."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    commas = [cell for cell in numbers if "," in cell]
    return 0 < len(commas) == len(numbers) or not all(map(_THOUSANDS.fullmatch, commas))


def look_like_scores(labels: Collection[str]) -> bool:
    """Whether these labels, one a page, are too finely graded to be meant as categories."""
    given = [label for label in labels if label and label not in MISSING_MARKS]
    numbers = [label for label in given if NUMERAL.fullmatch(label)]
    if len(numbers) < 0.9 * len(given):
        return False
    distinct = set(numbers)
    fewest = _FEW_FRACTIONS if 2 * len(distinct) > len(numbers) else _MANY_FRACTIONS
    return sum(_FRACTION.search(number) is not None for number in distinct) >= fewest


def refuse_scores_as_categories(labels: Collection[str], what: str, remedy: str) -> None:
    """`what` names where the labels are, and `remedy` says how to take them either way."""
    if look_like_scores(labels):
        example = next(each for each in labels if _FRACTION.search(each))
        raise ClassificoogleError(
            "scores_as_categories",
            f"{what} holds numbers such as {example[:20]}, which look like scores. As categories, "
            f"each would be unrelated to the next. {remedy}",
        )


def score_text(score: float | None, digits: int = 6) -> str:
    """For people: to so many significant digits, but with all before the point."""
    if score is None:
        return ""
    return f"{score:.0f}" if abs(score) >= 10 ** (digits - 1) else f"{score:.{digits}g}"


def _no_score(text: str, why: str) -> ClassificoogleError:
    return ClassificoogleError("bad_record", f"The score {text[:40]!r} {why}.")

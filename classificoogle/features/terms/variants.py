"""The paper's six index variants. A word is important if its weight is above 1."""

from collections.abc import Mapping

from classificoogle.domain.names import VARIANTS
from classificoogle.features.terms.places import Places, counted_lines
from classificoogle.reading.document import Document

FIELDS = {
    variant: ("text", "important") if variant in ("4", "5") else ("text",) for variant in VARIANTS
}


def field_and_count(variant: str, weight: int) -> tuple[str, int]:
    """The field that a word of this weight goes into, and how many times."""
    if weight == 1:
        return "text", 0 if variant in ("2", "3") else 1
    return FIELDS[variant][-1], weight if variant in ("1", "3", "5") else 1


def weighted_words(page: Document, weights: Mapping[str, int]) -> list[tuple[str, int]]:
    """The words of each place, with its weight."""
    places = Places(weights)
    return list(zip(map(" ".join, places.words(*counted_lines(page))), places.weights, strict=True))


def variant_fields(weighted: list[tuple[str, int]], variant: str) -> dict[str, str]:
    """What the engine indexes for a variant: unstemmed words, repeated as it demands."""
    fields: dict[str, list[str]] = {field: [] for field in FIELDS[variant]}
    for words, weight in weighted:
        field, count = field_and_count(variant, weight)
        if words:
            fields[field] += [words] * count
    return {field: " ".join(parts) for field, parts in fields.items()}

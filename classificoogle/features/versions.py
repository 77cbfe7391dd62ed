"""Each way of making features that a stored model may name.

A change to how words are cut, hashed or dealt into blocks is a new version: add an entry, and keep
the old ones with their code. New models take the highest. Finding a page's text more as a browser
does is no new version, as long as the answers in tests/released hold.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.features.blocks.extraction import Extractor, extract
from classificoogle.features.blocks.spelling import without_case, without_variants
from classificoogle.features.blocks.structure import Structure
from classificoogle.features.terms.places import counted_lines
from classificoogle.reading.document import Document

T = TypeVar("T")

BLOCK_RULES: dict[int, Callable[[Structure], Extractor]] = {
    1: partial(extract, without_case),
    2: partial(extract, without_variants),
}
TERM_RULES: dict[int, Callable[[Document], tuple[str, list[int]]]] = {1: counted_lines}


def rules_of(version: int, known: Mapping[int, T]) -> T:
    if version not in known:
        raise ClassificoogleError(
            "unsupported_format",
            f"The model uses feature version {version}, which this release does not know. "
            "Upgrade Classificoogle.",
        )
    return known[version]

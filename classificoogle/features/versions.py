"""Each way of reading a page that a stored model may name.

A change that gives any page other features is a new version: add an entry, and keep the old ones
with their code. New models take the highest.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.features.blocks.extraction import Tokens, tokenise
from classificoogle.reading.marking import Marked
from classificoogle.reading.page import read_marked
from classificoogle.reading.structure.lines import Structure, read_structure

T = TypeVar("T")


class BlockRules(NamedTuple):
    read: Callable[[bytes | str | None, str | None, str | None], Structure]
    tokenise: Callable[[Structure], Tokens]


BLOCK_RULES = {1: BlockRules(read_structure, tokenise)}
TERM_RULES: dict[int, Callable[[bytes | str | None, str | None], Marked]] = {1: read_marked}


def rules_of(version: int, known: Mapping[int, T]) -> T:
    if version not in known:
        raise ClassificoogleError(
            "unsupported_format",
            f"The model uses feature version {version}, which this release does not know. "
            "Upgrade Classificoogle.",
        )
    return known[version]

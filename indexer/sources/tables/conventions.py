"""How the program that wrote a column spells a missing value and a whole number."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from classificoogle.domain.labels import MISSING_MARKS, missing_marks
from classificoogle.indexer.sources.columns import Columns

_FRACTION = re.compile(r"-?\d+\.(?!0$)\d+")


class Conventions(NamedTuple):
    missing: frozenset[str]
    # Whether "1.0" is 1. Beside "1.1" it is a name.
    are_whole: bool

    @classmethod
    def of(cls, sample: Sequence[str], columns: Columns) -> Self:
        values = {cell.strip()[:100] for cell in sample} - {""}
        if columns.missing is None:
            missing = frozenset(missing_marks(values | MISSING_MARKS))
        else:
            missing = frozenset([columns.missing]) - {""}
        return cls(missing, not any(map(_FRACTION.fullmatch, values)))

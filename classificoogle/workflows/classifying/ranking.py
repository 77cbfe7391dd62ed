"""Finding the best share of more scores than fit in memory, exactly."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

_SCORES_AT_ONCE = 2**18
_DIGIT_BITS = 16
_DIGITS = 1 << _DIGIT_BITS
_SIGN = np.uint64(1 << 63)


class Quota(NamedTuple):
    """What a part keeps: the scores above `cut`, and the first `ties` of those equal to it."""

    cut: float
    ties: int
    kept: int


class Selection(NamedTuple):
    # The lowest score that is kept, if any is.
    cut: float | None
    # Scores equal to it that are not kept.
    ties_left_out: int
    # For each part.
    quotas: list[Quota]


def share_of(count: int, share: float) -> int:
    """Rounded up, and as the share is written: 0.07 of 100 is 7, where floats would make it 8."""
    return math.ceil(Fraction(str(share)) * count)


class Ranking:
    """The scores of several parts, such as shards. They wait in `scratch`, 8 bytes each."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._sizes: list[int] = []

    def add_part(self, pieces: Iterable[Scores]) -> None:
        """NaN stands for a page that cannot be kept."""
        self._sizes.append(0)
        for scores in pieces:
            usable = scores[~np.isnan(scores)] + 0.0  # Which makes 0.0 of -0.0.
            self._scratch.write(usable.tobytes())
            self._sizes[-1] += len(usable)

    def best(self, count: int) -> Selection:
        """So many, or all if there are fewer. Of equal scores, the earlier are kept."""
        if not (count := min(count, sum(self._sizes))):
            return Selection(None, 0, [Quota(math.inf, 0, 0)] * len(self._sizes))
        cut, room = self._nth_best(count)
        quotas, left_out = [], 0
        self._scratch.seek(0)
        for size in self._sizes:
            above = equal = 0
            for scores in self._read(size):
                above += int(np.count_nonzero(scores > cut))
                equal += int(np.count_nonzero(scores == cut))
            ties = min(equal, room)
            quotas.append(Quota(cut, ties, above + ties))
            room -= ties
            left_out += equal - ties
        return Selection(cut, left_out, quotas)

    def _nth_best(self, place: int) -> tuple[float, int]:
        """The score at that place from 1, and the place among its equals.

        This is radix selection: each pass counts the next digit of the keys that are still in.
        """
        found = 0
        for shift in reversed(range(0, 64, _DIGIT_BITS)):
            counts = np.zeros(_DIGITS, np.int64)
            self._scratch.seek(0)
            for scores in self._read(sum(self._sizes)):
                keys = _keys(scores) >> shift
                digits = keys[keys >> _DIGIT_BITS == found] % _DIGITS
                counts += np.bincount(digits.astype(np.intp), minlength=_DIGITS)
            digit = int(np.searchsorted(counts.cumsum(), place))
            place -= int(counts[:digit].sum())
            found = found << _DIGIT_BITS | digit
        return float(_keys(np.array([found], np.uint64)).view(np.float64)[0]), place

    def _read(self, size: int) -> Iterator[Scores]:
        for start in range(0, size, _SCORES_AT_ONCE):
            yield np.frombuffer(self._scratch.read(8 * min(_SCORES_AT_ONCE, size - start)))


def _keys(scores: Scores | NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Whole numbers that rise as the scores fall. The keys of keys are the scores' bits again."""
    bits = scores.view(np.uint64)
    return np.where(bits < _SIGN, bits ^ ~_SIGN, bits)

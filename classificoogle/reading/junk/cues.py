"""Looking for many phrases in one pass, so that few pages need the patterns of junk tried."""

from collections.abc import Iterable, Sequence

from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import zeros

CUE_BYTES = 8

_SIEVE_BITS = 16
_ONE, _SCATTER = 1, 0x9E3779B97F4A7C15
# Letters count without case, digits all alike, and any run of other ASCII as one space.
_FOLDED = [
    byte if byte > 127 or chr(byte).isalpha() else ord("0" if chr(byte).isdigit() else " ")
    for byte in bytes(range(256)).lower()
]


class Cues:
    """Each phrase has at least `CUE_BYTES` in UTF-8."""

    def __init__(self, groups: Sequence[Iterable[str]]) -> None:
        # By a window of first bytes: the rest of each phrase, and its group's bit.
        self._phrases: dict[int, list[tuple[bytes, int]]] = {}
        # A bit for each such window's hash.
        self._sieve = zeros("Q", 1 << (_SIEVE_BITS - 6))
        for number, phrases in enumerate(groups):
            for phrase in phrases:
                folded = _folded(phrase.encode())
                if len(folded) < CUE_BYTES or b"  " in folded:
                    raise ValueError(f"{phrase!r} cannot serve as a cue")
                window = int.from_bytes(folded[:CUE_BYTES], "big")
                self._phrases.setdefault(window, []).append((folded[CUE_BYTES:], 1 << number))
                self._sieve[_hash(window) >> 6] |= _ONE << (_hash(window) & 63)

    def groups_in(self, text: bytes) -> int:
        """A bit for each group of which the text has a phrase."""
        sieve, found, window, last = self._sieve, 0, ord(" "), ord(" ")
        for at in range(len(text)):
            byte = _FOLDED[text[at]]
            # Without a branch, which the processor could not foresee.
            is_new = (byte ^ ord(" ") | last ^ ord(" ")) != 0
            window, last = (window << 8 * is_new | byte) & intrinsics.LOW_64, byte
            hashed = _hash(window)
            if sieve[hashed >> 6] >> (hashed & 63) & 1 and is_new:
                for rest, bit in self._phrases.get(window, ()):
                    found |= bit if _goes_on_with(text, at, rest) else 0
        return found


def _folded(text: bytes) -> bytes:
    return bytes([_FOLDED[byte] for byte in text])


def _goes_on_with(text: bytes, last: int, rest: bytes) -> bool:
    for byte in rest:
        at = last + 1
        while at < len(text) and _FOLDED[text[at]] == ord(" ") == _FOLDED[text[last]]:
            at += 1
        if at == len(text) or _FOLDED[text[at]] != byte:
            return False
        last = at
    return True


def _hash(window: int) -> int:
    return ((window * _SCATTER) & intrinsics.LOW_64) >> (64 - _SIEVE_BITS)

# cython: boundscheck=False
"""Counting a page's features, block by block.

Each method checks its ranges as it begins, so that its loop need not.
"""

import secrets

from classificoogle.features.blocks.definitions import BLOCK_MASK
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

_SALT = 0x27D4EB21  # 1 modulo 32
# Odd and unknown, so that no page can be written to crowd the table. It changes no result.
_SCATTER = secrets.randbits(32) | 1
_LAST_BASE = 2**31


class Tally:
    """The first `size` of `keys` are the different features, each there `counts` times."""

    def __init__(self) -> None:
        # Only what is used of it costs memory, while growing would touch all of that anew.
        self._allocate(2**18)

    def _allocate(self, room: int) -> None:
        self.keys, self.counts = zeros("I", room), zeros("i", room)
        # The first `found`. Each is a key until it is counted, and then its place among `keys`.
        self.occurrences = zeros("I", room)
        self._slots, self._base = zeros("I", 8 * room + 16), 1

    def clear(self, room: int) -> None:
        """For up to so many occurrences."""
        if room > len(self.keys) or self._base > _LAST_BASE:
            self._allocate(max(2 * room, len(self.keys)))
        self.size = self.found = self._counted = 0

    def add(self, hashes: Numbers, first: int, end: int, block: int) -> None:
        found, kept, salt = self.found, ~BLOCK_MASK, block * _SALT
        if not first <= end <= len(hashes) or found + end - first > len(self.occurrences):
            raise IndexError("no room for these occurrences")
        for at in range(end - first):
            self.occurrences[found + at] = ((hashes[first + at] & kept) + salt) & intrinsics.LOW_32
        self.found = found + end - first

    def end_block(self) -> None:
        """Count what was added since the last block."""
        bits = 4
        while 1 << bits < 4 * (self.found - self._counted):
            bits += 1
        self._count(self.occurrences, self._slots, self.keys, self.counts, bits)

    def _count(
        self, given: Numbers, slots: Numbers, keys: Numbers, counts: Numbers, bits: int
    ) -> None:
        scatter, shift, last = _SCATTER, 32 - bits, (1 << bits) - 1
        # A slot holds `base` plus a feature's place after `first`. Less is left from earlier.
        base, first, size = self._base, self.size, self.size
        self._base += self.found - self._counted  # Now, in case the loop is interrupted.
        for occurrence in range(self._counted, self.found):
            key = given[occurrence]
            # An empty slot leads to the next free place, which spares a branch for a new key.
            keys[size], counts[size] = key, 0
            slot = ((key * scatter) & intrinsics.LOW_32) >> shift
            place = min(first + ((slots[slot] - base) & intrinsics.LOW_32), size)
            while keys[place] != key:
                slot = (slot + 1) & last
                place = min(first + ((slots[slot] - base) & intrinsics.LOW_32), size)
            size += slots[slot] < base  # The key is new.
            slots[slot], given[occurrence] = base + place - first, place
            counts[place] += 1
        self.size, self._counted = size, self.found

"""From a word to its term's number, so that each word is stemmed only once."""

from classificoogle.features.terms.analyser import term_of
from classificoogle.features.terms.places import Cursor, Places
from classificoogle.reading.document import APART
from classificoogle.runtime.memory import zeros

_SLOT_BITS = 18
_MOST_PROBES = 8


class WordTable:
    """A cache of a fixed size by the words' hashes. Only one thread may use it at a time."""

    def __init__(self, terms: list[str], common: str) -> None:
        """Any other term gets the number `len(terms)`, and a stop word the next.

        The `common` words are entered now.
        """
        self._numbers = {term.encode(): number for number, term in enumerate(terms)}
        self._mask = (1 << _SLOT_BITS) - 1
        # A hash and a number for each slot, side by side.
        self._slots = zeros("Q", 2 << _SLOT_BITS)
        cursor = Cursor(Places({}), APART + common + APART, [0])
        while cursor.advance():
            self.number_at(cursor)

    def number_of(self, word: str) -> int:
        term, other = term_of(word.encode()), len(self._numbers)
        return self._numbers.get(term, other) if term else other + 1

    def number_at(self, cursor: Cursor) -> int:
        hashed, slot = cursor.hash, 0
        # Where all are taken, the last gives way: the commoner words came first.
        for probe in range(_MOST_PROBES):
            slot = 2 * (((hashed >> 32) + probe) & self._mask)
            if self._slots[slot] == hashed:
                return self._slots[slot + 1]
            if not self._slots[slot]:
                break
        number = self.number_of(cursor.word())
        self._slots[slot], self._slots[slot + 1] = hashed, number
        return number
